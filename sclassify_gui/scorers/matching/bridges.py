"""The hits within a batch that may build families: not those through which one protein would bridge two.

A protein has several domains if two strangers to each other hit different parts of it (after Enright and
Ouzounis 2000). It then stays linked only with proteins that hit both of them too.
"""

from dataclasses import replace

import numpy as np

from sclassify_gui.align.profiles import rows_of_matrix
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.matches import Links
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.matching.measuring import best_path, self_bits

WITNESS_HIT = 5.0
MOST_WITNESSES = 5
MOST_OVERLAP = 0.25  # of the shorter part
NOBODY = -1
AT_ONCE = 256

Graph = tuple[np.ndarray, np.ndarray, np.ndarray]  # the starts, targets and significances of Hits


@helper
def _mark(graph: Graph, row: int, marks: np.ndarray, mark: int) -> None:
    starts, targets, _ = graph
    for hit in range(starts[row], starts[row + 1]):
        marks[targets[hit]] = mark


@helper
def _next_witness(graph: Graph, row: int, ranks: np.ndarray, marks: np.ndarray) -> int:
    """The weakest clear hit that no witness so far is related to; a weak one is the likeliest to be partial."""
    starts, targets, significances = graph
    found, least = NOBODY, (np.float32(np.inf), 0)
    for hit in range(starts[row], starts[row + 1]):
        key = (significances[hit], ranks[targets[hit]])
        if significances[hit] > WITNESS_HIT and marks[targets[hit]] != row and key < least:
            found, least = targets[hit], key
    return found


@kernel
def _find_witnesses(
    aligner: Aligner, width: Width, first: int, graph: Graph, ranks: np.ndarray, rows: np.ndarray, pairs: np.ndarray
) -> None:
    letters, starts, marks = aligner.letters, aligner.starts[first:], np.full(len(ranks), NOBODY)
    witnesses, spans = np.empty(MOST_WITNESSES, np.int64), np.empty((MOST_WITNESSES, 2), np.int64)
    for row in rows:
        count = 0
        while count < MOST_WITNESSES:
            witness = witnesses[count] = _next_witness(graph, row, ranks, marks)
            if witness == NOBODY:
                break
            _mark(graph, witness, marks, row)
            marks[witness], count = row, count + 1
        for at in range(count if count > 1 else 0):
            scores = rows_of_matrix(letters[starts[witnesses[at]] : starts[witnesses[at] + 1]])
            _, path = best_path(aligner, width, scores, letters[starts[row] : starts[row + 1]])
            start, end = (path[0, 0], path[-1, 0]) if len(path) else (0, starts[row + 1] - starts[row])
            spans[at, 0], spans[at, 1] = start, end
            for other in range(at):
                overlap = min(end, spans[other, 1]) - max(start, spans[other, 0])
                if overlap < MOST_OVERLAP * min(end - start, spans[other, 1] - spans[other, 0]):
                    pairs[row, 0], pairs[row, 1] = witnesses[other], witnesses[at]


@kernel
def _keep_alike(graph: Graph, pairs: np.ndarray, kept: np.ndarray) -> None:
    starts, targets, _ = graph
    mine, of_one, of_other = np.full(len(pairs), NOBODY), np.full(len(pairs), NOBODY), np.full(len(pairs), NOBODY)
    for row in range(len(pairs)):
        _mark(graph, row, mine, row)
        if pairs[row, 0] != NOBODY:
            _mark(graph, pairs[row, 0], of_one, row)
            _mark(graph, pairs[row, 1], of_other, row)
        for hit in range(starts[row], starts[row + 1]):
            target = targets[hit]
            suits_me = pairs[row, 0] == NOBODY or of_one[target] == of_other[target] == row
            suits_it = pairs[target, 0] == NOBODY or mine[pairs[target, 0]] == mine[pairs[target, 1]] == row
            kept[hit] = suits_me and suits_it


@kernel
def _all_self_bits(letters: np.ndarray, starts: np.ndarray, bits: np.ndarray) -> None:
    for row in range(len(bits)):
        bits[row] = self_bits(letters[starts[row] : starts[row + 1]])


def links_among(aligner: Aligner, first: int, hits: Hits, order: np.ndarray, monitor: Monitor) -> Links:
    """Row r of `hits` is sequence, and target, `first` + r. Only the rows in `order` count; it breaks ties."""
    size = len(hits.starts) - 1
    ranks, bits = np.full(size, NOBODY), np.empty(size, np.float32)
    ranks[order] = np.arange(len(order))
    counted = np.append(np.zeros(first, bool), ranks != NOBODY)
    hits = hits.where(hits.per_hit(lambda pairs: counted[pairs.targets], bool))
    hits = replace(hits, targets=hits.per_hit(lambda pairs: pairs.targets - first, np.int32))
    graph, pairs, kept = (
        (hits.starts, hits.targets, hits.significances),
        np.full((size, 2), NOBODY),
        allocate(len(hits), bool),
    )

    def some(start: int) -> None:
        _find_witnesses(aligner, native_width(), first, graph, ranks, order[start : start + AT_ONCE], pairs)

    monitor.collect("Looking for proteins with several domains", some, range(0, len(order) * bool(len(hits)), AT_ONCE))
    _keep_alike(graph, pairs, kept)
    _all_self_bits(aligner.letters, aligner.starts[first:], bits)
    return Links(hits.where(kept), np.diff(aligner.starts)[first : first + size], bits)
