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
    """The counts behind a rate, for each tested family."""

    tests: np.ndarray  # (families,)
    outcomes: np.ndarray  # (cutoffs, families): the tests that came out the way that is counted

    @classmethod
    def total(cls, rates: Sequence["Rate"]) -> "Rate":
        """Return the counts added up."""
        return cls(*(np.sum(parts, axis=0) for parts in zip(*rates, strict=True)))

    def with_error(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rate at each cutoff, and its standard error.

        Relatives succeed or fail together, so the standard error takes families as its units.
        """
        total = self.tests.sum() or np.nan
        rate = self.outcomes.sum(axis=1) / total
        residuals = self.outcomes - rate[:, None] * self.tests
        return rate, np.sqrt((residuals**2).sum(axis=1)) / total


class SplitCounts(NamedTuple):
    """What one split adds to the curves."""

    right: Rate
    misplaced: Rate
    clusters: np.ndarray  # (cutoffs, counts)


def published_placer(splitter: Splitter, split: Split, method: Method) -> Placer:
    """Return a function that classifies the split by the published rule at any cutoff."""
    batch = Batch.of(splitter.visible_hits(split), np.arange(len(split.queries)), splitter.library)
    return lambda cutoff: run(batch, method, cutoff).cluster_labels


def rebuilt_counts(family: np.ndarray, novel: np.ndarray, cluster_labels: np.ndarray) -> np.ndarray:
    """Return the `cluster_counts` of the novel queries, which show how well their families were rebuilt.

    One that was put in a known family is cut off from its relatives, which costs recall.
    """
    queries = len(cluster_labels)
    clusters = np.where(cluster_labels >= queries, np.arange(queries), cluster_labels)
    return cluster_counts(family, clusters, novel)


def _count_split(splitter: Splitter, split: Split, place: Placer) -> SplitCounts:
    """Classify a split at each of CUTOFFS, and count the outcomes."""
    family = splitter.library.family_of[split.queries]
    scored = splitter.scored(split)
    tested = np.unique(splitter.library.family_of[splitter.tested])
    among_tested = np.searchsorted(tested, family)

    def by_family(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(among_tested[chosen], minlength=len(tested))

    right = []
    misplaced = []
    clusters = []
    for cluster_labels in map(place, CUTOFFS.tolist()):
        right.append(by_family(scored & (cluster_labels == len(cluster_labels) + family)))
        misplaced.append(by_family(split.novel & (cluster_labels >= len(cluster_labels))))
        clusters.append(rebuilt_counts(family, split.novel, cluster_labels))
    return SplitCounts(
        right=Rate(by_family(scored), np.array(right)),
        misplaced=Rate(by_family(split.novel), np.array(misplaced)),
        clusters=np.array(clusters),
    )


def draw_curves(
    splitter: Splitter, method: Method, rule: Rule, placer: Callable[[int, Split], Placer], monitor: Monitor
) -> Curves:
    """Return a rule's curves over all the method's splits. `placer` is given the number of each, and the split."""
    splits = splitter.for_curves(method)
    counts = []
    for done in monitor.map(lambda item: _count_split(splitter, item[1], placer(*item)), enumerate(splits)):
        counts.append(done)
        monitor.report("Drawing curves", len(counts) / len(splits))
    rights, misplacements, clusters = zip(*counts, strict=True)
    accuracy, accuracy_error = Rate.total(rights).with_error()
    misclassification, misclassification_error = Rate.total(misplacements).with_error()
    library = splitter.library
    families = splitter.library.family_of[splitter.tested]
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
