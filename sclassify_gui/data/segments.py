"""Parts of proteins, which are what the calibrated rule classifies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Int64s, runs

NO_SEGMENT = -1


class Segments(NamedTuple):
    """Ranges of residues, sorted by protein. A protein that has not been cut is one segment."""

    proteins: Int64s
    starts: Int64s  # from 0
    ends: Int64s  # exclusive

    @classmethod
    def whole(cls, proteins: np.ndarray, lengths: np.ndarray) -> "Segments":
        """Return a segment from end to end of each of these proteins, which have these lengths."""
        return cls(proteins, np.zeros_like(proteins), lengths)

    @classmethod
    def none(cls) -> "Segments":
        """Return no segments."""
        return cls(*np.zeros((3, 0), np.int64))

    @classmethod
    def join(cls, parts: Sequence["Segments"]) -> "Segments":
        """Return the parts one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: np.ndarray | slice) -> "Segments":
        """Return the chosen segments."""
        return Segments(*(column[chosen] for column in self))

    @property
    def lengths(self) -> np.ndarray:
        """The number of residues in each segment."""
        return self.ends - self.starts

    def find(self, wanted: "Segments") -> np.ndarray:
        """Return the row of each wanted segment, or NO_SEGMENT where it is not here."""
        places = np.stack(Segments.join([self, wanted]))
        if np.array_equal(places[:, : len(self.proteins)], places[:, len(self.proteins) :]):
            return np.arange(len(self.proteins))  # as is usual, and much quicker
        _, firsts, place_of = np.unique(places, axis=1, return_index=True, return_inverse=True)
        rows = firsts[place_of.ravel()[len(self.proteins) :]]
        return np.where(rows < len(self.proteins), rows, NO_SEGMENT)

    def of_proteins(self, proteins: np.ndarray) -> tuple["Segments", np.ndarray]:
        """Return the segments of these proteins, which are numbered anew in the order given, and their old rows."""
        firsts = np.searchsorted(self.proteins, proteins)
        counts = np.searchsorted(self.proteins, proteins, "right") - firsts
        rows = runs(firsts, counts)
        return self.where(rows)._replace(proteins=np.repeat(np.arange(len(proteins)), counts)), rows
