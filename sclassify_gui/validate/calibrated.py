"""Learn the calibrated rule from a library, and test it there with coefficients that never saw the family."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.calibrated import Proposals, leading_segments, merge_confidences, merges, passes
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
    """An held_out with the rule's answers, one for each query and each merge."""

    held_out: HeldOutSet
    families: np.ndarray
    odds: Odds
    merge_confidences: np.ndarray

    @classmethod
    def of(
        cls, held_out: HeldOutSet, predictions: list[FamilyProbabilities], method: Method, by_part: list[Weights]
    ) -> "HeldOutPredictions":
        count, tree = len(held_out.families), held_out.tree
        families, odds, merging = np.empty(count, np.int64), np.empty((3, count)), np.empty(len(tree.into))
        for part, weights in enumerate(by_part[:PARTS]):
            proposals, mine = Proposals.of(predictions[part], held_out.links, method, weights), held_out.parts == part
            # Any accepted region mis-classifies a novel protein, so its likeliest one stands for it.
            accepted = (proposals.odds.right >= 0.5) & ~held_out.novel[proposals.segments.proteins]
            rows = leading_segments(proposals, accepted)[mine]
            families[mine], odds[:, mine] = proposals.families[rows], proposals.odds.where(rows)
            merging[mine[tree.joined]] = merge_confidences(tree, weights)[mine[tree.joined]]
        return cls(held_out, families, Odds(*odds), merging)

    def trials(self) -> OutOfFoldPredictions:
        held_out = self.held_out
        columns = (held_out.families, held_out.novel, self.families == held_out.families, *self.odds)
        return OutOfFoldPredictions(*(column[held_out.novel | held_out.scored] for column in columns))

    def placer(self, choice: Thresholds) -> Placer:
        def place(cutoff: float) -> np.ndarray:
            known = passes(self.odds.right, self.odds.support, choice.confidence or 0, cutoff)
            accepted = self.merge_confidences >= choice.merge_confidence
            joins, _ = merges(self.held_out.tree, self.held_out.links, accepted, ~known, cutoff)
            return np.where(
                known, len(known) + self.families, cluster_labels_after(joins.joined, joins.into, len(known))
            )

        return place


class CalibratedValidation:
    def __init__(self, examples: HeldOutSets, monitor: Monitor) -> None:
        self._examples, self._monitor = examples, monitor
        self._learnt: dict[Method, tuple[list[Weights], list[HeldOutPredictions]]] = {}
        self._side_by_side: dict[bool, tuple[HeldOutSet, list[FamilyProbabilities]]] = {}

    @cached_property
    def _direct(self) -> list[np.ndarray]:
        held_out_sets = self._examples.for_fitting()
        self._monitor.report("Learning from the library", 0)
        return fit_direct(held_out_sets, shipped_weights("single").direct, EACH_PART_THEN_ALL)

    def _predictions(self, held_out: HeldOutSet) -> list[FamilyProbabilities]:
        return [predictions_from(held_out.matches, held_out.table, direct) for direct in self._direct[:PARTS]]

    def _learn(self, method: Method) -> tuple[list[Weights], list[HeldOutPredictions]]:
        if method not in self._learnt:
            direct, held_out_sets, by_part = self._direct, self._examples.for_curves(method), []
            lesson, prior = RuleFitter(held_out_sets, method), shipped_weights(method)
            for weights in self._monitor.map(lambda part: lesson.fit(direct[part], prior, part), EACH_PART_THEN_ALL):
                by_part.append(weights)
                self._monitor.report("Learning from the library", len(by_part) / len(EACH_PART_THEN_ALL))
            marked = self._monitor.map(
                lambda each: HeldOutPredictions.of(each, self._predictions(each), method, by_part), held_out_sets
            )
            self._learnt[method] = by_part, list(marked)
        return self._learnt[method]

    def trials(self, method: Method) -> OutOfFoldPredictions:
        return OutOfFoldPredictions(
            *map(np.concatenate, zip(*(each.trials() for each in self._learn(method)[1]), strict=True))
        )

    def _alone(self, split: Split) -> tuple[HeldOutSet, list[FamilyProbabilities]]:
        held_out = self._examples.held_out(split, "single")
        return held_out, self._predictions(held_out)

    def marked(self, split: Split, method: Method) -> HeldOutPredictions:
        """The size of the batches changes nothing but the company that queries keep, so the rest is reused."""
        if split.withheld is None and (novel := bool(split.novel.any())) not in self._side_by_side:
            self._side_by_side[novel] = self._alone(split)
        held_out, predictions = self._side_by_side[novel] if split.withheld is None else self._alone(split)
        links, tree = self._examples.company(split, method)
        return HeldOutPredictions.of(
            held_out._replace(links=links, tree=tree), predictions, method, self._learn(method)[0]
        )

    def calibration(self, method: Method, choice: Thresholds) -> Calibration:
        (by_part, marked), splitter = self._learn(method), self._examples.splitter
        curves = draw_curves(splitter, method, "calibrated", lambda at, _: marked[at].placer(choice), self._monitor)
        return Calibration(by_part[NO_PART].named(), self.trials(method), curves.but(confidence=choice.confidence))
