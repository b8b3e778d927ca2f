"""Fit the calibrated rule to examples, starting from coefficients that it already has."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sclassify_gui.classify.features import predictions_from
from sclassify_gui.classify.logistic import Cases, fit
from sclassify_gui.classify.prior_shift import novelty_features
from sclassify_gui.classify.votes import NeighbourVotes, count_votes
from sclassify_gui.classify.weights import Weights
from sclassify_gui.data.choices import Method
from sclassify_gui.validate.held_out import HeldOutSet
from sclassify_gui.validate.splits import THIRDS

L2_PENALTY = 12.0
NO_PART = -1
LEAST_SHARE = 0.002


def _balanced(novel: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Weights under which half of the examples are novel, and which add up to no more than there are of either."""
    counts = np.array([np.count_nonzero(counted & ~novel), np.count_nonzero(counted & novel)])
    return counted * (counts.min() / np.maximum(counts, 1))[novel.astype(int)]


def _of_all(held_out_sets: Sequence[HeldOutSet], name: str) -> np.ndarray:
    return np.concatenate([getattr(held_out, name) for held_out in held_out_sets])


def _yes_or_no(features: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Cases:
    return Cases(features[:, None], truth[:, None].astype(float), weights).where(weights > 0)


def fit_direct(held_out_sets: Sequence[HeldOutSet], prior: np.ndarray, parts: Sequence[int]) -> list[np.ndarray]:
    """Once without each of `parts`."""
    cases = Cases(*map(np.concatenate, zip(*(held_out.direct_cases() for held_out in held_out_sets), strict=True)))
    novel, part_of, found = _of_all(held_out_sets, "novel"), _of_all(held_out_sets, "parts"), []
    for part in parts:
        weights = _balanced(novel, (cases.weights > 0) & (part_of != part))
        found.append(fit(cases._replace(weights=weights).where(weights > 0), prior, L2_PENALTY))
    return found


def merge_truths(held_out: HeldOutSet, method: Method) -> np.ndarray:
    """Per step, the share of the pairs across it that are of one family."""
    groups, truths = [Counter([family]) for family in held_out.families.tolist()], []
    for joined, into in zip(held_out.tree.joined.tolist(), held_out.tree.into.tolist(), strict=True):
        one, other = groups[joined], groups[into]
        truths.append(sum(count * other[family] for family, count in one.items()) / one.total() / other.total())
        if method == "set":
            other.update(one)
    return np.array(truths)


class RuleFitter:
    """The held_out_sets of one method."""

    def __init__(self, held_out_sets: Sequence[HeldOutSet], method: Method) -> None:
        self._held_out_sets, self._method = held_out_sets, method
        self._truths = np.concatenate([merge_truths(held_out, method) for held_out in held_out_sets])

    def _fit_merging(self, prior: np.ndarray, part: int) -> np.ndarray:
        held_out_sets = self._held_out_sets
        seen = [(each.parts[each.tree.joined] != part) & (each.parts[each.tree.into] != part) for each in held_out_sets]
        repeats = max(len(held_out_sets) / THIRDS, 1)  # each third comes back with every fold
        features = np.concatenate([each.tree.features for each in held_out_sets])
        return fit(_yes_or_no(features, self._truths, np.concatenate(seen) / repeats), prior, L2_PENALTY / 4)

    def fit(self, direct: np.ndarray, prior: Weights, part: int = NO_PART) -> Weights:
        """The other stages, given the first.

        In the held_out_sets a novel protein comes with its whole family and a known one mostly alone. A real batch
        need not, so each example is also shown alone.
        """
        held_out_sets, heard = self._held_out_sets, []
        for each in held_out_sets:
            neighbour_votes = count_votes(predictions_from(each.matches, each.table, direct), each.links, self._method)
            rows = each.strongest_segments()
            heard.append([column[rows] for column in neighbour_votes])
        neighbour_votes, novel = (
            NeighbourVotes(*map(np.concatenate, zip(*heard, strict=True))),
            _of_all(held_out_sets, "novel"),
        )
        counted = _of_all(held_out_sets, "instructive") & (_of_all(held_out_sets, "parts") != part)
        weights = np.tile(_balanced(novel, counted), 2) / 2
        neighbour_votes, novel = (
            NeighbourVotes(*map(np.concatenate, zip(neighbour_votes.alone(), neighbour_votes, strict=True))),
            np.tile(novel, 2),
        )
        table, right = (
            neighbour_votes.features(),
            neighbour_votes.families == np.tile(_of_all(held_out_sets, "families"), 2),
        )
        pooled = fit(_yes_or_no(table, right, weights), prior.pooled, L2_PENALTY / 4)
        table = novelty_features(neighbour_votes.odds(pooled, prior.novelty).right, neighbour_votes.support)
        novelty = fit(_yes_or_no(table, novel, weights * ~right), prior.novelty, L2_PENALTY / 4)
        kinds = neighbour_votes.odds(pooled, novelty).kinds()
        shares = np.maximum((kinds @ weights + L2_PENALTY * prior.shares) / (weights.sum() + L2_PENALTY), LEAST_SHARE)
        return Weights(direct, pooled, novelty, self._fit_merging(prior.merging, part), shares / shares.sum())
