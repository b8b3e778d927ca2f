"""Excel workbooks, as rows."""

import io
import tempfile
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.table import Column, Table
from sclassify_gui.io.names import printable
from sclassify_gui.io.output.files import writing
from sclassify_gui.io.table import Row
from sclassify_gui.io.text import InputFile, plain_name, reading, unpacked
from sclassify_gui.io.tsv import from_text
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError

ROWS_PER_SHEET = 1_000_000
LONGEST_CELL = 32_767
MAX_WORKBOOK_BYTES = 256 << 20
MAX_CELLS = 20_000_000
_SAVE_AS_TEXT = "Save the table by itself as tab-separated text."


def is_workbook(path: Path) -> bool:
    """Tell by its name whether the file is an Excel workbook."""
    return plain_name(path).suffix.lower() in (".xlsx", ".xlsm")


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else from_text(str(value).strip())


def _rows(sheet: Any) -> Iterator[Row]:
    """Yield the sheet's rows, each up to its last value.

    openpyxl's `iter_rows` would pad each row up to its last formatted cell, which may be in the last column, XFD.
    """
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    with sheet._get_source() as source:
        parser = WorkSheetParser(source, sheet._shared_strings, True, book.epoch, book._date_formats)
        for number, cells in parser.parse():
            filled = {cell["column"]: text for cell in cells if (text := _text(cell["value"]))}
            row = [""] * max(filled, default=0)
            for column, text in filled.items():
                row[column - 1] = text
            yield Row(number, row)


def read_workbook(file: InputFile, monitor: Monitor) -> list[Row]:
    """Return the rows of the one sheet that holds a table."""
    from openpyxl import load_workbook

    path = file.path
    sheets: dict[str, list[Row]] = {}
    cell_count = 0
    with reading(path), unpacked(file) as (stream, _), warnings.catch_warnings(action="ignore"):
        content = stream.read(MAX_WORKBOOK_BYTES + 1)
        is_whole = len(content) <= MAX_WORKBOOK_BYTES
        members = zipfile.ZipFile(io.BytesIO(content)).infolist() if is_whole else []
        if not is_whole or sum(member.file_size for member in members) > MAX_WORKBOOK_BYTES:
            limit = f"{MAX_WORKBOOK_BYTES >> 20} MiB"
            raise InputError.at(path, f"It unpacks to over {limit}, the limit for a workbook. {_SAVE_AS_TEXT}")
        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            rows = []
            for row in _rows(sheet):
                monitor.check()
                cell_count += len(row.cells)
                if cell_count > MAX_CELLS:
                    cause = f"Its rows span over {MAX_CELLS:,} cells, the limit. Clear any cells far to the right."
                    raise InputError.at(path, cause, row.line)
                if row.cells:
                    rows.append(row)
            if any(len(row.cells) > 1 for row in rows):
                sheets[sheet.title] = rows
    if len(sheets) > 1:
        raise InputError.at(path, f"Several sheets hold tables ({', '.join(sheets)}). Save the one to use by itself.")
    if not sheets:
        raise InputError.at(path, "The workbook holds no table.")
    return next(iter(sheets.values()))


def write_workbook(tables: Iterable[Table], monitor: Monitor, file: IO[bytes]) -> None:
    """Write a sheet for each table, or several where it is too long for one. Text is never stored as a formula."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.writer.excel import ExcelWriter

    def cell(sheet: Any, column: Column, value: Any) -> object:
        if not column.is_text:
            text = column.cell(value)
            if not text:
                return None
            # An e-value that is too small for a float would show as 0, so it stays text.
            return float(text) or (text if column.log10 else 0)
        text = printable(value if len(value) <= LONGEST_CELL else value[: LONGEST_CELL - 1] + "\N{HORIZONTAL ELLIPSIS}")
        if not text.startswith(("=", "#")):
            return text or None
        typed = WriteOnlyCell(sheet, text)
        typed.data_type = "s"
        return typed

    def fill(sheet: Any, table: Table, start: int) -> None:
        sheet.freeze_panes = "A2"
        sheet.append([cell(sheet, Column("", texts([])), column.name) for column in table.columns])
        columns = (column.values[start : start + ROWS_PER_SHEET].tolist() for column in table.columns)
        for row, values in enumerate(zip(*columns, strict=True), start):
            sheet.append([cell(sheet, *pair) for pair in zip(table.columns, values, strict=True)])
            if row % 1000 == 0:
                monitor.report("Writing the workbook", row / len(table))
        sheet.close()

    book = Workbook(write_only=True)
    try:
        with writing(Path(tempfile.gettempdir())):  # openpyxl keeps the sheets there until they are packed
            for table in tables:
                for part, start in enumerate(range(0, max(len(table), 1), ROWS_PER_SHEET)):
                    fill(book.create_sheet(table.name + (f" {part + 1}" if part else "")), table, start)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:  # `book.save` leaves it open if it fails
            ExcelWriter(book, archive).write_data()
    except BaseException:
        for sheet in book.worksheets:
            _abandon(sheet)
        raise


def _abandon(sheet: Any) -> None:
    """Close and delete a sheet's temporary file. Left to the garbage collector, each step would print a traceback."""
    if writer := sheet._writer:
        steps = [sheet._rows.close] if sheet._rows else []
        for step in (*steps, writer.close, writer.cleanup):
            with suppress(Exception):
                step()
