"""A family's profile: position-specific scores from an alignment of its members."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.align.evalues import SLOPE
from sclassify_gui.align.scoring import BACKGROUND, GAP_EXTEND, GAP_OPEN, MATRIX, NATS, SUBSTITUTIONS, UNKNOWN
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner, local_scores
from sclassify_gui.align.trace import GAP, Gaps, laid_out, trace
from sclassify_gui.data.arrays import Int8s, Int64s, offsets, require, within
from sclassify_gui.data.matches import Traits
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.monitor import Monitor

MOST_MEMBERS = 48
MOST_COMPARED = 32  # of those, with each other
LONGEST_PROFILE = 3_000  # of longer proteins, the profile covers this much from the start
MOST_CELLS = 60_000_000  # per pass; long families make do with fewer members
PASSES = 2
BONUS = 1  # per aligned pair while building: members are known to be related, so their alignments may run on
LEAST_OCCUPANCY = 0.45
PSEUDOCOUNT = 16.0
ABSENT = UNKNOWN + 1
EXEMPLARS = 3
COMPOSITION_PSEUDOCOUNT = 20.0
WORD = 3
AT_ONCE = 16


class Profiles(NamedTuple):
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
        traits = Traits(*map(np.concatenate, zip(self.traits, more.traits, strict=True)))
        starts = np.append(self.starts, self.starts[-1] + more.starts[1:])
        return Profiles(np.concatenate([self.scores, more.scores]), starts, traits)


@helper
def rows_of_matrix(letters: np.ndarray) -> np.ndarray:
    """The profile of a single protein."""
    scores = np.empty((min(len(letters), LONGEST_PROFILE), len(MATRIX)), np.int8)
    for column in range(len(scores)):
        for letter in range(len(MATRIX)):
            scores[column, letter] = MATRIX[letters[column], letter]
    return scores


@helper
def _most_typical(aligner: Aligner, members: np.ndarray) -> int:
    """The member whose short words are the commonest; fragments and fusions lose."""
    letters, starts = aligner.letters, aligner.starts
    counts, usual = np.zeros(ABSENT**WORD, np.float32), 0.0
    best, best_fit = 0, -1.0
    for counting in (True, False):
        for row, member in enumerate(members):
            length, word, shared = starts[member + 1] - starts[member], 0, 0.0
            for at in range(starts[member], starts[member + 1]):
                word = (word * ABSENT + letters[at]) % len(counts)
                counts[word] += counting
                shared += math.sqrt(counts[word])
            usual += counting * math.log(length) / len(members)
            fit = shared / length / math.exp(abs(math.log(length) - usual))
            if not counting and fit > best_fit:
                best, best_fit = row, fit
    return best


@helper
def _place(path: np.ndarray, columns: int, slots: np.ndarray) -> None:
    """Each letter's slot: 2c + 1 in column c, 2c just before it. The unaligned ends run on without gaps."""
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
def _aligned(aligner: Aligner, width: Width, members: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(members, columns) letters. Insertions that many members share get columns too."""
    by_letter = laid_out(scores, width, np.int64(BONUS))
    slots = np.empty((len(members), 2 * LONGEST_PROFILE), np.int16)
    room = np.zeros((len(members), 2 * len(scores) + 1), np.int16)
    for row, member in enumerate(members):
        letters = aligner.letters[aligner.starts[member] : aligner.starts[member + 1]][: slots.shape[1]]
        score, path = trace(by_letter, letters, Gaps(GAP_OPEN, GAP_EXTEND), width, aligner.stop)
        _place(path, len(scores), slots[row, : len(letters)])
        for at in range(len(letters) if score else 0):
            room[row, slots[row, at]] += 1
    first = np.zeros(room.shape[1] + 1, np.int64)
    for slot in range(room.shape[1]):
        wide, users = slot % 2, len(members)
        while slot % 2 == 0 and 3 * users >= len(members):
            users = 0
            for row in range(len(members)):
                users += room[row, slot] > wide
            wide += 3 * users >= len(members)
        first[slot + 1] = first[slot] + wide
    table = np.full((len(members), first[-1]), ABSENT, np.uint8)
    for row, member in enumerate(members):
        at = aligner.starts[member]
        for slot in range(room.shape[1]):
            shown = min(room[row, slot], first[slot + 1] - first[slot])
            for k in range(shown):
                if slot:
                    table[row, first[slot] + k] = aligner.letters[at + k]
                else:  # what comes before the first column leans on it
                    table[row, first[1] - 1 - k] = aligner.letters[at + room[row, 0] - 1 - k]
            at += room[row, slot]
    return table


@helper
def _frequencies(table: np.ndarray) -> np.ndarray:
    """(columns, letters), with members weighted so that near copies count once (Henikoff and Henikoff 1994)."""
    members, columns = table.shape
    counts, kinds = np.zeros((columns, ABSENT + 1)), np.zeros(columns)
    for row in range(members):
        for column in range(columns):
            kinds[column] += table[row, column] < UNKNOWN and counts[column, table[row, column]] == 0
            counts[column, table[row, column]] += 1
    weights, total = np.empty(members), 0.0
    for row in range(members):
        weight, used = 1e-9, 0
        for column in range(columns):
            if table[row, column] < UNKNOWN and 2 * counts[column, ABSENT] <= members:
                weight += 1 / (kinds[column] * counts[column, table[row, column]])
                used += 1
        weights[row] = weight / max(used, 10)
        total += weights[row]
    frequencies = np.zeros((columns, ABSENT + 1))
    for row in range(members):
        for column in range(columns):
            frequencies[column, table[row, column]] += weights[row] / total
    return frequencies


@helper
def _scored(frequencies: np.ndarray) -> tuple[np.ndarray, float]:
    """Log-odds with the matrix as pseudocounts (Altschul et al. 1997), and the diversity."""
    entropy = filled = 0.0
    for shares in frequencies:
        known = 1 - shares[UNKNOWN] - shares[ABSENT]
        for a in range(UNKNOWN):
            if shares[a] > 1e-6:
                entropy -= shares[a] * math.log(shares[a] / known)
        filled += known
    diversity = math.exp(entropy / max(filled, 1.0))
    scores, expected, kept = np.empty((len(frequencies), ABSENT), np.int8), np.empty(UNKNOWN), 0
    for shares in frequencies:
        if 1 - shares[ABSENT] >= LEAST_OCCUPANCY and kept < LONGEST_PROFILE:
            known = 1 - shares[UNKNOWN] - shares[ABSENT]
            seen = (diversity - 1) * known
            for b in range(UNKNOWN):
                expected[b] = seen * shares[b]
            for a in range(UNKNOWN):
                if shares[a]:
                    for b in range(UNKNOWN):
                        expected[b] += PSEUDOCOUNT * shares[a] * SUBSTITUTIONS[a, b]
            for b in range(ABSENT):
                odds = expected[b] / (known * (seen + PSEUDOCOUNT) * BACKGROUND[b]) if b < UNKNOWN else 0.0
                scores[kept, b] = round(math.log(odds) / NATS) if odds > 0 and known > 0.25 else MATRIX[UNKNOWN, b]
            kept += 1
    return scores[:kept], diversity


@helper
def _tightness(scores: np.ndarray, chance: float) -> tuple[float, float, float, float, float, float]:
    count = len(scores)
    likeness = nearest = loners = linked = excess = 0.0
    loneliest, pairs = np.inf, max(count * (count - 1), 1)
    for one in range(count):
        best = 0.0
        for other in range(count):
            if other != one:
                above = math.log1p(max(SLOPE * scores[one, other] - chance, 0.0) / 5)
                best, linked, excess = max(best, above), linked + (above > 0), excess + above
                likeness += scores[one, other] / max(min(scores[one, one], scores[other, other]), 1)
        nearest, loneliest, loners = nearest + best, min(loneliest, best), loners + (best < 1)
    return likeness / pairs, nearest / count, loneliest, loners / count, linked / pairs, excess / pairs


@helper
def _spread_out(scores: np.ndarray, row: int, members: np.ndarray, exemplars: np.ndarray) -> None:
    covered = np.zeros(len(scores))
    for at in range(len(exemplars)):
        exemplars[at], last = members[row], row
        covered[last] = np.inf
        for other in range(len(scores)):
            covered[other] = max(covered[other], scores[last, other])
            row = other if covered[other] < covered[row] else row


@kernel
def profile_around(aligner: Aligner, width: Width, master: int, members: np.ndarray) -> tuple[np.ndarray, float]:
    """The scores and the diversity of the members, aligned to the master and then to their own profile."""
    scores, diversity = rows_of_matrix(aligner.letters[aligner.starts[master] : aligner.starts[master + 1]]), 1.0
    for _ in range(PASSES if len(members) > 1 else 0):
        better, diversity = _scored(_frequencies(_aligned(aligner, width, members, scores)))
        if 2 * len(better) > len(scores):
            scores = better
    return scores, diversity


@kernel
def _build(aligner: Aligner, width: Width, members: np.ndarray) -> tuple[np.ndarray, tuple[Any, ...]]:
    """The scores, and the traits from `beyond` on."""
    compared = members[:MOST_COMPARED]
    typical = _most_typical(aligner, compared)
    scores, diversity = profile_around(aligner, width, members[typical], members)
    beyond = max(aligner.starts[members[typical] + 1] - aligner.starts[members[typical]] - LONGEST_PROFILE, 0)
    pairs = np.ones((1, 1), np.int32)
    if len(members) > 1:
        pairs = local_scores(aligner, width, compared, compared, np.bool_(False))
    exemplars = np.empty(EXEMPLARS, np.int64)
    _spread_out(pairs, typical, compared, exemplars)
    counts = np.empty(UNKNOWN)
    for a in range(UNKNOWN):
        counts[a] = COMPOSITION_PSEUDOCOUNT * BACKGROUND[a]
    for member in members:
        for letter in aligner.letters[aligner.starts[member] : aligner.starts[member + 1]]:
            if letter != UNKNOWN:
                counts[letter] += 1
    return scores, (beyond, diversity, *_tightness(pairs, 2 * math.log(len(scores))), counts, exemplars)


def build_profiles(aligner: Aligner, families: Sequence[np.ndarray], monitor: Monitor) -> Profiles:
    """Each family lists its members among the aligner's sequences. The first few make the profile."""
    lengths, sizes = np.diff(aligner.starts), np.array([len(members) for members in families])

    def used(members: np.ndarray) -> tuple[int, ...]:
        cells = np.cumsum(lengths[members[:MOST_MEMBERS]] ** 2)
        return tuple(members[: max(np.count_nonzero(cells <= MOST_CELLS), 1)].tolist())

    def some(start: int) -> list[tuple[np.ndarray, tuple[Any, ...]]]:
        return [_build(aligner, native_width(), np.array(members)) for members in distinct[start : start + AT_ONCE]]

    wanted = list(map(used, families))
    distinct = list(dict.fromkeys(wanted))
    found = chain(*monitor.collect("Building family profiles", some, range(0, len(distinct), AT_ONCE)))
    scores, measured = zip(*map(dict(zip(distinct, found, strict=True)).__getitem__, wanted), strict=True)
    lengths, starts = lengths[np.concatenate(families)].astype(float), offsets(sizes)[:-1]
    mean, square = (np.add.reduceat(np.log(lengths) ** power, starts) / sizes for power in (1, 2))
    extremes = (extreme.reduceat(lengths, starts) for extreme in (np.minimum, np.maximum))
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    traits = Traits(mean, spread, *extremes, *map(np.array, zip(*measured, strict=True)))
    return Profiles(np.concatenate(scores), offsets(np.array(list(map(len, scores)))), traits)
