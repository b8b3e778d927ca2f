"""How the components and the consensus fare on the library's own members."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Slot
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QWidget

from sclassify_gui.data.consensus import COMPONENTS, METHODS, ConsensusEvaluation
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.gui.series_plot import SeriesPlot
from sclassify_gui.gui.widgets import STRETCH, choice_box, column, faint, named, row
from sclassify_gui.report.placements import rates
from sclassify_gui.report.series import BLUE, GREEN, GREY, ORANGE, VERMILION

MEASURES = {
    "right label": "Of the members whose category has another in view, those whose likeliest label is right.",
    "existing or new": "The members that are rightly said to have a category in view, or not.",
}
LEVEL_COLOURS = (BLUE, ORANGE, GREEN)
HIDDEN = ("Only the member itself is hidden.", "Its family is hidden.", "Its superfamily is hidden.")
BAR = 0.27


def _key(*entries: tuple[str, str, str]) -> QLabel:
    return QLabel(" &nbsp; ".join(f'<b style="color: {colour}">{mark}</b> {name}' for colour, mark, name in entries))


class Chart(QWidget):
    def __init__(self, name: str, controls: list[QComboBox], key: QLabel) -> None:
        super().__init__()
        self.plot = SeriesPlot(name, "")
        self._trials: ConsensusEvaluation | None = None
        self.plot.follow(QApplication.palette())
        self.setLayout(column(row(*controls, STRETCH, key), self.plot))
        for box in controls:
            box.currentIndexChanged.connect(self._refresh)

    def show_trials(self, trials: ConsensusEvaluation | None) -> None:
        self._trials = trials
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        self.plot.clear()
        if self._trials:
            self._draw(self._trials)

    def _draw(self, trials: ConsensusEvaluation) -> None:
        raise NotImplementedError


class MethodsChart(Chart):
    def __init__(self) -> None:
        self._measure = choice_box("measure", MEASURES)
        key = _key(*((colour, "■", level) for colour, level in zip(LEVEL_COLOURS, LEVELS, strict=True)))
        super().__init__("methods", [self._measure], key)
        small = self.font()
        small.setPointSizeF(0.85 * small.pointSizeF())
        names = [name.replace("paper's five", "paper's") for name in METHODS]
        self.plot.getAxis("bottom").setTicks([list(enumerate(names))])
        self.plot.getAxis("bottom").setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 9)], tickFont=small)
        self.plot.showGrid(False, True)
        self.plot.mark_shares("left", 0, 1)
        self.plot.setRange(xRange=(-0.5, len(METHODS) - 0.5), yRange=(0, 1.03), padding=0)

    def _draw(self, trials: ConsensusEvaluation) -> None:
        self.plot.addItem(
            pg.LinearRegionItem(
                (len(COMPONENTS) - 0.5, len(METHODS)), brush=faint(GREY), pen=pg.mkPen(None), movable=False
            )
        )
        for level, shares in enumerate(rates(trials)[1 - self._measure.currentIndex()]):
            places = np.arange(len(METHODS)) + (level - 1) * BAR
            bars = pg.BarGraphItem(
                x=places, height=np.nan_to_num(shares), width=0.9 * BAR, brush=LEVEL_COLOURS[level], pen=None
            )
            self.plot.addItem(bars)


class ScoresChart(Chart):
    def __init__(self) -> None:
        meanings = {component.name: component.meaning for component in COMPONENTS}
        self._axes = [choice_box(f"scores_{axis}", meanings) for axis in "xy"]
        self._level, self._query = choice_box("scores_level", dict(zip(LEVELS, HIDDEN, strict=True))), np.zeros(0)
        for box, name in zip(self._axes, ("tm", "profile"), strict=True):
            box.setCurrentText(name)
        key = _key((BLUE, "●", "existing"), (VERMILION, "✕", "new"), (GREEN, "★", "query"))
        super().__init__("scores", [*self._axes, self._level], named(key, "scores_key"))
        self.plot.setMouseEnabled(True, True)
        for side in ("bottom", "left"):
            self.plot.getAxis(side).enableAutoSIPrefix(False)

    def show_query(self, scores: np.ndarray) -> None:
        self._query = scores
        self._refresh()

    def _draw(self, trials: ConsensusEvaluation) -> None:
        level, axes = self._level.currentIndex(), [box.currentIndex() for box in self._axes]
        scores = trials.scores[:, level, axes]
        shown = trials.tested[:, level] & np.isfinite(scores).all(axis=1)
        for existing, colour, symbol in ((True, BLUE, "o"), (False, VERMILION, "x")):
            points = scores[shown & (trials.existing[:, level] == existing)]
            self.plot.addItem(pg.ScatterPlotItem(*points.T, symbol=symbol, size=6, pen=None, brush=faint(colour, 120)))
        if len(self._query) and np.isfinite(own := self._query[axes]).all():
            self.plot.addItem(pg.ScatterPlotItem(*own[:, None], symbol="star", size=20, brush=GREEN, pen="w"))
        for side, box in zip(("bottom", "left"), self._axes, strict=True):
            self.plot.setLabel(side, box.currentText())
        self.plot.autoRange()
