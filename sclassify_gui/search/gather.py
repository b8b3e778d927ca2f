"""Sort pairs into rows of hits."""

from collections.abc import Sequence

import numpy as np

from sclassify_gui.jit import kernel
from sclassify_gui.model.hits import Hits, Pairs
from sclassify_gui.model.proteins import offsets

Columns = tuple[np.ndarray, np.ndarray, np.ndarray]


@kernel
def _count_rows(rows: np.ndarray, first: int, counts: np.ndarray) -> None:
    for row in rows:
        if 0 <= row - first < len(counts):
            counts[row - first] += 1


@kernel
def _scatter(pairs: Pairs, first: int, next_free: np.ndarray, columns: Columns) -> None:
    targets, strengths, bits = columns
    for pair, row in enumerate(pairs.rows):
        if 0 <= row - first < len(next_free):
            at = next_free[row - first]
            targets[at], strengths[at], bits[at] = pairs.targets[pair], pairs.strengths[pair], pairs.bits[pair]
            next_free[row - first] += 1


@kernel
def _keep_best(starts: np.ndarray, columns: Columns, kept_at: np.ndarray) -> None:
    targets, strengths, bits = columns
    start = free = 0
    for row in range(len(starts) - 1):
        for hit in range(start, starts[row + 1]):
            at = kept_at[targets[hit]]
            if at < starts[row]:
                at = kept_at[targets[hit]] = free
                free += 1
            elif (strengths[hit], bits[hit]) <= (strengths[at], bits[at]):
                continue
            targets[at], strengths[at], bits[at] = targets[hit], strengths[hit], bits[hit]
        start, starts[row + 1] = starts[row + 1], free


def both_ways(parts: Sequence[Pairs]) -> list[Pairs]:
    return [*parts, *(part.mirrored() for part in parts)]


def gather(parts: Sequence[Pairs], first: int, rows: int) -> Hits:
    """The hits of proteins first..first + rows. Of a pair that comes more than once, the best stays."""
    counts = np.zeros(rows, np.int64)
    for part in parts:
        _count_rows(part.rows, first, counts)
    hits = Hits.blank(offsets(counts))
    starts, next_free = hits.starts, hits.starts[:-1].copy()
    for part in parts:
        _scatter(part, first, next_free, hits.columns)
    _keep_best(starts, hits.columns, np.full(hits.targets.max(initial=0) + 1, -1))
    return Hits(starts, *(column[: starts[-1]] for column in hits.columns))
