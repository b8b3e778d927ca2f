"""A plot against the e-value cutoff, with a line to drag."""

from collections.abc import Sequence

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QApplication

from sclassify_gui.gui.plot import Plot
from sclassify_gui.gui.widgets import faint
from sclassify_gui.model.curves import CUTOFFS, TOLERATED_MISCLASSIFICATION
from sclassify_gui.model.settings import cutoff_text
from sclassify_gui.report.series import TICKS, Series, cutoff_at, position_of

AXIS_WIDTH = 52


class CutoffPlot(Plot):
    dragged = Signal(float)
    hovered = Signal(object)  # a cutoff, or None

    def __init__(self, name: str, of_shares: bool) -> None:
        super().__init__(name)
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.setMinimumSize(300, 110 if of_shares else 70)
        ends = position_of(CUTOFFS[[0, -1]])
        self.setRange(xRange=ends, yRange=(0, 1), padding=0.05)
        self.getAxis("bottom").setTicks([[(float(position_of(tick)), cutoff_text(tick)) for tick in TICKS]])
        self.getAxis("left").setTicks([[(share / 100, f"{share}%") for share in range(0, 101, 25)] * of_shares])
        self.getAxis("left").setWidth(AXIS_WIDTH)
        self.showGrid(True, True, 0.15)
        self._drawn: list[pg.GraphicsObject] = []
        self._limit, self._pin = pg.InfiniteLine(TOLERATED_MISCLASSIFICATION, angle=0), pg.InfiniteLine()
        self._steady = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None))
        self.line = pg.InfiniteLine(movable=True, bounds=tuple(ends))
        self.line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.line.setZValue(10)
        if of_shares:
            self.line.addMarker("<|>", 0.5, 11)
        self._limit.setVisible(of_shares)
        for item in (self._steady, self._limit, self._pin, self.line):
            self.addItem(item)
        self.line.sigPositionChanged.connect(self._line_moved)
        self.scene().sigMouseClicked.connect(self._clicked)
        self.scene().sigMouseMoved.connect(self._moved)
        self.follow(QApplication.palette())

    def follow(self, palette: QPalette) -> None:
        super().follow(palette)
        self.line.setPen(palette.text().color(), width=2)
        self.line.setHoverPen(palette.highlight().color(), width=4)
        self._pin.setPen(palette.text().color(), style=Qt.PenStyle.DashLine)
        self._limit.setPen(palette.placeholderText().color(), style=Qt.PenStyle.DotLine)
        self._steady.setBrush(faint(palette.placeholderText().color()))

    def _position(self, point: QPointF) -> float | None:
        box = self.getViewBox()
        low, high = self.line.maxRange
        return min(max(box.mapSceneToView(point).x(), low), high) if box.sceneBoundingRect().contains(point) else None

    def _line_moved(self) -> None:
        self.dragged.emit(cutoff_at(self.line.value()))

    def _clicked(self, event: pg.GraphicsScene) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (position := self._position(event.scenePos())) is not None:
            self.line.setValue(position)

    def _moved(self, point: QPointF) -> None:
        position = None if self.line.moving else self._position(point)
        self.hovered.emit(None if position is None else cutoff_at(position))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)

    def show_marks(self, cutoff: float | None, pinned: float | None, steady: tuple[float, float] | None) -> None:
        for item, value in ((self.line, cutoff), (self._pin, pinned), (self._steady, steady)):
            item.setVisible(value is not None)
        if cutoff and not self.line.moving:
            with QSignalBlocker(self.line):
                self.line.setValue(float(position_of(cutoff)))
        self._pin.setValue(float(position_of(pinned or 1)))
        self._steady.setRegion(tuple(position_of(steady or (1, 1))))

    def count_up_to(self, most: int) -> None:
        self.setYRange(0, most, padding=0.15)
        self.getAxis("left").setTicks([[(0, "0"), (most, f"{most:,}" if most < 100_000 else f"{most // 1000:,}k")]])

    def show_series(self, series: Sequence[Series]) -> None:
        while self._drawn:
            self.removeItem(self._drawn.pop())
        positions = position_of(CUTOFFS)
        for each in series:
            if edges := [pg.PlotCurveItem(positions, edge) for edge in each.band()]:
                self._drawn.append(pg.FillBetweenItem(*edges, faint(each.colour)))
            pen = pg.mkPen(each.colour, width=2, dash=each.dashes or None)
            self._drawn.append(pg.PlotDataItem(positions, each.values, pen=pen, antialias=True, name=each.name))
        for item in self._drawn:
            self.addItem(item)

    def paint_figure(self, painter: QPainter) -> None:
        """On screen the key and the axis title stand outside the plot; a figure must carry its own."""
        ink = QApplication.palette().text().color()
        lines = {line: pg.mkPen(line.opts["pen"]) for line in self.listDataItems()}
        legend = pg.LegendItem(offset=(AXIS_WIDTH, 1), labelTextColor=ink, colCount=max(len(lines), 1), frame=False)
        legend.setParentItem(self.getPlotItem())
        for line, pen in lines.items():
            bold = pg.mkPen(pen)
            bold.setWidthF(pen.widthF() * painter.device().devicePixelRatio())  # these pens ignore the image's scale
            line.setPen(bold)
            legend.addItem(line, line.name())
        self.setTitle(" ")  # room for the key
        self.setLabel("bottom", "E-value cutoff", color=ink.name())
        for layout in (self.getPlotItem().layout, legend.layout):
            layout.activate()
        super().paint_figure(painter)
        self.scene().removeItem(legend)
        self.setTitle(None)
        self.getAxis("bottom").showLabel(False)
        for line, pen in lines.items():
            line.setPen(pen)
