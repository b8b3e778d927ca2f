"""Fit the calibrated rule to held-out sets, starting from coefficients that it already has."""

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
NO_PART = -1  # leaves out no part, so that the fit is to all the families
LEAST_SHARE = 0.002  # of each kind of query


def _balanced(novel: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """Return weights under which the novel and the known examples each weigh as much as the rarer of the two."""
    counts = np.array([np.count_nonzero(counted & ~novel), np.count_nonzero(counted & novel)])
    return counted * (counts.min() / np.maximum(counts, 1))[novel.astype(int)]


def _of_all(held_out_sets: Sequence[HeldOutSet], name: str) -> np.ndarray:
    """Return one field of all the sets, end to end."""
    return np.concatenate([getattr(held_out, name) for held_out in held_out_sets])


def _yes_or_no(features: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> Cases:
    """Return cases with one option each, less those that have no weight."""
    return Cases(features[:, None], truth[:, None].astype(float), weights).where(weights > 0)


def fit_direct(held_out_sets: Sequence[HeldOutSet], prior: np.ndarray, parts: Sequence[int]) -> list[np.ndarray]:
    """Return the coefficients of the first stage, fitted once without each of `parts`."""
    cases = Cases(*map(np.concatenate, zip(*(held_out.direct_cases() for held_out in held_out_sets), strict=True)))
    novel = _of_all(held_out_sets, "novel")
    part_of = _of_all(held_out_sets, "parts")
    fitted = []
    for part in parts:
        weights = _balanced(novel, (cases.weights > 0) & (part_of != part))
        fitted.append(fit(cases._replace(weights=weights).where(weights > 0), prior, L2_PENALTY))
    return fitted


def merge_truths(held_out: HeldOutSet, method: Method) -> np.ndarray:
    """Return, for each step of the tree, the share of the pairs across it that are of one family."""
    groups = [Counter([family]) for family in held_out.families.tolist()]
    truths = []
    for joined, into in zip(held_out.tree.joined.tolist(), held_out.tree.into.tolist(), strict=True):
        one = groups[joined]
        other = groups[into]
        truths.append(sum(count * other[family] for family, count in one.items()) / one.total() / other.total())
        if method == "set":
            other.update(one)
    return np.array(truths)


class RuleFitter:
    """Fits the later stages of the calibrated rule to the held-out sets of one method."""

    def __init__(self, held_out_sets: Sequence[HeldOutSet], method: Method) -> None:
        self._held_out_sets = held_out_sets
        self._method = method
        self._truths = np.concatenate([merge_truths(held_out, method) for held_out in held_out_sets])

    def fit_merging(self, prior: np.ndarray, part: int) -> np.ndarray:
        """Return the coefficients for merges, fitted to the steps that have neither end in this part."""
        held_out_sets = self._held_out_sets
        counted = [
            (each.parts[each.tree.joined] != part) & (each.parts[each.tree.into] != part) for each in held_out_sets
        ]
        repeats = max(len(held_out_sets) / THIRDS, 1)  # each third comes back with every fold
        features = np.concatenate([each.tree.features for each in held_out_sets])
        return fit(_yes_or_no(features, self._truths, np.concatenate(counted) / repeats), prior, L2_PENALTY / 4)

    def _votes(self, direct: np.ndarray) -> NeighbourVotes:
        """Return the votes for each query's strongest segment, with all the sets end to end."""
        parts = []
        for each in self._held_out_sets:
            votes = count_votes(predictions_from(each.matches, each.table, direct), each.voters, self._method)
            rows = each.strongest_segments()
            parts.append([column[rows] for column in votes])
        return NeighbourVotes(*map(np.concatenate, zip(*parts, strict=True)))

    def fit(self, direct: np.ndarray, prior: Weights, part: int = NO_PART) -> Weights:
        """Return the coefficients of all stages, given those of the first, fitted without the families in `part`.

        In the held-out sets a novel protein comes with its whole family and a known one mostly alone. A real batch
        need not, so each example is also shown alone.
        """
        held_out_sets = self._held_out_sets
        votes = self._votes(direct)
        novel = _of_all(held_out_sets, "novel")
        counted = _of_all(held_out_sets, "trainable") & (_of_all(held_out_sets, "parts") != part)

        # Each example comes twice, at half its weight: alone, and then with its relatives.
        weights = np.tile(_balanced(novel, counted), 2) / 2
        votes = NeighbourVotes(*map(np.concatenate, zip(votes.alone(), votes, strict=True)))
        novel = np.tile(novel, 2)
        right = votes.families == np.tile(_of_all(held_out_sets, "families"), 2)

        pooled = fit(_yes_or_no(votes.features(), right, weights), prior.pooled, L2_PENALTY / 4)
        table = novelty_features(votes.odds(pooled, prior.novelty).right, votes.support)
        novelty = fit(_yes_or_no(table, novel, weights * ~right), prior.novelty, L2_PENALTY / 4)
        kinds = votes.odds(pooled, novelty).kinds()
        shares = np.maximum((kinds @ weights + L2_PENALTY * prior.shares) / (weights.sum() + L2_PENALTY), LEAST_SHARE)
        merging = self.fit_merging(prior.merging, part)
        return Weights(direct, pooled, novelty, merging, shares / shares.sum(), prior.families)
