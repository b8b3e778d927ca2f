"""Shortlist a sequence's families, and measure its fit to each."""

import math
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.align.evalues import GAPPED_LAMBDA, K, bit_score, discount_by_reversal
from sclassify_gui.align.forward import CEILING, forward, odds_of, row_sum
from sclassify_gui.align.profiles import COMPOSITION_PSEUDOCOUNT, LONGEST_PROFILE, Profiles, single_sequence_profile
from sclassify_gui.align.scoring import BACKGROUND, GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN
from sclassify_gui.align.simd import Width
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.align.trace import GAP, Gaps, scores_by_letter, trace
from sclassify_gui.data.hits import pair_count
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.matches import NO_HIT
from sclassify_gui.data.ranking import keep
from sclassify_gui.runtime.jit import helper, kernel

BY_PAIRS = 6  # families shortlisted by their best pair
BY_PROFILE = 16  # and by the scan of their profiles
LENGTH_WEIGHT = 3.0  # nats, per unit of log length between the sequence and the family
# A family is dropped at each stage unless chance would seldom do as well; these are -ln P.
LEAST_SCANNED = 3.0
LEAST_FITTED = 5.0
LEAST_PAIR = 0.0  # the significance of a pair that keeps a family whatever its profile says
CONSERVED_SCORE = 9  # that a column's favourite must reach
CLEAR_HIT = 4.0  # with no pair this strong, the family's exemplars are tried too
WINDOW = 4 * LONGEST_PROFILE  # a longer sequence is traced in overlapping windows, to bound memory

# Unrelated proteins pass a fit of x, less its bias, with probability exp(-TAIL_SLOPE * x - TAIL_OFFSET).
BIAS_WEIGHT = 0.3
TAIL_SLOPE = 0.75
TAIL_OFFSET = 5.0
DISCOUNT_LEVEL = 10.0  # nats that a chance alignment of two average proteins scores
SURE_FIT = math.log(CEILING) - 10  # above this, Forward may have hit its ceiling, so the best alignment is used too


class LibraryView(NamedTuple):
    """The library as one sequence sees it. Under cross-validation some members are hidden."""

    profiles: Profiles
    profile_of: np.ndarray  # per family, or NO_FAMILY
    sizes: np.ndarray  # per family, the members in view
    family_of: np.ndarray  # per member


class OwnFamily(NamedTuple):
    """For each library protein under test, its family, and the profile and size that it is to see for that.

    For any other sequence the family is NO_FAMILY.
    """

    families: np.ndarray
    profiles: np.ndarray  # built without it; NO_FAMILY withholds the family
    sizes: np.ndarray


class SegmentHits(NamedTuple):
    """One segment's residues, with what the search has found for it."""

    letters: np.ndarray
    targets: np.ndarray  # its hits in the library
    significances: np.ndarray
    bits: np.ndarray
    counts: np.ndarray
    scanned: np.ndarray  # its best score against each family's profile, or 0; empty if there was no need to look


@helper
def self_bits(letters: np.ndarray) -> float:
    """Return the bit score of a sequence against itself. Unknown residues add nothing."""
    score = 0
    for letter in letters:
        score += MATRIX[letter, letter] * (letter != UNKNOWN)
    return bit_score(score)


@helper
def _first_index(listed: np.ndarray, item: int) -> int:
    """Return the first index of an item that is known to be in the list."""
    at = 0
    while listed[at] != item:
        at += 1
    return at


@helper
def _scores_of(profiles: Profiles, profile: int) -> np.ndarray:
    """Return one profile's scores, as (columns, letters)."""
    return profiles.scores[profiles.starts[profile] : profiles.starts[profile + 1]]


@helper
def _shortlist(view: LibraryView, segment: SegmentHits, best_pairs: np.ndarray) -> np.ndarray:
    """Return the families with the best pairs, then those with the best scans, each list padded with NO_FAMILY.

    A family may be in both lists. `best_pairs` is filled with the greatest significance in each family.
    """
    listed = np.full(BY_PAIRS + BY_PROFILE, NO_FAMILY)
    keys = np.full(BY_PAIRS + BY_PROFILE, -np.inf)
    for hit, target in enumerate(segment.targets):
        family = view.family_of[target]
        best_pairs[family] = max(best_pairs[family], segment.significances[hit])
    log_length = math.log(len(segment.letters))
    log_lengths = view.profiles.traits.log_length
    by_chance = log_length + math.log(K)
    for family in range(len(view.sizes)):
        profile = view.profile_of[family]
        if profile != NO_FAMILY:
            if best_pairs[family] > max(keys[BY_PAIRS - 1], NO_HIT):
                keep(listed[:BY_PAIRS], keys[:BY_PAIRS], family, np.float64(best_pairs[family]))
            if len(segment.scanned):
                length_penalty = LENGTH_WEIGHT * abs(log_length - log_lengths[profile])
                key = GAPPED_LAMBDA * segment.scanned[family] - log_lengths[profile] - length_penalty
                if key > keys[-1] and key + length_penalty > by_chance + LEAST_SCANNED:
                    keep(listed[BY_PAIRS:], keys[BY_PAIRS:], family, key)
    return listed


@helper
def _bias(odds: np.ndarray, columns: int, counts: np.ndarray, length: int) -> float:
    """Return how much of a fit, in nats, the two compositions alone might explain."""
    total = counts[UNKNOWN] * columns
    for letter in range(UNKNOWN):
        total += counts[letter] * row_sum(odds, letter)
    return min(length, columns) * math.log(total / length / columns)


@helper
def _compare_compositions(counts: np.ndarray, theirs: np.ndarray) -> tuple[float, float]:
    """Return, per residue, the log-odds under the family's composition, and the divergence from it."""
    our_total = COMPOSITION_PSEUDOCOUNT
    their_total = 0.0
    alike = 0.0
    unlike = 0.0
    for a in range(UNKNOWN):
        our_total += counts[a]
        their_total += theirs[a]
    for a in range(UNKNOWN):
        ours = (counts[a] + COMPOSITION_PSEUDOCOUNT * BACKGROUND[a]) / our_total
        alike += ours * math.log(theirs[a] / their_total / BACKGROUND[a])
        unlike += ours * math.log(ours * their_total / theirs[a])
    return alike, unlike


@helper
def _neg_log_pvalue(fit: float, bias: float) -> float:
    """Return -ln of the probability that an unrelated protein fits this well."""
    return TAIL_SLOPE * (fit - BIAS_WEIGHT * bias) + TAIL_OFFSET


@helper
def _significance(fit: float, decoy: float, bias: float, score: int) -> float:
    """Return -log10 P of a fit, given that of the reversed sequence, their bias, and the best alignment's score."""
    fit = max(fit, GAPPED_LAMBDA * score - DISCOUNT_LEVEL) if fit > SURE_FIT else fit
    return discount_by_reversal(_neg_log_pvalue(fit, bias), _neg_log_pvalue(decoy, bias), DISCOUNT_LEVEL) / math.log(10)


@helper
def _letter_counts(letters: np.ndarray) -> np.ndarray:
    """Return how often each letter occurs."""
    counts = np.zeros(len(MATRIX))
    for letter in letters:
        counts[letter] += 1
    return counts


@helper
def profile_significance(scores: np.ndarray, letters: np.ndarray, score: int) -> float:
    """Return -log10 P of a sequence's fit to a profile, with which its best alignment has this score."""
    odds = odds_of(scores)
    bias = _bias(odds, len(scores), _letter_counts(letters), len(letters))
    fit = forward(odds, letters, np.bool_(False))
    return _significance(fit, forward(odds, letters, np.bool_(True)), bias, score)


@helper
def _measure_pairs(aligner: Aligner, view: LibraryView, segment: SegmentHits, found: Any) -> None:
    """Fill in the measures of one candidate that come from the family's members, rather than its profile."""
    exemplars = view.profiles.traits.exemplars[found.profile]
    member = exemplars[0]
    bits = 0.0
    total = 0.0
    found.best = found.second = NO_HIT
    for hit, target in enumerate(segment.targets):
        if view.family_of[target] == found.family:
            significance = segment.significances[hit]
            pairs = pair_count(segment.counts, hit)
            found.second = max(found.second, min(significance, found.best))
            total += (significance - NO_HIT) * pairs
            found.pairs += pairs
            if pairs == 1 and (significance > found.best or (significance == found.best and target < member)):
                found.best = significance
                member = target
                bits = segment.bits[hit]
    letters = aligner.letters[aligner.starts[member] : aligner.starts[member + 1]]
    found.bits = bits
    found.total = total
    found.member_length = len(letters)
    found.likeness = bits / min(self_bits(letters), self_bits(segment.letters))
    found.member_fit = forward(odds_of(single_sequence_profile(letters)), segment.letters, np.bool_(False))
    exemplars_to_try = len(exemplars) * (found.best < CLEAR_HIT)
    for at, other in enumerate(exemplars[:exemplars_to_try]):
        if other != member and (at == 0 or other != exemplars[at - 1]):
            odds = odds_of(single_sequence_profile(aligner.letters[aligner.starts[other] : aligner.starts[other + 1]]))
            found.member_fit = max(found.member_fit, forward(odds, segment.letters, np.bool_(False)))


@helper
def best_path(aligner: Aligner, width: Width, scores: np.ndarray, letters: np.ndarray) -> tuple[int, np.ndarray]:
    """Return the score and the path of the best local alignment of a sequence with a profile.

    Each step of the path is a residue and a column, either of which may be GAP.
    """
    by_letter = scores_by_letter(scores, width, np.int64(0))
    gaps = Gaps(GAP_OPEN, GAP_EXTEND)
    best, path = trace(by_letter, letters[:WINDOW], gaps, width, aligner.stop)
    for start in range(WINDOW // 2, len(letters) - WINDOW // 2, WINDOW // 2):
        score, other = trace(by_letter, letters[start : start + WINDOW], gaps, width, aligner.stop)
        if score > best:
            best = score
            path = other
            for step in range(len(path)):
                path[step, 0] += start * (path[step, 0] != GAP)
    return best, path


@helper
def _measure_alignment(aligner: Aligner, width: Width, scores: np.ndarray, letters: np.ndarray, found: Any) -> int:
    """Fill in the measures of one candidate that come from the alignment with its profile. Return its score."""
    score, path = best_path(aligner, width, scores, letters)
    best_scores = np.zeros(len(scores), np.int8)
    most_possible = 1.0
    for column in range(len(scores)):
        for letter in range(UNKNOWN):
            best_scores[column] = max(best_scores[column], scores[column, letter])
        most_possible += best_scores[column]
    for step in range(len(path)):
        residue = path[step, 0]
        column = path[step, 1]
        if residue == GAP or column == GAP:
            found.gaps += path[step - 1, 0] != GAP and path[step - 1, 1] != GAP
            found.gap_length += 1
        else:
            favourite = scores[column, letters[residue]] == best_scores[column]
            conserved = best_scores[column] >= CONSERVED_SCORE
            found.aligned += 1
            found.favourites += favourite
            found.conserved += conserved
            found.kept += conserved and favourite
    found.score = score / most_possible
    found.before = len(scores)
    if score:
        found.start = path[0, 0]
        found.end = path[-1, 0] + 1
        found.before = path[0, 1]
        found.after = len(scores) - 1 - path[-1, 1]
    return score


@helper
def _measure(aligner: Aligner, width: Width, view: LibraryView, segment: SegmentHits, measures: np.ndarray) -> None:
    """Fill a row of MEASURES for one segment: shortlist families, rank them by fit, and measure the best."""
    letters = segment.letters
    profiles = view.profiles
    traits = view.profiles.traits
    letter_counts = _letter_counts(letters)
    best_pairs = np.full(len(view.sizes), NO_HIT, np.float32)
    listed = _shortlist(view, segment, best_pairs)
    fits = np.empty(len(listed))
    biases = np.empty(len(listed))
    chosen = np.full(len(measures), NO_FAMILY)
    keys = np.full(len(measures), -np.inf)
    for at, family in enumerate(listed):
        if family != NO_FAMILY and _first_index(listed, family) == at:
            scores = _scores_of(profiles, view.profile_of[family])
            odds = odds_of(scores)
            fits[at] = forward(odds, letters, np.bool_(False))
            biases[at] = _bias(odds, len(scores), letter_counts, len(letters))
            neg_log_pvalue = _neg_log_pvalue(fits[at], biases[at])
            key = neg_log_pvalue / math.log(10) - math.log10(len(view.sizes))
            if neg_log_pvalue > LEAST_FITTED or best_pairs[family] > LEAST_PAIR:
                keep(chosen, keys, family, max(key, best_pairs[family]) if best_pairs[family] > NO_HIT else key)

    for rank, family in enumerate(chosen):
        found = measures[rank]
        found.family = family
        if family != NO_FAMILY:
            profile = view.profile_of[family]
            at = _first_index(listed, family)
            found.profile = profile
            found.size = view.sizes[family]
            scores = _scores_of(profiles, profile)
            _measure_pairs(aligner, view, segment, found)
            score = _measure_alignment(aligner, width, scores, letters, found)
            found.after += traits.beyond[profile]
            found.fit = fits[at]
            found.bias = biases[at]
            found.decoy = forward(odds_of(scores), letters, np.bool_(True))
            significance = _significance(fits[at], np.float64(found.decoy), biases[at], score)
            found.significance = significance - math.log10(len(view.sizes))
            found.alike, found.unlike = _compare_compositions(letter_counts, traits.composition[profile])


@kernel
def measure(
    aligner: Aligner,
    width: Width,
    shared_view: LibraryView,
    own: OwnFamily,
    sequences: np.ndarray,
    hits: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    scanned: np.ndarray,
    measures: np.ndarray,
) -> None:
    """Fill a row of MEASURES, which start out as zeros, for each sequence.

    `hits` are the arrays of Hits, and `scanned` is (sequences, families), or has no columns if no scan was needed. Each
    sequence sees the library as `shared_view`, except for its own family.
    """
    starts, targets, significances, bits, counts = hits
    view = LibraryView(
        shared_view.profiles, shared_view.profile_of.copy(), shared_view.sizes.copy(), shared_view.family_of
    )
    for row, sequence in enumerate(sequences):
        letters = aligner.letters[aligner.starts[sequence] : aligner.starts[sequence + 1]]
        family = own.families[row]
        if family != NO_FAMILY:
            view.profile_of[family] = own.profiles[row]
            view.sizes[family] = own.sizes[row]
            if own.profiles[row] != NO_FAMILY and scanned.shape[1] and scanned[row, family]:
                scores = _scores_of(shared_view.profiles, own.profiles[row])
                scanned[row, family] = best_path(aligner, width, scores, letters)[0]
        span = slice(starts[row], starts[row + 1])
        segment = SegmentHits(letters, targets[span], significances[span], bits[span], counts[span], scanned[row])
        _measure(aligner, width, view, segment, measures[row])
        if family != NO_FAMILY:
            view.profile_of[family] = shared_view.profile_of[family]
            view.sizes[family] = shared_view.sizes[family]
