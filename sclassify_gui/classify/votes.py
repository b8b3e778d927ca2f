"""Queries lend each other evidence: each hears what its close relatives in the batch made of the library.

A relative's vote is averaged, not added. So one chance hit is outvoted by the rest of a novel family, and a
hundred copies of a protein are no surer than one. Nothing is passed on a second time.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.logistic import GRID, column_names, feature_table, log_odds, predict
from sclassify_gui.classify.prior_shift import Odds, novelty_features, relatedness
from sclassify_gui.data.choices import Method
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.matches import FamilyProbabilities, Links
from sclassify_gui.runtime.jit import kernel

WEAKEST_VOICE, HALF_VOICE = 1.0, 6.0  # significances of a link
MOST_LENGTH_RATIO = 1.6  # beyond it, the link may be with another part of the longer protein
FAINT = 1 / 256


class NeighbourVotes(NamedTuple):
    """Per segment, about the family that it and its relatives favour."""

    families: np.ndarray
    own: np.ndarray  # its own probability
    theirs: np.ndarray  # the relatives' mean
    say: np.ndarray  # from 0 with no relatives to 1 with many close ones
    own_total: np.ndarray  # these two are over all known families
    their_total: np.ndarray
    own_support: np.ndarray
    their_support: np.ndarray  # the best route through a relative: the weaker of the link and that relative's hit

    @property
    def support(self) -> np.ndarray:
        return np.maximum(self.own_support, self.their_support)

    def columns(self) -> dict[str, np.ndarray]:
        """Return the features of the second stage, by name."""
        own, shift = log_odds(self.own), self.say * (log_odds(self.theirs) - log_odds(self.own))
        return {
            "own": own,
            "middling": np.clip(own, -2, 2),
            "raised": np.maximum(shift, 0),
            "lowered": np.minimum(shift, 0),
            "mixed": log_odds(self.own + self.say * (self.theirs - self.own) / 2) - own,
            "difference": self.say * (self.theirs - self.own),
            "related": relatedness(self.support),
            "own_if_related": relatedness(self.support) * np.clip(own, -4, 6),
        }

    def features(self) -> np.ndarray:
        """Return those features as a table."""
        return feature_table(self.columns())

    def odds(self, pooled: np.ndarray, novelty: np.ndarray) -> Odds:
        """Whatever the coefficients, a family gets no more than its share beside its rivals."""
        mine, everyone = (
            own + self.say * (theirs - own) / 2 + 1 / GRID
            for own, theirs in ((self.own, self.theirs), (self.own_total, self.their_total))
        )
        # Relatives in a sister family vote for theirs, which takes nothing from what the query has shown itself.
        share = np.clip(mine / everyone, self.own / np.maximum(self.own_total, 1 / GRID), 1)
        right = np.minimum(predict(self.features(), pooled), share) * (self.families != NO_FAMILY)
        most_novel = 1 - right * (1 / share - 1) / np.maximum(1 - right, 1 / GRID)
        novel_if_wrong = np.minimum(predict(novelty_features(right, self.support), novelty), most_novel)
        return Odds(right, np.maximum(novel_if_wrong, 0), self.support)

    def alone(self) -> "NeighbourVotes":
        return self._replace(say=np.zeros_like(self.say), their_support=self.own_support)


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `NeighbourVotes.features`."""
    return column_names(NeighbourVotes(*np.zeros((len(NeighbourVotes._fields), 0))).columns())


@kernel
def _count_votes(
    predictions: FamilyProbabilities,
    starts: np.ndarray,
    targets: np.ndarray,
    significances: np.ndarray,
    whole: np.ndarray,
    earlier_only: bool,
    votes: np.ndarray,
    neighbour_votes: NeighbourVotes,
) -> None:
    """`whole` is each protein's segment if it has not been cut, or else -1. `votes` is scratch space by family."""
    families, probabilities, lengths = predictions.families, predictions.probabilities, predictions.segments.ends
    voted, routes = np.empty(len(votes) + 1, np.int64), np.full(len(votes), -np.inf)
    for segment, protein in enumerate(predictions.segments.proteins):
        found, voices = 0, 0.0
        for hit in range(starts[protein], starts[protein + 1] if whole[protein] == segment else 0):
            other, above = whole[targets[hit]], significances[hit] - WEAKEST_VOICE
            ratio = min(lengths[segment], lengths[other]) / max(lengths[segment], lengths[other])
            if other < 0 or above <= 0 or ratio * MOST_LENGTH_RATIO < 1 or (earlier_only and other > segment):
                continue
            voice = np.ceil(GRID * (ratio * above) ** 2 / (above**2 + (HALF_VOICE - WEAKEST_VOICE) ** 2)) / GRID
            voices += voice
            for rank, family in enumerate(families[other]):
                if probabilities[other, rank] > FAINT:
                    voted[found] = family
                    found += votes[family] == 0
                    votes[family] += voice * probabilities[other, rank]
                    if probabilities[other, rank] > 0.5:
                        routes[family] = max(routes[family], min(significances[hit], predictions.support[other, rank]))
        say, best = voices / (voices + 1), (0.0, -np.inf, -NO_FAMILY)
        neighbour_votes.say[segment] = say
        for at in range(families.shape[1] + found):
            family = families[segment, at] if at < families.shape[1] else voted[at - families.shape[1]]
            if family != NO_FAMILY:
                own, hit_significance, theirs = 0.0, -np.inf, votes[family] / max(voices, 1 / GRID)
                for rank in range(families.shape[1]):
                    if families[segment, rank] == family:
                        own, hit_significance = probabilities[segment, rank], predictions.support[segment, rank]
                key = (own + say * (theirs - own) / 2, hit_significance, -family)
                if key > best:
                    (
                        best,
                        neighbour_votes.families[segment],
                        neighbour_votes.own[segment],
                        neighbour_votes.theirs[segment],
                    ) = key, family, own, theirs
                    neighbour_votes.own_support[segment], neighbour_votes.their_support[segment] = (
                        hit_significance,
                        routes[family],
                    )
        for rank in range(families.shape[1]):
            neighbour_votes.own_total[segment] += probabilities[segment, rank]
        for at in range(found):
            neighbour_votes.their_total[segment] += votes[voted[at]]
        neighbour_votes.their_total[segment] /= max(voices, 1 / GRID)
        for at in range(found):
            votes[voted[at]], routes[voted[at]] = 0.0, -np.inf


def count_votes(predictions: FamilyProbabilities, links: Links, method: Method) -> NeighbourVotes:
    """Proteins are numbered in content order. A region speaks for no one, and no one for it."""
    segments, hits, count = predictions.segments, links.hits, len(predictions.families)
    whole, intact = np.full(len(links.lengths), -1), segments.lengths == links.lengths[segments.proteins]
    if method != "single":
        whole[segments.proteins[intact]] = np.flatnonzero(intact)
    neighbour_votes = NeighbourVotes(np.full(count, NO_FAMILY), *np.zeros((5, count)), *np.full((2, count), -np.inf))
    votes = np.zeros(predictions.families.max(initial=0) + 1)
    _count_votes(
        predictions,
        hits.starts,
        hits.targets,
        hits.significances,
        whole,
        method == "sequential",
        votes,
        neighbour_votes,
    )
    return neighbour_votes
