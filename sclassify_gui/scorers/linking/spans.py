"""Where each hit lies in its two segments."""

from dataclasses import replace
from typing import Any

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.profiles import matrix_rows
from sclassify_gui.align.scoring import GAP_EXTEND, GAP_OPEN
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.align.trace import GAP, Gaps, scores_by_letter, trace
from sclassify_gui.data.arrays import cuts
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits, threshold_for
from sclassify_gui.data.links import SPAN_STEPS, UNTRACED, Links, mirrored_spans, span_ends
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.linking.tags import TAG_SCORES, best_run, set_tags_aside, unmasked_count, without_tags

MOST_TRACED = 24  # of each segment's hits: the strongest few, and others spread evenly down to the weakest
STRONGEST_TRACED = 8
MOST_CELLS = 100_000_000  # of an alignment that is traced, which takes a byte for each
CELLS_AT_ONCE = 200_000_000
# An alignment runs on by chance. Its ends are left out where they score under this share of its mean per column.
LEAST_DENSITY = 0.3
UNSEEN_SCORE = 40.0  # it also stops short, where the rest would add no more than this at the same mean


@helper
def _column_scores(scores: np.ndarray, letters: np.ndarray, path: np.ndarray) -> np.ndarray:
    """Return what each column of an alignment with a profile adds to its score."""
    values = np.empty(len(path))
    for step in range(len(path)):
        if path[step, 0] == GAP or path[step, 1] == GAP:
            opens = path[step - 1, 0] != GAP and path[step - 1, 1] != GAP
            values[step] = -GAP_EXTEND - GAP_OPEN * opens
        else:
            values[step] = scores[path[step, 1], letters[path[step, 0]]]
    return values


@helper
def _shared_stretch(
    values: np.ndarray, path: np.ndarray, lengths: tuple[int, int], tags: tuple[int, int]
) -> tuple[int, int, int, int]:
    """Return the start and the end of what two aligned sequences share: in the first, and then in the second.

    That is the bulk of the alignment with the columns that bound its `tags`, and as much more on either side as
    would be too faint to show.
    """
    score, start, end = best_run(values, 0.0)
    density = max(score, 1.0) / max(end - start, 1)
    _, start, end = best_run(values, LEAST_DENSITY * density)
    first = path[min(start, tags[0])]
    last = path[max(end, tags[1]) - 1]
    unseen = int(UNSEEN_SCORE / density)
    before = min(unseen, first[0], first[1])
    after = min(unseen, lengths[0] - 1 - last[0], lengths[1] - 1 - last[1]) + 1
    return first[0] - before, last[0] + after, first[1] - before, last[1] + after


@helper
def _write_span(letters: np.ndarray, start: int, end: int, ends: np.ndarray) -> None:
    """Write where a stretch of a sequence lies among its unmasked residues, in steps."""
    total = max(unmasked_count(letters), 1)
    ends[0] = min(SPAN_STEPS * unmasked_count(letters[:start]) // total, SPAN_STEPS - 1)
    ends[1] = max(SPAN_STEPS * unmasked_count(letters[:end]) // total, ends[0] + 1)


@helper
def _trace_pair(
    aligner: Aligner, width: Width, one: np.ndarray, other: np.ndarray, ends: np.ndarray, found: Any
) -> None:
    """Write a pair's four `span_ends`, and fill in its TAG_SCORES."""
    scores = matrix_rows(other)
    by_letter = scores_by_letter(scores, width, np.int64(0))
    score, path = trace(by_letter, one, Gaps(GAP_OPEN, GAP_EXTEND), width, aligner.stop)
    if not score:
        return
    values = _column_scores(scores, one, path)
    tags = set_tags_aside(one, other, path, values, found)
    start, end, other_start, other_end = _shared_stretch(values, path, (len(one), len(other)), tags)
    _write_span(one, start, end, ends[:2])
    _write_span(other, other_start, other_end, ends[2:])


@helper
def trace_profile(aligner: Aligner, width: Width, scores: np.ndarray, letters: np.ndarray, ends: np.ndarray) -> None:
    """Write the four `span_ends` of a sequence's alignment with a profile."""
    by_letter = scores_by_letter(scores, width, np.int64(0))
    score, path = trace(by_letter, letters, Gaps(GAP_OPEN, GAP_EXTEND), width, aligner.stop)
    if score:
        values = _column_scores(scores, letters, path)
        stretch = _shared_stretch(values, path, (len(letters), len(scores)), (len(path), 0))
        _write_span(letters, stretch[0], stretch[1], ends[:2])
        ends[2] = SPAN_STEPS * stretch[2] // len(scores)
        ends[3] = max(SPAN_STEPS * stretch[3] // len(scores), ends[2] + 1)


@kernel
def _trace_pairs(
    aligner: Aligner, width: Width, ones: np.ndarray, others: np.ndarray, ends: np.ndarray, scores: np.ndarray
) -> None:
    """Fill `ends` and `scores` with what `_trace_pair` finds for each pair of sequences."""
    letters = aligner.letters
    starts = aligner.starts
    for pair in range(len(ones)):
        one = letters[starts[ones[pair]] : starts[ones[pair] + 1]]
        other = letters[starts[others[pair]] : starts[others[pair] + 1]]
        _trace_pair(aligner, width, one, other, ends[pair], scores[pair])


def _hits_to_trace(hits: Hits, ranks: np.ndarray, monitor: Monitor) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the target of each hit that its row picks. Ties go by the targets' ranks."""
    sizes = np.diff(hits.starts)
    picked = hits.per_hit(lambda pairs: sizes[pairs.rows] <= MOST_TRACED, bool)
    spread = np.arange(MOST_TRACED - STRONGEST_TRACED)
    for row in np.flatnonzero(sizes > MOST_TRACED).tolist():
        monitor.check()
        span = hits.row(row)
        order = np.argsort(
            np.round(hits.significances[span] * 1_024).astype(np.int64) << 32 | ranks[hits.targets[span]]
        )
        picked[span.start + order[-STRONGEST_TRACED:]] = True
        picked[span.start + order[spread * (len(order) - STRONGEST_TRACED) // len(spread)]] = True
    chosen = hits.where(picked)
    return chosen.rows, chosen.targets


@kernel
def _find_traced(
    starts: np.ndarray, targets: np.ndarray, traced_starts: np.ndarray, traced_targets: np.ndarray, found: np.ndarray
) -> None:
    """Fill `found` with the index among all the hits of each traced one."""
    hit_of = np.empty(len(starts), np.int64)
    for row in range(len(starts) - 1):
        for hit in range(starts[row], starts[row + 1]):
            hit_of[targets[hit]] = hit
        for at in range(traced_starts[row], traced_starts[row + 1]):
            found[at] = hit_of[traced_targets[at]]


def with_spans(
    block: SequenceBlock, sequences: np.ndarray, hits: Hits, space: int, monitor: Monitor
) -> tuple[Links, np.ndarray]:
    """Return the hits as links, with no credit for shared tags, and whether each link's two segments share one.

    Row r and target r are the block's sequence `sequences[r]`. Each pair is listed at both ends, and is traced from
    the one that comes first in the block's order, so the result does not depend on the order of the input.
    """
    count = hits.row_count
    ranks = block.ranks[sequences]
    rows, targets = _hits_to_trace(hits, ranks, monitor)
    ones, others = np.where(ranks[rows] < ranks[targets], [rows, targets], [targets, rows]).astype(np.int64)
    ones, others = np.divmod(np.unique(ones * count + others), max(count, 1))
    lengths = block.lengths[sequences]
    fits = lengths[ones] * lengths[others] <= MOST_CELLS
    ones = ones[fits]
    others = others[fits]
    spans = np.full(len(ones), UNTRACED, np.uint32)
    scores = np.zeros(len(ones), TAG_SCORES)

    def trace_some(some: slice) -> None:
        pairs = (sequences[ones[some]], sequences[others[some]])
        _trace_pairs(block.aligner, native_width(), *pairs, span_ends(spans[some]), scores[some])

    monitor.collect("Locating hits", trace_some, list(cuts(lengths[ones] * lengths[others], CELLS_AT_ONCE)))

    rows = np.append(ones, others)
    order = np.argsort(rows, kind="stable")
    rows = rows[order]
    traced = np.empty(len(rows), np.int64)
    traced_starts = np.searchsorted(rows, np.arange(count + 1))
    _find_traced(hits.starts, hits.targets, traced_starts, np.append(others, ones)[order], traced)
    all_spans = allocate(len(hits), np.uint32)
    all_spans[:] = UNTRACED
    all_spans[traced] = np.append(spans, mirrored_spans(spans))[order]

    ceilings = without_tags(hits, traced, np.tile(scores, 2)[order], lengths, space)
    has_tag = np.isfinite(ceilings)
    is_kept = ceilings >= threshold_for(LOOSEST_CUTOFF)
    significances = np.minimum(hits.significances, ceilings, out=ceilings)
    return Links.of(replace(hits, significances=significances), all_spans).where(is_kept), has_tag[is_kept]
