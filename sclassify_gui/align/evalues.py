"""P-values: how likely a score is between unrelated proteins of these lengths and compositions.

Chance scores follow a Gumbel distribution. A score's `neg_log_pvalue`, which is -ln P for small P, is
slope * score - offset. Both terms start from Karlin-Altschul theory, and a small neural network, fitted to shuffled
proteins, corrects them for gaps and edge effects. P depends on nothing but the two sequences, so it is symmetric, and
the same in any library and any batch.
"""

import json
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.scoring import AMINO_ACIDS, MATRIX
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.resource import resource

MODEL_FILE = "chance.json"
INPUTS = 5
HIDDEN = 12

# The gapped lambda and K of MATRIX on average proteins: the network's starting point, and the scale of bit scores.
GAPPED_LAMBDA = 0.19
K = 0.03
ANCHOR = 7.0  # the network gives the slope, and the score that has this neg_log_pvalue

Bias = tuple[float, float]  # the lambda ratio and the steepness; see composition_bias
TYPICAL_BIAS = (0.96, 1.15)
LEAST_FITTED_RATIO = 0.3
MOST_CREDIT = 3.0  # the most that composition adds to the neg_log_pvalue, so that lengths alone rule out most pairs
PROBES = (0.115, 0.23)  # about half of the ungapped lambda on average proteins, and all of it
STEEPNESS_UNIT = 5.0
WEIGHT_SCALE = 4096

# Between these two values of neg_log_pvalue, the score with one sequence reversed goes from being ignored to being
# taken as the level of chance.
REVERSED_DOUBTFUL = 5.0
REVERSED_CERTAIN = 9.0


class EvalueModel(NamedTuple):
    """The compositions of a search's proteins, and the network that predicts the distribution of chance scores."""

    counts: np.ndarray  # float32 (proteins, 20)
    lengths: np.ndarray  # float64, without X
    weights: np.ndarray  # float64 (probes, 20, 20): exp(probe * score), as whole numbers
    hidden: np.ndarray  # float64 (INPUTS, HIDDEN)
    output: np.ndarray  # float64 (HIDDEN + INPUTS, 2)


@cache
def fitted_network() -> tuple[np.ndarray, np.ndarray]:
    """Return the shipped network's hidden and output weights."""
    model = json.loads(resource(MODEL_FILE).read_text("utf-8"))
    return np.array(model["hidden"]), np.array(model["output"])


def evalue_model_for(counts: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> EvalueModel:
    """Return the model for proteins with these (proteins, 20) amino acid counts, with the given network."""
    scores = MATRIX[: len(AMINO_ACIDS), : len(AMINO_ACIDS)]
    # Sums of whole numbers are exact, so a pair gets the same P whichever of the two comes first.
    weights = np.round(WEIGHT_SCALE * np.exp(np.multiply.outer(PROBES, scores)))
    return EvalueModel(counts, np.maximum(counts.sum(axis=1, dtype=np.float64), 1), weights, hidden, output)


@helper
def weigh_composition(model: EvalueModel, protein: int, weighted: np.ndarray) -> None:
    """Fill the (probes, 20) array `weighted` with the part of `composition_bias` that needs only one protein."""
    for probe in range(len(PROBES)):
        for b in range(weighted.shape[1]):
            weighted[probe, b] = 0.0
        for a in range(weighted.shape[1]):
            for b in range(weighted.shape[1]):
                weighted[probe, b] += model.counts[protein, a] * model.weights[probe, a, b]


@helper
def composition_bias(model: EvalueModel, weighted: np.ndarray, one: int, other: int) -> Bias:
    """Return what two compositions do to scores: the ungapped lambda over its usual value, and a steepness.

    Both come from ln(mean exp(x * score)) / x, which is nearly a straight line in x and is measured at the two PROBES.
    Its root is the ungapped lambda, which is low where both proteins share a bias (Schäffer et al. 2001). It is steep
    where a few pairs score far above the rest, as between proteins rich in cysteine.
    `weighted` is from `weigh_composition` for the protein `one`.
    """
    low = high = 0.0
    for b in range(weighted.shape[1]):
        low += weighted[0, b] * model.counts[other, b]
        high += weighted[1, b] * model.counts[other, b]
    if low == 0:
        return TYPICAL_BIAS
    cells = model.lengths[one] * model.lengths[other] * WEIGHT_SCALE
    low = math.log(low / cells) / PROBES[0]
    high = math.log(high / cells) / PROBES[1]
    steepness = max(high - low, 1e-3) / (PROBES[1] - PROBES[0])
    ungapped_lambda = PROBES[1] - high / steepness
    return max(ungapped_lambda / PROBES[1], 0.01), steepness / STEEPNESS_UNIT


@helper
def network_inputs(one_length: float, other_length: float, bias: Bias) -> tuple[float, float, float, float, float]:
    """Return the network's inputs for a pair, centred and held within the range that the fit has seen."""
    short = math.sqrt(10 / (10 + max(min(one_length, other_length), 10.0)))
    long = math.sqrt(10 / (10 + max(one_length, other_length, 10.0)))
    ratio = min(max(bias[0], LEAST_FITTED_RATIO), 1.5)
    steepness = min(max(bias[1], 0.5), 3.5)
    return 6 * (short - 0.35), 6 * (long - 0.25), 4 * (ratio - 0.9), 2 * (steepness - 1.2), 1.0


@helper
def karlin_altschul(one_length: float, other_length: float, bias: Bias) -> tuple[float, float]:
    """Return the slope and the score at ANCHOR that theory gives, before the network corrects them."""
    slope = GAPPED_LAMBDA * min(bias[0], 1.5)
    return slope, (math.log(K * max(one_length, 10.0) * max(other_length, 10.0)) + ANCHOR) / slope


@helper
def gumbel_parameters(model: EvalueModel, one_length: float, other_length: float, bias: Bias) -> tuple[float, float]:
    """Return the slope and the offset that turn a pair's score into its neg_log_pvalue."""
    inputs = network_inputs(one_length, other_length, bias)
    log_slope_factor = log_score_factor = 0.0
    for unit in range(HIDDEN + INPUTS):
        if unit < HIDDEN:
            value = 0.0
            for index in range(INPUTS):
                value += inputs[index] * model.hidden[index, unit]
            value /= 1 + abs(value)  # the softsign activation
        else:  # the inputs also feed the outputs directly
            value = inputs[unit - HIDDEN]
        log_slope_factor += value * model.output[unit, 0]
        log_score_factor += value * model.output[unit, 1]
    slope, anchor_score = karlin_altschul(one_length, other_length, bias)
    slope *= math.exp(log_slope_factor)
    return slope, slope * anchor_score * math.exp(log_score_factor) - ANCHOR


@helper
def discount_by_reversal(neg_log_pvalue: float, reversed_neg_log_pvalue: float, offset: float) -> float:
    """Return the neg_log_pvalue, lowered where the pair also scores well with one sequence reversed.

    Reversal destroys homology, but not a coiled coil or a patch of one charge. Where the reversed score is still
    beyond chance, only the excess over it counts, on a scale stretched to match.
    """
    doubt = (reversed_neg_log_pvalue - REVERSED_DOUBTFUL) / (REVERSED_CERTAIN - REVERSED_DOUBTFUL)
    if doubt <= 0:
        return neg_log_pvalue
    level = max(offset, 1.0)
    scale = (level + REVERSED_DOUBTFUL) / (level + reversed_neg_log_pvalue)
    return min(neg_log_pvalue, (neg_log_pvalue - min(doubt, 1.0) * reversed_neg_log_pvalue) * scale)


@helper
def minus_log10_p(neg_log_pvalue: float) -> float:
    """Return -log10 P, by the exact Gumbel formula where P is not small."""
    if neg_log_pvalue > 30:
        return neg_log_pvalue / math.log(10)
    return -math.log10(-math.expm1(-math.exp(-max(neg_log_pvalue, -30.0))))


@helper
def bit_score(score: int) -> float:
    """Return a raw score in bits, with the lambda and K of average proteins."""
    return (GAPPED_LAMBDA * score - math.log(K)) / math.log(2)


@kernel
def describe_pairs(model: EvalueModel, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return what a fit of the network needs: for each pair, the network's inputs and then `karlin_altschul`."""
    table = np.empty((len(ones), INPUTS + 2))
    weighted = np.empty(model.weights.shape[:2])
    for pair, one in enumerate(ones):
        if pair == 0 or one != ones[pair - 1]:
            weigh_composition(model, one, weighted)
        one_length = model.lengths[one]
        other_length = model.lengths[others[pair]]
        bias = composition_bias(model, weighted, one, others[pair])
        values = network_inputs(one_length, other_length, bias) + karlin_altschul(one_length, other_length, bias)
        for index, value in enumerate(values):
            table[pair, index] = value
    return table
