"""Cut a search into tiles: short pieces of work that keep the lanes full and the cache warm."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.data.arrays import cuts, offsets, runs
from sclassify_gui.data.hits import PairLists

STREAM_RESIDUES = 4_096  # their running state fits the second-level cache
LANE_RESIDUES = 1_500_000
MOST_IN_LANES = 8_192
MOST_STREAMED = 256
MOST_PAIRS = MOST_IN_LANES * MOST_STREAMED
LISTED_CELLS = 500_000_000
PAIR_CELLS = 10_000  # the e-value of a hit takes about as long as this many cells


class Tile(NamedTuple):
    """A set of pairs to align: streamed[s] is paired with in_lanes[firsts[s]:ends[s]].

    Consecutive streamed sequences with the same value in `firsts` are aligned together.
    """

    streamed: np.ndarray
    in_lanes: np.ndarray  # each range is sorted in the block's order
    firsts: np.ndarray
    ends: np.ndarray
    cells: int  # the estimated cost


def _weights(block: SequenceBlock, ordered: np.ndarray) -> np.ndarray:
    """Return the sequences' lengths, with 0 for a copy of the one before, which need not be aligned again."""
    hashes = block.encoded.hashes[ordered]
    return block.lengths[ordered] * np.append(True, hashes[1:] != hashes[:-1])[: len(ordered)]


def _tiles(
    block: SequenceBlock, streamed: np.ndarray, in_lanes: np.ndarray, lanes: int, triangle: bool = False
) -> Iterator[Tile]:
    """Yield tiles for all pairs of the two sides; with `triangle`, only for pairs whose lane sequence comes first."""
    row_weights = _weights(block, streamed)
    lane_weights = _weights(block, in_lanes)
    lane_cuts = list(cuts(lane_weights, LANE_RESIDUES, MOST_IN_LANES, lanes))
    lane_ends = offsets(lane_weights)
    for rows in cuts(row_weights, STREAM_RESIDUES, MOST_STREAMED):
        residues = int(row_weights[rows].sum())
        numbers = np.arange(rows.start, rows.stop)
        firsts = np.zeros_like(numbers)
        row_ends = numbers if triangle else np.full_like(numbers, len(in_lanes))
        for columns in lane_cuts:
            start = columns.start
            stop = min(columns.stop, int(row_ends[-1]))
            if start < stop:
                cells = residues * int(lane_ends[stop] - lane_ends[start]) + 1
                yield Tile(streamed[rows], in_lanes[start:stop], firsts, row_ends.clip(start, stop) - start, cells)


def triangle(block: SequenceBlock, chosen: np.ndarray, lanes: int) -> list[Tile]:
    """Return tiles that have each pair among `chosen` once.

    The longer of a pair is streamed, so a very long protein never makes a block of lanes mostly padding.
    """
    chosen = block.in_order(chosen)
    return list(_tiles(block, chosen, chosen, lanes, triangle=True))


def rectangle(block: SequenceBlock, one: np.ndarray, other: np.ndarray, lanes: int) -> list[Tile]:
    """Return tiles that pair each of `one` with each of `other`, arranged so that least work goes on padding."""
    one = block.in_order(one)
    other = block.in_order(other)
    lengths = block.lengths

    def padded_residues(side: np.ndarray) -> int:
        return lanes * int(lengths[side[::-lanes]].sum())

    def plan_with(side: np.ndarray, rest: np.ndarray, longest: int) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return (streamed, in_lanes) parts that put `side` in the lanes, but stream its longest few."""
        split = len(side) - longest
        return [(rest, side[:split]), (side[split:], rest)]

    plans = [
        plan_with(side, rest, longest)
        for side, rest in ((one, other), (other, one))
        for longest in (0, 1, 2, 4, 8, 16, 32)
        if longest <= len(side)
    ]
    best = min(plans, key=lambda plan: sum(int(lengths[rows].sum()) * padded_residues(side) for rows, side in plan))
    return [tile for streamed, in_lanes in best for tile in _tiles(block, streamed, in_lanes, lanes)]


def whole_rows(block: SequenceBlock, rows: np.ndarray, targets: np.ndarray) -> Iterator[Tile]:
    """Yield tiles that pair each row with each target. A row meets all the targets in one tile, as bundling needs."""
    rows = block.in_order(rows)
    targets = block.in_order(targets)
    weights = _weights(block, rows)
    lane_weights = _weights(block, targets)
    residues = int(lane_weights.sum())
    distinct = np.count_nonzero(lane_weights)
    at_once = min(STREAM_RESIDUES, STREAM_RESIDUES * LANE_RESIDUES // (residues + 1) + 1)
    for cut in cuts(weights, at_once, MOST_PAIRS // (len(targets) + 1) + 1) if len(targets) else ():
        firsts = np.zeros(cut.stop - cut.start, np.int64)
        cells = int(weights[cut].sum()) * residues + PAIR_CELLS * distinct * np.count_nonzero(weights[cut]) + 1
        yield Tile(rows[cut], targets, firsts, firsts + len(targets), int(cells))


def listed(block: SequenceBlock, lists: PairLists) -> Iterator[Tile]:
    """Yield tiles that pair each row with its own list of targets."""
    counts = np.diff(lists.starts)
    hashes = block.encoded.hashes
    ordered = np.flatnonzero(counts)
    ordered = ordered[np.argsort(block.ranks[lists.rows[ordered]])]
    estimated_cells = counts[ordered] * (block.lengths[lists.rows[ordered]] ** 2 + PAIR_CELLS)
    for cut in cuts(estimated_cells, LISTED_CELLS):
        rows = lists.rows[ordered[cut]].astype(np.int32)
        sizes = counts[ordered[cut]]
        ranks = block.ranks[lists.targets[runs(lists.starts[ordered[cut]], sizes)]]
        keys = np.repeat(np.arange(len(rows)) << 32, sizes) | ranks  # to sort by row, and then by rank
        targets = block.order[np.sort(keys) & 0xFFFFFFFF]
        firsts = offsets(sizes)[:-1]
        cells = block.lengths[rows] @ np.add.reduceat(block.lengths[targets], firsts) + PAIR_CELLS * len(targets)
        # A row shares the range of an identical next row whose targets start with its own, and so is aligned with it.
        for copy in np.flatnonzero(hashes[rows[:-1]] == hashes[rows[1:]])[::-1].tolist():
            own_targets, next_targets = (targets[firsts[at] : firsts[at] + sizes[at]] for at in (copy, copy + 1))
            if np.array_equal(own_targets, next_targets[: len(own_targets)]):
                firsts[copy] = firsts[copy + 1]
        yield Tile(rows, targets, firsts, firsts + sizes, int(cells))
