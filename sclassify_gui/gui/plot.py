"""What all plots share: the theme's colours, and being saved as a figure."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QRectF, QSize
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QApplication

from sclassify_gui.gui.widgets import named


class Plot(pg.PlotWidget):
    def __init__(self, name: str) -> None:
        super().__init__(enableMenu=False)
        named(self, name)
        self.hideButtons()

    def follow(self, palette: QPalette) -> None:
        """Subclasses call this once they are built."""
        self._themed = True
        self.setBackground(palette.base().color())
        for side in ("left", "right", "bottom"):
            self.getAxis(side).setPen(palette.text().color())
            self.getAxis(side).setTextPen(palette.text().color())

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and "_themed" in vars(self):
            self.follow(QApplication.palette())

    def figure_size(self) -> QSize:
        return QSize(self.viewport().size())

    def paint_figure(self, painter: QPainter) -> None:
        area = QRectF(self.viewport().rect())
        painter.fillRect(area, self.backgroundBrush())
        self.scene().render(painter, area, self.mapToScene(self.viewport().rect()).boundingRect())
