"""The prefilter: find pairs that share a short spaced seed, and score well around it without gaps.

Both sides of a tile are sorted by seed. For each seed, the windows around it in the targets are laid out in vector
lanes, and every query's window runs past them. So a seed match is scored in well under a nanosecond, and seeds can be
far shorter than where each match costs a memory access. The outcome depends on the two sequences alone.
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

GROUPS = ("A", "ST", "C", "DN", "EQ", "KR", "FYW", "G", "H", "P", "ILMV")  # the reduced alphabet of the seeds
WINDOW = 32
_WINDOW_WIDTH = width_of(WINDOW)
SPACER = len(MATRIX)  # a window's length of this letter separates the sequences, so no loop must test for an end
TABLE = score_table(np.pad(MATRIX, (0, 1), constant_values=PAST_THE_END))
X_DROP = 24  # an extension ends this far below its best
UNGAPPED_K = 0.1
# By the e-value of its ungapped score, a pair is a candidate for alignment, or sure enough to align its whole family.
CANDIDATE_EVALUE = 400.0
SURE_EVALUE = 1e-3
LONG = 400  # a protein longer than this costs more to align in vain, so it must do better
LONG_PENALTY = 1.0
CANDIDATE = 1
SURE = 2
SEED_HITS_AT_ONCE = 1_024


class Seeds(NamedTuple):
    """A spaced seed, with the settings of the prefilter that suit it."""

    pattern: np.ndarray  # the offsets at which two sequences must have letters of one group
    min_score: int  # what the window around a seed match must reach
    tile_residues: int  # on each side of a tile
    cost: float  # per cell, relative to exact alignment


THOROUGH = Seeds(np.array([0, 1, 3]), 50, 600_000, 0.05)
QUICK = Seeds(np.array([0, 1, 3, 4]), 53, 2_000_000, 0.01)
_GROUP_OF = np.array([next((n for n, group in enumerate(GROUPS) if a in group), 1 << 16) for a in f"{ALPHABET} "])


class SeedIndex(NamedTuple):
    """Where each seed occurs in a set of sequences."""

    letters: np.ndarray  # the sequences, with spacers around each
    owners: np.ndarray  # letters[i] belongs to sequence owners[i // WINDOW]
    starts: np.ndarray  # (seeds + 1,): where each seed's occurrences begin in `middles`
    middles: np.ndarray  # the position in `letters` of the middle of each occurrence


@helper
def _build_index(aligner: Aligner, sequences: np.ndarray, pattern: np.ndarray) -> SeedIndex:
    """Return the index of the seeds in these sequences."""
    size = at = WINDOW
    for sequence in sequences:
        size += aligner.starts[sequence + 1] - aligner.starts[sequence] + WINDOW
    letters = np.full(size + WINDOW, SPACER, np.uint8)
    owners = np.empty(size // WINDOW + 1, np.int32)
    for number, sequence in enumerate(sequences):
        own = aligner.letters[aligner.starts[sequence] : aligner.starts[sequence + 1]]
        copy = letters[at:]
        for i in range(len(own)):
            copy[i] = own[i]
        for block in range(at // WINDOW, (at + len(own) - 1) // WINDOW + 1):
            owners[block] = number
        at += len(own) + WINDOW

    groups = np.empty(len(letters), np.int32)
    seeds = np.zeros(size, np.int32)
    seed_count = 1
    for i in range(len(letters)):
        groups[i] = _GROUP_OF[letters[i]]
    for offset in pattern:
        shifted = groups[offset:]
        seed_count *= len(GROUPS)
        for i in range(size):
            seeds[i] = seeds[i] * len(GROUPS) + shifted[i]

    # Sort the positions by seed, with a counting sort.
    starts = np.zeros(seed_count + 3, np.int64)
    middles = np.empty(size, np.int32)
    for i in range(size):
        seeds[i] = min(seeds[i], seed_count)  # with an X or a spacer, it is no seed
        starts[np.uintp(seeds[i] + 2)] += 1
    for seed in range(seed_count + 2):
        starts[seed + 1] += starts[seed]
    for i in range(size):
        free = np.uintp(seeds[i] + 1)
        middles[np.uintp(starts[free])] = i + pattern[-1] // 2 + 1
        starts[free] += 1
    return SeedIndex(letters, owners, starts[: seed_count + 1], middles)


@helper
def _score_windows(
    letters: np.ndarray, middles: np.ndarray, width: Width, table: np.ndarray, keys: np.ndarray, scores: np.ndarray
) -> None:
    """Fill `scores` with each letter's score against each column of the windows around the first `middles`.

    Each window takes a lane, so `scores` is (letters, WINDOW, lanes), flattened. `keys` is scratch space for two
    copies of the windows.
    """
    lanes = len(width)
    size = WINDOW * len(width)
    for lane in range(lanes):
        start = middles[lane] - WINDOW // 2 if lane < len(middles) else 0  # an unused lane gets spacers
        store(keys, lane * WINDOW, load(letters, _WINDOW_WIDTH, start))
    source = 0
    rounds = 1
    while rounds < lanes:  # each perfect shuffle rotates the bits of an index, and together they transpose
        for at in range(0, size // 2, lanes):
            one = load(keys, width, source + at)
            other = load(keys, width, source + size // 2 + at)
            store(keys, size - source + 2 * at, interleaved(one, other, 0))
            store(keys, size - source + 2 * at + lanes, interleaved(one, other, 1))
        source = size - source
        rounds *= 2
    like = splat(scores, width, 0)
    for letter in range(SPACER + 1):
        for at in range(0, size, lanes):
            store(scores, letter * size + at, look_up(like, table, letter * TABLE_SIZE, keys, source + at))


class CandidateFilter(NamedTuple):
    """The thresholds for a tile's ungapped scores, and the pairs that have passed them.

    A pair is a candidate if its score is above the sum of its row's and its target's thresholds.
    """

    row_thresholds: np.ndarray
    target_thresholds: np.ndarray
    sure_margin: float  # a pair is sure if it scores this much more
    family_firsts: np.ndarray  # per target, the first of its family, whose bit in `sure` stands for the family
    sure: np.ndarray  # bits (rows, targets), small enough to stay in the cache
    candidates: np.ndarray  # bits (rows, targets)


@helper
def _extend(
    ours: SeedIndex,
    theirs: SeedIndex,
    seed_hits: np.ndarray,
    count: np.int64,
    criteria: CandidateFilter,
    table: np.ndarray,
) -> None:
    """Extend the first `count` seed hits both ways without gaps, and mark the pairs that score well enough.

    `seed_hits` is (2, hits): a position in our letters, and one in theirs.
    """
    our_letters = ours.letters
    their_letters = theirs.letters
    for at in range(count):
        i, j = np.int64(seed_hits[0, at]), np.int64(seed_hits[1, at])
        row = ours.owners[np.uintp((i - 1) // WINDOW)]
        target = theirs.owners[np.uintp((j - 1) // WINDOW)]
        family_first = criteria.family_firsts[target]
        excess = -criteria.row_thresholds[row] - criteria.target_thresholds[target]
        if not criteria.sure[row, family_first >> 3] >> (family_first & 7) & 1:
            for step, k in ((1, 0), (-1, -1)):
                score = best = 0
                while score > best - X_DROP:
                    score += table[np.uintp(our_letters[np.uintp(i + k)] * TABLE_SIZE + their_letters[np.uintp(j + k)])]
                    best = max(best, score)
                    k += step
                excess += best
            if excess > criteria.sure_margin:
                criteria.sure[row, family_first >> 3] |= 1 << (family_first & 7)
            elif excess > 0:
                criteria.candidates[row, target >> 3] |= 1 << (target & 7)


@kernel
def _screen(
    aligner: Aligner,
    width: Width,
    rows: np.ndarray,
    targets: np.ndarray,
    seeds: Seeds,
    criteria: CandidateFilter,
    table: np.ndarray,
) -> None:
    """Score the window around every seed that a row shares with a target, and extend the hits that pass."""
    ours = _build_index(aligner, rows, seeds.pattern)
    theirs = _build_index(aligner, targets, seeds.pattern)
    lanes = len(width)
    scores = aligned_empty((SPACER + 1) * WINDOW * lanes, np.int8)
    keys = aligned_empty(2 * WINDOW * lanes, np.uint8)
    zero = splat(scores, width, lowest(scores))
    threshold = splat(scores, width, lowest(scores) + seeds.min_score - 1)
    seed_hits = np.empty((2, SEED_HITS_AT_ONCE + 2 * lanes), np.int32)
    count = np.int64(0)
    for seed in range(len(ours.starts) - 1):
        middles = ours.middles[ours.starts[seed] : ours.starts[seed + 1]]
        last = theirs.starts[seed + 1]
        windows = np.zeros((len(middles) + 1) * WINDOW, np.uint8)
        for number, middle in enumerate(middles):
            store(windows, number * WINDOW, load(ours.letters, _WINDOW_WIDTH, middle - WINDOW // 2))
        score_offsets = np.empty(len(windows), np.uint16)  # where in `scores` each of those letters has its row
        for at in range(len(windows)):
            score_offsets[at] = windows[at] * WINDOW * lanes
        for block in range(theirs.starts[seed], last if len(middles) else 0, lanes):
            if aligner.stop[0]:
                return
            _score_windows(theirs.letters, theirs.middles[block:last], width, table, keys, scores)
            for number in range(0, len(middles), 2):  # two at once hide each other's latency
                one = other = best_one = best_other = zero
                for c in range(WINDOW):
                    read = np.uintp(number * WINDOW + c)
                    one = saturating_add(one, load(scores, width, score_offsets[read] + c * lanes))
                    other_read = read + np.uintp(WINDOW)
                    other = saturating_add(other, load(scores, width, score_offsets[other_read] + c * lanes))
                    if c >= WINDOW // 2:
                        best_one = maximum(best_one, one)
                        best_other = maximum(best_other, other)
                if lanes_above(maximum(best_one, best_other), threshold):
                    for second in range(min(2, len(middles) - number)):
                        passed = lanes_above(best_other if second else best_one, threshold)
                        while passed:
                            seed_hits[0, count] = middles[number + second]
                            seed_hits[1, count] = theirs.middles[block + np.intp(trailing_zeros(passed))]
                            passed &= passed - np.uint64(1)  # clear the lowest bit
                            count += 1
                    if count > SEED_HITS_AT_ONCE:
                        _extend(ours, theirs, seed_hits, count, criteria, table)
                        count = np.int64(0)
    _extend(ours, theirs, seed_hits, count, criteria, table)


def _length_thresholds(lengths: np.ndarray) -> np.ndarray:
    """Return the part of the score threshold that each sequence's length accounts for."""
    return (np.log(lengths) + LONG_PENALTY * np.log(np.maximum(lengths / LONG, 1))) / NATS


def _set_bits(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows and the columns of the bits that are set in a table of packed bits."""
    filled = np.flatnonzero(table != 0)
    bits = np.flatnonzero(np.unpackbits(table.ravel()[filled], bitorder="little").view(bool))
    return np.divmod(8 * filled[bits >> 3] + (bits & 7), 8 * table.shape[1])


class PrefilterTask(NamedTuple):
    """The prefiltering of one tile."""

    rows: np.ndarray
    targets: np.ndarray
    families: np.ndarray  # of the targets
    seeds: Seeds
    space: int  # the number of proteins in the search space
    cells: float  # the cost, in cells of exact alignment

    def run(self, block: SequenceBlock, width: Width | None = None) -> Pairs:
        """Return the pairs that pass, with CANDIDATE or SURE in place of a significance.

        A SURE pair stands for all the members of its target's family.
        """
        _, firsts, family_of = np.unique(self.families, return_index=True, return_inverse=True)
        ours, theirs = (_length_thresholds(block.lengths[side]) for side in (self.rows, self.targets))
        base_threshold = math.log(UNGAPPED_K * self.space / CANDIDATE_EVALUE) / NATS / 2
        sure, candidates = np.zeros((2, len(ours), -(-len(theirs) // 8)), np.uint8)
        margin = math.log(CANDIDATE_EVALUE / SURE_EVALUE) / NATS
        criteria = CandidateFilter(
            ours + base_threshold, theirs + base_threshold, margin, firsts[family_of], sure, candidates
        )
        _screen(block.aligner, width or native_width(), self.rows, self.targets, self.seeds, criteria, TABLE)
        rows, targets = _set_bits(sure | candidates)
        family_firsts = criteria.family_firsts[targets]
        is_sure = sure[rows, family_firsts >> 3] >> (family_firsts & 7) & 1
        marks = np.where(is_sure, SURE, CANDIDATE).astype(np.float32)
        pairs = Pairs(self.rows[rows], self.targets[targets], marks, marks)
        return pairs.where((targets == family_firsts) | (is_sure == 0))
