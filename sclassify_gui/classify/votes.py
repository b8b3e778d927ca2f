"""Queries lend each other evidence: a query's close relatives in the batch vote with their family probabilities.

A relative's vote is averaged, not added. So one chance hit is outvoted by the rest of a novel family, and a
hundred copies of a protein are no surer than one. Nothing is passed on a second time.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.link_weights import coverage_weights
from sclassify_gui.classify.logistic import GRID, column_names, feature_table, log_odds, predict
from sclassify_gui.classify.prior_shift import Odds, novelty_features, relatedness
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.runtime.jit import kernel

WEAKEST_LINK = 1.0  # the significance at which a link's vote has no weight
HALF_WEIGHT_LINK = 6.0  # and at which it has half of the full weight
MOST_LENGTH_RATIO = 1.6  # beyond it, the link may be with another part of the longer protein
LEAST_PROBABILITY = 1 / 256  # a relative does not vote for a family that is less likely than this


class NeighbourVotes(NamedTuple):
    """For each segment, the family that it and its relatives favour, and the evidence for that family."""

    families: np.ndarray
    own: np.ndarray  # its own probability
    theirs: np.ndarray  # the relatives' mean
    their_weight: np.ndarray  # from 0 with no relatives to 1 with many close ones
    own_total: np.ndarray  # these two are over all known families
    their_total: np.ndarray
    own_support: np.ndarray  # the significance of its own best hit in the family
    their_support: np.ndarray  # the best route through a relative: the weaker of the link and that relative's hit

    @property
    def support(self) -> np.ndarray:
        """The significance of the best evidence for the family, direct or through a relative."""
        return np.maximum(self.own_support, self.their_support)

    def columns(self) -> dict[str, np.ndarray]:
        """Return the features of the second stage, by name."""
        own = log_odds(self.own)
        shift = self.their_weight * (log_odds(self.theirs) - log_odds(self.own))
        return {
            "own": own,
            "middling": np.clip(own, -2, 2),
            "raised": np.maximum(shift, 0),
            "lowered": np.minimum(shift, 0),
            "mixed": log_odds(self.own + self.their_weight * (self.theirs - self.own) / 2) - own,
            "difference": self.their_weight * (self.theirs - self.own),
            "related": relatedness(self.support),
            "own_if_related": relatedness(self.support) * np.clip(own, -4, 6),
        }

    def features(self) -> np.ndarray:
        """Return those features as a table."""
        return feature_table(self.columns())

    def odds(self, pooled: np.ndarray, novelty: np.ndarray) -> Odds:
        """Return the odds of each segment's family, given the coefficients of these two stages.

        Whatever the coefficients, a family gets no more than its share of the probability of all known families.
        """

        def mixed(own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            return own + self.their_weight * (theirs - own) / 2 + 1 / GRID

        mixed_share = mixed(self.own, self.theirs) / mixed(self.own_total, self.their_total)
        own_share = self.own / np.maximum(self.own_total, 1 / GRID)
        # Relatives in a sister family vote for theirs, which takes nothing from what the query has shown itself.
        share = np.clip(mixed_share, own_share, 1)
        right = np.minimum(predict(self.features(), pooled), share) * (self.families != NO_FAMILY)
        most_novel = 1 - right * (1 / share - 1) / np.maximum(1 - right, 1 / GRID)
        novel_if_wrong = np.minimum(predict(novelty_features(right, self.support), novelty), most_novel)
        return Odds(right, np.maximum(novel_if_wrong, 0), self.support)

    def alone(self) -> "NeighbourVotes":
        """Return the same families, with no weight given to the relatives."""
        return self._replace(their_weight=np.zeros_like(self.their_weight), their_support=self.own_support)


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `NeighbourVotes.features`."""
    return column_names(NeighbourVotes(*np.zeros((len(NeighbourVotes._fields), 0))).columns())


class Voters(NamedTuple):
    """The relatives whose votes each query hears: those of query q are targets[starts[q]:ends[q]].

    A copy has no vote. It hears what its representative hears and, unless it is identical, that one too.
    """

    starts: np.ndarray
    ends: np.ndarray
    targets: np.ndarray
    significances: np.ndarray
    representatives: np.ndarray  # these two are per query
    lengths: np.ndarray

    @classmethod
    def of(cls, graph: SegmentGraph, needs_coverage: bool) -> "Voters":
        """Return the graph's hits between whole queries, or only those that cover enough of them."""
        count = graph.query_count
        links = graph.links
        is_vote = ~links.by_profile & (coverage_weights(graph) > 0 if needs_coverage else True)
        for pairs, some in links.in_blocks():
            is_vote[some] &= (np.maximum(pairs.rows, pairs.targets) < count) & (pairs.significances > WEAKEST_LINK)
        hits = Hits(links.starts, links.targets, links.significances, links.bits).where(is_vote)

        # Each row ends with a hit to itself, which is there for its near copies.
        rows = np.arange(links.row_count + 1)
        hits = hits.beside(Hits(rows, rows[:-1].astype(np.int32), graph.self_significances, graph.self_bits))
        originals, representatives = (column[:count] for column in graph.copies)
        ends = hits.starts[representatives + 1] - (originals == originals[representatives])
        lengths = graph.segments.lengths[:count]
        return cls(hits.starts[representatives], ends, hits.targets, hits.significances, representatives, lengths)


@kernel
def _count_votes(
    predictions: FamilyProbabilities,
    voters: Voters,
    whole: np.ndarray,
    earlier_only: bool,
    votes: np.ndarray,
    out: NeighbourVotes,
) -> None:
    """Fill in `out` for each segment.

    `whole` is each protein's segment if it has not been cut, or else -1. `votes` is scratch space by family.
    """
    starts, ends, targets, significances = voters[:4]
    families = predictions.families
    probabilities = predictions.probabilities
    lengths = predictions.segments.ends
    voted = np.empty(len(votes) + 1, np.int64)
    routes = np.full(len(votes), -np.inf)
    for segment, protein in enumerate(predictions.segments.proteins):
        # Add up the votes of the segment's relatives.
        found = 0
        total_weight = 0.0
        for hit in range(starts[protein], ends[protein] if whole[protein] == segment else 0):
            other = whole[targets[hit]]
            above = significances[hit] - WEAKEST_LINK
            ratio = min(lengths[segment], lengths[other]) / max(lengths[segment], lengths[other])
            if other < 0 or above <= 0 or ratio * MOST_LENGTH_RATIO < 1 or (earlier_only and other > segment):
                continue
            weight = np.ceil(GRID * (ratio * above) ** 2 / (above**2 + (HALF_WEIGHT_LINK - WEAKEST_LINK) ** 2)) / GRID
            total_weight += weight
            for rank, family in enumerate(families[other]):
                if probabilities[other, rank] > LEAST_PROBABILITY:
                    voted[found] = family
                    found += votes[family] == 0
                    votes[family] += weight * probabilities[other, rank]
                    if probabilities[other, rank] > 0.5:
                        routes[family] = max(routes[family], min(significances[hit], predictions.support[other, rank]))

        # Choose among its own candidates and the families that got votes.
        their_weight = total_weight / (total_weight + 1)
        best = (0.0, -np.inf, -NO_FAMILY)
        out.their_weight[segment] = their_weight
        for at in range(families.shape[1] + found):
            family = families[segment, at] if at < families.shape[1] else voted[at - families.shape[1]]
            if family != NO_FAMILY:
                own = 0.0
                own_support = -np.inf
                theirs = votes[family] / max(total_weight, 1 / GRID)
                for rank in range(families.shape[1]):
                    if families[segment, rank] == family:
                        own = probabilities[segment, rank]
                        own_support = predictions.support[segment, rank]
                key = (own + their_weight * (theirs - own) / 2, own_support, -family)
                if key > best:
                    best = key
                    out.families[segment] = family
                    out.own[segment] = own
                    out.theirs[segment] = theirs
                    out.own_support[segment] = own_support
                    out.their_support[segment] = routes[family]

        # Total the probabilities over all families, and clear the scratch space.
        for rank in range(families.shape[1]):
            out.own_total[segment] += probabilities[segment, rank]
        for at in range(found):
            out.their_total[segment] += votes[voted[at]]
        out.their_total[segment] /= max(total_weight, 1 / GRID)
        for at in range(found):
            votes[voted[at]] = 0.0
            routes[voted[at]] = -np.inf


def count_votes(predictions: FamilyProbabilities, voters: Voters, method: Method) -> NeighbourVotes:
    """Return each segment's favoured family, with its relatives' votes counted.

    Proteins are numbered in content order. A region of a protein neither gives votes nor gets them.
    """
    segments = predictions.segments
    count = len(predictions.families)
    whole = np.full(len(voters.lengths), -1)
    intact = segments.lengths == voters.lengths[segments.proteins]
    if method != "single":
        whole[segments.proteins[intact]] = np.flatnonzero(intact)
    out = NeighbourVotes(np.full(count, NO_FAMILY), *np.zeros((5, count)), *np.full((2, count), -np.inf))
    votes = np.zeros(predictions.families.max(initial=0) + 1)
    earlier_only = method == "sequential"
    _count_votes(predictions, voters, whole, earlier_only, votes, out)
    return out
