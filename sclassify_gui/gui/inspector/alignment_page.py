"""A family's multiple alignment, in colour. Only the visible part is painted."""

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
from sclassify_gui.report.explain.proteins import take_proteins
from sclassify_gui.report.series import BLUE, ORANGE
from sclassify_gui.runtime.monitor import Monitor

# Clustal's classes of residue. They are translucent, so that they suit either theme.
RESIDUE_CLASSES = {
    "AILMFWV": BLUE,
    "KR": "#e0402a",
    "DE": "#c048c0",
    "NQST": "#15b060",
    "C": "#f08080",
    "G": ORANGE,
    "P": "#d0c800",
    "HY": "#15b4b4",
}
COLOURS = np.zeros(256, np.uint32)  # RGB by ASCII code, and 0 for no colour
for _letters, _colour in RESIDUE_CLASSES.items():
    COLOURS[list(_letters.encode())] = QColor(_colour).rgb() & 0xFFFFFF
NAME_WIDTH = 110  # pixels
CONSENSUS_LINE = 2  # below the ruler and the conservation
HEADER_ROWS = CONSENSUS_LINE + 1  # these lines do not scroll


class AlignmentView(QAbstractScrollArea):
    """A scrolling alignment under a ruler, conservation bars and the consensus. A click selects a query."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        named(self, "alignment")
        self._session = session
        self._segments = np.zeros(0, int)
        self._letters = np.zeros((1, 0), np.uint8)  # ASCII (rows, columns); row 0 is the consensus
        self._names: list[str] = []
        self._conservation = np.zeros(0)
        self._font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        metrics = QFontMetricsF(self._font)
        letter_width = metrics.horizontalAdvance("M")
        self._cell = QSize(int(letter_width) + 3, int(metrics.height()) + 1)
        self._ascent = metrics.ascent()
        self._font.setLetterSpacing(self._font.SpacingType.AbsoluteSpacing, self._cell.width() - letter_width)
        session.selection_changed.connect(lambda: self.viewport().update())

    def show_alignment(self, alignment: MultipleAlignment, segments: np.ndarray) -> None:
        """Show an alignment. `segments` has one for each row, which is negative for a library member."""
        consensus, self._conservation = alignment.consensus
        self._letters = np.vstack([consensus, alignment.core]).astype(np.uint8)
        self._names = ["consensus", *alignment.proteins.ids]
        self._segments = np.append(-1, segments)
        self._fit_scroll_bars()
        self.viewport().update()

    def _visible_cells(self) -> tuple[int, int]:
        """Return how many whole rows and columns fit beside the header and the names."""
        size = self.viewport().size()
        return size.height() // self._cell.height() - HEADER_ROWS, (size.width() - NAME_WIDTH) // self._cell.width()

    def _fit_scroll_bars(self) -> None:
        bars = (self.verticalScrollBar(), self.horizontalScrollBar())
        totals = (len(self._letters) - 1, self._letters.shape[1])
        for bar, total, seen in zip(bars, totals, self._visible_cells(), strict=True):
            bar.setRange(0, max(total - seen, 0))
            bar.setPageStep(max(seen, 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_scroll_bars()

    def _paint(self, painter: QPainter, rows: np.ndarray, first: int, last: int) -> None:
        """Paint the header, and these rows of the columns from `first` up to `last`. The first row is the consensus."""
        letters = self._letters[rows, first:last]
        self._paint_colours(painter, letters)
        self._paint_ruler_and_conservation(painter, first, last)
        self._paint_names(painter, rows)
        self._paint_letters(painter, letters)

    def _top_of(self, line_number: int) -> int:
        """Return the y of a painted row, where the consensus is number 0."""
        return (CONSENSUS_LINE + line_number) * self._cell.height()

    def _paint_colours(self, painter: QPainter, letters: np.ndarray) -> None:
        """Colour each residue by its class, strongly where that is the consensus's class."""
        colours = COLOURS[letters]
        agrees = colours == colours[0]
        opacities = np.where(colours > 0, np.where(agrees, 150, 35), 0).astype(np.uint32)
        pixels = np.ascontiguousarray((colours | opacities << 24).repeat(self._cell.width(), axis=1))
        for line_number, line in enumerate(pixels):  # row by row, or a PDF reader would blur them together
            image = QImage(line.tobytes(), len(line), 1, QImage.Format.Format_ARGB32).copy()
            painter.drawImage(QRect(NAME_WIDTH, self._top_of(line_number), len(line), self._cell.height()), image)

    def _paint_ruler_and_conservation(self, painter: QPainter, first: int, last: int) -> None:
        width = self._cell.width()
        height = self._cell.height()
        palette = self.palette()
        painter.setPen(palette.text().color())
        painter.drawText(QPointF(2, height + self._ascent), "conservation")
        for column, share in enumerate(self._conservation[first:last]):
            left = NAME_WIDTH + column * width
            bar = QRectF(left, (CONSENSUS_LINE - share) * height, width - 1, share * height)
            painter.fillRect(bar, palette.placeholderText())
            position = first + column + 1
            if position % 10 == 0:
                label_area = QRect(left - 4 * width, 0, 5 * width, height)
                painter.drawText(label_area, Qt.AlignmentFlag.AlignRight, str(position))

    def _paint_names(self, painter: QPainter, rows: np.ndarray) -> None:
        palette = self.palette()
        selection = self._session.selection
        is_selected = np.isin(self._segments[rows], selection.segments) & (not selection.whole_families)
        for line_number, row in enumerate(rows):
            top = self._top_of(line_number)
            is_library_member = row > 0 and self._segments[row] < 0
            brush = palette.placeholderText() if is_library_member else palette.text()
            if is_selected[line_number]:
                painter.fillRect(0, top, NAME_WIDTH - 2, self._cell.height(), palette.highlight())
                brush = palette.highlightedText()
            painter.setPen(brush.color())
            name = self.fontMetrics().elidedText(self._names[row], Qt.TextElideMode.ElideMiddle, NAME_WIDTH - 6)
            painter.drawText(QPointF(2, top + self._ascent), name)

    def _paint_letters(self, painter: QPainter, letters: np.ndarray) -> None:
        painter.setFont(self._font)
        painter.setPen(self.palette().text().color())
        for line_number, line in enumerate(letters):
            baseline = self._top_of(line_number) + self._ascent
            painter.drawText(QPointF(NAME_WIDTH + 1, baseline), line.tobytes().decode())
        under_consensus = HEADER_ROWS * self._cell.height() - 1
        painter.drawLine(0, under_consensus, NAME_WIDTH + letters.shape[1] * self._cell.width(), under_consensus)

    def paintEvent(self, event: QPaintEvent) -> None:
        rows, columns = self._visible_cells()
        top = self.verticalScrollBar().value() + 1
        left = self.horizontalScrollBar().value()
        if self._letters.size:
            with QPainter(self.viewport()) as painter:
                shown = np.append(0, np.arange(top, min(top + rows + 1, len(self._letters))))
                self._paint(painter, shown, left, left + max(columns, 0) + 1)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        line_number = int(event.position().y()) // self._cell.height() - HEADER_ROWS
        row = 1 + line_number + self.verticalScrollBar().value()
        results = self._session.results
        if results and line_number >= 0 and row < len(self._segments) and self._segments[row] >= 0:
            self._session.select(Selection.of_segments(results.analysis.annotation, self._segments[[row]], self))

    def figure_size(self) -> QSize:
        """Return the size of the whole alignment."""
        rows, columns = self._letters.shape
        return QSize(NAME_WIDTH + columns * self._cell.width(), self._top_of(rows))

    def paint_figure(self, painter: QPainter) -> None:
        """Paint the whole alignment, and not just its visible part."""
        size = self.figure_size()
        painter.fillRect(0, 0, size.width(), size.height(), self.palette().base())
        painter.setFont(self.font())
        self._paint(painter, np.arange(len(self._letters)), 0, self._letters.shape[1])


class AlignmentPage(Page):
    """A family's multiple alignment, with its queries first."""

    title = "MSA"
    tip = "The family's multiple alignment, with consensus and conservation."
    of_family = True

    def __init__(self, session: Session) -> None:
        self.view = AlignmentView(session)
        super().__init__(self.view)

    def key(self, analysis: Analysis, subject: int) -> Hashable:
        """Return a key that stays the same while the family's members do, wherever the cutoff goes."""
        return (
            analysis.job.evidence,
            min(subject, analysis.annotation.known_families),
            np.stack(analysis.members.segments.where(analysis.members.family_of == subject)).tobytes(),
        )

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> tuple[MultipleAlignment, np.ndarray, int]:
        """Return the alignment, each row's segment, and the size of the whole family."""
        members, size = shown_members(analysis, subject)
        members = members[np.argsort(members < analysis.first_query, kind="stable")]
        return align_family(take_proteins(analysis, members), monitor), analysis.segments_of(members), size

    def display(self, analysis: Analysis, found: tuple[MultipleAlignment, np.ndarray, int]) -> str:
        alignment, segments, size = found
        self.view.show_alignment(alignment, segments)
        return (
            f"{sampling_note(len(segments), size)}Queries come first. Insertions are hidden here, and kept in exports."
        )
