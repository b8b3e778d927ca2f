"""Compare one chain with others: quickly for the prefilter, or by every method."""

from typing import Any

import numpy as np

from sclassify_gui.align.forward import forward, odds_of
from sclassify_gui.align.profiles import single_sequence_profile
from sclassify_gui.align.scoring import MATRIX
from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import (
    COIL,
    STATE_SCORES,
    Chain,
    Chains,
    best_pairs,
    blank_scores,
    chain_at,
    distance_matrix,
    pairs_by_letters,
)
from sclassify_gui.align.structure.distances import elastic_score, z_score
from sclassify_gui.align.structure.elements import elements_of, match_elements
from sclassify_gui.align.structure.fragments import chained_pairs
from sclassify_gui.align.structure.superpose import (
    GAP_SHARE,
    best_transform,
    d0_for,
    fit_transform,
    paired_coords,
    pairs_within,
    realign,
    refine_transform,
    rmsd,
    search_d0,
)
from sclassify_gui.align.trace import Gaps
from sclassify_gui.runtime.jit import helper, kernel

MOST_SHIFTS = 400
CLOSE = 4.0  # angstroms
# What `compare` measures for a pair of chains.
_FEATURES = (
    "our_tm",  # the TM-score over the first chain's length
    "their_tm",  # and over the other's
    "aligned",  # the number of aligned pairs
    "deviation",  # their RMSD
    "close",  # the number of those that are within CLOSE
    "identical",  # these four are sums over the close pairs
    "letter_score",
    "state_score",
    "gaps",
    "fit",  # Forward log-odds of the two sequences
    "chained",  # residues in the chain of fragments
    "chain_deviation",  # their RMSD
    "z",  # Dali's Z-score
    "elements",  # the score of the matched helices and strands
)
STRUCTURE_FEATURES = np.dtype([(name, np.float32) for name in _FEATURES], align=True)


@kernel
def prefilter_tm(chains: Chains, width: Width, number: int, others: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` with a rough TM-score of chain `number` with each of the others, over their mean length.

    The superposition starts only from the alignment of amino acids and 3Di states.
    """
    one = chain_at(chains, np.int64(number))
    for at, each in enumerate(others):
        other = chain_at(chains, np.int64(each))
        pairs = pairs_by_letters(one, other, np.bool_(True), width, chains.stop)
        _, transform = best_transform(paired_coords(one, other, pairs), search_d0(one, other))
        _, pairs = realign(one, other, transform, np.int64(2), GAP_SHARE, width, chains.stop)
        length = (len(one.letters) + len(other.letters)) // 2
        found[at] = refine_transform(paired_coords(one, other, pairs), d0_for(length), np.int64(0), transform) / length


@helper
def _pairs_by_secondary(one: Chain, other: Chain, width: Width, stop: np.ndarray) -> np.ndarray:
    """Return the (pairs, 2) residues of the best local alignment of secondary structure."""
    scores = blank_scores(len(one.secondary), len(other.secondary))
    for i, kind in enumerate(one.secondary):
        row = scores[i]
        match_score = np.int8(1 if kind == COIL else 2)
        for j in range(len(other.secondary)):
            row[j] = match_score * (other.secondary[j] == kind)
    return best_pairs(scores, Gaps(3, 0), width, stop)


@helper
def _gapless_threading(one: Chain, other: Chain) -> np.ndarray:
    """Return the (6, pairs) coordinates of the alignment without gaps that superposes best."""
    our_length = len(one.letters)
    their_length = len(other.letters)
    d0 = search_d0(one, other)
    min_overlap = min(our_length, their_length) // 2
    best = -1.0
    found = np.empty((6, 0), np.float32)
    transform = np.empty((3, 4), np.float32)
    pairs = np.empty((our_length, 2), np.int64)
    step = 1 + (our_length + their_length) // MOST_SHIFTS
    for shift in range(min_overlap - our_length, their_length - min_overlap + 1, step):
        first = max(-shift, 0)
        size = min(our_length, their_length - shift) - first
        for at in range(size):
            pairs[at, 0], pairs[at, 1] = first + at, first + at + shift
        coords = paired_coords(one, other, pairs[:size])
        fit_transform(coords, np.ones(size, np.float32), transform)
        total = refine_transform(coords, d0, np.int64(2), transform)
        if total > best:
            best = total
            found = coords
    return found


@helper
def _best_superposition(
    one: Chain, other: Chain, chained: np.ndarray, element_ends: np.ndarray, width: Width, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the aligned pairs and the transform with the best TM-score. Every other method offers a start."""
    by_letters = pairs_by_letters(one, other, np.bool_(True), width, stop)
    by_secondary = _pairs_by_secondary(one, other, width, stop)
    best = -1.0
    transform = np.empty((3, 4), np.float32)
    d0 = search_d0(one, other)
    starts = (
        paired_coords(one, other, by_letters),
        paired_coords(one, other, by_secondary),
        paired_coords(one, other, chained),
        element_ends,
        _gapless_threading(one, other),
    )
    for coords in starts:
        _, tried = best_transform(coords, d0)
        total, _ = realign(one, other, tried, np.int64(8), GAP_SHARE, width, stop)
        if total > best:
            best = total
            transform = tried
    _, pairs = realign(one, other, transform, np.int64(8), 0.0, width, stop)
    max_distance = 1.5 * min(len(one.letters), len(other.letters)) ** 0.3 + 3.5  # TM-align's cutoff
    return pairs_within(one, other, pairs, transform, max_distance), transform


@helper
def _measure_alignment(one: Chain, other: Chain, pairs: np.ndarray, transform: np.ndarray, features: Any) -> None:
    """Fill in the features of a superposition, from `our_tm` to `gaps`."""
    coords = paired_coords(one, other, pairs)
    close = pairs_within(one, other, pairs, transform, CLOSE)
    our_length = len(one.letters)
    their_length = len(other.letters)
    features.our_tm = refine_transform(coords, d0_for(our_length), np.int64(8), transform.copy()) / our_length
    features.their_tm = refine_transform(coords, d0_for(their_length), np.int64(8), transform.copy()) / their_length
    features.aligned = len(pairs)
    features.deviation = rmsd(coords)
    features.close = len(close)
    for at in range(len(close)):
        i, j = close[at, 0], close[at, 1]
        features.identical += one.letters[i] == other.letters[j]
        features.letter_score += MATRIX[one.letters[i], other.letters[j]]
        features.state_score += STATE_SCORES[one.states[i], other.states[j]]
        features.gaps += at > 0 and i - j != close[at - 1, 0] - close[at - 1, 1]


@kernel
def compare(
    chains: Chains, width: Width, number: int, others: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compare chain `number` with each of the others, and fill in `found`, whose records must start as zeros.

    For the last of the others, return the aligned pairs, the transform, and the pairs of the chain of fragments.
    """
    one = chain_at(chains, np.int64(number))
    stop = chains.stop
    our_distances = distance_matrix(one.ca_coords)
    our_elements = elements_of(one)
    our_odds = odds_of(single_sequence_profile(one.letters))
    pairs = chained = np.empty((0, 2), np.int64)
    transform = np.empty((3, 4), np.float32)
    for at, each in enumerate(others):
        if stop[0]:
            break
        other = chain_at(chains, np.int64(each))
        features = found[at]
        distances = distance_matrix(other.ca_coords)
        chained = chained_pairs(our_distances, distances)
        features.chained = len(chained)
        features.chain_deviation = rmsd(paired_coords(one, other, chained))
        features.elements, element_ends = match_elements(our_elements, elements_of(other))
        pairs, transform = _best_superposition(one, other, chained, element_ends, width, stop)
        _measure_alignment(one, other, pairs, transform, features)
        near_pairs = pairs_within(one, other, pairs, transform, CLOSE + 1)
        score = elastic_score(our_distances, distances, near_pairs, width, stop)
        features.fit = forward(our_odds, other.letters, np.bool_(False))
        features.z = z_score(score, len(one.letters), len(other.letters))
    return pairs, transform, chained
