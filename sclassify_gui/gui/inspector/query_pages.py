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

SPAN_COLUMN, SPAN_WIDTH = 1, 120
ALIGNMENT_MARGINS = 24  # characters for names and positions


class QueryPage(Page):
    def work_out(self, analysis: Analysis, subject: int, monitor: Monitor) -> QueryReport:
        return explain_query(analysis, subject, monitor)


class WhyPage(QueryPage):
    title, tip = "Why", "The families that the selected query could have joined, best first."

    def __init__(self) -> None:
        self.view = TableView("candidates")
        super().__init__(self.view)

    def show_found(self, analysis: Analysis, found: QueryReport) -> str:
        self.view.show_table(details.candidates(analysis, found.candidates), refit=True)
        return f"{found.name}: {found.verdict}"


class SpanBars(QStyledItemDelegate):
    """Draws where each hit lies along the query."""

    def __init__(self, view: TableView) -> None:
        super().__init__(view)
        self._view, self.spans, self.supporting = view, np.zeros((0, 2)), np.zeros(0, bool)

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.text = ""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        hit, area = self._view.rows.rows[index.row()], QRectF(option.rect).adjusted(4, 0, -4, 0)
        start, end = area.left() + area.width() * self.spans[hit]
        painter.fillRect(QRectF(area.left(), area.center().y() - 0.5, area.width(), 1), QColor(GREY))
        colour = QColor(BLUE if self.supporting[hit] else GREY)
        painter.fillRect(QRectF(start, area.center().y() - 4, max(end - start, 1), 8), colour)


class HitsPage(QueryPage):
    title, tip = "Hits", "The query's hits in its family, then its best in each other family."

    def __init__(self) -> None:
        self.view = TableView("supporting_hits")
        super().__init__(self.view)
        self._bars = SpanBars(self.view)
        self.view.setItemDelegateForColumn(SPAN_COLUMN, self._bars)

    def chosen(self, of: Hashable) -> int:
        rows = self.view.chosen_rows()
        return int(rows[0]) if len(rows) and self.shown == of else 0

    def show_found(self, analysis: Analysis, found: QueryReport) -> str:
        spans = np.array([alignment.span(0) for alignment in found.alignments]).reshape(-1, 2)
        self._bars.spans = (spans - [1, 0]) / max(len(found.sequence), 1)
        self._bars.supporting = (found.families == analysis.annotation.labels[found.query]) & (found.families != "")
        self.view.show_table(details.hits(found), refit=True)
        self.view.setColumnWidth(SPAN_COLUMN, SPAN_WIDTH)
        return f"{found.name}, {counted(len(found.sequence), 'residue')}. Double-click a hit for its alignment."


class PairPage(QueryPage):
    title, tip = "Pair", "The query aligned with the hit chosen under Hits, or with its best."

    def __init__(self, hits: HitsPage) -> None:
        self._text = named(QPlainTextEdit(readOnly=True), "pair")
        super().__init__(self._text)
        self._hits = hits
        self._text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)

    def key(self, analysis: Analysis, subject: int) -> Hashable:
        return analysis, subject, self._hits.chosen((analysis, subject)), self.width()

    def show_found(self, analysis: Analysis, found: QueryReport) -> str:
        if not found.alignments:
            self._text.clear()
            return f"{found.name} has no hit to be aligned with."
        hit = self._hits.chosen((analysis, found.query))
        fitting = self.width() // self._text.fontMetrics().horizontalAdvance("M") - ALIGNMENT_MARGINS
        self._text.setPlainText(alignment_text(found, hit, max(20, fitting // 10 * 10)))
        alignment = found.alignments[hit]
        return f"Score {alignment.score:,}; {alignment.matches:,} of {len(alignment.columns):,} columns identical."


class ChainPage(QueryPage):
    title, tip = "Chain", "The merge steps that brought the query into its family."

    def __init__(self) -> None:
        self.view = TableView("chain")
        super().__init__(self.view)

    def show_found(self, analysis: Analysis, found: QueryReport) -> str:
        self.view.show_table(tables.merges(analysis, found.chain), refit=True)
        return f"{found.name} took part in {counted(len(found.chain), 'merge step')} on the way to where it is."
