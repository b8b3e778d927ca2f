"""Writing tab-separated tables."""

import csv
from typing import TextIO

from sclassify_gui.model.table import Table

FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_AT_ONCE = 50_000


def as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from running the cell as a formula."""
    return "'" + cell if cell.startswith(FORMULA_STARTS) else cell


def _one_line(cell: str) -> str:
    """So that `cut` and `awk` see the columns that a CSV reader sees."""
    return as_text(cell.replace("\t", " ").replace("\n", " "))


def from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_STARTS) else cell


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
