"""Chains as the kernels read them, with their secondary structure."""

from typing import NamedTuple

import numpy as np
from scoring_matrices import ScoringMatrix

from sclassify_gui.align.scoring import CODES, MATRIX
from sclassify_gui.align.simd import Width, width_of
from sclassify_gui.align.smith_waterman import PAST_THE_END
from sclassify_gui.align.trace import GAP, Gaps, trace
from sclassify_gui.data.structures import Structures
from sclassify_gui.runtime.jit import float_helper, helper

COIL, HELIX, STRAND = range(3)
# C-alpha distances 2, 3 and 4 apart, and the tolerance (Zhang and Skolnick 2005)
IDEALS = {HELIX: ((5.45, 5.18, 6.37), 2.1), STRAND: ((6.1, 10.4, 13.0), 1.42)}
LANES = 16
FLOATS = width_of(4 * LANES)

# 3Di is the structural alphabet of Foldseek (van Kempen et al. 2024). Its scores are in half bits.
STATE_SCORES = np.array(ScoringMatrix.from_name("3DI")).round().astype(np.int8)
AMINO_SCORES = np.round(0.7 * MATRIX).astype(np.int8)
STATE_GAPS = Gaps(11, 1)


class Chains(NamedTuple):
    """End to end."""

    starts: np.ndarray
    places: np.ndarray  # float32 (residues, 3)
    letters: np.ndarray
    states: np.ndarray
    kinds: np.ndarray  # of secondary structure
    stop: np.ndarray

    @classmethod
    def of(cls, structures: Structures, stop: np.ndarray) -> "Chains":
        places, starts = structures.coordinates, structures.proteins.starts
        kinds, size = np.zeros(len(places), np.uint8), max(len(places) - 4, 0)
        for kind, (distances, tolerance) in IDEALS.items():
            fits = np.ones(size, bool)
            for apart, ideal in enumerate(distances, 2):
                close = abs(np.linalg.norm(places[apart:] - places[:-apart], axis=1) - ideal) < tolerance
                for first in range(5 - apart):
                    fits &= close[first : first + size]
            kinds[2 : 2 + size][fits] = kind
        kinds[np.add.outer(starts, np.arange(-2, 2)).clip(0, len(kinds) - 1)[: len(starts) * bool(size)]] = COIL
        return cls(starts, places, CODES[structures.proteins.residues], structures.states, kinds, stop)


class Chain(NamedTuple):
    places: np.ndarray  # float32 (3, residues), round their centre
    letters: np.ndarray
    states: np.ndarray
    kinds: np.ndarray


@helper
def chain_at(chains: Chains, number: int | np.int64) -> Chain:
    start, end = chains.starts[number], chains.starts[number + 1]
    places = np.empty((3, end - start), np.float32)
    for axis in range(3):
        centre = 0.0
        for at in range(start, end):
            centre += chains.places[at, axis]
        for at in range(start, end):
            places[axis, at - start] = chains.places[at, axis] - centre / (end - start)
    return Chain(places, chains.letters[start:end], chains.states[start:end], chains.kinds[start:end])


@float_helper
def distances_in(places: np.ndarray) -> np.ndarray:
    """Each row is padded, so that two vectors can be loaded from any of its columns."""
    size = places.shape[1]
    found, (x, y, z) = np.zeros((size, size + 2 * LANES), np.float32), (places[0], places[1], places[2])
    for i in range(size):
        row, own_x, own_y, own_z = found[i], x[i], y[i], z[i]
        for j in range(size):
            row[j] = np.sqrt((x[j] - own_x) ** 2 + (y[j] - own_y) ** 2 + (z[j] - own_z) ** 2)
    return found


@helper
def score_sheet(rows: int, columns: int) -> np.ndarray:
    """For `best_pairs`."""
    return np.full((rows, -(-columns // LANES) * LANES), PAST_THE_END, np.int8)


@helper
def best_pairs(sheet: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray) -> np.ndarray:
    """(pairs, 2): the best local alignment. No score plus the opening of a gap may reach 128."""
    path, count = trace(sheet, np.arange(len(sheet)), gaps, width, stop)[1], 0
    for step in range(len(path)):
        path[count, 0], path[count, 1] = path[step, 0], path[step, 1]
        count += path[step, 0] != GAP and path[step, 1] != GAP
    return path[:count]


@helper
def pairs_by_letters(
    one: Chain, other: Chain, with_states: bool | np.bool_, width: Width, stop: np.ndarray
) -> np.ndarray:
    size, sheet = len(other.letters), score_sheet(len(one.letters), len(other.letters))
    by_letter, by_state = np.empty((len(MATRIX), size), np.int8), np.empty((len(MATRIX), size), np.int8)
    for letter in range(len(MATRIX)):
        for j in range(size):
            by_letter[letter, j] = (AMINO_SCORES if with_states else MATRIX)[letter, other.letters[j]]
            by_state[letter, j] = STATE_SCORES[letter, other.states[j]] * with_states
    for i in range(len(one.letters)):
        row, ours, theirs = sheet[i], by_letter[one.letters[i]], by_state[one.states[i]]
        for j in range(size):
            row[j] = ours[j] + theirs[j]
    return best_pairs(sheet, Gaps(STATE_GAPS.open, STATE_GAPS.extend), width, stop)
