"""A family's profile: position-specific scores from an alignment of its members."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.align.evalues import GAPPED_LAMBDA
from sclassify_gui.align.scoring import BACKGROUND, GAP_EXTEND, GAP_OPEN, MATRIX, NATS, SUBSTITUTIONS, UNKNOWN
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner, local_scores
from sclassify_gui.align.trace import GAP, Gaps, scores_by_letter, trace
from sclassify_gui.data.arrays import Int8s, Int64s, offsets, require, within
from sclassify_gui.data.matches import Traits
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.monitor import Monitor

MOST_MEMBERS = 48  # that a profile is built from
MOST_COMPARED = 32  # of those, this many are compared with each other
LONGEST_PROFILE = 3_000  # of longer proteins, the profile covers this much from the start
MOST_CELLS = 60_000_000  # per pass; long families make do with fewer members
PASSES = 2
BONUS = 1  # per aligned pair while building: members are known to be related, so their alignments may run on
LEAST_OCCUPANCY = 0.45  # the weighted share of members that a column needs, to be part of the profile
PSEUDOCOUNT = 16.0
ABSENT = UNKNOWN + 1  # the letter for a gap, and so also the size of the alphabet without it
EXEMPLARS = 3
COMPOSITION_PSEUDOCOUNT = 20.0
WORD = 3
FAMILIES_AT_ONCE = 16


class Profiles(NamedTuple):
    """The profiles of a set of families, and what each family is like."""

    scores: Int8s  # (positions, alphabet), every profile end to end
    starts: Int64s
    traits: Traits

    def check(self) -> None:
        """Refuse stored profiles whose arrays do not fit together."""
        lengths = np.diff(self.starts)
        require(self.starts[0] == 0 and self.scores.shape == (self.starts[-1], ABSENT))
        require(within(lengths, 1, LONGEST_PROFILE + 1) and all(len(trait) == len(lengths) for trait in self.traits))
        require(self.traits.composition.shape[1] == UNKNOWN and self.traits.exemplars.shape[1] == EXEMPLARS)

    def followed_by(self, more: "Profiles") -> "Profiles":
        """Return these profiles and then the others."""
        traits = Traits(*map(np.concatenate, zip(self.traits, more.traits, strict=True)))
        starts = np.append(self.starts, self.starts[-1] + more.starts[1:])
        return Profiles(np.concatenate([self.scores, more.scores]), starts, traits)


@helper
def matrix_rows(letters: np.ndarray) -> np.ndarray:
    """Return the matrix's row for each of these letters."""
    scores = np.empty((len(letters), len(MATRIX)), np.int8)
    for column in range(len(scores)):
        for letter in range(len(MATRIX)):
            scores[column, letter] = MATRIX[letters[column], letter]
    return scores


@helper
def single_sequence_profile(letters: np.ndarray) -> np.ndarray:
    """Return a single protein's profile, which covers its first LONGEST_PROFILE letters."""
    return matrix_rows(letters[:LONGEST_PROFILE])


@helper
def _most_typical(aligner: Aligner, members: np.ndarray) -> int:
    """Return the index of the member whose short words are the commonest among the members.

    An unusual length counts against a member, so that fragments and fusions lose.
    """
    letters = aligner.letters
    starts = aligner.starts
    counts = np.zeros(ABSENT**WORD, np.float32)
    mean_log_length = 0.0
    best = 0
    best_fit = -1.0
    for counting in (True, False):  # first count the words, then score the members
        for row, member in enumerate(members):
            length = starts[member + 1] - starts[member]
            word = 0
            shared = 0.0
            for at in range(starts[member], starts[member + 1]):
                word = (word * ABSENT + letters[at]) % len(counts)
                counts[word] += counting
                shared += math.sqrt(counts[word])
            mean_log_length += counting * math.log(length) / len(members)
            fit = shared / length / math.exp(abs(math.log(length) - mean_log_length))
            if not counting and fit > best_fit:
                best = row
                best_fit = fit
    return best


@helper
def _assign_slots(path: np.ndarray, columns: int, slots: np.ndarray) -> None:
    """Fill `slots` with where each letter lies: 2c + 1 if in column c, or 2c if inserted just before it.

    The letters beyond the ends of the local alignment continue it without gaps.
    """
    for at in range(len(slots)):
        slots[at] = GAP
    if len(path):
        column = 0
        for step in range(len(path)):
            column = max(column, path[step, 1])
            if path[step, 0] != GAP:
                slots[path[step, 0]] = 2 * column + 1 + (path[step, 1] == GAP)
        for at in range(len(slots)):
            if slots[at] == GAP:
                end = 0 if at < path[0, 0] else -1
                slots[at] = min(max(2 * (path[end, 1] + at - path[end, 0]) + 1, 0), 2 * columns)


@helper
def _multiple_alignment(aligner: Aligner, width: Width, members: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Align each member with the profile, and return the (members, columns) letters, with ABSENT for gaps.

    An insertion gets columns too, as far as at least a third of the members share it.
    """
    by_letter = scores_by_letter(scores, width, np.int64(BONUS))
    slots = np.empty((len(members), 2 * LONGEST_PROFILE), np.int16)
    counts = np.zeros((len(members), 2 * len(scores) + 1), np.int16)  # each member's letters in each slot
    for row, member in enumerate(members):
        letters = aligner.letters[aligner.starts[member] : aligner.starts[member + 1]][: slots.shape[1]]
        score, path = trace(by_letter, letters, Gaps(GAP_OPEN, GAP_EXTEND), width, aligner.stop)
        _assign_slots(path, len(scores), slots[row, : len(letters)])
        for at in range(len(letters) if score else 0):
            counts[row, slots[row, at]] += 1

    first = np.zeros(counts.shape[1] + 1, np.int64)  # each slot's first column
    for slot in range(counts.shape[1]):
        slot_width = slot % 2
        occupied = len(members)
        while slot % 2 == 0 and 3 * occupied >= len(members):
            occupied = 0
            for row in range(len(members)):
                occupied += counts[row, slot] > slot_width
            slot_width += 3 * occupied >= len(members)
        first[slot + 1] = first[slot] + slot_width

    alignment = np.full((len(members), first[-1]), ABSENT, np.uint8)
    for row, member in enumerate(members):
        at = aligner.starts[member]
        for slot in range(counts.shape[1]):
            copied = min(counts[row, slot], first[slot + 1] - first[slot])
            for k in range(copied):
                if slot:
                    alignment[row, first[slot] + k] = aligner.letters[at + k]
                else:  # what comes before the first column is aligned to the right
                    alignment[row, first[1] - 1 - k] = aligner.letters[at + counts[row, 0] - 1 - k]
            at += counts[row, slot]
    return alignment


@helper
def _frequencies(alignment: np.ndarray) -> np.ndarray:
    """Return the (columns, letters) frequencies in an alignment, gaps included.

    The members are weighted so that near copies count once (Henikoff and Henikoff 1994).
    """
    members, columns = alignment.shape
    counts = np.zeros((columns, ABSENT + 1))
    distinct_letters = np.zeros(columns)
    for row in range(members):
        for column in range(columns):
            distinct_letters[column] += alignment[row, column] < UNKNOWN and counts[column, alignment[row, column]] == 0
            counts[column, alignment[row, column]] += 1
    weights = np.empty(members)
    total = 0.0
    for row in range(members):
        weight = 1e-9
        used = 0
        for column in range(columns):
            if alignment[row, column] < UNKNOWN and 2 * counts[column, ABSENT] <= members:
                weight += 1 / (distinct_letters[column] * counts[column, alignment[row, column]])
                used += 1
        weights[row] = weight / max(used, 10)
        total += weights[row]
    frequencies = np.zeros((columns, ABSENT + 1))
    for row in range(members):
        for column in range(columns):
            frequencies[column, alignment[row, column]] += weights[row] / total
    return frequencies


@helper
def _log_odds_scores(frequencies: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the int8 scores of the well-occupied columns, and the alignment's diversity.

    The scores are log-odds, with pseudocounts from the matrix (Altschul et al. 1997). The diversity is the effective
    number of amino acids in a column.
    """
    entropy = filled = 0.0
    for shares in frequencies:
        known = 1 - shares[UNKNOWN] - shares[ABSENT]
        for a in range(UNKNOWN):
            if shares[a] > 1e-6:
                entropy -= shares[a] * math.log(shares[a] / known)
        filled += known
    diversity = math.exp(entropy / max(filled, 1.0))
    scores = np.empty((len(frequencies), ABSENT), np.int8)
    expected = np.empty(UNKNOWN)
    kept = 0
    for shares in frequencies:
        if 1 - shares[ABSENT] >= LEAST_OCCUPANCY and kept < LONGEST_PROFILE:
            known = 1 - shares[UNKNOWN] - shares[ABSENT]
            observed_weight = (diversity - 1) * known
            for b in range(UNKNOWN):
                expected[b] = observed_weight * shares[b]
            for a in range(UNKNOWN):
                if shares[a]:
                    for b in range(UNKNOWN):
                        expected[b] += PSEUDOCOUNT * shares[a] * SUBSTITUTIONS[a, b]
            for b in range(ABSENT):
                odds = expected[b] / (known * (observed_weight + PSEUDOCOUNT) * BACKGROUND[b]) if b < UNKNOWN else 0.0
                scores[kept, b] = round(math.log(odds) / NATS) if odds > 0 and known > 0.25 else MATRIX[UNKNOWN, b]
            kept += 1
    return scores[:kept], diversity


@helper
def _cohesion_traits(scores: np.ndarray, chance_level: float) -> tuple[float, float, float, float, float, float]:
    """Return the Traits from `cohesion` to `excess`, from the members' scores with each other. The level is in nats."""
    count = len(scores)
    likeness = nearest = loners = linked = excess = 0.0
    loneliest = np.inf
    pairs = max(count * (count - 1), 1)
    for one in range(count):
        best = 0.0
        for other in range(count):
            if other != one:
                above = math.log1p(max(GAPPED_LAMBDA * scores[one, other] - chance_level, 0.0) / 5)
                best = max(best, above)
                linked += above > 0
                excess += above
                likeness += scores[one, other] / max(min(scores[one, one], scores[other, other]), 1)
        nearest += best
        loneliest = min(loneliest, best)
        loners += best < 1
    return likeness / pairs, nearest / count, loneliest, loners / count, linked / pairs, excess / pairs


@helper
def _choose_exemplars(scores: np.ndarray, row: int, members: np.ndarray, exemplars: np.ndarray) -> None:
    """Fill `exemplars` with members[row], and then each time with the member least like those already chosen."""
    nearest_score = np.zeros(len(scores))
    for at in range(len(exemplars)):
        exemplars[at] = members[row]
        last = row
        nearest_score[last] = np.inf
        for other in range(len(scores)):
            nearest_score[other] = max(nearest_score[other], scores[last, other])
            row = other if nearest_score[other] < nearest_score[row] else row


@kernel
def profile_around(aligner: Aligner, width: Width, master: int, members: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the members' profile and diversity. They are aligned to the master, and then to their own profile."""
    scores = single_sequence_profile(aligner.letters[aligner.starts[master] : aligner.starts[master + 1]])
    diversity = 1.0
    for _ in range(PASSES if len(members) > 1 else 0):
        better, diversity = _log_odds_scores(_frequencies(_multiple_alignment(aligner, width, members, scores)))
        if 2 * len(better) > len(scores):
            scores = better
    return scores, diversity


@kernel
def _build(aligner: Aligner, width: Width, members: np.ndarray) -> tuple[np.ndarray, tuple[Any, ...]]:
    """Return one family's profile, and its Traits from `beyond` on."""
    compared = members[:MOST_COMPARED]
    typical = _most_typical(aligner, compared)
    scores, diversity = profile_around(aligner, width, members[typical], members)
    master_length = aligner.starts[members[typical] + 1] - aligner.starts[members[typical]]
    beyond = max(master_length - LONGEST_PROFILE, 0)
    pair_scores = np.ones((1, 1), np.int32)
    if len(members) > 1:
        pair_scores = local_scores(aligner, width, compared, compared, np.bool_(False))
    exemplars = np.empty(EXEMPLARS, np.int64)
    _choose_exemplars(pair_scores, typical, compared, exemplars)
    counts = np.empty(UNKNOWN)
    for a in range(UNKNOWN):
        counts[a] = COMPOSITION_PSEUDOCOUNT * BACKGROUND[a]
    for member in members:
        for letter in aligner.letters[aligner.starts[member] : aligner.starts[member + 1]]:
            if letter != UNKNOWN:
                counts[letter] += 1
    return scores, (beyond, diversity, *_cohesion_traits(pair_scores, 2 * math.log(len(scores))), counts, exemplars)


@kernel
def _profile_of(aligner: Aligner, width: Width, members: np.ndarray) -> np.ndarray:
    return profile_around(aligner, width, members[_most_typical(aligner, members[:MOST_COMPARED])], members)[0]


def _members_used(aligner: Aligner, members: np.ndarray) -> np.ndarray:
    """Return the first few members, which make the profile."""
    members = members[:MOST_MEMBERS]
    cells = np.cumsum((aligner.starts[members + 1] - aligner.starts[members]) ** 2)
    return members[: max(np.count_nonzero(cells <= MOST_CELLS), 1)]


def profile_of(aligner: Aligner, members: np.ndarray) -> np.ndarray:
    """Return the int8 (positions, alphabet) profile of these sequences, without the traits of a family."""
    return _profile_of(aligner, native_width(), _members_used(aligner, members))


def build_profiles(aligner: Aligner, families: Sequence[np.ndarray], monitor: Monitor) -> Profiles:
    """Return a profile for each family, which is given as its members' numbers among the aligner's sequences.

    The first few members make the profile, and all of them count for the traits of length.
    """
    lengths = np.diff(aligner.starts)
    sizes = np.array([len(members) for members in families])

    def build_some(start: int) -> list[tuple[np.ndarray, tuple[Any, ...]]]:
        some = distinct[start : start + FAMILIES_AT_ONCE]
        return [_build(aligner, native_width(), np.array(members)) for members in some]

    wanted = [tuple(_members_used(aligner, members).tolist()) for members in families]
    distinct = list(dict.fromkeys(wanted))  # families that use the same members are built once
    found = chain(*monitor.collect("Building family profiles", build_some, range(0, len(distinct), FAMILIES_AT_ONCE)))
    built = dict(zip(distinct, found, strict=True))
    scores, measured = zip(*(built[members] for members in wanted), strict=True)

    member_lengths = lengths[np.concatenate(families)].astype(float)
    starts = offsets(sizes)[:-1]
    mean, mean_square = (np.add.reduceat(np.log(member_lengths) ** power, starts) / sizes for power in (1, 2))
    spread = np.sqrt(np.maximum(mean_square - mean**2, 0))
    shortest = np.minimum.reduceat(member_lengths, starts)
    longest = np.maximum.reduceat(member_lengths, starts)
    traits = Traits(mean, spread, shortest, longest, *map(np.array, zip(*measured, strict=True)))
    return Profiles(np.concatenate(scores), offsets(np.array(list(map(len, scores)))), traits)
