"""Rigid superposition, and the alignment with the best TM-score (after Zhang and Skolnick 2005).

A motion is a (3, 4) matrix that moves the other chain onto the one.
"""

import math
from typing import Any

import numpy as np

from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import Chain, best_pairs, score_sheet
from sclassify_gui.align.trace import Gaps
from sclassify_gui.runtime.jit import float_helper, helper

PERFECT_PAIR = 60  # on the score sheet
GAP_SHARE = 0.6
SEARCH_SLACK = 0.8  # angstroms on the scale while the alignment is sought
SQUARINGS = 12


@helper
def scale_for(length: int) -> float:
    """The distance at which a pair counts half: TM-score's d0."""
    return max(1.24 * max(length - 15.0, 0.0) ** (1 / 3) - 1.8, 0.5)


@helper
def gathered(one: Chain, other: Chain, pairs: np.ndarray) -> np.ndarray:
    """(6, pairs): the places of both ends."""
    ends = np.empty((6, len(pairs)), np.float32)
    for axis in range(3):
        for at in range(len(pairs)):
            ends[axis, at] = one.places[axis, np.uintp(pairs[at, 0])]
            ends[3 + axis, at] = other.places[axis, np.uintp(pairs[at, 1])]
    return ends


@float_helper
def _squared(k: Any) -> Any:
    """Of a symmetric 4 by 4 matrix, given as its upper triangle; scaled to a trace of 1."""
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
def fit(ends: np.ndarray, weights: np.ndarray, motion: np.ndarray) -> None:
    """By least squares. The quaternion is the leading eigenvector of Horn's matrix (1987), found by squaring that."""
    total = ax = ay = az = bx = by = bz = xx = xy = xz = yx = yy = yz = zx = zy = zz = np.float32(0)
    for at in range(len(weights)):
        weight, p, q, r = weights[at], ends[0, at], ends[1, at], ends[2, at]
        u, v, w = weight * ends[3, at], weight * ends[4, at], weight * ends[5, at]
        total, ax, ay, az, bx, by, bz = (
            total + weight,
            ax + weight * p,
            ay + weight * q,
            az + weight * r,
            bx + u,
            by + v,
            bz + w,
        )
        xx, xy, xz, yx, yy, yz = xx + u * p, xy + u * q, xz + u * r, yx + v * p, yy + v * q, yz + v * r
        zx, zy, zz = zx + w * p, zy + w * q, zz + w * r
    share = 1 / (np.float64(total) + 1e-20)
    cx, cy, cz = ax * share, ay * share, az * share
    sxx, sxy, sxz, syx, syy, syz = xx - bx * cx, xy - bx * cy, xz - bx * cz, yx - by * cx, yy - by * cy, yz - by * cz
    szx, szy, szz = zx - bz * cx, zy - bz * cy, zz - bz * cz
    lift = math.sqrt(3 * (sxx**2 + sxy**2 + sxz**2 + syx**2 + syy**2 + syz**2 + szx**2 + szy**2 + szz**2)) + 1e-9
    k = (
        lift + sxx + syy + szz,
        syz - szy,
        szx - sxz,
        sxy - syx,
        lift + sxx - syy - szz,
        sxy + syx,
        szx + sxz,
        lift - sxx + syy - szz,
        syz + szy,
        lift - sxx - syy + szz,
    )
    for _ in range(SQUARINGS):
        k = _squared(k)
    largest, s, x, y, z = k[0], k[0], k[1], k[2], k[3]
    for column in ((k[4], k[1], k[4], k[5], k[6]), (k[7], k[2], k[5], k[7], k[8]), (k[9], k[3], k[6], k[8], k[9])):
        if column[0] > largest:
            largest, s, x, y, z = column
    two = 2 / (s * s + x * x + y * y + z * z)
    motion[0, 0], motion[0, 1], motion[0, 2] = 1 - two * (y * y + z * z), two * (x * y - s * z), two * (x * z + s * y)
    motion[1, 0], motion[1, 1], motion[1, 2] = two * (x * y + s * z), 1 - two * (x * x + z * z), two * (y * z - s * x)
    motion[2, 0], motion[2, 1], motion[2, 2] = two * (x * z - s * y), two * (y * z + s * x), 1 - two * (x * x + y * y)
    for axis, centre in enumerate((cx, cy, cz)):
        motion[axis, 3] = centre - (motion[axis, 0] * bx + motion[axis, 1] * by + motion[axis, 2] * bz) * share


@float_helper
def squared_gaps(ends: np.ndarray, motion: np.ndarray, found: np.ndarray) -> None:
    (a, b, c, d), (e, f, g, h), (i, j, k, m) = (
        (motion[0, 0], motion[0, 1], motion[0, 2], motion[0, 3]),
        (motion[1, 0], motion[1, 1], motion[1, 2], motion[1, 3]),
        (motion[2, 0], motion[2, 1], motion[2, 2], motion[2, 3]),
    )
    for at in range(len(found)):
        x, y, z = ends[3, at], ends[4, at], ends[5, at]
        found[at] = (
            (a * x + b * y + c * z + d - ends[0, at]) ** 2
            + (e * x + f * y + g * z + h - ends[1, at]) ** 2
            + (i * x + j * y + k * z + m - ends[2, at]) ** 2
        )


@float_helper
def refit(ends: np.ndarray, scale: float, rounds: int | np.int64, motion: np.ndarray) -> float:
    """Raise the sum of 1 / (1 + (d / scale)^2), and return it. With these weights, each fit can only do so."""
    weights, one, inverse = np.empty(ends.shape[1], np.float32), np.float32(1), np.float32(1 / scale**2)
    while True:
        squared_gaps(ends, motion, weights)
        total = np.float32(0)
        for at in range(len(weights)):
            closeness = one / (one + weights[at] * inverse)
            total, weights[at] = total + closeness, closeness * closeness
        if not rounds:
            return float(total)
        fit(ends, weights, motion)
        rounds -= 1


@helper
def motion_for(ends: np.ndarray, scale: float) -> tuple[float, np.ndarray]:
    """The best from several starts: all the pairs, and each third of them."""
    size, best, found = ends.shape[1], -1.0, np.empty((3, 4), np.float32)
    weights = np.empty(size, np.float32)
    for first, last in ((0, size), (0, size // 3), (size // 3, size - size // 3), (size - size // 3, size)):
        for at in range(size):
            weights[at] = first <= at < last
        motion = np.empty((3, 4), np.float32)
        fit(ends, weights, motion)
        total = refit(ends, scale, np.int64(3), motion)
        if total > best:
            best, found = total, motion
    return best, found


@float_helper
def _closeness(one: Chain, other: Chain, motion: np.ndarray, scale: float, sheet: np.ndarray) -> None:
    size = other.places.shape[1]
    moved = np.empty((3, size), np.float32)
    for axis in range(3):
        a, b, c, d = motion[axis, 0], motion[axis, 1], motion[axis, 2], motion[axis, 3]
        for j in range(size):
            moved[axis, j] = a * other.places[0, j] + b * other.places[1, j] + c * other.places[2, j] + d
    square, top = np.float32(scale**2), np.float32((PERFECT_PAIR + 0.5) * scale**2)
    for i in range(len(sheet)):
        x, y, z = one.places[0, i], one.places[1, i], one.places[2, i]
        for j in range(size):
            apart = (moved[0, j] - x) ** 2 + (moved[1, j] - y) ** 2 + (moved[2, j] - z) ** 2
            sheet[i, j] = np.int32(top / (square + apart))


@helper
def search_scale(one: Chain, other: Chain) -> float:
    return scale_for(min(len(one.letters), len(other.letters))) + SEARCH_SLACK


@helper
def realign(
    one: Chain, other: Chain, motion: np.ndarray, rounds: int | np.int64, gap: float, width: Width, stop: np.ndarray
) -> tuple[float, np.ndarray]:
    """Align what lies close, superpose what is aligned, and repeat while that gains. `motion` follows."""
    scale, sheet = search_scale(one, other), score_sheet(len(one.letters), len(other.letters))
    total = 0.0
    while True:
        _closeness(one, other, motion, scale, sheet)
        pairs, before = best_pairs(sheet, Gaps(int(gap * PERFECT_PAIR), 0), width, stop), total
        total, rounds = refit(gathered(one, other, pairs), scale, np.int64(4), motion), rounds - 1
        if not rounds or total < 1.003 * before:
            return total, pairs


@helper
def within(one: Chain, other: Chain, pairs: np.ndarray, motion: np.ndarray, reach: float) -> np.ndarray:
    gaps, kept, count = np.empty(len(pairs), np.float32), np.empty_like(pairs), 0
    squared_gaps(gathered(one, other, pairs), motion, gaps)
    for at in range(len(pairs)):
        kept[count, 0], kept[count, 1] = pairs[at, 0], pairs[at, 1]
        count += gaps[at] <= reach**2
    return kept[:count]


@float_helper
def deviation(ends: np.ndarray) -> float:
    """The least root-mean-square one."""
    values, motion, total = np.ones(ends.shape[1], np.float32), np.empty((3, 4), np.float32), 0.0
    fit(ends, values, motion)
    squared_gaps(ends, motion, values)
    for value in values:
        total += float(value)
    return math.sqrt(total / max(len(values), 1))
