"""Regain remote relatives: try each segment against the profiles of the seeds in which it has a hit.

A seed is a tight cluster of segments. Its profile pools what its members have in common, so it can confirm a hit that
is too weak to trust, while near copies add nothing to it.
"""

import math

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.evalues import GAPPED_LAMBDA, K, bit_score
from sclassify_gui.align.profiles import LONGEST_PROFILE, profile_of
from sclassify_gui.align.simd import Width, native_width
from sclassify_gui.align.smith_waterman import Aligner, profile_scores
from sclassify_gui.data.arrays import offsets
from sclassify_gui.data.hits import Pairs, rounded_significances
from sclassify_gui.data.links import UNTRACED, Links, SegmentGraph, span_ends
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.linking.spans import MOST_CELLS, trace_profile
from sclassify_gui.scorers.matching.measuring import profile_significance

MOST_SEEDS = 8  # that one segment is tried against
LEAST_SCANNED = 3.0  # -log10 P of the best single alignment, below which Forward is not worth running
LEAST_SIGNIFICANCE = 0.0  # within the batch
DOUBTFUL_PAIR = (-0.5, 6.0)  # between these significances, a seed of one is tried as a profile too
NONE = -1


@kernel
def _best_links(
    links: tuple[np.ndarray, np.ndarray, np.ndarray],
    has_tag: np.ndarray,
    seeds: np.ndarray,
    sizes: np.ndarray,
    ranks: np.ndarray,
    log_batch_share: float,
    partners: np.ndarray,
) -> None:
    """Fill each row of `partners` with the segment's best target in each of the other seeds that it hits best.

    A seed with which it shares a tag is passed over, because the profile has that tag too.
    """
    starts, targets, significances = links
    closed_to = np.full(len(sizes), NONE)  # per seed, the last row that may not pick it
    for row in range(len(partners)):
        closed_to[seeds[row]] = row
        for hit in range(starts[row], starts[row + 1]):
            if has_tag[hit]:
                closed_to[seeds[targets[hit]]] = row
        for pick in range(partners.shape[1]):
            best = (np.float32(-np.inf), np.int32(0))
            for hit in range(starts[row], starts[row + 1]):
                seed = seeds[targets[hit]]
                is_doubtful = DOUBTFUL_PAIR[0] < significances[hit] - log_batch_share < DOUBTFUL_PAIR[1]
                is_worth_trying = closed_to[seed] != row and (sizes[seed] > 1 or is_doubtful)
                if is_worth_trying and (significances[hit], ranks[targets[hit]]) > best:
                    best = (significances[hit], ranks[targets[hit]])
                    partners[row, pick] = targets[hit]
            if partners[row, pick] == NONE:
                break
            closed_to[seeds[partners[row, pick]]] = row


@kernel
def _fit_profile(
    aligner: Aligner,
    width: Width,
    profile: np.ndarray,
    sequences: np.ndarray,
    scores: np.ndarray,
    least: float,
    found: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Fill in each sequence's -log10 P and bits against the profile, and `span_ends` where that reaches `least`."""
    significances, bits, ends = found
    for at, sequence in enumerate(sequences):
        letters = aligner.letters[aligner.starts[sequence] : aligner.starts[sequence + 1]]
        significances[at] = -np.inf
        bits[at] = bit_score(scores[at])
        if GAPPED_LAMBDA * scores[at] - math.log(K * len(letters) * len(profile)) > LEAST_SCANNED * math.log(10):
            significances[at] = profile_significance(profile, letters, scores[at])
        # A profile that was cut short says nothing of how much of a member is covered.
        if significances[at] >= least and len(profile) < LONGEST_PROFILE and len(profile) * len(letters) <= MOST_CELLS:
            trace_profile(aligner, width, profile, letters, ends[at])


def profile_links(
    block: SequenceBlock, sequences: np.ndarray, graph: SegmentGraph, has_tag: np.ndarray, monitor: Monitor
) -> Links:
    """Return a link for each segment that fits the profile of another seed. It ends at its best hit in that seed.

    Segment s is the block's sequence `sequences[s]`, and `has_tag` has a value for each of the graph's links.
    """
    links = graph.links
    seeds = graph.seeds
    ranks = block.ranks[sequences]
    sizes = np.bincount(seeds, minlength=len(seeds))
    partners = np.full((len(seeds), MOST_SEEDS), NONE, np.int32)
    _best_links(
        (links.starts, links.targets, links.significances),
        has_tag,
        seeds,
        sizes,
        ranks,
        graph.log_batch_share,
        partners,
    )
    rows = np.nonzero(partners != NONE)[0].astype(np.int32)
    targets = partners[partners != NONE]
    order = np.lexsort((ranks[rows], seeds[targets]))
    rows = rows[order]
    targets = targets[order]
    row_starts = np.searchsorted(seeds[targets], np.arange(len(seeds) + 1))
    members = sequences[np.lexsort((block.encoded.hashes[sequences], seeds))]
    member_starts = offsets(sizes)

    bits = np.empty(len(rows), np.float32)
    significances = np.empty(len(rows))
    spans = np.full(len(rows), UNTRACED, np.uint32)
    least = LEAST_SIGNIFICANCE + math.log10(graph.batch_size)

    def try_seed(seed: int) -> None:
        aligner = block.aligner
        width = native_width()
        profile = profile_of(aligner, members[member_starts[seed] : member_starts[seed + 1]])
        some = slice(row_starts[seed], row_starts[seed + 1])
        tried = sequences[rows[some]]
        found = (significances[some], bits[some], span_ends(spans[some]))
        _fit_profile(aligner, width, profile, tried, profile_scores(aligner, width, profile, tried), least, found)

    monitor.collect("Matching the profiles of new families", try_seed, np.unique(seeds[targets]).tolist())
    fits = spans != UNTRACED
    pairs = Pairs(
        rows=rows[fits],
        targets=targets[fits],
        significances=rounded_significances(significances[fits] - math.log10(graph.space)),
        bits=bits[fits],
        counts=sizes[seeds[targets[fits]]].astype(np.int32),
    )
    return Links.to_profiles(pairs, spans[fits], len(seeds))
