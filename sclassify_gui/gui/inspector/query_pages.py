"""The inspector's pages about one query."""

from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QFontDatabase, QPainter
from PySide6.QtWidgets import QPlainTextEdit, QStyledItemDelegate, QStyleOptionViewItem

from sclassify_gui.gui.inspector.page import Page
from sclassify_gui.gui.table_model import Index
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import named
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.report import details, tables
from sclassify_gui.report.explain.query import QueryReport, alignment_text, explain_query
from sclassify_gui.report.series import BLUE, GREY
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import counted

SPAN_COLUMN = 1
SPAN_WIDTH = 120
ALIGNMENT_MARGINS = 24  # characters for names and positions


class QueryPage(Page):
    """A page that shows some part of a QueryReport."""

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> QueryReport:
        return explain_query(analysis, subject, monitor)


class WhyPage(QueryPage):
    """Why a query is where it is, with its candidate families."""

    title = "Why"
    tip = "The families that the selected query could have joined, best first."

    def __init__(self) -> None:
        self.view = TableView("candidates")
        super().__init__(self.view)

    def display(self, analysis: Analysis, found: QueryReport) -> str:
        self.view.show_table(details.candidates(analysis, found.candidates), refit=True)
        return f"{found.name}: {found.verdict}"


class SpanBars(QStyledItemDelegate):
    """Draws where each hit lies along the query."""

    def __init__(self, view: TableView) -> None:
        super().__init__(view)
        self._view = view
        self.spans = np.zeros((0, 2))  # each hit's start and end, as fractions of the query's length
        self.supporting = np.zeros(0, bool)  # whether each hit is in the query's family

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        hit = self._view.rows.rows[index.row()]
        area = QRectF(option.rect).adjusted(4, 0, -4, 0)
        start, end = area.left() + area.width() * self.spans[hit]
        painter.fillRect(QRectF(area.left(), area.center().y() - 0.5, area.width(), 1), QColor(GREY))
        colour = QColor(BLUE if self.supporting[hit] else GREY)
        painter.fillRect(QRectF(start, area.center().y() - 4, max(end - start, 1), 8), colour)


class HitsPage(QueryPage):
    """A query's hits, with a bar for where each lies along it."""

    title = "Hits"
    tip = "The query's hits in its family, then its best in each other family."

    def __init__(self) -> None:
        self.view = TableView("supporting_hits")
        super().__init__(self.view)
        self._bars = SpanBars(self.view)
        self.view.setItemDelegateForColumn(SPAN_COLUMN, self._bars)

    def chosen_hit(self, key: Hashable) -> int:
        """Return the number of the chosen hit if the page shows this key, and else 0 for the first."""
        rows = self.view.chosen_rows()
        return int(rows[0]) if len(rows) and self.shown == key else 0

    def display(self, analysis: Analysis, found: QueryReport) -> str:
        spans = np.array([alignment.span(0) for alignment in found.alignments]).reshape(-1, 2)
        self._bars.spans = (spans - [1, 0]) / max(len(found.sequence), 1)
        self._bars.supporting = (found.families == analysis.annotation.labels[found.query]) & (found.families != "")
        self.view.show_table(details.hits(found), refit=True)
        self.view.setColumnWidth(SPAN_COLUMN, SPAN_WIDTH)
        return f"{found.name}, {counted(len(found.sequence), 'residue')}. Double-click a hit for its alignment."


class PairPage(QueryPage):
    """The pairwise alignment of a query and one hit, wrapped to the width of the page."""

    title = "Pair"
    tip = "The query aligned with the hit chosen under Hits, or with its best."

    def __init__(self, hits: HitsPage) -> None:
        self._text = named(QPlainTextEdit(readOnly=True), "pair")
        super().__init__(self._text)
        self._hits = hits
        self._text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)

    def key(self, analysis: Analysis, subject: int) -> Hashable:
        """Return a key that also changes with the chosen hit and the width of the page."""
        return analysis, subject, self._hits.chosen_hit((analysis, subject)), self.width()

    def display(self, analysis: Analysis, found: QueryReport) -> str:
        if not found.alignments:
            self._text.clear()
            return f"{found.name} has no hit to be aligned with."
        hit = self._hits.chosen_hit((analysis, found.query))
        columns_that_fit = self.width() // self._text.fontMetrics().horizontalAdvance("M") - ALIGNMENT_MARGINS
        self._text.setPlainText(alignment_text(found, hit, max(20, columns_that_fit // 10 * 10)))
        alignment = found.alignments[hit]
        return f"Score {alignment.score:,}; {alignment.matches:,} of {len(alignment.columns):,} columns identical."


class ChainPage(QueryPage):
    """The merge steps that a query took part in."""

    title = "Chain"
    tip = "The merge steps that brought the query into its family."

    def __init__(self) -> None:
        self.view = TableView("chain")
        super().__init__(self.view)

    def display(self, analysis: Analysis, found: QueryReport) -> str:
        self.view.show_table(tables.merges(analysis, found.chain), refit=True)
        return f"{found.name} took part in {counted(len(found.chain), 'merge step')} on the way to where it is."
