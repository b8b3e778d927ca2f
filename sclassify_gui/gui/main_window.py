"""The window: its parts, and where they go."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget

from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.commands import Commands
from sclassify_gui.gui.curves_panel import CurvesPanel
from sclassify_gui.gui.documents import Documents
from sclassify_gui.gui.figures import Figure
from sclassify_gui.gui.inputs_panel import InputsPanel
from sclassify_gui.gui.inspector.panel import Inspector
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.menus import add_menus
from sclassify_gui.gui.opening import Opener
from sclassify_gui.gui.preferences import remember_layout, restore_layout
from sclassify_gui.gui.results_panel import MergesPanel, ResultsPanel
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.settings_panel import SettingsPanel
from sclassify_gui.gui.status import ErrorBanner, StatusBar
from sclassify_gui.gui.structures.page import StructuresPage
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.tasks import Runner
from sclassify_gui.gui.widgets import column, holding, split
from sclassify_gui.runtime.resource import resource

TITLE_BAR = 40


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(resource("icons/sclassify.svg"))))
        self.session = session = Session(self)
        self.loader, self.ask = Loader(session), Asker(self)
        self.documents = Documents(self, session, self.ask)
        self.placer = StructureWork(session, self.ask)
        self.opener = Opener(self, session, self.loader, self.placer, self.documents, self.ask)
        self.structures = StructuresPage(session, self.placer)
        self.curves, self.results, self.inspector = CurvesPanel(session), ResultsPanel(session), Inspector(session)

        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        side = holding(column(InputsPanel(session, self.loader), SettingsPanel(session)))
        top = split("top", across, {self.curves: 540, MergesPanel(session): 560})
        bottom = split("bottom", across, {self.results: 505, self.inspector: 595})
        whole = split("whole", across, {side: 250, split("main", down, {top: 335, bottom: 305}): 1100})
        whole.setStretchFactor(1, 1)
        self._beside_inspector = (top, self.results)
        banner, commands = ErrorBanner(session), Commands(self, session)
        benches = QStackedWidget()
        for block in (whole, self.structures):
            benches.addWidget(block)
        session.workbench_changed.connect(lambda: benches.setCurrentIndex(session.on_structures))
        layout = column(banner, benches)
        layout.setStretchFactor(benches, 1)
        layout.setContentsMargins(8, 2, 8, 0)
        self.setCentralWidget(holding(layout))
        self.setStatusBar(StatusBar(session))
        add_menus(self, commands)
        commands.starting.connect(banner.dismiss)
        self.results.example_wanted.connect(commands["example"].trigger)
        self.resize((self.screen().availableSize() - QSize(0, TITLE_BAR)).boundedTo(QSize(1500, 900)))
        restore_layout(self)

    def table_in_view(self) -> TableView:
        focused = self.focusWidget()
        return focused if isinstance(focused, TableView) else self.tables.view

    @property
    def tables(self) -> ResultsPanel | StructuresPage:
        return self.structures if self.session.on_structures else self.results

    def figure(self, inspected: bool) -> Figure | None:
        if self.session.on_structures:
            return self.structures.figure(inspected)
        return self.inspector.figure() if inspected else self.curves.shown(tradeoff=False)

    def enlarge(self, enlarged: bool) -> None:
        for widget in self._beside_inspector:
            widget.setVisible(not enlarged)

    def shut_down(self) -> None:
        self.opener.shut_down()
        self.documents.shut_down()
        runners = self.findChildren(Runner)
        for runner in runners:
            runner.cancel()
        for runner in runners:
            runner.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.documents.unsaved:
            event.ignore()
            self.documents.when_safe(self.close)
            return
        self.enlarge(False)
        remember_layout(self)
        self.hide()  # a kernel that is being compiled cannot be interrupted
        self.shut_down()
