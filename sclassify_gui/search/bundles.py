"""Add up a protein's hits in a large family, cutoff by cutoff, as soon as they are found.

The rules need only the sum and the number of the pairs below a cutoff, and the best few. So all the
other hits between two neighbouring cutoffs become one, with their mean strength.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sclassify_gui.jit import helper, kernel
from sclassify_gui.model.hits import KEPT_APART, Pairs, as_strengths, threshold_for
from sclassify_gui.search.ranking import keep


class Bundling(NamedTuple):
    thresholds: np.ndarray  # ascending; no bundle lies across one
    sides: np.ndarray  # uint8 per target, where a test will hide some of them; no bundle lies across two. Or empty.

    @classmethod
    def at(cls, cutoffs: Iterable[float], sides: np.ndarray | None = None) -> "Bundling":
        thresholds = np.unique([threshold_for(cutoff) for cutoff in cutoffs])
        return cls(thresholds, np.zeros(0, np.uint8) if sides is None else sides.astype(np.uint8))


@helper
def _thresholds_below(thresholds: np.ndarray, strength: float) -> int:
    low, size = 0, len(thresholds) + 1
    while size > 1:
        low += size // 2 * (thresholds[low + size // 2 - 1] < strength)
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
                target, strength = np.int64(pairs.targets[hit]), np.float64(pairs.strengths[hit])
                side, into = side_of[target] if len(side_of) else 0, hit
                if choosing:
                    if strength >= keys[side, -1]:
                        keep(best[side], keys[side], target, strength)
                    continue
                if strength < keys[side, -1] or (strength == keys[side, -1] and target > best[side, -1]):
                    level = _thresholds_below(thresholds, strength)
                    into = leaders[side, level] = hit if leaders[side, level] < 0 else leaders[side, level]
                totals[into] += strength
                counts[into] += 1
        start = stop


def bundled(pairs: Pairs, bundling: Bundling) -> Pairs:
    """`pairs` come row by row, and their targets are of one family."""
    totals, counts = np.zeros(len(pairs.rows)), np.zeros(len(pairs.rows), np.int32)
    _bundle(pairs, bundling, totals, counts, int(bundling.sides.max(initial=0)) + 1)
    kept = np.flatnonzero(counts)
    pairs, counts = pairs.where(kept), counts[kept]
    bits = np.where(counts > 1, -counts, pairs.bits).astype(np.float32)
    return pairs._replace(strengths=as_strengths(totals[kept] / counts), bits=bits)
