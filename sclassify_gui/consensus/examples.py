"""Library members as queries, for the deciders to learn from."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.placement import NOBODY
from sclassify_gui.model.structures import LEVELS, NO_LABEL, Atlas

LEAST_NEW_SHARE = 0.25


def labels_of(members: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.append(labels, NO_LABEL)[members]


def without(sights: np.ndarray, gone: np.ndarray) -> np.ndarray:
    sights = sights.copy()
    sights["member"][gone], sights["scores"][gone], sights["compared"][gone] = NOBODY, -np.inf, False
    return sights


class Examples(NamedTuple):
    """Each is (members, LEVELS), until `at` takes one level."""

    sights: np.ndarray
    truths: np.ndarray
    existing: np.ndarray

    @classmethod
    def of(cls, atlas: Atlas, members: np.ndarray, sights: np.ndarray) -> "Examples":
        truths, labels = atlas.labels[:, members].T, atlas.labels
        seen = [(atlas.views(member) & (labels == labels[:, member, None])).any(axis=1) for member in members]
        return cls(sights, truths, np.array(seen) & (truths != NO_LABEL))

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(column[chosen] for column in self))

    @property
    def compared(self) -> np.ndarray:
        return np.asarray(self.sights["compared"].any(axis=(1, 2)))

    def at(self, level: int, labels: np.ndarray) -> "Examples":
        """A library may have few that are new at this level. Then some come again, with their category hidden."""
        cases = self.where(self.truths[:, level] != NO_LABEL)
        known = np.flatnonzero(cases.existing[:, level])
        lacking = math.ceil(len(known) / (1 - LEAST_NEW_SHARE)) - len(cases.truths)
        again = cases.where(known[: max(lacking, 0)])
        sights, truths = again.sights[:, min(level + 1, len(LEVELS) - 1)], again.truths[:, level]
        hidden = without(sights, labels_of(sights["member"], labels[level]) == truths[:, None])
        more = hidden, truths, np.zeros(len(truths), bool)
        return Examples(*(np.concatenate([own[:, level], extra]) for own, extra in zip(cases, more, strict=True)))
