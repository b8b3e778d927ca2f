"""Exact local alignment scores with affine gaps (Smith and Waterman 1981, Gotoh 1982).

Each vector lane holds a different sequence or family profile (Rognes 2011). A few columns of the
lanes' scores are laid out at a time, and every streamed sequence runs past them while they sit in the fastest cache.
A lane's lowest value stands for a score of zero, so saturation does the work of the zero floor.
"""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align.simd import (
    TABLE_SIZE,
    Vector,
    Width,
    lane_count,
    load,
    look_up,
    lowest,
    maximum,
    saturating_add,
    saturating_subtract,
    splat,
    store,
)
from sclassify_gui.runtime.jit import helper, kernel

COLUMNS = 5  # with their running state, these fill the 16 registers of AVX2
TRANSPOSED = 40 * COLUMNS  # columns of the lanes' letters that are fetched at once
PADDING = TABLE_SIZE - 1  # the letter past a lane's end
PAST_THE_END = -128  # its score
CACHE_LINE = 64


class Aligner(NamedTuple):
    """The sequences and the scoring scheme, as the kernels read them. A gap of k letters costs open + k * extend."""

    letters: np.ndarray  # uint8, every sequence end to end, as rows of `table`
    starts: np.ndarray  # int64 (sequences + 1,)
    table: np.ndarray  # int8 (alphabet * TABLE_SIZE,)
    gap_open: int
    gap_extend: int
    stop: np.ndarray  # uint8 (1,); once set, kernels return at once with meaningless scores
    # If there are any, the lanes hold these in place of sequences: int8 (positions, alphabet), end to end.
    profiles: np.ndarray = np.zeros((0, 0), np.int8)
    profile_starts: np.ndarray = np.zeros(0, np.int64)


class Stream(NamedTuple):
    """The sequences that run past the lanes: sequence s is letters[bounds[s]:bounds[s + 1]]."""

    letters: np.ndarray  # uint16, as rows of the aligner's table
    bounds: np.ndarray


class SecondAlphabet(NamedTuple):
    """A second letter for each residue, such as its 3Di state, whose scores are added to those of the first."""

    aligner: Aligner  # with those letters and their table
    letters: np.ndarray  # of the streamed sequences


def score_table(matrix: np.ndarray) -> np.ndarray:
    """Return a score matrix as a flat int8 table, with each row padded to TABLE_SIZE."""
    table = np.full((len(matrix), TABLE_SIZE), PAST_THE_END, np.int8)
    table[:, : matrix.shape[1]] = matrix
    return table.ravel()


@helper
def _cell(
    diagonal: Vector, score: Vector, across: Vector, down: Vector, best: Vector, gap_first: Vector, gap_extend: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """Return a cell's score, the gap scores of the cells across from it and below it, and the best score so far."""
    matched = saturating_add(diagonal, score)
    here = maximum(maximum(matched, down), across)
    opened = saturating_subtract(here, gap_first)
    return (
        here,
        maximum(saturating_subtract(across, gap_extend), opened),
        maximum(saturating_subtract(down, gap_extend), opened),
        maximum(best, matched),
    )


@helper
def _scores_at(profile: np.ndarray, width: Width, row: int) -> tuple[Vector, Vector, Vector, Vector, Vector]:
    """Return one letter's scores in each of the five columns. They start at the offset `row`."""
    lanes = lane_count(profile, width)
    return (
        load(profile, width, row),
        load(profile, width, row + lanes),
        load(profile, width, row + 2 * lanes),
        load(profile, width, row + 3 * lanes),
        load(profile, width, row + 4 * lanes),
    )


@helper
def aligned_empty(size: int, dtype: type) -> np.ndarray:
    """Return an empty array that starts on a cache line. A vector that straddles two lines costs two loads."""
    array: np.ndarray = np.empty(size + CACHE_LINE, dtype)
    skip = -np.intp(array.ctypes.data) % CACHE_LINE // array.itemsize
    return array[skip : skip + size]


@helper
def _proteins_to_lanes(
    aligner: Aligner, like: Vector, chosen: np.ndarray, column: int, longest: int, keys: np.ndarray, profile: np.ndarray
) -> None:
    """Fill `profile` with each letter's scores against the next COLUMNS letters of the chosen sequences.

    `profile` is (alphabet, COLUMNS, lanes), flattened. `keys` keeps the lanes' transposed letters from call to call.
    """
    lanes = len(keys) // TRANSPOSED
    table = aligner.table
    if column % TRANSPOSED == 0:
        for at in range(min(TRANSPOSED, longest - column + COLUMNS) * lanes):
            keys[at] = PADDING
        for lane, sequence in enumerate(chosen):
            letters = aligner.letters[aligner.starts[sequence] + column : aligner.starts[sequence + 1]]
            for c in range(min(len(letters), TRANSPOSED)):
                keys[np.uintp(c * lanes + lane)] = letters[c]
    for letter in range(len(table) // TABLE_SIZE):
        for c in range(COLUMNS):
            found = look_up(like, table, letter * TABLE_SIZE, keys, (column % TRANSPOSED + c) * lanes)
            store(profile, (letter * COLUMNS + c) * lanes, found)


@helper
def _profiles_to_lanes(aligner: Aligner, lanes: int, chosen: np.ndarray, column: int, profile: np.ndarray) -> None:
    """Fill `profile` as `_proteins_to_lanes` does, from the chosen family profiles."""
    rows = aligner.profiles
    alphabet = aligner.profiles.shape[1]
    for lane in range(len(chosen)):
        at = aligner.profile_starts[chosen[lane]] + column
        end = aligner.profile_starts[chosen[lane] + 1]
        for c in range(COLUMNS):
            row = rows[min(at + c, end - 1)]
            offset = np.uintp(c * lanes + lane)
            for letter in range(alphabet):
                profile[offset] = row[letter] if at + c < end else PAST_THE_END
                offset += np.uintp(COLUMNS * lanes)


@helper
def _sweep(
    aligner: Aligner,
    width: Width,
    dtype: type,
    stream: Stream,
    in_lanes: np.ndarray,
    scores: np.ndarray,
    second: SecondAlphabet | None,
) -> None:
    """Set scores[s, t] to the score of streamed sequence s against sequence or profile in_lanes[t].

    The lanes are of `dtype`, and a score that is too great for them saturates.
    """
    letters, bounds = stream
    starts = aligner.profile_starts if len(aligner.profiles) else aligner.starts
    alphabet = len(aligner.table) // TABLE_SIZE
    streamed = len(bounds) - 1
    profile = aligned_empty(alphabet * COLUMNS * len(width), dtype)
    lanes = lane_count(profile, width)
    second_profile = profile if second is None else aligned_empty(len(profile), dtype)
    # For each streamed letter, H and E at the edge of the columns done so far.
    edge = aligned_empty(2 * lanes * (bounds[-1] - bounds[0]), dtype)
    bests = aligned_empty(lanes * streamed, dtype)
    keys = aligned_empty(TRANSPOSED * lanes, np.uint8)
    second_keys = keys if second is None else aligned_empty(len(keys), np.uint8)
    zero = splat(profile, width, lowest(profile))
    gap_first = splat(profile, width, aligner.gap_open + aligner.gap_extend)  # the cost of a gap's first letter
    gap_extend = splat(profile, width, aligner.gap_extend)

    for end in range(len(in_lanes), 0, -lanes):  # so that the block with empty lanes is that of the shortest
        block = max(end - lanes, 0)
        used = min(lanes, end)
        longest = 0
        for lane in range(used):
            longest = max(longest, starts[in_lanes[block + lane] + 1] - starts[in_lanes[block + lane]])
        for at in range(0, len(edge), lanes):
            store(edge, at, zero)
        for at in range(0, len(bests), lanes):
            store(bests, at, zero)
        for at in range(0, len(profile), lanes):
            store(profile, at, zero)

        for column in range(0, longest, COLUMNS):
            if aligner.stop[0]:
                return
            if len(aligner.profiles):
                _profiles_to_lanes(aligner, lanes, in_lanes[block:end], column, profile)
            else:
                _proteins_to_lanes(aligner, zero, in_lanes[block:end], column, longest, keys, profile)
            if second is not None:
                _proteins_to_lanes(
                    second.aligner, zero, in_lanes[block:end], column, longest, second_keys, second_profile
                )

            at = 0
            for s in range(streamed):
                best = load(bests, width, s * lanes)
                # As in Gotoh's recurrence, h is a cell's score, and e and f are its scores that end in a gap.
                # d is the score of the cell on its diagonal. The digit is the column.
                d0 = d1 = d2 = d3 = d4 = f0 = f1 = f2 = f3 = f4 = zero
                for i in range(bounds[s], bounds[s + 1]):
                    row = np.intp(letters[np.uintp(i)]) * COLUMNS * lanes
                    s0, s1, s2, s3, s4 = _scores_at(profile, width, row)
                    if second is not None:
                        second_row = np.intp(second.letters[np.uintp(i)]) * COLUMNS * lanes
                        t0, t1, t2, t3, t4 = _scores_at(second_profile, width, second_row)
                        s0 = saturating_add(s0, t0)
                        s1 = saturating_add(s1, t1)
                        s2 = saturating_add(s2, t2)
                        s3 = saturating_add(s3, t3)
                        s4 = saturating_add(s4, t4)
                    left = load(edge, width, at)
                    e = load(edge, width, at + lanes)
                    h0, e, f0, best = _cell(d0, s0, e, f0, best, gap_first, gap_extend)
                    h1, e, f1, best = _cell(d1, s1, e, f1, best, gap_first, gap_extend)
                    h2, e, f2, best = _cell(d2, s2, e, f2, best, gap_first, gap_extend)
                    h3, e, f3, best = _cell(d3, s3, e, f3, best, gap_first, gap_extend)
                    h4, e, f4, best = _cell(d4, s4, e, f4, best, gap_first, gap_extend)
                    store(edge, at, h4)
                    store(edge, at + lanes, e)
                    d0, d1, d2, d3, d4 = left, h0, h1, h2, h3
                    at += 2 * lanes
                store(bests, s * lanes, best)

        for s in range(streamed):
            for lane in range(used):
                scores[s, np.uintp(block + lane)] = bests[np.uintp(s * lanes + lane)] - lowest(bests)


@helper
def _redo_saturated(
    aligner: Aligner,
    width: Width,
    dtype: type,
    saturated: int,
    stream: Stream,
    in_lanes: np.ndarray,
    scores: np.ndarray,
    second: SecondAlphabet | None,
) -> None:
    """Compute again, in wider lanes of `dtype`, the scores that reached `saturated`."""
    positions = np.empty(len(in_lanes), np.int64)
    chosen = np.empty(len(in_lanes), np.int64)
    redone = np.empty((1, len(in_lanes)), np.int32)
    for s in range(len(stream.bounds) - 1):
        count = 0
        for t in range(len(in_lanes)):
            if scores[s, t] == saturated:
                positions[count] = t
                chosen[count] = in_lanes[t]
                count += 1
        if count:
            one_sequence = Stream(stream.letters, stream.bounds[s : s + 2])
            _sweep(aligner, width, dtype, one_sequence, chosen[:count], redone, second)
            for k in range(count):
                scores[s, positions[k]] = redone[0, k]


@helper
def _score_all(
    aligner: Aligner, width: Width, stream: Stream, in_lanes: np.ndarray, second: SecondAlphabet | None
) -> np.ndarray:
    """Return int32 (streamed, in_lanes) scores. They start in narrow lanes, and move to wider ones if they saturate."""
    scores = np.empty((len(stream.bounds) - 1, len(in_lanes)), np.int32)
    if 2 * len(in_lanes) <= len(width):  # narrower lanes would be no quicker
        _sweep(aligner, width, np.int16, stream, in_lanes, scores, second)
    else:
        _sweep(aligner, width, np.int8, stream, in_lanes, scores, second)
        _redo_saturated(aligner, width, np.int16, 2**8 - 1, stream, in_lanes, scores, second)
    _redo_saturated(aligner, width, np.int32, 2**16 - 1, stream, in_lanes, scores, second)
    return scores


@helper
def _concatenate(aligner: Aligner, streamed: np.ndarray, reverse: bool | np.bool_) -> Stream:
    """Return these sequences as a stream, each reversed if asked."""
    bounds = np.empty(len(streamed) + 1, np.int64)
    bounds[0] = 0
    for s in range(len(streamed)):
        bounds[s + 1] = bounds[s] + aligner.starts[streamed[s] + 1] - aligner.starts[streamed[s]]
    letters = np.empty(bounds[-1], np.uint16)
    for s in range(len(streamed)):
        start = aligner.starts[streamed[s]]
        length = bounds[s + 1] - bounds[s]
        for i in range(length):
            letters[bounds[s] + i] = aligner.letters[start + (length - 1 - i if reverse else i)]
    return Stream(letters, bounds)


@kernel
def local_scores(
    aligner: Aligner, width: Width, streamed: np.ndarray, in_lanes: np.ndarray, reverse: bool | np.bool_
) -> np.ndarray:
    """Return int32 (streamed, in_lanes) alignment scores. With `reverse`, the streamed sequences are read backwards.

    It is fastest when `in_lanes` is sorted by length and the streamed sequences total a few thousand letters.
    """
    stream = _concatenate(aligner, streamed, reverse)
    return _score_all(aligner, width, stream, in_lanes, None)


@kernel
def summed_scores(
    aligner: Aligner, other: Aligner, width: Width, streamed: np.ndarray, in_lanes: np.ndarray
) -> np.ndarray:
    """Return `local_scores` with the scores of two alphabets of one size added. The gap costs are `aligner`'s."""
    stream = _concatenate(aligner, streamed, np.bool_(False))
    second = SecondAlphabet(other, _concatenate(other, streamed, np.bool_(False)).letters)
    return _score_all(aligner, width, stream, in_lanes, second)


@kernel
def _stream_scores(aligner: Aligner, width: Width, stream: Stream, in_lanes: np.ndarray) -> np.ndarray:
    """Call `_score_all` from Python, on a stream that is already made."""
    return _score_all(aligner, width, stream, in_lanes, None)


def profile_scores(aligner: Aligner, width: Width, profile: np.ndarray, in_lanes: np.ndarray) -> np.ndarray:
    """Return the alignment score of one int8 (positions, alphabet) profile with each sequence."""
    # Each position is streamed as a letter of its own, with the profile as the score table.
    stream = Stream(np.arange(len(profile), dtype=np.uint16), np.array([0, len(profile)]))
    return _stream_scores(aligner._replace(table=score_table(profile)), width, stream, in_lanes)[0]
