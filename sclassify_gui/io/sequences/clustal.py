"""Clustal alignments, as Clustal, MUSCLE, MAFFT, Kalign and T-Coffee write them.

These programs cut names short, so two rows may have the same one. Rows are therefore matched by position.
"""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.io.records import ANNOTATION_ROW, Records
from sclassify_gui.io.text import Block, numbered_lines
from sclassify_gui.runtime.problems import InputError

START = re.compile(r"\s*(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign|Biopython).*(alignment|format|\d\.\d)", re.IGNORECASE)
BLOCK_WIDTHS = (50, 60)
_NOT_ONLY_MARKS = re.compile(r"[^\s*:.]")
_ROW = re.compile(r"\s*(\S+)\s+(\S+)(?:\s+\d+)?\s*")


class _Row(NamedTuple):
    line: int
    name: str
    letters: str


def _rows_per_block(rows: list[_Row]) -> int:
    """Return how many rows each block of the alignment has, which is the number of sequences.

    A block ends at a gap between lines, after which its names come again in order.
    """
    steps = [after.line - before.line for before, after in pairwise(rows)]
    usual_step = min(steps, default=1)
    ends = [count for count, step in enumerate(steps, 1) if step > usual_step]
    names = [row.name for row in rows]

    def repeats(count: int) -> bool:
        return names[count] == names[0] and names[count:] == names[:-count]

    if not ends and len({len(row.letters) for row in rows}) > 1:  # an editor has removed the blank lines
        ends = list(range(1, len(rows)))
    elif not ends and len(rows[0].letters) in BLOCK_WIDTHS:
        # All blocks are full, and either the blank lines were removed or there is only one sequence.
        ends = [count for count in range(1, len(rows)) if len(rows) % count == 0 and repeats(count)]
    candidates = [count for count in ends if names[count] == names[0]]
    return next(filter(repeats, candidates), candidates[0] if candidates else len(rows))


def read_clustal(blocks: Iterable[Block], records: Records, path: Path) -> None:
    """Add a record for each row of the alignment."""
    header, *lines = [(number, line) for number, line in numbered_lines(blocks) if _NOT_ONLY_MARKS.search(line)]
    if not lines:
        raise InputError.at(path, "This Clustal alignment has no rows.", header[0])
    rows = []
    for number, line in lines:
        if not (found := _ROW.fullmatch(line)):
            raise InputError.at(path, "This Clustal alignment is malformed: a row is a name and its letters.", number)
        rows.append(_Row(number, found[1], found[2]))
    size = _rows_per_block(rows)
    for index, row in enumerate(rows):
        in_first_block = rows[index % size]
        top_of_block = rows[index - index % size]
        if row.name != in_first_block.name or len(row.letters) != len(top_of_block.letters):
            raise InputError.at(path, "This Clustal alignment is malformed: its rows do not line up.", row.line)
    if len(rows) % size:
        raise InputError.at(path, "This Clustal alignment is cut short.", rows[-1].line)
    for index, row in enumerate(rows[:size]):
        if ANNOTATION_ROW.fullmatch(row.name):
            records.ignore_annotation(row.name, row.line)
        else:
            records.add(row.name, "", "".join(part.letters for part in rows[index::size]), row.line)
