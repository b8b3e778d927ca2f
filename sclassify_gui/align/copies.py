"""Find the identical and the nearly identical sequences of a batch, in time that grows linearly with it.

The longest sequences come first, and each is a near copy of an earlier representative or becomes one (as in Li and
Godzik 2006). It is compared only with those that share one of its few words of lowest hash (Broder 1997).
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import sequence_hashes
from sclassify_gui.data.arrays import cuts, offsets
from sclassify_gui.data.copies import Copies
from sclassify_gui.runtime.jit import helper, kernel
from sclassify_gui.runtime.monitor import Monitor

MOST_EDITS = 0.1  # substitutions, insertions and deletions, as a share of the longer sequence's known residues
# A near copy never has this many edits in twice as many residues. So a long tag does not make copies of what it is on.
CROWDED_EDITS = 12
WORD = 7
SKETCH = 16  # the words that are kept of each sequence
LATEST_SHARERS = 8  # of each word, only so many representatives are tried
RESIDUES_AT_ONCE = 2_000_000
UNKNOWN_RESIDUE = ord("X")
NONE = -1


class SketchIndex(NamedTuple):
    """A hash table of the representatives' words. Entry e is word e % SKETCH of sequence e // SKETCH."""

    latest: np.ndarray  # per bucket: its last entry, or NONE
    earlier: np.ndarray  # per entry: the one before it in its bucket, or NONE


@helper
def _sketch(letters: np.ndarray, lowest: np.ndarray) -> int:
    """Fill `lowest` with the lowest distinct hashes of the sequence's words, in order, and return their number."""
    count = word = 0
    for at, letter in enumerate(letters):
        word = (word << 5 | letter & 31) & ((1 << 5 * WORD) - 1)
        hashed = (word * 0x2545F4914F6CDD1D >> 20) & ((1 << 43) - 1)
        if at + 1 < WORD or (count == SKETCH and hashed >= lowest[-1]):
            continue
        place = 0
        while place < count and lowest[place] < hashed:
            place += 1
        if place == count or lowest[place] != hashed:
            count = min(count + 1, SKETCH)
            for later in range(count - 1, place, -1):
                lowest[later] = lowest[later - 1]
            lowest[place] = hashed
    return count


@helper
def _is_near_copy(longer: np.ndarray, shorter: np.ndarray) -> bool:
    """Tell whether a few scattered edits turn one sequence into the other (Ukkonen 1985)."""
    known_residues = 0
    for letter in longer:
        known_residues += letter != UNKNOWN_RESIDUE
    most = int(MOST_EDITS * known_residues)
    if len(longer) - len(shorter) > most:
        return False
    # For each diagonal, the residues of `longer` that the edits so far can get through.
    furthest = np.full(2 * most + 3, -len(longer))
    furthest[most + 1] = -1
    progress = np.zeros(most + 1, np.int64)  # by number of edits: the most residues of both that are got through
    for edits in range(most + 1):
        on_last_diagonal = -len(longer)
        for shift in range(-edits, edits + 1):
            diagonal = most + 1 + shift
            at = max(furthest[diagonal] + 1, furthest[diagonal + 1] + 1, on_last_diagonal)
            at = min(at, len(longer), len(shorter) - shift)
            while at < len(longer) and at + shift < len(shorter) and longer[at] == shorter[at + shift]:
                at += 1
            on_last_diagonal = furthest[diagonal]
            furthest[diagonal] = at
            progress[edits] = max(progress[edits], 2 * at + shift)
        if progress[edits] == len(longer) + len(shorter):
            return True
        if edits >= CROWDED_EDITS and progress[edits] - progress[edits - CROWDED_EDITS] < 4 * CROWDED_EDITS:
            return False
    return False


@kernel
def _represent(
    residues: np.ndarray, starts: np.ndarray, sequences: np.ndarray, index: SketchIndex, representatives: np.ndarray
) -> None:
    """Set each sequence's representative to one in the index that it is a near copy of, or else add it to the index."""
    lowest = np.empty(SKETCH, np.int64)
    for sequence in sequences:
        letters = residues[starts[sequence] : starts[sequence + 1]]
        buckets = lowest[: _sketch(letters, lowest)]
        for word in range(len(buckets)):
            buckets[word] %= len(index.latest)
        tried = {sequence}
        for bucket in buckets:
            entry = index.latest[bucket]
            for _ in range(LATEST_SHARERS):
                if entry == NONE or representatives[sequence] != sequence:
                    break
                other = np.int64(entry // SKETCH)
                if other not in tried and _is_near_copy(residues[starts[other] : starts[other + 1]], letters):
                    representatives[sequence] = other
                tried.add(other)
                entry = index.earlier[entry]
        for word in range(len(buckets) if representatives[sequence] == sequence else 0):
            index.earlier[sequence * SKETCH + word] = index.latest[buckets[word]]
            index.latest[buckets[word]] = sequence * SKETCH + word


def find_copies(residues: np.ndarray, lengths: np.ndarray, order: np.ndarray, near: bool, monitor: Monitor) -> Copies:
    """Return the copies among the sequences in `order`, of which the first of several identical ones is the original.

    The sequences lie end to end in `residues`. Unless `near`, only identical sequences count as copies.
    """
    starts = offsets(lengths)
    _, firsts, kinds = np.unique(sequence_hashes(residues, starts)[order], return_index=True, return_inverse=True)
    distinct = order[firsts]
    originals = np.arange(len(lengths))
    originals[order] = distinct[kinds]
    representatives = np.arange(len(lengths))
    if near:
        distinct = distinct[np.argsort(-lengths[distinct], kind="stable")]
        buckets = SKETCH * len(distinct) + 1
        index = SketchIndex(np.full(buckets, NONE, np.int32), np.empty(SKETCH * len(lengths), np.int32))
        for some in cuts(lengths[distinct], RESIDUES_AT_ONCE):
            monitor.report("Looking for copies", some.start / len(distinct))
            _represent(residues, starts, distinct[some], index, representatives)
    return Copies(originals, representatives[originals])
