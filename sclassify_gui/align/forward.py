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

OPEN = 0.025  # the probability of opening a gap, on either side
EXTEND = 0.7  # and of extending it
END_RATE = 0.3  # leaving out k letters at one end has weight 1 / (1 + END_RATE * k)^2
SHARPNESS = 1.1  # scores count a little more than as odds, so that the best alignments dominate the sum
CEILING = 1e28  # no cell goes above this, so float32 needs no rescaling; evidence this strong is beyond doubt
LANES = 16  # on every CPU, so that sums are taken in one order
_WIDTH = width_of(4 * LANES)
_ODDS_OF_BYTE = np.exp(SHARPNESS * NATS * np.arange(256).astype(np.int8)).astype(np.float32)


@helper
def _end_weight(left_out: int) -> float:
    """Return the weight of an alignment that leaves out this many letters at one end."""
    return 1 / (1 + END_RATE * left_out) ** 2


@helper
def odds_of(scores: np.ndarray) -> np.ndarray:
    """Return int8 (positions, alphabet) scores as the odds that `forward` reads.

    They are float32 (alphabet + 2, positions), with each row padded to a whole number of vectors. The last two rows
    are the weights of starting and of stopping at each position.
    """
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
    """Return the sum of one row of the odds."""
    total = splat(odds, _WIDTH, 0)
    for at in range(row * odds.shape[1], (row + 1) * odds.shape[1], LANES):
        total = float_add(total, load(odds, _WIDTH, at))
    return lane_sum(total)


@helper
def forward(odds: np.ndarray, letters: np.ndarray, backwards: bool | np.bool_) -> float:
    """Return the log-odds, in nats, that the letters fit a profile from `odds_of`. They may be read backwards."""
    size = odds.shape[1]
    last = len(letters) - 1
    start_row = (len(odds) - 2) * size
    stop_row = (len(odds) - 1) * size
    onward = np.zeros(size, np.float32)  # what each cell of the row before passes on to a match
    inserted = np.zeros(size, np.float32)  # and to an insertion
    powers = np.empty(LANES, np.float32)
    for lane in range(LANES):
        powers[lane] = EXTEND ** (lane + 1)
    extend_powers = load(powers, _WIDTH, 0)
    zero = splat(powers, _WIDTH, 0)
    ceiling = splat(powers, _WIDTH, CEILING)
    no_gap = splat(powers, _WIDTH, 1 - 2 * OPEN)
    gap_open = splat(powers, _WIDTH, OPEN * (1 - EXTEND))  # with the cost of closing the gap again
    gap_extend = splat(powers, _WIDTH, EXTEND)
    # Rotating the lanes is quicker than shifting zeros into them, so the factors carry the zeros.
    extend_1 = shifted(zero, gap_extend, 1)
    extend_2 = shifted(zero, splat(powers, _WIDTH, EXTEND**2), 2)
    extend_4 = shifted(zero, splat(powers, _WIDTH, EXTEND**4), 4)
    extend_8 = shifted(zero, splat(powers, _WIDTH, EXTEND**8), 8)
    total = zero
    total_start_weight = 0.0
    for i in range(len(letters)):
        row = np.intp(letters[last - i if backwards else i]) * size
        total_start_weight += _end_weight(i)
        starting = splat(powers, _WIDTH, _end_weight(i))
        before = deleted_before = stopping = zero
        for at in range(0, size, LANES):
            above = load(onward, _WIDTH, at)
            insertion = load(inserted, _WIDTH, at)
            started = float_multiply(starting, load(odds, _WIDTH, start_row + at))
            arriving = float_add(shifted(before, above, 1), started)
            matched = float_minimum(float_multiply(arriving, load(odds, _WIDTH, row + at)), ceiling)
            stopping = float_add(stopping, float_multiply(matched, load(odds, _WIDTH, stop_row + at)))
            opened = float_multiply(matched, gap_open)
            # Deletions run along the row, so they are a prefix sum over the lanes, in doubling steps.
            deleted = float_add(opened, float_multiply(shifted(opened, opened, 1), extend_1))
            deleted = float_add(deleted, float_multiply(shifted(deleted, deleted, 2), extend_2))
            deleted = float_add(deleted, float_multiply(shifted(deleted, deleted, 4), extend_4))
            deleted = float_add(deleted, float_multiply(shifted(deleted, deleted, 8), extend_8))
            deleted = float_add(deleted, float_multiply(spread_last(deleted_before), extend_powers))
            gapped = float_add(insertion, shifted(deleted_before, deleted, 1))
            store(onward, at, float_add(float_multiply(matched, no_gap), gapped))
            store(inserted, at, float_add(opened, float_multiply(insertion, gap_extend)))
            before = above
            deleted_before = deleted
        total = float_add(total, float_multiply(stopping, splat(powers, _WIDTH, _end_weight(last - i))))
    return math.log((lane_sum(total) + 1e-30) / total_start_weight)


@kernel
def log_odds(scores: np.ndarray, letters: np.ndarray) -> float:
    """Return the log-odds, in nats, that the letters fit int8 (positions, alphabet) scores."""
    return forward(odds_of(scores), letters, np.bool_(False))
