"""How likely a score is between unrelated proteins of these lengths and compositions.

Chance scores follow a Gumbel law. The neg_log_pvalue of a score, -ln P for small P, is slope * score - offset.
Both terms start from Karlin-Altschul theory, and a small network, fitted to shuffled proteins, corrects
them for gaps and edges. P depends on nothing but the two sequences, so it is symmetric, and the same
in any library and any batch.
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
INPUTS, HIDDEN = 5, 12

# The gapped lambda and K of MATRIX on average proteins: the network's starting point, and the scale of bit scores.
SLOPE, K = 0.19, 0.03
ANCHOR = 7.0  # the network gives the slope, and the score that has this neg_log_pvalue

Bias = tuple[float, float]  # see bias_of
TYPICAL = (0.96, 1.15)
LEAST_FITTED_RATIO = 0.3
MOST_CREDIT = 3.0  # the most that composition adds to the neg_log_pvalue, so that lengths alone rule out most pairs
PROBES = (0.115, 0.23)  # about half of the ungapped lambda on average proteins, and all of it
STEEPNESS_UNIT = 5.0
WEIGHT_SCALE = 4096

# Where the score of one sequence backwards starts, and ends, to count as the level of chance.
REVERSED_DOUBTFUL, REVERSED_CERTAIN = 5.0, 9.0


class EvalueModel(NamedTuple):
    counts: np.ndarray  # float32 (proteins, 20)
    lengths: np.ndarray  # float64, without X
    weights: np.ndarray  # float64 (probes, 20, 20): exp(probe * score), as whole numbers
    hidden: np.ndarray  # float64 (INPUTS, HIDDEN)
    output: np.ndarray  # float64 (HIDDEN + INPUTS, 2)


@cache
def fitted_network() -> tuple[np.ndarray, np.ndarray]:
    model = json.loads(resource(MODEL_FILE).read_text("utf-8"))
    return np.array(model["hidden"]), np.array(model["output"])


def evalue_model_for(counts: np.ndarray, hidden: np.ndarray, output: np.ndarray) -> EvalueModel:
    scores = MATRIX[: len(AMINO_ACIDS), : len(AMINO_ACIDS)]
    # Sums of whole numbers are exact, so a pair gets the same P whichever of the two comes first.
    weights = np.round(WEIGHT_SCALE * np.exp(np.multiply.outer(PROBES, scores)))
    return EvalueModel(counts, np.maximum(counts.sum(axis=1, dtype=np.float64), 1), weights, hidden, output)


@helper
def weigh(chance: EvalueModel, protein: int, weighed: np.ndarray) -> None:
    """The half of `bias_of`'s work that needs only one protein, into (probes, 20)."""
    for probe in range(len(PROBES)):
        for b in range(weighed.shape[1]):
            weighed[probe, b] = 0.0
        for a in range(weighed.shape[1]):
            for b in range(weighed.shape[1]):
                weighed[probe, b] += chance.counts[protein, a] * chance.weights[probe, a, b]


@helper
def bias_of(chance: EvalueModel, weighed: np.ndarray, one: int, other: int) -> Bias:
    """What two compositions do to scores, from the line ln(mean exp(x * score)) / x, which is nearly straight.

    Its root is the ungapped lambda, low where both proteins share a bias (Schäffer et al. 2001).
    It is steep where scores come in lumps, as between proteins rich in cysteine.
    """
    low = high = 0.0
    for b in range(weighed.shape[1]):
        low += weighed[0, b] * chance.counts[other, b]
        high += weighed[1, b] * chance.counts[other, b]
    if low == 0:
        return TYPICAL
    cells = chance.lengths[one] * chance.lengths[other] * WEIGHT_SCALE
    low, high = math.log(low / cells) / PROBES[0], math.log(high / cells) / PROBES[1]
    steepness = max(high - low, 1e-3) / (PROBES[1] - PROBES[0])
    return max((PROBES[1] - high / steepness) / PROBES[1], 0.01), steepness / STEEPNESS_UNIT


@helper
def inputs(one_length: float, other_length: float, bias: Bias) -> tuple[float, float, float, float, float]:
    """Centred, and held within the range that the fit has seen."""
    short = math.sqrt(10 / (10 + max(min(one_length, other_length), 10.0)))
    long = math.sqrt(10 / (10 + max(one_length, other_length, 10.0)))
    ratio, steepness = min(max(bias[0], LEAST_FITTED_RATIO), 1.5), min(max(bias[1], 0.5), 3.5)
    return 6 * (short - 0.35), 6 * (long - 0.25), 4 * (ratio - 0.9), 2 * (steepness - 1.2), 1.0


@helper
def theory(one_length: float, other_length: float, bias: Bias) -> tuple[float, float]:
    """The slope and the score at the anchor, before the network corrects them."""
    slope = SLOPE * min(bias[0], 1.5)
    return slope, (math.log(K * max(one_length, 10.0) * max(other_length, 10.0)) + ANCHOR) / slope


@helper
def gumbel(chance: EvalueModel, one_length: float, other_length: float, bias: Bias) -> tuple[float, float]:
    """Slope and offset."""
    given = inputs(one_length, other_length, bias)
    steeper = higher = 0.0
    for unit in range(HIDDEN + INPUTS):
        if unit < HIDDEN:
            value = 0.0
            for index in range(INPUTS):
                value += given[index] * chance.hidden[index, unit]
            value /= 1 + abs(value)
        else:
            value = given[unit - HIDDEN]
        steeper, higher = steeper + value * chance.output[unit, 0], higher + value * chance.output[unit, 1]
    slope, anchor_score = theory(one_length, other_length, bias)
    slope *= math.exp(steeper)
    return slope, slope * anchor_score * math.exp(higher) - ANCHOR


@helper
def discounted(neg_log_pvalue: float, reversed_surprise: float, offset: float) -> float:
    """Reading one sequence backwards destroys homology, but not a coiled coil or a patch of one charge.

    Where that still scores beyond chance, only the excess over it counts, on a scale stretched to match.
    """
    doubt = (reversed_surprise - REVERSED_DOUBTFUL) / (REVERSED_CERTAIN - REVERSED_DOUBTFUL)
    if doubt <= 0:
        return neg_log_pvalue
    level = max(offset, 1.0)
    scale = (level + REVERSED_DOUBTFUL) / (level + reversed_surprise)
    return min(neg_log_pvalue, (neg_log_pvalue - min(doubt, 1.0) * reversed_surprise) * scale)


@helper
def minus_log10_p(neg_log_pvalue: float) -> float:
    if neg_log_pvalue > 30:
        return neg_log_pvalue / math.log(10)
    return -math.log10(-math.expm1(-math.exp(-max(neg_log_pvalue, -30.0))))


@helper
def bit_score(score: int) -> float:
    return (SLOPE * score - math.log(K)) / math.log(2)


@kernel
def describe_pairs(chance: EvalueModel, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Per pair, the network's inputs and then the two values of `theory`: what a fit needs."""
    table, weighed = np.empty((len(ones), INPUTS + 2)), np.empty(chance.weights.shape[:2])
    for pair, one in enumerate(ones):
        if pair == 0 or one != ones[pair - 1]:
            weigh(chance, one, weighed)
        facts = chance.lengths[one], chance.lengths[others[pair]], bias_of(chance, weighed, one, others[pair])
        for index, value in enumerate(inputs(*facts) + theory(*facts)):
            table[pair, index] = value
    return table
