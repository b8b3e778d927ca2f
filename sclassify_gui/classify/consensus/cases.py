"""Library members as queries, for the deciders to learn from."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.consensus import NOBODY
from sclassify_gui.data.hierarchy import LEVELS, NO_LABEL, labels_of
from sclassify_gui.data.library import Library

LEAST_NEW_SHARE = 0.25  # of the cases at a level, those whose category is to be missing from the library


def without(candidate_features: np.ndarray, gone: np.ndarray) -> np.ndarray:
    """Return a copy of the candidates in which those marked `gone` are blank."""
    candidate_features = candidate_features.copy()
    candidate_features["member"][gone] = NOBODY
    candidate_features["scores"][gone] = -np.inf
    candidate_features["compared"][gone] = False
    return candidate_features


class TrainingCases(NamedTuple):
    """Members as queries, with the right answers. Each array starts (members, LEVELS), until `at` takes a level."""

    candidate_features: np.ndarray  # with a last axis of candidates, found with the levels below hidden
    truths: np.ndarray  # the member's own label, or NO_LABEL
    existing: np.ndarray  # another member in view has that label

    @classmethod
    def of(cls, library: Library, members: np.ndarray, candidate_features: np.ndarray) -> "TrainingCases":
        """Return the cases of these members, given their candidates in each view of the library."""
        truths = library.hierarchy.labels[:, members].T
        labels = library.hierarchy.labels
        seen = [
            (library.hierarchy.views(member) & (labels == labels[:, member, None])).any(axis=1) for member in members
        ]
        return cls(candidate_features, truths, np.array(seen) & (truths != NO_LABEL))

    def where(self, chosen: np.ndarray) -> "TrainingCases":
        """Return the chosen cases."""
        return TrainingCases(*(column[chosen] for column in self))

    @property
    def compared(self) -> np.ndarray:
        """Whether each member's structure was compared with that of any candidate."""
        return np.asarray(self.candidate_features["compared"].any(axis=(1, 2)))

    def at(self, level: int, labels: np.ndarray) -> "TrainingCases":
        """Return the cases that have a label at one level.

        A library may have few that are new at this level. Then some come a second time, with their category hidden.
        """
        cases = self.where(self.truths[:, level] != NO_LABEL)
        known = np.flatnonzero(cases.existing[:, level])
        lacking = math.ceil(len(known) / (1 - LEAST_NEW_SHARE)) - len(cases.truths)
        repeated = cases.where(known[: max(lacking, 0)])
        candidate_features = repeated.candidate_features[:, min(level + 1, len(LEVELS) - 1)]
        truths = repeated.truths[:, level]
        hidden = without(candidate_features, labels_of(candidate_features["member"], labels[level]) == truths[:, None])
        added = hidden, truths, np.zeros(len(truths), bool)
        return TrainingCases(*(np.concatenate([own[:, level], extra]) for own, extra in zip(cases, added, strict=True)))
