"""Add up a protein's hits in a large family, cutoff by cutoff, as soon as they are found.

The rules need only the sum and the number of the pairs below a cutoff, and the best few. So all the
other hits between two neighbouring cutoffs become one, with their mean significance.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.hits import KEPT_APART, Pairs, rounded_significances, threshold_for
from sclassify_gui.data.ranking import keep
from sclassify_gui.runtime.jit import helper, kernel


class Bundling(NamedTuple):
    """Which of a protein's hits may be merged into one bundle."""

    thresholds: np.ndarray  # ascending significances; no bundle has hits both above and below one
    # uint8: each target's cross-validation fold, or empty if there is no test. No bundle mixes two folds.
    folds: np.ndarray

    @classmethod
    def at(cls, cutoffs: Iterable[float], folds: np.ndarray | None = None) -> "Bundling":
        """Return the bundling that keeps sums and counts exact at these e-value cutoffs."""
        thresholds = np.unique([threshold_for(cutoff) for cutoff in cutoffs])
        return cls(thresholds, np.zeros(0, np.uint8) if folds is None else folds.astype(np.uint8))


@helper
def _thresholds_below(thresholds: np.ndarray, significance: float) -> int:
    """Return how many thresholds are below the significance, by a binary search without branches."""
    low = 0
    size = len(thresholds) + 1
    while size > 1:
        low += size // 2 * (thresholds[low + size // 2 - 1] < significance)
        size -= size // 2
    return low


@kernel
def _bundle(pairs: Pairs, bundling: Bundling, totals: np.ndarray, counts: np.ndarray, fold_count: int) -> None:
    """Add up each bundle's significances and pairs at the index of its first hit. Its other hits keep a count of 0."""
    thresholds, fold_of = bundling
    start = 0
    for stop in range(1, len(counts) + 1):
        if stop < len(counts) and pairs.rows[stop] == pairs.rows[start]:
            continue
        best = np.full((fold_count, KEPT_APART), -1)
        best_values = np.full((fold_count, KEPT_APART), -np.inf)
        first_hits = np.full((fold_count, len(thresholds) + 1), -1)
        for choosing in (True, False):  # first choose the best few, which stay apart; then add up
            for hit in range(start, stop):
                target = np.int64(pairs.targets[hit])
                significance = np.float64(pairs.significances[hit])
                fold = fold_of[target] if len(fold_of) else 0
                into = hit
                if choosing:
                    if significance >= best_values[fold, -1]:
                        keep(best[fold], best_values[fold], target, significance)
                    continue
                weakest = best_values[fold, -1]
                if significance < weakest or (significance == weakest and target > best[fold, -1]):
                    level = _thresholds_below(thresholds, significance)
                    if first_hits[fold, level] < 0:
                        first_hits[fold, level] = hit
                    into = first_hits[fold, level]
                totals[into] += significance
                counts[into] += 1
        start = stop


def bundled(pairs: Pairs, bundling: Bundling) -> Pairs:
    """Return the pairs with all but each row's best few bundled. They must come row by row, from one family."""
    totals = np.zeros(len(pairs.rows))
    counts = np.zeros(len(pairs.rows), np.int32)
    _bundle(pairs, bundling, totals, counts, int(bundling.folds.max(initial=0)) + 1)
    kept = np.flatnonzero(counts)
    means = rounded_significances(totals[kept] / counts[kept])
    return pairs.where(kept)._replace(significances=means, counts=counts[kept])
