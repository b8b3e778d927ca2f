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
PATIENT_ROUNDS = 8  # after these, long pieces are halved, or exact repeats would cost a round each


def _sides(pieces: Segments, cores: Segments) -> Segments:
    sides = Segments.join([pieces._replace(ends=cores.starts), pieces._replace(starts=cores.ends)])
    return sides.where(sides.lengths >= SHORTEST_PIECE)


def _halved(pieces: Segments, long: np.ndarray) -> Segments:
    middles = np.where(long, (pieces.starts + pieces.ends) // 2, pieces.ends)
    return Segments.join([pieces._replace(ends=middles), pieces._replace(starts=middles).where(long)])


def _peeled(
    pieces: Segments, best: np.ndarray, measure: Callable[[Segments], np.ndarray]
) -> tuple[Segments, np.ndarray]:
    """The aligned part of each match, in order, and its measures."""
    cores, measures = [], []
    while True:
        cores.append(Segments(pieces.proteins, pieces.starts + best["start"], pieces.starts + best["end"]))
        measures.append(best)
        pieces = _sides(pieces, cores[-1])
        if len(cores) >= PATIENT_ROUNDS and len(pieces.proteins):
            pieces = _halved(pieces, pieces.lengths > 16 * cores[-1].lengths.max())
        if not len(pieces.proteins):
            found = Segments.join(cores)
            order = np.lexsort((found.starts, found.proteins))
            return found.where(order), np.concatenate(measures)[order]
        best = measure(pieces)
        matched = (support(best) >= FURTHER_HIT) & (best["aligned"] > 0)
        pieces, best = pieces.where(matched), best[matched]


def _rejoined(cores: Segments, best: np.ndarray) -> tuple[Segments, np.ndarray]:
    """Neighbours that match one part of a profile after the other are one region with an insertion."""
    same = (np.diff(cores.proteins) == 0) & (np.diff(best["family"]) == 0)
    shorter = np.minimum(best["aligned"][1:], best["aligned"][:-1])
    columns = best["before"] + best["aligned"] + best["after"]
    goes_on = same & (best["after"][:-1] + best["before"][1:] > columns[1:] - shorter / 2)
    first, last = np.append(True, ~goes_on), np.append(~goes_on, True)
    joined = best[first]
    joined["after"] = best["after"][last]
    return Segments(cores.proteins[first], cores.starts[first], cores.ends[last]), joined


def _widened(cores: Segments, best: np.ndarray, lengths: np.ndarray) -> Segments:
    """To where whole members would reach. Neighbours share what both claim."""
    starts, ends = np.maximum(cores.starts - best["before"], 0), np.minimum(cores.ends + best["after"], lengths)
    clash = np.flatnonzero((np.diff(cores.proteins) == 0) & (ends[:-1] > starts[1:]))
    ends[clash] = starts[clash + 1] = np.clip(
        (ends[clash] + starts[clash + 1]) // 2, cores.ends[clash], cores.starts[clash + 1]
    )
    return Segments(cores.proteins, starts, ends)


def regions_of(
    wholes: Segments, best: np.ndarray, traits: Traits, measure: Callable[[Segments], np.ndarray]
) -> Segments:
    """Of the proteins that are more than one family's member. `best` holds each one's strongest candidate."""
    has_peer = (best["best"] >= CUTTING_HIT) & (best["member_length"] >= WHOLE_MEMBER * wholes.lengths)
    spare = wholes.lengths - traits.shortest[best["profile"]]
    suspects = (support(best) >= CUTTING_HIT) & (best["aligned"] > 0) & ~has_peer & (spare >= SHORTEST_PIECE)
    if not suspects.any():
        return wholes.where(suspects)
    cores, best = _rejoined(*_peeled(wholes.where(suspects), best[suspects], measure))
    lengths = wholes.lengths[np.searchsorted(wholes.proteins, cores.proteins)]
    several = np.bincount(cores.proteins)[cores.proteins] > 1
    return _widened(cores, best, lengths).where(several | (lengths >= traits.longest[best["profile"]] + SPARE_RESIDUES))
