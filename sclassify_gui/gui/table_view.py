"""The view that every table uses."""

import io

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QApplication, QHeaderView, QTableView

from sclassify_gui.data.table import Table
from sclassify_gui.gui.table_model import TableModel
from sclassify_gui.gui.widgets import named
from sclassify_gui.io.tsv import write_table

ROWS_MEASURED = 40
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
)


class TableView(QTableView):
    rows_chosen = Signal(object)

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
        """The scroll position and the column widths stay, so that a cutoff can be tuned by eye."""
        if table is self.rows.table:
            return
        before, position = self.rows.table, self.verticalScrollBar().value()
        self.rows.set_table(table)
        self.verticalScrollBar().setValue(position)
        if refit or not len(before) or len(before.columns) != len(table.columns):
            self._fit_columns(table)
        for number, column in enumerate(table.columns):
            optional = column.name in HIDDEN_WHEN_EMPTY
            self.setColumnHidden(
                number, optional and not (column.values if column.is_text else column.values >= 0).any()
            )

    def show_marked(self, marked: np.ndarray | None, only: np.ndarray | None) -> None:
        """Follow a selection made elsewhere."""
        self.selectionModel().reset()
        self.rows.narrow(only)
        self.rows.mark(marked)
        self.viewport().update()
        if marked is not None and len(places := np.flatnonzero(marked[self.rows.rows])):
            top = self.verticalScrollBar().value()
            if not ((places >= top) & (places < top + self.verticalScrollBar().pageStep())).any():
                self.updateGeometries()
                self.verticalScrollBar().setValue(int(places[0]) - 1)

    def chosen_rows(self) -> np.ndarray:
        """Of the table, in the order shown."""
        chosen = np.zeros(len(self.rows.rows), bool)
        for part in self.selectionModel().selection().toList():
            chosen[part.top() : part.bottom() + 1] = True
        return self.rows.rows[chosen]

    def selectionChanged(self, selected: QItemSelection, deselected: QItemSelection) -> None:
        super().selectionChanged(selected, deselected)
        self.rows_chosen.emit(self.chosen_rows())

    def copy(self) -> None:
        """The chosen rows, or else all that are shown, ready for a spreadsheet."""
        rows, text = self.chosen_rows(), io.StringIO()
        write_table(self.rows.table.take(rows) if len(rows) else self.shown(), text)
        QApplication.clipboard().setText(text.getvalue())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        else:
            super().keyPressEvent(event)

    def stretch_column(self, number: int) -> None:
        self.horizontalHeader().setStretchLastSection(False)
        self.horizontalHeader().setSectionResizeMode(number, QHeaderView.ResizeMode.Stretch)

    def shown(self) -> Table:
        return self.rows.table.take(self.rows.rows)

    def _fit_columns(self, table: Table) -> None:
        metrics = self.fontMetrics()
        sample = np.linspace(0, len(table) - 1, min(len(table), ROWS_MEASURED)).astype(int)
        for number, column in enumerate(table.columns):
            cells = [column.brief_cell(value)[:WIDEST_COLUMN] for value in column.values[sample]]
            cells += ["n" * 16] * (column.is_text and not any(cells))  # room for what a later cutoff brings
            width = max(map(metrics.horizontalAdvance, [f"{column.name}  ", *cells]))
            self.setColumnWidth(number, width + 14)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Entering Python once per paint, not once per cell, spares thousands of waits for a worker's GIL.
        super().paintEvent(event)
