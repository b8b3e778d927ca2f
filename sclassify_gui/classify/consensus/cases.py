"""Library members as queries, for the deciders to learn from."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.consensus import NOBODY
from sclassify_gui.data.hierarchy import LEVELS, NO_LABEL, labels_of
from sclassify_gui.data.library import Library

LEAST_NEW_SHARE = 0.25


def without(candidate_features: np.ndarray, gone: np.ndarray) -> np.ndarray:
    candidate_features = candidate_features.copy()
    candidate_features["member"][gone], candidate_features["scores"][gone], candidate_features["compared"][gone] = (
        NOBODY,
        -np.inf,
        False,
    )
    return candidate_features


class TrainingCases(NamedTuple):
    """Each is (members, LEVELS), until `at` takes one level."""

    candidate_features: np.ndarray
    truths: np.ndarray
    existing: np.ndarray

    @classmethod
    def of(cls, library: Library, members: np.ndarray, candidate_features: np.ndarray) -> "TrainingCases":
        truths, labels = library.hierarchy.labels[:, members].T, library.hierarchy.labels
        seen = [
            (library.hierarchy.views(member) & (labels == labels[:, member, None])).any(axis=1) for member in members
        ]
        return cls(candidate_features, truths, np.array(seen) & (truths != NO_LABEL))

    def where(self, chosen: np.ndarray) -> "TrainingCases":
        return TrainingCases(*(column[chosen] for column in self))

    @property
    def compared(self) -> np.ndarray:
        return np.asarray(self.candidate_features["compared"].any(axis=(1, 2)))

    def at(self, level: int, labels: np.ndarray) -> "TrainingCases":
        """A library may have few that are new at this level. Then some come again, with their category hidden."""
        cases = self.where(self.truths[:, level] != NO_LABEL)
        known = np.flatnonzero(cases.existing[:, level])
        lacking = math.ceil(len(known) / (1 - LEAST_NEW_SHARE)) - len(cases.truths)
        again = cases.where(known[: max(lacking, 0)])
        candidate_features, truths = (
            again.candidate_features[:, min(level + 1, len(LEVELS) - 1)],
            again.truths[:, level],
        )
        hidden = without(candidate_features, labels_of(candidate_features["member"], labels[level]) == truths[:, None])
        more = hidden, truths, np.zeros(len(truths), bool)
        return TrainingCases(*(np.concatenate([own[:, level], extra]) for own, extra in zip(cases, more, strict=True)))
