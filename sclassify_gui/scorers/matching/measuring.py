"""Shortlist a sequence's families, and measure its fit to each."""

import math
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.align.evalues import SLOPE, K, bit_score, discounted
from sclassify_gui.align.forward import CEILING, forward, odds_of, row_sum
from sclassify_gui.align.profiles import COMPOSITION_PSEUDOCOUNT, LONGEST_PROFILE, Profiles, rows_of_matrix
from sclassify_gui.align.ranking import keep
from sclassify_gui.align.scoring import BACKGROUND, GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN
from sclassify_gui.align.simd import Width
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.align.trace import GAP, Gaps, laid_out, trace
from sclassify_gui.data.hits import pair_count
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.matches import NO_HIT
from sclassify_gui.runtime.jit import helper, kernel

BY_PAIRS, BY_PROFILE = 6, 16  # families shortlisted either way
LENGTH_WEIGHT = 3.0  # nats, per unit of log length between the sequence and the family
# A family is dropped at each stage unless chance would seldom do as well; these are -ln P.
LEAST_SCANNED, LEAST_FITTED = 3.0, 5.0
LEAST_PAIR = 0.0  # the significance of a pair that keeps a family whatever its profile says
CONSERVED_SCORE = 9  # that a column's favourite must reach
CLEAR_HIT = 4.0  # with no pair this strong, the family's exemplars are tried too
WINDOW = 4 * LONGEST_PROFILE  # a longer sequence is traced in overlapping windows, to bound memory

# Unrelated proteins pass a fit of x, less its bias, with probability exp(-TAIL_SLOPE * x - TAIL_OFFSET).
BIAS_WEIGHT = 0.3
TAIL_SLOPE, TAIL_OFFSET = 0.75, 5.0
DISCOUNT_LEVEL = 10.0  # nats that a chance alignment of two average proteins scores
SURE_FIT = math.log(CEILING) - 10


class LibraryView(NamedTuple):
    """The library as a sequence sees it. Under cross-validation some members are hidden."""

    profiles: Profiles
    profile_of: np.ndarray  # per family, or NO_FAMILY
    sizes: np.ndarray
    family_of: np.ndarray


class OwnFamily(NamedTuple):
    """Per library protein under test: its family, and how it is to see that. Otherwise NO_FAMILY."""

    families: np.ndarray
    profiles: np.ndarray  # built without it; NO_FAMILY withholds the family
    sizes: np.ndarray


class SegmentHits(NamedTuple):
    letters: np.ndarray
    targets: np.ndarray  # its hits in the library
    significances: np.ndarray
    bits: np.ndarray
    counts: np.ndarray
    scanned: np.ndarray  # its best score against each family's profile, or 0; empty if there was no need to look


@helper
def self_bits(letters: np.ndarray) -> float:
    score = 0
    for letter in letters:
        score += MATRIX[letter, letter] * (letter != UNKNOWN)
    return bit_score(score)


@helper
def _first_place(listed: np.ndarray, item: int) -> int:
    at = 0
    while listed[at] != item:
        at += 1
    return at


@helper
def _scores_of(profiles: Profiles, profile: int) -> np.ndarray:
    return profiles.scores[profiles.starts[profile] : profiles.starts[profile + 1]]


@helper
def _shortlist(families: LibraryView, segment: SegmentHits, best_pairs: np.ndarray) -> np.ndarray:
    """LibraryView, some of them twice, and NO_FAMILY."""
    listed, keys = np.full(BY_PAIRS + BY_PROFILE, NO_FAMILY), np.full(BY_PAIRS + BY_PROFILE, -np.inf)
    for hit, target in enumerate(segment.targets):
        family = families.family_of[target]
        best_pairs[family] = max(best_pairs[family], segment.significances[hit])
    log_length, log_lengths = math.log(len(segment.letters)), families.profiles.traits.log_length
    by_chance = log_length + math.log(K)
    for family in range(len(families.sizes)):
        profile = families.profile_of[family]
        if profile != NO_FAMILY:
            if best_pairs[family] > max(keys[BY_PAIRS - 1], NO_HIT):
                keep(listed[:BY_PAIRS], keys[:BY_PAIRS], family, np.float64(best_pairs[family]))
            if len(segment.scanned):
                unlike = LENGTH_WEIGHT * abs(log_length - log_lengths[profile])
                key = SLOPE * segment.scanned[family] - log_lengths[profile] - unlike
                if key > keys[-1] and key + unlike > by_chance + LEAST_SCANNED:
                    keep(listed[BY_PAIRS:], keys[BY_PAIRS:], family, key)
    return listed


@helper
def _bias(odds: np.ndarray, columns: int, counts: np.ndarray, length: int) -> float:
    """How much of a fit the two compositions alone might explain."""
    total = counts[UNKNOWN] * columns
    for letter in range(UNKNOWN):
        total += counts[letter] * row_sum(odds, letter)
    return min(length, columns) * math.log(total / length / columns)


@helper
def _compare_compositions(counts: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """Per residue: the log-odds under the family's composition, and the divergence from it."""
    our_total, their_total, alike, unlike = COMPOSITION_PSEUDOCOUNT, 0.0, 0.0, 0.0
    for a in range(UNKNOWN):
        our_total, their_total = our_total + counts[a], their_total + theirs[a]
    for a in range(UNKNOWN):
        ours = (counts[a] + COMPOSITION_PSEUDOCOUNT * BACKGROUND[a]) / our_total
        alike += ours * math.log(theirs[a] / their_total / BACKGROUND[a])
        unlike += ours * math.log(ours * their_total / theirs[a])
    return alike, unlike


@helper
def _neg_log_pvalue(fit: float, bias: float) -> float:
    return TAIL_SLOPE * (fit - BIAS_WEIGHT * bias) + TAIL_OFFSET


@helper
def _measure_pairs(aligner: Aligner, families: LibraryView, segment: SegmentHits, found: Any) -> None:
    exemplars = families.profiles.traits.exemplars[found.profile]
    member, bits, total = exemplars[0], 0.0, 0.0
    found.best = found.second = NO_HIT
    for hit, target in enumerate(segment.targets):
        if families.family_of[target] == found.family:
            significance, pairs = segment.significances[hit], pair_count(segment.counts, hit)
            found.second = max(found.second, min(significance, found.best))
            total += (significance - NO_HIT) * pairs
            found.pairs += pairs
            if pairs == 1 and (significance > found.best or (significance == found.best and target < member)):
                found.best, member, bits = significance, target, segment.bits[hit]
    letters = aligner.letters[aligner.starts[member] : aligner.starts[member + 1]]
    found.bits, found.total = bits, total
    found.member_length, found.likeness = len(letters), bits / min(self_bits(letters), self_bits(segment.letters))
    found.member_fit = forward(odds_of(rows_of_matrix(letters)), segment.letters, np.bool_(False))
    for at, other in enumerate(exemplars[: len(exemplars) * (found.best < CLEAR_HIT)]):
        if other != member and (at == 0 or other != exemplars[at - 1]):
            odds = odds_of(rows_of_matrix(aligner.letters[aligner.starts[other] : aligner.starts[other + 1]]))
            found.member_fit = max(found.member_fit, forward(odds, segment.letters, np.bool_(False)))


@helper
def best_path(aligner: Aligner, width: Width, scores: np.ndarray, letters: np.ndarray) -> tuple[int, np.ndarray]:
    by_letter, gaps = laid_out(scores, width, np.int64(0)), Gaps(GAP_OPEN, GAP_EXTEND)
    best, path = trace(by_letter, letters[:WINDOW], gaps, width, aligner.stop)
    for start in range(WINDOW // 2, len(letters) - WINDOW // 2, WINDOW // 2):
        score, other = trace(by_letter, letters[start : start + WINDOW], gaps, width, aligner.stop)
        if score > best:
            best, path = score, other
            for step in range(len(path)):
                path[step, 0] += start * (path[step, 0] != GAP)
    return best, path


@helper
def _measure_alignment(aligner: Aligner, width: Width, scores: np.ndarray, letters: np.ndarray, found: Any) -> int:
    score, path = best_path(aligner, width, scores, letters)
    tops, most = np.zeros(len(scores), np.int8), 1.0
    for column in range(len(scores)):
        for letter in range(UNKNOWN):
            tops[column] = max(tops[column], scores[column, letter])
        most += tops[column]
    for step in range(len(path)):
        at, column = path[step, 0], path[step, 1]
        if at == GAP or column == GAP:
            found.gaps += path[step - 1, 0] != GAP and path[step - 1, 1] != GAP
            found.gap_length += 1
        else:
            favourite, conserved = scores[column, letters[at]] == tops[column], tops[column] >= CONSERVED_SCORE
            found.aligned += 1
            found.favourites += favourite
            found.conserved += conserved
            found.kept += conserved and favourite
    found.score, found.before = score / most, len(scores)
    if score:
        found.start, found.end = path[0, 0], path[-1, 0] + 1
        found.before, found.after = path[0, 1], len(scores) - 1 - path[-1, 1]
    return score


@helper
def _measure(aligner: Aligner, width: Width, families: LibraryView, segment: SegmentHits, measures: np.ndarray) -> None:
    letters, profiles, traits = segment.letters, families.profiles, families.profiles.traits
    counts, best_pairs = np.zeros(len(MATRIX)), np.full(len(families.sizes), NO_HIT, np.float32)
    for letter in letters:
        counts[letter] += 1
    listed = _shortlist(families, segment, best_pairs)
    fits, biases = np.empty(len(listed)), np.empty(len(listed))
    chosen, keys = np.full(len(measures), NO_FAMILY), np.full(len(measures), -np.inf)
    for at, family in enumerate(listed):
        if family != NO_FAMILY and _first_place(listed, family) == at:
            scores = _scores_of(profiles, families.profile_of[family])
            odds = odds_of(scores)
            fits[at] = forward(odds, letters, np.bool_(False))
            biases[at] = _bias(odds, len(scores), counts, len(letters))
            neg_log_pvalue = _neg_log_pvalue(fits[at], biases[at])
            key = neg_log_pvalue / math.log(10) - math.log10(len(families.sizes))
            if neg_log_pvalue > LEAST_FITTED or best_pairs[family] > LEAST_PAIR:
                keep(chosen, keys, family, max(key, best_pairs[family]) if best_pairs[family] > NO_HIT else key)

    for rank, family in enumerate(chosen):
        found = measures[rank]
        found.family = family
        if family != NO_FAMILY:
            profile, at = families.profile_of[family], _first_place(listed, family)
            found.profile, found.size, scores = profile, families.sizes[family], _scores_of(profiles, profile)
            _measure_pairs(aligner, families, segment, found)
            score = _measure_alignment(aligner, width, scores, letters, found)
            found.after += traits.beyond[profile]
            found.fit, found.bias = fits[at], biases[at]
            found.decoy = forward(odds_of(scores), letters, np.bool_(True))
            fit = max(fits[at], SLOPE * score - DISCOUNT_LEVEL) if fits[at] > SURE_FIT else fits[at]
            neg_log_pvalue = discounted(
                _neg_log_pvalue(fit, biases[at]), _neg_log_pvalue(np.float64(found.decoy), biases[at]), DISCOUNT_LEVEL
            )
            found.significance = neg_log_pvalue / math.log(10) - math.log10(len(families.sizes))
            found.alike, found.unlike = _compare_compositions(counts, traits.composition[profile])


@kernel
def measure(
    aligner: Aligner,
    width: Width,
    seen: LibraryView,
    own: OwnFamily,
    sequences: np.ndarray,
    hits: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    scanned: np.ndarray,
    measures: np.ndarray,
) -> None:
    """Fill a row of MEASURES, which start out as zeros, for each sequence. `hits` are the arrays of Hits."""
    starts, targets, significances, bits, counts = hits
    families = LibraryView(seen.profiles, seen.profile_of.copy(), seen.sizes.copy(), seen.family_of)
    for row, sequence in enumerate(sequences):
        letters, family = aligner.letters[aligner.starts[sequence] : aligner.starts[sequence + 1]], own.families[row]
        if family != NO_FAMILY:
            families.profile_of[family], families.sizes[family] = own.profiles[row], own.sizes[row]
            if own.profiles[row] != NO_FAMILY and scanned.shape[1] and scanned[row, family]:
                scores = _scores_of(seen.profiles, own.profiles[row])
                scanned[row, family] = best_path(aligner, width, scores, letters)[0]
        mine = slice(starts[row], starts[row + 1])
        segment = SegmentHits(letters, targets[mine], significances[mine], bits[mine], counts[mine], scanned[row])
        _measure(aligner, width, families, segment, measures[row])
        if family != NO_FAMILY:
            families.profile_of[family], families.sizes[family] = seen.profile_of[family], seen.sizes[family]
