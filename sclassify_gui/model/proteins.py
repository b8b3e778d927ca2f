"""Protein sequences, and libraries of them in families."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b, sha256
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.problems import Problem

_PER_RECORD = ("ids", "descriptions", "notes", "files", "lines", "lengths")


def texts(items: Iterable[str]) -> np.ndarray:
    return np.fromiter(items, object)


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Where each of a run of pieces starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The indices that these runs cover, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - offsets(lengths)[:-1], lengths)


def cuts(lengths: np.ndarray, enough: int, most: int = 1 << 62, multiple: int = 1) -> Iterator[slice]:
    """Runs of at most `most` items, each ending once its lengths add up to `enough`."""
    ends, start = offsets(lengths), 0
    while start < len(lengths):
        count = int(np.searchsorted(ends, ends[start] + enough)) - start
        count = min(most, -(-count // multiple) * multiple)
        yield slice(start, min(start + count, len(lengths)))
        start += count


def stable_hashes(items: Iterable[bytes], seed: int = 0) -> np.ndarray:
    """uint64 keys for orders and samples that depend on content, not on position in a file."""
    salt = f"{seed}:".encode()
    digests = b"".join(blake2b(salt + item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, "<u8")


class Source(NamedTuple):
    """A file as it was when read."""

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
    """n records in input order. A skipped record stays, with no residues and a note that says why."""

    ids: np.ndarray  # str (n,), as in the file
    descriptions: np.ndarray  # str (n,)
    notes: np.ndarray  # str (n,)
    files: np.ndarray  # str (n,)
    lines: np.ndarray  # int (n,)
    lengths: np.ndarray  # int64 (n,)
    residues: np.ndarray  # uint8, upper-case ASCII, every sequence end to end
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()

    @classmethod
    def empty(cls) -> "Proteins":
        none, zero = texts([]), np.zeros(0, np.int64)
        return cls(none, none, none, none, zero, zero, np.zeros(0, np.uint8))

    @classmethod
    def join(cls, parts: Sequence["Proteins"]) -> "Proteins":
        if len(parts) < 2:
            return parts[0] if parts else cls.empty()
        return cls(
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in _PER_RECORD},
            residues=np.concatenate([part.residues for part in parts]),
            problems=tuple(problem for part in parts for problem in part.problems),
            sources=tuple(source for part in parts for source in part.sources),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def starts(self) -> np.ndarray:
        return offsets(self.lengths)

    @cached_property
    def names(self) -> np.ndarray:
        """The ids made unique: the second record called x is x#2."""
        taken = set(self.ids)
        if len(taken) == len(self):
            return self.ids
        names, seen = self.ids.copy(), Counter[str]()
        for index, id_ in enumerate(self.ids):
            seen[id_] += 1
            if seen[id_] > 1:
                while f"{id_}#{seen[id_]}" in taken:
                    seen[id_] += 1
                names[index] = f"{id_}#{seen[id_]}"
        return names

    @cached_property
    def keys(self) -> np.ndarray:
        """uint64, from name and sequence: what a protein is known by from one batch to the next."""
        return stable_hashes(name.encode() + b"\0" + self.letters(index) for index, name in enumerate(self.names))

    @cached_property
    def _by_key(self) -> np.ndarray:
        return np.argsort(self.keys)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The records with these keys, as far as they are here."""
        at = self._by_key[np.searchsorted(self.keys, keys, sorter=self._by_key).clip(max=len(self) - 1)]
        return at[self.keys[at] == keys]

    def letters(self, index: int) -> bytes:
        return self.residues[self.starts[index] : self.starts[index + 1]].tobytes()

    def sequence(self, index: int) -> str:
        return self.letters(index).decode()

    def content_order(self, seed: int = 0) -> np.ndarray:
        """The records that have residues, in an order that shuffling the input does not change."""
        by_sequence = stable_hashes(map(self.letters, range(len(self))), seed)
        order = np.lexsort((stable_hashes(id_.encode() for id_ in self.ids), by_sequence))
        return order[self.lengths[order] > 0]

    def take(self, indices: np.ndarray) -> "Proteins":
        kept = bytearray()
        for index in indices:
            kept += self.letters(index)
        columns = {name: getattr(self, name)[indices] for name in _PER_RECORD}
        return replace(self, **columns, residues=np.frombuffer(kept, np.uint8))

    def problem(self, index: int | np.integer, cause: str) -> Problem:
        return Problem(self.files[index], int(self.lines[index]), self.ids[index], cause)


@dataclass(frozen=True, eq=False)
class Library:
    """f proteins, each with residues and in exactly one family."""

    proteins: Proteins
    families: np.ndarray  # str, sorted, so that ties between families break on their names
    family_of: np.ndarray  # int32 (f,)

    @classmethod
    def of(cls, proteins: Proteins, labels: Sequence[str] | np.ndarray) -> "Library":
        families = sorted(set(labels))
        number = {family: index for index, family in enumerate(families)}
        return cls(proteins, texts(families), np.fromiter((number[label] for label in labels), np.int32))

    @classmethod
    def unlabelled(cls, proteins: Proteins) -> "Library":
        """Each is a family of its own, with no name."""
        if not proteins.lengths.all():
            proteins = proteins.take(np.flatnonzero(proteins.lengths))
        return cls(proteins, np.full(len(proteins), "", object), np.arange(len(proteins), dtype=np.int32))

    @classmethod
    def empty(cls) -> "Library":
        return cls.of(Proteins.empty(), [])

    def __len__(self) -> int:
        return len(self.proteins)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.family_of, minlength=len(self.families))

    @cached_property
    def digest(self) -> bytes:
        """Of its ids, sequences and families."""
        proteins = self.proteins
        digest = sha256(repr((proteins.ids.tolist(), self.families.tolist())).encode())
        for array in (proteins.lengths, proteins.residues, self.family_of):
            digest.update(np.ascontiguousarray(array).data)
        return digest.digest()

    @cached_property
    def members(self) -> list[np.ndarray]:
        """Of each family, in content order."""
        order = self.proteins.content_order()
        return np.split(order[np.argsort(self.family_of[order], kind="stable")], offsets(self.sizes)[1:])[:-1]

    @property
    def labels(self) -> np.ndarray:
        return self.families[self.family_of]
