"""Pairs that an earlier job has aligned already. P depends on the two sequences alone, so it carries over."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Int64s
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits, Pairs, rounded_significances, threshold_for
from sclassify_gui.data.proteins import Proteins

MEMBER, TESTED, QUERY, UNSEEN = ROLES = range(4)
# Queries that join the library were searched in a larger space, so their hits reach a smaller e-value
# now. Down to this share they still reach E = 1, and are not searched again.
LEAST_SPACE_KEPT = 0.1


class SelfSearch(NamedTuple):
    """Tested library proteins against the whole library."""

    tested: Int64s
    hits: Hits


class EarlierSearch(NamedTuple):
    library: Proteins
    queries: Proteins
    hits: Hits
    has_query_pairs: bool
    self_search: SelfSearch | None


def _numbers_now(before: Sequence[Proteins], now: Sequence[Proteins]) -> np.ndarray:
    """Each earlier protein's number today, or -1. One that could be either keeps to its own side."""
    numbers, claimed = np.full(sum(map(len, before)), -1), np.zeros(sum(map(len, now)), bool)
    for old, new in ((0, 0), (1, 1), (1, 0), (0, 1)):
        _, was, is_ = np.intersect1d(before[old].keys, now[new].keys, return_indices=True)
        was, is_ = was + old * len(before[0]), is_ + new * len(now[0])
        free = (numbers[was] < 0) & ~claimed[is_]
        numbers[was[free]], claimed[is_[free]] = is_[free], True
    return numbers


class KnownPairs:
    """Whether a pair was aligned follows from the roles that its two proteins had."""

    def __init__(self, earlier: EarlierSearch | None, library: Proteins, queries: Proteins) -> None:
        self.role = np.full(len(library) + len(queries), UNSEEN)
        self._spaces = np.full((len(ROLES), len(ROLES)), math.inf)
        self._parts: list[Pairs] = []
        if earlier is None:
            return
        first, numbers = len(earlier.library), _numbers_now(earlier[:2], (library, queries)).astype(np.int32)
        roles, parts = np.where(np.arange(len(numbers)) < first, MEMBER, QUERY), [earlier.hits.pairs(first)]
        if earlier.self_search:
            roles[earlier.self_search.tested] = TESTED
            parts.append(earlier.self_search.hits.pairs())
        self.role[numbers[numbers >= 0]] = roles[numbers >= 0]
        for one, other in product((TESTED, QUERY), (MEMBER, TESTED)):
            self._spaces[one, other] = self._spaces[other, one] = first
        if earlier.has_query_pairs:
            self._spaces[QUERY, QUERY] = first + np.count_nonzero(earlier.queries.lengths)
        for part in parts:
            part = part._replace(rows=numbers[part.rows], targets=numbers[part.targets])
            self._parts.append(part.where((part.rows >= 0) & (part.targets >= 0)))

    def covered(self, space: int, between_queries: bool) -> np.ndarray:
        """By the two roles: whether the earlier hits include all that a search in this space would keep."""
        needed = self._spaces.copy()
        needed[QUERY, QUERY] *= 1 if between_queries else LEAST_SPACE_KEPT
        return space >= needed

    def pairs(self, ones: np.ndarray, others: np.ndarray, covered: np.ndarray, space: int) -> list[Pairs]:
        is_one, is_other = (np.isin(np.arange(len(self.role)), side) for side in (ones, others))
        found = []
        for part in self._parts:
            wanted = (is_one[part.rows] & is_other[part.targets]) | (is_other[part.rows] & is_one[part.targets])
            part = part.where(wanted & covered[self.role[part.rows], self.role[part.targets]])
            shift = np.log10(self._spaces[self.role[part.rows], self.role[part.targets]] / space)
            part = part._replace(significances=rounded_significances(part.significances + shift))
            found.append(part.where(part.significances >= threshold_for(LOOSEST_CUTOFF)))
        return found
