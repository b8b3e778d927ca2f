"""The best local alignment of two proteins, with its traceback, and their sequence identity."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.scoring import CODES, GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.trace import GAP, Gaps, best_alignment
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.monitor import Monitor

LONGEST = 20_000  # the traceback takes a byte per cell, so only this much of each protein is aligned
PAIRS_AT_ONCE = 64


class Alignment(NamedTuple):
    """A local alignment of two proteins."""

    score: int
    matches: int  # pairs of identical residues, other than X
    columns: np.ndarray  # (length, 2): a position in each protein, or GAP

    def span(self, side: int) -> tuple[int, int]:
        """Return the first and last aligned residue of protein 0 or 1, counted from 1; or (1, 0) if there is none."""
        if not len(self.columns):
            return 1, 0
        # A local alignment has no gap at either end.
        return int(self.columns[0, side]) + 1, int(self.columns[-1, side]) + 1


def align(one: bytes, other: bytes, monitor: Monitor) -> Alignment:
    """Return the best local alignment of two sequences. Repeats are not masked."""
    ours, theirs = (CODES[np.frombuffer(sequence[:LONGEST], np.uint8)] for sequence in (one, other))
    score, columns = best_alignment(MATRIX[theirs], ours, Gaps(GAP_OPEN, GAP_EXTEND), native_width(), monitor.stop)
    paired = columns[(columns != GAP).all(axis=1)]
    our_letters = ours[paired[:, 0]]
    their_letters = theirs[paired[:, 1]]
    is_match = (our_letters == their_letters) & (our_letters != UNKNOWN)
    return Alignment(score, int(np.count_nonzero(is_match)), columns)


def identities(proteins: Proteins, ones: np.ndarray, others: np.ndarray, monitor: Monitor) -> np.ndarray:
    """Return each pair's identity: the matches in its alignment, divided by the mean length of the two proteins."""

    def count_matches(start: int) -> list[int]:
        pairs = zip(ones[start : start + PAIRS_AT_ONCE], others[start : start + PAIRS_AT_ONCE], strict=True)
        return [align(proteins.letters(one), proteins.letters(other), monitor).matches for one, other in pairs]

    matches = list(chain(*monitor.collect("Measuring identity", count_matches, range(0, len(ones), PAIRS_AT_ONCE))))
    lengths = np.minimum(proteins.lengths, LONGEST)
    return 2 * np.array(matches) / (lengths[ones] + lengths[others])
