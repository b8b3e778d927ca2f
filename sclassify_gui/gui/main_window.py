"""The window: its parts, and where they go."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.commands import Commands
from sclassify_gui.gui.curves_panel import CurvesPanel
from sclassify_gui.gui.documents import Documents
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
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.tasks import Runner
from sclassify_gui.gui.widgets import column, holding, named
from sclassify_gui.resource import resource

TITLE_BAR = 40


def _split(name: str, orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = named(QSplitter(orientation, childrenCollapsible=False, handleWidth=8), f"split_{name}")
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(resource("icons/sclassify.svg"))))
        self.session = session = Session(self)
        self.loader, self.ask = Loader(session), Asker(self)
        self.documents = Documents(self, session, self.ask)
        self.opener = Opener(self, session, self.loader, self.documents, self.ask)
        self.curves, self.results, self.inspector = CurvesPanel(session), ResultsPanel(session), Inspector(session)

        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        side = holding(column(InputsPanel(session, self.loader), SettingsPanel(session)))
        top = _split("top", across, {self.curves: 540, MergesPanel(session): 560})
        bottom = _split("bottom", across, {self.results: 505, self.inspector: 595})
        whole = _split("whole", across, {side: 250, _split("main", down, {top: 335, bottom: 305}): 1100})
        whole.setStretchFactor(1, 1)
        self._beside_inspector = (top, self.results)
        banner, commands = ErrorBanner(session), Commands(self, session)
        layout = column(banner, whole)
        layout.setStretchFactor(whole, 1)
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
        return focused if isinstance(focused, TableView) else self.results.view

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
