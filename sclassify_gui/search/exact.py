"""Align the pairs of a tile, and keep those with a small enough e-value. Identical sequences are aligned once."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.jit import helper, kernel
from sclassify_gui.model.hits import LOOSEST_CUTOFF, Pairs, as_strengths
from sclassify_gui.search.bench import Bench
from sclassify_gui.search.bundles import Bundling, bundled
from sclassify_gui.search.chance import (
    MOST_CREDIT,
    TYPICAL,
    Chance,
    bias_of,
    bit_score,
    discounted,
    gumbel,
    minus_log10_p,
    weigh,
)
from sclassify_gui.search.lanes import Width, native_width
from sclassify_gui.search.smith_waterman import Aligner, local_scores
from sclassify_gui.search.tiles import Tile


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
    chance: Chance,
    one: np.ndarray,
    others: np.ndarray,
    scores: np.ndarray,
    least: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The places among `others` where the surprise is above `least`, and their -log10 P. `one` has one item."""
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
            surprise = min(slope * scores[place] - offset, ceiling)
            if surprise > least:
                chosen[candidates], places[candidates] = other, place
                laws[candidates, 0], laws[candidates, 1], laws[candidates, 2] = surprise, slope, offset
                candidates += 1
    if candidates:
        backwards = local_scores(aligner, width, one, chosen[:candidates], np.bool_(True))
        for k in range(candidates):
            surprise = discounted(laws[k, 0], laws[k, 1] * backwards[0, k] - laws[k, 2], laws[k, 2])
            if surprise > least:
                places[count], values[count] = places[k], minus_log10_p(surprise)
                count += 1
    return places[:count], values[:count]


@kernel
def _align(
    aligner: Aligner,
    width: Width,
    chance: Chance,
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
            places, strengths = _significant(aligner, width, chance, ones[s : s + 1], others, scores[s], least)
            for copy in range(start + one_starts[s], start + one_starts[s + 1]):
                for k, place in enumerate(places):
                    for at in range(starts[place], min(starts[place + 1], tile.ends[copy] - tile.firsts[copy])):
                        rows[count], targets[count] = tile.streamed[copy], in_lanes[at]
                        values[count], bits[count] = strengths[k], bit_score(scores[s, place])
                        count += 1
        start = stop
    return count


class Aligning(NamedTuple):
    """A pair's e-value is its P times `space`, the number of proteins that it was picked from."""

    tile: Tile
    space: int
    loosest: float = LOOSEST_CUTOFF
    bundling: Bundling | None = None

    @property
    def cells(self) -> float:
        return self.tile.cells

    def run(self, bench: Bench, width: Width | None = None) -> Pairs:
        tile, space, loosest, bundling = self
        least = -math.log(-math.log1p(-loosest / space)) if loosest < space else -math.inf
        size = int((tile.ends - tile.firsts).sum())
        found = np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size), np.empty(size, np.float32)
        count = _align(bench.aligner, width or native_width(), bench.chance, bench.coded.hashes, tile, least, found)
        rows, targets, values, bits = (column[:count] for column in found)
        pairs = Pairs(rows.copy(), targets.copy(), as_strengths(values - math.log10(space)), bits.copy())
        return bundled(pairs, bundling) if bundling else pairs
