"""Rigid superposition, and the alignment with the best TM-score (after Zhang and Skolnick 2005).

A transform is a (3, 4) matrix, a rotation and then a translation, that moves the chain `other` onto the chain `one`.
`coords` are (6, pairs): the x, y and z of each pair's residue in `one`, and then of its residue in `other`.
A TM sum is the sum of 1 / (1 + (d / d0)^2) over the pairs' distances d. Divided by a length, it is a TM-score.
"""

import math
from typing import Any

import numpy as np

from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import Chain, best_pairs, blank_scores
from sclassify_gui.align.trace import Gaps
from sclassify_gui.runtime.jit import float_helper, helper

PERFECT_PAIR = 60  # the alignment score of two residues that coincide
GAP_SHARE = 0.6  # the cost of a gap, as a share of that
SEARCH_SLACK = 0.8  # angstroms added to d0 while the alignment is sought
SQUARINGS = 12


@helper
def d0_for(length: int) -> float:
    """Return TM-score's d0 for a chain of this length: the distance in angstroms at which a pair counts half."""
    return max(1.24 * max(length - 15.0, 0.0) ** (1 / 3) - 1.8, 0.5)


@helper
def paired_coords(one: Chain, other: Chain, pairs: np.ndarray) -> np.ndarray:
    """Return the (6, pairs) coordinates of these pairs of residues."""
    coords = np.empty((6, len(pairs)), np.float32)
    for axis in range(3):
        for at in range(len(pairs)):
            coords[axis, at] = one.ca_coords[axis, np.uintp(pairs[at, 0])]
            coords[3 + axis, at] = other.ca_coords[axis, np.uintp(pairs[at, 1])]
    return coords


@float_helper
def _squared(k: Any) -> Any:
    """Return the square of a symmetric 4 by 4 matrix, scaled to a trace of 1. Both are given as upper triangles."""
    a, b, c, d, e, f, g, h, i, j = k
    scale = 1 / (a * a + e * e + h * h + j * j + 2 * (b * b + c * c + d * d + f * f + g * g + i * i))
    return (
        (a * a + b * b + c * c + d * d) * scale,
        (a * b + b * e + c * f + d * g) * scale,
        (a * c + b * f + c * h + d * i) * scale,
        (a * d + b * g + c * i + d * j) * scale,
        (b * b + e * e + f * f + g * g) * scale,
        (b * c + e * f + f * h + g * i) * scale,
        (b * d + e * g + f * i + g * j) * scale,
        (c * c + f * f + h * h + i * i) * scale,
        (c * d + f * g + h * i + i * j) * scale,
        (d * d + g * g + i * i + j * j) * scale,
    )


@float_helper
def fit_transform(coords: np.ndarray, weights: np.ndarray, transform: np.ndarray) -> None:
    """Fill `transform` with the superposition of least weighted squared distance.

    The rotation's quaternion is the leading eigenvector of Horn's matrix (1987), which is found by repeated squaring.
    """
    # Weighted sums: a is of the fixed points, b of the moving ones, and xy of moving x times fixed y.
    total = ax = ay = az = bx = by = bz = xx = xy = xz = yx = yy = yz = zx = zy = zz = np.float32(0)
    for at in range(len(weights)):
        weight = weights[at]
        p, q, r = coords[0, at], coords[1, at], coords[2, at]
        u, v, w = weight * coords[3, at], weight * coords[4, at], weight * coords[5, at]
        total += weight
        ax, ay, az = ax + weight * p, ay + weight * q, az + weight * r
        bx, by, bz = bx + u, by + v, bz + w
        xx, xy, xz = xx + u * p, xy + u * q, xz + u * r
        yx, yy, yz = yx + v * p, yy + v * q, yz + v * r
        zx, zy, zz = zx + w * p, zy + w * q, zz + w * r

    # The centroid of the fixed points, and the covariance matrix.
    share = 1 / (np.float64(total) + 1e-20)
    cx, cy, cz = ax * share, ay * share, az * share
    sxx, sxy, sxz = xx - bx * cx, xy - bx * cy, xz - bx * cz
    syx, syy, syz = yx - by * cx, yy - by * cy, yz - by * cz
    szx, szy, szz = zx - bz * cx, zy - bz * cy, zz - bz * cz

    # The shift makes every eigenvalue positive, so that squaring brings out the greatest.
    shift = math.sqrt(3 * (sxx**2 + sxy**2 + sxz**2 + syx**2 + syy**2 + syz**2 + szx**2 + szy**2 + szz**2)) + 1e-9
    k = (
        shift + sxx + syy + szz,
        syz - szy,
        szx - sxz,
        sxy - syx,
        shift + sxx - syy - szz,
        sxy + syx,
        szx + sxz,
        shift - sxx + syy - szz,
        syz + szy,
        shift - sxx - syy + szz,
    )
    for _ in range(SQUARINGS):
        k = _squared(k)

    # Each column has become a multiple of the quaternion. The one with the largest diagonal entry is the most exact.
    largest = k[0]
    s, x, y, z = k[0], k[1], k[2], k[3]
    for column in ((k[4], k[1], k[4], k[5], k[6]), (k[7], k[2], k[5], k[7], k[8]), (k[9], k[3], k[6], k[8], k[9])):
        if column[0] > largest:
            largest, s, x, y, z = column
    two = 2 / (s * s + x * x + y * y + z * z)
    transform[0, 0] = 1 - two * (y * y + z * z)
    transform[0, 1] = two * (x * y - s * z)
    transform[0, 2] = two * (x * z + s * y)
    transform[1, 0] = two * (x * y + s * z)
    transform[1, 1] = 1 - two * (x * x + z * z)
    transform[1, 2] = two * (y * z - s * x)
    transform[2, 0] = two * (x * z - s * y)
    transform[2, 1] = two * (y * z + s * x)
    transform[2, 2] = 1 - two * (x * x + y * y)
    for axis, centre in enumerate((cx, cy, cz)):
        transform[axis, 3] = (
            centre - (transform[axis, 0] * bx + transform[axis, 1] * by + transform[axis, 2] * bz) * share
        )


@float_helper
def squared_distances(coords: np.ndarray, transform: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` with each pair's squared distance under the transform."""
    a, b, c, d = transform[0, 0], transform[0, 1], transform[0, 2], transform[0, 3]
    e, f, g, h = transform[1, 0], transform[1, 1], transform[1, 2], transform[1, 3]
    i, j, k, m = transform[2, 0], transform[2, 1], transform[2, 2], transform[2, 3]
    for at in range(len(found)):
        x, y, z = coords[3, at], coords[4, at], coords[5, at]
        found[at] = (
            (a * x + b * y + c * z + d - coords[0, at]) ** 2
            + (e * x + f * y + g * z + h - coords[1, at]) ** 2
            + (i * x + j * y + k * z + m - coords[2, at]) ** 2
        )


@float_helper
def refine_transform(coords: np.ndarray, d0: float, rounds: int | np.int64, transform: np.ndarray) -> float:
    """Improve `transform` in place by this many rounds of reweighted fitting, and return its TM sum.

    With these weights, no round can lower the sum.
    """
    weights = np.empty(coords.shape[1], np.float32)
    one = np.float32(1)
    inverse = np.float32(1 / d0**2)
    while True:
        squared_distances(coords, transform, weights)
        total = np.float32(0)
        for at in range(len(weights)):
            closeness = one / (one + weights[at] * inverse)
            total += closeness
            weights[at] = closeness * closeness
        if not rounds:
            return float(total)
        fit_transform(coords, weights, transform)
        rounds -= 1


@helper
def best_transform(coords: np.ndarray, d0: float) -> tuple[float, np.ndarray]:
    """Return the best TM sum and its transform, from four starts: a fit to all the pairs, and to each third of them."""
    size = coords.shape[1]
    best = -1.0
    found = np.empty((3, 4), np.float32)
    weights = np.empty(size, np.float32)
    for first, last in ((0, size), (0, size // 3), (size // 3, size - size // 3), (size - size // 3, size)):
        for at in range(size):
            weights[at] = first <= at < last
        transform = np.empty((3, 4), np.float32)
        fit_transform(coords, weights, transform)
        total = refine_transform(coords, d0, np.int64(3), transform)
        if total > best:
            best = total
            found = transform
    return best, found


@float_helper
def _score_closeness(one: Chain, other: Chain, transform: np.ndarray, d0: float, scores: np.ndarray) -> None:
    """Fill `scores` with each residue pair's term of the TM sum under the transform, from 0 to PERFECT_PAIR."""
    size = other.ca_coords.shape[1]
    moved = np.empty((3, size), np.float32)
    for axis in range(3):
        a, b, c, d = transform[axis, 0], transform[axis, 1], transform[axis, 2], transform[axis, 3]
        for j in range(size):
            moved[axis, j] = a * other.ca_coords[0, j] + b * other.ca_coords[1, j] + c * other.ca_coords[2, j] + d
    d0_squared = np.float32(d0**2)
    numerator = np.float32((PERFECT_PAIR + 0.5) * d0**2)
    for i in range(len(scores)):
        x, y, z = one.ca_coords[0, i], one.ca_coords[1, i], one.ca_coords[2, i]
        for j in range(size):
            squared_distance = (moved[0, j] - x) ** 2 + (moved[1, j] - y) ** 2 + (moved[2, j] - z) ** 2
            scores[i, j] = np.int32(numerator / (d0_squared + squared_distance))


@helper
def search_d0(one: Chain, other: Chain) -> float:
    """Return the d0 to use while the alignment of two chains is sought."""
    return d0_for(min(len(one.letters), len(other.letters))) + SEARCH_SLACK


@helper
def realign(
    one: Chain,
    other: Chain,
    transform: np.ndarray,
    rounds: int | np.int64,
    gap_share: float,
    width: Width,
    stop: np.ndarray,
) -> tuple[float, np.ndarray]:
    """Align what lies close, superpose what is aligned, and repeat while that gains, for at most `rounds` rounds.

    Return the last TM sum and its (pairs, 2) residues. `transform` is updated in place.
    """
    d0 = search_d0(one, other)
    scores = blank_scores(len(one.letters), len(other.letters))
    total = 0.0
    while True:
        _score_closeness(one, other, transform, d0, scores)
        pairs = best_pairs(scores, Gaps(int(gap_share * PERFECT_PAIR), 0), width, stop)
        before = total
        total = refine_transform(paired_coords(one, other, pairs), d0, np.int64(4), transform)
        rounds -= 1
        if not rounds or total < 1.003 * before:
            return total, pairs


@helper
def pairs_within(one: Chain, other: Chain, pairs: np.ndarray, transform: np.ndarray, max_distance: float) -> np.ndarray:
    """Return the pairs that are at most this many angstroms apart under the transform."""
    squares = np.empty(len(pairs), np.float32)
    kept = np.empty_like(pairs)
    count = 0
    squared_distances(paired_coords(one, other, pairs), transform, squares)
    for at in range(len(pairs)):
        kept[count, 0], kept[count, 1] = pairs[at, 0], pairs[at, 1]
        count += squares[at] <= max_distance**2
    return kept[:count]


@float_helper
def rmsd(coords: np.ndarray) -> float:
    """Return the root-mean-square deviation of the pairs, in angstroms, after a least-squares superposition."""
    values = np.ones(coords.shape[1], np.float32)
    transform = np.empty((3, 4), np.float32)
    total = 0.0
    fit_transform(coords, values, transform)
    squared_distances(coords, transform, values)
    for value in values:
        total += float(value)
    return math.sqrt(total / max(len(values), 1))
