"""Writing tab-separated tables."""

import csv
from typing import TextIO

from sclassify_gui.data.table import Table
from sclassify_gui.io.names import one_line

FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_AT_ONCE = 50_000


def _looks_like_formula(cell: str) -> bool:
    """Tell whether the cell starts like a formula, after any apostrophes.

    Those are passed over so that a cell with an apostrophe of its own still has it after `as_text` and `from_text`.
    """
    return cell.lstrip("'").startswith(FORMULA_STARTS)


def as_text(cell: str) -> str:
    """Add the apostrophe that keeps a spreadsheet from running the cell as a formula."""
    return "'" + cell if _looks_like_formula(cell) else cell


def from_text(cell: str) -> str:
    """Take off the apostrophe that `as_text` adds."""
    return cell[1:] if cell[:1] == "'" and _looks_like_formula(cell) else cell


def _text_cell(cell: str) -> str:
    """Return the text as a safe cell on one line, so that `cut` and `awk` see the columns that a CSV reader sees."""
    return as_text(one_line(cell))


def write_table(table: Table, file: TextIO, header: bool = True) -> None:
    """Write the table as tab-separated text."""
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    if header:
        writer.writerow(_text_cell(column.name) for column in table.columns)
    for start in range(0, len(table), ROWS_AT_ONCE):
        cells = (
            map(_text_cell if column.is_text else column.cell, column.values[start : start + ROWS_AT_ONCE].tolist())
            for column in table.columns
        )
        writer.writerows(zip(*cells, strict=True))
