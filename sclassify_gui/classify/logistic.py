"""Conditional logistic regression: each case picks one of its options, or none."""

from typing import NamedTuple

import numpy as np

MOST_STEPS = 30
CONVERGED = 0.02  # expected gain in log-likelihood at which Newton's method stops
LEAST_VARIANCE = 0.05  # so that the prior holds a feature that the cases do not vary
GRID = 2.0**16  # probabilities and weights lie on it, so that sums of them are exact in any order


class Cases(NamedTuple):
    """The training data of a regression."""

    features: np.ndarray  # float32 (cases, options, features); the first feature is 1, or 0 for no such option
    truth: np.ndarray  # (cases, options): how far each option is the right one
    weights: np.ndarray  # (cases,)

    def where(self, chosen: np.ndarray) -> "Cases":
        """Return the chosen cases."""
        return Cases(*(column[chosen] for column in self))


def on_grid(values: np.ndarray) -> np.ndarray:
    """Round to multiples of 1 / GRID."""
    return np.round(np.asarray(values, np.float64) * GRID) / GRID


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    """Return the logits, with the probabilities clipped so that they stay finite."""
    clipped = np.clip(probabilities, 1 / GRID, 1 - 1 / GRID)
    return np.log(clipped / (1 - clipped))


def feature_table(columns: dict[str, np.ndarray]) -> np.ndarray:
    """Return the columns side by side on a new last axis, as float32, after a constant column of ones."""
    shape = np.broadcast_shapes(*(column.shape for column in columns.values()))
    table = np.ones((*shape, len(columns) + 1), np.float32)
    for number, column in enumerate(columns.values(), 1):
        table[..., number] = column
    return table


def column_names(columns: dict[str, np.ndarray]) -> list[str]:
    """Return the names of the columns of `feature_table`."""
    return ["constant", *columns]


def _softmax(features: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each option's probability, and each case's log normalizer. Picking no option has a score of zero."""
    scores = np.where(features[..., 0] > 0, np.einsum("cof,f->co", features, coefficients.astype(np.float32)), -np.inf)
    total = np.logaddexp.reduce(scores.astype(np.float64), axis=1, initial=0.0)
    return np.exp(scores - total[:, None]), total


def predict(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Return the probability of each option. If the table has no axis of options, each row is a yes or no."""
    if features.ndim == 2:
        return predict(features[:, None], coefficients)[:, 0]
    return on_grid(_softmax(features, coefficients)[0])


def fit(cases: Cases, prior: np.ndarray, l2_penalty: float) -> np.ndarray:
    """Return the likeliest coefficients, found by Newton's method.

    Each is held near its value in `prior` as if by about `l2_penalty` cases.
    """
    features, truth, weights = cases
    if not len(weights):
        return prior
    flat = features.reshape(-1, len(prior))
    root_weights = np.sqrt(weights)[:, None]
    penalties = l2_penalty * (features[:, 0].var(axis=0, dtype=np.float64) + LEAST_VARIANCE)
    observed = (truth * weights[:, None]).ravel().astype(np.float32) @ flat

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        probabilities, log_normalizers = _softmax(features, coefficients)
        penalty = penalties @ (coefficients - prior) ** 2 / 2
        return weights @ log_normalizers - observed @ coefficients + penalty, probabilities

    coefficients = prior
    current_loss, probabilities = loss(coefficients)
    for _ in range(MOST_STEPS):
        expected = (probabilities * weights[:, None]).ravel().astype(np.float32) @ flat
        gradient = expected - observed + penalties * (coefficients - prior)
        is_likely = probabilities > 1e-4  # most options are out of the question, and add nothing to the Hessian
        likely = np.flatnonzero(is_likely)
        scaled = flat[likely] * (np.sqrt(probabilities) * root_weights).ravel()[likely, None]
        option_weights = (probabilities * is_likely * root_weights).astype(np.float32)
        means = np.einsum("co,cof->cf", option_weights, features).astype(float)
        hessian = scaled.T @ scaled - means.T @ means + np.diag(penalties)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 2 * CONVERGED:
            break
        while (tried := loss(coefficients - step))[0] > current_loss and abs(step).max() > 1e-4:
            step /= 2
        coefficients = coefficients - step
        current_loss, probabilities = tried
    return on_grid(coefficients)
