"""Protein chains with their structures."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Bools, Bytes, Float32s, require, runs, within
from sclassify_gui.data.proteins import Proteins

SHORTEST_STRUCTURE = 16
LONGEST_CHAIN = 5_000
STATES = 20


class Traces(NamedTuple):
    """The C-alpha traces of some proteins, end to end as their residues are."""

    coordinates: Float32s  # (residues, 3)
    states: Bytes  # (residues,), in the 3Di alphabet
    solved: Bools  # per protein; the others have a sequence alone, and zeros above


@dataclass(frozen=True, eq=False)
class Structures:
    """Proteins, each of which may have a structure."""

    proteins: Proteins
    traces: Traces

    @classmethod
    def unsolved(cls, proteins: Proteins) -> "Structures":
        """Return these proteins as sequences with no structures."""
        size = len(proteins.residues)
        traces = Traces(np.zeros((size, 3), np.float32), np.zeros(size, np.uint8), np.zeros(len(proteins), bool))
        return cls(proteins, traces)

    @classmethod
    def join(cls, parts: Sequence["Structures"]) -> "Structures":
        """Return the parts one after another."""
        parts = [cls.unsolved(Proteins.empty()), *parts]
        columns = zip(*(part.traces for part in parts), strict=True)
        return cls(Proteins.join([part.proteins for part in parts]), Traces(*map(np.concatenate, columns)))

    def __len__(self) -> int:
        return len(self.proteins)

    def check(self) -> None:
        """Refuse stored structures whose arrays do not fit together."""
        require(self.coordinates.shape == (len(self.states), 3) == (len(self.proteins.residues), 3))
        require(len(self.solved) == len(self) and (self.proteins.lengths[self.solved] >= SHORTEST_STRUCTURE).all())
        require(within(self.states, 0, STATES) and np.isfinite(self.coordinates).all())

    @property
    def coordinates(self) -> np.ndarray:
        """(residues, 3): the positions of the C-alpha atoms."""
        return self.traces.coordinates

    @property
    def states(self) -> np.ndarray:
        """Each residue's letter in the 3Di alphabet."""
        return self.traces.states

    @property
    def solved(self) -> np.ndarray:
        """Whether each protein has a structure."""
        return self.traces.solved

    def take(self, indices: np.ndarray) -> "Structures":
        """Return the chosen chains, in the order given."""
        at = runs(self.proteins.starts[indices], self.proteins.lengths[indices])
        traces = Traces(self.coordinates[at], self.states[at], self.solved[indices])
        return Structures(self.proteins.take(indices), traces)

    def but(self, **changes: Any) -> "Structures":
        """Return a copy with changes to the proteins' records."""
        return replace(self, proteins=replace(self.proteins, **changes))
