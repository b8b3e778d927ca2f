"""Compare one chain with others: at a prefilter_tm, or by every method."""

from typing import Any

import numpy as np

from sclassify_gui.align.forward import forward, odds_of
from sclassify_gui.align.profiles import rows_of_matrix
from sclassify_gui.align.scoring import MATRIX
from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import (
    COIL,
    STATE_SCORES,
    Chain,
    Chains,
    best_pairs,
    chain_at,
    distances_in,
    pairs_by_letters,
    score_sheet,
)
from sclassify_gui.align.structure.distances import elastic_score, z_score
from sclassify_gui.align.structure.elements import elements_of, match_elements
from sclassify_gui.align.structure.fragments import chained_pairs
from sclassify_gui.align.structure.superpose import (
    GAP_SHARE,
    deviation,
    fit,
    gathered,
    motion_for,
    realign,
    refit,
    scale_for,
    search_scale,
    within,
)
from sclassify_gui.align.trace import Gaps
from sclassify_gui.runtime.jit import helper, kernel

MOST_SHIFTS = 400
CLOSE = 4.0  # angstroms
_FACTS = (
    "our_tm",  # TM-score over the one chain's length
    "their_tm",
    "aligned",
    "deviation",
    "close",  # pairs
    "identical",  # these three are sums over the close pairs
    "letter_score",
    "state_score",
    "gaps",
    "fit",  # Forward log-odds of the two sequences
    "chained",  # residues in the chain of fragments
    "chain_deviation",
    "z",
    "elements",
)
FACTS = np.dtype([(name, np.float32) for name in _FACTS], align=True)


@kernel
def prefilter_tm(chains: Chains, width: Width, number: int, others: np.ndarray, found: np.ndarray) -> None:
    """A rough TM-score over the mean length, from the alignment of letters alone."""
    one = chain_at(chains, np.int64(number))
    for at, each in enumerate(others):
        other = chain_at(chains, np.int64(each))
        pairs = pairs_by_letters(one, other, np.bool_(True), width, chains.stop)
        _, motion = motion_for(gathered(one, other, pairs), search_scale(one, other))
        _, pairs = realign(one, other, motion, np.int64(2), GAP_SHARE, width, chains.stop)
        length = (len(one.letters) + len(other.letters)) // 2
        found[at] = refit(gathered(one, other, pairs), scale_for(length), np.int64(0), motion) / length


@helper
def _pairs_by_kinds(one: Chain, other: Chain, width: Width, stop: np.ndarray) -> np.ndarray:
    sheet = score_sheet(len(one.kinds), len(other.kinds))
    for i, kind in enumerate(one.kinds):
        row, worth = sheet[i], np.int8(1 if kind == COIL else 2)
        for j in range(len(other.kinds)):
            row[j] = worth * (other.kinds[j] == kind)
    return best_pairs(sheet, Gaps(3, 0), width, stop)


@helper
def _threaded(one: Chain, other: Chain) -> np.ndarray:
    """The ends of the best alignment with no gaps."""
    ours, theirs, scale = len(one.letters), len(other.letters), search_scale(one, other)
    least, best, found = min(ours, theirs) // 2, -1.0, np.empty((6, 0), np.float32)
    motion, pairs = np.empty((3, 4), np.float32), np.empty((ours, 2), np.int64)
    for shift in range(least - ours, theirs - least + 1, 1 + (ours + theirs) // MOST_SHIFTS):
        first, size = max(-shift, 0), min(ours, theirs - shift) - max(-shift, 0)
        for at in range(size):
            pairs[at, 0], pairs[at, 1] = first + at, first + at + shift
        ends = gathered(one, other, pairs[:size])
        fit(ends, np.ones(size, np.float32), motion)
        total = refit(ends, scale, np.int64(2), motion)
        if total > best:
            best, found = total, ends
    return found


@helper
def _best_superposition(
    one: Chain, other: Chain, chained: np.ndarray, tips: np.ndarray, width: Width, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs and the motion. Every other method offers a start."""
    by_letters, by_kinds = (
        pairs_by_letters(one, other, np.bool_(True), width, stop),
        _pairs_by_kinds(one, other, width, stop),
    )
    best, motion, scale = -1.0, np.empty((3, 4), np.float32), search_scale(one, other)
    starts = gathered(one, other, by_letters), gathered(one, other, by_kinds), gathered(one, other, chained)
    for ends in (starts[0], starts[1], starts[2], tips, _threaded(one, other)):
        _, tried = motion_for(ends, scale)
        total, _ = realign(one, other, tried, np.int64(8), GAP_SHARE, width, stop)
        if total > best:
            best, motion = total, tried
    _, pairs = realign(one, other, motion, np.int64(8), 0.0, width, stop)
    reach = 1.5 * min(len(one.letters), len(other.letters)) ** 0.3 + 3.5  # TM-align's
    return within(one, other, pairs, motion, reach), motion


@helper
def _describe(one: Chain, other: Chain, pairs: np.ndarray, motion: np.ndarray, facts: Any) -> None:
    ends, close = gathered(one, other, pairs), within(one, other, pairs, motion, CLOSE)
    facts.our_tm = refit(ends, scale_for(len(one.letters)), np.int64(8), motion.copy()) / len(one.letters)
    facts.their_tm = refit(ends, scale_for(len(other.letters)), np.int64(8), motion.copy()) / len(other.letters)
    facts.aligned, facts.deviation, facts.close = len(pairs), deviation(ends), len(close)
    for at in range(len(close)):
        i, j = close[at, 0], close[at, 1]
        facts.identical += one.letters[i] == other.letters[j]
        facts.letter_score += MATRIX[one.letters[i], other.letters[j]]
        facts.state_score += STATE_SCORES[one.states[i], other.states[j]]
        facts.gaps += at > 0 and i - j != close[at - 1, 0] - close[at - 1, 1]


@kernel
def compare(
    chains: Chains, width: Width, number: int, others: np.ndarray, found: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill in FACTS, which start as zeros. Returns the last one's pairs, motion and chain of fragments."""
    one, stop = chain_at(chains, np.int64(number)), chains.stop
    our_distances, our_elements = distances_in(one.places), elements_of(one)
    our_odds = odds_of(rows_of_matrix(one.letters))
    pairs = chained = np.empty((0, 2), np.int64)
    motion = np.empty((3, 4), np.float32)
    for at, each in enumerate(others):
        if stop[0]:
            break
        other, facts = chain_at(chains, np.int64(each)), found[at]
        distances = distances_in(other.places)
        chained = chained_pairs(our_distances, distances)
        facts.chained, facts.chain_deviation = len(chained), deviation(gathered(one, other, chained))
        facts.elements, tips = match_elements(our_elements, elements_of(other))
        pairs, motion = _best_superposition(one, other, chained, tips, width, stop)
        _describe(one, other, pairs, motion, facts)
        score = elastic_score(our_distances, distances, within(one, other, pairs, motion, CLOSE + 1), width, stop)
        facts.fit = forward(our_odds, other.letters, np.bool_(False))
        facts.z = z_score(score, len(one.letters), len(other.letters))
    return pairs, motion, chained
