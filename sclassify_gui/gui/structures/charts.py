"""Charts of how the components and the consensus do on the library's own members."""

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
LEVEL_TIPS = ("Only the member itself is hidden.", "Its family is hidden.", "Its superfamily is hidden.")
BAR_SPACING = 0.27


def _legend(*entries: tuple[str, str, str]) -> QLabel:
    """Return a legend with a (colour, symbol, name) for each entry."""
    return QLabel(" &nbsp; ".join(f'<b style="color: {colour}">{mark}</b> {name}' for colour, mark, name in entries))


class Chart(QWidget):
    """A plot of the consensus's evaluation, which is drawn again whenever one of its controls changes."""

    def __init__(self, name: str, controls: list[QComboBox], legend: QLabel) -> None:
        super().__init__()
        self.plot = SeriesPlot(name, "")
        self._evaluation: ConsensusEvaluation | None = None
        self.plot.apply_palette(QApplication.palette())
        self.setLayout(column(row(*controls, STRETCH, legend), self.plot))
        for box in controls:
            box.currentIndexChanged.connect(self._refresh)

    def show_evaluation(self, evaluation: ConsensusEvaluation | None) -> None:
        """Draw this evaluation, or nothing for None."""
        self._evaluation = evaluation
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        self.plot.clear()
        if self._evaluation:
            self._draw(self._evaluation)

    def _draw(self, evaluation: ConsensusEvaluation) -> None:
        raise NotImplementedError


class MethodsChart(Chart):
    """Bars for how often each component and each decider is right, at each level."""

    def __init__(self) -> None:
        self._measure = choice_box("measure", MEASURES)
        legend = _legend(*((colour, "■", level) for colour, level in zip(LEVEL_COLOURS, LEVELS, strict=True)))
        super().__init__("methods", [self._measure], legend)
        small = self.font()
        small.setPointSizeF(0.85 * small.pointSizeF())
        names = [name.replace("paper's five", "paper's") for name in METHODS]
        self.plot.getAxis("bottom").setTicks([list(enumerate(names))])
        self.plot.getAxis("bottom").setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 9)], tickFont=small)
        self.plot.showGrid(False, True)
        self.plot.set_percent_ticks("left", 0, 1)
        self.plot.setRange(xRange=(-0.5, len(METHODS) - 0.5), yRange=(0, 1.03), padding=0)

    def _draw(self, evaluation: ConsensusEvaluation) -> None:
        after_components = (len(COMPONENTS) - 0.5, len(METHODS))
        self.plot.addItem(pg.LinearRegionItem(after_components, brush=faint(GREY), pen=pg.mkPen(None), movable=False))
        recognition, labelling = rates(evaluation)
        for level, shares in enumerate((labelling, recognition)[self._measure.currentIndex()]):
            positions = np.arange(len(METHODS)) + (level - 1) * BAR_SPACING
            bars = pg.BarGraphItem(
                x=positions, height=np.nan_to_num(shares), width=0.9 * BAR_SPACING, brush=LEVEL_COLOURS[level], pen=None
            )
            self.plot.addItem(bars)


class ScoresChart(Chart):
    """One component's score against another's, for the tested members and the inspected query."""

    def __init__(self) -> None:
        meanings = {component.name: component.meaning for component in COMPONENTS}
        self._axes = [choice_box(f"scores_{axis}", meanings) for axis in "xy"]
        self._level = choice_box("scores_level", dict(zip(LEVELS, LEVEL_TIPS, strict=True)))
        self._query_scores = np.zeros(0)
        for box, name in zip(self._axes, ("tm", "profile"), strict=True):
            box.setCurrentText(name)
        legend = _legend((BLUE, "●", "existing"), (VERMILION, "✕", "new"), (GREEN, "★", "query"))
        super().__init__("scores", [*self._axes, self._level], named(legend, "scores_key"))
        self.plot.setMouseEnabled(True, True)
        for side in ("bottom", "left"):
            self.plot.getAxis(side).enableAutoSIPrefix(False)

    def show_query(self, scores: np.ndarray) -> None:
        """Mark a query, given its score by each component. An empty array marks none."""
        self._query_scores = scores
        self._refresh()

    def _draw(self, evaluation: ConsensusEvaluation) -> None:
        level = self._level.currentIndex()
        axes = [box.currentIndex() for box in self._axes]
        scores = evaluation.scores[:, level, axes]
        shown = evaluation.tested[:, level] & np.isfinite(scores).all(axis=1)
        for existing, colour, symbol in ((True, BLUE, "o"), (False, VERMILION, "x")):
            points = scores[shown & (evaluation.existing[:, level] == existing)]
            self.plot.addItem(pg.ScatterPlotItem(*points.T, symbol=symbol, size=6, pen=None, brush=faint(colour, 120)))
        if len(self._query_scores) and np.isfinite(query_point := self._query_scores[axes]).all():
            self.plot.addItem(pg.ScatterPlotItem(*query_point[:, None], symbol="star", size=20, brush=GREEN, pen="w"))
        for side, box in zip(("bottom", "left"), self._axes, strict=True):
            self.plot.setLabel(side, box.currentText())
        self.plot.autoRange()
