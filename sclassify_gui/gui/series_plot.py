"""Plots of lines that have a legend beside them on screen, and carry it inside when saved."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication, QLabel

from sclassify_gui.gui.plot import Plot
from sclassify_gui.gui.widgets import faint
from sclassify_gui.report.series import DASHED, DOTTED, SOLID, Series

AXIS_WIDTH = 52
LEGEND_COLUMNS = 3
STROKES = {SOLID: "━━", DASHED: "╍╍", DOTTED: "•••"}


class Legend(QLabel):
    """A legend in one line of text, with the meaning of each series in its tooltip."""

    def show_series(self, series: Sequence[Series], values: list[str] | None = None, aside: str = "") -> None:
        """Name the series that are not thin, each with its value if there are any, and end with `aside`."""
        main = [each for each in series if not each.thin]
        entries = (
            f'<b style="color: {each.colour}">{STROKES[each.dashes]}</b> {each.name} <b>{value}</b>'
            for each, value in zip(main, values or [""] * len(main), strict=True)
        )
        self.setText(" &nbsp; ".join([*entries, aside]))
        self.setToolTip("\n".join(f"{each.name}: {each.meaning}" for each in series))
        self.setMinimumWidth(1)


class SeriesPlot(Plot):
    """A plot of Series, each a line with an optional error band."""

    def __init__(self, name: str, axis_title: str) -> None:
        super().__init__(name)
        self._axis_title = axis_title
        self._thin_line_caption = ""
        self._drawn = list[pg.GraphicsObject]()
        self.setAntialiasing(True)
        self.setMouseEnabled(False, False)
        self.getAxis("left").setWidth(AXIS_WIDTH)
        self.showGrid(True, True, 0.15)

    def set_percent_ticks(self, side: str, low: float, high: float) -> None:
        """Label an axis in round percentages from `low` to `high`, which are fractions. A reversed range has none."""
        step = next(step for step in (0.1, 0.2, 0.5, 1, 2, 5, 10, 25) if 100 * (high - low) <= 6 * step)
        percents = np.arange(np.ceil(100 * low / step - 1e-9), 100 * high / step + 1e-9) * step
        self.getAxis(side).setTicks([[(each / 100, f"{each + 0:g}%") for each in percents]])  # + 0 turns -0 into 0

    def show_series(self, series: Sequence[Series]) -> None:
        """Draw these series in place of the earlier ones."""
        self._thin_line_caption = next(
            (f" (thin lines: {each.name.rpartition(', ')[2]})" for each in series if each.thin), ""
        )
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
        """Paint the plot with a legend and an axis title, which are removed again afterwards."""
        text_colour = QApplication.palette().text().color()
        lines = {line: pg.mkPen(line.opts["pen"]) for line in self.listDataItems() if line.name()}
        legend = pg.LegendItem(offset=(AXIS_WIDTH, 1), labelTextColor=text_colour, colCount=LEGEND_COLUMNS, frame=False)
        legend.setParentItem(self.getPlotItem())
        for line, pen in lines.items():
            bold = pg.mkPen(pen)
            bold.setWidthF(pen.widthF() * painter.device().devicePixelRatio())  # these pens ignore the image's scale
            line.setPen(bold)
            if pen.widthF() > 1:
                legend.addItem(line, line.name())
        self.setTitle(" ")  # makes space for the legend
        self.setLabel("bottom", self._axis_title + self._thin_line_caption, color=text_colour.name())
        for layout in (self.getPlotItem().layout, legend.layout):
            layout.activate()
        super().paint_figure(painter)
        self.scene().removeItem(legend)
        self.setTitle(None)
        self.getAxis("bottom").showLabel(False)
        for line, pen in lines.items():
            line.setPen(pen)
