"""Plots with a line to drag: the e-value cutoff, or the tolerated mis-classification."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication

from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.settings import cutoff_text
from sclassify_gui.gui.series_plot import SeriesPlot
from sclassify_gui.gui.widgets import faint
from sclassify_gui.report.series import TICKS, Series, cutoff_at, position_of, tradeoff_axis_ranges


class DraggablePlot(SeriesPlot):
    """A plot with a vertical line, which the user drags or moves with a click."""

    dragged = Signal(float)
    hovered = Signal(object)  # a value, or None

    def __init__(self, name: str, axis_title: str, with_handle: bool) -> None:
        super().__init__(name, axis_title)
        self.line = pg.InfiniteLine(movable=True)
        self.line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.line.setZValue(10)
        if with_handle:
            self.line.addMarker("<|>", 0.5, 11)
        self.addItem(self.line)
        self.line.sigPositionChanged.connect(self._line_moved)
        self.scene().sigMouseClicked.connect(self._clicked)
        self.scene().sigMouseMoved.connect(self._moved)

    def value_at(self, position: float) -> float:
        """Return the value that a position on the x axis stands for."""
        raise NotImplementedError

    def apply_palette(self, palette: QPalette) -> None:
        super().apply_palette(palette)
        self.line.setPen(palette.text().color(), width=2)
        self.line.setHoverPen(palette.highlight().color(), width=4)

    def _position_under(self, point: QPointF) -> float | None:
        """Return the x position under a point of the scene, within the line's bounds, or None outside the plot."""
        box = self.getViewBox()
        low, high = self.line.maxRange
        return min(max(box.mapSceneToView(point).x(), low), high) if box.sceneBoundingRect().contains(point) else None

    def _line_moved(self) -> None:
        self.dragged.emit(self.value_at(self.line.value()))

    def _clicked(self, event: pg.GraphicsScene) -> None:
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (position := self._position_under(event.scenePos())) is not None
        ):
            self.line.setValue(position)

    def _moved(self, point: QPointF) -> None:
        position = None if self.line.moving else self._position_under(point)
        self.hovered.emit(None if position is None else self.value_at(position))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)

    def place_line(self, position: float | None, bounds: tuple[float, float]) -> None:
        """Move the line without a signal, unless the user is dragging it. None hides it."""
        self.line.setVisible(position is not None)
        if not self.line.moving:
            with QSignalBlocker(self.line):
                self.line.setBounds(bounds)
                self.line.setValue(position or 0)


class CutoffPlot(DraggablePlot):
    """Rates, or counts of queries, against the e-value cutoff."""

    def __init__(self, name: str, of_shares: bool) -> None:
        super().__init__(name, "E-value cutoff", with_handle=of_shares)
        self.setMinimumSize(300, 110 if of_shares else 70)
        self._ends = tuple(position_of(CUTOFFS[[0, -1]]))
        self.setRange(xRange=self._ends, yRange=(0, 1), padding=0.05)
        self.getAxis("bottom").setTicks([[(float(position_of(tick)), cutoff_text(tick)) for tick in TICKS]])
        self.set_percent_ticks("left", 0, 1 if of_shares else -1)
        self.tolerance_line = pg.InfiniteLine(angle=0)
        self._pin = pg.InfiniteLine()
        self._steady = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self.tolerance_line.setVisible(of_shares)
        for item in (self._steady, self.tolerance_line, self._pin):
            self.addItem(item)
        self.apply_palette(QApplication.palette())

    def value_at(self, position: float) -> float:
        return cutoff_at(position)

    def apply_palette(self, palette: QPalette) -> None:
        super().apply_palette(palette)
        self._pin.setPen(palette.text().color(), style=Qt.PenStyle.DashLine)
        self.tolerance_line.setPen(palette.placeholderText().color(), style=Qt.PenStyle.DotLine)
        self._steady.setBrush(faint(palette.placeholderText().color()))

    def show_marks(self, cutoff: float | None, pinned: float | None, steady: tuple[float, float] | None) -> None:
        """Mark the cutoff in use, the pinned one, and the range in which the selected family stays the same."""
        for item, value in ((self._pin, pinned), (self._steady, steady)):
            item.setVisible(value is not None)
        self.place_line(float(position_of(cutoff)) if cutoff else None, self._ends)
        self._pin.setValue(float(position_of(pinned or 1)))
        self._steady.setRegion(tuple(position_of(steady or (1, 1))))

    def set_largest_count(self, most: int) -> None:
        """Scale the y axis for counts from 0 to `most`."""
        self.setYRange(0, most, padding=0.15)
        self.getAxis("left").setTicks([[(0, "0"), (most, f"{most:,}" if most < 100_000 else f"{most // 1000:,}k")]])


class TradeoffPlot(DraggablePlot):
    """Accuracy against mis-classification. A dot marks where the thresholds in use stand."""

    def __init__(self) -> None:
        super().__init__("tradeoff", "Mis-classification", with_handle=True)
        self.setMinimumSize(300, 110)
        self._dot = pg.ScatterPlotItem(size=10)
        self._dot.setZValue(11)
        self.addItem(self._dot)
        self.apply_palette(QApplication.palette())

    def value_at(self, position: float) -> float:
        return round(position, 3)

    def apply_palette(self, palette: QPalette) -> None:
        super().apply_palette(palette)
        self._dot.setPen(palette.base().color())
        self._dot.setBrush(palette.text().color())

    def show_tradeoffs(
        self, series: Sequence[Series], tolerated: float, operating_point: tuple[float, float] | None
    ) -> None:
        """Draw each rule's trade-off, the line at the tolerated rate, and the dot at (accuracy, mis-classification)."""
        self.show_series(series)
        accuracy, misclassification = operating_point or (np.nan, np.nan)
        if np.isnan([accuracy, misclassification]).any():
            self._dot.setData([], [])
        else:
            self._dot.setData([misclassification], [accuracy])
        if not self.line.moving:  # the axes must not slide under the pointer
            right, low, high = tradeoff_axis_ranges(series, max(tolerated, np.nan_to_num(misclassification)))
            self.setRange(xRange=(0, right), yRange=(low, high), padding=0.05)
            self.set_percent_ticks("bottom", 0, right)
            self.set_percent_ticks("left", low, high)
            self.place_line(tolerated if series else None, (0, right))
