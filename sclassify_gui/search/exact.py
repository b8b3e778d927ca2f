"""Align every pair, and keep those with a small enough e-value."""

import math
from collections.abc import Sequence
from copy import copy

import numpy as np

from sclassify_gui.jit import kernel
from sclassify_gui.model.hits import LOOSEST_CUTOFF, MAX_HITS, Pairs, as_strengths
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Proteins, offsets, runs
from sclassify_gui.search import tiles
from sclassify_gui.search.chance import (
    MOST_CREDIT,
    TYPICAL,
    Chance,
    bias_of,
    bit_score,
    chance_for,
    discounted,
    fitted_network,
    gumbel,
    minus_log10_p,
    weigh,
)
from sclassify_gui.search.lanes import Width, native_width
from sclassify_gui.search.scoring import GAP_EXTEND, GAP_OPEN, MATRIX, UNKNOWN, compositions, searchable_letters
from sclassify_gui.search.smith_waterman import Aligner, local_scores, score_table
from sclassify_gui.search.tiles import Tile

NO_COUNTS = np.zeros((0, UNKNOWN), np.float32)


@kernel
def _significant(
    aligner: Aligner,
    width: Width,
    chance: Chance,
    tile: Tile,
    scores: np.ndarray,
    least: float,
    found: tuple[np.ndarray, np.ndarray],
) -> int:
    """Fill `found` with (row, target) and (-log10 P, bits) where the surprise is above `least`."""
    ends, values = found
    weighed = np.empty(chance.weights.shape[:2])
    others, places = np.empty(len(tile.in_lanes), np.int64), np.empty(len(tile.in_lanes), np.int64)
    laws = np.empty((len(tile.in_lanes), 3))
    count = 0
    for s, one in enumerate(tile.streamed):
        weigh(chance, one, weighed)
        candidates, length, typical_slope, typical_offset = 0, 0.0, 0.0, 0.0
        for t in range(min(tile.lead + s, len(tile.in_lanes))):
            other, score = tile.in_lanes[t], scores[s, t]
            if chance.lengths[other] != length:
                length = chance.lengths[other]
                typical_slope, typical_offset = gumbel(chance, chance.lengths[one], length, TYPICAL)
            ceiling = typical_slope * score - typical_offset + MOST_CREDIT
            if ceiling > least and score > 0:  # most pairs end here, on their lengths alone
                bias = bias_of(chance, weighed, one, other)
                slope, offset = gumbel(chance, chance.lengths[one], length, bias)
                surprise = min(slope * score - offset, ceiling)
                if surprise > least:
                    others[candidates], places[candidates] = other, t
                    laws[candidates, 0], laws[candidates, 1], laws[candidates, 2] = surprise, slope, offset
                    candidates += 1
        if candidates:
            backwards = local_scores(aligner, width, tile.streamed[s : s + 1], others[:candidates], np.bool_(True))
            for k in range(candidates):
                slope, offset = laws[k, 1], laws[k, 2]
                surprise = discounted(laws[k, 0], slope * backwards[0, k] - offset, offset)
                if surprise > least:
                    ends[count, 0], ends[count, 1] = one, others[k]
                    values[count, 0], values[count, 1] = minus_log10_p(surprise), bit_score(scores[s, places[k]])
                    count += 1
    return count


class ExactSearch:
    """Searches among `parts`, whose proteins are numbered straight through.

    A pair's e-value is its P times `space`, the number of proteins it was picked from.
    """

    def __init__(self, parts: Sequence[Proteins], monitor: Monitor, width: Width | None = None) -> None:
        self._monitor = monitor
        self._width = width or native_width()
        letters = np.concatenate(list(monitor.map(searchable_letters, parts)))
        self._hold(letters, np.concatenate([part.lengths for part in parts]))

    def _hold(self, letters: np.ndarray, lengths: np.ndarray, counts: np.ndarray = NO_COUNTS) -> None:
        """`counts` are the compositions of the first few, where they are known."""
        self._lengths, starts = lengths, offsets(lengths)
        self.aligner = Aligner(letters, starts, score_table(MATRIX), GAP_OPEN, GAP_EXTEND, self._monitor.stop)
        counts = np.concatenate([counts, compositions(letters, starts[len(counts) :])])
        self.chance = chance_for(counts, *fitted_network())

    def with_pieces(self, starts: np.ndarray, lengths: np.ndarray) -> "ExactSearch":
        """Also these runs of the aligner's letters, numbered after the proteins."""
        letters, more = self.aligner.letters, copy(self)
        letters = np.concatenate([letters, letters[runs(starts, lengths)]])
        more._hold(letters, np.concatenate([self._lengths, lengths]), self.chance.counts)
        return more

    def between(self, rows: np.ndarray, targets: np.ndarray) -> list[Tile]:
        return tiles.rectangle(self._lengths, rows, targets, len(self._width))

    def among(self, chosen: np.ndarray) -> list[Tile]:
        return tiles.triangle(self._lengths, chosen, len(self._width))

    def _align(self, tile: Tile, space: int, loosest: float) -> Pairs:
        least = -math.log(-math.log1p(-loosest / space)) if loosest < space else -math.inf
        scores = local_scores(self.aligner, self._width, tile.streamed, tile.in_lanes, False)
        ends, values = np.empty((scores.size, 2), np.int32), np.empty((scores.size, 2))
        count = _significant(self.aligner, self._width, self.chance, tile, scores, least, (ends, values))
        strengths = as_strengths(values[:count, 0] - math.log10(space))
        return Pairs(ends[:count, 0].copy(), ends[:count, 1].copy(), strengths, values[:count, 1].astype(np.float32))

    def run(self, stage: str, work: Sequence[tuple[Tile, int]], loosest: float = LOOSEST_CUTOFF) -> list[Pairs]:
        """Each (tile, space) gives its pairs once, either way round."""
        total, done, hits, found = sum(tile.cells for tile, _ in work), 0, 0, []
        results = self._monitor.map(lambda item: self._align(*item, loosest), work)
        for pairs, (tile, _) in zip(results, work, strict=True):
            found.append(pairs)
            done, hits = done + tile.cells, hits + len(pairs.rows)
            if hits > MAX_HITS:
                raise InputError(f"This search has over {MAX_HITS:,} hits, which is the limit. Use fewer proteins.")
            if stage:
                self._monitor.report(stage, done / total)
        return found
