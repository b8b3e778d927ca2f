"""Accuracy and mis-classification at every cutoff, from one search of the library against itself."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.links import HIDDEN
from sclassify_gui.classify.rules import Batch, run
from sclassify_gui.evaluate.clusters import cluster_counts, cluster_scores
from sclassify_gui.model.choices import Method
from sclassify_gui.model.curves import CUTOFFS, Curves
from sclassify_gui.model.hits import Hits, threshold_for
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.proteins import Library, stable_hashes

FOLDS = 10
THIRDS = 3
ENOUGH_TESTS = 5_000  # rotation stops once about this many proteins have been tested with their family present


class Rate(NamedTuple):
    """Per family: the tests made, and (cutoffs, families) those that came out one way."""

    tests: np.ndarray
    outcomes: np.ndarray

    @classmethod
    def total(cls, rates: Sequence["Rate"]) -> "Rate":
        return cls(*(np.sum(parts, axis=0) for parts in zip(*rates, strict=True)))

    def with_error(self) -> tuple[np.ndarray, np.ndarray]:
        """Relatives succeed or fail together, so the standard error takes families as its units."""
        total = self.tests.sum() or np.nan
        rate = self.outcomes.sum(axis=1) / total
        residuals = self.outcomes - rate[:, None] * self.tests
        return rate, np.sqrt((residuals**2).sum(axis=1)) / total


class Round(NamedTuple):
    right: Rate
    misplaced: Rate
    clusters: np.ndarray  # (cutoffs, counts)


@dataclass(frozen=True, eq=False)
class CrossValidation:
    library: Library
    hits: Hits  # a row for each library protein, filled for the tested ones
    tested: np.ndarray
    seed: int = 0
    max_identity: float | None = None
    redundancy: float = 0.0

    @cached_property
    def _folds(self) -> np.ndarray:
        return np.array([zlib.crc32(id_.encode(), self.seed) % FOLDS for id_ in self.library.proteins.ids])

    @cached_property
    def _thirds(self) -> np.ndarray:
        """Families are dealt out by size, so that the thirds hold about as many proteins each."""
        keys = stable_hashes((name.encode() for name in self.library.families), self.seed)
        rank = np.argsort(np.lexsort((keys, self.library.sizes)))
        return rank[self.library.family_of] % THIRDS

    def _by_family(self, proteins: np.ndarray) -> np.ndarray:
        return np.bincount(self.library.family_of[proteins], minlength=len(self.library.families))

    def _round(self, method: Method, fold: int, third: int | None) -> Round:
        """Classify one fold, with one third of the families if given, against all the rest."""
        library = self.library
        withheld = self._thirds == third
        hidden = withheld | (self._folds == fold)
        queries = self.tested[hidden[self.tested]]
        family, novel = library.family_of[queries], withheld[queries]
        scored = ~novel & (library.sizes[family] > 1)
        batch = Batch.of(self.hits, queries, 0, np.where(hidden, HIDDEN, library.family_of), library.sizes)
        right, misplaced, clusters = [], [], []
        for cutoff in CUTOFFS:
            homes = run(batch, method, cutoff).homes
            in_known = homes >= len(queries)
            right.append(self._by_family(queries[scored & (homes == len(queries) + family)]))
            misplaced.append(self._by_family(queries[novel & in_known]))
            # A novel protein in a known family is cut off from its relatives, which costs recall.
            clusters.append(cluster_counts(family, np.where(in_known, np.arange(len(queries)), homes), novel))
        return Round(
            Rate(self._by_family(queries[scored]), np.array(right)),
            Rate(self._by_family(queries[novel]), np.array(misplaced)),
            np.array(clusters),
        )

    def _misplaced_alone(self) -> Rate:
        """With its family left out, a protein on its own is placed as soon as any pair counts."""
        pairs, family_of = self.hits.pairs(), self.library.family_of
        nearest = self.hits.strongest(family_of[pairs.rows] != family_of[pairs.targets])[self.tested]
        placed = [self._by_family(self.tested[nearest > threshold_for(cutoff)]) for cutoff in CUTOFFS]
        return Rate(self._by_family(self.tested), np.array(placed))

    def curves(self, method: Method, monitor: Monitor) -> Curves:
        plan: list[tuple[int, int | None]] = [(fold, None) for fold in range(FOLDS)]
        if method != "single":
            turns = min(FOLDS, -(-ENOUGH_TESTS * FOLDS // (2 * len(self.tested))))
            plan = [(turn % FOLDS, turn % THIRDS) for turn in range(THIRDS * turns)]
        rounds = []
        for done in monitor.map(lambda planned: self._round(method, *planned), plan):
            rounds.append(done)
            monitor.report("Drawing curves", len(rounds) / len(plan))

        rights, misplacements, clusters = zip(*rounds, strict=True)
        right, misplaced = Rate.total(rights), Rate.total(misplacements)
        if method == "single":
            misplaced = self._misplaced_alone()
        accuracy, accuracy_error = right.with_error()
        misclassification, misclassification_error = misplaced.with_error()
        families = self.library.family_of[self.tested]
        return Curves(
            method=method,
            rule="average",
            accuracy=accuracy,
            misclassification=misclassification,
            accuracy_error=accuracy_error,
            misclassification_error=misclassification_error,
            rebuilt={} if method == "single" else cluster_scores(np.sum(clusters, axis=0)),
            library_size=len(self.library),
            tested=len(self.tested),
            tested_families=len(np.unique(families)),
            singletons=int(np.count_nonzero(self.library.sizes[families] == 1)),
            max_identity=self.max_identity,
            redundancy=self.redundancy,
        )
