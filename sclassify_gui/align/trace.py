"""The best local alignment of one sequence with position-specific scores, letter by letter.

The lanes run along a row, and a running maximum finds the gaps within it. Neighbouring cells differ by
under 128, so the low byte of each is enough to walk back from the best one.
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
    """A gap of k letters costs open + k * extend."""

    open: int
    extend: int


@helper
def _fill(
    by_letter: np.ndarray, letters: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray, cells: np.ndarray
) -> tuple[int, int]:
    """The best score and its row."""
    size = by_letter.shape[1]
    above, down, ramp = np.zeros(size, np.int32), np.zeros(size, np.int32), np.empty(size, np.int32)
    for column in range(size):
        ramp[column] = column * gaps.extend
    zero, opening, more = splat(above, width, 0), splat(above, width, gaps.open), splat(above, width, gaps.extend)
    best = best_row = 0
    for row, letter in enumerate(letters):
        if stop[0]:
            return 0, 0
        before = carried = highest = zero
        for at in range(0, size, lane_count(above, width)):
            up, slope = load(above, width, at), load(ramp, width, at)
            gapped = subtract(maximum(load(down, width, at), subtract(up, opening)), more)
            matched = add(shifted(before, up, 1), load_bytes(zero, by_letter, letter * size + at))
            here = maximum(maximum(gapped, zero), matched)
            reach = maximum(running_maximum(add(here, slope)), carried)
            here = maximum(here, subtract(reach, add(slope, opening)))
            store(above, at, here)
            store(down, at, gapped)
            store_bytes(cells, row * size + at, here)
            before, carried, highest = up, spread_last(reach), maximum(highest, matched)
        top = last_lane(running_maximum(highest))
        if top > best:
            best, best_row = top, row
    return best, best_row


@helper
def _step(value: int, low_byte: int) -> int:
    """A neighbouring cell's value."""
    return value + ((low_byte - value + 128) & 255) - 128


@helper
def _walk_back(
    by_letter: np.ndarray, letters: np.ndarray, gaps: Gaps, cells: np.ndarray, value: int, row: int, path: np.ndarray
) -> int:
    """Fills `path` from its end, and returns where it starts."""
    column, passed = 0, _step(0, cells[row, 0])
    while passed != value:
        column += 1
        passed = _step(passed, cells[row, column])
    at = len(path)
    while value > 0:
        diagonal = _step(value, cells[row - 1, column - 1]) if row and column else 0
        if diagonal + by_letter[letters[row], column] == value:
            at -= 1
            path[at, 0], path[at, 1] = row, column
            value, row, column = diagonal, row - 1, column - 1
            continue
        up = left = value
        length, goes_up, goes_left = 0, False, False
        while not (goes_up or goes_left):
            length += 1
            up = _step(up, cells[row - length, column]) if length <= row else 0
            left = _step(left, cells[row, column - length]) if length <= column else 0
            opened_at = value + gaps.open + length * gaps.extend
            goes_up, goes_left = up == opened_at, left == opened_at
        for _ in range(length):
            at -= 1
            path[at, 0], path[at, 1] = row if goes_up else GAP, GAP if goes_up else column
            row, column = row - goes_up, column - (not goes_up)
        value = up if goes_up else left
    return at


@helper
def laid_out(scores: np.ndarray, width: Width, bonus: np.int64) -> np.ndarray:
    """int8 (positions, alphabet) scores as `trace` reads them."""
    lanes = len(width) // 4
    by_letter = np.empty((scores.shape[1], -(-len(scores) // lanes) * lanes), np.int8)
    for letter in range(scores.shape[1]):
        for column in range(by_letter.shape[1]):
            by_letter[letter, column] = scores[column, letter] + bonus if column < len(scores) else PAST_THE_END
    return by_letter


@helper
def trace(
    by_letter: np.ndarray, letters: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray
) -> tuple[int, np.ndarray]:
    """The score, and (length, 2) positions: in `letters`, and among the scores; or GAP."""
    cells = np.empty((len(letters), by_letter.shape[1]), np.int8)
    path = np.empty((len(letters) + by_letter.shape[1], 2), np.int64)
    best, row = _fill(by_letter, letters, gaps, width, stop, cells)
    return best, path[_walk_back(by_letter, letters, gaps, cells, best, row, path) if best else len(path) :]


@kernel
def best_alignment(
    scores: np.ndarray, letters: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray
) -> tuple[int, np.ndarray]:
    return trace(laid_out(scores, width, np.int64(0)), letters, gaps, width, stop)
