"""How much a link counts towards a family: by its strength, and by how much of its two segments it covers."""

import math

import numpy as np

from sclassify_gui.classify.graph import Graph
from sclassify_gui.classify.logistic import GRID
from sclassify_gui.data.links import SPAN_STEPS, UNTRACED, SegmentGraph, span_ends
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper, kernel

WEAKEST_LINK = -1.0  # the significance at which a link has no weight
# Over each of these ranges, a link goes from having no weight to having all of it.
BOTH_COVERED = (0.4, 0.65)  # of the less covered segment
ONE_COVERED = (0.65, 0.85)  # of a segment that lies within the other, as a fragment or a lone domain does
WITHIN_WEIGHT = 0.3  # so that such a segment joins last


def _ramp(values: np.ndarray, bounds: tuple[float, float]) -> np.ndarray:
    return np.clip((values - bounds[0]) / (bounds[1] - bounds[0]), 0, 1)


@helper
def strength(significance: float) -> float:
    """Return the weight of a link that covers both of its segments."""
    return math.asinh(max(significance - WEAKEST_LINK, 0.0) / 2) ** 1.5


@kernel
def _weigh(
    starts: np.ndarray, targets: np.ndarray, significances: np.ndarray, lengths: np.ndarray, weights: np.ndarray
) -> None:
    """Multiply each link's weight by its strength, and lower it where the two lengths differ."""
    for row in range(len(starts) - 1):
        for link in range(starts[row], starts[row + 1]):
            if weights[link]:
                other_length = lengths[targets[link]]
                ratio = min(lengths[row], other_length) / max(lengths[row], other_length)
                weights[link] = round(GRID * weights[link] * strength(significances[link]) * math.sqrt(ratio)) / GRID


def coverage_weights(graph: SegmentGraph, within_weight: float = WITHIN_WEIGHT) -> np.ndarray:
    """Return a value from 0 to 1 for each link. One that was not traced is taken to cover its shorter segment."""
    links = graph.links
    lengths = graph.segments.lengths
    weights = allocate(len(links), np.float32)
    for pairs, some in links.in_blocks():
        ends = span_ends(links.spans[some])
        ours = (ends[:, 1] - ends[:, 0]) / np.float32(SPAN_STEPS)
        theirs = (ends[:, 3] - ends[:, 2]) / np.float32(SPAN_STEPS)
        untraced = np.flatnonzero(links.spans[some] == UNTRACED)
        both_lengths = lengths[pairs.rows[untraced]], lengths[pairs.targets[untraced]]
        ours[untraced] = 1
        theirs[untraced] = np.minimum(*both_lengths) / np.maximum(*both_lengths)
        both = _ramp(np.minimum(ours, theirs), BOTH_COVERED)
        weights[some] = np.maximum(both, within_weight * _ramp(np.maximum(ours, theirs), ONE_COVERED))
    return weights


def link_weights(graph: SegmentGraph, within_weight: float | None) -> np.ndarray:
    """Return the weight of each link, for each of the pairs that it stands for.

    `within_weight` is what a link counts for if it covers only one of its ends. With None, coverage plays no part.
    """
    links = graph.links
    weights = np.ones(len(links), np.float32) if within_weight is None else coverage_weights(graph, within_weight)
    _weigh(links.starts, links.targets, links.significances, graph.segments.lengths, weights)
    return weights


def as_graph(graph: SegmentGraph, values: np.ndarray) -> Graph:
    """Return the links as a graph with no known families, and with these values as its significances."""
    links = graph.links
    rows = np.arange(links.row_count)
    return Graph(links.starts, links.targets, values, links.counts, rows, rows.astype(np.int32), len(rows))
