"""The paper's other measures, at one set of thresholds: where a rule goes wrong, and how batches change that."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.pairwise import identities
from sclassify_gui.data.choices import Method, Rule
from sclassify_gui.data.library import FOLDS, NO_FAMILY, Library
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.validate.clusters import cluster_counts, cluster_scores
from sclassify_gui.validate.splits import Split, Splitter

BATCH_GROWTH = 4  # each batch size that is tried is this many times the last
PAIRS_PER_FAMILY = 6
IN_BATCHES: tuple[Method, ...] = ("set", "sequential")

# Classifies a split, and gives each query's final group: with u queries, u + k is known family k.
ClassifySplit = Callable[[Split, Method], np.ndarray]


class Outcomes(NamedTuple):
    """Where each test of a protein put it. Under `set` and `sequential` a protein is tested several times."""

    families: np.ndarray  # its true family
    novel: np.ndarray  # that family was withheld
    placed: np.ndarray  # the known family that it ended in, or NO_FAMILY

    @classmethod
    def of(cls, splitter: Splitter, split: Split, cluster_labels: np.ndarray) -> "Outcomes":
        """Return the outcomes of the split's queries that count: the novel ones, and those scored for accuracy."""
        placed = np.where(cluster_labels >= len(cluster_labels), cluster_labels - len(cluster_labels), NO_FAMILY)
        columns = (splitter.library.family_of[split.queries], split.novel, placed)
        return cls(*(column[split.novel | splitter.scored(split)] for column in columns))

    def rates(self, group_of_family: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the accuracy and the mis-classification in each group of families, or NaN where it has no tests."""

        def share(outcome: np.ndarray, among: np.ndarray) -> np.ndarray:
            group = group_of_family[self.families[among]]
            tests = np.bincount(group, minlength=groups)
            return np.bincount(group, outcome[among], groups) / np.where(tests, tests, np.nan)

        return share(self.placed == self.families, ~self.novel), share(self.placed != NO_FAMILY, self.novel)


class InBatches(NamedTuple):
    """How well a method does when the queries come in batches of one size."""

    method: Method
    size: int
    accuracy: float
    misclassification: float  # of a family left out: all but the largest new family of each batch


class Breakdown(NamedTuple):
    """One rule's outcomes by method, its rates by size of batch, and the quality of its clusters."""

    rule: Rule
    outcomes: dict[Method, Outcomes]
    in_batches: list[InBatches]
    pairwise: dict[str, float]  # of the pooled `single` folds, with each unassigned protein on its own


def _in_batches(splitter: Splitter, classify: ClassifySplit, method: Method, size: int) -> InBatches:
    """Return the rates for batches of this size, with the queries' families present and then withheld."""
    present = splitter.by_fold(size)
    outcomes = Outcomes.of(splitter, present, classify(present, method))
    accuracy = np.count_nonzero(outcomes.placed == outcomes.families) / (len(outcomes.placed) or np.nan)

    withheld = splitter.by_family(size)
    cluster_labels = classify(withheld, method)
    is_new = cluster_labels < len(cluster_labels)
    new_family_sizes = np.bincount(cluster_labels)[cluster_labels] * is_new
    _, batch_of = np.unique(withheld.batch_of, return_inverse=True)
    largest = np.zeros(batch_of.max() + 1)
    np.maximum.at(largest, batch_of, new_family_sizes)
    return InBatches(method, size, accuracy, 1 - largest.sum() / len(cluster_labels))


def break_down(
    splitter: Splitter, rule: Rule, methods: list[Method], classify: ClassifySplit, monitor: Monitor
) -> Breakdown:
    """Return the breakdown of a rule, which `classify` applies at fixed thresholds."""
    outcomes = {}
    for method in methods:
        parts = [Outcomes.of(splitter, split, classify(split, method)) for split in splitter.for_curves(method)]
        outcomes[method] = Outcomes(*map(np.concatenate, zip(*parts, strict=True)))
    largest = max(len(splitter.tested) // FOLDS, 1)
    sizes = [size for size in (BATCH_GROWTH**power for power in range(12)) if size < BATCH_GROWTH * largest]
    plan = [(method, size) for method in IN_BATCHES for size in sizes]
    in_batches = []
    for planned in plan:
        in_batches.append(_in_batches(splitter, classify, *planned))
        monitor.report("Trying batches of each size", len(in_batches) / len(plan))
    cluster_labels = classify(splitter.by_fold(), "single")
    families = splitter.library.family_of[splitter.tested]
    scores = cluster_scores(cluster_counts(families, cluster_labels, np.ones(len(cluster_labels), bool)))
    return Breakdown(rule, outcomes, in_batches, {name: float(score) for name, score in scores.items()})


def family_identities(library: Library, families: np.ndarray, monitor: Monitor) -> np.ndarray:
    """Return, for each of the library's families, the mean identity over a few pairs of its members.

    It is NaN for a family that is not among `families`, and for a family of one.
    """
    # The first few members of a family are each paired with the one before, in a ring.
    rings = [members[:PAIRS_PER_FAMILY] for members in map(library.members.__getitem__, families) if len(members) > 1]
    none = np.zeros(0, np.int64)
    ones = np.concatenate([none, *rings])
    others = np.concatenate([none, *(np.roll(ring, 1) for ring in rings)])
    pairs = np.bincount(library.family_of[ones], minlength=len(library.families))
    totals = np.bincount(library.family_of[ones], identities(library.proteins, ones, others, monitor), len(pairs))
    return totals / np.where(pairs, pairs, np.nan)
