"""The middle of the window: the workbench for sequences and the one for structures."""

from PySide6.QtWidgets import QStackedWidget

from sclassify_gui.gui.curves_panel import CurvesPanel
from sclassify_gui.gui.figures import Figure
from sclassify_gui.gui.inputs_panel import InputsPanel
from sclassify_gui.gui.inspector.panel import Inspector
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.results_panel import MergesPanel, ResultsPanel
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.settings_panel import SettingsPanel
from sclassify_gui.gui.structures.page import StructuresPage
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import ACROSS, DOWN, column, holding, split


class Workbenches(QStackedWidget):
    """Shows the workbench that the session asks for, and tells the menus which table and figure are in view."""

    def __init__(self, session: Session, loader: Loader, structure_work: StructureWork) -> None:
        super().__init__()
        self._session = session
        self.structures = StructuresPage(session, structure_work)
        self.curves = CurvesPanel(session)
        self.results = ResultsPanel(session)
        self.inspector = Inspector(session)

        side = holding(column(InputsPanel(session, loader), SettingsPanel(session)))
        top = split("top", ACROSS, {self.curves: 540, MergesPanel(session): 560})
        bottom = split("bottom", ACROSS, {self.results: 505, self.inspector: 595})
        main = split("main", DOWN, {top: 335, bottom: 305})
        sequences = split("whole", ACROSS, {side: 250, main: 1100})
        sequences.setStretchFactor(1, 1)
        self._beside_inspector = (top, self.results)
        self.addWidget(sequences)
        self.addWidget(self.structures)
        session.workbench_changed.connect(lambda: self.setCurrentIndex(session.on_structures))

    @property
    def tables(self) -> ResultsPanel | StructuresPage:
        """The panel with the result tables that are in view."""
        return self.structures if self._session.on_structures else self.results

    def table_in_view(self) -> TableView:
        """Return the table that has the focus, or else the result table in front."""
        focused = self.window().focusWidget()
        return focused if isinstance(focused, TableView) else self.tables.view

    def figure(self, inspected: bool) -> Figure | None:
        """Return the figure of what is being inspected, if there is one, or else the plot of the library's accuracy."""
        if self._session.on_structures:
            return self.structures.figure(inspected)
        return self.inspector.figure() if inspected else self.curves.bring_to_front(tradeoff=False)

    def enlarge_inspector(self, enlarged: bool) -> None:
        """Hide the panels around the inspector for sequences, or show them again."""
        for widget in self._beside_inspector:
            widget.setVisible(not enlarged)
