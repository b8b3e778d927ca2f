"""What all plots share: the theme's colours, and being saved as a figure."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QApplication

from sclassify_gui.gui.widgets import named


class Plot(pg.PlotWidget):
    """A pyqtgraph plot that follows the theme and is a Figure."""

    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        named(self, name)
        self.hideButtons()

    def apply_palette(self, palette: QPalette) -> None:
        """Take the colours from a palette. Call this once the plot is built; later changes of theme call it again."""
        self._themed = True
        self.setBackground(palette.base().color())
        for side in ("left", "right", "bottom"):
            self.getAxis(side).setPen(palette.text().color())
            self.getAxis(side).setTextPen(palette.text().color())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_themed" in vars(self):
            self.apply_palette(QApplication.palette())

    def figure_size(self) -> QSize:
        """Return the size of the plot on screen."""
        return QSize(self.viewport().size())

    def paint_figure(self, painter: QPainter) -> None:
        """Paint the plot as it is on screen."""
        area = QRectF(self.viewport().rect())
        painter.fillRect(area, self.backgroundBrush())
        self.scene().render(painter, area, self.mapToScene(self.viewport().rect()).boundingRect())
