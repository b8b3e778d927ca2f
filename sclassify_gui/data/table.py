"""Tables of results: arrays, turned into text only as they are shown or written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.runtime.problems import Problem


@dataclass(frozen=True, eq=False)
class Column:
    """An array of objects is text. Any other sorts as numbers, with NaN for an empty cell."""

    name: str
    values: np.ndarray
    help: str = ""
    format: Callable[[Any], str] = str
    brief: Callable[[Any], str] | None = None  # on screen, where that differs
    log10: bool = False  # the values are logarithms, as e-values must be to sort beyond 1e-308

    @property
    def is_text(self) -> bool:
        """Whether the values are text."""
        return self.values.dtype == object

    @property
    def plain(self) -> np.ndarray:
        """The values for a script, with logarithms undone."""
        return 10.0**self.values if self.log10 else self.values

    def cell(self, value: Any) -> str:
        """Return a value as it is written to a file."""
        return self.format(value) if value == value else ""

    def brief_cell(self, value: Any) -> str:
        """Return a value as it is shown on screen."""
        return self.brief(value) if self.brief and value == value else self.cell(value)


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length. `table["name"]` is a column's values."""

    name: str
    columns: tuple[Column, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def __getitem__(self, name: str) -> np.ndarray:
        return {column.name: column for column in self.columns}[name].plain

    def take(self, rows: np.ndarray) -> "Table":
        """Return the chosen rows."""
        return Table(self.name, tuple(replace(column, values=column.values[rows]) for column in self.columns))

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield each row as a dict by column name."""
        for values in zip(*(column.plain.tolist() for column in self.columns), strict=True):
            yield {column.name: value for column, value in zip(self.columns, values, strict=True)}


def file_name(path: str) -> str:
    """Return a path without its folders."""
    return PurePath(path).name


def problem_table(found: Sequence[Problem]) -> Table:
    """Return a row for each problem."""
    columns = (
        Column("file", texts(problem.file for problem in found), "Where the record is.", brief=file_name),
        Column("line", np.array([problem.line or np.nan for problem in found]), "Its line there.", "{:.0f}".format),
        Column("id", texts(problem.id for problem in found), "The record's id."),
        Column("cause", texts(problem.cause for problem in found), "What is wrong, and what was done about it."),
    )
    return Table("problems", columns)
