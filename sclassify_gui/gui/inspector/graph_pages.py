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
from sclassify_gui.report.explain.proteins import sample_proteins
from sclassify_gui.report.explain.tree import NONE, Node, merge_tree
from sclassify_gui.report.series import BLUE, GREY, ORANGE
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import counted


class GraphPlot(Plot):
    """Points joined by lines. A point is a query, a merge step, or neither: a library member."""

    def __init__(self, name: str, session: Session, line_opacity: int) -> None:
        super().__init__(name)
        self._session = session
        self._opacity = line_opacity
        self._segments = np.zeros(0, int)
        self._steps = np.zeros(0, int)
        self._tips = list[str]()
        self._lines = pg.PlotCurveItem(connect="pairs")
        self.points = pg.ScatterPlotItem(hoverable=True, tip=lambda x, y, data: plain_tip(self._tips[data]), pen=None)
        self.addItem(self._lines)
        self.addItem(self.points)
        self.points.sigClicked.connect(lambda _, points, __: self.choose(points[0].data()))
        session.selection_changed.connect(self._mark)
        self.apply_palette(QApplication.palette())

    def apply_palette(self, palette: QPalette) -> None:
        super().apply_palette(palette)
        self._lines.setPen(faint(palette.text().color(), self._opacity))

    def show_graph(
        self, positions: np.ndarray, lines: np.ndarray, segments: np.ndarray, steps: np.ndarray, tips: list[str]
    ) -> None:
        """Draw points at `positions` (points, 2), and `lines`, each given by the x and y of both its ends.

        `segments`, `steps` and `tips` have one entry for each point. NONE marks one that is not a query, or not a step.
        """
        self._segments = segments
        self._steps = steps
        self._tips = tips
        self._lines.setData(*lines.reshape(-1, 2).T)
        symbols = np.where((segments == NONE) & (steps == NONE), "s", "o").tolist()
        self.points.setData(pos=positions, data=list(range(len(positions))), symbol=symbols)
        self.autoRange(padding=0.06)
        self._mark()

    def choose(self, point: int) -> None:
        """Select the merge step or the query that a point stands for."""
        if results := self._session.results:
            annotation = results.analysis.annotation
            if self._steps[point] != NONE:
                self._session.select(Selection.of_step(annotation, int(self._steps[point]), self))
            elif self._segments[point] != NONE:
                self._session.select(Selection.of_segments(annotation, self._segments[[point]], self))

    @Slot()
    def _mark(self) -> None:
        """Colour the points: orange if selected, blue for other queries, and grey for the rest."""
        if not len(self._segments):
            return
        selection = self._session.selection
        is_selected_query = np.isin(self._segments, selection.segments) & (not selection.whole_families)
        is_selected = is_selected_query | (self._steps == selection.step)
        brushes = [pg.mkBrush(colour) for colour in (GREY, BLUE, ORANGE)]
        self.points.setBrush([brushes[kind] for kind in np.where(is_selected, 2, self._segments != NONE)])
        sizes = np.where(self._steps == NONE, 8, 6) + 4 * is_selected
        self.points.setSize(sizes * (0.7 if len(sizes) > 150 else 1))


class TreePage(Page):
    """A dendrogram of a family's merge steps."""

    title = "Tree"
    tip = "The family's merge steps. Click a fork to select its step."
    of_family = True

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
        """Label the leaves, but only if their names fit at the present zoom."""
        low, high = self.plot.viewRange()[1]
        fits = self.plot.getViewBox().height() >= 0.85 * self.fontMetrics().height() * (high - low)
        self.plot.getAxis("right").setTicks([list(enumerate(self._names)) if fits else []])

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> tuple[Node, int, int]:
        """Return the root of the tree, how many queries it shows, and how many the family has."""
        first = analysis.first_query
        segments = analysis.annotation.members(subject)
        shown = sample_proteins(analysis, first + segments, MOST_NODES) - first
        return merge_tree(analysis, subject, shown), len(shown), len(segments)

    def display(self, analysis: Analysis, found: tuple[Node, int, int]) -> str:
        root, shown_count, query_count = found
        nodes = list(root.walk())
        leaves = [node for node in nodes if not node.children]
        height = {leaf: float(number) for number, leaf in enumerate(leaves)}
        lines = []
        for node in reversed(nodes):
            if node.children:
                low = height[node.children[0]]
                high = height[node.children[-1]]
                height[node] = (low + high) / 2
                lines += [(node.score, low, node.score, high)]
                lines += [(node.score, height[child], child.score, height[child]) for child in node.children]
        tips = [node.name or (f"Step {node.step + 1}" if node.step != NONE else "Joined by hand") for node in nodes]
        segments, steps = np.array([(node.segment, node.step) for node in nodes]).T
        self._names = [self.fontMetrics().elidedText(leaf.name, Qt.TextElideMode.ElideMiddle, 135) for leaf in leaves]
        positions = np.array([(node.score, height[node]) for node in nodes])
        self.plot.show_graph(positions, np.array(lines), segments, steps, tips)
        self._name_leaves()
        return f"{sampling_note(shown_count, query_count)}Each fork stands at its step's score. The wheel zooms."


class NetworkPage(Page):
    """A family's similarity network."""

    title = "Network"
    tip = "Similar members lie close together."
    of_family = True

    def __init__(self, session: Session) -> None:
        self.plot = GraphPlot("network", session, line_opacity=60)
        super().__init__(self.plot)
        for side in ("left", "bottom"):
            self.plot.hideAxis(side)

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> Network:
        return network_of(analysis, subject, monitor)

    def display(self, analysis: Analysis, found: Network) -> str:
        segments = analysis.segments_of(found.members)
        self.plot.show_graph(
            found.positions, found.positions[found.edges], segments, np.full(len(segments), NONE), list(found.names)
        )
        return (
            f"{sampling_note(len(segments), found.family_size)}Discs are queries, squares library members. "
            f"Of {counted(found.pairs, 'pair')} with E < {analysis.network_cutoff:g}, "
            f"each member's best {EDGES_DRAWN_PER_NODE} are drawn."
        )
