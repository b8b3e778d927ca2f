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
    """Return each component's best candidate and its score. The candidates are on the array's last axis."""
    best = candidate_features["scores"].argmax(axis=-2)
    scores = candidate_features["scores"].max(axis=-2)
    members = np.take_along_axis(candidate_features["member"], best, axis=-1)
    return Votes(np.where(scores > -np.inf, members, NOBODY), scores)


class TreeConsensus(NamedTuple):
    """The fitted published consensus. The first axis of every array is that of LEVELS."""

    cutoffs: np.ndarray  # per component, the score above which it calls a query existing
    existing: Bins  # the probability that the library has the query's category
    right: Bins  # among existing queries, that the neighbour has their label
    trees: Trees

    @classmethod
    def fit(cls, training: TrainingCases, labels: np.ndarray, allowed: np.ndarray, monitor: Monitor) -> "TreeConsensus":
        """Return the cutoffs, bins and trees that suit these cases. The trees use only `allowed` components."""
        cutoffs = []
        existing_bins = []
        right_bins = []
        trees = []
        for level in range(len(LEVELS)):
            candidate_features, truths, known = training.at(level, labels)
            neighbours, scores = votes_in(candidate_features)
            right = labels_of(neighbours, labels[level]) == truths[:, None]
            cutoffs.append([best_cutoff(column, known) for column in scores.T])
            existing_bins.append(Bins.stack([Bins.fit(column, known) for column in scores.T]))
            right_bins.append(Bins.stack(list(map(Bins.fit, scores[known].T, right[known].T))))
            trees.append(best_tree(existing_bins[-1].read(scores), known, allowed, monitor))
        stacked = Trees(*map(np.stack, zip(*trees, strict=True)))
        return cls(np.array(cutoffs), Bins.stack(existing_bins), Bins.stack(right_bins), stacked)

    def decide(self, votes: Votes, labels: np.ndarray, allowed: np.ndarray) -> tuple[Answers, Readings]:
        """Return the answers, and the readings behind them.

        The trees say whether a query is existing. The components then vote, and each label gets the sum of its
        voters' log-odds of being right.
        """
        # These arrays are (queries, LEVELS, COMPONENTS).
        scores = np.where(allowed, votes.scores, -np.inf)[:, None].repeat(len(LEVELS), axis=1)
        confidences = self.existing.read(scores)
        reliabilities = np.nan_to_num(self.right.read(scores))
        voted = np.stack([labels_of(votes.neighbours, each) for each in labels], axis=1)
        has_vote = np.isfinite(scores) & (voted != NO_LABEL)
        weights = np.maximum(log_odds(reliabilities) + np.log(WRONG_LABELS), 0.01) * has_vote

        agree = voted[..., None] == voted[..., None, :]
        totals = (agree * weights[..., None, :]).sum(axis=-1)
        leader = np.argmax(np.where(weights > 0, totals + 1e-6 * weights, -1), axis=-1, keepdims=True)
        winning_total = np.take_along_axis(totals, leader, axis=-1)[..., 0]
        share = winning_total / np.maximum(weights.sum(axis=-1), 1e-9)
        any_vote = weights.any(axis=-1)
        members = np.where(any_vote, np.take_along_axis(votes.neighbours, leader[..., 0], axis=-1), NOBODY)

        accepted, path = descend(self.trees, confidences)
        last_node = np.isfinite(path).sum(axis=-1, keepdims=True) - 1
        existing = np.take_along_axis(path, last_node, axis=-1)[..., 0] * any_vote
        answers = Answers(accepted & any_vote, existing, members, existing * share)
        return answers, Readings(scores > self.cutoffs, confidences, path)
