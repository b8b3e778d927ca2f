"""A library of known families."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sclassify_gui.data.arrays import Int32s, Texts, digest_of, offsets, require, texts, within
from sclassify_gui.data.hierarchy import LEVELS, Hierarchy
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.structures import Structures, Traces

NO_FAMILY = -1
FOLDS = 10


@dataclass(frozen=True, eq=False)
class Library:
    """Named families, and the member sequences or structures that stand for them.

    The families are listed apart from the members, so a family need not have any. In a library with a hierarchy,
    each member also has a superfamily and a fold, and may have no family.
    """

    proteins: Proteins  # the members
    families: Texts  # sorted, so that ties between families break on their names
    family_of: Int32s  # per member: an index into `families`, or NO_FAMILY
    descriptions: Texts | None = None  # per family, if any has one
    parents: Texts | None = None  # (members, 2): the superfamily and the fold
    traces: Traces | None = None
    excerpt_of: str = ""  # in an excerpt, the `digest` of the whole library, in hexadecimal
    # A project stores these in place of the joined library, so that it need not copy a large prepared one.
    joined_from: tuple["Library", ...] = field(default=(), metadata={"stored": False})

    @classmethod
    def of(
        cls, proteins: Proteins, labels: Sequence[str] | np.ndarray, descriptions: Mapping[str, str] | None = None
    ) -> "Library":
        """Return a library in which each protein is in the family that its label names."""
        families = sorted(set(labels))
        number = {family: index for index, family in enumerate(families)}
        family_of = np.fromiter((number[label] for label in labels), np.int32)
        described = texts((descriptions or {}).get(family, "") for family in families)
        return Library(proteins, texts(families), family_of, described if described.any() else None)

    @classmethod
    def in_hierarchy(cls, structures: Structures, names: np.ndarray) -> "Library":
        """Return a library of structures. `names` is (members, LEVELS), with an empty name for no family."""
        hierarchy = Hierarchy(names)
        family_of = hierarchy.labels[0].astype(np.int32)
        return Library(structures.proteins, hierarchy.categories[0], family_of, None, names[:, 1:], structures.traces)

    @classmethod
    def unlabelled(cls, proteins: Proteins) -> "Library":
        """Return a library in which each protein is a family of its own, with no name."""
        if not proteins.lengths.all():
            proteins = proteins.take(np.flatnonzero(proteins.lengths))
        return Library(proteins, np.full(len(proteins), "", object), np.arange(len(proteins), dtype=np.int32))

    @classmethod
    def empty(cls) -> "Library":
        """Return the library of a job that has none."""
        return cls.of(Proteins.empty(), [])

    def check(self) -> None:
        """Refuse a stored library whose arrays do not fit together."""
        lowest = NO_FAMILY if self.has_hierarchy else 0
        require(len(self.family_of) == self.member_count and within(self.family_of, lowest, len(self.families)))
        require(self.is_excerpt or self.proteins.lengths.all())
        require(self.parents is None or self.parents.shape == (self.member_count, len(LEVELS) - 1))
        require(self.descriptions is None or self.descriptions.shape == self.families.shape)
        if self.traces:
            self.structures.check()

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to assign a query to."""
        return not (len(self.families) or self.has_hierarchy)

    @property
    def is_excerpt(self) -> bool:
        """Whether most members lack their id and sequence; see `excerpt`."""
        return bool(self.excerpt_of) or any(part.is_excerpt for part in self.joined_from)

    @property
    def description_of(self) -> dict[str, str]:
        """The descriptions by name, of the families that have one."""
        pairs = () if self.descriptions is None else zip(self.families, self.descriptions, strict=True)
        return {family: text for family, text in pairs if text}

    @property
    def has_hierarchy(self) -> bool:
        """Whether the members have superfamilies and folds, as the consensus needs."""
        return self.parents is not None

    @property
    def member_count(self) -> int:
        """The number of member sequences."""
        return len(self.proteins)

    @property
    def labels(self) -> np.ndarray:
        """Each member's family name."""
        return np.append(self.families, "")[self.family_of]

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of members of each family."""
        return family_sizes(self.family_of, len(self.families))

    @cached_property
    def members(self) -> list[np.ndarray]:
        """The members of each family, in content order."""
        order = self.proteins.content_order()
        return [order[indices] for indices in indices_by_family(self.family_of[order], len(self.families))]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        """Each member's family, superfamily and fold. Only a library that `has_hierarchy` has this."""
        assert self.parents is not None
        return Hierarchy(np.column_stack([self.labels, self.parents]))

    @cached_property
    def structures(self) -> Structures:
        """The members, with the coordinates of those that have any."""
        return Structures(self.proteins, self.traces) if self.traces else Structures.unsolved(self.proteins)

    @cached_property
    def digest(self) -> bytes:
        """A checksum of all that a search depends on: ids, sequences, families and structures. Projects store it."""
        arrays = [np.frombuffer(self.proteins.digest, np.uint8), self.families, self.family_of, *(self.traces or ())]
        return digest_of(*arrays, *([] if self.parents is None else [self.parents]))

    def excerpt(self, named: np.ndarray, complete: np.ndarray) -> "Library":
        """Return the same families and numbering, with ids only for `named` and sequences only for `complete`.

        Both are boolean arrays with a value for each member.
        """
        whole = self.proteins
        kept = np.flatnonzero(complete)
        proteins = replace(
            whole,
            ids=np.where(named | complete, whole.names, ""),
            descriptions=np.where(complete, whole.descriptions, ""),
            notes=np.where(complete, whole.notes, ""),
            files=np.where(complete, whole.files, ""),
            lengths=whole.lengths * complete,
            residues=whole.take(kept).residues,
        )
        traces = self.traces and self.structures.take(kept).traces._replace(solved=self.traces.solved & complete)
        return Library(
            proteins, self.families, self.family_of, self.descriptions, self.parents, traces, self.digest.hex()
        )


def family_sizes(family_of: np.ndarray, family_count: int) -> np.ndarray:
    """Return the number of proteins in each family. Those with NO_FAMILY are not counted."""
    return np.bincount(family_of[family_of != NO_FAMILY], minlength=family_count)


def indices_by_family(family_of: np.ndarray, family_count: int) -> list[np.ndarray]:
    """Return, for each family, the indices of its proteins in order."""
    assigned = np.argsort(family_of, kind="stable")[np.count_nonzero(family_of == NO_FAMILY) :]
    return np.split(assigned, offsets(family_sizes(family_of, family_count))[1:])[:-1]


def folds_of(library: Library, seed: int) -> np.ndarray:
    """Return each member's fold of cross-validation, which depends only on its id."""
    return np.array([zlib.crc32(id_.encode(), seed) % FOLDS for id_ in library.proteins.ids])
