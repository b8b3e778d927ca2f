"""Two C-alpha traces that turn with the mouse or the arrow keys. It needs no OpenGL."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from sclassify_gui.gui.widgets import named
from sclassify_gui.report.explain.superposition import Superposition
from sclassify_gui.report.series import BLUE, ORANGE

LAYERS = 12
LONGEST_BOND = 4.5  # angstroms; beyond it the chain is broken
RADIANS_PER_PIXEL, PIXELS_PER_KEY = 0.01, 12
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class Viewer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        named(
            self, "superposition", "Drag, or use the arrow keys, to turn it. The wheel zooms. Thick parts are aligned."
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(200, 160)
        self.shown: Superposition | None = None
        self.turn, self._zoom, self._held = np.eye(3), 1.0, QPointF()
        self._bonds, self._styles = np.zeros((0, 2, 3)), np.zeros(0, int)

    def show_pair(self, pair: Superposition | None) -> None:
        self.shown, self._zoom = pair, 1.0
        if pair:
            bonds, styles = [], []
            for side, places in enumerate((pair.one, pair.other)):
                aligned = np.isin(np.arange(len(places)), pair.pairs[:, side])
                whole = np.linalg.norm(np.diff(places, axis=0), axis=1) < LONGEST_BOND
                bonds.append(np.stack([places[:-1], places[1:]], axis=1)[whole])
                styles.append((2 * side + (aligned[:-1] & aligned[1:]))[whole])
            everything = np.concatenate([pair.one, pair.other])
            centre = (everything.min(axis=0) + everything.max(axis=0)) / 2
            self._bonds = (np.concatenate(bonds) - centre) / np.linalg.norm(everything - centre, axis=1).max()
            self._styles, self.turn = np.concatenate(styles), np.linalg.svd(everything - centre, full_matrices=False)[2]
            self.turn[2] = np.cross(self.turn[0], self.turn[1])  # or it might be the mirror image
        self.update()

    def _turn_by(self, right: float, down: float) -> None:
        (a, b), (c, d) = ((np.cos(angle), np.sin(angle)) for angle in np.array([right, down]) * RADIANS_PER_PIXEL)
        self.turn = (
            np.array([[1, 0, 0], [0, c, -d], [0, d, c]]) @ np.array([[a, 0, b], [0, 1, 0], [-b, 0, a]]) @ self.turn
        )
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._held = event.position() - self._held, event.position()
        self._turn_by(moved.x(), moved.y())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := ARROWS.get(Qt.Key(event.key())):
            self._turn_by(PIXELS_PER_KEY * step[0], PIXELS_PER_KEY * step[1])
        else:
            super().keyPressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._zoom = float(np.clip(self._zoom * 1.001 ** event.angleDelta().y(), 0.3, 8))
        self.update()

    def figure_size(self) -> QSize:
        return self.size()

    def paint_figure(self, painter: QPainter) -> None:
        """From the back to the front, fading with depth."""
        ground = self.palette().base().color()
        painter.fillRect(self.rect(), ground)
        if not self.shown:
            return
        bonds, reach = self._bonds @ self.turn.T, 0.56 * self._zoom * min(self.width(), self.height())
        ends = (bonds[..., :2] * (reach, -reach) + (self.width() / 2, self.height() / 2)).reshape(-1, 4)
        layers = ((bonds[..., 2].mean(axis=1) / 1.4 + 0.5) * LAYERS).astype(int).clip(0, LAYERS - 1)
        for layer, style in np.unique(np.stack([layers, self._styles], axis=1), axis=0).tolist():
            ink, nearness = np.array(QColor((BLUE, ORANGE)[style // 2]).getRgbF()), 0.3 + 0.7 * layer / (LAYERS - 1)
            shade = QColor.fromRgbF(*(nearness * ink + (1 - nearness) * np.array(ground.getRgbF())).clip(0, 1))
            painter.setPen(QPen(shade, (1.2, 2 + 1.5 * nearness)[style % 2], c=Qt.PenCapStyle.RoundCap))
            painter.drawLines([QLineF(*each) for each in ends[(layers == layer) & (self._styles == style)].tolist()])
        for line, (name, colour) in enumerate(zip(self.shown.names, (BLUE, ORANGE), strict=True)):
            height = self.fontMetrics().height()
            painter.fillRect(QRect(6, 4 + line * height + height // 2 - 1, 14, 3), QColor(colour))
            painter.setPen(self.palette().text().color())
            painter.drawText(26, 4 + line * height + self.fontMetrics().ascent(), name)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_figure(painter)
