"""Ways to withhold library proteins and classify them against the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import stable_hashes
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import FOLDS, Library, folds_of

THIRDS = 3
PARTS = 5  # a family is scored by coefficients fitted to the other parts
ENOUGH_TESTS = 5_000  # rotation stops once about this many proteins have been tested with their family present


class Split(NamedTuple):
    """Many batches at once. They cannot affect each other, because no hit runs between them."""

    queries: np.ndarray  # library proteins, in content order
    batch_of: np.ndarray
    novel: np.ndarray  # the query's whole family is hidden from it
    sides: np.ndarray  # per library protein; a query sees none of its own side
    withheld: np.ndarray | None = None  # per family, where some are hidden from every query


@dataclass(frozen=True, eq=False)
class Splitter:
    library: Library
    hits: Hits  # a row for each library protein, filled for the tested ones
    tested: np.ndarray
    seed: int = 0

    @cached_property
    def folds(self) -> np.ndarray:
        return folds_of(self.library, self.seed)

    @cached_property
    def _rank(self) -> np.ndarray:
        """Families are dealt out by size, so that each heap holds about as many proteins."""
        keys = stable_hashes((name.encode() for name in self.library.families), self.seed)
        return np.argsort(np.lexsort((keys, self.library.sizes)))

    @property
    def thirds(self) -> np.ndarray:
        return self._rank % THIRDS

    @property
    def parts(self) -> np.ndarray:
        return self._rank % PARTS

    def _side_by_side(self, sides: np.ndarray, batch_size: int, novel: bool) -> Split:
        own = sides[self.tested].astype(np.int64)
        place = np.argsort(np.argsort(own, kind="stable")) - np.searchsorted(np.sort(own), own)
        return Split(self.tested, place // batch_size * (own.max() + 1) + own, np.full(len(own), novel), sides)

    def by_fold(self, batch_size: int = 1) -> Split:
        """Each fold left out, and cut into batches."""
        return self._side_by_side(self.folds, batch_size, novel=False)

    def by_family(self, batch_size: int = 1) -> Split:
        """Each family left out, and cut into batches."""
        return self._side_by_side(self.library.family_of, batch_size, novel=True)

    def _third_and_fold(self, third: int, fold: int) -> Split:
        withheld = self.thirds == third
        hidden = withheld[self.library.family_of] | (self.folds == fold)
        queries = self.tested[hidden[self.tested]]
        return Split(queries, np.zeros_like(queries), withheld[self.library.family_of[queries]], hidden, withheld)

    def for_curves(self, method: Method) -> list[Split]:
        if method == "single":
            return [self.by_fold(), self.by_family()]
        turns = min(FOLDS, -(-ENOUGH_TESTS * FOLDS // (2 * len(self.tested))))
        return [self._third_and_fold(turn % THIRDS, turn % FOLDS) for turn in range(THIRDS * turns)]

    def scored(self, split: Split) -> np.ndarray:
        """The queries that count towards accuracy. A family of one can never be right."""
        return ~split.novel & (self.library.sizes[self.library.family_of[split.queries]] > 1)

    def visible_hits(self, split: Split) -> Hits:
        """As a search of the split would give them: a row per query, and targets numbered library first."""
        hits, place = self.hits.take(split.queries), np.full(self.library.member_count, -1, np.int32)
        place[split.queries] = np.arange(len(split.queries))
        rows, other = hits.rows, place[hits.targets]
        hidden = split.sides[hits.targets] == split.sides[split.queries][rows]
        together = (other >= 0) & (split.batch_of[other] == split.batch_of[rows])
        targets = np.where(hidden, other + np.int32(self.library.member_count), hits.targets)
        return replace(hits, targets=targets).where(~hidden | together)
