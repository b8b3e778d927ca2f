"""The best local alignment of two proteins, letter by letter."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.jit import kernel
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.proteins import Proteins
from sclassify_gui.search.scoring import CODES, GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN

LONGEST = 20_000  # the trace takes a byte per cell, so only this much of each protein is aligned
GAP = -1
POINT = 1 << 20  # a cell holds score * POINT + matches, so the best score wins, then the most matches
PAIRS_AT_ONCE = 64
START, DIAGONAL, DOWN, ACROSS, DOWN_GOES_ON, ACROSS_GOES_ON = 0, 1, 2, 3, 4, 8
_GAINS = MATRIX.astype(np.int64) * POINT + np.diag(np.arange(len(MATRIX)) != UNKNOWN)


class Alignment(NamedTuple):
    score: int
    matches: int
    columns: np.ndarray  # (length, 2): a position in each protein, or GAP

    def span(self, side: int) -> tuple[int, int]:
        """From 1, inclusive. A local alignment has no gap at either end."""
        return (int(self.columns[0, side]) + 1, int(self.columns[-1, side]) + 1) if len(self.columns) else (1, 0)


@kernel
def _align(one: np.ndarray, other: np.ndarray, gains: np.ndarray, stop: np.ndarray) -> tuple[int, np.ndarray]:
    first, more = (GAP_OPEN + GAP_EXTEND) * POINT, GAP_EXTEND * POINT
    above, down = np.zeros(len(other), np.int64), np.zeros(len(other), np.int64)
    trace = np.empty((len(one), len(other)), np.uint8)
    best, row, column = 0, -1, -1
    for i in range(len(one)):
        if stop[0]:
            break
        gain, diagonal, across = gains[one[i]], 0, 0
        for j in range(len(other)):
            matched = diagonal + gain[other[j]]
            here = max(max(matched, down[j], 0), across)
            move = (here > 0) * (DIAGONAL + (here != matched) * (1 + (here != down[j])))
            opened = here - first
            trace[i, j] = move + DOWN_GOES_ON * (down[j] - more > opened) + ACROSS_GOES_ON * (across - more > opened)
            diagonal, above[j] = above[j], here
            across, down[j] = max(across - more, opened), max(down[j] - more, opened)
            if here > best:
                best, row, column = here, i, j

    columns = np.empty((len(one) + len(other), 2), np.int64)
    at, move = len(columns), DIAGONAL
    while row >= 0 and column >= 0:
        cell = trace[row, column]
        if not ((move == DOWN and cell & DOWN_GOES_ON) or (move == ACROSS and cell & ACROSS_GOES_ON)):
            move = cell & 3
        if move == START:
            break
        at -= 1
        columns[at, 0], columns[at, 1] = GAP if move == ACROSS else row, GAP if move == DOWN else column
        row, column = row - (move != ACROSS), column - (move != DOWN)
    return best, columns[at:]


def align(one: bytes, other: bytes, monitor: Monitor) -> Alignment:
    letters = (CODES[np.frombuffer(sequence[:LONGEST], np.uint8)] for sequence in (one, other))
    best, columns = _align(next(letters), next(letters), _GAINS, monitor.stop)
    return Alignment(*divmod(best, POINT), columns)


def identities(proteins: Proteins, ones: np.ndarray, others: np.ndarray, monitor: Monitor) -> np.ndarray:
    """The matches in each pair's alignment, over the mean length of the two."""

    def some(start: int) -> list[int]:
        pairs = zip(ones[start : start + PAIRS_AT_ONCE], others[start : start + PAIRS_AT_ONCE], strict=True)
        return [align(proteins.letters(one), proteins.letters(other), monitor).matches for one, other in pairs]

    matches: list[int] = []
    for found in monitor.map(some, range(0, len(ones), PAIRS_AT_ONCE)):
        matches += found
        monitor.report("Measuring identity", len(matches) / len(ones))
    lengths = np.minimum(proteins.lengths, LONGEST)
    return 2 * np.array(matches) / (lengths[ones] + lengths[others])
