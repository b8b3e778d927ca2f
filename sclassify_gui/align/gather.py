"""Sort pairs into rows of hits."""

from collections.abc import Sequence

import numpy as np

from sclassify_gui.data.arrays import offsets
from sclassify_gui.data.hits import Hits, Pairs, pair_count
from sclassify_gui.runtime.jit import helper, kernel

Columns = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # as Hits.columns


@kernel
def _count_rows(rows: np.ndarray, first: int, sizes: np.ndarray) -> None:
    """Add each pair to its row's size. Rows are numbered from `first`, and those out of range are skipped."""
    for row in rows:
        if 0 <= row - first < len(sizes):
            sizes[row - first] += 1


@kernel
def _scatter(pairs: Pairs, first: int, next_free: np.ndarray, columns: Columns) -> None:
    """Copy each pair to the next free index of its row."""
    targets, significances, bits, counts = columns
    for pair, row in enumerate(pairs.rows):
        if 0 <= row - first < len(next_free):
            at = next_free[row - first]
            targets[at] = pairs.targets[pair]
            significances[at] = pairs.significances[pair]
            bits[at] = pairs.bits[pair]
            if len(counts):
                counts[at] = pair_count(pairs.counts, pair)
            next_free[row - first] += 1


@helper
def _rank(columns: Columns, hit: int) -> tuple[float, np.int64, float]:
    """Return the key by which the best of several hits on one target is chosen."""
    _, significances, bits, counts = columns
    return significances[hit], -pair_count(counts, hit), bits[hit]


@kernel
def _keep_best(starts: np.ndarray, columns: Columns, kept_at: np.ndarray) -> None:
    """Keep each row's best hit on each target, and close up the columns and `starts` in place."""
    targets, significances, bits, counts = columns
    start = free = 0
    for row in range(len(starts) - 1):
        for hit in range(start, starts[row + 1]):
            at = kept_at[targets[hit]]
            if at < starts[row]:
                at = kept_at[targets[hit]] = free
                free += 1
            elif _rank(columns, hit) <= _rank(columns, at):
                continue
            targets[at] = targets[hit]
            significances[at] = significances[hit]
            bits[at] = bits[hit]
            if len(counts):
                counts[at] = counts[hit]
        start = starts[row + 1]
        starts[row + 1] = free


def both_ways(parts: Sequence[Pairs]) -> list[Pairs]:
    """Return the pairs, and each of them again as seen from its target."""
    return [*parts, *(part.mirrored() for part in parts)]


def gather(parts: Sequence[Pairs], first: int, rows: int) -> Hits:
    """Return the hits of proteins first..first + rows. Of a pair that comes more than once, the best stays."""
    sizes = np.zeros(rows, np.int64)
    for part in parts:
        _count_rows(part.rows, first, sizes)
    starts = offsets(sizes)
    hits = Hits.blank(starts, starts[-1], any(len(part.counts) for part in parts))
    next_free = starts[:-1].copy()
    for part in parts:
        _scatter(part, first, next_free, hits.columns)
    _keep_best(starts, hits.columns, np.full(hits.targets.max(initial=0) + 1, -1))
    return Hits(starts, *(column[: starts[-1]] for column in hits.columns))
