"""Cut a search into tiles: short pieces of work that keep the lanes full and the cache warm."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.proteins import offsets

STREAM_RESIDUES = 4_096  # their running state fits the second-level cache
LANE_RESIDUES = 1_500_000
MOST_IN_LANES = 8_192
MOST_STREAMED = 256


class Tile(NamedTuple):
    streamed: np.ndarray
    in_lanes: np.ndarray  # sorted by length
    lead: int  # streamed[s] is paired with in_lanes[:lead + s] only, which cuts a triangle's diagonal
    cells: int


def cuts(lengths: np.ndarray, residues: int, most: int, multiple: int = 1) -> Iterator[slice]:
    ends, start = offsets(lengths), 0
    while start < len(lengths):
        count = int(np.searchsorted(ends, ends[start] + residues)) - start
        count = min(most, -(-count // multiple) * multiple)
        yield slice(start, min(start + count, len(lengths)))
        start += count


def _by_length(lengths: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    chosen = chosen[lengths[chosen] > 0].astype(np.int64)
    return chosen[np.argsort(lengths[chosen], kind="stable")]


def _tiles(
    lengths: np.ndarray, streamed: np.ndarray, in_lanes: np.ndarray, lanes: int, triangle: bool = False
) -> Iterator[Tile]:
    lane_cuts = list(cuts(lengths[in_lanes], LANE_RESIDUES, MOST_IN_LANES, lanes))
    lane_ends = offsets(lengths[in_lanes])
    for rows in cuts(lengths[streamed], STREAM_RESIDUES, MOST_STREAMED):
        residues = int(lengths[streamed[rows]].sum())
        for columns in lane_cuts:
            start, stop = columns.start, min(columns.stop, rows.stop - 1) if triangle else columns.stop
            if start < stop:
                lead = rows.start - start if triangle else stop - start
                cells = residues * int(lane_ends[stop] - lane_ends[start])
                yield Tile(streamed[rows], in_lanes[start:stop], lead, cells)


def triangle(lengths: np.ndarray, chosen: np.ndarray, lanes: int) -> list[Tile]:
    """Each pair among `chosen` once. The longer one streams, so a giant never pads a block of lanes."""
    chosen = _by_length(lengths, chosen)
    return list(_tiles(lengths, chosen, chosen, lanes, triangle=True))


def rectangle(lengths: np.ndarray, one: np.ndarray, other: np.ndarray, lanes: int) -> list[Tile]:
    """Each of `one` against each of `other`, with the sides placed so that the least goes on padding."""
    one, other = _by_length(lengths, one), _by_length(lengths, other)

    def padded(side: np.ndarray) -> int:
        blocks = -(-len(side) // lanes)
        return lanes * int(lengths[side[np.minimum(np.arange(1, blocks + 1) * lanes, len(side)) - 1]].sum())

    def parts(side: np.ndarray, rest: np.ndarray, giants: int) -> list[tuple[np.ndarray, np.ndarray]]:
        return [(rest, side[: len(side) - giants]), (side[len(side) - giants :], rest)]

    plans = [
        parts(side, rest, giants)
        for side, rest in ((one, other), (other, one))
        for giants in (0, 1, 2, 4, 8, 16, 32)
        if giants <= len(side)
    ]
    best = min(plans, key=lambda plan: sum(int(lengths[rows].sum()) * padded(side) for rows, side in plan))
    return [tile for streamed, in_lanes in best for tile in _tiles(lengths, streamed, in_lanes, lanes)]


def row(lengths: np.ndarray, one: int, others: np.ndarray) -> Tile:
    others = _by_length(lengths, others)
    return Tile(np.array([one], np.int64), others, len(others), int(lengths[one] * lengths[others].sum()))
