"""The window, which makes its parts and joins them up."""

from PySide6.QtCore import QSize
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QMainWindow

from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.commands import Commands
from sclassify_gui.gui.documents import Documents
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.menus import Menus
from sclassify_gui.gui.opening import Opener
from sclassify_gui.gui.preferences import remember_layout, restore_layout
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.status import StatusBar, error_banner, notice_banner
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.tasks import Runner
from sclassify_gui.gui.widgets import column, holding
from sclassify_gui.gui.workbenches import Workbenches
from sclassify_gui.runtime.resource import resource

TITLE_BAR_HEIGHT = 40  # pixels
LARGEST_FIRST_SIZE = QSize(1500, 900)


class MainWindow(QMainWindow):
    """One session, with its views, its menus and the objects that read and write its files."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowIcon(QIcon(str(resource("icons/sclassify.svg"))))
        self.session = session = Session(self)
        self.loader = Loader(session)
        ask = Asker(self)
        self.documents = Documents(self, session, ask)
        self.structure_work = StructureWork(session, ask)
        self.opener = Opener(self, session, self.loader, self.structure_work, self.documents, ask)
        self.workbenches = Workbenches(session, self.loader, self.structure_work)
        self.curves = self.workbenches.curves
        self.results = self.workbenches.results
        self.inspector = self.workbenches.inspector

        errors = error_banner(session)
        layout = column(errors, notice_banner(session), self.workbenches)
        layout.setStretchFactor(self.workbenches, 1)
        layout.setContentsMargins(8, 2, 8, 0)
        self.setCentralWidget(holding(layout))
        self.setStatusBar(StatusBar(session))

        commands = Commands(self, session)
        Menus(
            self,
            commands,
            session,
            self.workbenches,
            self.loader,
            self.structure_work,
            self.documents,
            self.opener,
            ask,
        ).add()
        commands.starting.connect(errors.dismiss)
        self.results.example_wanted.connect(commands["example"].trigger)
        available = self.screen().availableSize() - QSize(0, TITLE_BAR_HEIGHT)
        self.resize(available.boundedTo(LARGEST_FIRST_SIZE))
        restore_layout(self)

    def shut_down(self) -> None:
        """Finish saving, cancel all other work, and wait for every thread."""
        self.opener.shut_down()
        self.documents.shut_down()
        runners = self.findChildren(Runner)
        for runner in runners:
            runner.cancel()
        for runner in runners:
            runner.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        """Close, once unsaved work has been saved or given up."""
        if self.documents.unsaved:
            event.ignore()
            self.documents.when_safe(self.close)
            return
        self.workbenches.enlarge_inspector(False)
        remember_layout(self)
        self.hide()  # a kernel that is being compiled cannot be interrupted
        self.shut_down()
