"""Excel workbooks, as rows."""

import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from sclassify_gui.formats.output import printable
from sclassify_gui.formats.table import Row, row_of
from sclassify_gui.formats.text import MAX_FILE_BYTES, plain_name, reading, unpacked
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import texts
from sclassify_gui.model.table import Column, Table

ROWS_PER_SHEET = 1_000_000
LONGEST_CELL = 32_767


def is_workbook(path: Path) -> bool:
    return plain_name(path).suffix.lower() in (".xlsx", ".xlsm")


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value)


def read_workbook(path: Path, monitor: Monitor) -> list[Row]:
    """The one sheet that holds a table."""
    from openpyxl import load_workbook

    sheets: dict[str, list[Row]] = {}
    with reading(path), unpacked(path) as (stream, _), warnings.catch_warnings(action="ignore"):
        for sheet in load_workbook(io.BytesIO(stream.read(MAX_FILE_BYTES)), read_only=True, data_only=True):
            sheet.reset_dimensions()  # some programs record them wrongly
            rows = []
            for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
                monitor.check()
                if (row := row_of(number, list(map(_text, values)))).cells:
                    rows.append(row)
            if any(len(row.cells) > 1 for row in rows):
                sheets[sheet.title] = rows
    if len(sheets) > 1:
        raise InputError.at(path, f"Several sheets hold tables ({', '.join(sheets)}). Save the one to use by itself.")
    if not sheets:
        raise InputError.at(path, "The workbook holds no table.")
    return next(iter(sheets.values()))


def write_workbook(tables: Iterable[Table], monitor: Monitor, file: IO[bytes]) -> None:
    """A sheet per table, or several where it is too long for one. Text is never a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell(sheet: Any, column: Column, value: Any) -> object:
        if not column.is_text:
            # An e-value under 1e-307 would show as 0, so it stays text.
            text = column.cell(value)
            return (float(text) or (text if column.log10 else 0)) if text else None
        text = printable(value if len(value) <= LONGEST_CELL else value[: LONGEST_CELL - 1] + "\N{HORIZONTAL ELLIPSIS}")
        if not text.startswith(("=", "#")):
            return text or None
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"
        return typed

    book = Workbook(write_only=True)
    for table in tables:
        for part, start in enumerate(range(0, max(len(table), 1), ROWS_PER_SHEET)):
            sheet = book.create_sheet(table.name + (f" {part + 1}" if part else ""))
            sheet.freeze_panes = "A2"
            sheet.append([cell(sheet, Column("", texts([])), column.name) for column in table.columns])
            columns = (column.values[start : start + ROWS_PER_SHEET].tolist() for column in table.columns)
            for row, values in enumerate(zip(*columns, strict=True), start):
                sheet.append([cell(sheet, *pair) for pair in zip(table.columns, values, strict=True)])
                if row % 1000 == 0:
                    monitor.report("Writing the workbook", row / len(table))
    book.save(file)
