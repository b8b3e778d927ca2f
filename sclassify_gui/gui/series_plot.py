"""Plots of lines that have a key beside them on screen, and carry it inside when saved."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QLabel

from sclassify_gui.gui.plot import Plot
from sclassify_gui.gui.widgets import faint
from sclassify_gui.report.series import DASHED, DOTTED, SOLID, Series

AXIS_WIDTH = 52
KEY_COLUMNS = 3
STROKES = {SOLID: "━━", DASHED: "╍╍", DOTTED: "•••"}


class Key(QLabel):
    def show_series(self, series: Sequence[Series], values: list[str] | None = None, aside: str = "") -> None:
        main = [each for each in series if not each.thin]
        keys = (
            f'<b style="color: {each.colour}">{STROKES[each.dashes]}</b> {each.name} <b>{value}</b>'
            for each, value in zip(main, values or [""] * len(main), strict=True)
        )
        self.setText(" &nbsp; ".join([*keys, aside]))
        self.setToolTip("\n".join(f"{each.name}: {each.meaning}" for each in series))
        self.setMinimumWidth(1)


class SeriesPlot(Plot):
    def __init__(self, name: str, axis_title: str) -> None:
        super().__init__(name)
        self._axis_title, self._thin_lines, self._drawn = axis_title, "", list[pg.GraphicsObject]()
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.getAxis("left").setWidth(AXIS_WIDTH)
        self.showGrid(True, True, 0.15)

    def mark_shares(self, side: str, low: float, high: float) -> None:
        step = next(step for step in (0.1, 0.2, 0.5, 1, 2, 5, 10, 25) if 100 * (high - low) <= 6 * step)
        percents = np.arange(np.ceil(100 * low / step - 1e-9), 100 * high / step + 1e-9) * step
        self.getAxis(side).setTicks([[(each / 100, f"{each + 0:g}%") for each in percents]])

    def show_series(self, series: Sequence[Series]) -> None:
        self._thin_lines = next((f" (thin lines: {each.name.rpartition(', ')[2]})" for each in series if each.thin), "")
        while self._drawn:
            self.removeItem(self._drawn.pop())
        for each in series:
            if edges := [pg.PlotCurveItem(each.positions, edge) for edge in each.band()]:
                self._drawn.append(pg.FillBetweenItem(*edges, faint(each.colour)))
            pen = pg.mkPen(each.colour, width=1 if each.thin else 2, dash=each.dashes or None)
            line = pg.PlotDataItem(
                each.positions, each.values, pen=pen, antialias=True, name=each.name, connect="finite"
            )
            self._drawn.append(line)
        for item in self._drawn:
            self.addItem(item)

    def paint_figure(self, painter: QPainter) -> None:
        ink = QApplication.palette().text().color()
        lines = {line: pg.mkPen(line.opts["pen"]) for line in self.listDataItems() if line.name()}
        legend = pg.LegendItem(offset=(AXIS_WIDTH, 1), labelTextColor=ink, colCount=KEY_COLUMNS, frame=False)
        legend.setParentItem(self.getPlotItem())
        for line, pen in lines.items():
            bold = pg.mkPen(pen)
            bold.setWidthF(pen.widthF() * painter.device().devicePixelRatio())  # these pens ignore the image's scale
            line.setPen(bold)
            if pen.widthF() > 1:
                legend.addItem(line, line.name())
        self.setTitle(" ")  # room for the key
        self.setLabel("bottom", self._axis_title + self._thin_lines, color=ink.name())
        for layout in (self.getPlotItem().layout, legend.layout):
            layout.activate()
        super().paint_figure(painter)
        self.scene().removeItem(legend)
        self.setTitle(None)
        self.getAxis("bottom").showLabel(False)
        for line, pen in lines.items():
            line.setPen(pen)
