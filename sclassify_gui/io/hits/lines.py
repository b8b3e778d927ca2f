"""Parse the lines of a hit table in compiled code, since there may be millions of them."""

import math
from typing import NamedTuple

import numpy as np

from sclassify_gui.runtime.jit import helper, kernel

NEWLINE = ord("\n")
SPACE = ord(" ")
TAB = ord("\t")
QUOTE = ord('"')
HASH = ord("#")
POINT = ord(".")
COMMA = ord(",")
PLUS = ord("+")
MINUS = ord("-")
ZERO = ord("0")
SMALL_E = ord("e")
LOWER_CASE_BIT = 32
# The constants of the 64-bit FNV-1a hash.
FNV_START = np.uint64(0xCBF29CE484222325)
FNV_PRIME = np.uint64(0x100000001B3)
UNREADABLE = np.nan
LARGEST = 4e6  # beyond any real bit score or exponent


class Layout(NamedTuple):
    """A hit table's separator, and which column holds what. Columns count from 0."""

    separator: int  # a byte; a space stands for any run of blanks
    query: int
    target: int
    evalue: int
    bits: int  # -1 where there is none


class Lines(NamedTuple):
    """The parsed lines of a block, with an element for each line that is neither empty nor a comment."""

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
    """Parse a number into its digits and a power of ten, which stay apart because 1e-400 is a real e-value.

    A decimal comma is accepted too. If the text is no number, one of the two is NaN.
    """
    digits = 0.0
    power = 0.0
    has_digits = False
    in_fraction = False
    while at < end and data[at] | LOWER_CASE_BIT != SMALL_E:
        if ZERO <= data[at] <= ZERO + 9:
            digits = 10 * digits + (data[at] - ZERO)
            power = power - in_fraction
            has_digits = True
        elif data[at] in (POINT, COMMA) and not in_fraction:
            in_fraction = True
        else:
            return UNREADABLE, 0.0
        at += 1
    if at == end:
        return digits if has_digits else UNREADABLE, power
    sign = -1 if data[at + 1] == MINUS else 1
    at += 2 if data[at + 1] in (PLUS, MINUS) else 1
    exponent = 0.0 if at < end else UNREADABLE
    for position in range(at, end):
        exponent = 10 * exponent + (data[position] - ZERO) if ZERO <= data[position] <= ZERO + 9 else UNREADABLE
    return digits if has_digits else 1.0, power + sign * exponent  # old BLAST writes e-105


@helper
def _field(data: np.ndarray, at: int, separator: int) -> tuple[int, int, int]:
    """Return the start and end of the cell's content, and the position of the separator or newline after it."""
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
    """Fill `lines` from the block's bytes, and return how many were filled."""
    last_column = max(layout.query, layout.target, layout.evalue, layout.bits)
    at = line_number = count = 0
    while at < len(data):
        column = 0
        filled = False
        significance = UNREADABLE
        bits = 0.0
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
                # No program gives three decimals, so the comma in 1,200 separates thousands.
                power *= not (power == -3 and data[end - 4] == COMMA)
                bits = digits * 10.0**power * (1 - 2 * negative)
            if column == last_column or data[at] == NEWLINE:
                break
            column += 1
            at += 1
        if filled:
            lines.numbers[count] = line_number
            lines.bits[count] = bits
            sensible = (significance == math.inf or abs(significance) < LARGEST) and abs(bits) < LARGEST
            lines.significances[count] = significance if column == last_column and sensible else UNREADABLE
            count += 1
        while data[np.uintp(at)] != NEWLINE:
            at += 1
        at += 1
        line_number += 1
    return count


def parse_lines(block: str, layout: Layout) -> Lines:
    """Parse a block of text, which must end in a newline. Comments and empty rows are passed over."""
    data = np.frombuffer(block.encode(), np.uint8)
    line_count = np.count_nonzero(data == NEWLINE)
    lines = Lines(*(np.zeros(line_count, dtype) for dtype in (np.int64, np.uint64, np.uint64, np.float64, np.float32)))
    count = _parse(data, layout, lines)
    return Lines(*(column[:count] for column in lines))


@kernel
def _hash_lines(data: np.ndarray, hashes: np.ndarray) -> None:
    start = count = 0
    for at in range(len(data)):
        if data[at] == NEWLINE:
            hashes[count] = _hash(data, start, at)
            start = at + 1
            count += 1


def hash_ids(ids: list[str]) -> np.ndarray:
    """Return the hash of each id, the same as `parse_lines` gives it."""
    hashes = np.empty(len(ids), np.uint64)
    text = "".join(id_.replace("\n", " ") + "\n" for id_ in ids)
    _hash_lines(np.frombuffer(text.encode(), np.uint8), hashes)
    return hashes
