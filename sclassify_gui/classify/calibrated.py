"""The calibrated rule: accept the assignments and merges that are likely enough to be right."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.average import NO_STEP, Batch, annotation_of, outcome_of, own_pairs
from sclassify_gui.classify.clustering import Tree, grow
from sclassify_gui.classify.cutting import cut
from sclassify_gui.classify.graph import Joins
from sclassify_gui.classify.logistic import predict
from sclassify_gui.classify.prior_shift import Odds
from sclassify_gui.classify.votes import Voters, count_votes
from sclassify_gui.classify.weights import Weights
from sclassify_gui.data.annotation import Annotation, Regions
from sclassify_gui.data.arrays import offsets
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.data.library import Library
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.data.segments import Segments
from sclassify_gui.data.settings import Thresholds

# A near copy takes its representative's odds if they are this close to its own.
NEAR_ODDS = 0.2


class Proposals(NamedTuple):
    """The likeliest known family of each segment, with the odds that it is right."""

    segments: Segments
    families: np.ndarray
    odds: Odds
    unaided: Odds  # as they would be with no other query

    @classmethod
    def of(cls, predictions: FamilyProbabilities, voters: Voters, method: Method, weights: Weights) -> "Proposals":
        """Return the proposals that follow from each segment's own probabilities and its neighbours' votes."""
        votes = count_votes(predictions, voters, method)
        together = votes.odds(weights.pooled, weights.novelty)
        unaided = votes.alone().odds(weights.pooled, weights.novelty)
        return cls(predictions.segments, votes.families, together, unaided)._following_representatives(voters)

    def _following_representatives(self, voters: Voters) -> "Proposals":
        """Return the proposals, with each near copy exactly as sure as its representative unless it clearly differs.

        Otherwise a threshold could fall between two near copies, and call one known and the other new.
        """
        proteins = self.segments.proteins
        is_whole = self.segments.lengths == voters.lengths[proteins]
        leaders = np.searchsorted(proteins, voters.representatives[proteins])
        agrees = (self.families == self.families[leaders]) & (
            abs(self.odds.right - self.odds.right[leaders]) < NEAR_ODDS
        )
        sources = np.where(is_whole & is_whole[leaders] & agrees, leaders, np.arange(len(proteins)))
        return self._replace(odds=self.odds.where(sources))


def merge_confidences(tree: Tree, weights: Weights) -> np.ndarray:
    """Return the probability that each step of the tree joins members of one family."""
    return predict(tree.features, weights.merging)


def passes(confidences: np.ndarray, support: np.ndarray, least: float, cutoff: float) -> np.ndarray:
    """Tell which proposals reach the least confidence and have a hit below the e-value cutoff."""
    return (confidences >= least) & (support > threshold_for(cutoff))


def leading_segments(proposals: Proposals, accepted: np.ndarray) -> np.ndarray:
    """Return one segment for each protein: the strongest of its accepted ones, or else its likeliest."""
    proteins = proposals.segments.proteins
    odds = proposals.odds
    order = np.lexsort((-odds.right, -np.where(accepted, odds.support, -np.inf), proteins))
    return order[np.diff(proteins, prepend=-1) > 0]


def _left_over(parts: Segments, regions: Segments, lengths: np.ndarray) -> np.ndarray:
    """Tell which parts are left over beside these regions: the largest that overlap none, in proteins that have any."""
    # With the proteins laid end to end, positions can be compared across them.
    origins = offsets(lengths)
    starts = origins[parts.proteins] + parts.starts
    ends = origins[parts.proteins] + parts.ends
    begun = np.searchsorted(origins[regions.proteins] + regions.starts, ends)
    ended = np.searchsorted(origins[regions.proteins] + regions.ends, starts, "right")
    clear = np.flatnonzero((begun == ended) & np.isin(parts.proteins, regions.proteins))
    clear = clear[np.lexsort((-ends[clear], starts[clear]))]
    is_left_over = np.zeros(len(starts), bool)
    is_left_over[clear] = np.diff(np.maximum.accumulate(ends[clear]), prepend=0) > 0
    return is_left_over


@dataclass(frozen=True, eq=False)
class ScoredBatch:
    """A batch with all its probabilities, which no threshold changes. Queries are numbered in content order."""

    batch: Batch
    library: Library
    proposals: Proposals
    fragment: np.ndarray  # per proposal
    graph: SegmentGraph
    tree: Tree
    merge_confidences: np.ndarray
    method: Method

    @classmethod
    def of(
        cls,
        batch: Batch,
        library: Library,
        predictions: FamilyProbabilities,
        graph: SegmentGraph,
        method: Method,
        weights: Weights,
    ) -> "ScoredBatch":
        """Return the batch with its proposals and merges scored. `predictions` and `graph` are in input order."""
        predictions = predictions.take(batch.graph.rows)
        graph = graph.take(batch.graph.rows)
        proposals = Proposals.of(predictions, Voters.of(graph, weights.needs_coverage), method, weights)
        tree = grow(graph, method, weights.needs_coverage)
        fragment = (predictions.fragment & (predictions.families == proposals.families[:, None])).any(axis=1)
        return cls(batch, library, proposals, fragment, graph, tree, merge_confidences(tree, weights), method)

    @cached_property
    def distinct_odds(self) -> Odds:
        """The odds of the proposals, without those of copies."""
        return self.proposals.odds.where(self.graph.copies.is_representative[self.proposals.segments.proteins])

    def _with_new_families(
        self, assignments: Joins, confidences: np.ndarray, accepted: np.ndarray, thresholds: Thresholds
    ) -> Annotation:
        """Return the annotation of these assignments, with whatever they leave over merged into new families.

        `confidences` has a value for each assignment, and `accepted` a boolean for each proposal.
        """
        graph = self.graph
        count = graph.query_count
        left_over = _left_over(graph.parts, self.proposals.segments.where(accepted), graph.segments.lengths[:count])
        free = np.append(np.full(count, self.method != "single"), left_over)
        free[assignments.joined] = False
        merges = cut(self.tree, graph, self.merge_confidences, thresholds.merge_confidence, free, thresholds.cutoff)

        # The parts that are not left over drop out of the numbering.
        is_kept = np.append(np.ones(count, bool), left_over)
        numbers = np.cumsum(is_kept) - 1
        parts = graph.parts.where(left_over)
        joins = assignments._replace(into=assignments.into + len(parts.proteins)).followed_by(
            merges.joins._replace(joined=numbers[merges.joins.joined], into=numbers[merges.joins.into])
        )
        step_confidences = np.append(confidences, merges.confidences)
        outcome = outcome_of(joins, step_confidences, count + len(parts.proteins), self.library.sizes)
        is_new = free[is_kept] & (outcome.placed_by != NO_STEP)
        outcome.confidences[is_new] = merges.member_confidences[is_kept][is_new]
        return annotation_of(outcome, self.batch, self.library, parts, graph.copies.is_original[is_kept])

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

        annotation = self._with_new_families(assignments, confidences[leaders][order], accepted, thresholds)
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
