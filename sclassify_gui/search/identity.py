"""Sequence identity: the matches in the best local alignment, over the mean length of the two proteins."""

import numpy as np

from sclassify_gui.jit import kernel
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.proteins import Proteins
from sclassify_gui.search.scoring import CODES, GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN

POINT = 1 << 20  # a cell holds score * POINT + matches, so the best score wins, then the most matches
PAIRS_AT_ONCE = 64


@kernel
def _matches(one: np.ndarray, other: np.ndarray, gains: np.ndarray, stop: np.ndarray) -> int:
    first, more = (GAP_OPEN + GAP_EXTEND) * POINT, GAP_EXTEND * POINT
    above, down = np.zeros(len(other), np.int64), np.zeros(len(other), np.int64)
    best = 0
    for letter in one:
        if stop[0]:
            break
        gain, diagonal, across = gains[letter], 0, 0
        for column in range(len(other)):
            here = max(max(diagonal + gain[other[column]], down[column], 0), across)
            diagonal, above[column] = above[column], here
            across, down[column] = max(across - more, here - first), max(down[column] - more, here - first)
            best = max(best, here)
    return best % POINT


def identities(proteins: Proteins, ones: np.ndarray, others: np.ndarray, monitor: Monitor) -> np.ndarray:
    gains = MATRIX.astype(np.int64) * POINT + np.diag(np.arange(len(MATRIX)) != UNKNOWN)

    def letters(index: int) -> np.ndarray:
        return CODES[np.frombuffer(proteins.letters(index), np.uint8)]

    def some(start: int) -> list[int]:
        pairs = zip(ones[start : start + PAIRS_AT_ONCE], others[start : start + PAIRS_AT_ONCE], strict=True)
        return [_matches(letters(one), letters(other), gains, monitor.stop) for one, other in pairs]

    matches: list[int] = []
    for found in monitor.map(some, range(0, len(ones), PAIRS_AT_ONCE)):
        matches += found
        monitor.report("Measuring identity", len(matches) / len(ones))
    return 2 * np.array(matches) / (proteins.lengths[ones] + proteins.lengths[others])
