"""The substitution scores, and proteins as the letters that the kernels read."""

import numpy as np
from scoring_matrices import ScoringMatrix

from sclassify_gui.runtime.jit import kernel

MATRIX_NAME = "PFASUM60"  # Keul, Hess, Goesele and Hamacher 2017
GAP_OPEN = 12
GAP_EXTEND = 2

AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"
ALPHABET = AMINO_ACIDS + "X"
UNKNOWN = ALPHABET.index("X")
STAND_INS = {"U": "C", "O": "K", "B": "D", "Z": "E", "J": "L"}

LONGEST_PERIOD = 14  # two heptads
REPEAT_SCORE = 48
REPEAT_PAIR_CAP = 6  # so that a few evenly spaced cysteines are not a repeat


def _published_scores() -> np.ndarray:
    """Return the (20, 20) matrix as published, before rounding."""
    published = ScoringMatrix.from_name(MATRIX_NAME)
    return np.array([[published[a, b] for b in AMINO_ACIDS] for a in AMINO_ACIDS])


NATS = np.log(2) / 3  # per unit of score, which is a third of a bit
ODDS = np.exp(NATS * _published_scores())
# The amino acid frequencies that the odds imply.
BACKGROUND = np.linalg.inv(ODDS).sum(axis=0)
SUBSTITUTIONS = ODDS * BACKGROUND  # [a, b] is the probability of b opposite a
MATRIX = np.pad(_published_scores().round(), (0, 1), constant_values=-1).astype(np.int8)
# Each byte's row of MATRIX. Anything unknown is X.
CODES = np.array([ALPHABET.find(STAND_INS.get(chr(byte), chr(byte))) % len(ALPHABET) for byte in range(256)], np.uint8)


@kernel
def _mask_repeats(letters: np.ndarray, starts: np.ndarray, matrix: np.ndarray, masked: np.ndarray) -> None:
    """Write X into `masked` over each stretch that scores well against itself shifted. Its first repeat unit stays."""
    for protein in range(len(starts) - 1):
        start, end = starts[protein], starts[protein + 1]
        for period in range(1, LONGEST_PERIOD + 1):
            score = best = 0
            first = last = start + period
            for at in range(start + period, end):
                score += matrix[letters[np.uintp(at)], letters[np.uintp(at - period)]]
                last = at + 1 if score > best else last
                best = max(best, score)
                has_ended = (score <= max(0, best - REPEAT_SCORE // 2)) | (at + 1 == end)
                if has_ended & (best >= REPEAT_SCORE):
                    for repeat in range(first, last):
                        masked[repeat] = UNKNOWN
                first = at + 1 if has_ended else first
                score *= not has_ended
                best *= not has_ended


def searchable_letters(residues: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return ASCII residues as rows of MATRIX, with short tandem repeats such as poly-Q and collagen masked as X."""
    letters = CODES[residues]
    masked = letters.copy()
    _mask_repeats(letters, starts, np.minimum(MATRIX, REPEAT_PAIR_CAP), masked)
    return masked


@kernel
def _count(letters: np.ndarray, starts: np.ndarray, counts: np.ndarray) -> None:
    for protein in range(len(counts)):
        for at in range(starts[protein], starts[protein + 1]):
            if letters[at] != UNKNOWN:
                counts[protein, letters[at]] += 1


def compositions(letters: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return float32 (proteins, 20) counts of each protein's amino acids."""
    counts = np.zeros((len(starts) - 1, len(AMINO_ACIDS)), np.float32)
    _count(letters, starts, counts)
    return counts
