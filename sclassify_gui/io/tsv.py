"""Writing tab-separated tables."""

import csv
from typing import TextIO

from sclassify_gui.data.table import Table
from sclassify_gui.io.names import one_line

FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_AT_ONCE = 50_000


def _looks_like_formula(cell: str) -> bool:
    """Apostrophes in front are passed over, so that a cell that has one of its own gets it back."""
    return cell.lstrip("'").startswith(FORMULA_STARTS)


def as_text(cell: str) -> str:
    """Add the apostrophe that keeps a spreadsheet from running the cell as a formula."""
    return "'" + cell if _looks_like_formula(cell) else cell


def from_text(cell: str) -> str:
    """Take off the apostrophe that `as_text` adds."""
    return cell[1:] if cell[:1] == "'" and _looks_like_formula(cell) else cell


def _one_line(cell: str) -> str:
    """So that `cut` and `awk` see the columns that a CSV reader sees."""
    return as_text(one_line(cell))


def write_table(table: Table, file: TextIO, header: bool = True) -> None:
    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    if header:
        writer.writerow(_one_line(column.name) for column in table.columns)
    for start in range(0, len(table), ROWS_AT_ONCE):
        cells = (
            map(_one_line if column.is_text else column.cell, column.values[start : start + ROWS_AT_ONCE].tolist())
            for column in table.columns
        )
        writer.writerows(zip(*cells, strict=True))
