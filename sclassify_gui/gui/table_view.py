"""The view that every table uses."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPaintEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView

from sclassify_gui.gui.table_model import TableModel
from sclassify_gui.gui.widgets import named
from sclassify_gui.model.table import Table

ROWS_MEASURED = 40
WIDEST_COLUMN = 30  # characters
HIDDEN_WHEN_EMPTY = ("confidence", "note", "description")


class TableView(QTableView):
    def __init__(self, name: str) -> None:
        super().__init__()
        named(self, name)
        self.rows = TableModel(self)
        self.setModel(self.rows)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setStretchLastSection(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        self.setSortingEnabled(True)

    def show_table(self, table: Table, refit: bool = False) -> None:
        """The scroll position and the column widths stay, so that a cutoff can be tuned by eye."""
        if table is self.rows.table:
            return
        was_empty, position = not len(self.rows.table), self.verticalScrollBar().value()
        self.rows.set_table(table)
        self.verticalScrollBar().setValue(position)
        if was_empty or refit:
            self._fit_columns(table)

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
            width = max(map(metrics.horizontalAdvance, [f"{column.name}  ", *cells]))
            self.setColumnWidth(number, width + 14)
            filled = column.values.any() if column.is_text else not np.isnan(column.values).all()
            self.setColumnHidden(number, column.name in HIDDEN_WHEN_EMPTY and not filled)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Entering Python once per paint, not once per cell, spares thousands of waits for a worker's GIL.
        super().paintEvent(event)
