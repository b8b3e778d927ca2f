"""Agreement of two distance matrices, after Dali (Holm and Sander 1993, and 1998 for the Z-score)."""

import math

import numpy as np

from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import best_pairs, blank_scores
from sclassify_gui.align.trace import Gaps
from sclassify_gui.runtime.jit import float_helper, helper

TOLERANCE = 0.2  # the relative difference of two distances at which they score zero
RANGE = 20.0  # angstroms; longer distances count less
SHIFT = 4  # how far a residue may move in one round
WORST_TERM = -0.25  # a floor while realigning; without it a residue's present neighbours would hold it in place
ROUNDS = 2


@float_helper
def _agreement(one: np.float32, other: np.float32, floor: np.float32) -> np.float32:
    """Return Dali's elastic score for two distances, with the unweighted term held above `floor`."""
    mean = np.float32(0.5) * (one + other) + np.float32(1e-6)
    # This is about exp(-(mean / RANGE)^2).
    envelope = max(np.float32(1) - mean * mean * np.float32(1 / RANGE**2 / 32), np.float32(0)) ** 32
    return max(np.float32(TOLERANCE) - abs(one - other) / mean, floor) * envelope


@float_helper
def _total_agreement(ours: np.ndarray, theirs: np.ndarray, floor: np.float32) -> float:
    """Return the sum of `_agreement` over two rows of distances."""
    total = np.float32(0)
    for at in range(len(ours)):
        total += _agreement(ours[at], theirs[at], floor)
    return float(total)


@helper
def _distances_to_aligned(distances: np.ndarray, pairs: np.ndarray, side: int | np.int64) -> np.ndarray:
    """Return each residue's distances from one side's aligned residues, padded with zeros to whole vectors."""
    found = np.zeros((len(distances), -(-len(pairs) // 16) * 16), np.float32)
    for at in range(len(pairs)):
        row = distances[pairs[at, side]]
        for residue in range(len(distances)):
            found[residue, at] = row[residue]
    return found


@helper
def elastic_score(ours: np.ndarray, theirs: np.ndarray, pairs: np.ndarray, width: Width, stop: np.ndarray) -> float:
    """Return Dali's elastic score of the best alignment that is met while `pairs` is refined.

    `ours` and `theirs` are distance matrices. In each round, a residue may move to the partner whose distances from
    the aligned residues agree best with its own.
    """
    best = 0.0
    for round_ in range(ROUNDS + 1):
        one = _distances_to_aligned(ours, pairs, np.int64(0))
        other = _distances_to_aligned(theirs, pairs, np.int64(1))
        total = 0.0
        padding = TOLERANCE * (one.shape[1] - len(pairs))  # what the padding adds to each sum
        for at in range(len(pairs)):
            total += _total_agreement(one[pairs[at, 0]], other[pairs[at, 1]], np.float32(-2)) - padding
        best = max(best, total)
        if round_ == ROUNDS or not len(pairs):
            break
        scores = blank_scores(len(ours), len(theirs))
        nearest = 0
        for i in range(len(ours)):
            if nearest + 1 < len(pairs) and pairs[nearest + 1, 0] - i < i - pairs[nearest, 0]:
                nearest += 1
            centre = pairs[nearest, 1] + i - pairs[nearest, 0]
            for j in range(max(centre - SHIFT, 0), min(centre + SHIFT + 1, len(theirs))):
                gain = _total_agreement(one[i], other[j], np.float32(WORST_TERM)) - padding
                scores[i, j] = min(max(round(12 * gain), -100), 100)
        pairs = best_pairs(scores, Gaps(4, 0), width, stop)
    return best


@helper
def z_score(score: float, one_length: int, other_length: int) -> float:
    """Return Dali's Z-score for an elastic score between chains of these lengths."""
    length = math.sqrt(one_length * other_length)
    capped = min(length, 400.0)
    mean = 7.95 + 0.71 * capped + 2.59e-4 * capped**2 - 1.92e-6 * capped**3 + length - capped
    return (score - mean) / (0.5 * mean)
