"""Cut proteins into the regions that match families: take the best match, then look again on either side."""

from collections.abc import Callable

import numpy as np

from sclassify_gui.data.matches import Traits, support
from sclassify_gui.data.segments import Segments

CUTTING_HIT = 2.5  # the significance that it takes to cut a protein
FURTHER_HIT = 0.5  # and to propose another region of it
SHORTEST_PIECE = 15
SPARE_RESIDUES = 50  # a protein with one region is cut only if it is this much longer than every member
WHOLE_MEMBER = 0.9  # a protein with a clear hit to a member of this share of its length is one of that kind
ROUNDS_BEFORE_HALVING = 8  # after these, long pieces are halved, or exact repeats would cost a round each


def _sides(pieces: Segments, cores: Segments) -> Segments:
    """Return what is left of each piece on either side of its core, where that is long enough to match."""
    sides = Segments.join([pieces._replace(ends=cores.starts), pieces._replace(starts=cores.ends)])
    return sides.where(sides.lengths >= SHORTEST_PIECE)


def _halved(pieces: Segments, long: np.ndarray) -> Segments:
    """Return the pieces, with those marked `long` cut in two."""
    middles = np.where(long, (pieces.starts + pieces.ends) // 2, pieces.ends)
    return Segments.join([pieces._replace(ends=middles), pieces._replace(starts=middles).where(long)])


def _aligned_cores(
    pieces: Segments, best: np.ndarray, measure: Callable[[Segments], np.ndarray]
) -> tuple[Segments, np.ndarray]:
    """Return the core, or aligned part, of every match in the pieces, in order, and its measures.

    `best` holds each piece's best match. What is left on either side is measured in turn, until nothing matches.
    """
    cores = []
    measures = []
    while True:
        cores.append(Segments(pieces.proteins, pieces.starts + best["start"], pieces.starts + best["end"]))
        measures.append(best)
        pieces = _sides(pieces, cores[-1])
        if len(cores) >= ROUNDS_BEFORE_HALVING and len(pieces.proteins):
            pieces = _halved(pieces, pieces.lengths > 16 * cores[-1].lengths.max())
        if not len(pieces.proteins):
            found = Segments.join(cores)
            order = np.lexsort((found.starts, found.proteins))
            return found.where(order), np.concatenate(measures)[order]
        best = measure(pieces)
        matched = (support(best) >= FURTHER_HIT) & (best["aligned"] > 0)
        pieces = pieces.where(matched)
        best = best[matched]


def _rejoined(cores: Segments, best: np.ndarray) -> tuple[Segments, np.ndarray]:
    """Return the cores and their measures, with those that an insertion has split joined again.

    Two neighbours are one region if they match one part of the same profile after the other.
    """
    same_family = (np.diff(cores.proteins) == 0) & (np.diff(best["family"]) == 0)
    shorter = np.minimum(best["aligned"][1:], best["aligned"][:-1])
    columns = best["before"] + best["aligned"] + best["after"]
    continues = same_family & (best["after"][:-1] + best["before"][1:] > columns[1:] - shorter / 2)
    first = np.append(True, ~continues)
    last = np.append(~continues, True)
    joined = best[first]
    joined["after"] = best["after"][last]
    return Segments(cores.proteins[first], cores.starts[first], cores.ends[last]), joined


def _widened(cores: Segments, best: np.ndarray, lengths: np.ndarray) -> Segments:
    """Return the cores, widened to where whole members would reach. Neighbours share what both would cover."""
    starts = np.maximum(cores.starts - best["before"], 0)
    ends = np.minimum(cores.ends + best["after"], lengths)
    overlapping = np.flatnonzero((np.diff(cores.proteins) == 0) & (ends[:-1] > starts[1:]))
    middles = (ends[overlapping] + starts[overlapping + 1]) // 2
    borders = np.clip(middles, cores.ends[overlapping], cores.starts[overlapping + 1])
    ends[overlapping] = borders
    starts[overlapping + 1] = borders
    return Segments(cores.proteins, starts, ends)


def regions_of(
    wholes: Segments, best: np.ndarray, traits: Traits, measure: Callable[[Segments], np.ndarray]
) -> Segments:
    """Return the regions of the proteins that have several matches, or one that leaves much of them over.

    `best` holds the MEASURES of each protein's strongest candidate, and `measure` gives the same for any pieces.
    """
    matches_whole = (best["best"] >= CUTTING_HIT) & (best["member_length"] >= WHOLE_MEMBER * wholes.lengths)
    spare = wholes.lengths - traits.shortest[best["profile"]]
    may_be_cut = (support(best) >= CUTTING_HIT) & (best["aligned"] > 0) & ~matches_whole & (spare >= SHORTEST_PIECE)
    if not may_be_cut.any():
        return wholes.where(may_be_cut)
    cores, best = _rejoined(*_aligned_cores(wholes.where(may_be_cut), best[may_be_cut], measure))
    lengths = wholes.lengths[np.searchsorted(wholes.proteins, cores.proteins)]
    several = np.bincount(cores.proteins)[cores.proteins] > 1
    too_long = lengths >= traits.longest[best["profile"]] + SPARE_RESIDUES
    return _widened(cores, best, lengths).where(several | too_long)
