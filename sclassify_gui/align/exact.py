"""Align the pairs of a tile, and keep those with a small enough e-value. Identical sequences are aligned once."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.bundles import Bundling, bundled
from sclassify_gui.align.evalues import (
    MOST_CREDIT,
    TYPICAL,
    EvalueModel,
    bias_of,
    bit_score,
    discounted,
    gumbel,
    minus_log10_p,
    weigh,
)
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner, local_scores
from sclassify_gui.align.tiles import Tile
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Pairs, rounded_significances
from sclassify_gui.runtime.jit import helper, kernel


@helper
def _distinct(sequences: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each run of copies, and where the runs start."""
    firsts, starts, count = np.empty(len(sequences), np.int64), np.empty(len(sequences) + 1, np.int64), 0
    for at, sequence in enumerate(sequences):
        firsts[count], starts[count] = sequence, at
        count += at == 0 or hashes[sequence] != hashes[sequences[at - 1]]
    starts[count] = len(sequences)
    return firsts[:count], starts


@helper
def _significant(
    aligner: Aligner,
    width: Width,
    chance: EvalueModel,
    one: np.ndarray,
    others: np.ndarray,
    scores: np.ndarray,
    least: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The places among `others` where the neg_log_pvalue is above `least`, and their -log10 P. `one` has one item."""
    weighed, laws = np.empty(chance.weights.shape[:2]), np.empty((len(others), 3))
    chosen, places, values = np.empty(len(others), np.int64), np.empty(len(others), np.int64), np.empty(len(others))
    weigh(chance, one[0], weighed)
    candidates, count, length, typical_slope, typical_offset = 0, 0, 0.0, 0.0, 0.0
    for place, other in enumerate(others):
        if chance.lengths[other] != length:
            length = chance.lengths[other]
            typical_slope, typical_offset = gumbel(chance, chance.lengths[one[0]], length, TYPICAL)
        ceiling = typical_slope * scores[place] - typical_offset + MOST_CREDIT
        if ceiling > least and scores[place] > 0:  # most pairs end here, on their lengths alone
            slope, offset = gumbel(chance, chance.lengths[one[0]], length, bias_of(chance, weighed, one[0], other))
            neg_log_pvalue = min(slope * scores[place] - offset, ceiling)
            if neg_log_pvalue > least:
                chosen[candidates], places[candidates] = other, place
                laws[candidates, 0], laws[candidates, 1], laws[candidates, 2] = neg_log_pvalue, slope, offset
                candidates += 1
    if candidates:
        backwards = local_scores(aligner, width, one, chosen[:candidates], np.bool_(True))
        for k in range(candidates):
            neg_log_pvalue = discounted(laws[k, 0], laws[k, 1] * backwards[0, k] - laws[k, 2], laws[k, 2])
            if neg_log_pvalue > least:
                places[count], values[count] = places[k], minus_log10_p(neg_log_pvalue)
                count += 1
    return places[:count], values[:count]


@kernel
def _align(
    aligner: Aligner,
    width: Width,
    chance: EvalueModel,
    hashes: np.ndarray,
    tile: Tile,
    least: float,
    found: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
) -> int:
    """Fill `found` with rows, targets, -log10 P and bits, row by row."""
    rows, targets, values, bits = found
    count = start = 0
    for stop in range(1, len(tile.streamed) + 1):
        if stop < len(tile.streamed) and tile.firsts[stop] == tile.firsts[start]:
            continue
        in_lanes = tile.in_lanes[tile.firsts[start] : tile.ends[stop - 1]]
        (ones, one_starts), (others, starts) = _distinct(tile.streamed[start:stop], hashes), _distinct(in_lanes, hashes)
        scores = local_scores(aligner, width, ones, others, np.bool_(False))
        for s in range(len(ones)):
            places, significances = _significant(aligner, width, chance, ones[s : s + 1], others, scores[s], least)
            for copy in range(start + one_starts[s], start + one_starts[s + 1]):
                for k, place in enumerate(places):
                    for at in range(starts[place], min(starts[place + 1], tile.ends[copy] - tile.firsts[copy])):
                        rows[count], targets[count] = tile.streamed[copy], in_lanes[at]
                        values[count], bits[count] = significances[k], bit_score(scores[s, place])
                        count += 1
        start = stop
    return count


class AlignmentTask(NamedTuple):
    """A pair's e-value is its P times `space`, the number of proteins that it was picked from."""

    tile: Tile
    space: int
    loosest: float = LOOSEST_CUTOFF
    bundling: Bundling | None = None

    @property
    def cells(self) -> float:
        return self.tile.cells

    def run(self, block: SequenceBlock, width: Width | None = None) -> Pairs:
        tile, space, loosest, bundling = self
        least = -math.log(-math.log1p(-loosest / space)) if loosest < space else -math.inf
        size = int((tile.ends - tile.firsts).sum())
        found = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size), np.empty(size, np.float32)
        count = _align(
            block.aligner, width or native_width(), block.evalue_model, block.coded.hashes, tile, least, found
        )
        rows, targets, values, bits = (column[:count] for column in found)
        pairs = Pairs(rows.copy(), targets.copy(), rounded_significances(values - math.log10(space)), bits.copy())
        return bundled(pairs, bundling) if bundling else pairs
