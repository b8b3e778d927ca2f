"""Ways to withhold library proteins and classify them against the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import stable_hashes
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import FOLDS, Library, folds_of

THIRDS = 3  # the curves of `set` and `sequential` withhold a third of the families at a time
PARTS = 5  # a family is scored by coefficients fitted to the other parts
ENOUGH_TESTS = 5_000  # rotation stops once about this many proteins have been tested with their family present


class Split(NamedTuple):
    """Library proteins as queries, in many batches. These cannot affect each other, as no hit runs between them."""

    queries: np.ndarray  # library proteins, in content order
    batch_of: np.ndarray  # per query
    novel: np.ndarray  # the query's whole family is hidden from it
    sides: np.ndarray  # per library protein; a query sees none of its own side
    withheld: np.ndarray | None = None  # per family, where some are hidden from every query


@dataclass(frozen=True, eq=False)
class Splitter:
    """Makes the splits of one library, and gives the hits that each leaves in view."""

    library: Library
    hits: Hits  # a row for each library protein, filled for the tested ones
    tested: np.ndarray  # library proteins, in content order
    seed: int = 0

    @cached_property
    def folds(self) -> np.ndarray:
        """Each member's fold of cross-validation."""
        return folds_of(self.library, self.seed)

    @cached_property
    def _rank(self) -> np.ndarray:
        """Each family's rank by size. Dealing them out in this order gives each share about as many proteins."""
        keys = stable_hashes((name.encode() for name in self.library.families), self.seed)
        return np.argsort(np.lexsort((keys, self.library.sizes)))

    @property
    def thirds(self) -> np.ndarray:
        """The third that each family is in."""
        return self._rank % THIRDS

    @property
    def parts(self) -> np.ndarray:
        """The part that each family is in."""
        return self._rank % PARTS

    def _side_by_side(self, sides: np.ndarray, batch_size: int, novel: bool) -> Split:
        """Return a split of all the tested proteins, in which those of each side are cut into batches."""
        side_of = sides[self.tested].astype(np.int64)
        rank_in_side = np.argsort(np.argsort(side_of, kind="stable")) - np.searchsorted(np.sort(side_of), side_of)
        batch_of = rank_in_side // batch_size * (side_of.max() + 1) + side_of
        return Split(self.tested, batch_of, np.full(len(side_of), novel), sides)

    def by_fold(self, batch_size: int = 1) -> Split:
        """Return the split in which each fold is left out and cut into batches."""
        return self._side_by_side(self.folds, batch_size, novel=False)

    def by_family(self, batch_size: int = 1) -> Split:
        """Return the split in which each family is left out and cut into batches."""
        return self._side_by_side(self.library.family_of, batch_size, novel=True)

    def _third_and_fold(self, third: int, fold: int) -> Split:
        """Return the split whose one batch is a third of the families, and one fold of the others."""
        withheld = self.thirds == third
        hidden = withheld[self.library.family_of] | (self.folds == fold)
        queries = self.tested[hidden[self.tested]]
        return Split(queries, np.zeros_like(queries), withheld[self.library.family_of[queries]], hidden, withheld)

    def for_curves(self, method: Method) -> list[Split]:
        """Return the splits that a method's curves are drawn from."""
        if method == "single":
            return [self.by_fold(), self.by_family()]
        turns = min(FOLDS, -(-ENOUGH_TESTS * FOLDS // (2 * len(self.tested))))
        return [self._third_and_fold(turn % THIRDS, turn % FOLDS) for turn in range(THIRDS * turns)]

    def scored(self, split: Split) -> np.ndarray:
        """Tell which queries count towards accuracy. Novel ones do not, and a family of one can never be right."""
        return ~split.novel & (self.library.sizes[self.library.family_of[split.queries]] > 1)

    def visible_hits(self, split: Split) -> Hits:
        """Return the hits as a search of the split would give them: a row per query, and library targets first."""
        hits = self.hits.take(split.queries)
        query_of = np.full(self.library.member_count, -1, np.int32)
        query_of[split.queries] = np.arange(len(split.queries))
        rows = hits.rows
        target_query = query_of[hits.targets]
        hidden = split.sides[hits.targets] == split.sides[split.queries][rows]
        together = (target_query >= 0) & (split.batch_of[target_query] == split.batch_of[rows])
        targets = np.where(hidden, target_query + np.int32(self.library.member_count), hits.targets)
        return replace(hits, targets=targets).where(~hidden | together)
