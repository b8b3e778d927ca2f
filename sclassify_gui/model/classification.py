"""The outcome of classifying a batch of queries at one cutoff."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

NO_FAMILY = -1


class Status(IntEnum):
    known = 0
    new = 1
    unassigned = 2
    skipped = 3


class Steps(NamedTuple):
    """Merge steps in order. With u queries, group g < u is named after query g; u + k is known family k."""

    joined: np.ndarray
    into: np.ndarray
    scores: np.ndarray  # mean strength of the pairs that count
    pairs: np.ndarray
    confidences: np.ndarray  # NaN under the published rule
    joined_sizes: np.ndarray
    sizes: np.ndarray  # after the step, library members included

    def groups_after(self, taken: int, groups: int) -> np.ndarray:
        """The group that each group is part of after this many steps."""
        homes = np.arange(groups)
        homes[self.joined[:taken]] = self.into[:taken]
        while not np.array_equal(further := homes[homes], homes):
            homes = further
        return homes

    def _queries_in(self, group: int, taken: int, queries: int) -> np.ndarray:
        return np.flatnonzero(self.groups_after(taken, max(queries, self.into.max() + 1))[:queries] == group)

    def joining(self, step: int, queries: int) -> np.ndarray:
        """The queries that move in this step, counted from 0."""
        return self._queries_in(self.joined[step], step, queries)

    def formed(self, step: int, queries: int) -> np.ndarray:
        """The queries in the group that this step makes."""
        return self._queries_in(self.into[step], step + 1, queries)


class Regions(NamedTuple):
    """The parts of queries that are in known families, by query and start."""

    queries: np.ndarray
    starts: np.ndarray  # from 0
    ends: np.ndarray  # exclusive
    families: np.ndarray
    scores: np.ndarray
    confidences: np.ndarray
    fragment: np.ndarray  # bool: far shorter than the family's members

    @classmethod
    def none(cls) -> "Regions":
        return cls(*(np.zeros(0, kind) for kind in (int, int, int, int, float, float, bool)))

    def where(self, chosen: np.ndarray) -> "Regions":
        return Regions(*(column[chosen] for column in self))


def statuses(family_of: np.ndarray, known_families: int, skipped: np.ndarray) -> np.ndarray:
    cases = [skipped, family_of == NO_FAMILY, family_of < known_families]
    return np.select(cases, [Status.skipped, Status.unassigned, Status.known], Status.new).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Classification:
    """Per-query arrays are in input order."""

    cutoff: float
    families: np.ndarray  # str: the library's families, then the new ones, largest first
    known_families: int
    family_of: np.ndarray  # index into `families`, or NO_FAMILY
    status: np.ndarray  # Status
    scores: np.ndarray  # of the step that placed the query; NaN where none did
    confidences: np.ndarray  # of that step; NaN under the published rule
    indirect: np.ndarray  # bool: in a known family only thanks to other queries
    likeliest: np.ndarray  # the calibrated rule's best known family for a query that it left out, or NO_FAMILY
    likeliest_confidences: np.ndarray
    regions: Regions  # where the rule looked for them
    steps: Steps  # as the rule took them, whatever the edits
    edited: np.ndarray  # str: the kind of edit that last touched the query, or nothing

    @cached_property
    def sizes(self) -> np.ndarray:
        """Queries per family."""
        return np.bincount(self.family_of[self.family_of != NO_FAMILY], minlength=len(self.families))

    def members(self, family: int) -> np.ndarray:
        return np.flatnonzero(self.family_of == family)

    def family_named(self, name: str) -> int | None:
        found = np.flatnonzero(self.families == name)
        return int(found[0]) if len(found) else None

    def count(self, status: Status) -> int:
        return int(np.count_nonzero(self.status == status))

    @property
    def new_families(self) -> int:
        return len(self.families) - self.known_families

    @property
    def labels(self) -> np.ndarray:
        """Each query's family name, empty where it has none."""
        return np.append(self.families, "")[self.family_of]
