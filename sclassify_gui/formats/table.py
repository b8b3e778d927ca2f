"""Tables as people and spreadsheets save them: any separator, with titles, comments and empty rows."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.formats.text import Block, numbered_lines
from sclassify_gui.formats.tsv import from_text
from sclassify_gui.model.problems import InputError

SEPARATORS = "\t,;|"
HEAD_ROWS = 200
_FAMILY_HEADINGS = (
    re.compile(r"(protein )?famil(y|ies)"),
    re.compile(r"(?!.*(super|sub)).*(famil|pfam).*|fam"),
    re.compile(r"(label|cluster|group|orthogroup|class|.*famil\w*)( ?(id|name))?"),
)

csv.field_size_limit(1 << 27)  # one cell may hold a long sequence, or all of an orthogroup's ids


class Row(NamedTuple):
    line: int
    cells: list[str]  # stripped, without the empty ones at the end

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def row_of(line: int, cells: list[str]) -> Row:
    cells = [from_text(cell.strip()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return Row(line, cells)


def _separated(blocks: list[Block], separator: str, path: Path) -> Iterator[Row]:
    lines = (line + "\n" for _, line in numbered_lines(blocks))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if reader.line_num > line and any(cell.count(separator) and cell.count("\n") > 0 for cell in cells):
            raise InputError.at(path, "A quotation mark opens here and swallows the rows below.", line)
        row, line = row_of(line, cells), reader.line_num + 1
        if row.cells:
            yield row


def _spaced(blocks: list[Block]) -> list[Row]:
    """Where the rows differ in their number of words, all after the first word is one name."""
    lines = [(number, re.sub(r"\s#.*", "", line)) for number, line in numbered_lines(blocks) if line.strip()]
    rows = [
        row_of(number, next(csv.reader(io.StringIO(" ".join(line.split())), delimiter=" "), []))
        for number, line in lines
    ]
    widths = [len(row.cells) for row in rows[len(rows) // 4 :] if len(row.cells) > 1 and row.cells[0][:1] != "#"]
    if len(set(widths)) > 1:
        return [Row(line, [*cells[:1], " ".join(cells[1:])][: len(cells)]) for line, cells in rows]
    return rows


def readings(blocks: list[Block], path: Path) -> Iterator[list[Row]]:
    """The table under each separator that splits most of its first lines, likeliest first."""
    head = list(islice((line for _, line in numbered_lines(blocks) if line.strip() and line[0] != "#"), HEAD_ROWS))
    for separator in SEPARATORS:
        if 4 * sum(separator in line for line in head) >= max(len(head), 1):
            yield list(_separated(blocks, separator, path))
    yield _spaced(blocks)


def plain_heading(heading: str) -> str:
    return " ".join(re.split(r"[\W_]+", heading.lower())).strip()


def column_names(header: Row | None, width: int) -> list[str]:
    names: list[str] = []
    for column in range(width):
        name = header.cell(column).lstrip("# ") if header else ""
        names.append(name if name and name not in names else f"column {column + 1}")
    return names


def family_column(names: list[str]) -> str | None:
    """The only column on offer, or the only one whose heading says family."""
    if len(names) == 1:
        return names[0]
    for heading in _FAMILY_HEADINGS:
        if found := [name for name in names if heading.fullmatch(plain_heading(name))]:
            return found[0] if len(found) == 1 else None
    return None
