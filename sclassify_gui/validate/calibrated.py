"""Learn the calibrated rule from a library, and test it there with coefficients that never saw the family."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.calibrated import Proposals, leading_segments, merge_confidences, passes
from sclassify_gui.classify.cutting import cut
from sclassify_gui.classify.features import predictions_from
from sclassify_gui.classify.prior_shift import Odds
from sclassify_gui.classify.weights import Weights, shipped_weights
from sclassify_gui.data.annotation import cluster_labels_after
from sclassify_gui.data.choices import Method
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.data.models import Calibration, OutOfFoldPredictions
from sclassify_gui.data.settings import Thresholds
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.validate.curves import Placer, draw_curves
from sclassify_gui.validate.fitting import NO_PART, RuleFitter, fit_direct
from sclassify_gui.validate.held_out import HeldOutSet, HeldOutSets
from sclassify_gui.validate.splits import PARTS, Split

EACH_PART_THEN_ALL = (*range(PARTS), NO_PART)


class HeldOutPredictions(NamedTuple):
    """A held-out set with the rule's answers, one for each query and each merge."""

    held_out: HeldOutSet
    families: np.ndarray  # the family proposed for each query
    odds: Odds
    merge_confidences: np.ndarray

    @classmethod
    def of(
        cls, held_out: HeldOutSet, predictions: list[FamilyProbabilities], method: Method, by_part: list[Weights]
    ) -> "HeldOutPredictions":
        """Return the answers, each from the coefficients that were fitted without the part that its family is in.

        `predictions` and `by_part` have an item for each of the PARTS.
        """
        count = len(held_out.families)
        tree = held_out.tree
        families = np.empty(count, np.int64)
        odds = np.empty((3, count))
        merging = np.empty(len(tree.into))
        for part, weights in enumerate(by_part[:PARTS]):
            proposals = Proposals.of(predictions[part], held_out.voters, method, weights)
            in_part = held_out.parts == part
            # Any accepted region mis-classifies a novel protein, so its likeliest one stands for it.
            accepted = (proposals.odds.right >= 0.5) & ~held_out.novel[proposals.segments.proteins]
            rows = leading_segments(proposals, accepted)[in_part]
            families[in_part] = proposals.families[rows]
            odds[:, in_part] = proposals.odds.where(rows)
            merging[in_part[tree.joined]] = merge_confidences(tree, weights)[in_part[tree.joined]]
        return cls(held_out, families, Odds(*odds), merging)

    def out_of_fold(self) -> OutOfFoldPredictions:
        """Return the answers for the queries that count: the novel ones, and those scored for accuracy."""
        held_out = self.held_out
        columns = (held_out.families, held_out.novel, self.families == held_out.families, *self.odds)
        return OutOfFoldPredictions(*(column[held_out.novel | held_out.scored] for column in columns))

    def placer(self, thresholds: Thresholds) -> Placer:
        """Return a function that gives each query's final group at a cutoff, with the confidences of `thresholds`."""

        def place(cutoff: float) -> np.ndarray:
            known = passes(self.odds.right, self.odds.support, thresholds.confidence or 0, cutoff)
            held_out = self.held_out
            least = thresholds.merge_confidence
            joins = cut(held_out.tree, held_out.graph, self.merge_confidences, least, ~known, cutoff).joins
            new_groups = cluster_labels_after(joins.joined, joins.into, len(known))
            return np.where(known, len(known) + self.families, new_groups)

        return place


class CalibratedValidation:
    """Fits the calibrated rule to a library's held-out sets, and tests it on them. Each fit is made once."""

    def __init__(self, sets: HeldOutSets, monitor: Monitor) -> None:
        self._sets = sets
        self._monitor = monitor
        self._fits: dict[Method, tuple[list[Weights], list[HeldOutPredictions]]] = {}
        self._by_novelty: dict[bool, tuple[HeldOutSet, list[FamilyProbabilities]]] = {}

    @cached_property
    def _direct(self) -> list[np.ndarray]:
        """The coefficients of the first stage, which all methods share: without each part, and then with all."""
        held_out_sets = self._sets.for_fitting()
        self._monitor.report("Learning from the library", 0)
        return fit_direct(held_out_sets, shipped_weights("single").direct, EACH_PART_THEN_ALL)

    def _predictions(self, held_out: HeldOutSet) -> list[FamilyProbabilities]:
        """Return the first stage's probabilities, once for each part's coefficients."""
        return [predictions_from(held_out.matches, held_out.table, direct) for direct in self._direct[:PARTS]]

    def _fit(self, method: Method) -> tuple[list[Weights], list[HeldOutPredictions]]:
        """Return a method's coefficients, without each part and then with all, and its answers on each split."""
        if method not in self._fits:
            direct = self._direct
            held_out_sets = self._sets.for_curves(method)
            by_part = []
            fitter = RuleFitter(held_out_sets, method)
            prior = shipped_weights(method)._replace(families=np.array([self._sets.partial_share(method)]))
            for weights in self._monitor.map(lambda part: fitter.fit(direct[part], prior, part), EACH_PART_THEN_ALL):
                by_part.append(weights)
                self._monitor.report("Learning from the library", len(by_part) / len(EACH_PART_THEN_ALL))
            answers = self._monitor.map(
                lambda each: HeldOutPredictions.of(each, self._predictions(each), method, by_part), held_out_sets
            )
            self._fits[method] = by_part, list(answers)
        return self._fits[method]

    def out_of_fold(self, method: Method) -> OutOfFoldPredictions:
        """Return the method's predictions on all its splits, one after another."""
        _, answers = self._fit(method)
        parts = [each.out_of_fold() for each in answers]
        return OutOfFoldPredictions(*map(np.concatenate, zip(*parts, strict=True)))

    def _as_single(self, split: Split) -> tuple[HeldOutSet, list[FamilyProbabilities]]:
        """Return the split with no links between its queries, and the first stage's probabilities for it."""
        held_out = self._sets.held_out(split, "single")
        return held_out, self._predictions(held_out)

    def predictions_for(self, split: Split, method: Method) -> HeldOutPredictions:
        """Return the rule's answers on any split.

        In a split by fold or by family, the size of the batches changes only the links, so the rest is reused.
        """
        if split.withheld is None:
            novel = bool(split.novel.any())
            if novel not in self._by_novelty:
                self._by_novelty[novel] = self._as_single(split)
            held_out, predictions = self._by_novelty[novel]
        else:
            held_out, predictions = self._as_single(split)
        graph, voters, tree = self._sets.links_of(split, method)
        held_out = held_out._replace(graph=graph, voters=voters, tree=tree)
        by_part, _ = self._fit(method)
        return HeldOutPredictions.of(held_out, predictions, method, by_part)

    def calibration(self, method: Method, thresholds: Thresholds) -> Calibration:
        """Return the coefficients fitted to all parts, with out-of-fold predictions, and curves at these thresholds."""
        by_part, answers = self._fit(method)
        splitter = self._sets.splitter
        curves = draw_curves(
            splitter, method, "calibrated", lambda at, _: answers[at].placer(thresholds), self._monitor
        )
        curves = curves.but(confidence=thresholds.confidence)
        return Calibration(by_part[NO_PART].named(), self.out_of_fold(method), curves)
