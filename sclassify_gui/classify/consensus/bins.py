"""From one component's score to its own decision, and to a confidence."""

from typing import NamedTuple

import numpy as np

BINS = 8  # in each of the two series


def best_cutoff(scores: np.ndarray, existing: np.ndarray) -> float:
    """Calling all above it existing makes the most answers right."""
    values, place = np.unique(scores[np.isfinite(scores)], return_inverse=True)
    gains = np.append(0, np.cumsum(np.bincount(place, 1 - 2.0 * existing[np.isfinite(scores)], len(values))))
    bounds = np.concatenate([[-np.inf], (values[:-1] + values[1:]) / 2, [np.inf]])
    return float(bounds[np.argmax(gains)]) if len(values) else np.inf


class Bins(NamedTuple):
    """One series holds equal numbers of the cases that are true, and the other of those that are not."""

    edges: np.ndarray  # of both series together
    shares: np.ndarray  # of the cases between two edges that are true

    @classmethod
    def fit(cls, scores: np.ndarray, truth: np.ndarray) -> "Bins":
        scores, truth = scores[np.isfinite(scores)], truth[np.isfinite(scores)]
        steps = np.arange(1, BINS) / BINS
        series = [np.quantile(some, steps) if len(some) else steps + np.inf for some in (scores[truth], scores[~truth])]
        edges = np.sort(np.concatenate(series))
        cell, cells = np.searchsorted(edges, scores), len(edges) + 1
        return cls(edges, (np.bincount(cell, truth, cells) + 0.5) / (np.bincount(cell, minlength=cells) + 1))

    @classmethod
    def stack(cls, parts: list["Bins"]) -> "Bins":
        return cls(*map(np.stack, zip(*parts, strict=True)))

    def read(self, scores: np.ndarray) -> np.ndarray:
        """Of stacked bins, with a first axis more in the scores. NaN where there is no score."""
        cell = (self.edges < scores[..., None]).sum(axis=-1, keepdims=True)
        return np.where(np.isfinite(scores), np.take_along_axis(self.shares[None], cell, axis=-1)[..., 0], np.nan)
