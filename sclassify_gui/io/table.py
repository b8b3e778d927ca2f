"""Tables as people and spreadsheets save them: any separator, with titles, comments and empty rows."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice, tee
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.io.text import Block, numbered_lines, peeked, reading
from sclassify_gui.io.tsv import from_text
from sclassify_gui.runtime.problems import InputError

SEPARATORS = "\t,; |"  # bars come last, as so many ids hold them
HEAD_ROWS = 200
TOO_MANY_CELLS = "This row has more cells than the others. Put quotation marks round a name that holds the separator."
_WORD = re.compile(r'"([^"]*)"|(\S+)')
_FAMILY_HEADINGS = (
    re.compile(r"(protein )?famil(y|ies)"),
    re.compile(r"(?!.*(super|sub)).*(famil|pfam).*|fam"),
    re.compile(r"(label|cluster|group|orthogroup|class|.*famil\w*)( ?(id|name))?"),
)

csv.field_size_limit(1 << 27)  # one cell may hold a long sequence, or all of an orthogroup's ids


class Row(NamedTuple):
    """One row of a table, with the number of the line on which it starts."""

    line: int
    cells: list[str]  # stripped, without the empty ones at the end

    def cell(self, column: int) -> str:
        """Return the text in a column, or an empty one if the row has no such column."""
        return self.cells[column] if 0 <= column < len(self.cells) else ""


def row_of(line: int, cells: list[str]) -> Row:
    """Return the cells as a Row: stripped, without a formula's apostrophe, and without the empty ones at the end."""
    cells = [from_text(cell.strip()) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return Row(line, cells)


def _separated(blocks: Iterable[Block], separator: str, path: Path) -> Iterator[Row]:
    """Yield the rows that are not empty, split at the separator by the rules of CSV."""
    head, blocks = peeked(iter(blocks))
    reader = csv.reader((line + "\n" for _, line in numbered_lines(blocks)), delimiter=separator, skipinitialspace=True)
    line = head.line
    with reading(path):
        for cells in reader:
            if any(separator in cell.partition("\n")[2] or cell.endswith("\n") for cell in cells if "\n" in cell):
                raise InputError.at(path, "A quotation mark opens here and swallows the rows below.", line)
            row = row_of(line, cells)
            line = head.line + reader.line_num
            if row.cells:
                yield row


def _spaced(blocks: Iterable[Block]) -> Iterator[Row]:
    """Yield the rows that are not empty, split at spaces. Quoted text is one cell; lone bars and comments go."""
    for number, line in numbered_lines(blocks):
        words = _WORD.findall(re.sub(r"\s#\s.*", "", line))
        if (row := row_of(number, [quoted or bare for quoted, bare in words if bare != "|"])).cells:
            yield row


def candidate_tables(blocks: Iterator[Block], path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    """Yield each plausible separator, likeliest first, with the rows that it gives.

    A separator is plausible if at least a quarter of the first lines have it. A space always is.
    """
    head, blocks = peeked(blocks)
    lines = list(islice((line for _, line in numbered_lines([head]) if line.strip() and line[0] != "#"), HEAD_ROWS))
    for separator, own_blocks in zip(SEPARATORS, tee(blocks, len(SEPARATORS)), strict=True):
        if separator == " ":
            yield separator, _spaced(own_blocks)
        elif 4 * sum(separator in line for line in lines) >= max(len(lines), 1):
            yield separator, _separated(own_blocks, separator, path)


def plain_heading(heading: str) -> str:
    """Return the heading in lower case, with single spaces in place of punctuation."""
    return " ".join(re.split(r"[\W_]+", heading.lower())).strip()


def column_names(header: Row | None, width: int) -> list[str]:
    """Return a name for each column: its heading, or one like "column 3" if that is missing or repeated."""
    names: list[str] = []
    for column in range(width):
        name = header.cell(column).lstrip("# ") if header else ""
        names.append(name if name and name not in names else f"column {column + 1}")
    return names


def family_column(names: list[str]) -> str | None:
    """Return the column whose heading most clearly means family, or None if there is none or a tie."""
    for heading in _FAMILY_HEADINGS:
        if found := [name for name in names if heading.fullmatch(plain_heading(name))]:
            return found[0] if len(found) == 1 else None
    return None
