"""Queries lend each other evidence: each hears what its close relatives in the batch made of the library.

A relative's vote is averaged, not added. So one chance hit is outvoted by the rest of a novel family, and a
hundred copies of a protein are no surer than one. Nothing is passed on a second time.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.logistic import GRID, log_odds, predict, table_of
from sclassify_gui.classify.shift import Odds, novelty_features, relatedness
from sclassify_gui.jit import kernel
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import NO_FAMILY
from sclassify_gui.model.matches import Links, Verdicts

WEAKEST_VOICE, HALF_VOICE = 1.0, 6.0  # strengths of a link
MOST_LENGTH_RATIO = 1.6  # beyond it, the link may be with another part of the longer protein
FAINT = 1 / 256


class Polls(NamedTuple):
    """Per stretch, about the family that it and its relatives favour."""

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

    def features(self) -> np.ndarray:
        own, shift = log_odds(self.own), self.say * (log_odds(self.theirs) - log_odds(self.own))
        return table_of(
            {
                "own": own,
                "middling": np.clip(own, -2, 2),
                "raised": np.maximum(shift, 0),
                "lowered": np.minimum(shift, 0),
                "mixed": log_odds(self.own + self.say * (self.theirs - self.own) / 2) - own,
                "difference": self.say * (self.theirs - self.own),
                "related": relatedness(self.support),
                "own_if_related": relatedness(self.support) * np.clip(own, -4, 6),
            }
        )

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

    def alone(self) -> "Polls":
        return self._replace(say=np.zeros_like(self.say), their_support=self.own_support)


@kernel
def _poll(
    verdicts: Verdicts,
    starts: np.ndarray,
    targets: np.ndarray,
    strengths: np.ndarray,
    whole: np.ndarray,
    earlier_only: bool,
    votes: np.ndarray,
    polls: Polls,
) -> None:
    """`whole` is each protein's stretch if it has not been cut, or else -1. `votes` is scratch space by family."""
    families, probabilities, lengths = verdicts.families, verdicts.probabilities, verdicts.stretches.ends
    voted, routes = np.empty(len(votes) + 1, np.int64), np.full(len(votes), -np.inf)
    for stretch, protein in enumerate(verdicts.stretches.proteins):
        found, voices = 0, 0.0
        for hit in range(starts[protein], starts[protein + 1] if whole[protein] == stretch else 0):
            other, above = whole[targets[hit]], strengths[hit] - WEAKEST_VOICE
            ratio = min(lengths[stretch], lengths[other]) / max(lengths[stretch], lengths[other])
            if other < 0 or above <= 0 or ratio * MOST_LENGTH_RATIO < 1 or (earlier_only and other > stretch):
                continue
            voice = np.ceil(GRID * (ratio * above) ** 2 / (above**2 + (HALF_VOICE - WEAKEST_VOICE) ** 2)) / GRID
            voices += voice
            for rank, family in enumerate(families[other]):
                if probabilities[other, rank] > FAINT:
                    voted[found] = family
                    found += votes[family] == 0
                    votes[family] += voice * probabilities[other, rank]
                    if probabilities[other, rank] > 0.5:
                        routes[family] = max(routes[family], min(strengths[hit], verdicts.support[other, rank]))
        say, best = voices / (voices + 1), (0.0, -np.inf, -NO_FAMILY)
        polls.say[stretch] = say
        for at in range(families.shape[1] + found):
            family = families[stretch, at] if at < families.shape[1] else voted[at - families.shape[1]]
            if family != NO_FAMILY:
                own, hit_strength, theirs = 0.0, -np.inf, votes[family] / max(voices, 1 / GRID)
                for rank in range(families.shape[1]):
                    if families[stretch, rank] == family:
                        own, hit_strength = probabilities[stretch, rank], verdicts.support[stretch, rank]
                key = (own + say * (theirs - own) / 2, hit_strength, -family)
                if key > best:
                    best, polls.families[stretch], polls.own[stretch], polls.theirs[stretch] = key, family, own, theirs
                    polls.own_support[stretch], polls.their_support[stretch] = hit_strength, routes[family]
        for rank in range(families.shape[1]):
            polls.own_total[stretch] += probabilities[stretch, rank]
        for at in range(found):
            polls.their_total[stretch] += votes[voted[at]]
        polls.their_total[stretch] /= max(voices, 1 / GRID)
        for at in range(found):
            votes[voted[at]], routes[voted[at]] = 0.0, -np.inf


def poll(verdicts: Verdicts, links: Links, method: Method) -> Polls:
    """Proteins are numbered in content order. A region speaks for no one, and no one for it."""
    stretches, hits, count = verdicts.stretches, links.hits, len(verdicts.families)
    whole, intact = np.full(len(links.lengths), -1), stretches.lengths == links.lengths[stretches.proteins]
    if method != "single":
        whole[stretches.proteins[intact]] = np.flatnonzero(intact)
    polls = Polls(np.full(count, NO_FAMILY), *np.zeros((5, count)), *np.full((2, count), -np.inf))
    votes = np.zeros(verdicts.families.max(initial=0) + 1)
    _poll(verdicts, hits.starts, hits.targets, hits.strengths, whole, method == "sequential", votes, polls)
    return polls
