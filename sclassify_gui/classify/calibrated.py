"""The calibrated rule: accept the assignments and merges that are likely enough to be right."""

import json
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.grouping import Tree, cut, grow
from sclassify_gui.classify.links import Joins
from sclassify_gui.classify.logistic import predict
from sclassify_gui.classify.pooling import poll
from sclassify_gui.classify.rules import Batch, classification_of, outcome_of, own_pairs
from sclassify_gui.classify.shift import Odds
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import Classification, Regions
from sclassify_gui.model.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.model.lessons import Weights
from sclassify_gui.model.matches import Links, Stretches, Verdicts
from sclassify_gui.model.proteins import Library
from sclassify_gui.model.settings import Choice
from sclassify_gui.resource import resource

WEIGHTS_FILE = "rule.json"


@cache
def shipped_weights(method: Method) -> Weights:
    stored = json.loads(resource(WEIGHTS_FILE).read_text("utf-8"))
    return Weights(np.array(stored["direct"]), **{name: np.array(values) for name, values in stored[method].items()})


class Proposals(NamedTuple):
    """A family for each stretch."""

    stretches: Stretches
    families: np.ndarray
    odds: Odds
    unaided: Odds  # as they would be with no other query

    @classmethod
    def of(cls, verdicts: Verdicts, links: Links, method: Method, weights: Weights) -> "Proposals":
        polls = poll(verdicts, links, method)
        together, unaided = (each.odds(weights.pooled, weights.novelty) for each in (polls, polls.alone()))
        return cls(verdicts.stretches, polls.families, together, unaided)


def merge_confidences(tree: Tree, weights: Weights) -> np.ndarray:
    return np.minimum(predict(tree.features, weights.merging), tree.beyond_chance)


def passes(confidences: np.ndarray, support: np.ndarray, least: float, cutoff: float) -> np.ndarray:
    return (confidences >= least) & (support > threshold_for(cutoff))


def leading_stretches(proposals: Proposals, accepted: np.ndarray) -> np.ndarray:
    """Per protein: the strongest of its accepted stretches, or else its likeliest."""
    proteins, odds = proposals.stretches.proteins, proposals.odds
    order = np.lexsort((-odds.right, -np.where(accepted, odds.support, -np.inf), proteins))
    return order[np.diff(proteins, prepend=-1) > 0]


def merges(tree: Tree, links: Links, accepted: np.ndarray, free: np.ndarray, cutoff: float) -> tuple[Joins, np.ndarray]:
    """The steps taken among the free queries, and their places in the tree."""
    joins = cut(tree, links, accepted, free, cutoff)
    taken = np.flatnonzero(joins.pairs)
    return joins.where(taken), taken


@dataclass(frozen=True, eq=False)
class Judged:
    """A batch with all its probabilities, which no limit changes. Queries are numbered as in its graph."""

    batch: Batch
    library: Library
    proposals: Proposals
    fragment: np.ndarray  # per stretch
    links: Links
    tree: Tree
    merge_confidences: np.ndarray

    @classmethod
    def of(
        cls, batch: Batch, library: Library, verdicts: Verdicts, links: Links, method: Method, weights: Weights
    ) -> "Judged":
        """`verdicts` and `links` number the queries as the input does."""
        verdicts, links = verdicts.take(batch.graph.rows), links.take(batch.graph.rows)
        proposals, count = Proposals.of(verdicts, links, method, weights), len(links.lengths)
        tree = grow(links, method, count / max(count + len(library), 1))
        fragment = (verdicts.fragment & (verdicts.families == proposals.families[:, None])).any(axis=1)
        return cls(batch, library, proposals, fragment, links, tree, merge_confidences(tree, weights))

    def classify(self, limits: Choice) -> Classification:
        proposals, rows, factors = self.proposals, self.batch.graph.rows, np.array(limits.factors)

        def judge(odds: Odds) -> tuple[np.ndarray, np.ndarray]:
            confidences = odds.confidences(factors)
            return confidences, passes(confidences, odds.support, limits.confidence or 0, limits.cutoff)

        (confidences, accepted), (_, unaided) = judge(proposals.odds), judge(proposals.unaided)
        leaders = leading_stretches(proposals, accepted)
        known, indirect = accepted[leaders], (accepted & ~unaided)[leaders]
        homes = np.where(known, len(rows) + proposals.families[leaders], np.arange(len(rows)))
        totals, pairs = own_pairs(self.batch, homes, limits.cutoff, indirect)
        scores = np.where(pairs > 0, totals / np.maximum(pairs, 1), proposals.odds.support[leaders])
        order = np.lexsort((-scores, -confidences[leaders], indirect))
        order = order[known[order]]

        new, taken = merges(
            self.tree, self.links, self.merge_confidences >= limits.merge_confidence, ~known, limits.cutoff
        )
        joins = Joins(*map(np.concatenate, zip((order, homes[order], scores[order], pairs[order]), new, strict=True)))
        of_steps = np.concatenate([confidences[leaders][order], self.merge_confidences[taken]])
        outcome = outcome_of(joins, of_steps, len(rows), self.library.sizes)
        result = classification_of(outcome, self.batch, self.library, limits.cutoff)
        result.indirect[rows] = indirect
        passed_over = ~known & (proposals.odds.support[leaders] > threshold_for(LOOSEST_CUTOFF))
        result.likeliest[rows[passed_over]] = proposals.families[leaders[passed_over]]
        result.likeliest_confidences[rows[passed_over]] = confidences[leaders[passed_over]]

        queries, starts, ends = proposals.stretches
        found = Regions(
            rows[queries], starts, ends, proposals.families, proposals.odds.support, confidences, self.fragment
        )
        found = found.where(accepted)
        return replace(result, regions=found.where(np.argsort(found.queries, kind="stable")))
