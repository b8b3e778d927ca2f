"""Protein sequences, and the files that they came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Bytes, Int64s, Texts, digest_of, offsets, require, stable_hashes, texts
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.problems import Problem

_PER_RECORD = ("ids", "descriptions", "notes", "files", "lines", "lengths")


class Source(NamedTuple):
    """An input file, as it was when it was read."""

    path: str  # as the user gave it
    sha256: str
    families_from: str = ""
    location: str = ""  # the absolute path, which keeps the file from being overwritten; reports leave it out

    @property
    def facts(self) -> dict[str, str]:
        """What run.json and the report say of the file."""
        return {"path": self.path, "sha256": self.sha256, "families_from": self.families_from}


@dataclass(frozen=True, eq=False)
class Proteins:
    """Records in input order. A skipped record stays, with no residues and a note that says why."""

    ids: Texts  # as in the file
    descriptions: Texts
    notes: Texts
    files: Texts
    lines: Int64s
    lengths: Int64s
    residues: Bytes  # upper-case ASCII, every sequence end to end
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()

    @classmethod
    def empty(cls) -> "Proteins":
        """Return no proteins."""
        none = texts([])
        zero = np.zeros(0, np.int64)
        return cls(none, none, none, none, zero, zero, np.zeros(0, np.uint8))

    @classmethod
    def join(cls, parts: Sequence["Proteins"]) -> "Proteins":
        """Return the parts one after another."""
        if len(parts) < 2:
            return parts[0] if parts else cls.empty()
        return cls(
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in _PER_RECORD},
            residues=np.concatenate([part.residues for part in parts]),
            problems=tuple(problem for part in parts for problem in part.problems),
            sources=tuple(source for part in parts for source in part.sources),
        )

    def check(self) -> None:
        """Refuse stored proteins whose arrays do not fit together."""
        require(all(getattr(self, name).shape == (len(self),) for name in _PER_RECORD))
        require((self.lengths >= 0).all() and self.lengths.sum() == len(self.residues))

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each sequence starts in `residues`, and then where the last one ends."""
        return offsets(self.lengths)

    @cached_property
    def names(self) -> np.ndarray:
        """The ids made unique: the second record called x is x#2."""
        taken = set(self.ids)
        if len(taken) == len(self):
            return self.ids
        names = self.ids.copy()
        seen = Counter[str]()
        for index, id_ in enumerate(self.ids):
            seen[id_] += 1
            if seen[id_] > 1:
                while f"{id_}#{seen[id_]}" in taken:
                    seen[id_] += 1
                names[index] = f"{id_}#{seen[id_]}"
        return names

    @cached_property
    def keys(self) -> np.ndarray:
        """A uint64 hash of each name and sequence, by which edits find a protein in any batch."""
        return stable_hashes(name.encode() + b"\0" + self.letters(index) for index, name in enumerate(self.names))

    @cached_property
    def sequence_keys(self) -> np.ndarray:
        """A uint64 hash of each sequence alone."""
        return stable_hashes(map(self.letters, range(len(self))))

    @cached_property
    def file_numbers(self) -> tuple[list[str], np.ndarray]:
        """The files in order of appearance, and each record's index into them."""
        numbers: dict[str, int] = {}
        file_of = np.fromiter((numbers.setdefault(file, len(numbers)) for file in self.files.tolist()), np.int64)
        return list(numbers), file_of

    @cached_property
    def digest(self) -> bytes:
        """A checksum of the ids and sequences."""
        return digest_of(self.ids, self.lengths, self.residues)

    @cached_property
    def _orders(self) -> dict[int, np.ndarray]:
        return {}

    @cached_property
    def _by_key(self) -> np.ndarray:
        return np.argsort(self.keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """Return the indices of the records with these keys. Keys that are not here are passed over."""
        at = self._by_key[np.searchsorted(self.keys, keys, sorter=self._by_key).clip(max=len(self) - 1)]
        return at[self.keys[at] == keys]

    def letters(self, index: int) -> bytes:
        """Return one sequence as ASCII bytes."""
        return self.residues[self.starts[index] : self.starts[index + 1]].tobytes()

    def sequence(self, index: int) -> str:
        """Return one sequence as text."""
        return self.letters(index).decode()

    def content_order(self, seed: int = 0) -> np.ndarray:
        """Return the records that have residues, in an order that shuffling the input does not change."""
        if seed not in self._orders:
            by_sequence = stable_hashes(map(self.letters, range(len(self))), seed) if seed else self.sequence_keys
            order = np.lexsort((stable_hashes(id_.encode() for id_ in self.ids), by_sequence))
            self._orders[seed] = order[self.lengths[order] > 0]
        return self._orders[seed]

    def take(self, indices: np.ndarray) -> "Proteins":
        """Return the chosen records, in the order given."""
        return self._records(Segments.whole(indices, self.lengths[indices]), self.ids[indices])

    def cut(self, segments: Segments) -> "Proteins":
        """Return a record for each of these segments, with its name as its id."""
        return self._records(segments, self.names_of(segments))

    def _records(self, segments: Segments, ids: np.ndarray) -> "Proteins":
        columns = {name: getattr(self, name)[segments.proteins] for name in _PER_RECORD}
        columns |= {"ids": ids, "lengths": segments.lengths}
        starts = self.starts[segments.proteins]
        kept = bytearray()
        for start, end in zip((starts + segments.starts).tolist(), (starts + segments.ends).tolist(), strict=True):
            kept += self.residues[start:end].data
        return replace(self, **columns, residues=np.frombuffer(kept, np.uint8))

    def names_of(self, segments: Segments) -> np.ndarray:
        """Return a name for each segment: its protein's, with "/start-end" after it unless it is all of that."""
        names = self.names[segments.proteins]
        cut = np.flatnonzero(segments.lengths < self.lengths[segments.proteins])
        names[cut] = texts(map("{}/{}-{}".format, names[cut], segments.starts[cut] + 1, segments.ends[cut]))
        return names

    def problem(self, index: int | np.integer, cause: str) -> Problem:
        """Return a problem that points to one record."""
        return Problem(self.files[index], int(self.lines[index]), self.ids[index], cause)
