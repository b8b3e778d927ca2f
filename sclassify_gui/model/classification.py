"""The outcome of classifying a batch of queries at one cutoff."""

from dataclasses import dataclass
from enum import IntEnum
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
    joined_sizes: np.ndarray
    sizes: np.ndarray  # after the step, library members included


@dataclass(frozen=True, eq=False)
class Classification:
    """Per-query arrays are in input order."""

    cutoff: float
    families: np.ndarray  # str: the library's families, then the new ones, largest first
    known_families: int
    family_of: np.ndarray  # index into `families`, or NO_FAMILY
    status: np.ndarray  # Status
    scores: np.ndarray  # of the step that placed the query; NaN where none did
    steps: Steps

    def count(self, status: Status) -> int:
        return int(np.count_nonzero(self.status == status))

    @property
    def new_families(self) -> int:
        return len(self.families) - self.known_families

    @property
    def labels(self) -> np.ndarray:
        """Each query's family name, empty where it has none."""
        return np.append(self.families, "")[self.family_of]
