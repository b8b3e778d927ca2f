"""A Table for Qt's views, sorted and filtered with arrays so that size hardly matters."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor

from sclassify_gui.data.table import Column, Table
from sclassify_gui.gui.widgets import plain_tip

Index = QModelIndex | QPersistentModelIndex
NO_INDEX = QModelIndex()
LONGEST_CELL = 300  # characters
UNFILTERED = ("file",)  # a path would match almost any word

_DISPLAY = int(Qt.ItemDataRole.DisplayRole)
_TIP = int(Qt.ItemDataRole.ToolTipRole)
_ALIGNMENT = int(Qt.ItemDataRole.TextAlignmentRole)
_BACKGROUND = int(Qt.ItemDataRole.BackgroundRole)
MARKED = QColor(230, 159, 0, 70)  # selected in another view
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def natural_key(text: str) -> str:
    """Return a sort key that ignores case and puts new_9 before new_10."""
    stem = text.rstrip("0123456789")
    return stem.casefold() + text[len(stem) :].rjust(12, "\0")


def _sort_keys(column: Column) -> np.ndarray:
    """Return a number for each cell. Empty cells get NaN, which sorts last in either direction."""
    if not column.is_text:
        return column.values.astype(np.float64)
    values = column.values.tolist()
    ranks = {text: rank if text else np.nan for rank, text in enumerate(sorted(set(values), key=natural_key))}
    return np.fromiter(map(ranks.__getitem__, values), np.float64, len(values))


class TableModel(QAbstractTableModel):
    """Shows the rows of a Table that pass the filter, in the order of the sorted column."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.table = Table("")
        self.rows = np.zeros(0, np.int64)  # the table's row numbers, in the order shown
        self._sorted_by = -1
        self._descending = False
        self._words: list[str] = []
        self._sort_cache: tuple[np.ndarray, np.ndarray] | None = None  # a column's values, and their sort keys
        self._searchable: list[str] | None = None
        self._marked: np.ndarray | None = None  # bool per row of the table
        self._only: np.ndarray | None = None  # likewise: the rows that may be shown

    def set_table(self, table: Table) -> None:
        """Show another table. The sort order and the filter stay, but marks and narrowing do not."""
        self.beginResetModel()
        self.table = table
        self._searchable = None
        self._marked = None
        self._only = None
        self.rows = self._arranged()
        self.endResetModel()

    def mark(self, marked: np.ndarray | None) -> None:
        """Tint some rows, given a bool for each row of the table. None tints none."""
        if marked is not self._marked:
            self._marked = marked
            if len(self.rows):
                self.dataChanged.emit(
                    self.index(0, 0), self.index(len(self.rows) - 1, self.columnCount() - 1), [_BACKGROUND]
                )

    def narrow(self, only: np.ndarray | None) -> None:
        """Show only some rows, given a bool for each row of the table. None shows all."""
        if only is not self._only:
            self._only = only
            self._rearrange()

    def set_filter(self, text: str) -> None:
        """Show only the rows whose text holds all of these words, in any case."""
        self._words = text.casefold().split()
        self._rearrange()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorted_by = column
        self._descending = order == Qt.SortOrder.DescendingOrder
        self._rearrange()

    def _rearrange(self) -> None:
        self.beginResetModel()
        self.rows = self._arranged()
        self.endResetModel()

    def _arranged(self) -> np.ndarray:
        """Return the numbers of the rows to show, in order."""
        rows = self._matching() if self._words else np.arange(len(self.table))
        rows = rows if self._only is None else rows[self._only[rows]]
        if 0 <= self._sorted_by < len(self.table.columns):
            column = self.table.columns[self._sorted_by]
            if self._sort_cache is None or self._sort_cache[0] is not column.values:
                self._sort_cache = column.values, _sort_keys(column)
            keys = self._sort_cache[1][rows]
            rows = rows[np.argsort(-keys if self._descending else keys, kind="stable")]
        return rows

    def _matching(self) -> np.ndarray:
        """Return the numbers of the rows that pass the filter."""
        if self._searchable is None:
            columns = [c.values.tolist() for c in self.table.columns if c.is_text and c.name not in UNFILTERED]
            self._searchable = list(map(str.casefold, map("\t".join, zip(*columns, strict=True))))
        rows: list[int] | range = range(len(self._searchable))
        for word in self._words:
            rows = [row for row in rows if word in self._searchable[row]]
        return np.array(rows, np.int64)

    def rowCount(self, parent: Index = NO_INDEX) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = NO_INDEX) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def data(self, index: Index, role: int = _DISPLAY) -> Any:
        if (
            role == _BACKGROUND
            and self._marked is not None
            and index.isValid()
            and self._marked[self.rows[index.row()]]
        ):
            return MARKED
        if role not in (_DISPLAY, _ALIGNMENT, _TIP) or not index.isValid():
            return None
        column = self.table.columns[index.column()]
        if role == _ALIGNMENT:
            return _LEFT if column.is_text else _RIGHT
        value = column.values[self.rows[index.row()]]
        return column.brief_cell(value)[:LONGEST_CELL] if role == _DISPLAY else plain_tip(column.cell(value))

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY) -> Any:
        if role not in (_DISPLAY, _ALIGNMENT, _TIP) or orientation != Qt.Orientation.Horizontal:
            return None
        if section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == _ALIGNMENT:
            return _LEFT if column.is_text else _RIGHT
        return column.name.replace("_", " ") if role == _DISPLAY else plain_tip(column.help)
