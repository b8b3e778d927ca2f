"""A family's multiple alignment, in colour. Only what is in sight is painted."""

from collections.abc import Hashable

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontDatabase, QFontMetricsF, QImage, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea

from sclassify_gui.gui.inspector.page import Page, sampling_note
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import named
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.report.explain.alignment import MultipleAlignment, align_family
from sclassify_gui.report.explain.network import shown_members
from sclassify_gui.report.explain.proteins import gathered
from sclassify_gui.report.series import BLUE, ORANGE
from sclassify_gui.runtime.monitor import Monitor

# Clustal's classes of residue. They are translucent, so that they suit either theme.
CLASSES = {
    "AILMFWV": BLUE,
    "KR": "#e0402a",
    "DE": "#c048c0",
    "NQST": "#15b060",
    "C": "#f08080",
    "G": ORANGE,
    "P": "#d0c800",
    "HY": "#15b4b4",
}
COLOURS = np.zeros(256, np.uint32)
for _letters, _colour in CLASSES.items():
    COLOURS[list(_letters.encode())] = QColor(_colour).rgb() & 0xFFFFFF
NAME_WIDTH, HEADER_ROWS = 110, 3


class AlignmentView(QAbstractScrollArea):
    def __init__(self, session: Session) -> None:
        super().__init__()
        named(self, "alignment")
        self._session, self._queries = session, np.zeros(0, int)
        self._letters, self._names, self._conservation = np.zeros((1, 0), np.uint8), list[str](), np.zeros(0)
        self._font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        metrics = QFontMetricsF(self._font)
        self._cell, self._ascent = (
            QSize(int(metrics.horizontalAdvance("M")) + 3, int(metrics.height()) + 1),
            metrics.ascent(),
        )
        self._font.setLetterSpacing(
            self._font.SpacingType.AbsoluteSpacing, self._cell.width() - metrics.horizontalAdvance("M")
        )
        session.selection_changed.connect(lambda: self.viewport().update())

    def show_alignment(self, alignment: MultipleAlignment, queries: np.ndarray) -> None:
        consensus, self._conservation = alignment.consensus
        self._letters, self._names = (
            np.vstack([consensus, alignment.core]).astype(np.uint8),
            ["consensus", *alignment.proteins.ids],
        )
        self._queries = np.append(-1, queries)
        self._fit_bars()
        self.viewport().update()

    def _in_sight(self) -> tuple[int, int]:
        size = self.viewport().size()
        return size.height() // self._cell.height() - HEADER_ROWS, (size.width() - NAME_WIDTH) // self._cell.width()

    def _fit_bars(self) -> None:
        bars, totals = (
            (self.verticalScrollBar(), self.horizontalScrollBar()),
            (len(self._letters) - 1, self._letters.shape[1]),
        )
        for bar, total, seen in zip(bars, totals, self._in_sight(), strict=True):
            bar.setRange(0, max(total - seen, 0))
            bar.setPageStep(max(seen, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_bars()

    def _paint(self, painter: QPainter, rows: np.ndarray, first: int, last: int) -> None:
        """The ruler, the conservation, and then these rows of the letters."""
        width, height, palette, selection = (
            self._cell.width(),
            self._cell.height(),
            self.palette(),
            self._session.selection,
        )
        letters = self._letters[rows, first:last]
        agrees = COLOURS[letters] == COLOURS[letters[0]]
        pixels = COLOURS[letters] | np.where(COLOURS[letters] > 0, np.where(agrees, 150, 35), 0).astype(np.uint32) << 24
        pixels = np.ascontiguousarray(pixels.repeat(width, axis=1))
        for row, line in enumerate(pixels):  # row by row, or a PDF reader would blur them together
            image = QImage(line.tobytes(), len(line), 1, QImage.Format.Format_ARGB32).copy()
            painter.drawImage(QRect(NAME_WIDTH, (2 + row) * height, len(line), height), image)
        painter.setPen(palette.text().color())
        painter.drawText(QPointF(2, height + self._ascent), "conservation")
        for column, share in enumerate(self._conservation[first:last]):
            left = NAME_WIDTH + column * width
            painter.fillRect(QRectF(left, (2 - share) * height, width - 1, share * height), palette.placeholderText())
            if (first + column) % 10 == 9:
                painter.drawText(
                    QRect(left - 4 * width, 0, 5 * width, height), Qt.AlignmentFlag.AlignRight, str(first + column + 1)
                )
        chosen = np.isin(self._queries[rows], selection.queries) & (not selection.whole_families)
        for place, row in enumerate(rows):
            top = (2 + place) * height
            if chosen[place]:
                painter.fillRect(0, top, NAME_WIDTH - 2, height, palette.highlight())
            ink = (
                palette.highlightedText()
                if chosen[place]
                else palette.placeholderText()
                if row and self._queries[row] < 0
                else palette.text()
            )
            painter.setPen(ink.color())
            name = self.fontMetrics().elidedText(self._names[row], Qt.TextElideMode.ElideMiddle, NAME_WIDTH - 6)
            painter.drawText(QPointF(2, top + self._ascent), name)
        painter.setFont(self._font)
        painter.setPen(palette.text().color())
        for place, line in enumerate(letters):
            painter.drawText(QPointF(NAME_WIDTH + 1, (2 + place) * height + self._ascent), line.tobytes().decode())
        painter.drawLine(0, HEADER_ROWS * height - 1, NAME_WIDTH + letters.shape[1] * width, HEADER_ROWS * height - 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        (rows, columns), top, left = (
            self._in_sight(),
            self.verticalScrollBar().value() + 1,
            self.horizontalScrollBar().value(),
        )
        if self._letters.size:
            with QPainter(self.viewport()) as painter:
                shown = np.append(0, np.arange(top, min(top + rows + 1, len(self._letters))))
                self._paint(painter, shown, left, left + max(columns, 0) + 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        place = int(event.position().y()) // self._cell.height() - HEADER_ROWS
        row, results = 1 + place + self.verticalScrollBar().value(), self._session.results
        if results and place >= 0 and row < len(self._queries) and self._queries[row] >= 0:
            self._session.select(Selection.of_queries(results.analysis.annotation, self._queries[[row]], self))

    def figure_size(self) -> QSize:
        rows, columns = self._letters.shape
        return QSize(NAME_WIDTH + columns * self._cell.width(), (2 + rows) * self._cell.height())

    def paint_figure(self, painter: QPainter) -> None:
        size = self.figure_size()
        painter.fillRect(0, 0, size.width(), size.height(), self.palette().base())
        painter.setFont(self.font())
        self._paint(painter, np.arange(len(self._letters)), 0, self._letters.shape[1])


class AlignmentPage(Page):
    title, tip, of_family = "MSA", "The family's multiple alignment, with consensus and conservation.", True

    def __init__(self, session: Session) -> None:
        self.view = AlignmentView(session)
        super().__init__(self.view)

    def key(self, analysis: Analysis, subject: int) -> Hashable:
        """It stays while the members do, wherever the cutoff goes."""
        return (
            analysis.job.evidence,
            min(subject, analysis.annotation.known_families),
            analysis.annotation.members(subject).tobytes(),
        )

    def work_out(self, analysis: Analysis, subject: int, monitor: Monitor) -> tuple[MultipleAlignment, np.ndarray, int]:
        members, size = shown_members(analysis, subject)
        members = members[np.argsort(members < analysis.first_query, kind="stable")]
        return align_family(gathered(analysis, members), monitor), members - analysis.first_query, size

    def show_found(self, analysis: Analysis, found: tuple[MultipleAlignment, np.ndarray, int]) -> str:
        alignment, queries, size = found
        self.view.show_alignment(alignment, queries)
        return (
            f"{sampling_note(len(queries), size)}Queries come first. Insertions are hidden here, and kept in exports."
        )
