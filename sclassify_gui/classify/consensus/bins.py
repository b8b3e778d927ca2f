"""From one component's score to its own decision, and to a confidence."""

from typing import NamedTuple

import numpy as np

BINS = 8  # in each of the two series


def best_cutoff(scores: np.ndarray, existing: np.ndarray) -> float:
    """Return the cutoff that makes the most answers right when every case above it is called existing."""
    has_score = np.isfinite(scores)
    values, value_of = np.unique(scores[has_score], return_inverse=True)
    gain_if_new = np.bincount(value_of, 1 - 2.0 * existing[has_score], len(values))
    gains = np.append(0, np.cumsum(gain_if_new))
    cutoffs = np.concatenate([[-np.inf], (values[:-1] + values[1:]) / 2, [np.inf]])
    return float(cutoffs[np.argmax(gains)]) if len(values) else np.inf


class Bins(NamedTuple):
    """A histogram that turns a score into the probability that a case is true.

    Its edges come from two series of bins: one holds equal numbers of the true cases, and the other of the rest.
    """

    edges: np.ndarray  # of both series together
    shares: np.ndarray  # of the cases between two edges that are true

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray) -> "Bins":
        """Return the bins of these cases. Those with no finite score are left out."""
        has_score = np.isfinite(scores)
        scores = scores[has_score]
        truth = truth[has_score]
        steps = np.arange(1, BINS) / BINS
        series = [np.quantile(some, steps) if len(some) else steps + np.inf for some in (scores[truth], scores[~truth])]
        edges = np.sort(np.concatenate(series))
        bin_of = np.searchsorted(edges, scores)
        true_counts = np.bincount(bin_of, truth, len(edges) + 1)
        counts = np.bincount(bin_of, minlength=len(edges) + 1)
        return cls(edges, (true_counts + 0.5) / (counts + 1))

    @classmethod
    def stack(cls, parts: list["Bins"]) -> "Bins":
        """Return the parts stacked along a new first axis."""
        return cls(*map(np.stack, zip(*parts, strict=True)))

    def read(self, scores: np.ndarray) -> np.ndarray:
        """Return the probability for each score, or NaN where there is no score.

        The scores have a first axis of cases, and then the axes along which the bins were stacked.
        """
        bin_of = (self.edges < scores[..., None]).sum(axis=-1, keepdims=True)
        return np.where(np.isfinite(scores), np.take_along_axis(self.shares[None], bin_of, axis=-1)[..., 0], np.nan)
