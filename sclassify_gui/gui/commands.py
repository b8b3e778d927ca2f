"""The menus and the toolbar."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, Slot
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMessageBox, QStyle

from sclassify_gui import __version__
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.exporting import Exporter
from sclassify_gui.gui.opening import Opener
from sclassify_gui.gui.recent import RecentMenu
from sclassify_gui.gui.session import Session
from sclassify_gui.model.table import Table

ABOUT = f"""<h3>SClassify {__version__}</h3>
<p>Classifies proteins into known families, and builds new families from the rest.</p>
<p>The example's sequences and annotations are from UniProtKB/Swiss-Prot (The UniProt Consortium, CC BY 4.0).</p>"""
Icon = QStyle.StandardPixmap


class Commands(QObject):
    def __init__(
        self, window: QMainWindow, session: Session, table_in_view: Callable[[], Table], before: Callable[[], None]
    ) -> None:
        """`before` runs ahead of every command."""
        super().__init__(window)
        self._window, self._session, self._before = window, session, before
        ask = Asker(window)
        self.opener, exporter = Opener(window, session, ask), Exporter(session, ask)
        file, library, run, self.view, help_ = (
            window.menuBar().addMenu(title) for title in ("&File", "&Library", "&Run", "&View", "&Help")
        )
        add = self.add
        open_queries = add(file, "open_queries", "Open &queries…", self.opener.queries, "Ctrl+O")
        add(file, "paste", "&Paste sequences", self.opener.paste, "Ctrl+V")
        add(file, "enter", "E&nter sequences…", self.opener.type_in)
        file.addMenu(RecentMenu(window, session))
        self.example = add(file, "example", "Open the e&xample", session.run_example)
        self.example.setToolTip(
            "Enzymes from Swiss-Prot. Some of the queries belong to families that the library lacks."
        )
        file.addSeparator()
        export = add(file, "export", "&Export all tables…", exporter.everything, "Ctrl+E")
        shown = add(file, "export_table", "Export this &table as shown…", lambda: exporter.table(table_in_view()))
        file.addSeparator()
        add(file, "quit", "&Quit", window.close, "Ctrl+Q")

        open_library = add(library, "open_library", "&Open library…", self.opener.library, "Ctrl+L")
        add(library, "open_folder", "Open a &folder of families…", self.opener.library_folder, "Ctrl+Shift+L")

        self._classify = add(run, "classify", "&Classify", session.classify, "Ctrl+R")
        self._cancel = add(run, "cancel", "Ca&ncel", session.cancel, "Esc")
        run.addSeparator()
        self._hits = add(run, "hits", "Use a &hit table instead of searching…", self._choose_hits)
        self._hits.setCheckable(True)
        add(help_, "about", "&About SClassify", lambda: QMessageBox.about(window, "About SClassify", ABOUT))

        toolbar = window.addToolBar("Main")
        toolbar.setObjectName("toolbar")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for action, text, icon in (
            (open_library, "Open library", Icon.SP_DirOpenIcon),
            (open_queries, "Open queries", Icon.SP_FileIcon),
            (self._classify, "Classify", Icon.SP_MediaPlay),
            (self._cancel, "Cancel", Icon.SP_MediaStop),
            (export, "Export", Icon.SP_DialogSaveButton),
        ):
            action.setIcon(window.style().standardIcon(icon))
            action.setIconText(text)
            action.setToolTip(f"{text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
            toolbar.addAction(action)

        self._need_results = (export, shown)
        for signal in (session.results_changed, session.settings_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    def add(self, menu: QMenu, name: str, text: str, command: Callable[[], object], shortcut: str = "") -> QAction:
        action = QAction(text, self._window, shortcut=QKeySequence(shortcut))
        action.setObjectName(name)
        action.triggered.connect(lambda: self._before())
        action.triggered.connect(lambda: command())
        menu.addAction(action)
        return action

    def _choose_hits(self) -> None:
        self.opener.hit_table(self._hits.isChecked())

    @Slot()
    def _refresh(self) -> None:
        self._classify.setEnabled(not self._session.running)
        self._cancel.setEnabled(self._session.runner.busy)
        self._hits.setChecked(self._session.settings.hits is not None)
        for action in self._need_results:
            action.setEnabled(self._session.results is not None)
