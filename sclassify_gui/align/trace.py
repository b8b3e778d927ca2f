"""The best local alignment of one sequence with position-specific scores, with its traceback.

A row of the matrix is a letter of the sequence, and a column is a position of the scores. The vector lanes run along a
row, and a running maximum finds the gaps within it. Neighbouring cells differ by under 128, so only the low byte of
each is stored: that is enough to trace back from the best one.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align.simd import (
    Width,
    add,
    lane_count,
    last_lane,
    load,
    load_bytes,
    maximum,
    running_maximum,
    shifted,
    splat,
    spread_last,
    store,
    store_bytes,
    subtract,
)
from sclassify_gui.align.smith_waterman import PAST_THE_END
from sclassify_gui.runtime.jit import helper, kernel

GAP = -1


class Gaps(NamedTuple):
    """Affine gap costs: a gap of k letters costs open + k * extend."""

    open: int
    extend: int


@helper
def _fill(
    by_letter: np.ndarray, letters: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray, cells: np.ndarray
) -> tuple[int, int]:
    """Fill `cells` with the low bytes of the matrix, and return the best score and its row."""
    size = by_letter.shape[1]
    above = np.zeros(size, np.int32)  # the row before
    down = np.zeros(size, np.int32)  # its scores that end in a vertical gap
    # With this added to a row, the best place to open a horizontal gap is a running maximum.
    ramp = np.empty(size, np.int32)
    for column in range(size):
        ramp[column] = column * gaps.extend
    zero = splat(above, width, 0)
    gap_open = splat(above, width, gaps.open)
    gap_extend = splat(above, width, gaps.extend)
    best = best_row = 0
    for row, letter in enumerate(letters):
        if stop[0]:
            return 0, 0
        up_before = carried = highest = zero
        for at in range(0, size, lane_count(above, width)):
            up = load(above, width, at)
            slope = load(ramp, width, at)
            gapped = subtract(maximum(load(down, width, at), subtract(up, gap_open)), gap_extend)
            matched = add(shifted(up_before, up, 1), load_bytes(zero, by_letter, letter * size + at))
            here = maximum(maximum(gapped, zero), matched)
            best_to_left = maximum(running_maximum(add(here, slope)), carried)
            here = maximum(here, subtract(best_to_left, add(slope, gap_open)))
            store(above, at, here)
            store(down, at, gapped)
            store_bytes(cells, row * size + at, here)
            up_before = up
            carried = spread_last(best_to_left)
            highest = maximum(highest, matched)
        top = last_lane(running_maximum(highest))
        if top > best:
            best = top
            best_row = row
    return best, best_row


@helper
def _neighbour_value(value: int, low_byte: int) -> int:
    """Return a cell's value from its low byte and the value of a neighbour."""
    return value + ((low_byte - value + 128) & 255) - 128


@helper
def _trace_back(
    by_letter: np.ndarray, letters: np.ndarray, gaps: Gaps, cells: np.ndarray, value: int, row: int, path: np.ndarray
) -> int:
    """Trace back from the cell of `row` that has this value. Fill `path` from its end, and return where it starts."""
    column = 0
    scanned = _neighbour_value(0, cells[row, 0])
    while scanned != value:
        column += 1
        scanned = _neighbour_value(scanned, cells[row, column])
    at = len(path)
    while value > 0:
        diagonal = _neighbour_value(value, cells[row - 1, column - 1]) if row and column else 0
        if diagonal + by_letter[letters[row], column] == value:
            at -= 1
            path[at, 0], path[at, 1] = row, column
            value = diagonal
            row -= 1
            column -= 1
            continue
        # A gap ends here. Look up and left for the cell from which it was opened.
        up = left = value
        length = 0
        goes_up = goes_left = False
        while not (goes_up or goes_left):
            length += 1
            up = _neighbour_value(up, cells[row - length, column]) if length <= row else 0
            left = _neighbour_value(left, cells[row, column - length]) if length <= column else 0
            before_gap = value + gaps.open + length * gaps.extend
            goes_up = up == before_gap
            goes_left = left == before_gap
        for _ in range(length):
            at -= 1
            path[at, 0] = row if goes_up else GAP
            path[at, 1] = GAP if goes_up else column
            row -= goes_up
            column -= not goes_up
        value = up if goes_up else left
    return at


@helper
def scores_by_letter(scores: np.ndarray, width: Width, bonus: np.int64) -> np.ndarray:
    """Return int8 (positions, alphabet) scores plus a bonus, as `trace` reads them.

    That is (alphabet, positions), with each row padded to a whole number of vectors.
    """
    lanes = len(width) // 4  # of int32
    by_letter = np.empty((scores.shape[1], -(-len(scores) // lanes) * lanes), np.int8)
    for letter in range(scores.shape[1]):
        for column in range(by_letter.shape[1]):
            by_letter[letter, column] = scores[column, letter] + bonus if column < len(scores) else PAST_THE_END
    return by_letter


@helper
def trace(
    by_letter: np.ndarray, letters: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray
) -> tuple[int, np.ndarray]:
    """Return the score and the path of the best local alignment of `letters` with scores from `scores_by_letter`.

    The path is (length, 2): a position in `letters` and a position of the scores, either of which may be GAP.
    """
    cells = np.empty((len(letters), by_letter.shape[1]), np.int8)
    path = np.empty((len(letters) + by_letter.shape[1], 2), np.int64)
    best, row = _fill(by_letter, letters, gaps, width, stop, cells)
    start = _trace_back(by_letter, letters, gaps, cells, best, row, path) if best else len(path)
    return best, path[start:]


@kernel
def best_alignment(
    scores: np.ndarray, letters: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray
) -> tuple[int, np.ndarray]:
    """Return the score and the path, as `trace` does, for int8 (positions, alphabet) scores."""
    return trace(scores_by_letter(scores, width, np.int64(0)), letters, gaps, width, stop)
