"""Chains of matching fragments, after CE (Shindyalov and Bourne 1998).

Two fragments match if their inner distances agree. A chain grows by the pair of fragments whose distances
to those before agree best. CE starts a chain from every pair; we start from the likeliest, and grow both ways.
"""

import numpy as np

from sclassify_gui.align.simd import float_add, float_distance, load, splat, store
from sclassify_gui.align.structure.chain import FLOAT_WIDTH, LANES
from sclassify_gui.runtime.jit import float_helper, helper

FRAGMENT = 8  # residues
LONGEST_GAP = 30
# These three are mean differences of distances, in angstroms.
MOST_INNER = 3.0  # within two fragments that match
MOST_BETWEEN = 4.0  # between a new pair of fragments and the chain so far
WORTHLESS = 5.5  # at which a chain's merit falls to nothing
MOST_ROWS = 32  # fragments of the first protein from which chains are started
STARTS_PER_ROW = 2
# The pairs of residues whose distances are compared, within a fragment and between two fragments.
_INNER = np.array([(one, other) for one in range(FRAGMENT) for other in range(one + 2, FRAGMENT)])
_BETWEEN = np.array([(0, 0), *((at, FRAGMENT - 1 - at) for at in range(1, FRAGMENT - 1)), (FRAGMENT - 1, FRAGMENT - 1)])


@float_helper
def _inner_differences(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Return the mean difference of the inner distances, for each of our fragments with each of theirs."""
    rows, columns = len(ours) - FRAGMENT + 1, len(theirs) - FRAGMENT + 1
    found = np.zeros((rows, columns), np.float32)
    band = np.empty(columns, np.float32)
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
def _differences_from_chain(
    fixed: np.ndarray,
    varied: np.ndarray,
    chain: np.ndarray,
    side: int,
    count: np.int64,
    at: int,
    first: int,
    sums: np.ndarray,
) -> None:
    """Fill `sums` with how much each of 32 candidate pairs of fragments differs from the chain's first `count` links.

    The candidates pair the fragment `at` of protein `side` with the 32 fragments from `first` on of the other protein.
    `fixed` and `varied` are the distance matrices of those two proteins.
    """
    low = high = splat(sums, FLOAT_WIDTH, 0)
    for link in range(count):
        for term in range(FRAGMENT):
            old, new = _BETWEEN[term, 0], _BETWEEN[term, 1]
            distance = splat(sums, FLOAT_WIDTH, fixed[np.uintp(chain[link, side] + old), np.uintp(at + new)])
            start = (chain[link, 1 - side] + old) * varied.shape[1] + first + new
            low = float_add(low, float_distance(load(varied, FLOAT_WIDTH, start), distance))
            high = float_add(high, float_distance(load(varied, FLOAT_WIDTH, start + LANES), distance))
    store(sums, 0, low)
    store(sums, LANES, high)


@helper
def _grow_chain(
    ours: np.ndarray, theirs: np.ndarray, inner: np.ndarray, chain: np.ndarray, sums: np.ndarray
) -> tuple[np.int64, float]:
    """Grow the chain both ways from its first link, and return the number of links and their mean difference.

    `chain` is (links, 2): where each fragment starts in the two proteins. A gap may open in only one at each step.
    """
    count = np.int64(1)
    total = np.float64(inner[chain[0, 0], chain[0, 1]])
    for step in (FRAGMENT, -FRAGMENT):
        last = np.int64(0)
        while True:
            least = np.float32(MOST_BETWEEN * FRAGMENT * count)
            best_i = best_j = -1
            for side in range(2):
                at = chain[last, side] + step
                nearest = chain[last, 1 - side] + step
                first = nearest if step > 0 else max(nearest - LONGEST_GAP, 0)
                end = min(nearest + (LONGEST_GAP if step > 0 else 0) + 1, inner.shape[1 - side])
                if 0 <= at < inner.shape[side] and first < end:
                    if side:
                        _differences_from_chain(theirs, ours, chain, side, count, at, first, sums)
                    else:
                        _differences_from_chain(ours, theirs, chain, side, count, at, first, sums)
                    for other in range(first, end):
                        i, j = (other, at) if side else (at, other)
                        if sums[np.uintp(other - first)] < least and inner[i, j] < MOST_INNER:
                            least = sums[other - first]
                            best_i, best_j = i, j
            if best_i < 0:
                break
            chain[count, 0], chain[count, 1] = best_i, best_j
            last = count
            count += 1
            total = total + least / FRAGMENT + inner[best_i, best_j]
    return count, total / (count * (count + 1) / 2)


@helper
def _as_pairs(chain: np.ndarray) -> np.ndarray:
    """Return the (residues, 2) pairs of a chain's fragments, in sequence order."""
    pairs = np.empty((FRAGMENT * len(chain), 2), np.int64)
    for link in chain:
        rank = 0
        for other in chain:
            rank += other[0] < link[0]
        for at in range(FRAGMENT):
            pairs[FRAGMENT * rank + at, 0], pairs[FRAGMENT * rank + at, 1] = link[0] + at, link[1] + at
    return pairs


@helper
def chained_pairs(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Return the (residues, 2) pairs of the best chain of fragments, given two distance matrices."""
    inner = _inner_differences(ours, theirs)
    sums = np.empty(2 * LANES, np.float32)
    rows, columns = inner.shape
    chain = np.empty((len(ours) // FRAGMENT + 1, 2), np.int64)
    best = np.empty((0, 2), np.int64)
    best_merit = 0.0
    start_cost = np.empty(columns, np.float32)
    for i in range(0, max(rows - FRAGMENT, 1), max(rows // MOST_ROWS + 1, 3)):
        for j in range(columns):
            start_cost[j] = inner[i, j] if inner[i, j] < MOST_INNER else np.inf
            start_cost[j] += MOST_INNER * (j + FRAGMENT >= columns)
        for term in range(FRAGMENT * (i + FRAGMENT < rows)):  # a start is likely if the next fragments match too
            old, new = _BETWEEN[term, 0], FRAGMENT + _BETWEEN[term, 1]
            for j in range(columns - FRAGMENT):
                difference = abs(ours[i + old, i + new] - theirs[j + old, j + new])
                start_cost[j] += (difference + inner[i + FRAGMENT, j + FRAGMENT]) / FRAGMENT
        for _ in range(STARTS_PER_ROW):
            start = 0
            for j in range(columns):
                start = j if start_cost[j] < start_cost[start] else start
            if start_cost[start] < np.inf:
                chain[0, 0], chain[0, 1] = i, start
                count, mean = _grow_chain(ours, theirs, inner, chain, sums)
                merit = count * (WORTHLESS - mean)
                if merit > best_merit:
                    best_merit = merit
                    best = chain[:count].copy()
            for j in range(max(start - 3, 0), min(start + 4, columns)):
                start_cost[j] = np.inf
    return _as_pairs(best)
