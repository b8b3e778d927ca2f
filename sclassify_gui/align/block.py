"""The proteins of a search, as the kernels read them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from sclassify_gui.align.evalues import evalue_model_for, fitted_network
from sclassify_gui.align.scoring import GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN, compositions, searchable_letters
from sclassify_gui.align.smith_waterman import Aligner, score_table
from sclassify_gui.data.arrays import Bytes, Hashes, Int64s, cuts, offsets, require, runs
from sclassify_gui.data.hits import Pairs
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor

RESIDUES_AT_ONCE = 500_000


@kernel
def _hash(letters: np.ndarray, starts: np.ndarray, hashes: np.ndarray) -> None:
    for sequence in range(len(hashes)):
        mixed = np.uint64(starts[sequence + 1] - starts[sequence])
        for letter in letters[starts[sequence] : starts[sequence + 1]]:
            mixed = (mixed + np.uint64(letter + 1)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
        hashes[sequence] = mixed


def sequence_hashes(letters: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return a 64-bit hash of each of the sequences that lie end to end, by which identical ones are recognised."""
    hashes = np.empty(len(starts) - 1, np.uint64)
    _hash(letters, starts, hashes)
    return hashes


class EncodedSequences(NamedTuple):
    """Sequences as rows of the score matrix, end to end, with each one's amino acid counts and hash."""

    letters: Bytes
    lengths: Int64s
    counts: np.ndarray  # (sequences, 20)
    hashes: Hashes

    def check(self) -> None:
        """Refuse stored sequences whose arrays do not fit together."""
        require(self.counts.shape == (len(self.lengths), UNKNOWN) and len(self.hashes) == len(self.lengths))
        require(self.lengths.sum() == len(self.letters) and self.letters.max(initial=0) < len(MATRIX))

    @classmethod
    def of_letters(cls, letters: np.ndarray, lengths: np.ndarray) -> "EncodedSequences":
        """Return the sequences for letters that are already encoded and masked."""
        starts = offsets(lengths)
        return cls(letters, lengths, compositions(letters, starts), sequence_hashes(letters, starts))

    @classmethod
    def of(cls, proteins: Proteins, monitor: Monitor) -> "EncodedSequences":
        """Encode the proteins, and mask their short tandem repeats."""

        def encode(cut: slice) -> EncodedSequences:
            residues = proteins.residues[starts[cut.start] : starts[cut.stop]]
            lengths = proteins.lengths[cut]
            return cls.of_letters(searchable_letters(residues, offsets(lengths)), lengths)

        starts = proteins.starts
        chunks = [slice(0, 0), *cuts(proteins.lengths, RESIDUES_AT_ONCE)]  # with no proteins, there is still one
        return cls.join(monitor.collect("Getting ready", encode, chunks))

    @classmethod
    def join(cls, parts: Sequence["EncodedSequences"]) -> "EncodedSequences":
        """Return the parts one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class SequenceBlock:
    """All the sequences of a search, numbered consecutively, with their aligner and e-value model.

    It holds only arrays, so it can be sent to another machine.
    """

    def __init__(self, encoded: EncodedSequences, stop: np.ndarray) -> None:
        self.encoded = encoded
        self.lengths = encoded.lengths
        self.aligner = Aligner(
            encoded.letters, offsets(encoded.lengths), score_table(MATRIX), GAP_OPEN, GAP_EXTEND, stop
        )
        self.evalue_model = evalue_model_for(encoded.counts, *fitted_network())

    @classmethod
    def of(cls, proteins: Proteins, monitor: Monitor) -> "SequenceBlock":
        """Return the block of these proteins."""
        return cls(EncodedSequences.of(proteins, monitor.quiet()), monitor.stop)

    def with_pieces(self, starts: np.ndarray, lengths: np.ndarray) -> "SequenceBlock":
        """Return a block that also has these ranges of the letters as sequences, numbered after the others."""
        pieces = EncodedSequences.of_letters(self.encoded.letters[runs(starts, lengths)], lengths)
        return SequenceBlock(EncodedSequences.join([self.encoded, pieces]), self.aligner.stop)

    @cached_property
    def order(self) -> np.ndarray:
        """The sequences sorted by length and then by hash, so that identical ones are neighbours."""
        keys = self.lengths << 40 | (self.encoded.hashes >> 24).astype(np.int64)
        return np.argsort(keys, kind="stable").astype(np.int32)

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each sequence's position in `order`."""
        ranks = np.empty_like(self.order)
        ranks[self.order] = np.arange(len(ranks))
        return ranks

    def in_order(self, chosen: np.ndarray) -> np.ndarray:
        """Return the chosen sequences sorted as in `order`, without the empty ones."""
        return self.order[np.sort(self.ranks[chosen[self.lengths[chosen] > 0]])]


class Task(Protocol):
    """A short piece of a search, which needs nothing but the block."""

    @property
    def cells(self) -> float:
        """The cost, in cells of exact alignment."""

    def run(self, block: SequenceBlock) -> Pairs:
        """Return the pairs that this piece of the search finds."""
