"""Reuse the pairs that an earlier job has aligned. A p-value depends on the two sequences alone, so it carries over."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Int64s
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits, Pairs, rounded_significances, threshold_for
from sclassify_gui.data.proteins import Proteins

# What a protein was in the earlier job. TESTED is a library member that was searched against the library.
MEMBER, TESTED, QUERY, UNSEEN = ROLES = range(4)
# Queries that join the library were compared with each other in a larger search space, so in the new one their kept
# hits end at a smaller e-value. Down to this share of that space they still reach E = 1, and are not searched again.
LEAST_SPACE_KEPT = 0.1


class SelfSearch(NamedTuple):
    """The hits of the tested library members against the whole library."""

    tested: Int64s
    hits: Hits


class EarlierSearch(NamedTuple):
    """The proteins and the hits of an earlier job."""

    library: Proteins
    queries: Proteins
    hits: Hits  # a row for each query
    is_compared: np.ndarray  # per query: it has residues, and was not set aside as a copy
    has_query_pairs: bool  # whether those queries were compared with each other too
    self_search: SelfSearch | None


def _new_numbers(before: Sequence[Proteins], current: Sequence[Proteins]) -> np.ndarray:
    """Return each earlier protein's number in the current job, or -1. Each argument is (library, queries).

    Where there is a choice, a member is matched with a member and a query with a query.
    """
    numbers = np.full(sum(map(len, before)), -1)
    claimed = np.zeros(sum(map(len, current)), bool)
    for old_side, new_side in ((0, 0), (1, 1), (1, 0), (0, 1)):
        _, old, new = np.intersect1d(before[old_side].keys, current[new_side].keys, return_indices=True)
        old = old + old_side * len(before[0])
        new = new + new_side * len(current[0])
        free = (numbers[old] < 0) & ~claimed[new]
        numbers[old[free]] = new[free]
        claimed[new[free]] = True
    return numbers


class KnownPairs:
    """An earlier job's hits, renumbered for this job.

    Whether a pair was aligned follows from the roles that its two proteins had. `role` has one for each protein.
    """

    def __init__(self, earlier: EarlierSearch | None, library: Proteins, queries: Proteins) -> None:
        self.role = np.full(len(library) + len(queries), UNSEEN)
        # The size of the search space in which two roles were compared. It is infinite if they were not.
        self._spaces = np.full((len(ROLES), len(ROLES)), math.inf)
        self._parts: list[Pairs] = []
        if earlier is None:
            return
        member_count = len(earlier.library)
        numbers = _new_numbers((earlier.library, earlier.queries), (library, queries)).astype(np.int32)
        roles = np.append(np.full(member_count, MEMBER), np.where(earlier.is_compared, QUERY, UNSEEN))
        parts = [earlier.hits.pairs(member_count)]
        if earlier.self_search:
            roles[earlier.self_search.tested] = TESTED
            parts.append(earlier.self_search.hits.pairs())
        self.role[numbers[numbers >= 0]] = roles[numbers >= 0]
        for one, other in product((TESTED, QUERY), (MEMBER, TESTED)):
            self._spaces[one, other] = self._spaces[other, one] = member_count
        if earlier.has_query_pairs:
            self._spaces[QUERY, QUERY] = member_count + np.count_nonzero(earlier.is_compared)
        for part in parts:
            part = part._replace(rows=numbers[part.rows], targets=numbers[part.targets])
            self._parts.append(part.where((part.rows >= 0) & (part.targets >= 0)))

    def covered(self, space: int, between_queries: bool) -> np.ndarray:
        """Return a (roles, roles) table of whether the earlier hits include all that a search in this space keeps."""
        needed = self._spaces.copy()
        needed[QUERY, QUERY] *= 1 if between_queries else LEAST_SPACE_KEPT
        return space >= needed

    def pairs(self, ones: np.ndarray, others: np.ndarray, covered: np.ndarray, space: int) -> list[Pairs]:
        """Return the earlier hits between two sets of proteins whose roles are covered, rescaled to this space."""
        is_one, is_other = (np.isin(np.arange(len(self.role)), side) for side in (ones, others))
        found = []
        for part in self._parts:
            wanted = (is_one[part.rows] & is_other[part.targets]) | (is_other[part.rows] & is_one[part.targets])
            part = part.where(wanted & covered[self.role[part.rows], self.role[part.targets]])
            shift = np.log10(self._spaces[self.role[part.rows], self.role[part.targets]] / space)
            part = part._replace(significances=rounded_significances(part.significances + shift))
            found.append(part.where(part.significances >= threshold_for(LOOSEST_CUTOFF)))
        return found
