"""The hits within a batch that may build families: not those through which one protein would bridge two.

A protein has several domains if two proteins that do not hit each other hit different parts of it (after Enright
and Ouzounis 2000). Those two are its domain markers. It stays linked only with proteins that hit both of them too.
"""

from dataclasses import replace

import numpy as np

from sclassify_gui.align.profiles import single_sequence_profile
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.matches import Links
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.matching.measuring import best_path, self_bits

MARKER_HIT = 5.0  # the significance that a marker's hit must pass
MOST_MARKERS = 5  # that are tried for one protein
MOST_OVERLAP = 0.25  # of the shorter part
NOBODY = -1
ROWS_AT_ONCE = 256

Graph = tuple[np.ndarray, np.ndarray, np.ndarray]  # the starts, targets and significances of Hits


@helper
def _stamp_targets(graph: Graph, row: int, stamps: np.ndarray, stamp: int) -> None:
    """Set `stamps` to `stamp` for every target of this row."""
    starts, targets, _ = graph
    for hit in range(starts[row], starts[row + 1]):
        stamps[targets[hit]] = stamp


@helper
def _next_marker(graph: Graph, row: int, ranks: np.ndarray, stamps: np.ndarray) -> int:
    """Return the row's weakest clear hit that is unrelated to its markers so far, or NOBODY.

    A weak hit is the likeliest to cover only a part. Targets that are ruled out have `row` in `stamps`.
    """
    starts, targets, significances = graph
    found = NOBODY
    least = (np.float32(np.inf), 0)
    for hit in range(starts[row], starts[row + 1]):
        key = (significances[hit], ranks[targets[hit]])
        if significances[hit] > MARKER_HIT and stamps[targets[hit]] != row and key < least:
            found = targets[hit]
            least = key
    return found


@kernel
def _find_markers(
    aligner: Aligner,
    width: Width,
    first: int,
    graph: Graph,
    ranks: np.ndarray,
    rows: np.ndarray,
    marker_pairs: np.ndarray,
) -> None:
    """For each of these rows that has several domains, write two markers into `marker_pairs`."""
    letters = aligner.letters
    starts = aligner.starts[first:]
    stamps = np.full(len(ranks), NOBODY)
    markers = np.empty(MOST_MARKERS, np.int64)
    spans = np.empty((MOST_MARKERS, 2), np.int64)
    for row in rows:
        count = 0
        while count < MOST_MARKERS:
            marker = markers[count] = _next_marker(graph, row, ranks, stamps)
            if marker == NOBODY:
                break
            _stamp_targets(graph, marker, stamps, row)
            stamps[marker] = row
            count += 1
        for at in range(count if count > 1 else 0):
            scores = single_sequence_profile(letters[starts[markers[at]] : starts[markers[at] + 1]])
            _, path = best_path(aligner, width, scores, letters[starts[row] : starts[row + 1]])
            start, end = (path[0, 0], path[-1, 0]) if len(path) else (0, starts[row + 1] - starts[row])
            spans[at, 0] = start
            spans[at, 1] = end
            for other in range(at):
                overlap = min(end, spans[other, 1]) - max(start, spans[other, 0])
                if overlap < MOST_OVERLAP * min(end - start, spans[other, 1] - spans[other, 0]):
                    marker_pairs[row, 0] = markers[other]
                    marker_pairs[row, 1] = markers[at]


@kernel
def _keep_same_domains(graph: Graph, marker_pairs: np.ndarray, kept: np.ndarray) -> None:
    """Mark in `kept` the hits in which each protein hits both markers of the other, if the other has any."""
    starts, targets, _ = graph
    hit_by_row = np.full(len(marker_pairs), NOBODY)
    hit_by_first = np.full(len(marker_pairs), NOBODY)
    hit_by_second = np.full(len(marker_pairs), NOBODY)
    for row in range(len(marker_pairs)):
        _stamp_targets(graph, row, hit_by_row, row)
        if marker_pairs[row, 0] != NOBODY:
            _stamp_targets(graph, marker_pairs[row, 0], hit_by_first, row)
            _stamp_targets(graph, marker_pairs[row, 1], hit_by_second, row)
        for hit in range(starts[row], starts[row + 1]):
            target = targets[hit]
            first = marker_pairs[target, 0]
            second = marker_pairs[target, 1]
            suits_row = marker_pairs[row, 0] == NOBODY or hit_by_first[target] == hit_by_second[target] == row
            suits_target = first == NOBODY or hit_by_row[first] == hit_by_row[second] == row
            kept[hit] = suits_row and suits_target


@kernel
def _all_self_bits(letters: np.ndarray, starts: np.ndarray, bits: np.ndarray) -> None:
    """Fill `bits` with each sequence's bit score against itself."""
    for row in range(len(bits)):
        bits[row] = self_bits(letters[starts[row] : starts[row + 1]])


def links_among(aligner: Aligner, first: int, hits: Hits, order: np.ndarray, monitor: Monitor) -> Links:
    """Return the hits within a batch, less those that would bridge two families.

    Row r of `hits` is the aligner's sequence `first` + r, and as a target it has that number too. Only the rows in
    `order` count, and their order breaks ties.
    """
    size = len(hits.starts) - 1
    ranks = np.full(size, NOBODY)
    bits = np.empty(size, np.float32)
    ranks[order] = np.arange(len(order))
    counted = np.append(np.zeros(first, bool), ranks != NOBODY)
    hits = hits.where(hits.per_hit(lambda pairs: counted[pairs.targets], bool))
    hits = replace(hits, targets=hits.per_hit(lambda pairs: pairs.targets - first, np.int32))
    graph = (hits.starts, hits.targets, hits.significances)
    marker_pairs = np.full((size, 2), NOBODY)
    kept = allocate(len(hits), bool)

    def find_markers(start: int) -> None:
        _find_markers(aligner, native_width(), first, graph, ranks, order[start : start + ROWS_AT_ONCE], marker_pairs)

    starts = range(0, len(order) if len(hits) else 0, ROWS_AT_ONCE)
    monitor.collect("Looking for proteins with several domains", find_markers, starts)
    _keep_same_domains(graph, marker_pairs, kept)
    _all_self_bits(aligner.letters, aligner.starts[first:], bits)
    return Links(hits.where(kept), np.diff(aligner.starts)[first : first + size], bits)
