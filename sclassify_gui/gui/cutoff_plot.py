"""A plot against the e-value cutoff, with a line to drag."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QApplication

from sclassify_gui.gui.cutoff_box import cutoff_text
from sclassify_gui.model.curves import CUTOFFS, TOLERATED_MISCLASSIFICATION
from sclassify_gui.model.hits import LOOSEST_CUTOFF

TICKS = (10, 0.1, 1e-3, 1e-5, 1e-10, 1e-20, 1e-40, 1e-100)
BAND_OPACITY = 45
CONFIDENCE_95 = 1.96


class Series(NamedTuple):
    colour: str
    style: Qt.PenStyle
    values: np.ndarray
    errors: np.ndarray | None = None


def position_of(cutoff: ArrayLike) -> np.ndarray:
    """Even steps per decade near E = 1, where most is decided, and closer ones far out."""
    return np.arcsinh(-np.log10(cutoff) / 3)


def cutoff_at(position: float) -> float:
    return float(f"{10 ** (-3 * np.sinh(position)):.0e}")


class CutoffPlot(pg.PlotWidget):
    dragged = Signal(float)

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        self.setObjectName(name)
        self.setAccessibleName("Accuracy and mis-classification against the cutoff")
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setMinimumSize(340, 150)
        ends = position_of([LOOSEST_CUTOFF, CUTOFFS[-1]])
        self.setRange(xRange=ends, yRange=(0, 1), padding=0.045)
        self.getAxis("bottom").setTicks([[(float(position_of(tick)), cutoff_text(tick)) for tick in TICKS]])
        self.getAxis("left").setTicks([[(share / 100, f"{share}%") for share in range(0, 101, 25)]])
        self.showGrid(True, True, 0.15)
        self._drawn: list[pg.GraphicsObject] = []
        self._limit = pg.InfiniteLine(TOLERATED_MISCLASSIFICATION, angle=0)
        self.line = pg.InfiniteLine(movable=True, bounds=tuple(ends))
        self.line.addMarker("<|>", 0.5, 11)
        self.line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.line.setZValue(10)
        self.addItem(self._limit)
        self.addItem(self.line)
        self.line.sigPositionChanged.connect(self._line_moved)
        self.scene().sigMouseClicked.connect(self._clicked)
        self._follow_palette()

    def _follow_palette(self) -> None:
        palette = QApplication.palette()
        ink = palette.text().color()
        self.setBackground(palette.base().color())
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(ink)
            self.getAxis(side).setTextPen(ink)
        self.setLabel("bottom", "E-value cutoff", color=ink.name())
        self.line.setPen(ink, width=2)
        self.line.setHoverPen(palette.highlight().color(), width=4)
        self._limit.setPen(palette.placeholderText().color(), style=Qt.PenStyle.DotLine)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "line" in vars(self):
            self._follow_palette()

    def _line_moved(self) -> None:
        self.dragged.emit(cutoff_at(self.line.value()))

    def _clicked(self, event: pg.GraphicsScene) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.getViewBox().sceneBoundingRect().contains(
            event.scenePos()
        ):
            self.line.setValue(self.getViewBox().mapSceneToView(event.scenePos()).x())

    def show_cutoff(self, cutoff: float | None) -> None:
        self.line.setVisible(cutoff is not None)
        if cutoff is not None and not self.line.moving:
            with QSignalBlocker(self.line):
                self.line.setValue(float(position_of(cutoff)))

    def show_series(self, series: Sequence[Series]) -> None:
        while self._drawn:
            self.removeItem(self._drawn.pop())
        positions = position_of(CUTOFFS)
        for colour, style, values, errors in series:
            if np.isnan(values).all():
                continue
            if errors is not None:
                edges = (np.clip(values + side * CONFIDENCE_95 * errors, 0, 1) for side in (-1, 1))
                shade = QColor(colour)
                shade.setAlpha(BAND_OPACITY)
                self._drawn.append(pg.FillBetweenItem(*(pg.PlotCurveItem(positions, edge) for edge in edges), shade))
            pen = pg.mkPen(colour, width=2, style=style)
            self._drawn.append(pg.PlotDataItem(positions, values, pen=pen, antialias=True))
        for item in self._drawn:
            self.addItem(item)
