"""Fit the calibrated rule to examples, starting from coefficients that it already has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sclassify_gui.classify.direct import verdicts_from
from sclassify_gui.classify.logistic import Cases, fit
from sclassify_gui.classify.pooling import Polls, poll
from sclassify_gui.classify.shift import novelty_features
from sclassify_gui.evaluate.examples import Exercise
from sclassify_gui.evaluate.splits import THIRDS
from sclassify_gui.model.choices import Method
from sclassify_gui.model.lessons import Weights

FIRMNESS = 12.0
NO_PART = -1
LEAST_SHARE = 0.002


def _balanced(novel: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Weights under which half of the examples are novel, and which add up to no more than there are of either."""
    counts = np.array([np.count_nonzero(counted & ~novel), np.count_nonzero(counted & novel)])
    return counted * (counts.min() / np.maximum(counts, 1))[novel.astype(int)]


def _of_all(exercises: Sequence[Exercise], name: str) -> np.ndarray:
    return np.concatenate([getattr(exercise, name) for exercise in exercises])


def _yes_or_no(features: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Cases:
    return Cases(features[:, None], truth[:, None].astype(float), weights).where(weights > 0)


def fit_direct(exercises: Sequence[Exercise], prior: np.ndarray, parts: Sequence[int]) -> list[np.ndarray]:
    """Once without each of `parts`."""
    cases = Cases(*map(np.concatenate, zip(*(exercise.direct_cases() for exercise in exercises), strict=True)))
    novel, part_of, found = _of_all(exercises, "novel"), _of_all(exercises, "parts"), []
    for part in parts:
        weights = _balanced(novel, (cases.weights > 0) & (part_of != part))
        found.append(fit(cases._replace(weights=weights).where(weights > 0), prior, FIRMNESS))
    return found


def merge_truths(exercise: Exercise, method: Method) -> np.ndarray:
    """Per step, the share of the pairs across it that are of one family."""
    groups, truths = [Counter([family]) for family in exercise.families.tolist()], []
    for joined, into in zip(exercise.tree.joined.tolist(), exercise.tree.into.tolist(), strict=True):
        one, other = groups[joined], groups[into]
        truths.append(sum(count * other[family] for family, count in one.items()) / one.total() / other.total())
        if method == "set":
            other.update(one)
    return np.array(truths)


class Lesson:
    """The exercises of one method."""

    def __init__(self, exercises: Sequence[Exercise], method: Method) -> None:
        self._exercises, self._method = exercises, method
        self._truths = np.concatenate([merge_truths(exercise, method) for exercise in exercises])

    def _fit_merging(self, prior: np.ndarray, part: int) -> np.ndarray:
        exercises = self._exercises
        seen = [(each.parts[each.tree.joined] != part) & (each.parts[each.tree.into] != part) for each in exercises]
        repeats = max(len(exercises) / THIRDS, 1)  # each third comes back with every fold
        features = np.concatenate([each.tree.features for each in exercises])
        return fit(_yes_or_no(features, self._truths, np.concatenate(seen) / repeats), prior, FIRMNESS / 4)

    def fit(self, direct: np.ndarray, prior: Weights, part: int = NO_PART) -> Weights:
        """The other stages, given the first.

        In the exercises a novel protein comes with its whole family and a known one mostly alone. A real batch
        need not, so each example is also shown alone.
        """
        exercises, heard = self._exercises, []
        for each in exercises:
            polls = poll(verdicts_from(each.matches, each.table, direct), each.links, self._method)
            rows = each.strongest_stretches()
            heard.append([column[rows] for column in polls])
        polls, novel = Polls(*map(np.concatenate, zip(*heard, strict=True))), _of_all(exercises, "novel")
        counted = _of_all(exercises, "instructive") & (_of_all(exercises, "parts") != part)
        weights = np.tile(_balanced(novel, counted), 2) / 2
        polls, novel = Polls(*map(np.concatenate, zip(polls.alone(), polls, strict=True))), np.tile(novel, 2)
        table, right = polls.features(), polls.families == np.tile(_of_all(exercises, "families"), 2)
        pooled = fit(_yes_or_no(table, right, weights), prior.pooled, FIRMNESS / 4)
        table = novelty_features(polls.odds(pooled, prior.novelty).right, polls.support)
        novelty = fit(_yes_or_no(table, novel, weights * ~right), prior.novelty, FIRMNESS / 4)
        kinds = polls.odds(pooled, novelty).kinds()
        shares = np.maximum((kinds @ weights + FIRMNESS * prior.shares) / (weights.sum() + FIRMNESS), LEAST_SHARE)
        return Weights(direct, pooled, novelty, self._fit_merging(prior.merging, part), shares / shares.sum())
