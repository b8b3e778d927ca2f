"""Chains of matching fragments, after CE (Shindyalov and Bourne 1998).

Two fragments match if their inner distances agree. A chain grows by the pair of fragments whose distances
to those before agree best. CE starts a chain from every pair; we start from the likeliest, and grow both ways.
"""

import numpy as np

from sclassify_gui.align.simd import float_add, float_distance, load, splat, store
from sclassify_gui.align.structure.chain import FLOATS, LANES
from sclassify_gui.runtime.jit import float_helper, helper

SIZE = 8
LONGEST_GAP = 30
MOST_INNER, MOST_BETWEEN = 3.0, 4.0  # mean differences of distances, in angstroms
WORTHLESS = 5.5  # a chain's merit falls to nothing at this mean difference
MOST_ROWS, STARTS_PER_ROW = 32, 2
_INNER = np.array([(one, other) for one in range(SIZE) for other in range(one + 2, SIZE)])
_BETWEEN = np.array([(0, 0), *((at, SIZE - 1 - at) for at in range(1, SIZE - 1)), (SIZE - 1, SIZE - 1)])


@float_helper
def _inner_differences(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    rows, columns = len(ours) - SIZE + 1, len(theirs) - SIZE + 1
    found, band = np.zeros((rows, columns), np.float32), np.empty(columns, np.float32)
    share = np.float32(1 / len(_INNER))
    for term in range(len(_INNER)):
        one, other = _INNER[term, 0], _INNER[term, 1]
        for j in range(columns):
            band[j] = theirs[j + one, j + other] * share
        for i in range(rows):
            distance = ours[i + one, i + other] * share
            for j in range(columns):
                found[i, j] += abs(band[j] - distance)
    return found


@helper
def _between(
    fixed: np.ndarray,
    varied: np.ndarray,
    chain: np.ndarray,
    side: int,
    count: np.int64,
    at: int,
    first: int,
    sums: np.ndarray,
) -> None:
    """The differences from the chain so far, of the fragment `at` on one side with 32 from `first` on the other."""
    low = high = splat(sums, FLOATS, 0)
    for link in range(count):
        for term in range(SIZE):
            old, new = _BETWEEN[term, 0], _BETWEEN[term, 1]
            distance = splat(sums, FLOATS, fixed[np.uintp(chain[link, side] + old), np.uintp(at + new)])
            start = (chain[link, 1 - side] + old) * varied.shape[1] + first + new
            low = float_add(low, float_distance(load(varied, FLOATS, start), distance))
            high = float_add(high, float_distance(load(varied, FLOATS, start + LANES), distance))
    store(sums, 0, low)
    store(sums, LANES, high)


@helper
def _grow(
    ours: np.ndarray, theirs: np.ndarray, inner: np.ndarray, chain: np.ndarray, sums: np.ndarray
) -> tuple[np.int64, float]:
    """From the first link. Returns the number of links and their mean difference."""
    count, total = np.int64(1), np.float64(inner[chain[0, 0], chain[0, 1]])
    for step in (SIZE, -SIZE):
        last = np.int64(0)
        while True:
            least, best_i, best_j = np.float32(MOST_BETWEEN * SIZE * count), -1, -1
            for side in range(2):
                at, nearest = chain[last, side] + step, chain[last, 1 - side] + step
                first = nearest if step > 0 else max(nearest - LONGEST_GAP, 0)
                end = min(nearest + (LONGEST_GAP if step > 0 else 0) + 1, inner.shape[1 - side])
                if 0 <= at < inner.shape[side] and first < end:
                    if side:
                        _between(theirs, ours, chain, side, count, at, first, sums)
                    else:
                        _between(ours, theirs, chain, side, count, at, first, sums)
                    for other in range(first, end):
                        i, j = (other, at) if side else (at, other)
                        if sums[np.uintp(other - first)] < least and inner[i, j] < MOST_INNER:
                            least, best_i, best_j = sums[other - first], i, j
            if best_i < 0:
                break
            chain[count, 0], chain[count, 1] = best_i, best_j
            last, count, total = count, count + 1, total + least / SIZE + inner[best_i, best_j]
    return count, total / (count * (count + 1) / 2)


@helper
def _as_pairs(chain: np.ndarray) -> np.ndarray:
    pairs = np.empty((SIZE * len(chain), 2), np.int64)
    for link in chain:
        rank = 0
        for other in chain:
            rank += other[0] < link[0]
        for at in range(SIZE):
            pairs[SIZE * rank + at, 0], pairs[SIZE * rank + at, 1] = link[0] + at, link[1] + at
    return pairs


@helper
def chained_pairs(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """From two matrices of distances, the best chain's (residues, 2)."""
    inner, sums = _inner_differences(ours, theirs), np.empty(2 * LANES, np.float32)
    rows, columns = inner.shape
    chain, best, most = np.empty((len(ours) // SIZE + 1, 2), np.int64), np.empty((0, 2), np.int64), 0.0
    promise = np.empty(columns, np.float32)
    for i in range(0, max(rows - SIZE, 1), max(rows // MOST_ROWS + 1, 3)):
        for j in range(columns):
            promise[j] = inner[i, j] if inner[i, j] < MOST_INNER else np.inf
            promise[j] += MOST_INNER * (j + SIZE >= columns)
        for term in range(SIZE * (i + SIZE < rows)):  # a start is likely if the next fragments on match too
            old, new = _BETWEEN[term, 0], SIZE + _BETWEEN[term, 1]
            for j in range(columns - SIZE):
                promise[j] += (
                    abs(ours[i + old, i + new] - theirs[j + old, j + new]) + inner[i + SIZE, j + SIZE]
                ) / SIZE
        for _ in range(STARTS_PER_ROW):
            start = 0
            for j in range(columns):
                start = j if promise[j] < promise[start] else start
            if promise[start] < np.inf:
                chain[0, 0], chain[0, 1] = i, start
                count, mean = _grow(ours, theirs, inner, chain, sums)
                if count * (WORTHLESS - mean) > most:
                    most, best = count * (WORTHLESS - mean), chain[:count].copy()
            for j in range(max(start - 3, 0), min(start + 4, columns)):
                promise[j] = np.inf
    return _as_pairs(best)
