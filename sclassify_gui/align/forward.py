"""The log-odds that a sequence fits a profile, summed over all alignments (the Forward algorithm).

Remote relatives have no one good alignment but many fair ones, and they line up from end to end. So an
alignment may start and stop anywhere, but is the less likely the more it leaves out of either side.
"""

import math

import numpy as np

from sclassify_gui.align.scoring import NATS
from sclassify_gui.align.simd import (
    float_add,
    float_minimum,
    float_multiply,
    lane_sum,
    load,
    shifted,
    splat,
    spread_last,
    store,
    width_of,
)
from sclassify_gui.runtime.jit import helper, kernel

OPEN, EXTEND = 0.025, 0.7  # probabilities, for a gap on either side
END_RATE = 0.3  # leaving out k letters at one end has weight 1 / (1 + END_RATE * k)^2
SHARPNESS = 1.1  # scores count a little more than as odds, so that the best alignments dominate the sum
CEILING = 1e28  # no cell goes above this, so float32 needs no rescaling; evidence this strong is beyond doubt
LANES = 16  # on every CPU, so that sums are taken in one order
_WIDTH = width_of(4 * LANES)
_ODDS_OF_BYTE = np.exp(SHARPNESS * NATS * np.arange(256).astype(np.int8)).astype(np.float32)


@helper
def _end_weight(left_out: int) -> float:
    return 1 / (1 + END_RATE * left_out) ** 2


@helper
def odds_of(scores: np.ndarray) -> np.ndarray:
    """int8 (positions, alphabet) scores as `forward` reads them. The last two rows weigh starts and stops."""
    length, alphabet = scores.shape
    odds = np.zeros((alphabet + 2, -(-length // LANES) * LANES), np.float32)
    for letter in range(alphabet):
        row = odds[letter]
        for column in range(length):
            row[column] = _ODDS_OF_BYTE[np.uint8(scores[column, letter])]
    for column in range(length):
        odds[alphabet + 1, length - 1 - column] = _end_weight(column)
    total = row_sum(odds, alphabet + 1)
    for column in range(length):
        odds[alphabet, column] = odds[alphabet + 1, length - 1 - column] / total
    return odds


@helper
def row_sum(odds: np.ndarray, row: int) -> float:
    total = splat(odds, _WIDTH, 0)
    for at in range(row * odds.shape[1], (row + 1) * odds.shape[1], LANES):
        total = float_add(total, load(odds, _WIDTH, at))
    return lane_sum(total)


@helper
def forward(odds: np.ndarray, letters: np.ndarray, backwards: bool | np.bool_) -> float:
    size, last = odds.shape[1], len(letters) - 1
    start_row, stop_row = (len(odds) - 2) * size, (len(odds) - 1) * size
    onward, inserted = np.zeros(size, np.float32), np.zeros(size, np.float32)
    small = np.empty(LANES, np.float32)
    for lane in range(LANES):
        small[lane] = EXTEND ** (lane + 1)
    fading, zero, ceiling = load(small, _WIDTH, 0), splat(small, _WIDTH, 0), splat(small, _WIDTH, CEILING)
    stays, opens = splat(small, _WIDTH, 1 - 2 * OPEN), splat(small, _WIDTH, OPEN * (1 - EXTEND))
    # Rotating the lanes is quicker than shifting zeros into them, so the factors carry the zeros.
    extends, by_2 = splat(small, _WIDTH, EXTEND), shifted(zero, splat(small, _WIDTH, EXTEND**2), 2)
    by_1, by_4 = shifted(zero, extends, 1), shifted(zero, splat(small, _WIDTH, EXTEND**4), 4)
    by_8 = shifted(zero, splat(small, _WIDTH, EXTEND**8), 8)
    total, all_starts = zero, 0.0
    for i in range(len(letters)):
        row = np.intp(letters[last - i if backwards else i]) * size
        all_starts += _end_weight(i)
        starting = splat(small, _WIDTH, _end_weight(i))
        before = deleted_before = stopping = zero
        for at in range(0, size, LANES):
            above, insertion = load(onward, _WIDTH, at), load(inserted, _WIDTH, at)
            arriving = float_add(
                shifted(before, above, 1), float_multiply(starting, load(odds, _WIDTH, start_row + at))
            )
            matched = float_minimum(float_multiply(arriving, load(odds, _WIDTH, row + at)), ceiling)
            stopping = float_add(stopping, float_multiply(matched, load(odds, _WIDTH, stop_row + at)))
            opened = float_multiply(matched, opens)
            deleted = float_add(opened, float_multiply(shifted(opened, opened, 1), by_1))
            deleted = float_add(deleted, float_multiply(shifted(deleted, deleted, 2), by_2))
            deleted = float_add(deleted, float_multiply(shifted(deleted, deleted, 4), by_4))
            deleted = float_add(deleted, float_multiply(shifted(deleted, deleted, 8), by_8))
            deleted = float_add(deleted, float_multiply(spread_last(deleted_before), fading))
            gapped = float_add(insertion, shifted(deleted_before, deleted, 1))
            store(onward, at, float_add(float_multiply(matched, stays), gapped))
            store(inserted, at, float_add(opened, float_multiply(insertion, extends)))
            before, deleted_before = above, deleted
        total = float_add(total, float_multiply(stopping, splat(small, _WIDTH, _end_weight(last - i))))
    return math.log((lane_sum(total) + 1e-30) / all_starts)


@kernel
def log_odds(scores: np.ndarray, letters: np.ndarray) -> float:
    return forward(odds_of(scores), letters, np.bool_(False))
