"""Which sequences of a batch are copies of others."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Int64s, require, within


class Copies(NamedTuple):
    """For each sequence, the ones that stand for it. A sequence that is no copy stands for itself."""

    originals: Int64s  # one of the identical sequences, which alone is searched against the library
    representatives: Int64s  # one of the nearly identical ones, which alone is compared with the rest of the batch

    @classmethod
    def none(cls, count: int) -> "Copies":
        """Return so many sequences with no copies among them."""
        return cls(np.arange(count), np.arange(count))

    def check(self) -> None:
        """Refuse stored copies that do not lead straight to a sequence that stands for itself."""
        for column in self:
            require(column.shape == self.originals.shape and within(column, 0, len(column)))
            require(np.array_equal(column[column], column))

    @property
    def is_original(self) -> np.ndarray:
        """Whether each sequence stands for those that are identical to it."""
        return self.originals == np.arange(len(self.originals))

    @property
    def is_representative(self) -> np.ndarray:
        """Whether each sequence stands for those that are nearly identical to it."""
        return self.representatives == np.arange(len(self.representatives))

    def equals(self, other: "Copies") -> bool:
        """Tell whether the same sequences stand for each other in both."""
        return all(map(np.array_equal, self, other))

    def followed_by(self, more: "Copies") -> "Copies":
        """Return these sequences and then the others, which are numbered after them."""
        count = len(self.originals)
        return Copies(*(np.append(ours, count + theirs) for ours, theirs in zip(self, more, strict=True)))

    def take(self, rows: np.ndarray) -> "Copies":
        """Return the copies among these rows, numbered in their order.

        Where the sequence that stood for some of them is left out, the first of them takes its place.
        """
        return Copies(*(_leaders(column[rows], column[rows] == rows) for column in self))

    def within(self, batch_of: np.ndarray, order: np.ndarray) -> "Copies":
        """Return only the copies within each batch. Of the sequences in `order`, an earlier one stands for a later."""
        found = Copies.none(len(batch_of))
        for ours, theirs in zip(self, found, strict=True):
            theirs[order] = order[_leaders(ours[order] * len(ours) + batch_of[order], ours[order] == order)]
        return found


def _leaders(groups: np.ndarray, is_leader: np.ndarray) -> np.ndarray:
    """Return, for each item, the index of its group's leader, or of the group's first item if it has none."""
    _, leaders, group_of = np.unique(groups, return_index=True, return_inverse=True)
    leaders[group_of[is_leader]] = np.flatnonzero(is_leader)
    return leaders[group_of]
