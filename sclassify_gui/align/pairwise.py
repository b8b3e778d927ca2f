"""The best local alignment of two proteins, letter by letter."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.scoring import CODES, GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.trace import GAP, Gaps, best_alignment
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.monitor import Monitor

LONGEST = 20_000  # the trace takes a byte per cell, so only this much of each protein is aligned
PAIRS_AT_ONCE = 64


class Alignment(NamedTuple):
    score: int
    matches: int
    columns: np.ndarray  # (length, 2): a position in each protein, or GAP

    def span(self, side: int) -> tuple[int, int]:
        """From 1, inclusive. A local alignment has no gap at either end."""
        return (int(self.columns[0, side]) + 1, int(self.columns[-1, side]) + 1) if len(self.columns) else (1, 0)


def align(one: bytes, other: bytes, monitor: Monitor) -> Alignment:
    ours, theirs = (CODES[np.frombuffer(sequence[:LONGEST], np.uint8)] for sequence in (one, other))
    score, columns = best_alignment(MATRIX[theirs], ours, Gaps(GAP_OPEN, GAP_EXTEND), native_width(), monitor.stop)
    paired = columns[(columns != GAP).all(axis=1)]
    ours, theirs = ours[paired[:, 0]], theirs[paired[:, 1]]
    return Alignment(score, int(np.count_nonzero((ours == theirs) & (ours != UNKNOWN))), columns)


def identities(proteins: Proteins, ones: np.ndarray, others: np.ndarray, monitor: Monitor) -> np.ndarray:
    """The matches in each pair's alignment, over the mean length of the two."""

    def some(start: int) -> list[int]:
        pairs = zip(ones[start : start + PAIRS_AT_ONCE], others[start : start + PAIRS_AT_ONCE], strict=True)
        return [align(proteins.letters(one), proteins.letters(other), monitor).matches for one, other in pairs]

    matches = list(chain(*monitor.collect("Measuring identity", some, range(0, len(ones), PAIRS_AT_ONCE))))
    lengths = np.minimum(proteins.lengths, LONGEST)
    return 2 * np.array(matches) / (lengths[ones] + lengths[others])
