"""Search results. A hit's strength is -log10 of its e-value."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from sclassify_gui.model.proteins import cuts, offsets, runs
from sclassify_gui.model.room import room

LOOSEST_CUTOFF = 10.0  # hits are kept up to this e-value, so that the cutoff can move with no new search
TIGHTEST_CUTOFF = 1e-300
MAX_HITS = 500_000_000
HITS_AT_ONCE = 2_000_000
LARGE_FAMILY = 2_000  # a protein's hits in a family of more than this many are bundled
KEPT_APART = 25  # all but its best so many
ROUND_CUTOFFS = [float(f"{digit}e{power}") for power in range(-300, 1) for digit in range(1, 10)] + [LOOSEST_CUTOFF]

_STEPS = 2.0**20


def as_strengths(values: ArrayLike) -> np.ndarray:
    """Round to a binary grid, on which float64 sums are exact and so the same in any order."""
    return (np.round(np.asarray(values, np.float64) * _STEPS) / _STEPS).astype(np.float32)


def threshold_for(cutoff: float) -> float:
    """A pair counts when its strength is above this."""
    return float(as_strengths(-math.log10(cutoff)))


def evalue_text(strength: float, digits: int = 2) -> str:
    """The e-value in scientific notation, also where a float would underflow."""
    exponent = math.floor(-strength)
    mantissa = round(10 ** (-strength - exponent), digits)
    if mantissa >= 10:
        mantissa, exponent = mantissa / 10, exponent + 1
    return f"{mantissa:.{digits}f}e{exponent:+03d}"


def pairs_in(bits: np.ndarray) -> np.ndarray:
    """How many pairs each hit stands for. A bundle has minus their number in place of a bit score."""
    return np.maximum(-bits, 1)


class Lists(NamedTuple):
    """Pairs that are yet to be aligned: rows[r] with targets[starts[r]:starts[r + 1]]."""

    rows: np.ndarray
    starts: np.ndarray
    targets: np.ndarray


class Pairs(NamedTuple):
    """Hits in any order, while they are being gathered."""

    rows: np.ndarray  # int32
    targets: np.ndarray  # int32
    strengths: np.ndarray  # float32
    bits: np.ndarray  # float32, the bit score; unlike the strength it does not depend on the library

    @classmethod
    def join(cls, parts: Sequence["Pairs"]) -> "Pairs":
        index, score = np.zeros(0, np.int32), np.zeros(0, np.float32)
        return cls(*map(np.concatenate, zip(cls(index, index, score, score), *parts, strict=True)))

    def where(self, chosen: np.ndarray | slice) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))

    def mirrored(self) -> "Pairs":
        return self._replace(rows=self.targets, targets=self.rows)


@dataclass(frozen=True, eq=False)
class Hits:
    """One row per protein searched. The order within a row means nothing.

    Targets are numbered library first, then queries: with f library proteins, query q is target f + q.
    The columns may be on disk, so what goes through all of them goes block by block.
    """

    starts: np.ndarray  # int64 (rows + 1,)
    targets: np.ndarray
    strengths: np.ndarray
    bits: np.ndarray

    def __len__(self) -> int:
        return len(self.targets)

    def row(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index + 1])

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """The indices of these rows' hits."""
        return runs(self.starts[rows], self.starts[rows + 1] - self.starts[rows])

    @classmethod
    def blank(cls, starts: np.ndarray, size: int | None = None) -> "Hits":
        return cls(starts, *(room(starts[-1] if size is None else size, kind) for kind in ("i4", "f4", "f4")))

    @property
    def columns(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.targets, self.strengths, self.bits

    @property
    def has_bundles(self) -> bool:
        return bool(self.bits.min(initial=0) < 0)

    def blocks(self) -> Iterator[tuple[slice, slice]]:
        """Runs of rows, with their hits."""
        for rows in cuts(np.diff(self.starts), HITS_AT_ONCE):
            yield rows, slice(self.starts[rows.start], self.starts[rows.stop])

    def _fill(self, start: int, source: "Hits", at: np.ndarray) -> None:
        for ours, theirs in zip(self.columns, source.columns, strict=True):
            ours[start : start + len(at)] = theirs[at]

    def take(self, rows: np.ndarray) -> "Hits":
        taken = Hits.blank(offsets(self.starts[rows + 1] - self.starts[rows]))
        for some, span in taken.blocks():
            taken._fill(span.start, self, self.of_rows(rows[some]))
        return taken

    def per_hit(self, function: Callable[[Pairs], np.ndarray], dtype: DTypeLike) -> np.ndarray:
        values = room(len(self), dtype)
        for rows, span in self.blocks():
            of_each = np.repeat(np.arange(rows.start, rows.stop), np.diff(self.starts[rows.start : rows.stop + 1]))
            values[span] = function(Pairs(of_each, *(column[span] for column in self.columns)))
        return values

    @property
    def rows(self) -> np.ndarray:
        """Each hit's row."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def pairs(self, first: int = 0) -> Pairs:
        """With the rows numbered from `first`."""
        return Pairs(self.rows + np.int32(first), self.targets, self.strengths, self.bits)

    def where(self, chosen: np.ndarray) -> "Hits":
        """Only the hits that the boolean array marks."""
        if chosen.all():
            return self
        kept = Hits.blank(np.zeros_like(self.starts), int(np.count_nonzero(chosen)))
        for rows, span in self.blocks():
            at, start = span.start + np.flatnonzero(chosen[span]), kept.starts[rows.start]
            ends = slice(rows.start + 1, rows.stop + 1)
            kept.starts[ends] = start + np.searchsorted(at, self.starts[ends])
            kept._fill(start, self, at)
        return kept

    def strongest(self, chosen: np.ndarray | None = None) -> np.ndarray:
        """Per row, the greatest strength among the marked hits, or minus infinity."""
        best = np.full(len(self.starts) - 1, -np.inf, np.float32)
        for rows, span in self.blocks():
            filled = rows.start + np.flatnonzero(np.diff(self.starts[rows.start : rows.stop + 1]))
            strengths = (
                self.strengths[span] if chosen is None else np.where(chosen[span], self.strengths[span], -np.inf)
            )
            best[filled] = np.maximum.reduceat(strengths, self.starts[filled] - span.start)
        return best
