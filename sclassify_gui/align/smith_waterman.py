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
    """Everything that the kernels need to know. A gap of k letters costs open + k * extend."""

    letters: np.ndarray  # uint8, every sequence end to end, as rows of `table`
    starts: np.ndarray  # int64 (sequences + 1,)
    table: np.ndarray  # int8 (alphabet * TABLE_SIZE,)
    gap_open: int
    gap_extend: int
    stop: np.ndarray  # uint8 (1,); once set, kernels return at once with meaningless scores
    # If there are any, the lanes hold these in place of sequences: int8 (positions, alphabet), end to end.
    profiles: np.ndarray = np.zeros((0, 0), np.int8)
    profile_starts: np.ndarray = np.zeros(0, np.int64)


class Second(NamedTuple):
    """Another letter for each residue, whose scores are added to the first's."""

    aligner: Aligner  # with those letters and their table
    stream: np.ndarray


def score_table(matrix: np.ndarray) -> np.ndarray:
    table = np.full((len(matrix), TABLE_SIZE), PAST_THE_END, np.int8)
    table[:, : matrix.shape[1]] = matrix
    return table.ravel()


@helper
def _cell(
    diagonal: Vector, score: Vector, across: Vector, down: Vector, best: Vector, first: Vector, more: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    matched = saturating_add(diagonal, score)
    here = maximum(maximum(matched, down), across)
    opened = saturating_subtract(here, first)
    return (
        here,
        maximum(saturating_subtract(across, more), opened),
        maximum(saturating_subtract(down, more), opened),
        maximum(best, matched),
    )


@helper
def _scores_at(profile: np.ndarray, width: Width, row: int) -> tuple[Vector, Vector, Vector, Vector, Vector]:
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
    """A vector that straddles two cache lines costs two loads."""
    array: np.ndarray = np.empty(size + CACHE_LINE, dtype)
    skip = -np.intp(array.ctypes.data) % CACHE_LINE // array.itemsize
    return array[skip : skip + size]


@helper
def _proteins_to_lanes(
    aligner: Aligner, like: Vector, chosen: np.ndarray, column: int, longest: int, keys: np.ndarray, profile: np.ndarray
) -> None:
    lanes, table = len(keys) // TRANSPOSED, aligner.table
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
    rows, alphabet = aligner.profiles, aligner.profiles.shape[1]
    for lane in range(len(chosen)):
        at, end = aligner.profile_starts[chosen[lane]] + column, aligner.profile_starts[chosen[lane] + 1]
        for c in range(COLUMNS):
            row, place = rows[min(at + c, end - 1)], np.uintp(c * lanes + lane)
            for letter in range(alphabet):
                profile[place] = row[letter] if at + c < end else PAST_THE_END
                place += np.uintp(COLUMNS * lanes)


@helper
def _sweep(
    aligner: Aligner,
    width: Width,
    dtype: type,
    stream: np.ndarray,
    bounds: np.ndarray,
    in_lanes: np.ndarray,
    scores: np.ndarray,
    second: Second | None,
) -> None:
    """scores[s, t] for stream[bounds[s]:bounds[s + 1]] against sequence in_lanes[t], saturating."""
    starts = aligner.profile_starts if len(aligner.profiles) else aligner.starts
    alphabet, streamed = len(aligner.table) // TABLE_SIZE, len(bounds) - 1
    profile = aligned_empty(alphabet * COLUMNS * len(width), dtype)
    lanes = lane_count(profile, width)
    added = profile if second is None else aligned_empty(len(profile), dtype)
    edge = aligned_empty(2 * lanes * (bounds[-1] - bounds[0]), dtype)
    bests = aligned_empty(lanes * streamed, dtype)
    keys = aligned_empty(TRANSPOSED * lanes, np.uint8)
    second_keys = keys if second is None else aligned_empty(len(keys), np.uint8)
    zero = splat(profile, width, lowest(profile))
    first = splat(profile, width, aligner.gap_open + aligner.gap_extend)
    more = splat(profile, width, aligner.gap_extend)

    for end in range(len(in_lanes), 0, -lanes):  # so that the block with empty lanes is that of the shortest
        block, used = max(end - lanes, 0), min(lanes, end)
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
                _proteins_to_lanes(second.aligner, zero, in_lanes[block:end], column, longest, second_keys, added)

            at = 0
            for s in range(streamed):
                best = load(bests, width, s * lanes)
                d0 = d1 = d2 = d3 = d4 = f0 = f1 = f2 = f3 = f4 = zero
                for i in range(bounds[s], bounds[s + 1]):
                    row = np.intp(stream[np.uintp(i)]) * COLUMNS * lanes
                    s0, s1, s2, s3, s4 = _scores_at(profile, width, row)
                    if second is not None:
                        t0, t1, t2, t3, t4 = _scores_at(
                            added, width, np.intp(second.stream[np.uintp(i)]) * COLUMNS * lanes
                        )
                        s0, s1, s2 = saturating_add(s0, t0), saturating_add(s1, t1), saturating_add(s2, t2)
                        s3, s4 = saturating_add(s3, t3), saturating_add(s4, t4)
                    left, e = load(edge, width, at), load(edge, width, at + lanes)
                    h0, e, f0, best = _cell(d0, s0, e, f0, best, first, more)
                    h1, e, f1, best = _cell(d1, s1, e, f1, best, first, more)
                    h2, e, f2, best = _cell(d2, s2, e, f2, best, first, more)
                    h3, e, f3, best = _cell(d3, s3, e, f3, best, first, more)
                    h4, e, f4, best = _cell(d4, s4, e, f4, best, first, more)
                    store(edge, at, h4)
                    store(edge, at + lanes, e)
                    d0, d1, d2, d3, d4 = left, h0, h1, h2, h3
                    at += 2 * lanes
                store(bests, s * lanes, best)

        for s in range(streamed):
            for lane in range(used):
                scores[s, np.uintp(block + lane)] = bests[np.uintp(s * lanes + lane)] - lowest(bests)


@helper
def _widen(
    aligner: Aligner,
    width: Width,
    dtype: type,
    saturated: int,
    stream: np.ndarray,
    bounds: np.ndarray,
    in_lanes: np.ndarray,
    scores: np.ndarray,
    second: Second | None,
) -> None:
    """Redo in lanes of `dtype` the scores that reached `saturated`."""
    where, chosen = np.empty(len(in_lanes), np.int64), np.empty(len(in_lanes), np.int64)
    redone = np.empty((1, len(in_lanes)), np.int32)
    for s in range(len(bounds) - 1):
        count = 0
        for t in range(len(in_lanes)):
            if scores[s, t] == saturated:
                where[count], chosen[count] = t, in_lanes[t]
                count += 1
        if count:
            _sweep(aligner, width, dtype, stream, bounds[s : s + 2], chosen[:count], redone, second)
            for k in range(count):
                scores[s, where[k]] = redone[0, k]


@helper
def _scores(
    aligner: Aligner, width: Width, stream: np.ndarray, bounds: np.ndarray, in_lanes: np.ndarray, second: Second | None
) -> np.ndarray:
    scores = np.empty((len(bounds) - 1, len(in_lanes)), np.int32)
    if 2 * len(in_lanes) <= len(width):  # narrower lanes would be no quicker
        _sweep(aligner, width, np.int16, stream, bounds, in_lanes, scores, second)
    else:
        _sweep(aligner, width, np.int8, stream, bounds, in_lanes, scores, second)
        _widen(aligner, width, np.int16, 2**8 - 1, stream, bounds, in_lanes, scores, second)
    _widen(aligner, width, np.int32, 2**16 - 1, stream, bounds, in_lanes, scores, second)
    return scores


@helper
def _stream_of(aligner: Aligner, streamed: np.ndarray, reverse: bool | np.bool_) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.empty(len(streamed) + 1, np.int64)
    bounds[0] = 0
    for s in range(len(streamed)):
        bounds[s + 1] = bounds[s] + aligner.starts[streamed[s] + 1] - aligner.starts[streamed[s]]
    stream = np.empty(bounds[-1], np.uint16)
    for s in range(len(streamed)):
        start, length = aligner.starts[streamed[s]], bounds[s + 1] - bounds[s]
        for i in range(length):
            stream[bounds[s] + i] = aligner.letters[start + (length - 1 - i if reverse else i)]
    return stream, bounds


@kernel
def local_scores(
    aligner: Aligner, width: Width, streamed: np.ndarray, in_lanes: np.ndarray, reverse: bool | np.bool_
) -> np.ndarray:
    """int32 (streamed, in_lanes) scores; with `reverse`, of the streamed sequences read backwards.

    Fastest when `in_lanes` is sorted by length and the streamed sequences total a few thousand letters.
    """
    stream, bounds = _stream_of(aligner, streamed, reverse)
    return _scores(aligner, width, stream, bounds, in_lanes, None)


@kernel
def summed_scores(
    aligner: Aligner, other: Aligner, width: Width, streamed: np.ndarray, in_lanes: np.ndarray
) -> np.ndarray:
    """`local_scores` in two alphabets of one size at once. The gap costs are the first aligner's."""
    stream, bounds = _stream_of(aligner, streamed, np.bool_(False))
    return _scores(
        aligner, width, stream, bounds, in_lanes, Second(other, _stream_of(other, streamed, np.bool_(False))[0])
    )


@kernel
def _stream_scores(
    aligner: Aligner, width: Width, stream: np.ndarray, bounds: np.ndarray, in_lanes: np.ndarray
) -> np.ndarray:
    return _scores(aligner, width, stream, bounds, in_lanes, None)


def profile_scores(aligner: Aligner, width: Width, profile: np.ndarray, in_lanes: np.ndarray) -> np.ndarray:
    """Of int8 (positions, alphabet) scores against each sequence: every position streams as a letter of its own."""
    stream, bounds = np.arange(len(profile), dtype=np.uint16), np.array([0, len(profile)])
    return _stream_scores(aligner._replace(table=score_table(profile)), width, stream, bounds, in_lanes)[0]
