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
FEW_PAIRS = 2
WINDOW = 2.0  # decades of e-value over which best links are counted

_FACTS = ("pairs", "total", "best", "likeness", "reach", "size", "other_size", "before", "other_before", "next")
FACTS = np.dtype([(name, np.float64) for name in (*_FACTS, "log_length", "other_log_length")], align=True)


class Tree(NamedTuple):
    """Each step joins a group, named after one of its queries, to the group of another query."""

    joined: np.ndarray
    into: np.ndarray
    features: np.ndarray
    beyond_chance: np.ndarray  # the share of such links in this batch that chance does not explain


class Pieces(NamedTuple):
    """Groups, as chains of their members."""

    group_of: np.ndarray
    next: np.ndarray
    last: np.ndarray

    @classmethod
    def apart(cls, count: int) -> "Pieces":
        return cls(np.arange(count), np.full(count, END), np.arange(count))


@helper
def _unite(pieces: Pieces, joined: int, into: int) -> None:
    member = joined
    while member != END:
        pieces.group_of[member], member = into, pieces.next[member]
    pieces.next[pieces.last[into]], pieces.last[into] = joined, pieces.last[joined]


@kernel
def _best_earlier(graph: Graph, joins: Joins) -> None:
    for query in range(len(graph.rows)):
        best, weight = query, 0.0
        for hit in range(graph.starts[query], graph.starts[query + 1]):
            target, significance = graph.targets[hit], graph.significances[hit]
            if target < query and (significance > weight or (significance == weight and target < best)):
                best, weight = target, significance
        record(joins, query, query, best, weight, int(weight > 0))


@kernel
def _describe(
    graph: Graph,
    likeness: np.ndarray,
    log_lengths: np.ndarray,
    joins: Joins,
    grows: bool,
    pieces: Pieces,
    facts: np.ndarray,
) -> None:
    sizes, latest = np.ones(len(log_lengths)), np.full(len(log_lengths), END)
    for step, joined in enumerate(joins.joined):
        into, member, found = joins.into[step], joined, facts[step]
        found.best = -np.inf
        while member != END:
            before = found.pairs
            for hit in range(graph.starts[member], graph.starts[member + 1]):
                if pieces.group_of[graph.targets[hit]] == into:
                    found.pairs, found.best = found.pairs + 1, max(found.best, graph.significances[hit])
                    found.total, found.likeness = found.total + graph.significances[hit], found.likeness + likeness[hit]
            found.reach, member = found.reach + (found.pairs > before), pieces.next[member]
        found.size, found.other_size = sizes[joined], sizes[into]
        found.log_length, found.other_log_length = log_lengths[joined] / sizes[joined], log_lengths[into] / sizes[into]
        found.before = joins.scores[step if latest[joined] == END else latest[joined]]
        found.other_before = joins.scores[step if latest[into] == END else latest[into]]
        if grows:
            for group in (joined, into):
                if latest[group] != END:
                    facts[latest[group]].next = joins.scores[step]
            _unite(pieces, joined, into)
            sizes[into], log_lengths[into] = sizes[into] + sizes[joined], log_lengths[into] + log_lengths[joined]
            latest[into] = step


def _columns(scores: np.ndarray, facts: np.ndarray) -> dict[str, np.ndarray]:
    def level(score: np.ndarray) -> np.ndarray:
        return np.log(score + 0.05)

    density, sides = facts["pairs"] / facts["size"] / facts["other_size"], (facts["before"], facts["other_before"])
    return {
        "score": level(scores),
        "density": density - 0.5,
        "sparse": np.log(np.clip(density, 1e-4, 0.1) / 0.1),
        "pairs": np.log(np.minimum(facts["pairs"], LARGE)),
        "mean_pair": asinh_scale(facts["total"] / facts["pairs"]) - 1,
        "best_pair": asinh_scale(facts["best"]) - 1,
        "weak_pair": np.minimum(facts["best"], 4) - 2,
        "likeness": np.sqrt(np.maximum(facts["likeness"] / facts["pairs"], 0)) - 0.4,
        "reach": facts["reach"] / facts["size"] - 1,
        "size": np.log(np.minimum(facts["size"], LARGE)),
        "other_size": np.log(np.minimum(facts["other_size"], LARGE)),
        "alone": facts["size"] == 1,
        "both_alone": facts["other_size"] == 1,
        "looser_side": level(np.minimum(*sides)),
        "tighter_side": level(np.maximum(*sides)),
        "next": level(facts["next"]),
        "length_ratio": np.sqrt(abs(facts["log_length"] - facts["other_log_length"])),
        "length": (facts["log_length"] + facts["other_log_length"]) / 2 - 5,
    }


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `Tree.features`."""
    return column_names(_columns(np.zeros(0), np.zeros(0, FACTS)))


def _beyond_chance(links: Links, facts: np.ndarray, crowding: float) -> np.ndarray:
    """In a library every protein has relatives, but a proteome is full of loners whose best links are chance."""
    best_links = np.sort(links.hits.strongest())
    weaker, at_risk = (np.searchsorted(best_links, facts["best"] + more) for more in (0, WINDOW))
    by_chance = (
        at_risk * -np.expm1(-crowding * 10.0 ** -np.minimum(facts["best"], 30)) / np.maximum(at_risk - weaker, 1)
    )
    return np.where((facts["pairs"] <= FEW_PAIRS) & (facts["size"] == 1), np.maximum(1 - by_chance, 0), 1)


def _graph(links: Links, significances: np.ndarray) -> Graph:
    hits, rows = links.hits, np.arange(len(links.lengths))
    return Graph(hits.starts, hits.targets, significances, hits.counts, rows, rows.astype(np.int32), len(rows))


def grow(links: Links, method: Method, crowding: float) -> Tree:
    """`crowding` is the batch's share of the space that the e-values were worked out for."""
    hits, count, log_lengths = links.hits, len(links.lengths), on_grid(np.log(links.lengths))

    def weight(pairs: Pairs) -> np.ndarray:
        closeness = asinh_scale(pairs.significances - np.float32(threshold_for(LOOSEST_CUTOFF))) ** 1.5
        return rounded_significances(closeness * np.exp(-abs(log_lengths[pairs.rows] - log_lengths[pairs.targets]) / 2))

    def alike(pairs: Pairs) -> np.ndarray:
        return on_grid(pairs.bits / np.minimum(links.self_bits[pairs.rows], links.self_bits[pairs.targets]))

    weights, joins = hits.per_hit(weight, np.float32), new_joins(count)
    if method == "set":
        merge_best_first(_graph(links, weights), 0.0, new_tally(count), joins, all_pairs=True)
    elif method == "sequential":
        _best_earlier(_graph(links, weights), joins)
    joins = joins.where(joins.pairs > 0)
    likeness, facts = hits.per_hit(alike, np.float32), np.zeros(len(joins.pairs), FACTS)
    _describe(
        _graph(links, hits.significances), likeness, log_lengths, joins, method == "set", Pieces.apart(count), facts
    )
    return Tree(
        joins.joined, joins.into, feature_table(_columns(joins.scores, facts)), _beyond_chance(links, facts, crowding)
    )


@kernel
def _cut(
    graph: Graph, threshold: float, tree: Tree, accepted: np.ndarray, heads: np.ndarray, pieces: Pieces, joins: Joins
) -> None:
    for step, wanted in enumerate(accepted):
        one, other = heads[tree.joined[step]], heads[tree.into[step]]
        if wanted and other == END:
            heads[tree.into[step]] = one
        elif wanted and one != END:
            joined, into = pieces.group_of[one], pieces.group_of[other]
            member, total, pairs = joined, 0.0, 0
            while member != END:
                for hit in range(graph.starts[member], graph.starts[member + 1]):
                    if graph.significances[hit] > threshold and pieces.group_of[graph.targets[hit]] == into:
                        total, pairs = total + graph.significances[hit], pairs + 1
                member = pieces.next[member]
            if pairs:
                record(joins, step, joined, into, total / pairs, pairs)
                _unite(pieces, joined, into)


def cut(tree: Tree, links: Links, accepted: np.ndarray, free: np.ndarray, cutoff: float) -> Joins:
    """Take the accepted steps among the free queries, where a pair below the cutoff supports them."""
    heads, joins = np.where(free, np.arange(len(free)), END), new_joins(len(accepted))
    _cut(
        _graph(links, links.hits.significances),
        threshold_for(cutoff),
        tree,
        accepted,
        heads,
        Pieces.apart(len(free)),
        joins,
    )
    return joins
