"""Protein chains with their structures, and libraries of them in a hierarchy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from sclassify_gui.model.proteins import Proteins, runs, texts

LEVELS = ("family", "superfamily", "fold")
NO_LABEL = -1
SHORTEST_STRUCTURE, LONGEST_CHAIN = 16, 5_000
STATES = 20


@dataclass(frozen=True, eq=False)
class Structures:
    proteins: Proteins
    coordinates: np.ndarray  # float32 (residues, 3), of the C-alpha atoms
    states: np.ndarray  # uint8 (residues,), in the 3Di alphabet
    solved: np.ndarray  # bool per protein; the others have a sequence alone, and zeros above

    @classmethod
    def unsolved(cls, proteins: Proteins) -> "Structures":
        size = len(proteins.residues)
        return cls(proteins, np.zeros((size, 3), np.float32), np.zeros(size, np.uint8), np.zeros(len(proteins), bool))

    @classmethod
    def join(cls, parts: Sequence["Structures"]) -> "Structures":
        parts = [cls.unsolved(Proteins.empty()), *parts]
        columns = (np.concatenate([vars(part)[name] for part in parts]) for name in ("coordinates", "states", "solved"))
        return cls(Proteins.join([part.proteins for part in parts]), *columns)

    def __len__(self) -> int:
        return len(self.proteins)

    def take(self, indices: np.ndarray) -> "Structures":
        at = runs(self.proteins.starts[indices], self.proteins.lengths[indices])
        return Structures(self.proteins.take(indices), self.coordinates[at], self.states[at], self.solved[indices])

    def but(self, **changes: object) -> "Structures":
        """With changes to the proteins' records."""
        return replace(self, proteins=replace(self.proteins, **changes))  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Atlas:
    """A library in a hierarchy. Each member has a fold and a superfamily, and may have a family."""

    structures: Structures
    names: np.ndarray  # str (members, LEVELS), empty where there is none

    def __len__(self) -> int:
        return len(self.structures)

    @cached_property
    def _numbered(self) -> list[tuple[np.ndarray, np.ndarray]]:
        found = []
        for names in self.names.T:
            distinct = sorted(set(names) - {""})
            number = {name: index for index, name in enumerate(distinct)}
            found.append((texts(distinct), np.array([number.get(name, NO_LABEL) for name in names], np.int64)))
        return found

    @property
    def categories(self) -> list[np.ndarray]:
        """Per level, the sorted names."""
        return [names for names, _ in self._numbered]

    @cached_property
    def labels(self) -> np.ndarray:
        """(LEVELS, members) indices into `categories`, or NO_LABEL."""
        return np.array([numbers for _, numbers in self._numbered])

    @cached_property
    def groups(self) -> np.ndarray:
        """(1 + LEVELS, members): the member itself, then `labels`. One with no family is a group of its own."""
        itself, (family, *rest) = np.arange(len(self)), self.labels
        alone = len(self.categories[0]) + np.cumsum(family == NO_LABEL) - 1
        return np.array([itself, np.where(family == NO_LABEL, alone, family), *rest])

    @cached_property
    def testable(self) -> np.ndarray:
        """In content order. Where most have a family, one without may well be in any, so nothing is known of it."""
        order = self.structures.proteins.content_order()
        named = order[self.labels[0, order] != NO_LABEL]
        return named if 2 * len(named) > len(order) else order

    def views(self, member: int) -> np.ndarray:
        """bool (LEVELS, members): what it sees with itself hidden, then its family, then its superfamily."""
        views = self.groups[: len(LEVELS)] != self.groups[: len(LEVELS), member, None]
        if self.labels[0, member] != NO_LABEL:  # those with no family may be of its own
            views[1] &= views[2] | (self.labels[0] != NO_LABEL)
        return views

    def named(self, level: int, labels: np.ndarray) -> np.ndarray:
        return np.append(self.categories[level], "")[labels]

    @cached_property
    def digest(self) -> bytes:
        structures, proteins = self.structures, self.structures.proteins
        digest = sha256(repr((proteins.ids.tolist(), self.names.tolist())).encode())
        for array in (
            proteins.lengths,
            proteins.residues,
            structures.coordinates,
            structures.states,
            structures.solved,
        ):
            digest.update(np.ascontiguousarray(array).data)
        return digest.digest()
