"""Tags and leaders: nearly identical stretches at an end of two proteins that are far less alike elsewhere.

No list of tags is needed, so this also finds signal peptides and whole fusion partners such as GST.
"""

import math
from typing import Any

import numpy as np

from sclassify_gui.align.evalues import GAPPED_LAMBDA, K
from sclassify_gui.align.scoring import UNKNOWN
from sclassify_gui.align.trace import GAP
from sclassify_gui.data.hits import Hits, Pairs, rounded_significances
from sclassify_gui.runtime.jit import helper

SHORTEST_TAG = 6  # identical residues
MISMATCH = 5  # the identical residues that it takes to make up for a column that is not
MOST_TAGS = 2
SHORTEST_REST = 10  # with less than this beside the stretch, the two are variants of one protein
REST_IDENTITY = 0.35
# Isoforms share most of their length too. So a stretch this many times as long as the rest is a tag only in proteins
# that have it in common with several others, and are unlike most of those.
BULK = 2
FEWEST_CARRIERS = 4
CARRIER_SHARE = 0.75
CLEAR_REST = 3.0  # a significance; between such relatives, the stretch may be no more than their best conserved part
LEAST_OF_TAG = 0.4  # of its score, for a hit to include it; an alignment may have only one of two tags

# What an alignment's score is made of: its nearly identical stretches at the ends, and the best stretch beside them.
TAG_SCORES = np.dtype(
    [("ends", np.float64), ("rest", np.float64), ("is_tag", np.bool_), ("is_bulk", np.bool_)], align=True
)


@helper
def best_run(values: np.ndarray, less: float) -> tuple[float, int, int]:
    """Return the greatest sum of consecutive values, with `less` taken from each, and the run's start and end."""
    best = (0.0, 0, 0)
    total = 0.0
    start = 0
    for at, value in enumerate(values):
        total += value - less
        if total <= 0:
            total = 0.0
            start = at + 1
        elif total > best[0]:
            best = (total, start, at + 1)
    return best


@helper
def unmasked_count(letters: np.ndarray) -> int:
    """Return the number of residues that the search sees."""
    count = 0
    for letter in letters:
        count += letter != UNKNOWN
    return count


@helper
def _is_near_an_end(letters: np.ndarray, first: int, last: int) -> bool:
    """Tell whether a stretch is no more unmasked residues from an end of its sequence than it is long."""
    return min(unmasked_count(letters[:first]), unmasked_count(letters[last + 1 :])) <= last - first


@helper
def set_tags_aside(
    one: np.ndarray, other: np.ndarray, path: np.ndarray, values: np.ndarray, found: Any
) -> tuple[int, int]:
    """Fill in an alignment's TAG_SCORES, and clear the columns of any tags in `values`, which has each one's score.

    Return the start and the end of the columns that bound the tags. With none, the start is after the end.
    """
    sameness = np.full(len(path), -1.0 * MISMATCH)
    identical = 0
    for step in range(len(path)):
        if path[step, 0] != GAP and path[step, 1] != GAP and one[path[step, 0]] == other[path[step, 1]]:
            sameness[step] = one[path[step, 0]] != UNKNOWN
            identical += one[path[step, 0]] != UNKNOWN
    length = rest = min(unmasked_count(one), unmasked_count(other))
    beside = values.copy()
    bounds = (len(path), 0)
    for _ in range(MOST_TAGS):
        score, start, end = best_run(sameness, 0.0)
        ends_one = _is_near_an_end(one, path[start, 0], path[end - 1, 0])
        ends_other = _is_near_an_end(other, path[start, 1], path[end - 1, 1])
        for step in range(start, end):
            if score >= SHORTEST_TAG and ends_one and ends_other:
                found.ends += values[step]
                beside[step] = 0
                rest -= sameness[step] != 0
                identical -= sameness[step] == 1
                bounds = (min(bounds[0], start), max(bounds[1], end))
            sameness[step] = -np.inf

    found.rest = best_run(beside, 0.0)[0]
    found.is_bulk = length - rest > BULK * rest
    found.is_tag = found.ends > 0 and rest >= SHORTEST_REST and identical < REST_IDENTITY * rest
    for step in range(len(path) * found.is_tag):
        values[step] = beside[step]
    return bounds if found.is_tag else (len(path), 0)


def _confirmed(scores: np.ndarray, rows: np.ndarray, targets: np.ndarray, count: int) -> np.ndarray:
    """Tell which of the hits with these TAG_SCORES have a tag, once isoforms are ruled out."""
    longest = np.zeros(count)
    np.maximum.at(longest, rows, scores["ends"] * scores["is_tag"])
    sharing = np.bincount(rows, scores["ends"] >= LEAST_OF_TAG * longest[rows], count)
    unlike = np.bincount(rows, scores["is_tag"], count)
    is_carrier = (unlike >= FEWEST_CARRIERS) & (unlike >= CARRIER_SHARE * sharing)
    return scores["is_tag"] & (~scores["is_bulk"] | is_carrier[rows] & is_carrier[targets])


def without_tags(hits: Hits, traced: np.ndarray, scores: np.ndarray, lengths: np.ndarray, space: int) -> np.ndarray:
    """Return the significance that each hit has without its tags, or infinity if it has none.

    `scores` are the TAG_SCORES of the `traced` hits, which show what tags each segment has. Its other hits get no
    credit for those either.
    """

    def significances(raw_scores: np.ndarray, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
        by_chance = np.log10(K * space * lengths[ones] * lengths[others])
        return rounded_significances(GAPPED_LAMBDA * raw_scores / math.log(10) - by_chance)

    rows = np.searchsorted(hits.starts, traced, "right") - 1
    targets = hits.targets[traced]
    is_tag = _confirmed(scores, rows, targets, hits.row_count)
    of_traced = np.where(is_tag, significances(scores["rest"], rows, targets), np.inf)
    tag_of = np.zeros(hits.row_count)  # the score of each segment's tags
    np.maximum.at(tag_of, rows, scores["ends"] * (of_traced < CLEAR_REST))

    # A segment may be little but the tag of others, and would then hold them all together.
    for _ in ("with those others", "with its like"):
        tags = np.maximum(tag_of[rows], tag_of[targets])
        beyond = significances(scores["ends"] + scores["rest"] - tags, rows, targets)
        is_bare = ~is_tag & (tags > 0) & (scores["ends"] >= LEAST_OF_TAG * tags) & (beyond < CLEAR_REST)
        of_traced[is_bare] = beyond[is_bare]
        np.maximum.at(tag_of, rows[is_bare], tags[is_bare])

    def of_untraced(pairs: Pairs) -> np.ndarray:
        shared = np.minimum(tag_of[pairs.rows], tag_of[pairs.targets])
        raw_scores = (pairs.bits * math.log(2) + math.log(K)) / GAPPED_LAMBDA
        has_tag = np.flatnonzero((shared > 0) & (raw_scores >= LEAST_OF_TAG * shared))
        found = np.full(len(shared), np.inf)
        found[has_tag] = significances((raw_scores - shared)[has_tag], pairs.rows[has_tag], pairs.targets[has_tag])
        return found

    found = hits.per_hit(of_untraced, np.float32)
    found[traced] = of_traced
    return found
