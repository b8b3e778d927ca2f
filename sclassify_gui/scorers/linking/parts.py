"""The parts of proteins that their known regions may leave over, and the hits of those parts."""

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.scoring import UNKNOWN
from sclassify_gui.data.arrays import offsets, runs
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import Hits, PairLists, Pairs
from sclassify_gui.data.matches import Matches, support
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.monitor import Monitor

SHORTEST_PART = 40  # unmasked residues
CLEAR_REGION = 5.0  # a region with no hit of this significance may be chance, and so may be the cut beside it
# Clear regions are nearly always accepted, so they are not worth comparing where a protein would need more pairs.
MOST_REGION_PAIRS = 5_000


def _gaps(regions: Segments, lengths: np.ndarray) -> Segments:
    """Return what lies before, between and after the regions of each protein that has any."""
    is_first = np.diff(regions.proteins, prepend=-1) != 0
    is_last = np.diff(regions.proteins, append=-1) != 0
    before = Segments(regions.proteins, np.where(is_first, 0, np.roll(regions.ends, 1)), regions.starts)
    after = Segments(regions.proteins, regions.ends, lengths[regions.proteins]).where(is_last)
    return Segments.join([before, after])


def possible_parts(matches: Matches, letters: np.ndarray, lengths: np.ndarray, relatives: np.ndarray) -> Segments:
    """Return the parts that may be left over, whichever of a protein's regions are accepted. They may overlap.

    These are the gaps between all its regions, the gaps between its clear ones, and the clear ones themselves where it
    has others. `letters` holds the masked proteins end to end, and `relatives` the number of others that each one hits.
    """
    segments = matches.segments
    is_clear = support(matches.measures).max(axis=1) >= CLEAR_REGION
    regions = np.bincount(segments.proteins)[segments.proteins]
    has_others = (regions > 1) & (regions**2 * (relatives[segments.proteins] + 1) <= MOST_REGION_PAIRS)
    kinds = [_gaps(segments, lengths), _gaps(segments.where(is_clear), lengths), segments.where(is_clear & has_others)]
    parts = Segments.join(kinds)
    parts = Segments(*np.unique(np.stack(parts.where(parts.lengths >= SHORTEST_PART)), axis=1))
    is_unmasked = letters[runs(offsets(lengths)[parts.proteins] + parts.starts, parts.lengths)] != UNKNOWN
    return parts.where(np.diff(offsets(is_unmasked)[offsets(parts.lengths)]) >= SHORTEST_PART)


def part_hits(
    block: SequenceBlock,
    sequences: np.ndarray,
    segments: Segments,
    copies: Copies,
    whole_hits: Hits,
    space: int,
    monitor: Monitor,
) -> Pairs:
    """Return the hits of the parts, with each pair once. Segment s is the block's sequence `sequences[s]`.

    A part is aligned with the proteins that its own protein hits, whole and in parts, and a copy only with its
    representative. `whole_hits` are those among the whole proteins, which are the first segments.
    """
    query_count = whole_hits.row_count
    is_representative = copies.is_representative
    owners = copies.representatives[segments.proteins]
    parts = np.arange(query_count, len(sequences))
    standing = parts[is_representative[parts]]

    # Each part's own protein and those that it hits, and then every segment that stands for a piece of those.
    hits = whole_hits.take(owners[standing])
    rows = np.append(standing, standing[hits.rows])
    neighbours = np.append(owners[standing], hits.targets)
    by_owner = np.flatnonzero(is_representative)
    by_owner = by_owner[np.argsort(owners[by_owner], kind="stable")]
    firsts = np.searchsorted(owners[by_owner], neighbours)
    counts = np.searchsorted(owners[by_owner], neighbours, "right") - firsts
    rows = np.repeat(rows, counts)
    targets = by_owner[runs(firsts, counts)]
    overlap = (segments.starts[rows] < segments.ends[targets]) & (segments.starts[targets] < segments.ends[rows])
    is_wanted = (targets < rows) & ~((owners[rows] == owners[targets]) & overlap)

    others = parts[~is_representative[parts]]
    rows = np.append(rows[is_wanted], others)
    targets = np.append(targets[is_wanted], copies.representatives[others])
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.append(parts, len(sequences)))
    planned = list(tiles.listed(block, PairLists(sequences[parts], starts, sequences[targets[order]])))
    found = Pairs.join(monitor.collect("Comparing parts", lambda tile: AlignmentTask(tile, space).run(block), planned))
    segment_of = np.zeros(len(block.lengths), np.int32)
    segment_of[sequences] = np.arange(len(sequences))
    return found._replace(rows=segment_of[found.rows], targets=segment_of[found.targets])
