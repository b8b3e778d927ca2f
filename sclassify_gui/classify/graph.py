"""Links between groups. A link is the sum of the significances, and the number, of the pairs that count.

All rules number the groups alike. With u queries, these are groups 0..u-1, in an order that depends on their content
alone, and known family k is group u + k.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.hits import pair_count
from sclassify_gui.runtime.jit import helper

HIDDEN = -1  # the group of a target whose hits are ignored
Integer = int | np.int64  # kernels cast to int64, so that each helper is compiled only once


class Graph(NamedTuple):
    """The hits of a batch, with the group that each target starts in."""

    starts: np.ndarray  # these four are as in Hits
    targets: np.ndarray
    significances: np.ndarray
    counts: np.ndarray
    rows: np.ndarray  # int64 (u,), each query's row of hits
    group_of: np.ndarray  # int32, each target's group, or HIDDEN
    groups: int  # queries plus known families


class Tally(NamedTuple):
    """Scratch space that adds up one group's links by neighbour."""

    sums: np.ndarray
    counts: np.ndarray
    neighbours: np.ndarray  # those with a count, in order of arrival


class Joins(NamedTuple):
    """Merge steps, in which group `joined` goes into group `into`. A step that was not taken has no pairs."""

    joined: np.ndarray
    into: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray

    def where(self, chosen: np.ndarray) -> "Joins":
        """Return the chosen steps."""
        return Joins(*(column[chosen] for column in self))

    def followed_by(self, more: "Joins") -> "Joins":
        """Return these steps and then the others."""
        return Joins(*map(np.concatenate, zip(self, more, strict=True)))

    def taken(self) -> tuple["Joins", np.ndarray]:
        """Return the steps that were taken, and their indices among all the steps."""
        indices = np.flatnonzero(self.pairs)
        return self.where(indices), indices


def new_tally(groups: int) -> Tally:
    """Return an empty tally for this many groups."""
    return Tally(np.zeros(groups), np.zeros(groups, np.int64), np.empty(groups + 1, np.int64))


def new_joins(queries: int) -> Joins:
    """Return one step for each query, with none of them taken yet."""
    joined, into, pairs = np.zeros((3, queries), np.int64)
    return Joins(joined, into, np.zeros(queries), pairs)


@helper
def add(tally: Tally, found: int, neighbour: Integer, total: float, count: Integer) -> int:
    """Add pairs to the link with a neighbour. Return the new value of `found`, the number of distinct neighbours."""
    at = np.uintp(neighbour)  # an unsigned index skips numba's test for negative ones
    tally.neighbours[np.uintp(found)] = neighbour
    found += tally.counts[at] == 0
    tally.sums[at] += total
    tally.counts[at] += count
    return found


@helper
def amounts(graph: Graph, hit: int) -> tuple[float, np.int64]:
    """Return the summed significance and the number of the pairs that a hit stands for."""
    count = pair_count(graph.counts, hit)
    return np.float64(graph.significances[np.uintp(hit)]) * count, count


@helper
def take(tally: Tally, index: int) -> tuple[int, float, int]:
    """Return the tally's neighbour at this index with its sum and count, and clear those two."""
    neighbour = tally.neighbours[index]
    at = np.uintp(neighbour)
    total = tally.sums[at]
    count = tally.counts[at]
    tally.sums[at] = 0.0
    tally.counts[at] = 0
    return neighbour, total, count


@helper
def record(joins: Joins, step: int, joined: int, into: int, score: float, pairs: int) -> None:
    """Write down one merge step."""
    joins.joined[step] = joined
    joins.into[step] = into
    joins.scores[step] = score
    joins.pairs[step] = pairs
