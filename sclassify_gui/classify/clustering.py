"""New families under the calibrated rule: one tree over the batch, and a probability for each of its merges.

Under `set` the tree is average linkage in which a missing hit counts as zero, so a few hits between two
large groups weigh next to nothing. Under `sequential` each query is tied to its best earlier one.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.features import asinh_scale
from sclassify_gui.classify.graph import Graph, Joins, new_joins, new_tally, record
from sclassify_gui.classify.logistic import column_names, feature_table, on_grid
from sclassify_gui.classify.merging import END, merge_best_first
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Pairs, rounded_significances, threshold_for
from sclassify_gui.data.matches import Links
from sclassify_gui.runtime.jit import helper, kernel

LARGE = 24  # groups that are any larger are taken to behave alike
FEW_PAIRS = 2  # a lone query's link with no more pairs than this may be due to chance
WINDOW = 2.0  # decades of e-value over which best links are counted

# What is measured of each merge. The "other" group is the one that is joined.
_MERGE_FIELDS = (
    "pairs",  # the hits between the two groups
    "total",  # the sum of their significances
    "best",  # the greatest of those
    "likeness",  # the sum of their bit scores, each over the lower self-score of the pair
    "reach",  # the members of the joining group that have such a hit
    "size",
    "other_size",
    "before",  # the score of the merge that made the group; for a lone query, of this merge
    "other_before",
    "next",  # the score of the merged group's next merge, or 0
    "log_length",  # the mean over the group
    "other_log_length",
)
MERGE_MEASURES = np.dtype([(name, np.float64) for name in _MERGE_FIELDS], align=True)


class Tree(NamedTuple):
    """The merges that a batch could make. Each step joins one group to another; a group is named after a query."""

    joined: np.ndarray
    into: np.ndarray
    features: np.ndarray  # (steps, features)
    beyond_chance: np.ndarray  # the share of such links in this batch that chance does not explain


class Clusters(NamedTuple):
    """Groups of queries, each as a linked list of its members that starts with the query it is named after."""

    group_of: np.ndarray
    next: np.ndarray  # per query: the next member of its group, or END
    last: np.ndarray  # per group: its last member

    @classmethod
    def apart(cls, count: int) -> "Clusters":
        """Return so many queries, each in a group of its own."""
        return cls(np.arange(count), np.full(count, END), np.arange(count))


@helper
def _unite(clusters: Clusters, joined: int, into: int) -> None:
    """Move the members of group `joined` to the end of group `into`."""
    member = joined
    while member != END:
        clusters.group_of[member] = into
        member = clusters.next[member]
    clusters.next[clusters.last[into]] = joined
    clusters.last[into] = clusters.last[joined]


@kernel
def _best_earlier(graph: Graph, joins: Joins) -> None:
    """Join each query to the earlier one with which it has the heaviest link; ties go to the first."""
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


@kernel
def _measure_merges(
    graph: Graph,
    likeness: np.ndarray,
    log_lengths: np.ndarray,
    joins: Joins,
    grows: bool,
    clusters: Clusters,
    measures: np.ndarray,
) -> None:
    """Fill in the MERGE_MEASURES of each step. Unless `grows`, every step is measured between two lone queries."""
    sizes = np.ones(len(log_lengths))
    last_step = np.full(len(log_lengths), END)
    for step, joined in enumerate(joins.joined):
        into = joins.into[step]
        member = joined
        merge = measures[step]
        merge.best = -np.inf
        while member != END:
            pairs_before = merge.pairs
            for hit in range(graph.starts[member], graph.starts[member + 1]):
                if clusters.group_of[graph.targets[hit]] == into:
                    merge.pairs += 1
                    merge.best = max(merge.best, graph.significances[hit])
                    merge.total += graph.significances[hit]
                    merge.likeness += likeness[hit]
            merge.reach += merge.pairs > pairs_before
            member = clusters.next[member]
        merge.size = sizes[joined]
        merge.other_size = sizes[into]
        merge.log_length = log_lengths[joined] / sizes[joined]
        merge.other_log_length = log_lengths[into] / sizes[into]
        merge.before = joins.scores[step if last_step[joined] == END else last_step[joined]]
        merge.other_before = joins.scores[step if last_step[into] == END else last_step[into]]
        if grows:
            for group in (joined, into):
                if last_step[group] != END:
                    measures[last_step[group]].next = joins.scores[step]
            _unite(clusters, joined, into)
            sizes[into] += sizes[joined]
            log_lengths[into] += log_lengths[joined]
            last_step[into] = step


def _columns(scores: np.ndarray, measures: np.ndarray) -> dict[str, np.ndarray]:
    """Return the features of each merge, by name."""

    def log_scale(score: np.ndarray) -> np.ndarray:
        return np.log(score + 0.05)

    density = measures["pairs"] / measures["size"] / measures["other_size"]
    sides = (measures["before"], measures["other_before"])
    return {
        "score": log_scale(scores),
        "density": density - 0.5,
        "sparse": np.log(np.clip(density, 1e-4, 0.1) / 0.1),
        "pairs": np.log(np.minimum(measures["pairs"], LARGE)),
        "mean_pair": asinh_scale(measures["total"] / measures["pairs"]) - 1,
        "best_pair": asinh_scale(measures["best"]) - 1,
        "weak_pair": np.minimum(measures["best"], 4) - 2,
        "likeness": np.sqrt(np.maximum(measures["likeness"] / measures["pairs"], 0)) - 0.4,
        "reach": measures["reach"] / measures["size"] - 1,
        "size": np.log(np.minimum(measures["size"], LARGE)),
        "other_size": np.log(np.minimum(measures["other_size"], LARGE)),
        "alone": measures["size"] == 1,
        "both_alone": measures["other_size"] == 1,
        "looser_side": log_scale(np.minimum(*sides)),
        "tighter_side": log_scale(np.maximum(*sides)),
        "next": log_scale(measures["next"]),
        "length_ratio": np.sqrt(abs(measures["log_length"] - measures["other_log_length"])),
        "length": (measures["log_length"] + measures["other_log_length"]) / 2 - 5,
    }


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `Tree.features`."""
    return column_names(_columns(np.zeros(0), np.zeros(0, MERGE_MEASURES)))


def _beyond_chance(links: Links, measures: np.ndarray, batch_share: float) -> np.ndarray:
    """Return, for each merge, the share of links like it that chance does not explain.

    In a library every protein has relatives, but a proteome is full of singletons whose best links are chance.
    """
    best_links = np.sort(links.hits.strongest())
    weaker = np.searchsorted(best_links, measures["best"])
    at_risk = np.searchsorted(best_links, measures["best"] + WINDOW)
    in_window = np.maximum(at_risk - weaker, 1)
    pvalues = -np.expm1(-batch_share * 10.0 ** -np.minimum(measures["best"], 30))
    by_chance = at_risk * pvalues / in_window
    is_doubtful = (measures["pairs"] <= FEW_PAIRS) & (measures["size"] == 1)
    return np.where(is_doubtful, np.maximum(1 - by_chance, 0), 1)


def _graph(links: Links, significances: np.ndarray) -> Graph:
    """Return the links as a graph with no known families, and with these values as its significances."""
    hits = links.hits
    rows = np.arange(len(links.lengths))
    return Graph(hits.starts, hits.targets, significances, hits.counts, rows, rows.astype(np.int32), len(rows))


def grow(links: Links, method: Method, batch_share: float) -> Tree:
    """Return the tree of merges over a batch. Under `single` it has no steps.

    `batch_share` is the batch's share of the search space that the e-values were worked out for.
    """
    hits = links.hits
    count = len(links.lengths)
    log_lengths = on_grid(np.log(links.lengths))

    def weight_of(pairs: Pairs) -> np.ndarray:
        closeness = asinh_scale(pairs.significances - np.float32(threshold_for(LOOSEST_CUTOFF))) ** 1.5
        length_difference = abs(log_lengths[pairs.rows] - log_lengths[pairs.targets])
        return rounded_significances(closeness * np.exp(-length_difference / 2))

    def likeness_of(pairs: Pairs) -> np.ndarray:
        return on_grid(pairs.bits / np.minimum(links.self_bits[pairs.rows], links.self_bits[pairs.targets]))

    weights = hits.per_hit(weight_of, np.float32)
    joins = new_joins(count)
    if method == "set":
        merge_best_first(_graph(links, weights), 0.0, new_tally(count), joins, all_pairs=True)
    elif method == "sequential":
        _best_earlier(_graph(links, weights), joins)
    joins, _ = joins.taken()
    likeness = hits.per_hit(likeness_of, np.float32)
    measures = np.zeros(len(joins.pairs), MERGE_MEASURES)
    graph = _graph(links, hits.significances)
    _measure_merges(graph, likeness, log_lengths, joins, method == "set", Clusters.apart(count), measures)
    features = feature_table(_columns(joins.scores, measures))
    return Tree(joins.joined, joins.into, features, _beyond_chance(links, measures, batch_share))


@kernel
def _cut(
    graph: Graph,
    threshold: float,
    tree: Tree,
    accepted: np.ndarray,
    heads: np.ndarray,
    clusters: Clusters,
    joins: Joins,
) -> None:
    """Record the accepted steps that have pairs. `heads` has a free query for each group of the tree, or END."""
    for step, wanted in enumerate(accepted):
        one = heads[tree.joined[step]]
        other = heads[tree.into[step]]
        if wanted and other == END:
            heads[tree.into[step]] = one
        elif wanted and one != END:
            joined = clusters.group_of[one]
            into = clusters.group_of[other]
            member = joined
            total = 0.0
            pairs = 0
            while member != END:
                for hit in range(graph.starts[member], graph.starts[member + 1]):
                    if graph.significances[hit] > threshold and clusters.group_of[graph.targets[hit]] == into:
                        total += graph.significances[hit]
                        pairs += 1
                member = clusters.next[member]
            if pairs:
                record(joins, step, joined, into, total / pairs, pairs)
                _unite(clusters, joined, into)


def cut(tree: Tree, links: Links, accepted: np.ndarray, free: np.ndarray, cutoff: float) -> Joins:
    """Take the accepted steps among the free queries, where a pair below the cutoff supports them.

    `accepted` is a boolean for each step of the tree, and `free` for each query. The result has a row for every step.
    """
    graph = _graph(links, links.hits.significances)
    heads = np.where(free, np.arange(len(free)), END)
    joins = new_joins(len(accepted))
    _cut(graph, threshold_for(cutoff), tree, accepted, heads, Clusters.apart(len(free)), joins)
    return joins
