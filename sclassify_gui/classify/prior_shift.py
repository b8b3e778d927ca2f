"""From a probability for a protein that is as likely novel as not, to a confidence for this batch.

A query is of a known family, of a novel one that is related to a known one, or unrelated (a "stranger"). The shares of
the three are estimated from the batch itself (Saerens, Latinne and Decaestecker 2002).
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.features import CLEAR
from sclassify_gui.classify.logistic import GRID, column_names, feature_table, log_odds

QUERY_KINDS = ("known", "related", "stranger")
KNOWN, RELATED, STRANGER = range(len(QUERY_KINDS))
PRIOR_QUERIES = 6  # the estimate starts as if from this many, so that a lone query keeps about even odds
MOST_ROUNDS = 500


def relatedness(support: np.ndarray) -> np.ndarray:
    """Return a value from 0 for a hit that chance could give to 1 for a clear one, given its significance."""
    return (1 + np.tanh(support - CLEAR)) / 2


class Odds(NamedTuple):
    """The probabilities of proposed assignments, in a batch whose kinds of query are as common as in training."""

    right: np.ndarray  # the probability that the proposed family is right
    novel_if_wrong: np.ndarray  # the probability that the query is of a novel family, if the proposal is wrong
    support: np.ndarray  # the significance of the best evidence for the proposal

    def where(self, chosen: np.ndarray) -> "Odds":
        """Return the odds of the chosen assignments."""
        return Odds(*(column[chosen] for column in self))

    def kinds(self) -> np.ndarray:
        """Return the probability of each of QUERY_KINDS, as (3, assignments)."""
        novel = (1 - self.right) * self.novel_if_wrong
        related = relatedness(self.support)
        return np.stack([1 - novel, novel * related, novel * (1 - related)])

    def confidences(self, factors: np.ndarray) -> np.ndarray:
        """Return the probability that each is right, where each kind is `factors` times as common as in training."""
        return np.round(factors[KNOWN] * self.right / (self.kinds() * factors[:, None]).sum(axis=0), 6)


def _novelty_columns(right: np.ndarray, support: np.ndarray) -> dict[str, np.ndarray]:
    odds = np.clip(log_odds(right), -6, 3)
    related = relatedness(support)
    return {"odds": odds, "related": related, "both": odds * related, "weak": np.clip(support, -2, 2)}


def novelty_features(right: np.ndarray, support: np.ndarray) -> np.ndarray:
    """Return the features that tell whether a wrong proposal is of a novel protein."""
    return feature_table(_novelty_columns(right, support))


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `novelty_features`."""
    return column_names(_novelty_columns(np.zeros(0), np.zeros(0)))


def factors_for(novel_share: float) -> np.ndarray:
    """Return the factors of `Odds.confidences` for a batch with this share of novel queries."""
    return 2 * np.maximum([1 - novel_share, novel_share, novel_share], 1 / GRID)


def estimated_factors(odds: Odds, trained_shares: np.ndarray) -> np.ndarray:
    """Return the factors of `Odds.confidences` for this batch, estimated by expectation-maximization."""
    kinds = odds.kinds()
    factors = np.ones(len(trained_shares))
    for _ in range(MOST_ROUNDS):
        counts = factors * (kinds / (factors @ kinds)).sum(axis=1) + PRIOR_QUERIES * trained_shares
        if counts[RELATED] / trained_shares[RELATED] > counts[STRANGER] / trained_shares[STRANGER]:
            # Remote members look like sister families, so those are never taken to be commoner than in the library.
            counts[RELATED:] = counts[RELATED:].sum() * trained_shares[RELATED:] / trained_shares[RELATED:].sum()
        before = factors
        factors = counts / counts.sum() / trained_shares
        if abs(np.log(factors / before)).max() < 1e-4:
            break
    return factors
