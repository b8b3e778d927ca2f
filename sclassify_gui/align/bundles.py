"""Add up a protein's hits in a large family, cutoff by cutoff, as soon as they are found.

The rules need only the sum and the number of the pairs below a cutoff, and the best few. So all the
other hits between two neighbouring cutoffs become one, with their mean significance.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.ranking import keep
from sclassify_gui.data.hits import KEPT_APART, Pairs, rounded_significances, threshold_for
from sclassify_gui.runtime.jit import helper, kernel


class Bundling(NamedTuple):
    thresholds: np.ndarray  # ascending; no bundle lies across one
    sides: np.ndarray  # uint8 per target, where a test will hide some of them; no bundle lies across two. Or empty.

    @classmethod
    def at(cls, cutoffs: Iterable[float], sides: np.ndarray | None = None) -> "Bundling":
        thresholds = np.unique([threshold_for(cutoff) for cutoff in cutoffs])
        return cls(thresholds, np.zeros(0, np.uint8) if sides is None else sides.astype(np.uint8))


@helper
def _thresholds_below(thresholds: np.ndarray, significance: float) -> int:
    low, size = 0, len(thresholds) + 1
    while size > 1:
        low += size // 2 * (thresholds[low + size // 2 - 1] < significance)
        size -= size // 2
    return low


@kernel
def _bundle(pairs: Pairs, bundling: Bundling, totals: np.ndarray, counts: np.ndarray, sides: int) -> None:
    """A bundle adds up in the place of its first hit. The others keep a count of zero."""
    thresholds, side_of = bundling
    start = 0
    for stop in range(1, len(counts) + 1):
        if stop < len(counts) and pairs.rows[stop] == pairs.rows[start]:
            continue
        best, keys = np.full((sides, KEPT_APART), -1), np.full((sides, KEPT_APART), -np.inf)
        leaders = np.full((sides, len(thresholds) + 1), -1)
        for choosing in (True, False):
            for hit in range(start, stop):
                target, significance = np.int64(pairs.targets[hit]), np.float64(pairs.significances[hit])
                side, into = side_of[target] if len(side_of) else 0, hit
                if choosing:
                    if significance >= keys[side, -1]:
                        keep(best[side], keys[side], target, significance)
                    continue
                if significance < keys[side, -1] or (significance == keys[side, -1] and target > best[side, -1]):
                    level = _thresholds_below(thresholds, significance)
                    into = leaders[side, level] = hit if leaders[side, level] < 0 else leaders[side, level]
                totals[into] += significance
                counts[into] += 1
        start = stop


def bundled(pairs: Pairs, bundling: Bundling) -> Pairs:
    """`pairs` come row by row, and their targets are of one family."""
    totals, counts = np.zeros(len(pairs.rows)), np.zeros(len(pairs.rows), np.int32)
    _bundle(pairs, bundling, totals, counts, int(bundling.sides.max(initial=0)) + 1)
    kept = np.flatnonzero(counts)
    pairs, counts = pairs.where(kept), counts[kept]
    return pairs._replace(significances=rounded_significances(totals[kept] / counts), counts=counts)
