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
    """The likeliest known family of each segment, with the odds that it is right."""

    segments: Segments
    families: np.ndarray
    odds: Odds
    unaided: Odds  # as they would be with no other query

    @classmethod
    def of(cls, predictions: FamilyProbabilities, links: Links, method: Method, weights: Weights) -> "Proposals":
        """Return the proposals that follow from each segment's own probabilities and its neighbours' votes."""
        votes = count_votes(predictions, links, method)
        together = votes.odds(weights.pooled, weights.novelty)
        unaided = votes.alone().odds(weights.pooled, weights.novelty)
        return cls(predictions.segments, votes.families, together, unaided)


def merge_confidences(tree: Tree, weights: Weights) -> np.ndarray:
    """Return the probability that each step of the tree joins members of one family."""
    return np.minimum(predict(tree.features, weights.merging), tree.beyond_chance)


def passes(confidences: np.ndarray, support: np.ndarray, least: float, cutoff: float) -> np.ndarray:
    """Tell which proposals reach the least confidence and have a hit below the e-value cutoff."""
    return (confidences >= least) & (support > threshold_for(cutoff))


def leading_segments(proposals: Proposals, accepted: np.ndarray) -> np.ndarray:
    """Return one segment for each protein: the strongest of its accepted ones, or else its likeliest."""
    proteins = proposals.segments.proteins
    odds = proposals.odds
    order = np.lexsort((-odds.right, -np.where(accepted, odds.support, -np.inf), proteins))
    return order[np.diff(proteins, prepend=-1) > 0]


def merges(tree: Tree, links: Links, accepted: np.ndarray, free: np.ndarray, cutoff: float) -> tuple[Joins, np.ndarray]:
    """Return the steps taken among the free queries, and their indices in the tree."""
    return cut(tree, links, accepted, free, cutoff).taken()


@dataclass(frozen=True, eq=False)
class ScoredBatch:
    """A batch with all its probabilities, which no threshold changes. Queries are numbered as in its graph."""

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
        """Return the batch with its proposals and merges scored. `predictions` and `links` are in input order."""
        predictions = predictions.take(batch.graph.rows)
        links = links.take(batch.graph.rows)
        proposals = Proposals.of(predictions, links, method, weights)
        count = len(links.lengths)
        batch_share = count / max(count + library.member_count, 1)
        tree = grow(links, method, batch_share)
        fragment = (predictions.fragment & (predictions.families == proposals.families[:, None])).any(axis=1)
        return cls(batch, library, proposals, fragment, links, tree, merge_confidences(tree, weights))

    def classify(self, thresholds: Thresholds) -> Annotation:
        """Return the annotation at these thresholds: first the assignments to known families, then the merges."""
        proposals = self.proposals
        rows = self.batch.graph.rows
        factors = np.array(thresholds.factors)

        def decide(odds: Odds) -> tuple[np.ndarray, np.ndarray]:
            confidences = odds.confidences(factors)
            return confidences, passes(confidences, odds.support, thresholds.confidence or 0, thresholds.cutoff)

        confidences, accepted = decide(proposals.odds)
        _, accepted_unaided = decide(proposals.unaided)

        # Each query goes where its leading segment does.
        leaders = leading_segments(proposals, accepted)
        known = accepted[leaders]
        indirect = (accepted & ~accepted_unaided)[leaders]
        cluster_labels = np.where(known, len(rows) + proposals.families[leaders], np.arange(len(rows)))
        totals, pairs = own_pairs(self.batch, cluster_labels, thresholds.cutoff, indirect)
        scores = np.where(pairs > 0, totals / np.maximum(pairs, 1), proposals.odds.support[leaders])
        order = np.lexsort((-scores, -confidences[leaders], indirect))
        order = order[known[order]]
        assignments = Joins(order, cluster_labels[order], scores[order], pairs[order])

        accepted_merges = self.merge_confidences >= thresholds.merge_confidence
        new_merges, taken = merges(self.tree, self.links, accepted_merges, ~known, thresholds.cutoff)
        joins = Joins(*map(np.concatenate, zip(assignments, new_merges, strict=True)))
        step_confidences = np.concatenate([confidences[leaders][order], self.merge_confidences[taken]])
        outcome = outcome_of(joins, step_confidences, len(rows), self.library.sizes)

        annotation = annotation_of(outcome, self.batch, self.library)
        annotation.indirect[rows] = indirect
        passed_over = ~known & (proposals.odds.support[leaders] > threshold_for(LOOSEST_CUTOFF))
        annotation.likeliest[rows[passed_over]] = proposals.families[leaders[passed_over]]
        annotation.likeliest_confidences[rows[passed_over]] = confidences[leaders[passed_over]]
        return replace(annotation, regions=self._regions(confidences, accepted))

    def _regions(self, confidences: np.ndarray, accepted: np.ndarray) -> Regions:
        """Return the accepted segments as regions, with the queries in input order."""
        proposals = self.proposals
        proteins, starts, ends = proposals.segments
        queries = self.batch.graph.rows[proteins]
        regions = Regions(queries, starts, ends, proposals.families, proposals.odds.support, confidences, self.fragment)
        regions = regions.where(accepted)
        return regions.where(np.argsort(regions.queries, kind="stable"))
