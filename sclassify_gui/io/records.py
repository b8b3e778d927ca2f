"""Clean up the raw records of any format, and turn them into Proteins."""

import re
import string
from array import array

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.problems import InputError, Problem, counted

MAX_RESIDUES = 100_000
MAX_RECORDS = 5_000_000
NUCLEOTIDE_SHARE = 0.9  # letters of which this share are ACGTUN are taken for DNA or RNA
LONGEST_LONE_PEPTIDE = 30  # a single sequence no longer than this is never taken for DNA
RESIDUES_AT_ONCE = 1 << 22

_UPPER = bytes.maketrans(string.ascii_lowercase.encode(), string.ascii_uppercase.encode())
_SPACES_AND_DIGITS = (string.whitespace + string.digits).encode()
_INVISIBLE = re.compile(r"[\s\u200b\u00ad]+")
_INVALID = re.compile(rb"[^A-Z*.?~-]")
_NUCLEOTIDES = "These are nucleotide sequences (DNA or RNA). Translate them to proteins first."
# HH-suite's rows of secondary structure, accessibility and the like.
ANNOTATION_ROW = re.compile(r"(?:ss|sa|aa)_(?:pred|conf|dssp)")
TOO_LONG = f"the limit is {MAX_RESIDUES:,} residues"


class Nucleotides(InputError):
    """The file holds DNA or RNA, and no proteins."""


class Records:
    """Collects one file's records. None is lost: one that cannot be used stays, empty, with a note."""

    def __init__(self, file: str, aligned: bool = False) -> None:
        self.file = file
        self.aligned = aligned
        self.problems: list[Problem] = []
        self._ids: list[str] = []
        self._descriptions: list[str] = []
        self._notes: dict[int, str] = {}
        self._lines = array("q")
        self._lengths = array("q")
        self._residues = bytearray()
        self._widths: set[int] = set()  # the lengths of the sequences with their gaps
        self._gapped_count = 0
        self._has_dots = False

    def __len__(self) -> int:
        return len(self._ids)

    def skip(self, id_: str, description: str, reason: str, line: int) -> None:
        """Add a record that cannot be used."""
        self.add(id_, description, "", line)
        self._notes[len(self) - 1] = f"Skipped: {reason}."

    def ignore_annotation(self, id_: str, line: int) -> None:
        """Note a row of an alignment that is no protein."""
        self.aligned = True
        self.problems.append(Problem(self.file, line, id_, "Ignored: a row of annotation, not a protein."))

    def add(self, id_: str, description: str, sequence: str, line: int, is_whole: bool = True) -> None:
        """Add a record. One that is too long to hold comes with the start of its sequence, and `is_whole` unset."""
        index = len(self._ids)
        if index == MAX_RECORDS:
            raise InputError.at(self.file, f"It has more than {MAX_RECORDS:,} records, which is the limit.", line)
        if not sequence.isascii():
            sequence = _INVISIBLE.sub("", sequence)
        letters = sequence.encode(errors="replace").translate(_UPPER, _SPACES_AND_DIGITS)
        if letters:
            self._widths.add(len(letters))
        if not letters.isalpha():
            letters = self._without_gaps(letters, index)
        if len(letters) > MAX_RESIDUES or not is_whole:
            # A genome is refused here, at its first long record, and not after all of it has been read.
            if _are_nucleotides(letters) and (not self._residues or _are_nucleotides(self._residues)):
                raise Nucleotides.at(self.file, _NUCLEOTIDES)
            size = f"has {len(letters):,} residues" if is_whole else "is far too long"
            self._notes[index] = f"Skipped: it {size}, and {TOO_LONG}."
            letters = b""
        if not id_:
            id_ = f"unnamed_{line}"
            self._notes.setdefault(index, "It has no id, so it is named after its line.")
        self._ids.append(id_)
        self._descriptions.append(description)
        self._lines.append(line)
        self._lengths.append(len(letters))
        self._residues += letters

    def _without_gaps(self, letters: bytes, index: int) -> bytes:
        """Return the letters without gaps or a final stop. An invalid character gets a note, and empties them."""
        if invalid := _INVALID.search(letters):
            character = letters[invalid.start() :].decode()[0]
            self._notes[index] = f"Skipped: its sequence holds {character!r}, which is not an amino acid."
            return b""
        gapped = b"-" in letters or b"~" in letters
        self._gapped_count += gapped
        letters = letters.translate(None, b"-~." if gapped or self.aligned else b"").rstrip(b"*.")
        if not letters:
            self._notes[index] = "Skipped: it has no sequence."
        elif b"." in letters:
            self._has_dots = True
        return letters

    def finish(self) -> Proteins:
        """Return all the records, with a problem for each that has a note."""
        lengths = np.array(self._lengths, np.int64)
        residues = np.frombuffer(self._residues, np.uint8)
        # In an alignment, dots are gaps too. A2M and A3M rows differ in width, but most have gaps.
        self.aligned |= len(self) > 1 and 2 * self._gapped_count >= len(self)
        if len(self._widths) == 1:
            self.aligned |= (self._gapped_count > 0 and len(self) > 1) or (self._has_dots and len(self) > 2)
        if self._has_dots and self.aligned:
            dots = residues == ord(".")
            np.subtract.at(lengths, _records_at(np.flatnonzero(dots), lengths), 1)
            residues = residues[~dots]
        is_lone_peptide = np.count_nonzero(lengths) <= 1 and len(residues) <= LONGEST_LONE_PEPTIDE
        if not is_lone_peptide and _are_nucleotides(residues.data):
            raise Nucleotides.at(self.file, _NUCLEOTIDES)
        marked, counts = np.unique(_records_at(_non_letters(residues), lengths), return_counts=True)
        for index, count in zip(marked.tolist(), counts.tolist(), strict=True):
            self._notes[index] = f"Scored as X: {counted(count, 'stop, dot or ?', 'stops, dots or ?')} inside it."

        notes, files = np.full((2, len(self)), "", object)
        files.fill(self.file)
        for index, note in self._notes.items():
            notes[index] = note
            self.problems.append(Problem(self.file, self._lines[index], self._ids[index], note))
        problems = tuple(sorted(self.problems, key=lambda problem: problem.line))
        lines = np.array(self._lines, np.int64)
        return Proteins(texts(self._ids), texts(self._descriptions), notes, files, lines, lengths, residues, problems)


def _records_at(positions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return the record in which each position falls, when sequences of these lengths lie end to end."""
    return np.searchsorted(np.cumsum(lengths), positions, "right")


def _non_letters(residues: np.ndarray) -> np.ndarray:
    """Return the positions of stops, dots and question marks. The search goes piece by piece, to save memory."""
    starts = range(0, len(residues) + 1, RESIDUES_AT_ONCE)
    return np.concatenate([at + np.flatnonzero(residues[at : at + RESIDUES_AT_ONCE] < ord("A")) for at in starts])


def _are_nucleotides(letters: bytes | bytearray | memoryview) -> bool:
    residues = np.frombuffer(letters, np.uint8)
    sample = residues[:: len(residues) // 1_000_000 + 1]
    counts = np.bincount(sample, minlength=256)
    bases = counts[list(b"ACGTU")]
    return bool(np.count_nonzero(bases) >= 3 and bases.sum() + counts[ord("N")] >= NUCLEOTIDE_SHARE * counts.sum())
