"""The paper's other measures, at one set of limits: where a rule goes wrong, and how batches change that."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.pairwise import identities
from sclassify_gui.data.choices import Method, Rule
from sclassify_gui.data.library import FOLDS, NO_FAMILY, Library
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.validate.clusters import cluster_counts, cluster_scores
from sclassify_gui.validate.splits import Split, Splitter

BATCH_GROWTH = 4
PAIRS_PER_FAMILY = 6
IN_BATCHES: tuple[Method, ...] = ("set", "sequential")

# Each query's final group: with u queries, u + k is known family k.
Place = Callable[[Split, Method], np.ndarray]


class Outcomes(NamedTuple):
    """One item per test of a protein. Under `set` and `sequential` a protein is tested several times."""

    families: np.ndarray
    novel: np.ndarray
    placed: np.ndarray  # the known family that it ended in, or NO_FAMILY

    @classmethod
    def of(cls, splitter: Splitter, split: Split, cluster_labels: np.ndarray) -> "Outcomes":
        placed = np.where(cluster_labels >= len(cluster_labels), cluster_labels - len(cluster_labels), NO_FAMILY)
        columns = (splitter.library.family_of[split.queries], split.novel, placed)
        return cls(*(column[split.novel | splitter.scored(split)] for column in columns))

    def rates(self, group_of_family: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
        """Accuracy and mis-classification in each group of families."""

        def share(outcome: np.ndarray, among: np.ndarray) -> np.ndarray:
            group = group_of_family[self.families[among]]
            tests = np.bincount(group, minlength=groups)
            return np.bincount(group, outcome[among], groups) / np.where(tests, tests, np.nan)

        return share(self.placed == self.families, ~self.novel), share(self.placed != NO_FAMILY, self.novel)


class InBatches(NamedTuple):
    method: Method
    size: int
    accuracy: float
    misclassification: float  # of a family left out: all but the largest new family of each batch


class Breakdown(NamedTuple):
    rule: Rule
    fates: dict[Method, Outcomes]
    in_batches: list[InBatches]
    pairwise: dict[str, float]  # of the pooled `single` folds, with each unassigned protein on its own


def _in_batches(splitter: Splitter, place: Place, method: Method, size: int) -> InBatches:
    present, absent = splitter.by_fold(size), splitter.by_family(size)
    fates = Outcomes.of(splitter, present, place(present, method))
    cluster_labels, batch_of = place(absent, method), np.unique(absent.batch_of, return_inverse=True)[1]
    largest = np.zeros(batch_of.max() + 1)
    np.maximum.at(
        largest, batch_of, np.bincount(cluster_labels)[cluster_labels] * (cluster_labels < len(cluster_labels))
    )
    accuracy = np.count_nonzero(fates.placed == fates.families) / (len(fates.placed) or np.nan)
    return InBatches(method, size, accuracy, 1 - largest.sum() / len(cluster_labels))


def break_down(splitter: Splitter, rule: Rule, methods: list[Method], place: Place, monitor: Monitor) -> Breakdown:
    fates = {}
    for method in methods:
        parts = [Outcomes.of(splitter, split, place(split, method)) for split in splitter.for_curves(method)]
        fates[method] = Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
    largest = max(len(splitter.tested) // FOLDS, 1)
    sizes = [size for size in (BATCH_GROWTH**power for power in range(12)) if size < BATCH_GROWTH * largest]
    plan, in_batches = [(method, size) for method in IN_BATCHES for size in sizes], []
    for planned in plan:
        in_batches.append(_in_batches(splitter, place, *planned))
        monitor.report("Trying batches of each size", len(in_batches) / len(plan))
    cluster_labels, families = place(splitter.by_fold(), "single"), splitter.library.family_of[splitter.tested]
    scores = cluster_scores(cluster_counts(families, cluster_labels, np.ones(len(cluster_labels), bool)))
    return Breakdown(rule, fates, in_batches, {name: float(score) for name, score in scores.items()})


def family_identities(library: Library, families: np.ndarray, monitor: Monitor) -> np.ndarray:
    """The mean over a few pairs of members, for these families. It is NaN for the others, and for a family of one."""
    rings = [members[:PAIRS_PER_FAMILY] for members in map(library.members.__getitem__, families) if len(members) > 1]
    none = np.zeros(0, np.int64)
    ones, others = np.concatenate([none, *rings]), np.concatenate([none, *(np.roll(ring, 1) for ring in rings)])
    pairs = np.bincount(library.family_of[ones], minlength=len(library.families))
    totals = np.bincount(library.family_of[ones], identities(library.proteins, ones, others, monitor), len(pairs))
    return totals / np.where(pairs, pairs, np.nan)
