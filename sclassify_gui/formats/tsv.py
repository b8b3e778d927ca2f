"""Writing tables and other output files."""

import csv
import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TextIO

from sclassify_gui.model.problems import InputError
from sclassify_gui.model.table import Table

FORMULA_STARTS = ("=", "+", "-", "@")
ROWS_AT_ONCE = 50_000
Writer = Callable[[TextIO], object]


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
        writer.writerow(column.name for column in table.columns)
    for start in range(0, len(table), ROWS_AT_ONCE):
        cells = (
            map(_one_line if column.is_text else column.cell, column.values[start : start + ROWS_AT_ONCE].tolist())
            for column in table.columns
        )
        writer.writerows(zip(*cells, strict=True))


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError.at(path, f"It cannot be written ({error.strerror}).")


def check_writable(folder: Path) -> None:
    """So that a long run does not end with nowhere to put its results. Creates nothing."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_files(writers: Mapping[Path, Writer]) -> None:
    """Earlier files are replaced only once every new one is complete."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in writers}
    written = []
    try:
        for path, write in writers.items():
            if path.is_dir():
                raise InputError.at(path, "It cannot be written (it is a folder).")
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
                written.append(drafts[path])
                write(file)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for draft in written:
            draft.unlink(missing_ok=True)
