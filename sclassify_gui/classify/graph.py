"""Links between groups: the sum and the number of the pairs that count.

All rules see the same picture. Queries are groups 0..u-1, in an order that depends on their content
alone; known family k is group u + k.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.hits import pair_count
from sclassify_gui.runtime.jit import helper

HIDDEN = -1
Whole = int | np.int64  # kernels cast to int64, so that each helper is compiled only once


class Graph(NamedTuple):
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
    """Room for one step per query; the steps not taken keep `pairs` at zero."""

    joined: np.ndarray
    into: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray

    def where(self, chosen: np.ndarray) -> "Joins":
        return Joins(*(column[chosen] for column in self))


def new_tally(groups: int) -> Tally:
    return Tally(np.zeros(groups), np.zeros(groups, np.int64), np.empty(groups + 1, np.int64))


def new_joins(queries: int) -> Joins:
    joined, into, pairs = np.zeros((3, queries), np.int64)
    return Joins(joined, into, np.zeros(queries), pairs)


@helper
def add(tally: Tally, found: int, neighbour: Whole, total: float, count: Whole) -> int:
    """Returns the number of neighbours found so far."""
    at = np.uintp(neighbour)  # an unsigned index skips numba's test for negative ones
    tally.neighbours[np.uintp(found)] = neighbour
    found += tally.counts[at] == 0
    tally.sums[at] += total
    tally.counts[at] += count
    return found


@helper
def amounts(graph: Graph, hit: int) -> tuple[float, np.int64]:
    """The sum and the number of the pairs that a hit stands for."""
    count = pair_count(graph.counts, hit)
    return np.float64(graph.significances[np.uintp(hit)]) * count, count


@helper
def take(tally: Tally, index: int) -> tuple[int, float, int]:
    """The index-th neighbour with its sum and count, which are cleared."""
    neighbour = tally.neighbours[index]
    at = np.uintp(neighbour)
    total, count = tally.sums[at], tally.counts[at]
    tally.sums[at], tally.counts[at] = 0.0, 0
    return neighbour, total, count


@helper
def record(joins: Joins, step: int, joined: int, into: int, score: float, pairs: int) -> None:
    joins.joined[step], joins.into[step], joins.scores[step], joins.pairs[step] = joined, into, score, pairs
