"""The window: where the panels go."""

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QMainWindow, QSplitter, QWidget

from sclassify_gui.gui.commands import Commands
from sclassify_gui.gui.curves_panel import CurvesPanel
from sclassify_gui.gui.inputs_panel import InputsPanel
from sclassify_gui.gui.results_panel import MergesPanel, ResultsPanel
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.settings_panel import SettingsPanel
from sclassify_gui.gui.status import ErrorBanner, StatusBar
from sclassify_gui.gui.widgets import column, holding
from sclassify_gui.model.table import Table

TITLE_BAR = 40


def _split(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=8)
    for widget in sizes:
        splitter.addWidget(widget)
    splitter.setSizes(list(sizes.values()))
    return splitter


class MainWindow(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("SClassify")
        self.session = session = Session(self)
        banner = ErrorBanner(session)
        self._commands = commands = Commands(self, session, self._table_in_view, before=banner.dismiss)
        self._merges, self._results = MergesPanel(session), ResultsPanel(session, commands.example)
        commands.add(commands.view, "find", "&Filter the tables", self._results.filter.setFocus, "Ctrl+F")

        side = holding(column(InputsPanel(session), SettingsPanel(session)))
        top = _split(Qt.Orientation.Horizontal, {CurvesPanel(session): 500, self._merges: 560})
        main = _split(Qt.Orientation.Vertical, {top: 350, self._results: 290})
        whole = _split(Qt.Orientation.Horizontal, {side: 280, main: 1070})
        whole.setStretchFactor(1, 1)
        layout = column(banner, whole)
        layout.setStretchFactor(whole, 1)
        layout.setContentsMargins(8, 4, 8, 0)
        self.setCentralWidget(holding(layout))
        self.setStatusBar(StatusBar(session))
        self.resize((self.screen().availableSize() - QSize(0, TITLE_BAR)).boundedTo(QSize(1440, 860)))

    def _table_in_view(self) -> Table:
        return (self._merges.view if self._merges.view.hasFocus() else self._results.view).shown()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.hide()  # a kernel that is being compiled cannot be interrupted
        self._commands.opener.shut_down()
        self.session.shut_down()
        event.accept()
