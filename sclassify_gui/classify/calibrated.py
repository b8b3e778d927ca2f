"""The calibrated rule: accept the assignments and merges that are likely enough to be right."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.average import Batch, annotation_of, outcome_of, own_pairs
from sclassify_gui.classify.clustering import Tree, cut, grow
from sclassify_gui.classify.graph import Joins
from sclassify_gui.classify.logistic import predict
from sclassify_gui.classify.prior_shift import Odds
from sclassify_gui.classify.votes import count_votes
from sclassify_gui.classify.weights import Weights
from sclassify_gui.data.annotation import Annotation, Regions
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.data.library import Library
from sclassify_gui.data.matches import FamilyProbabilities, Links
from sclassify_gui.data.segments import Segments
from sclassify_gui.data.settings import Thresholds


class Proposals(NamedTuple):
    """A family for each segment."""

    segments: Segments
    families: np.ndarray
    odds: Odds
    unaided: Odds  # as they would be with no other query

    @classmethod
    def of(cls, predictions: FamilyProbabilities, links: Links, method: Method, weights: Weights) -> "Proposals":
        neighbour_votes = count_votes(predictions, links, method)
        together, unaided = (
            each.odds(weights.pooled, weights.novelty) for each in (neighbour_votes, neighbour_votes.alone())
        )
        return cls(predictions.segments, neighbour_votes.families, together, unaided)


def merge_confidences(tree: Tree, weights: Weights) -> np.ndarray:
    return np.minimum(predict(tree.features, weights.merging), tree.beyond_chance)


def passes(confidences: np.ndarray, support: np.ndarray, least: float, cutoff: float) -> np.ndarray:
    return (confidences >= least) & (support > threshold_for(cutoff))


def leading_segments(proposals: Proposals, accepted: np.ndarray) -> np.ndarray:
    """Per protein: the strongest of its accepted segments, or else its likeliest."""
    proteins, odds = proposals.segments.proteins, proposals.odds
    order = np.lexsort((-odds.right, -np.where(accepted, odds.support, -np.inf), proteins))
    return order[np.diff(proteins, prepend=-1) > 0]


def merges(tree: Tree, links: Links, accepted: np.ndarray, free: np.ndarray, cutoff: float) -> tuple[Joins, np.ndarray]:
    """The steps taken among the free queries, and their places in the tree."""
    joins = cut(tree, links, accepted, free, cutoff)
    taken = np.flatnonzero(joins.pairs)
    return joins.where(taken), taken


@dataclass(frozen=True, eq=False)
class ScoredBatch:
    """A batch with all its probabilities, which no limit changes. Queries are numbered as in its graph."""

    batch: Batch
    library: Library
    proposals: Proposals
    fragment: np.ndarray  # per segment
    links: Links
    tree: Tree
    merge_confidences: np.ndarray

    @classmethod
    def of(
        cls,
        batch: Batch,
        library: Library,
        predictions: FamilyProbabilities,
        links: Links,
        method: Method,
        weights: Weights,
    ) -> "ScoredBatch":
        """`predictions` and `links` number the queries as the input does."""
        predictions, links = predictions.take(batch.graph.rows), links.take(batch.graph.rows)
        proposals, count = Proposals.of(predictions, links, method, weights), len(links.lengths)
        tree = grow(links, method, count / max(count + library.member_count, 1))
        fragment = (predictions.fragment & (predictions.families == proposals.families[:, None])).any(axis=1)
        return cls(batch, library, proposals, fragment, links, tree, merge_confidences(tree, weights))

    def classify(self, limits: Thresholds) -> Annotation:
        proposals, rows, factors = self.proposals, self.batch.graph.rows, np.array(limits.factors)

        def judge(odds: Odds) -> tuple[np.ndarray, np.ndarray]:
            confidences = odds.confidences(factors)
            return confidences, passes(confidences, odds.support, limits.confidence or 0, limits.cutoff)

        (confidences, accepted), (_, unaided) = judge(proposals.odds), judge(proposals.unaided)
        leaders = leading_segments(proposals, accepted)
        known, indirect = accepted[leaders], (accepted & ~unaided)[leaders]
        cluster_labels = np.where(known, len(rows) + proposals.families[leaders], np.arange(len(rows)))
        totals, pairs = own_pairs(self.batch, cluster_labels, limits.cutoff, indirect)
        scores = np.where(pairs > 0, totals / np.maximum(pairs, 1), proposals.odds.support[leaders])
        order = np.lexsort((-scores, -confidences[leaders], indirect))
        order = order[known[order]]

        new, taken = merges(
            self.tree, self.links, self.merge_confidences >= limits.merge_confidence, ~known, limits.cutoff
        )
        joins = Joins(
            *map(np.concatenate, zip((order, cluster_labels[order], scores[order], pairs[order]), new, strict=True))
        )
        of_steps = np.concatenate([confidences[leaders][order], self.merge_confidences[taken]])
        outcome = outcome_of(joins, of_steps, len(rows), self.library.sizes)
        result = annotation_of(outcome, self.batch, self.library)
        result.indirect[rows] = indirect
        passed_over = ~known & (proposals.odds.support[leaders] > threshold_for(LOOSEST_CUTOFF))
        result.likeliest[rows[passed_over]] = proposals.families[leaders[passed_over]]
        result.likeliest_confidences[rows[passed_over]] = confidences[leaders[passed_over]]

        queries, starts, ends = proposals.segments
        found = Regions(
            rows[queries], starts, ends, proposals.families, proposals.odds.support, confidences, self.fragment
        )
        found = found.where(accepted)
        return replace(result, regions=found.where(np.argsort(found.queries, kind="stable")))
