"""The inspector's page that draws a query's regions along its sequence."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from sclassify_gui.data.table import Table
from sclassify_gui.gui.inspector.page import Page
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import column, faint, holding, named
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.report import tables
from sclassify_gui.report.series import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import counted

COLOURS = (BLUE, ORANGE, GREEN, PURPLE, VERMILION)
MARGIN = 6


class Track(QWidget):
    """Draws a sequence as a line, with a coloured box for each region."""

    def __init__(self) -> None:
        super().__init__()
        named(self, "track").setFixedHeight(3 * self.fontMetrics().height())
        self._length = 1
        self._regions = list[tuple[int, int, str]]()

    def show_regions(self, length: int, table: Table) -> None:
        """Show a table of regions, whose starts and ends count residues from 1, on a sequence of this length."""
        self._length = max(length, 1)
        self._regions = list(zip(table["start"], table["end"], table["family"], strict=True))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        line_height = self.fontMetrics().height()
        families = list(dict.fromkeys(region[2] for region in self._regions))
        bar = QRectF(MARGIN, 2, self.width() - 2 * MARGIN, 1.6 * line_height)
        with QPainter(self) as painter:
            painter.fillRect(QRectF(bar.left(), bar.center().y() - 1, bar.width(), 2), QColor(GREY))
            for start, end, family in self._regions:
                left, right = bar.left() + bar.width() * np.array([start - 1, end]) / self._length
                box = QRectF(left, bar.top(), max(right - left - 1, 1), bar.height())
                colour = COLOURS[families.index(family) % len(COLOURS)]
                painter.fillRect(box, self.palette().base())
                painter.fillRect(box, faint(colour, 110))
                name = self.fontMetrics().elidedText(family, Qt.TextElideMode.ElideRight, int(box.width()) - 4)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, name)
            scale = bar.translated(0, bar.height())
            painter.drawText(scale, Qt.AlignmentFlag.AlignLeft, "1")
            painter.drawText(scale, Qt.AlignmentFlag.AlignRight, f"{self._length:,}")


class RegionsPage(Page):
    """A query's regions, as a track above a table."""

    title = "Regions"
    tip = "The parts of the query that are in known or new families."

    def __init__(self) -> None:
        self._track = Track()
        self.view = TableView("query_regions")
        super().__init__(holding(column(self._track, self.view)))

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> tuple[int, Table]:
        return subject, tables.regions(analysis, subject)

    def display(self, analysis: Analysis, found: tuple[int, Table]) -> str:
        query, table = found
        queries = analysis.queries
        self._track.show_regions(int(queries.lengths[query]), table)
        self.view.show_table(Table(table.name, table.columns[1:]), refit=True)
        hint = " Only the calibrated rule looks for domains." if analysis.rule == "average" else ""
        return f"{queries.names[query]} has {counted(len(table), 'region')} in known or new families.{hint}"
