"""Search results. A hit's strength is -log10 of its e-value."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sclassify_gui.model.proteins import offsets, runs

LOOSEST_CUTOFF = 10.0  # hits are kept up to this e-value, so that the cutoff can move with no new search
TIGHTEST_CUTOFF = 1e-300
MAX_HITS = 200_000_000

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

    def where(self, chosen: np.ndarray) -> "Pairs":
        return Pairs(*(column[chosen] for column in self))

    def mirrored(self) -> "Pairs":
        return self._replace(rows=self.targets, targets=self.rows)


@dataclass(frozen=True, eq=False)
class Hits:
    """One row per protein searched. The order within a row means nothing.

    Targets are numbered library first, then queries: with f library proteins, query q is target f + q.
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

    def take(self, rows: np.ndarray) -> "Hits":
        at, starts = self.of_rows(rows), offsets(self.starts[rows + 1] - self.starts[rows])
        return Hits(starts, self.targets[at], self.strengths[at], self.bits[at])

    @property
    def rows(self) -> np.ndarray:
        """Each hit's row."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    def pairs(self, first: int = 0) -> Pairs:
        """With the rows numbered from `first`."""
        return Pairs(self.rows + np.int32(first), self.targets, self.strengths, self.bits)

    def where(self, chosen: np.ndarray) -> "Hits":
        """Only the hits that the boolean array marks."""
        kept = np.flatnonzero(chosen)
        starts = np.searchsorted(kept, self.starts)
        return Hits(starts, self.targets[kept], self.strengths[kept], self.bits[kept])

    def strongest(self, chosen: np.ndarray) -> np.ndarray:
        """Per row, the greatest strength among the marked hits, or minus infinity."""
        best = np.full(len(self.starts) - 1, -np.inf, np.float32)
        filled = np.flatnonzero(np.diff(self.starts))
        best[filled] = np.maximum.reduceat(np.where(chosen, self.strengths, -np.inf), self.starts[filled])
        return best
