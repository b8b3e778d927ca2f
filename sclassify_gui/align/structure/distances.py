"""Agreement of two distance matrices, after Dali (Holm and Sander 1993, and 1998 for the Z-score)."""

import math

import numpy as np

from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import best_pairs, score_sheet
from sclassify_gui.align.trace import Gaps
from sclassify_gui.runtime.jit import float_helper, helper

TOLERANCE, RANGE = 0.2, 20.0  # a relative difference, and angstroms
SHIFT = 4  # how far a residue may move in one round
WORST_TERM = -0.25  # while choosing, or a residue's present neighbours would hold it in place
ROUNDS = 2


@float_helper
def _agreement(one: np.float32, other: np.float32, floor: np.float32) -> np.float32:
    mean = np.float32(0.5) * (one + other) + np.float32(1e-6)
    fading = max(np.float32(1) - mean * mean * np.float32(1 / RANGE**2 / 32), np.float32(0)) ** 32  # about exp(-x)
    return max(np.float32(TOLERANCE) - abs(one - other) / mean, floor) * fading


@float_helper
def _total(ours: np.ndarray, theirs: np.ndarray, floor: np.float32) -> float:
    total = np.float32(0)
    for at in range(len(ours)):
        total += _agreement(ours[at], theirs[at], floor)
    return float(total)


@helper
def _columns(distances: np.ndarray, pairs: np.ndarray, side: int | np.int64) -> np.ndarray:
    """Each residue's distances from the aligned ones. Zeros fill the last vector."""
    found = np.zeros((len(distances), -(-len(pairs) // 16) * 16), np.float32)
    for at in range(len(pairs)):
        row = distances[pairs[at, side]]
        for residue in range(len(distances)):
            found[residue, at] = row[residue]
    return found


@helper
def elastic_score(ours: np.ndarray, theirs: np.ndarray, pairs: np.ndarray, width: Width, stop: np.ndarray) -> float:
    """Of the best alignment met while each residue moves to where its distances from the aligned ones agree best."""
    best = 0.0
    for round_ in range(ROUNDS + 1):
        one, other, total = _columns(ours, pairs, np.int64(0)), _columns(theirs, pairs, np.int64(1)), 0.0
        padding = TOLERANCE * (one.shape[1] - len(pairs))
        for at in range(len(pairs)):
            total += _total(one[pairs[at, 0]], other[pairs[at, 1]], np.float32(-2)) - padding
        best = max(best, total)
        if round_ == ROUNDS or not len(pairs):
            break
        sheet, nearest = score_sheet(len(ours), len(theirs)), 0
        for i in range(len(ours)):
            if nearest + 1 < len(pairs) and pairs[nearest + 1, 0] - i < i - pairs[nearest, 0]:
                nearest += 1
            centre = pairs[nearest, 1] + i - pairs[nearest, 0]
            for j in range(max(centre - SHIFT, 0), min(centre + SHIFT + 1, len(theirs))):
                gain = _total(one[i], other[j], np.float32(WORST_TERM)) - padding
                sheet[i, j] = min(max(round(12 * gain), -100), 100)
        pairs = best_pairs(sheet, Gaps(4, 0), width, stop)
    return best


@helper
def z_score(score: float, one_length: int, other_length: int) -> float:
    length = math.sqrt(one_length * other_length)
    usual = min(length, 400.0)
    mean = 7.95 + 0.71 * usual + 2.59e-4 * usual**2 - 1.92e-6 * usual**3 + length - usual
    return (score - mean) / (0.5 * mean)
