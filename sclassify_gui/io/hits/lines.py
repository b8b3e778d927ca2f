"""The inner loop of reading a hit table: millions of lines, no Python object for any of them."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.runtime.jit import helper, kernel

NEWLINE, SPACE, TAB, QUOTE, HASH, POINT, COMMA, PLUS, MINUS, ZERO, SMALL_E = b'\n \t"#.,+-0e'
FNV_START, FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
UNREADABLE = np.nan
LARGEST = 4e6  # beyond any real bit score or exponent


class Layout(NamedTuple):
    """Columns count from 0."""

    separator: int  # a byte; a space stands for any run of blanks
    query: int
    target: int
    evalue: int
    bits: int  # -1 where there is none


class Lines(NamedTuple):
    numbers: np.ndarray  # from 0 in the block
    queries: np.ndarray  # hashes of the ids
    targets: np.ndarray
    significances: np.ndarray  # infinite for E = 0; NaN where the line is unreadable
    bits: np.ndarray


@helper
def _hash(data: np.ndarray, start: int, end: int) -> np.uint64:
    value = FNV_START
    for at in range(start, end):
        value = (value ^ np.uint64(data[np.uintp(at)])) * FNV_PRIME
    return value


@helper
def _number(data: np.ndarray, at: int, end: int) -> tuple[float, float]:
    """Digits and a power of ten, apart, because 1e-400 is a real e-value. Takes a decimal comma too."""
    digits, power, seen, fraction = 0.0, 0.0, False, False
    while at < end and data[at] | 32 != SMALL_E:
        if ZERO <= data[at] <= ZERO + 9:
            digits, power, seen = 10 * digits + (data[at] - ZERO), power - fraction, True
        elif data[at] in (POINT, COMMA) and not fraction:
            fraction = True
        else:
            return UNREADABLE, 0.0
        at += 1
    if at == end:
        return digits if seen else UNREADABLE, power
    sign = -1 if data[at + 1] == MINUS else 1
    at += 2 if data[at + 1] in (PLUS, MINUS) else 1
    exponent = 0.0 if at < end else UNREADABLE
    for place in range(at, end):
        exponent = 10 * exponent + (data[place] - ZERO) if ZERO <= data[place] <= ZERO + 9 else UNREADABLE
    return digits if seen else 1.0, power + sign * exponent  # old BLAST writes e-105


@helper
def _field(data: np.ndarray, at: int, separator: int) -> tuple[int, int, int]:
    """The start and end of its content, and where its separator or line end stands."""
    blank = TAB if separator == SPACE else separator
    while data[np.uintp(at)] == SPACE or (separator != TAB and data[np.uintp(at)] == TAB):
        at += 1
    start = end = at
    if data[np.uintp(at)] == QUOTE:
        start = at = at + 1
        while data[at] != QUOTE and data[at] != NEWLINE:
            at += 1
        end = at
    quoted = start > 0 and data[np.uintp(start - 1)] == QUOTE
    while data[np.uintp(at)] != separator and data[np.uintp(at)] != NEWLINE and data[np.uintp(at)] != blank:
        at += 1
    if not quoted:
        end = at
    while end > start and data[np.uintp(end - 1)] == SPACE:
        end -= 1
    return start, end, at


@kernel
def _parse(data: np.ndarray, layout: Layout, lines: Lines) -> int:
    last = max(layout.query, layout.target, layout.evalue, layout.bits)
    at = number = count = 0
    while at < len(data):
        column, filled, significance, bits = 0, False, UNREADABLE, 0.0
        while data[at] != HASH or column > 0:
            start, end, at = _field(data, at, layout.separator)
            if column == 0 and end > start and data[start] == HASH:
                break
            filled |= end > start
            if column == layout.query:
                lines.queries[count] = _hash(data, start, end)
            elif column == layout.target:
                lines.targets[count] = _hash(data, start, end)
            elif column == layout.evalue:
                digits, power = _number(data, start, end)
                significance = -math.log10(digits) - power
            elif column == layout.bits:
                negative = data[start] == MINUS
                digits, power = _number(data, start + negative, end)
                power *= not (power == -3 and data[end - 4] == COMMA)  # 1,200: no program gives three decimals
                bits = digits * 10.0**power * (1 - 2 * negative)
            if column == last or data[at] == NEWLINE:
                break
            column, at = column + 1, at + 1
        if filled:
            lines.numbers[count], lines.bits[count] = number, bits
            sensible = (significance == math.inf or abs(significance) < LARGEST) and abs(bits) < LARGEST
            lines.significances[count] = significance if column == last and sensible else UNREADABLE
            count += 1
        while data[np.uintp(at)] != NEWLINE:
            at += 1
        at, number = at + 1, number + 1
    return count


def parse_lines(block: str, layout: Layout) -> Lines:
    """The block ends in a newline. Comments and empty rows are passed over."""
    data = np.frombuffer(block.encode(), np.uint8)
    room = np.count_nonzero(data == NEWLINE)
    lines = Lines(*(np.zeros(room, kind) for kind in (np.int64, np.uint64, np.uint64, np.float64, np.float32)))
    count = _parse(data, layout, lines)
    return Lines(*(column[:count] for column in lines))


@kernel
def _hash_lines(data: np.ndarray, hashes: np.ndarray) -> None:
    start = count = 0
    for at in range(len(data)):
        if data[at] == NEWLINE:
            hashes[count] = _hash(data, start, at)
            start, count = at + 1, count + 1


def hash_ids(ids: list[str]) -> np.ndarray:
    hashes = np.empty(len(ids), np.uint64)
    _hash_lines(np.frombuffer("".join(id_.replace("\n", " ") + "\n" for id_ in ids).encode(), np.uint8), hashes)
    return hashes
