"""Excel workbooks, as rows."""

import io
import warnings
from pathlib import Path

from sclassify_gui.formats.table import Row, row_of
from sclassify_gui.formats.text import MAX_FILE_BYTES, plain_name, reading, unpacked
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError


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
