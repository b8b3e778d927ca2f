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
# In angstroms, the distances of C-alpha atoms 2, 3 and 4 residues apart, and the tolerance (Zhang and Skolnick 2005)
IDEALS = {HELIX: ((5.45, 5.18, 6.37), 2.1), STRAND: ((6.1, 10.4, 13.0), 1.42)}
LANES = 16
FLOAT_WIDTH = width_of(4 * LANES)

# 3Di is the structural alphabet of Foldseek (van Kempen et al. 2024). Its scores are in half bits.
STATE_SCORES = np.array(ScoringMatrix.from_name("3DI")).round().astype(np.int8)
AMINO_SCORES = np.round(0.7 * MATRIX).astype(np.int8)
STATE_GAPS = Gaps(11, 1)


def _secondary_structure(ca_coords: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return COIL, HELIX or STRAND for each residue, from the distances among the five residues centred on it."""
    secondary = np.zeros(len(ca_coords), np.uint8)
    windows = max(len(ca_coords) - 4, 0)
    if not windows:
        return secondary
    for kind, (distances, tolerance) in IDEALS.items():
        fits = np.ones(windows, bool)
        for apart, ideal in enumerate(distances, 2):
            close = abs(np.linalg.norm(ca_coords[apart:] - ca_coords[:-apart], axis=1) - ideal) < tolerance
            for first in range(5 - apart):
                fits &= close[first : first + windows]
        secondary[2 : 2 + windows][fits] = kind
    # The two residues at each end of a chain have windows that reach into another chain.
    chain_ends = np.add.outer(starts, np.arange(-2, 2)).clip(0, len(secondary) - 1)
    secondary[chain_ends] = COIL
    return secondary


class Chains(NamedTuple):
    """Many protein chains, end to end."""

    starts: np.ndarray  # (chains + 1,)
    ca_coords: np.ndarray  # float32 (residues, 3), in angstroms
    letters: np.ndarray  # amino acids, as rows of MATRIX
    states: np.ndarray  # 3Di
    secondary: np.ndarray  # COIL, HELIX or STRAND
    stop: np.ndarray  # uint8 (1,); once set, kernels return early

    @classmethod
    def of(cls, structures: Structures, stop: np.ndarray) -> "Chains":
        """Return the chains of these structures."""
        ca_coords = structures.coordinates
        starts = structures.proteins.starts
        letters = CODES[structures.proteins.residues]
        return cls(starts, ca_coords, letters, structures.states, _secondary_structure(ca_coords, starts), stop)


class Chain(NamedTuple):
    """One chain, with the same arrays as Chains but for the layout of its coordinates."""

    ca_coords: np.ndarray  # float32 (3, residues), centred on the origin
    letters: np.ndarray
    states: np.ndarray
    secondary: np.ndarray


@helper
def chain_at(chains: Chains, number: int | np.int64) -> Chain:
    """Return one of the chains, centred on the origin."""
    start, end = chains.starts[number], chains.starts[number + 1]
    ca_coords = np.empty((3, end - start), np.float32)
    for axis in range(3):
        centre = 0.0
        for at in range(start, end):
            centre += chains.ca_coords[at, axis]
        for at in range(start, end):
            ca_coords[axis, at - start] = chains.ca_coords[at, axis] - centre / (end - start)
    return Chain(ca_coords, chains.letters[start:end], chains.states[start:end], chains.secondary[start:end])


@float_helper
def distance_matrix(ca_coords: np.ndarray) -> np.ndarray:
    """Return the distances between all residues, in angstroms, from (3, residues) coordinates.

    Each row is padded, so that two vectors can be loaded from any of its columns.
    """
    size = ca_coords.shape[1]
    found = np.zeros((size, size + 2 * LANES), np.float32)
    x, y, z = ca_coords[0], ca_coords[1], ca_coords[2]
    for i in range(size):
        row = found[i]
        own_x, own_y, own_z = x[i], y[i], z[i]
        for j in range(size):
            row[j] = np.sqrt((x[j] - own_x) ** 2 + (y[j] - own_y) ** 2 + (z[j] - own_z) ** 2)
    return found


@helper
def blank_scores(rows: int, columns: int) -> np.ndarray:
    """Return an int8 matrix of residue pair scores for `best_pairs`: padded to whole vectors, with no pair allowed."""
    return np.full((rows, -(-columns // LANES) * LANES), PAST_THE_END, np.int8)


@helper
def best_pairs(scores: np.ndarray, gaps: Gaps, width: Width, stop: np.ndarray) -> np.ndarray:
    """Return the (pairs, 2) aligned residues of the best local alignment under a matrix from `blank_scores`.

    No score plus the cost of opening a gap may reach 128.
    """
    path = trace(scores, np.arange(len(scores)), gaps, width, stop)[1]
    count = 0
    for step in range(len(path)):
        path[count, 0], path[count, 1] = path[step, 0], path[step, 1]
        count += path[step, 0] != GAP and path[step, 1] != GAP
    return path[:count]


@helper
def pairs_by_letters(
    one: Chain, other: Chain, with_states: bool | np.bool_, width: Width, stop: np.ndarray
) -> np.ndarray:
    """Return the (pairs, 2) residues of the best local alignment by amino acids, and if asked by 3Di states too."""
    size = len(other.letters)
    scores = blank_scores(len(one.letters), len(other.letters))
    by_letter = np.empty((len(MATRIX), size), np.int8)
    by_state = np.empty((len(MATRIX), size), np.int8)
    for letter in range(len(MATRIX)):
        for j in range(size):
            by_letter[letter, j] = (AMINO_SCORES if with_states else MATRIX)[letter, other.letters[j]]
            by_state[letter, j] = STATE_SCORES[letter, other.states[j]] * with_states
    for i in range(len(one.letters)):
        row = scores[i]
        letter_scores = by_letter[one.letters[i]]
        state_scores = by_state[one.states[i]]
        for j in range(size):
            row[j] = letter_scores[j] + state_scores[j]
    return best_pairs(scores, Gaps(STATE_GAPS.open, STATE_GAPS.extend), width, stop)
