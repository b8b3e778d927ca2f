"""Fit resources/chance.json: the law of chance scores, from shuffled pieces of Swiss-Prot proteins.

Run it again after changing the matrix, the gap costs or the inputs in align/evalues.py.
"""

import json
from collections.abc import Iterator

import numpy as np
import swissprot
from scipy.optimize import minimize

from sclassify_gui.align import evalues, scoring
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.smith_waterman import Aligner, local_scores, score_table
from sclassify_gui.data.arrays import offsets
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource

PLAIN_PIECES = 7_000
# Proteins that share a bias are where plain statistics fail, so each bias gets a group of its own.
RICH_GROUPS = {"C": 3_500, "KE": 1_200, "KR": 1_200, "LIVF": 1_200, "WYF": 800, "DE": 800} | dict.fromkeys(
    "GPSAQNH", 800
)
STAGES = {0.1: 60, 0.03: 100, 0.01: 100, 0.003: 200, 0.002: 600}  # tail: iterations; cutoffs lie far out
PAIRS_PER_STAGE = 200_000
OUTPUT_SCALES = np.array([0.3, 0.1])
WEIGHT_DECAY = 5e-5
ROWS_AT_ONCE = 24
FIRST_LAYER = evalues.INPUTS * evalues.HIDDEN
PARAMETERS = FIRST_LAYER + 2 * (evalues.HIDDEN + evalues.INPUTS)


def shuffled_groups(rng: np.random.Generator) -> Iterator[list[np.ndarray]]:
    """Pieces of 10 to 4,000 residues, sorted by length. A rich one is the richest of up to 1,000 draws."""
    proteins = sorted((entry[2] for entry in swissprot.entries()[::3]), key=len)
    lengths = np.array([len(protein) for protein in proteins])
    letters, starts = scoring.CODES[np.frombuffer("".join(proteins).encode(), np.uint8)], offsets(lengths)

    def piece(longest: int, draws: int, richness: np.ndarray) -> np.ndarray:
        length = int(np.exp(rng.uniform(np.log(10), np.log(longest))))
        chosen = rng.integers(np.searchsorted(lengths, length), len(proteins), draws)
        at = starts[chosen] + rng.integers(lengths[chosen] - length + 1)
        return rng.permutation(letters[at[np.argmax(richness[at + length] - richness[at])] :][:length])

    for rich_in, count in {"": PLAIN_PIECES, **RICH_GROUPS}.items():
        richness = offsets(np.isin(letters, [scoring.ALPHABET.index(letter) for letter in rich_in]))
        plans = ((700 if rng.random() < 0.9 else 4_000, int(1_000 ** rng.random())) for _ in range(count))
        yield sorted((piece(*plan, richness) for plan in plans), key=len)


def sampled_pairs(pieces: list[np.ndarray]) -> tuple[np.ndarray, ...]:
    """Description, score and weight. Low scores are thinned out, and weighted up to match."""
    lengths = np.array([len(piece) for piece in pieces])
    letters, starts, monitor = np.concatenate(pieces), offsets(lengths), Monitor()
    table = score_table(scoring.MATRIX)
    aligner = Aligner(letters, starts, table, scoring.GAP_OPEN, scoring.GAP_EXTEND, monitor.stop)
    model = evalues.evalue_model_for(scoring.compositions(letters, starts), *network(np.zeros(PARAMETERS)))

    def block(first: int) -> tuple[np.ndarray, ...]:
        rows, columns = np.arange(first, min(first + ROWS_AT_ONCE, len(pieces))), np.arange(first)
        scores = local_scores(aligner, native_width(), rows, columns, False)
        log_cells = np.log(np.outer(model.lengths[rows], model.lengths[columns]))
        kept = np.exp(np.clip(1.2 * (evalues.GAPPED_LAMBDA * scores - log_cells - 1.5), -5.5, 0))
        at = np.nonzero(np.random.default_rng(first).random(scores.shape) < kept)
        return evalues.describe_pairs(model, rows[at[0]], columns[at[1]]), scores[at], 1 / kept[at]

    blocks = monitor.map(block, range(ROWS_AT_ONCE, len(pieces), ROWS_AT_ONCE))
    columns = [np.concatenate(column) for column in zip(*blocks, strict=True)]
    in_range = columns[0][:, evalues.INPUTS] > evalues.GAPPED_LAMBDA * evalues.LEAST_FITTED_RATIO
    return tuple(column[in_range] for column in columns)


def network(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return flat[:FIRST_LAYER].reshape(evalues.INPUTS, -1), flat[FIRST_LAYER:].reshape(-1, 2) * OUTPUT_SCALES


def forward(flat: np.ndarray, described: np.ndarray) -> tuple[np.ndarray, ...]:
    """`evalues.gumbel_parameters` on arrays: slope and score at the anchor, then the values that the gradient needs."""
    (hidden, output), given = network(flat), described[:, : evalues.INPUTS]
    damping = 1 / (1 + np.abs(given @ hidden))
    units = np.hstack([given @ hidden * damping, given])
    return *(described[:, evalues.INPUTS :] * np.exp(units @ output)).T, units, damping


def fit_tail(flat: np.ndarray, tail: float, pairs: tuple[np.ndarray, ...], rng: np.random.Generator) -> np.ndarray:
    """Maximum likelihood for whole-number Gumbel scores; of those short of the tail, only that fact counts."""
    described, scores, weights = pairs
    slope, anchor_score, *_ = forward(flat, described)
    edge = np.ceil(anchor_score - (evalues.ANCHOR + np.log(tail)) / slope)
    inside = scores >= edge
    totals = np.where(inside, weights[inside].sum(), weights[~inside].sum())
    share = np.minimum(1, weights * PAIRS_PER_STAGE / 2 / totals)
    kept = rng.random(len(scores)) < share
    described, inside, at, weights = (a[kept] for a in (described, inside, np.maximum(scores, edge), weights / share))
    weights /= weights[inside].sum()

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slope, anchor_score, units, damping = forward(flat, described)
        here = np.exp(np.clip(slope * (anchor_score - at) - evalues.ANCHOR, -300, 30))
        beyond = here * np.exp(-slope)
        odds = inside / np.expm1(np.minimum(here - beyond, 300))
        likelihood = np.where(inside, np.log(-np.expm1(beyond - here)) - beyond, -here)
        by_offset = np.where(inside, -beyond, -here) + odds * (here - beyond)
        by_slope = np.where(inside, beyond * (at + 1), here * at) + odds * (beyond * (at + 1) - here * at)
        by_output = (weights * slope * np.stack([by_slope + by_offset * anchor_score, by_offset * anchor_score])).T
        by_hidden = by_output @ network(flat)[1][: evalues.HIDDEN].T * damping**2
        layers = (units[:, evalues.HIDDEN :].T @ by_hidden, units.T @ by_output * OUTPUT_SCALES)
        gradient = np.concatenate([layer.ravel() for layer in layers])
        return WEIGHT_DECAY * flat @ flat - weights @ likelihood, 2 * WEIGHT_DECAY * flat - gradient

    return minimize(loss, flat, jac=True, method="L-BFGS-B", options={"maxiter": STAGES[tail], "maxcor": 30}).x


def main() -> None:
    rng = np.random.default_rng(0)
    groups = [sampled_pairs(pieces) for pieces in shuffled_groups(rng)]
    pairs = tuple(map(np.concatenate, zip(*groups, strict=True)))
    flat = np.where(np.arange(PARAMETERS) < FIRST_LAYER, rng.normal(0, 0.5, PARAMETERS), 0)
    for tail in STAGES:
        flat = fit_tail(flat, tail, pairs, rng)

    print("Pairs found over pairs expected, at P = 1e-2, 1e-3 and 1e-4, in the fitted data")
    for name, (described, scores, weights) in zip(["plain", *RICH_GROUPS], groups, strict=True):
        slope, anchor_score, *_ = forward(flat, described)
        p_values = np.exp(slope * (anchor_score - scores) - evalues.ANCHOR)
        print(name, *(f"{weights[p_values < p].sum() / weights.sum() / p:.2f}" for p in (1e-2, 1e-3, 1e-4)))
    hidden, output = (layer.round(5).tolist() for layer in network(flat))
    model = {"matrix": scoring.MATRIX_NAME, "gaps": [scoring.GAP_OPEN, scoring.GAP_EXTEND]}
    resource(evalues.MODEL_FILE).write_text(json.dumps(model | {"hidden": hidden, "output": output}) + "\n", "utf-8")


if __name__ == "__main__":
    main()
