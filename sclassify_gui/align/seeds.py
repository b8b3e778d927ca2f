"""The prefilter: pairs that share a short seed, and score well around it without gaps.

Both sides of a tile are sorted by seed. For each seed, the targets' surroundings are laid out in vector lanes,
and every query's surroundings run past them. So a seed is judged in well under a nanosecond, and can be far
shorter than where each costs a visit to memory. The verdict depends on the two sequences alone.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.scoring import ALPHABET, MATRIX, NATS
from sclassify_gui.align.simd import (
    TABLE_SIZE,
    Width,
    interleaved,
    lanes_above,
    load,
    look_up,
    lowest,
    maximum,
    native_width,
    saturating_add,
    splat,
    store,
    width_of,
)
from sclassify_gui.align.smith_waterman import PAST_THE_END, Aligner, aligned_empty, score_table
from sclassify_gui.data.hits import Pairs
from sclassify_gui.runtime.jit import helper, kernel

GROUPS = ("A", "ST", "C", "DN", "EQ", "KR", "FYW", "G", "H", "P", "ILMV")
WINDOW = 32
_WINDOW_WIDE = width_of(WINDOW)
SPACER = len(MATRIX)  # a window's length of this letter parts the sequences, so that nothing needs a test for an end
TABLE = score_table(np.pad(MATRIX, (0, 1), constant_values=PAST_THE_END))
DROP = 24  # an extension ends this far below its best
UNGAPPED_K = 0.1
CANDIDATE_EVALUE, SURE_EVALUE = 400.0, 1e-3  # of the ungapped score
LONG, LONG_PENALTY = 400, 1.0  # a longer protein costs more to align in vain, so it must do better
CANDIDATE, SURE = 1, 2
PASSES_AT_ONCE = 1_024


class Seeds(NamedTuple):
    places: np.ndarray  # where the two must have letters of one group
    least: int  # the score that the window round them must reach
    side: int  # residues on each side of a tile
    cost: float  # per cell, against exact alignment


THOROUGH = Seeds(np.array([0, 1, 3]), 50, 600_000, 0.05)
QUICK = Seeds(np.array([0, 1, 3, 4]), 53, 2_000_000, 0.01)
_GROUP_OF = np.array([next((n for n, group in enumerate(GROUPS) if a in group), 1 << 16) for a in f"{ALPHABET} "])


class Index(NamedTuple):
    letters: np.ndarray
    owners: np.ndarray  # the sequence in each window's length of the letters
    starts: np.ndarray  # per seed
    middles: np.ndarray  # of its occurrences


@helper
def _indexed(aligner: Aligner, sequences: np.ndarray, places: np.ndarray) -> Index:
    size = at = WINDOW
    for sequence in sequences:
        size += aligner.starts[sequence + 1] - aligner.starts[sequence] + WINDOW
    letters, owners = np.full(size + WINDOW, SPACER, np.uint8), np.empty(size // WINDOW + 1, np.int32)
    for number, sequence in enumerate(sequences):
        own = aligner.letters[aligner.starts[sequence] : aligner.starts[sequence + 1]]
        copy = letters[at:]
        for i in range(len(own)):
            copy[i] = own[i]
        for block in range(at // WINDOW, (at + len(own) - 1) // WINDOW + 1):
            owners[block] = number
        at += len(own) + WINDOW

    groups, seeds, kinds = np.empty(len(letters), np.int32), np.zeros(size, np.int32), 1
    for i in range(len(letters)):
        groups[i] = _GROUP_OF[letters[i]]
    for place in places:
        shifted, kinds = groups[place:], kinds * len(GROUPS)
        for i in range(size):
            seeds[i] = seeds[i] * len(GROUPS) + shifted[i]
    starts, middles = np.zeros(kinds + 3, np.int64), np.empty(size, np.int32)
    for i in range(size):
        seeds[i] = min(seeds[i], kinds)  # with an X or a spacer, it is no seed
        starts[np.uintp(seeds[i] + 2)] += 1
    for seed in range(kinds + 2):
        starts[seed + 1] += starts[seed]
    for i in range(size):
        free = np.uintp(seeds[i] + 1)
        middles[np.uintp(starts[free])] = i + places[-1] // 2 + 1
        starts[free] += 1
    return Index(letters, owners, starts[: kinds + 1], middles)


@helper
def _lay_out(
    letters: np.ndarray, middles: np.ndarray, width: Width, table: np.ndarray, keys: np.ndarray, scores: np.ndarray
) -> None:
    """Each letter's score against each column of the windows, with a window to a lane. `keys` has room for two sets."""
    lanes, size = len(width), WINDOW * len(width)
    for lane in range(lanes):
        store(
            keys, lane * WINDOW, load(letters, _WINDOW_WIDE, middles[lane] - WINDOW // 2 if lane < len(middles) else 0)
        )
    source, rounds = 0, 1
    while rounds < lanes:  # each perfect shuffle rotates the bits of an index, and together they transpose
        for at in range(0, size // 2, lanes):
            one, other = load(keys, width, source + at), load(keys, width, source + size // 2 + at)
            store(keys, size - source + 2 * at, interleaved(one, other, 0))
            store(keys, size - source + 2 * at + lanes, interleaved(one, other, 1))
        source, rounds = size - source, 2 * rounds
    like = splat(scores, width, 0)
    for letter in range(SPACER + 1):
        for at in range(0, size, lanes):
            store(scores, letter * size + at, look_up(like, table, letter * TABLE_SIZE, keys, source + at))


class Judge(NamedTuple):
    """A pair is a candidate if its ungapped score is above the sum of the two handicaps."""

    our_handicaps: np.ndarray
    their_handicaps: np.ndarray
    sure_margin: float
    leaders: np.ndarray  # per target, the first of its family, which carries the family's mark
    sure: np.ndarray  # bits (rows, targets), small enough to stay in the cache
    candidates: np.ndarray


@helper
def _extend(ours: Index, theirs: Index, passes: np.ndarray, count: np.int64, judge: Judge, table: np.ndarray) -> None:
    """Mark the pairs of the first so many passes."""
    our_letters, their_letters = ours.letters, theirs.letters
    for at in range(count):
        i, j = np.int64(passes[0, at]), np.int64(passes[1, at])
        row, target = ours.owners[np.uintp((i - 1) // WINDOW)], theirs.owners[np.uintp((j - 1) // WINDOW)]
        leader, excess = judge.leaders[target], -judge.our_handicaps[row] - judge.their_handicaps[target]
        if not judge.sure[row, leader >> 3] >> (leader & 7) & 1:
            for step, k in ((1, 0), (-1, -1)):
                score = best = 0
                while score > best - DROP:
                    score += table[np.uintp(our_letters[np.uintp(i + k)] * TABLE_SIZE + their_letters[np.uintp(j + k)])]
                    best, k = max(best, score), k + step
                excess += best
            if excess > judge.sure_margin:
                judge.sure[row, leader >> 3] |= 1 << (leader & 7)
            elif excess > 0:
                judge.candidates[row, target >> 3] |= 1 << (target & 7)


@kernel
def _screen(
    aligner: Aligner, width: Width, rows: np.ndarray, targets: np.ndarray, seeds: Seeds, judge: Judge, table: np.ndarray
) -> None:
    ours, theirs, lanes = _indexed(aligner, rows, seeds.places), _indexed(aligner, targets, seeds.places), len(width)
    scores, keys = aligned_empty((SPACER + 1) * WINDOW * lanes, np.int8), aligned_empty(2 * WINDOW * lanes, np.uint8)
    zero, bar = splat(scores, width, lowest(scores)), splat(scores, width, lowest(scores) + seeds.least - 1)
    passes, count = np.empty((2, PASSES_AT_ONCE + 2 * lanes), np.int32), np.int64(0)
    for seed in range(len(ours.starts) - 1):
        middles, last = ours.middles[ours.starts[seed] : ours.starts[seed + 1]], theirs.starts[seed + 1]
        windows = np.zeros((len(middles) + 1) * WINDOW, np.uint8)
        for number, middle in enumerate(middles):
            store(windows, number * WINDOW, load(ours.letters, _WINDOW_WIDE, middle - WINDOW // 2))
        rows_read = np.empty(len(windows), np.uint16)  # where in `scores` each of those letters has its row
        for at in range(len(windows)):
            rows_read[at] = windows[at] * WINDOW * lanes
        for block in range(theirs.starts[seed], last if len(middles) else 0, lanes):
            if aligner.stop[0]:
                return
            _lay_out(theirs.letters, theirs.middles[block:last], width, table, keys, scores)
            for number in range(0, len(middles), 2):  # two at once hide each other's latency
                one = other = best_one = best_other = zero
                for c in range(WINDOW):
                    read = np.uintp(number * WINDOW + c)
                    one = saturating_add(one, load(scores, width, rows_read[read] + c * lanes))
                    other = saturating_add(other, load(scores, width, rows_read[read + np.uintp(WINDOW)] + c * lanes))
                    if c >= WINDOW // 2:
                        best_one, best_other = maximum(best_one, one), maximum(best_other, other)
                if lanes_above(maximum(best_one, best_other), bar):
                    for second in range(min(2, len(middles) - number)):
                        passed = lanes_above(best_other if second else best_one, bar)
                        while passed:
                            passes[0, count] = middles[number + second]
                            passes[1, count] = theirs.middles[block + np.intp(trailing_zeros(passed))]
                            passed, count = passed & (passed - np.uint64(1)), count + 1
                    if count > PASSES_AT_ONCE:
                        _extend(ours, theirs, passes, count, judge, table)
                        count = np.int64(0)
    _extend(ours, theirs, passes, count, judge, table)


def _handicaps(lengths: np.ndarray) -> np.ndarray:
    return (np.log(lengths) + LONG_PENALTY * np.log(np.maximum(lengths / LONG, 1))) / NATS


def _set_bits(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    filled = np.flatnonzero(table != 0)
    bits = np.flatnonzero(np.unpackbits(table.ravel()[filled], bitorder="little").view(bool))
    return np.divmod(8 * filled[bits >> 3] + (bits & 7), 8 * table.shape[1])


class PrefilterTask(NamedTuple):
    """Its pairs have a mark for a significance. One that is SURE stands for all of that family's members."""

    rows: np.ndarray
    targets: np.ndarray
    families: np.ndarray  # of the targets
    seeds: Seeds
    space: int
    cells: float

    def run(self, block: SequenceBlock, width: Width | None = None) -> Pairs:
        _, firsts, family_of = np.unique(self.families, return_index=True, return_inverse=True)
        ours, theirs = (_handicaps(block.lengths[side]) for side in (self.rows, self.targets))
        level = math.log(UNGAPPED_K * self.space / CANDIDATE_EVALUE) / NATS / 2
        sure, candidates = np.zeros((2, len(ours), -(-len(theirs) // 8)), np.uint8)
        margin = math.log(CANDIDATE_EVALUE / SURE_EVALUE) / NATS
        judge = Judge(ours + level, theirs + level, margin, firsts[family_of], sure, candidates)
        _screen(block.aligner, width or native_width(), self.rows, self.targets, self.seeds, judge, TABLE)
        rows, targets = _set_bits(sure | candidates)
        leaders = judge.leaders[targets]
        is_sure = sure[rows, leaders >> 3] >> (leaders & 7) & 1
        marks = np.where(is_sure, SURE, CANDIDATE).astype(np.float32)
        return Pairs(self.rows[rows], self.targets[targets], marks, marks).where((targets == leaders) | (is_sure == 0))
