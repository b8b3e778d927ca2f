"""Build the graph of a batch from its hits."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.copies import find_copies
from sclassify_gui.align.gather import both_ways, gather
from sclassify_gui.classify.clustering import seeds_of
from sclassify_gui.data.arrays import runs
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits, threshold_for
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.linking.parts import part_hits
from sclassify_gui.scorers.linking.seed_profiles import profile_links
from sclassify_gui.scorers.linking.spans import with_spans
from sclassify_gui.scorers.matching.measuring import self_bits


class SearchedBatch(NamedTuple):
    """Proteins with their hits. Protein p is row p of those, and is number `first` + p as a target and in the block."""

    proteins: Proteins
    order: np.ndarray  # the proteins that count, in content order
    copies: Copies
    hits: Hits
    first: int
    space: int  # the number of proteins that the e-values were worked out for

    @property
    def relatives(self) -> np.ndarray:
        """The number of representatives that each protein's own representative hits."""
        is_representative = np.append(np.zeros(self.first, bool), self.copies.is_representative)
        counts = np.zeros(len(self.proteins), np.int64)
        for pairs, _ in self.hits.in_blocks():
            counts += np.bincount(pairs.rows[is_representative[pairs.targets]], minlength=len(counts))
        return counts[self.copies.representatives]


@kernel
def _fill_self_bits(letters: np.ndarray, starts: np.ndarray, sequences: np.ndarray, bits: np.ndarray) -> None:
    """Fill `bits` with each sequence's bit score against itself."""
    for at, sequence in enumerate(sequences):
        bits[at] = self_bits(letters[starts[sequence] : starts[sequence + 1]])


def _among(hits: Hits, first: int, order: np.ndarray) -> Hits:
    """Return the hits among the rows in `order`, with targets numbered as rows. Row r is target `first` + r."""
    is_counted = np.zeros(first + hits.row_count, bool)
    is_counted[first + order] = True
    hits = hits.where(hits.per_hit(lambda pairs: is_counted[pairs.targets] & is_counted[first + pairs.rows], bool))
    targets = hits.per_hit(lambda pairs: pairs.targets - first, np.int32)
    return Hits(hits.starts, targets, hits.significances, hits.bits)


def _copies_among(parts: Segments, proteins: Proteins, order: np.ndarray, monitor: Monitor) -> Copies:
    """Return the copies among these parts of the proteins."""
    residues = proteins.residues[runs(proteins.starts[parts.proteins] + parts.starts, parts.lengths)]
    return find_copies(residues, parts.lengths, parts.of_proteins(order)[1], True, monitor.quiet())


def segment_graph(block: SequenceBlock, batch: SearchedBatch, parts: Segments, monitor: Monitor) -> SegmentGraph:
    """Return the graph of a batch's proteins, and of these parts of them."""
    proteins, order, copies, hits, first, space = batch
    count = len(proteins)
    segments = Segments.join([Segments.whole(np.arange(count), proteins.lengths), parts])
    sequences = np.append(first + np.arange(count), len(block.lengths) + np.arange(len(parts.proteins)))
    hits = _among(hits, first, order)
    if len(parts.proteins):
        block = block.with_pieces(block.aligner.starts[first + parts.proteins] + parts.starts, parts.lengths)
        copies = copies.followed_by(_copies_among(parts, proteins, order, monitor))
        found = part_hits(block, sequences, segments, copies, hits, space, monitor)
        hits = hits.beside(gather(both_ways([found]), 0, len(sequences)))

    representatives = copies.representatives
    is_representative = copies.is_representative
    to_representative = hits.per_hit(lambda pairs: pairs.targets == representatives[pairs.rows], bool)
    copy_significances = np.maximum(hits.strongest(to_representative), np.float32(threshold_for(LOOSEST_CUTOFF)))
    hits = hits.where(
        hits.per_hit(lambda pairs: is_representative[pairs.rows] & is_representative[pairs.targets], bool)
    )
    bits = np.empty(len(sequences), np.float32)
    _fill_self_bits(block.aligner.letters, block.aligner.starts, sequences, bits)
    links, has_tag = with_spans(block, sequences, hits, space, monitor)
    del hits
    batch_size = max(int(np.count_nonzero(is_representative[order])), 1)
    graph = SegmentGraph(
        segments, copies, copy_significances, bits, np.arange(len(sequences)), links, space, batch_size
    )

    # Ties are broken by the numbers of the segments, so the seeds are found with those in content order.
    monitor.report("Clustering close relatives", 0)
    rows = np.append(order, count + parts.of_proteins(order)[1])
    graph.seeds[rows] = rows[seeds_of(graph.take(order))]
    return graph._replace(links=links.beside(profile_links(block, sequences, graph, has_tag, monitor)))
