"""Learn the calibrated rule from a library, and test it there with coefficients that never saw the family."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.calibrated import (
    Proposals,
    leading_stretches,
    merge_confidences,
    merges,
    passes,
    shipped_weights,
)
from sclassify_gui.classify.direct import verdicts_from
from sclassify_gui.classify.rules import homes_after
from sclassify_gui.classify.shift import Odds
from sclassify_gui.evaluate.curves import Placer, draw_curves
from sclassify_gui.evaluate.examples import Examples, Exercise
from sclassify_gui.evaluate.learning import NO_PART, Lesson, fit_direct
from sclassify_gui.evaluate.splits import PARTS, Split
from sclassify_gui.model.choices import Method
from sclassify_gui.model.lessons import Calibration, Trials, Weights
from sclassify_gui.model.matches import Verdicts
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.settings import Choice

EACH_PART_THEN_ALL = (*range(PARTS), NO_PART)


class Marked(NamedTuple):
    """An exercise with the rule's answers, one for each query and each merge."""

    exercise: Exercise
    families: np.ndarray
    odds: Odds
    merge_confidences: np.ndarray

    @classmethod
    def of(cls, exercise: Exercise, verdicts: list[Verdicts], method: Method, by_part: list[Weights]) -> "Marked":
        count, tree = len(exercise.families), exercise.tree
        families, odds, merging = np.empty(count, np.int64), np.empty((3, count)), np.empty(len(tree.into))
        for part, weights in enumerate(by_part[:PARTS]):
            proposals, mine = Proposals.of(verdicts[part], exercise.links, method, weights), exercise.parts == part
            # Any accepted region mis-classifies a novel protein, so its likeliest one stands for it.
            accepted = (proposals.odds.right >= 0.5) & ~exercise.novel[proposals.stretches.proteins]
            rows = leading_stretches(proposals, accepted)[mine]
            families[mine], odds[:, mine] = proposals.families[rows], proposals.odds.where(rows)
            merging[mine[tree.joined]] = merge_confidences(tree, weights)[mine[tree.joined]]
        return cls(exercise, families, Odds(*odds), merging)

    def trials(self) -> Trials:
        exercise = self.exercise
        columns = (exercise.families, exercise.novel, self.families == exercise.families, *self.odds)
        return Trials(*(column[exercise.novel | exercise.scored] for column in columns))

    def placer(self, choice: Choice) -> Placer:
        def place(cutoff: float) -> np.ndarray:
            known = passes(self.odds.right, self.odds.support, choice.confidence or 0, cutoff)
            accepted = self.merge_confidences >= choice.merge_confidence
            joins, _ = merges(self.exercise.tree, self.exercise.links, accepted, ~known, cutoff)
            return np.where(known, len(known) + self.families, homes_after(joins, len(known)))

        return place


class Examiner:
    def __init__(self, examples: Examples, monitor: Monitor) -> None:
        self._examples, self._monitor = examples, monitor
        self._learnt: dict[Method, tuple[list[Weights], list[Marked]]] = {}
        self._side_by_side: dict[bool, tuple[Exercise, list[Verdicts]]] = {}

    @cached_property
    def _direct(self) -> list[np.ndarray]:
        exercises = self._examples.for_fitting()
        self._monitor.report("Learning from the library", 0)
        return fit_direct(exercises, shipped_weights("single").direct, EACH_PART_THEN_ALL)

    def _verdicts(self, exercise: Exercise) -> list[Verdicts]:
        return [verdicts_from(exercise.matches, exercise.table, direct) for direct in self._direct[:PARTS]]

    def _learn(self, method: Method) -> tuple[list[Weights], list[Marked]]:
        if method not in self._learnt:
            direct, exercises, by_part = self._direct, self._examples.for_curves(method), []
            lesson, prior = Lesson(exercises, method), shipped_weights(method)
            for weights in self._monitor.map(lambda part: lesson.fit(direct[part], prior, part), EACH_PART_THEN_ALL):
                by_part.append(weights)
                self._monitor.report("Learning from the library", len(by_part) / len(EACH_PART_THEN_ALL))
            marked = self._monitor.map(lambda each: Marked.of(each, self._verdicts(each), method, by_part), exercises)
            self._learnt[method] = by_part, list(marked)
        return self._learnt[method]

    def trials(self, method: Method) -> Trials:
        return Trials(*map(np.concatenate, zip(*(each.trials() for each in self._learn(method)[1]), strict=True)))

    def _alone(self, split: Split) -> tuple[Exercise, list[Verdicts]]:
        exercise = self._examples.exercise(split, "single")
        return exercise, self._verdicts(exercise)

    def marked(self, split: Split, method: Method) -> Marked:
        """The size of the batches changes nothing but the company that queries keep, so the rest is reused."""
        if split.withheld is None and (novel := bool(split.novel.any())) not in self._side_by_side:
            self._side_by_side[novel] = self._alone(split)
        exercise, verdicts = self._side_by_side[novel] if split.withheld is None else self._alone(split)
        links, tree = self._examples.company(split, method)
        return Marked.of(exercise._replace(links=links, tree=tree), verdicts, method, self._learn(method)[0])

    def calibration(self, method: Method, choice: Choice) -> Calibration:
        (by_part, marked), splitter = self._learn(method), self._examples.splitter
        curves = draw_curves(splitter, method, "calibrated", lambda at, _: marked[at].placer(choice), self._monitor)
        return Calibration(by_part[NO_PART], self.trials(method), curves.but(confidence=choice.confidence))
