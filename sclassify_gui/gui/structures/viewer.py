"""Two C-alpha traces that turn with the mouse or the arrow keys. It needs no OpenGL."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QWidget

from sclassify_gui.gui.widgets import named
from sclassify_gui.report.explain.superposition import Superposition
from sclassify_gui.report.series import BLUE, ORANGE

DEPTH_LAYERS = 12
LONGEST_BOND = 4.5  # angstroms; beyond it the chain is broken
RADIANS_PER_PIXEL = 0.01
PIXELS_PER_KEY = 12
CHAIN_COLOURS = (BLUE, ORANGE)
ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}


class Viewer(QWidget):
    """Draws a superposition, with the aligned parts of each chain thick."""

    def __init__(self) -> None:
        super().__init__()
        named(
            self, "superposition", "Drag, or use the arrow keys, to turn it. The wheel zooms. Thick parts are aligned."
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(200, 160)
        self.shown: Superposition | None = None
        self.rotation = np.eye(3)
        self._zoom = 1.0
        self._drag_position = QPointF()
        self._bonds = np.zeros((0, 2, 3))  # both ends of each, scaled into the unit sphere
        self._styles = np.zeros(0, int)  # per bond: twice its chain's number, plus 1 if it is aligned

    def show_pair(self, pair: Superposition | None) -> None:
        """Show a superposition, turned so that its two longest principal axes lie in the screen."""
        self.shown = pair
        self._zoom = 1.0
        if pair:
            bonds = []
            styles = []
            for chain, ca_coords in enumerate((pair.one, pair.other)):
                is_aligned = np.isin(np.arange(len(ca_coords)), pair.pairs[:, chain])
                is_bond = np.linalg.norm(np.diff(ca_coords, axis=0), axis=1) < LONGEST_BOND
                bonds.append(np.stack([ca_coords[:-1], ca_coords[1:]], axis=1)[is_bond])
                styles.append((2 * chain + (is_aligned[:-1] & is_aligned[1:]))[is_bond])
            atoms = np.concatenate([pair.one, pair.other])
            centre = (atoms.min(axis=0) + atoms.max(axis=0)) / 2
            radius = np.linalg.norm(atoms - centre, axis=1).max()
            self._bonds = (np.concatenate(bonds) - centre) / radius
            self._styles = np.concatenate(styles)
            self.rotation = np.linalg.svd(atoms - centre, full_matrices=False)[2]
            self.rotation[2] = np.cross(self.rotation[0], self.rotation[1])  # or it might be the mirror image
        self.update()

    def _turn_by(self, right: float, down: float) -> None:
        """Turn the structures as for a drag of so many pixels."""
        yaw = right * RADIANS_PER_PIXEL
        pitch = down * RADIANS_PER_PIXEL
        about_x = np.array([[1, 0, 0], [0, np.cos(pitch), -np.sin(pitch)], [0, np.sin(pitch), np.cos(pitch)]])
        about_y = np.array([[np.cos(yaw), 0, np.sin(yaw)], [0, 1, 0], [-np.sin(yaw), 0, np.cos(yaw)]])
        self.rotation = about_x @ about_y @ self.rotation
        self.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._drag_position = event.position()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved = event.position() - self._drag_position
        self._drag_position = event.position()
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
        """Return the size of the viewer on screen."""
        return self.size()

    def paint_figure(self, painter: QPainter) -> None:
        """Paint the two traces and their names."""
        background = self.palette().base().color()
        painter.fillRect(self.rect(), background)
        if self.shown:
            self._paint_bonds(painter, background)
            self._paint_legend(painter, self.shown.names)

    def _paint_bonds(self, painter: QPainter, background: QColor) -> None:
        """Paint the bonds from the back to the front, fading into the background with depth."""
        bonds = self._bonds @ self.rotation.T
        scale = 0.56 * self._zoom * min(self.width(), self.height())
        ends = (bonds[..., :2] * (scale, -scale) + (self.width() / 2, self.height() / 2)).reshape(-1, 4)
        depths = bonds[..., 2].mean(axis=1)
        layers = ((depths / 1.4 + 0.5) * DEPTH_LAYERS).astype(int).clip(0, DEPTH_LAYERS - 1)
        for layer, style in np.unique(np.stack([layers, self._styles], axis=1), axis=0).tolist():
            chain, is_aligned = divmod(style, 2)
            nearness = 0.3 + 0.7 * layer / (DEPTH_LAYERS - 1)
            colour = np.array(QColor(CHAIN_COLOURS[chain]).getRgbF())
            faded = nearness * colour + (1 - nearness) * np.array(background.getRgbF())
            width = 2 + 1.5 * nearness if is_aligned else 1.2
            painter.setPen(QPen(QColor.fromRgbF(*faded.clip(0, 1)), width, c=Qt.PenCapStyle.RoundCap))
            painter.drawLines([QLineF(*each) for each in ends[(layers == layer) & (self._styles == style)].tolist()])

    def _paint_legend(self, painter: QPainter, names: tuple[str, str]) -> None:
        height = self.fontMetrics().height()
        painter.setPen(self.palette().text().color())
        for line, (name, colour) in enumerate(zip(names, CHAIN_COLOURS, strict=True)):
            top = 4 + line * height
            painter.fillRect(QRect(6, top + height // 2 - 1, 14, 3), QColor(colour))
            painter.drawText(26, top + self.fontMetrics().ascent(), name)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_figure(painter)
