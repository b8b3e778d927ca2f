"""The consensus of Can, Camoglu, Singh and Wang (2004): cutoffs, bins, a tree and a vote at each level."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.consensus.bins import Bins, best_cutoff
from sclassify_gui.classify.consensus.cases import TrainingCases
from sclassify_gui.classify.consensus.trees import best_tree, descend
from sclassify_gui.classify.logistic import log_odds
from sclassify_gui.data.consensus import NOBODY, Answers, Readings, Trees, Votes
from sclassify_gui.data.hierarchy import LEVELS, NO_LABEL, labels_of
from sclassify_gui.runtime.monitor import Monitor

WRONG_LABELS = 10  # among which a wrong vote is taken to fall, so that a vote at odds of 1 to 10 says nothing


def votes_in(candidate_features: np.ndarray) -> Votes:
    """`candidate_features` has the candidates on its last axis."""
    best = candidate_features["scores"].argmax(axis=-2)
    scores, members = (
        candidate_features["scores"].max(axis=-2),
        np.take_along_axis(candidate_features["member"], best, axis=-1),
    )
    return Votes(np.where(scores > -np.inf, members, NOBODY), scores)


class TreeConsensus(NamedTuple):
    """Each is by level first."""

    cutoffs: np.ndarray
    existing: Bins
    right: Bins  # among existing queries, that the neighbour has their label
    trees: Trees

    @classmethod
    def fit(cls, examples: TrainingCases, labels: np.ndarray, allowed: np.ndarray, monitor: Monitor) -> "TreeConsensus":
        """Only the `allowed` components decide."""
        cutoffs, bins, sureness, trees = [], [], [], []
        for level in range(len(LEVELS)):
            candidate_features, truths, known = examples.at(level, labels)
            neighbours, scores = votes_in(candidate_features)
            right = labels_of(neighbours, labels[level]) == truths[:, None]
            cutoffs.append([best_cutoff(own, known) for own in scores.T])
            bins.append(Bins.stack([Bins.fit(own, known) for own in scores.T]))
            sureness.append(Bins.stack(list(map(Bins.fit, scores[known].T, right[known].T))))
            trees.append(best_tree(bins[-1].read(scores), known, allowed, monitor))
        stacked = Trees(*map(np.stack, zip(*trees, strict=True)))
        return cls(np.array(cutoffs), Bins.stack(bins), Bins.stack(sureness), stacked)

    def decide(self, votes: Votes, labels: np.ndarray, allowed: np.ndarray) -> tuple[Answers, Readings]:
        """Each label gets the sum of its voters' log-odds of being right."""
        scores = np.where(allowed, votes.scores, -np.inf)[:, None].repeat(len(LEVELS), axis=1)
        confidences, sureness = self.existing.read(scores), np.nan_to_num(self.right.read(scores))
        accepted, path = descend(self.trees, confidences)
        voted = np.stack([labels_of(votes.neighbours, each) for each in labels], axis=1)
        weights = np.maximum(log_odds(sureness) + np.log(WRONG_LABELS), 0.01) * (
            np.isfinite(scores) & (voted != NO_LABEL)
        )
        agree = voted[..., None] == voted[..., None, :]
        totals = (agree * weights[..., None, :]).sum(axis=-1)
        leader = np.argmax(np.where(weights > 0, totals + 1e-6 * weights, -1), axis=-1, keepdims=True)
        won, any_vote = np.take_along_axis(totals, leader, axis=-1)[..., 0], weights.any(axis=-1)
        members = np.where(any_vote, np.take_along_axis(votes.neighbours, leader[..., 0], axis=-1), NOBODY)
        existing = (
            np.take_along_axis(path, np.isfinite(path).sum(axis=-1, keepdims=True) - 1, axis=-1)[..., 0] * any_vote
        )
        share = won / np.maximum(weights.sum(axis=-1), 1e-9)
        answers = Answers(accepted & any_vote, existing, members, existing * share)
        return answers, Readings(scores > self.cutoffs, confidences, path)
