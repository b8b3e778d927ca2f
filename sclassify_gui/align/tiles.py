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
    """streamed[s] is paired with in_lanes[firsts[s]:ends[s]]. Neighbours with one first are aligned together."""

    streamed: np.ndarray
    in_lanes: np.ndarray  # each range in the block's order
    firsts: np.ndarray
    ends: np.ndarray
    cells: int


def _weights(block: SequenceBlock, ordered: np.ndarray) -> np.ndarray:
    """Lengths, with nothing for a repeat of the sequence before."""
    hashes = block.coded.hashes[ordered]
    return block.lengths[ordered] * np.append(True, hashes[1:] != hashes[:-1])[: len(ordered)]


def _tiles(
    block: SequenceBlock, streamed: np.ndarray, in_lanes: np.ndarray, lanes: int, triangle: bool = False
) -> Iterator[Tile]:
    row_weights, lane_weights = _weights(block, streamed), _weights(block, in_lanes)
    lane_cuts, lane_ends = list(cuts(lane_weights, LANE_RESIDUES, MOST_IN_LANES, lanes)), offsets(lane_weights)
    for rows in cuts(row_weights, STREAM_RESIDUES, MOST_STREAMED):
        residues, numbers = int(row_weights[rows].sum()), np.arange(rows.start, rows.stop)
        firsts, reach = np.zeros_like(numbers), numbers if triangle else np.full_like(numbers, len(in_lanes))
        for columns in lane_cuts:
            start, stop = columns.start, min(columns.stop, int(reach[-1]))
            if start < stop:
                cells = residues * int(lane_ends[stop] - lane_ends[start]) + 1
                yield Tile(streamed[rows], in_lanes[start:stop], firsts, reach.clip(start, stop) - start, cells)


def triangle(block: SequenceBlock, chosen: np.ndarray, lanes: int) -> list[Tile]:
    """Each pair among `chosen` once. The longer one streams, so a giant never pads a block of lanes."""
    chosen = block.in_order(chosen)
    return list(_tiles(block, chosen, chosen, lanes, triangle=True))


def rectangle(block: SequenceBlock, one: np.ndarray, other: np.ndarray, lanes: int) -> list[Tile]:
    """Each of `one` against each of `other`, with the sides placed so that the least goes on padding."""
    one, other, lengths = block.in_order(one), block.in_order(other), block.lengths

    def padded(side: np.ndarray) -> int:
        return lanes * int(lengths[side[::-lanes]].sum())

    def parts(side: np.ndarray, rest: np.ndarray, giants: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(rest, side[: len(side) - giants]), (side[len(side) - giants :], rest)]

    plans = [
        parts(side, rest, giants)
        for side, rest in ((one, other), (other, one))
        for giants in (0, 1, 2, 4, 8, 16, 32)
        if giants <= len(side)
    ]
    best = min(plans, key=lambda plan: sum(int(lengths[rows].sum()) * padded(side) for rows, side in plan))
    return [tile for streamed, in_lanes in best for tile in _tiles(block, streamed, in_lanes, lanes)]


def whole_rows(block: SequenceBlock, rows: np.ndarray, targets: np.ndarray) -> Iterator[Tile]:
    """A rectangle in which each row meets all the targets in one tile."""
    rows, targets = block.in_order(rows), block.in_order(targets)
    weights, lane_weights = _weights(block, rows), _weights(block, targets)
    residues, distinct = int(lane_weights.sum()), np.count_nonzero(lane_weights)
    at_once = min(STREAM_RESIDUES, STREAM_RESIDUES * LANE_RESIDUES // (residues + 1) + 1)
    for cut in cuts(weights, at_once, MOST_PAIRS // (len(targets) + 1) + 1) if len(targets) else ():
        firsts = np.zeros(cut.stop - cut.start, np.int64)
        cells = int(weights[cut].sum()) * residues + PAIR_CELLS * distinct * np.count_nonzero(weights[cut]) + 1
        yield Tile(rows[cut], targets, firsts, firsts + len(targets), int(cells))


def listed(block: SequenceBlock, lists: PairLists) -> Iterator[Tile]:
    """Each row against targets of its own."""
    counts, hashes = np.diff(lists.starts), block.coded.hashes
    ordered = np.flatnonzero(counts)
    ordered = ordered[np.argsort(block.ranks[lists.rows[ordered]])]
    guess = counts[ordered] * (block.lengths[lists.rows[ordered]] ** 2 + PAIR_CELLS)
    for cut in cuts(guess, LISTED_CELLS):
        rows, sizes = lists.rows[ordered[cut]].astype(np.int32), counts[ordered[cut]]
        ranks = block.ranks[lists.targets[runs(lists.starts[ordered[cut]], sizes)]]
        targets = block.order[np.sort(np.repeat(np.arange(len(rows)) << 32, sizes) | ranks) & 0xFFFFFFFF]
        firsts = offsets(sizes)[:-1]
        cells = block.lengths[rows] @ np.add.reduceat(block.lengths[targets], firsts) + PAIR_CELLS * len(targets)
        for copy in np.flatnonzero(hashes[rows[:-1]] == hashes[rows[1:]])[::-1].tolist():
            mine, next_ = (targets[firsts[at] : firsts[at] + sizes[at]] for at in (copy, copy + 1))
            if np.array_equal(mine, next_[: len(mine)]):
                firsts[copy] = firsts[copy + 1]
        yield Tile(rows, targets, firsts, firsts + sizes, int(cells))
