"""New families under the calibrated rule: one tree over the batch's segments, with the features of each merge.

Under `set` the tree is average linkage in which a missing link counts as zero, so a few hits between two
large groups weigh next to nothing. Under `sequential` each segment is tied to its best earlier one.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.criteria import LEAST_EVIDENCE, OF_WHOLE_PROTEINS, Criteria, criteria_for, tightened
from sclassify_gui.classify.features import asinh_scale
from sclassify_gui.classify.graph import Graph, Joins, new_joins, new_tally, record
from sclassify_gui.classify.homology import MERGE_MEASURES, Growth, WeightedLinks, retry_merges, take_merges
from sclassify_gui.classify.link_weights import WITHIN_WEIGHT, as_graph, link_weights
from sclassify_gui.classify.logistic import column_names, feature_table, on_grid
from sclassify_gui.classify.merging import merge_best_first
from sclassify_gui.data.choices import Method
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import NO_HIT
from sclassify_gui.runtime.jit import kernel

LARGE = 24  # groups that are any larger are taken to behave alike
SEED_SCORE = 0.6  # the mean weight of the links at which a seed stops growing


class Tree(NamedTuple):
    """The merges that a batch could make. Each step joins one group to another; a group is named after a segment."""

    joined: np.ndarray
    into: np.ndarray
    features: np.ndarray  # (steps, features)


@kernel
def _best_earlier(graph: Graph, joins: Joins) -> None:
    """Join each segment to the earlier one with which it has the heaviest link; ties go to the first."""
    for query in range(len(graph.rows)):
        best = query
        weight = 0.0
        for hit in range(graph.starts[query], graph.starts[query + 1]):
            target = graph.targets[hit]
            significance = graph.significances[hit]
            if target < query and (significance > weight or (significance == weight and target < best)):
                best = target
                weight = significance
        record(joins, query, query, best, weight, int(weight > 0))


class _Round(NamedTuple):
    """Steps that were proposed together, and the weights of the links that they came from."""

    proposed: Joins
    weights: np.ndarray
    has_retries: bool


class _Grower:
    """Grows groups over a graph in rounds, and takes only the steps that meet the criteria."""

    def __init__(self, graph: SegmentGraph, criteria: Criteria) -> None:
        self._criteria = criteria
        self._graph = graph
        self._count = graph.links.row_count
        self._rounds: list[_Round] = []
        self.growth = Growth.apart(on_grid(np.log(graph.segments.lengths)))
        self.order = np.zeros(0, np.int64)  # the groups that have joined others
        self.taken = new_joins(self._count)  # these two have a row for each group that may join another
        self.measures = np.zeros(self._count + 1, MERGE_MEASURES)

    def _take(self, steps: _Round) -> None:
        self._rounds.append(steps)
        links = WeightedLinks.of(self._graph, steps.weights, self._criteria)
        joined = steps.proposed.joined
        joined = joined[self.taken.pairs[joined] == 0]
        take_merges(links, self.growth, steps.proposed, self.taken, self.measures)
        is_refused = self.taken.pairs[joined] == 0
        if steps.has_retries:
            retry_merges(links, self.growth, joined[is_refused], new_tally(self._count), self.taken, self.measures)
        joined = joined[np.argsort(is_refused, kind="stable")]
        self.order = np.append(self.order, joined[self.taken.pairs[joined] > 0])

    def by_average(self, weights: np.ndarray, least_score: float = 0.0) -> None:
        """Merge the groups so far by average linkage, down to this score."""
        proposed = new_joins(self._count)
        merge_best_first(as_graph(self._graph, weights), 0.0, new_tally(self._count), proposed, self.growth.clusters)
        self._take(_Round(proposed.where(proposed.scores > least_score), weights, has_retries=not least_score))

    def by_best_earlier(self, weights: np.ndarray) -> None:
        """Tie each segment to its best earlier one."""
        proposed = new_joins(self._count)
        _best_earlier(as_graph(self._graph, weights), proposed)
        self._take(_Round(proposed.taken()[0], weights, has_retries=False))

    def beyond_chance(self) -> "_Grower":
        """Return the groups as they grow without the steps that are too weak for this batch.

        Those cannot just be dropped, since a later step may have joined a group for the sake of what they brought in.
        """
        evidence = self.measures["evidence"][self.order]
        criteria = tightened(self._criteria, evidence, int(self._graph.copies.is_representative.sum()))
        if (evidence >= criteria.least_evidence).all():
            return self
        again = _Grower(self._graph, criteria)
        for steps in self._rounds:
            again._take(steps)
        return again


def seeds_of(graph: SegmentGraph) -> np.ndarray:
    """Return a label for each segment, which is one of the segments of its seed."""
    grower = _Grower(graph, OF_WHOLE_PROTEINS._replace(least_evidence=LEAST_EVIDENCE, per_tenfold_tries=0.0))
    grower.by_average(link_weights(graph, within_weight=0), SEED_SCORE)
    return grower.growth.clusters.group_of


def _columns(scores: np.ndarray, measures: np.ndarray) -> dict[str, np.ndarray]:
    """Return the features of each merge, by name."""

    def log_scale(score: np.ndarray) -> np.ndarray:
        return np.log(score + 0.05)

    member_pairs = measures["size"] * measures["other_size"]
    density = measures["pairs"] / member_pairs
    pairs = np.maximum(measures["pairs"], 1)
    likeness = np.sqrt(np.maximum(measures["likeness"] / pairs, 0)) - 0.4
    length = (measures["log_length"] + measures["other_log_length"]) / 2 - 5
    sides = (measures["before"], measures["other_before"])
    covered = (measures["covered"] / measures["traced"], measures["other_covered"] / measures["traced"])
    return {
        "score": log_scale(scores),
        "density": density - 0.5,
        "sparse": np.log(np.clip(density, 1e-4, 0.1) / 0.1),
        "pairs": np.log(np.minimum(pairs, LARGE)),
        "pair_score": log_scale(measures["pair_weight"] / member_pairs),
        "mean_pair": asinh_scale(measures["total"] / pairs) - 1,
        "best_link": asinh_scale(measures["best"]) - 1.5,
        "best_pair": asinh_scale(np.maximum(measures["best_pair"], NO_HIT)) - 1,
        "by_profile": np.sqrt(np.minimum(measures["by_profile"] / member_pairs, 2)) - 0.5,
        "likeness": likeness,
        "reach": measures["reach"] / measures["size"] - 1,
        "less_covered": np.minimum(*covered) - 0.75,
        "more_covered": np.maximum(*covered) - 0.85,
        "size": np.log(np.minimum(measures["size"], LARGE)),
        "other_size": np.log(np.minimum(measures["other_size"], LARGE)),
        "alone": measures["size"] == 1,
        "both_alone": measures["other_size"] == 1,
        "looser_side": log_scale(np.minimum(*sides)),
        "tighter_side": log_scale(np.maximum(*sides)),
        "next": log_scale(measures["next"]),
        "length_ratio": np.sqrt(abs(measures["log_length"] - measures["other_log_length"])),
        "length": length,
    }


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `Tree.features`."""
    return column_names(_columns(np.zeros(0), np.zeros(0, MERGE_MEASURES)))


def grow(graph: SegmentGraph, method: Method, with_coverage: bool) -> Tree:
    """Return the tree of merges over a batch that is in content order. Under `single` it has no links.

    Unless `with_coverage`, a core that is only a small part of the members is enough.
    """
    grower = _Grower(graph, criteria_for(graph, with_coverage))
    weights = link_weights(graph, WITHIN_WEIGHT if with_coverage else None)
    if method == "set":
        # A hit to a profile stands for a whole seed, so the seeds must form first.
        in_seeds = link_weights(graph, within_weight=0)
        in_seeds *= graph.links.per_hit(lambda pairs: graph.seeds[pairs.rows] == graph.seeds[pairs.targets], bool)
        grower.by_average(in_seeds)
        grower.by_average(weights)
    else:
        weights[graph.links.by_profile] = 0  # a profile is built from later segments too
        grower.by_best_earlier(weights)
    grower = grower.beyond_chance()
    joins = grower.taken.where(grower.order)
    return Tree(joins.joined, joins.into, feature_table(_columns(joins.scores, grower.measures[grower.order])))
