"""Accuracy and mis-classification at every cutoff, from one search of the library against itself."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.average import Batch, run
from sclassify_gui.data.choices import Method, Rule
from sclassify_gui.data.curves import CUTOFFS, Curves
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.validate.clusters import cluster_counts, cluster_scores
from sclassify_gui.validate.splits import Split, Splitter

# Gives each query's final group at a cutoff: with u queries, u + k is known family k.
Placer = Callable[[float], np.ndarray]


class Rate(NamedTuple):
    """Per tested family: the tests made, and (cutoffs, families) those that came out one way."""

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


def published_placer(splitter: Splitter, split: Split, method: Method) -> Placer:
    batch = Batch.of(splitter.visible_hits(split), np.arange(len(split.queries)), splitter.library)
    return lambda cutoff: run(batch, method, cutoff).cluster_labels


def rebuilt_counts(family: np.ndarray, novel: np.ndarray, cluster_labels: np.ndarray) -> np.ndarray:
    """A novel protein in a known family is cut off from its relatives, which costs recall."""
    return cluster_counts(
        family, np.where(cluster_labels >= len(cluster_labels), np.arange(len(cluster_labels)), cluster_labels), novel
    )


def _round(splitter: Splitter, split: Split, place: Placer) -> Round:
    family, scored = splitter.library.family_of[split.queries], splitter.scored(split)
    tested = np.unique(splitter.library.family_of[splitter.tested])
    among_tested = np.searchsorted(tested, family)

    def by_family(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(among_tested[chosen], minlength=len(tested))

    right, misplaced, clusters = [], [], []
    for cluster_labels in map(place, CUTOFFS.tolist()):
        right.append(by_family(scored & (cluster_labels == len(cluster_labels) + family)))
        misplaced.append(by_family(split.novel & (cluster_labels >= len(cluster_labels))))
        clusters.append(rebuilt_counts(family, split.novel, cluster_labels))
    return Round(
        Rate(by_family(scored), np.array(right)), Rate(by_family(split.novel), np.array(misplaced)), np.array(clusters)
    )


def draw_curves(
    splitter: Splitter, method: Method, rule: Rule, placer: Callable[[int, Split], Placer], monitor: Monitor
) -> Curves:
    """`placer` is given each of the method's splits, with its number."""
    splits, rounds = splitter.for_curves(method), []
    for done in monitor.map(lambda item: _round(splitter, item[1], placer(*item)), enumerate(splits)):
        rounds.append(done)
        monitor.report("Drawing curves", len(rounds) / len(splits))
    rights, misplacements, clusters = zip(*rounds, strict=True)
    accuracy, accuracy_error = Rate.total(rights).with_error()
    misclassification, misclassification_error = Rate.total(misplacements).with_error()
    library, families = splitter.library, splitter.library.family_of[splitter.tested]
    return Curves(
        method=method,
        rule=rule,
        accuracy=accuracy,
        misclassification=misclassification,
        accuracy_error=accuracy_error,
        misclassification_error=misclassification_error,
        rebuilt={} if method == "single" else cluster_scores(np.sum(clusters, axis=0)),
        library_size=library.member_count,
        tested=len(families),
        tested_families=len(np.unique(families)),
        singletons=int(np.count_nonzero(library.sizes[families] == 1)),
    )
