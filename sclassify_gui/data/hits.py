"""Search results. A hit's significance is -log10 of its e-value, so more is better."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sclassify_gui.data.arrays import Float32s, Int32s, Int64s, cuts, offsets, require, runs
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper

LOOSEST_CUTOFF = 10.0  # hits are kept up to this e-value, so that the cutoff can move with no new search
TIGHTEST_CUTOFF = 1e-300
MAX_HITS = 500_000_000
HITS_AT_ONCE = 2_000_000
LARGE_FAMILY = 2_000  # a protein's hits in a family of more than this many are bundled
KEPT_APART = 25  # all but its best so many
ROUND_CUTOFFS = [float(f"{digit}e{power}") for power in range(-300, 1) for digit in range(1, 10)] + [LOOSEST_CUTOFF]
# Most searches bundle nothing. Their column of counts is left empty, which saves a quarter of the memory.
NO_COUNTS = np.zeros(0, np.int32)

_GRID = 2.0**20


def rounded_significances(values: ArrayLike) -> np.ndarray:
    """Round to a binary grid, on which float64 sums are exact and so the same in any order."""
    return (np.round(np.asarray(values, np.float64) * _GRID) / _GRID).astype(np.float32)


def threshold_for(cutoff: float) -> float:
    """Return the significance above which a pair counts at this e-value cutoff."""
    return float(rounded_significances(-math.log10(cutoff)))


def evalue_text(significance: float, digits: int = 2) -> str:
    """Return the e-value in scientific notation, also where a float would underflow."""
    exponent = math.floor(-significance)
    mantissa = round(10 ** (-significance - exponent), digits)
    if mantissa >= 10:
        mantissa /= 10
        exponent += 1
    return f"{mantissa:.{digits}f}e{exponent:+03d}"


@helper
def pair_count(counts: np.ndarray, hit: int) -> np.int64:
    """Return how many pairs a hit stands for. This is for kernels; other code has `Pairs.pair_counts`."""
    return np.int64(counts[np.uintp(hit)] if len(counts) else 1)


class PairLists(NamedTuple):
    """Pairs that are yet to be aligned: rows[r] with targets[starts[r]:starts[r + 1]]."""

    rows: np.ndarray
    starts: np.ndarray
    targets: np.ndarray


class Pairs(NamedTuple):
    """Hits in any order. A bundle is one hit that stands for several pairs, and has their mean significance."""

    rows: Int32s
    targets: Int32s
    significances: Float32s
    bits: Float32s  # the bit score; unlike the significance, it does not depend on the library
    counts: Int32s = NO_COUNTS  # how many pairs each hit stands for

    @classmethod
    def join(cls, parts: Sequence["Pairs"]) -> "Pairs":
        """Return the parts one after another."""
        if any(len(part.counts) for part in parts):
            parts = [part._replace(counts=part.pair_counts) for part in parts]
        indices = np.zeros(0, np.int32)
        scores = np.zeros(0, np.float32)
        return cls(*map(np.concatenate, zip(cls(indices, indices, scores, scores), *parts, strict=True)))

    @property
    def pair_counts(self) -> np.ndarray:
        """How many pairs each hit stands for, also where `counts` is left empty."""
        return self.counts if len(self.counts) else np.ones(len(self.rows), np.int32)

    def where(self, chosen: np.ndarray | slice) -> "Pairs":
        """Return the chosen hits."""
        return Pairs(*(column[chosen] if len(column) else column for column in self))

    def mirrored(self) -> "Pairs":
        """Return the same hits, seen from their targets."""
        return self._replace(rows=self.targets, targets=self.rows)


@dataclass(frozen=True, eq=False)
class Hits:
    """The same columns as Pairs, with a row for each protein searched. The order within a row means nothing.

    Targets are numbered library first, then queries: with f library members, query q is target f + q.
    The columns may be on disk, so what goes through all of them goes block by block.
    """

    starts: Int64s  # (rows + 1,)
    targets: Int32s
    significances: Float32s
    bits: Float32s
    counts: Int32s = field(default_factory=NO_COUNTS.copy)

    @classmethod
    def blank(cls, starts: np.ndarray, size: int, with_counts: bool) -> "Hits":
        """Return rows with these starts, and columns of this size that are yet to be filled."""
        counts = allocate(size if with_counts else 0, np.int32)
        return cls(starts, allocate(size, np.int32), allocate(size, np.float32), allocate(size, np.float32), counts)

    @classmethod
    def none(cls, rows: int) -> "Hits":
        """Return so many rows with no hits."""
        return cls.blank(np.zeros(rows + 1, np.int64), 0, with_counts=False)

    def check(self) -> None:
        """Refuse stored hits whose arrays do not fit together."""
        require(self.starts[0] == 0 and (np.diff(self.starts) >= 0).all())
        require(self.starts[-1] == len(self.targets) == len(self.significances) == len(self.bits))
        require(len(self.counts) in (0, len(self)) and self.counts.min(initial=1) > 0)

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    @property
    def columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The targets, significances, bit scores and counts."""
        return self.targets, self.significances, self.bits, self.counts

    @property
    def rows(self) -> np.ndarray:
        """Each hit's row."""
        return np.repeat(np.arange(self.row_count, dtype=np.int32), np.diff(self.starts))

    @property
    def is_bundle(self) -> np.ndarray:
        """Whether each hit stands for several pairs."""
        return self.counts > 1 if len(self.counts) else np.zeros(len(self), bool)

    @property
    def has_bundles(self) -> bool:
        """Whether any hit stands for several pairs."""
        return bool(self.counts.max(initial=1) > 1)

    def row(self, index: int) -> slice:
        """Return where one row's hits are."""
        return slice(self.starts[index], self.starts[index + 1])

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """Return the indices of these rows' hits."""
        return runs(self.starts[rows], self.starts[rows + 1] - self.starts[rows])

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Yield ranges of rows that are small enough to work on at once, each with the range of its hits."""
        for rows in cuts(np.diff(self.starts), HITS_AT_ONCE):
            yield rows, slice(self.starts[rows.start], self.starts[rows.stop])

    def _per_hit_fields(self) -> dict[str, np.ndarray]:
        """Return the arrays that have a value for each hit, by name. An empty `counts` is not among them."""
        arrays = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "starts"}
        return {name: array for name, array in arrays.items() if name != "counts" or len(array)}

    def _blank_like(self, starts: np.ndarray, size: int) -> Self:
        """Return rows with these starts, and with the same columns, of this size and yet to be filled."""
        columns = {name: allocate(size, array.dtype) for name, array in self._per_hit_fields().items()}
        return replace(self, starts=starts, **columns)

    def _fill(self, start: int, source: Self, at: np.ndarray) -> None:
        for name, theirs in source._per_hit_fields().items():
            getattr(self, name)[start : start + len(at)] = theirs[at]

    def take(self, rows: np.ndarray, only: np.ndarray | bool = True) -> Self:
        """Return the chosen rows, in the order given. Those that `only` does not mark are left empty."""
        sizes = (self.starts[rows + 1] - self.starts[rows]) * only
        taken = self._blank_like(offsets(sizes), int(sizes.sum()))
        for some, span in taken.blocks():
            taken._fill(span.start, self, runs(self.starts[rows[some]], sizes[some]))
        return taken

    def where(self, chosen: np.ndarray) -> Self:
        """Return the same rows, with only the hits that the boolean array marks."""
        if chosen.all():
            return self
        kept = self._blank_like(np.zeros_like(self.starts), int(np.count_nonzero(chosen)))
        for rows, span in self.blocks():
            at = span.start + np.flatnonzero(chosen[span])
            start = kept.starts[rows.start]
            ends = slice(rows.start + 1, rows.stop + 1)
            kept.starts[ends] = start + np.searchsorted(at, self.starts[ends])
            kept._fill(start, self, at)
        return kept

    def beside(self, other: Self) -> Self:
        """Return rows that each have their hits here and then those in `other`, which may have more rows."""
        our_starts = np.pad(self.starts, (0, other.row_count - self.row_count), "edge")
        with_counts = self if len(self.counts) else other
        both = with_counts._blank_like(our_starts + other.starts, len(self) + len(other))
        both.counts[:] = 1
        for source, firsts in ((self, both.starts), (other, our_starts[1:] + other.starts[:-1])):
            for rows, span in source.blocks():
                at = runs(firsts[rows], np.diff(source.starts[rows.start : rows.stop + 1]))
                for name, theirs in source._per_hit_fields().items():
                    getattr(both, name)[at] = theirs[span]
        return both

    def in_blocks(self) -> Iterator[tuple[Pairs, slice]]:
        """Yield the hits as pairs, a block at a time, each with its range among the hits."""
        for rows, span in self.blocks():
            row_of = np.repeat(np.arange(rows.start, rows.stop), np.diff(self.starts[rows.start : rows.stop + 1]))
            yield Pairs(row_of, *(column[span] for column in self.columns)), span

    def per_hit(self, function: Callable[[Pairs], np.ndarray], dtype: DTypeLike) -> np.ndarray:
        """Return the function's value for each hit. It is called on one block at a time."""
        values = allocate(len(self), dtype)
        for pairs, span in self.in_blocks():
            values[span] = function(pairs)
        return values

    def pairs(self, first: int = 0) -> Pairs:
        """Return the hits as pairs, with the rows numbered from `first`."""
        return Pairs(self.rows + np.int32(first), *self.columns)

    def strongest(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """Return each row's greatest significance among the marked hits, or minus infinity."""
        best = np.full(self.row_count, -np.inf, np.float32)
        for rows, span in self.blocks():
            filled = rows.start + np.flatnonzero(np.diff(self.starts[rows.start : rows.stop + 1]))
            significances = self.significances[span]
            if chosen is not None:
                significances = np.where(chosen[span], significances, -np.inf)
            best[filled] = np.maximum.reduceat(significances, self.starts[filled] - span.start)
        return best
