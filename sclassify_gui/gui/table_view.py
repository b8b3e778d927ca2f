"""The view that every table uses."""

import io

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView

from sclassify_gui.data.table import Column, Table
from sclassify_gui.gui.table_model import TableModel
from sclassify_gui.gui.widgets import named
from sclassify_gui.io.tsv import write_table

ROWS_MEASURED = 40  # to fit the column widths
WIDEST_COLUMN = 26  # characters
HIDDEN_WHEN_EMPTY = (
    "confidence",
    "probability",
    "note",
    "description",
    "edited",
    "regions",
    "likeliest",
    "likeliest_confidence",
    "orthogroup",
    "suggested_name",
    "presence",
    "single_copy",
)


def _is_empty(column: Column) -> bool:
    is_filled = column.values if column.is_text else column.values >= 0
    return not is_filled.any()


class TableView(QTableView):
    """A sortable view of a Table, in which whole rows are chosen."""

    rows_chosen = Signal(object)  # as chosen_rows returns them

    def __init__(self, name: str) -> None:
        super().__init__()
        named(self, name)
        self.rows = TableModel(self)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QAbstractItemView.ScrollMode.ScrollPerItem)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        # With the real selection, the header would ask about every selected row each time it paints.
        header.setSelectionModel(QItemSelectionModel(self.rows, self))
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)

    def show_table(self, table: Table, refit: bool = False) -> None:
        """Show a table. The scroll position stays, so that a cutoff can be tuned by eye.

        The column widths stay too, unless `refit` is set, the last table was empty or the number of columns changes.
        """
        if table is self.rows.table:
            return
        before = self.rows.table
        position = self.verticalScrollBar().value()
        self.rows.set_table(table)
        self.verticalScrollBar().setValue(position)
        if refit or not len(before) or len(before.columns) != len(table.columns):
            self._fit_columns(table)
        for number, column in enumerate(table.columns):
            self.setColumnHidden(number, column.name in HIDDEN_WHEN_EMPTY and _is_empty(column))

    def show_marked(self, marked: np.ndarray | None, only: np.ndarray | None) -> None:
        """Tint the `marked` rows, show `only` some, and scroll to a marked one. Each is a bool per row, or None."""
        self.selectionModel().reset()
        self.rows.narrow(only)
        self.rows.mark(marked)
        self.viewport().update()
        if marked is not None and len(marked_positions := np.flatnonzero(marked[self.rows.rows])):
            top = self.verticalScrollBar().value()
            bottom = top + self.verticalScrollBar().pageStep()
            if not ((marked_positions >= top) & (marked_positions < bottom)).any():
                self.updateGeometries()
                self.verticalScrollBar().setValue(int(marked_positions[0]) - 1)

    def chosen_rows(self) -> np.ndarray:
        """Return the table's numbers of the rows that the user chose, in the order shown."""
        chosen = np.zeros(len(self.rows.rows), bool)
        for part in self.selectionModel().selection().toList():
            chosen[part.top() : part.bottom() + 1] = True
        return self.rows.rows[chosen]

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.rows_chosen.emit(self.chosen_rows())

    def copy(self) -> None:
        """Copy the chosen rows, or else all that are shown, as tab-separated text."""
        rows = self.chosen_rows()
        text = io.StringIO()
        write_table(self.rows.table.take(rows) if len(rows) else self.shown(), text)
        QApplication.clipboard().setText(text.getvalue())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def stretch_column(self, number: int) -> None:
        """Give the spare width to this column, and not to the last."""
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)

    def shown(self) -> Table:
        """Return the table as it is shown: filtered and sorted."""
        return self.rows.table.take(self.rows.rows)

    def _fit_columns(self, table: Table) -> None:
        metrics = self.fontMetrics()
        sample = np.linspace(0, len(table) - 1, min(len(table), ROWS_MEASURED)).astype(int)
        for number, column in enumerate(table.columns):
            cells = [column.brief_cell(value)[:WIDEST_COLUMN] for value in column.values[sample]]
            if column.is_text and not any(cells):
                cells.append("n" * 16)  # leaves space for what another cutoff may put there
            width = max(map(metrics.horizontalAdvance, [f"{column.name}  ", *cells]))
            self.setColumnWidth(number, width + 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Entering Python once per paint, not once per cell, spares thousands of waits for a worker's GIL.
        super().paintEvent(event)
