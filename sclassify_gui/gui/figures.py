"""Plots as PNG, SVG and PDF. pyqtgraph's own SVG exporter fails with current Qt, so Qt paints them."""

from typing import Protocol, runtime_checkable

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import QImage, QPageSize, QPaintDevice, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from sclassify_gui.runtime.problems import InputError

KINDS = "PNG (*.png);;SVG (*.svg);;PDF (*.pdf)"
DOTS_PER_INCH = 96
PNG_SCALE = 3
MOST_PIXELS = 30_000_000


@runtime_checkable
class Figure(Protocol):
    """Anything that can be saved as a picture."""

    def figure_size(self) -> QSize:
        """Return the size of the figure, in logical pixels."""

    def paint_figure(self, painter: QPainter) -> None:
        """Paint the whole figure, with its background."""


def _paint(figure: Figure, device: QPaintDevice) -> None:
    with QPainter(device) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        figure.paint_figure(painter)


def rendered(figure: Figure, suffix: str) -> bytes:
    """Return the content of a figure's file, in the format that the suffix names."""
    size = figure.figure_size()
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if suffix.lower() == ".png":
        scale = min(PNG_SCALE, (MOST_PIXELS / size.width() / size.height()) ** 0.5)
        image = QImage(size * scale, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(scale)
        _paint(figure, image)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    elif suffix.lower() == ".svg":
        drawing = QSvgGenerator()
        drawing.setOutputDevice(buffer)
        drawing.setResolution(DOTS_PER_INCH)
        drawing.setSize(size)
        drawing.setViewBox(QRect(0, 0, size.width(), size.height()))
        _paint(figure, drawing)
    elif suffix.lower() == ".pdf":
        document = QPdfWriter(buffer)
        document.setResolution(DOTS_PER_INCH)
        inches = QSizeF(size) / DOTS_PER_INCH
        document.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
        document.setPageMargins(QMarginsF())
        _paint(figure, document)
    else:
        raise InputError("A figure's file name must end in .png, .svg or .pdf.")
    return bytes(buffer.data().data())
