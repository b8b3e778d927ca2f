"""The ways to open files: file dialogs, the import dialog, dropping and pasting."""

from collections import deque
from pathlib import Path

from PySide6.QtCore import QEvent, QMimeData, QObject, Qt, Slot
from PySide6.QtGui import QDropEvent, QFontDatabase
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit, QWidget

from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.documents import Documents
from sclassify_gui.gui.exporting import PREPARED_KINDS
from sclassify_gui.gui.import_dialog import AS_QUERIES, ImportDialog
from sclassify_gui.gui.loader import Loader, as_queries
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.widgets import plain_label, show_dialog
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.library import LibraryContents
from sclassify_gui.io.library_files import is_for_consensus
from sclassify_gui.io.prepared import is_prepared_file
from sclassify_gui.io.structure_files import holds_structures
from sclassify_gui.pipeline.project_file import SUFFIX


class Opener(QObject):
    """Sends what the user opens, drops or pastes to the workbench that it belongs to."""

    def __init__(
        self,
        window: QWidget,
        session: Session,
        loader: Loader,
        structure_work: StructureWork,
        documents: Documents,
        ask: Asker,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._ask = ask
        self._waiting: deque[tuple[LibraryContents, Labelling]] = deque()
        self._dialog: ImportDialog | None = None
        self._loader = loader
        self._structure_work = structure_work
        self._documents = documents
        loader.needs_review.connect(self.review)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def library(self) -> None:
        """Ask for the files of a library, or for its folder on the workbench for structures, and open it."""
        if self._session.on_structures:
            self._structure_work.choose_library()
        elif paths := self._ask.files("Open library"):
            self._open_library(paths)

    def _open_library(self, paths: list[Path]) -> None:
        if is_for_consensus(paths):
            self._structure_work.library(paths)
        else:
            self._loader.library(paths, review=True)

    def prepared_library(self) -> None:
        """Ask for a prepared file, of sequences or of structures, and open it as the library."""
        if paths := self._ask.file("Open a prepared library", PREPARED_KINDS):
            self._open_library(paths)

    def library_folder(self) -> None:
        """Ask for a folder with one file per family, and open it as a library."""
        if paths := self._ask.folder("Open a folder with one file per family"):
            self._open_library(paths)

    def queries(self) -> None:
        """Ask for files, and open them as queries."""
        paths = self._ask.files("Open queries")
        if paths and (self._session.on_structures or holds_structures(paths)):
            self._structure_work.queries(paths)
        else:
            for path in paths:
                self._loader.queries(path)

    def hit_table(self, wanted: bool) -> None:
        """Ask for a table of hits to use in place of a search, or stop using one."""
        paths = self._ask.file("Use a table from BLAST, DIAMOND, MMseqs2, SSEARCH or phmmer") if wanted else []
        self._session.change_settings(hits=paths[0] if paths else None)

    @Slot(object, object)
    def review(self, contents: LibraryContents, how: Labelling) -> None:
        """Show the import dialog for these files, after any others that wait for it."""
        self._waiting.append((contents, how))
        self._review_next()

    def _review_next(self) -> None:
        if self._waiting and not self._dialog:
            self._dialog = ImportDialog(self._window, *self._waiting.popleft())
            self._dialog.finished.connect(self._reviewed)
            self._dialog.open()

    @Slot(int)
    def _reviewed(self, result: int) -> None:
        dialog = self._dialog
        self._dialog = None
        assert dialog is not None
        if result == QDialog.DialogCode.Accepted and dialog.item:
            self._loader.add(dialog.item)
        elif result == AS_QUERIES:
            self._loader.add(*as_queries(dialog.contents))
        self._review_next()

    def shut_down(self) -> None:
        """Close the import dialog, and forget the files that wait for it."""
        self._waiting.clear()
        if self._dialog:
            self._dialog.reject()

    def paste(self) -> None:
        """Open the files or the sequences on the clipboard."""
        self._open_mime_data(QApplication.clipboard().mimeData(), "")

    def type_in(self) -> None:
        """Show a dialog in which queries can be typed or pasted."""
        editor = QPlainTextEdit()
        prompt = plain_label("Paste queries: FASTA, or sequences with a blank line between them.")
        editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        editor.setMinimumSize(660, 300)
        show_dialog(
            self._window,
            "type_in",
            "Enter sequences",
            [prompt, editor],
            lambda: self._loader.pasted(editor.toPlainText()),
        )

    def _open_mime_data(self, data: QMimeData | None, target: str) -> None:
        """Open dropped or pasted data. `target` is the object name of the view that it was dropped on."""
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []
        if not paths:
            self._loader.pasted(data.text() if data else "")
        elif paths[0].suffix == SUFFIX:
            self._documents.open(paths[0])
        elif any(map(is_prepared_file, paths)):
            self._open_library(paths)
        elif self._session.on_structures or holds_structures(paths):
            self._structure_work.open_dropped(paths)
        elif target == "queries":
            for path in paths:
                self._loader.queries(path)
        else:
            self._loader.unknown(paths, as_library=target in ("libraries", "families"))

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        """Accept files and text that are dragged to any part of the window."""
        if not isinstance(event, QDropEvent) or not (event.mimeData().hasUrls() or event.mimeData().hasText()):
            return False
        # Never a move: the file manager would delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            under = self._window.childAt(event.position().toPoint())
            view = under.parentWidget() if under else None  # the pointer is over a view's viewport
            self._open_mime_data(event.mimeData(), view.objectName() if view else "")
        return True
