"""A family's merge tree and its similarity network. A click in either selects."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication

from sclassify_gui.gui.inspector.page import Page, sampling_note
from sclassify_gui.gui.plot import Plot
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import faint, plain_tip
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.report.explain.network import EDGES_DRAWN_PER_NODE, MOST_NODES, Network, network_of
from sclassify_gui.report.explain.proteins import sampled
from sclassify_gui.report.explain.tree import NONE, Node, merge_tree
from sclassify_gui.report.series import BLUE, GREY, ORANGE
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import counted


class GraphPlot(Plot):
    """Points joined by lines. A point is a query, a merge step, or neither: a library member."""

    def __init__(self, name: str, session: Session, line_opacity: int) -> None:
        super().__init__(name)
        self._session, self._opacity = session, line_opacity
        self._queries, self._steps, self._tips = np.zeros(0, int), np.zeros(0, int), list[str]()
        self._lines = pg.PlotCurveItem(connect="pairs")
        self.points = pg.ScatterPlotItem(hoverable=True, tip=lambda x, y, data: plain_tip(self._tips[data]), pen=None)
        self.addItem(self._lines)
        self.addItem(self.points)
        self.points.sigClicked.connect(lambda _, points, __: self.choose(points[0].data()))
        session.selection_changed.connect(self._mark)
        self.follow(QApplication.palette())

    def follow(self, palette: QPalette) -> None:
        super().follow(palette)
        self._lines.setPen(faint(palette.text().color(), self._opacity))

    def show_graph(
        self, positions: np.ndarray, lines: np.ndarray, queries: np.ndarray, steps: np.ndarray, tips: list[str]
    ) -> None:
        self._queries, self._steps, self._tips = queries, steps, tips
        self._lines.setData(*lines.reshape(-1, 2).T)
        symbols = np.where((queries == NONE) & (steps == NONE), "s", "o").tolist()
        self.points.setData(pos=positions, data=list(range(len(positions))), symbol=symbols)
        self.autoRange(padding=0.06)
        self._mark()

    def choose(self, point: int) -> None:
        if results := self._session.results:
            result = results.analysis.annotation
            if self._steps[point] != NONE:
                self._session.select(Selection.of_step(result, int(self._steps[point]), self))
            elif self._queries[point] != NONE:
                self._session.select(Selection.of_queries(result, self._queries[[point]], self))

    @Slot()
    def _mark(self) -> None:
        selection = self._session.selection
        if len(self._queries):
            chosen = (np.isin(self._queries, selection.queries) & (not selection.whole_families)) | (
                self._steps == selection.step
            )
            brushes = [pg.mkBrush(colour) for colour in (GREY, BLUE, ORANGE)]
            self.points.setBrush([brushes[kind] for kind in np.where(chosen, 2, self._queries != NONE)])
            self.points.setSize((np.where(self._steps == NONE, 8, 6) + 4 * chosen) * (0.7 if len(chosen) > 150 else 1))


class TreePage(Page):
    title, tip, of_family = "Tree", "The family's merge steps. Click a fork to select its step.", True

    def __init__(self, session: Session) -> None:
        self.plot = GraphPlot("tree", session, line_opacity=170)
        super().__init__(self.plot)
        self.plot.invertY(True)
        self.plot.setMouseEnabled(False, True)
        self.plot.hideAxis("left")
        self.plot.showAxis("right")
        self.plot.getAxis("right").setWidth(150)
        self.plot.getAxis("bottom").enableAutoSIPrefix(False)
        self._names: list[str] = []
        self.plot.getViewBox().sigYRangeChanged.connect(self._name_leaves)
        self.plot.getViewBox().sigResized.connect(self._name_leaves)

    def _name_leaves(self, *_: Any) -> None:
        """Only when they fit; the wheel zooms in."""
        low, high = self.plot.viewRange()[1]
        fits = self.plot.getViewBox().height() >= 0.85 * self.fontMetrics().height() * (high - low)
        self.plot.getAxis("right").setTicks([list(enumerate(self._names)) if fits else []])

    def work_out(self, analysis: Analysis, subject: int, monitor: Monitor) -> tuple[Node, int, int]:
        first, queries = analysis.first_query, analysis.annotation.members(subject)
        shown = sampled(analysis, first + queries, MOST_NODES) - first
        return merge_tree(analysis, subject, shown), len(shown), len(queries)

    def show_found(self, analysis: Analysis, found: tuple[Node, int, int]) -> str:
        nodes = list(found[0].walk())
        leaves = [node for node in nodes if not node.children]
        height, lines = {leaf: float(number) for number, leaf in enumerate(leaves)}, []
        for node in reversed(nodes):
            if node.children:
                low, high = height[node.children[0]], height[node.children[-1]]
                height[node] = (low + high) / 2
                lines += [(node.score, low, node.score, high)]
                lines += [(node.score, height[child], child.score, height[child]) for child in node.children]
        tips = [node.name or (f"Step {node.step + 1}" if node.step != NONE else "Joined by hand") for node in nodes]
        queries, steps = np.array([(node.query, node.step) for node in nodes]).T
        self._names = [self.fontMetrics().elidedText(leaf.name, Qt.TextElideMode.ElideMiddle, 135) for leaf in leaves]
        self.plot.show_graph(
            np.array([(node.score, height[node]) for node in nodes]), np.array(lines), queries, steps, tips
        )
        self._name_leaves()
        return f"{sampling_note(*found[1:])}Each fork stands at its step's score. The wheel zooms."


class NetworkPage(Page):
    title, tip, of_family = "Network", "Similar members lie close together.", True

    def __init__(self, session: Session) -> None:
        self.plot = GraphPlot("network", session, line_opacity=60)
        super().__init__(self.plot)
        for side in ("left", "bottom"):
            self.plot.hideAxis(side)

    def work_out(self, analysis: Analysis, subject: int, monitor: Monitor) -> Network:
        return network_of(analysis, subject, monitor)

    def show_found(self, analysis: Analysis, found: Network) -> str:
        queries = np.maximum(found.members - analysis.first_query, NONE)
        self.plot.show_graph(
            found.positions, found.positions[found.edges], queries, np.full(len(queries), NONE), list(found.names)
        )
        return (
            f"{sampling_note(len(queries), found.family_size)}Discs are queries, squares library members. "
            f"Of {counted(found.pairs, 'pair')} with E < {analysis.network_cutoff:g}, "
            f"each member's best {EDGES_DRAWN_PER_NODE} are drawn."
        )
