"""Align the pairs of a tile, and keep those with a small enough e-value. Identical sequences are aligned once."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.bundles import Bundling, bundled
from sclassify_gui.align.evalues import (
    MOST_CREDIT,
    TYPICAL_BIAS,
    EvalueModel,
    bit_score,
    composition_bias,
    discount_by_reversal,
    gumbel_parameters,
    minus_log10_p,
    weigh_composition,
)
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner, local_scores
from sclassify_gui.align.tiles import Tile
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Pairs, rounded_significances
from sclassify_gui.runtime.jit import helper, kernel


@helper
def _distinct(sequences: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first of each run of identical sequences, and where the runs start and the last one ends."""
    firsts = np.empty(len(sequences), np.int64)
    starts = np.empty(len(sequences) + 1, np.int64)
    count = 0
    for at, sequence in enumerate(sequences):
        firsts[count] = sequence
        starts[count] = at
        count += at == 0 or hashes[sequence] != hashes[sequences[at - 1]]
    starts[count] = len(sequences)
    return firsts[:count], starts


@helper
def _significant(
    aligner: Aligner,
    width: Width,
    model: EvalueModel,
    one: np.ndarray,
    others: np.ndarray,
    scores: np.ndarray,
    threshold: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions in `others` whose neg_log_pvalue is above the threshold, and their -log10 P.

    `one` holds a single sequence, and `scores` are its scores against the others.
    """
    weighted = np.empty(model.weights.shape[:2])
    weigh_composition(model, one[0], weighted)
    candidates = np.empty(len(others), np.int64)
    positions = np.empty(len(others), np.int64)
    statistics = np.empty((len(others), 3))  # each candidate's neg_log_pvalue, slope and offset
    values = np.empty(len(others))
    candidate_count = count = 0
    length = typical_slope = typical_offset = 0.0
    for position, other in enumerate(others):
        if model.lengths[other] != length:
            length = model.lengths[other]
            typical_slope, typical_offset = gumbel_parameters(model, model.lengths[one[0]], length, TYPICAL_BIAS)
        ceiling = typical_slope * scores[position] - typical_offset + MOST_CREDIT
        if ceiling > threshold and scores[position] > 0:  # most pairs are ruled out here, by their lengths alone
            bias = composition_bias(model, weighted, one[0], other)
            slope, offset = gumbel_parameters(model, model.lengths[one[0]], length, bias)
            neg_log_pvalue = min(slope * scores[position] - offset, ceiling)
            if neg_log_pvalue > threshold:
                candidates[candidate_count] = other
                positions[candidate_count] = position
                statistics[candidate_count, 0] = neg_log_pvalue
                statistics[candidate_count, 1] = slope
                statistics[candidate_count, 2] = offset
                candidate_count += 1
    if candidate_count:
        reversed_scores = local_scores(aligner, width, one, candidates[:candidate_count], np.bool_(True))
        for k in range(candidate_count):
            slope = statistics[k, 1]
            offset = statistics[k, 2]
            neg_log_pvalue = discount_by_reversal(statistics[k, 0], slope * reversed_scores[0, k] - offset, offset)
            if neg_log_pvalue > threshold:
                positions[count] = positions[k]
                values[count] = minus_log10_p(neg_log_pvalue)
                count += 1
    return positions[:count], values[:count]


@kernel
def _align(
    aligner: Aligner,
    width: Width,
    model: EvalueModel,
    hashes: np.ndarray,
    tile: Tile,
    threshold: float,
    found: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> int:
    """Fill `found` with the hits' rows, targets, -log10 P and bit scores, row by row, and return their number."""
    rows, targets, values, bits = found
    count = start = 0
    for stop in range(1, len(tile.streamed) + 1):
        if stop < len(tile.streamed) and tile.firsts[stop] == tile.firsts[start]:
            continue
        in_lanes = tile.in_lanes[tile.firsts[start] : tile.ends[stop - 1]]
        ones, one_starts = _distinct(tile.streamed[start:stop], hashes)
        others, other_starts = _distinct(in_lanes, hashes)
        scores = local_scores(aligner, width, ones, others, np.bool_(False))
        for s in range(len(ones)):
            positions, row_values = _significant(aligner, width, model, ones[s : s + 1], others, scores[s], threshold)
            # Every copy of the streamed sequence gets a hit on every copy of the target that is in its range.
            for copy in range(start + one_starts[s], start + one_starts[s + 1]):
                for k, position in enumerate(positions):
                    end = min(other_starts[position + 1], tile.ends[copy] - tile.firsts[copy])
                    for at in range(other_starts[position], end):
                        rows[count] = tile.streamed[copy]
                        targets[count] = in_lanes[at]
                        values[count] = row_values[k]
                        bits[count] = bit_score(scores[s, position])
                        count += 1
        start = stop
    return count


class AlignmentTask(NamedTuple):
    """The exact alignment of one tile. A pair's e-value is its p-value times `space`."""

    tile: Tile
    space: int  # the number of proteins in the search space
    loosest: float = LOOSEST_CUTOFF  # the greatest e-value to keep
    bundling: Bundling | None = None

    @property
    def cells(self) -> float:
        """The cost, in cells of exact alignment."""
        return self.tile.cells

    def run(self, block: SequenceBlock, width: Width | None = None) -> Pairs:
        """Return the tile's hits. The vector width does not change them."""
        tile, space, loosest, bundling = self
        # This is the neg_log_pvalue at which the e-value is `loosest`.
        threshold = -math.log(-math.log1p(-loosest / space)) if loosest < space else -math.inf
        size = int((tile.ends - tile.firsts).sum())
        found = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size), np.empty(size, np.float32)
        width = width or native_width()
        count = _align(block.aligner, width, block.evalue_model, block.encoded.hashes, tile, threshold, found)
        rows, targets, values, bits = (column[:count] for column in found)
        pairs = Pairs(rows.copy(), targets.copy(), rounded_significances(values - math.log10(space)), bits.copy())
        return bundled(pairs, bundling) if bundling else pairs
