"""Conditional logistic regression: each case picks one of its options, or none."""

from typing import NamedTuple

import numpy as np

MOST_STEPS = 30
SETTLED = 0.02  # expected gain in log-likelihood at which Newton's method stops
LEAST_VARIANCE = 0.05  # so that the prior holds a feature that the cases do not vary
GRID = 2.0**16  # probabilities and weights lie on it, so that sums of them are exact in any order


class Cases(NamedTuple):
    features: np.ndarray  # float32 (cases, options, features); the first feature is 1, or 0 for no such option
    truth: np.ndarray  # (cases, options): how far each option is the right one
    weights: np.ndarray

    def where(self, chosen: np.ndarray) -> "Cases":
        return Cases(*(column[chosen] for column in self))


def on_grid(values: np.ndarray) -> np.ndarray:
    return np.round(np.asarray(values, np.float64) * GRID) / GRID


def log_odds(probabilities: np.ndarray) -> np.ndarray:
    held = np.clip(probabilities, 1 / GRID, 1 - 1 / GRID)
    return np.log(held / (1 - held))


def feature_table(columns: dict[str, np.ndarray]) -> np.ndarray:
    """With the constant first."""
    table = np.ones(
        (*np.broadcast_shapes(*(column.shape for column in columns.values())), len(columns) + 1), np.float32
    )
    for number, column in enumerate(columns.values(), 1):
        table[..., number] = column
    return table


def column_names(columns: dict[str, np.ndarray]) -> list[str]:
    """Return the names of the columns of `feature_table`."""
    return ["constant", *columns]


def _shares(features: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each option's probability, and the log of what its odds were divided by."""
    scores = np.where(features[..., 0] > 0, np.einsum("cof,f->co", features, coefficients.astype(np.float32)), -np.inf)
    total = np.logaddexp.reduce(scores.astype(np.float64), axis=1, initial=0.0)
    return np.exp(scores - total[:, None]), total


def predict(features: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Of a table with no axis of options, each row is a yes or no."""
    if features.ndim == 2:
        return predict(features[:, None], coefficients)[:, 0]
    return on_grid(_shares(features, coefficients)[0])


def fit(cases: Cases, prior: np.ndarray, l2_penalty: float) -> np.ndarray:
    """The likeliest coefficients, held near `prior` as if by about `l2_penalty` cases for each."""
    features, truth, weights = cases
    if not len(weights):
        return prior
    flat, root = features.reshape(-1, len(prior)), np.sqrt(weights)[:, None]
    hold = l2_penalty * (features[:, 0].var(axis=0, dtype=np.float64) + LEAST_VARIANCE)
    observed = (truth * weights[:, None]).ravel().astype(np.float32) @ flat

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        shares, totals = _shares(features, coefficients)
        return weights @ totals - observed @ coefficients + hold @ (coefficients - prior) ** 2 / 2, shares

    coefficients = prior
    least, shares = loss(coefficients)
    for _ in range(MOST_STEPS):
        slope = (shares * weights[:, None]).ravel().astype(np.float32) @ flat - observed + hold * (coefficients - prior)
        live = np.flatnonzero(shares.ravel() > 1e-4)  # most options are out of the question, and bend nothing
        spread = flat[live] * (np.sqrt(shares) * root).ravel()[live, None]
        means = np.einsum("co,cof->cf", (shares * (shares > 1e-4) * root).astype(np.float32), features).astype(float)
        step = np.linalg.solve(spread.T @ spread - means.T @ means + np.diag(hold), slope)
        if slope @ step < 2 * SETTLED:
            break
        while (tried := loss(coefficients - step))[0] > least and abs(step).max() > 1e-4:
            step /= 2
        coefficients, (least, shares) = coefficients - step, tried
    return on_grid(coefficients)
