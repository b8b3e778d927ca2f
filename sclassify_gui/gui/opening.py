"""Getting files in: file dialogs, the import dialog, dropping and pasting."""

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
from sclassify_gui.io.library import Contents
from sclassify_gui.io.library_files import is_for_consensus
from sclassify_gui.io.prepared import is_prepared_file
from sclassify_gui.io.structure_files import holds_structures
from sclassify_gui.pipeline.project_file import SUFFIX


class Opener(QObject):
    def __init__(
        self, window: QWidget, session: Session, loader: Loader, placer: StructureWork, documents: Documents, ask: Asker
    ) -> None:
        super().__init__(window)
        self._window, self._session, self._ask = window, session, ask
        self._waiting: deque[tuple[Contents, Labelling]] = deque()
        self._dialog: ImportDialog | None = None
        self._loader, self._placer, self._documents = loader, placer, documents
        loader.needs_review.connect(self.review)
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def library(self) -> None:
        if self._session.on_structures:
            self._placer.choose_library()
        elif paths := self._ask.files("Open library"):
            self._library(paths)

    def _library(self, paths: list[Path]) -> None:
        if is_for_consensus(paths):
            self._placer.library(paths)
        else:
            self._loader.library(paths, review=True)

    def prepared_library(self) -> None:
        """Ask for a prepared file, of sequences or of structures, and open it as the library."""
        if paths := self._ask.file("Open a prepared library", PREPARED_KINDS):
            self._library(paths)

    def library_folder(self) -> None:
        if paths := self._ask.folder("Open a folder with one file per family"):
            self._library(paths)

    def queries(self) -> None:
        paths = self._ask.files("Open queries")
        if paths and (self._session.on_structures or holds_structures(paths)):
            self._placer.queries(paths)
        else:
            for path in paths:
                self._loader.queries(path)

    def hit_table(self, wanted: bool) -> None:
        paths = self._ask.file("Use a table from BLAST, DIAMOND, MMseqs2, SSEARCH or phmmer") if wanted else []
        self._session.change_settings(hits=paths[0] if paths else None)

    @Slot(object, object)
    def review(self, contents: Contents, how: Labelling) -> None:
        self._waiting.append((contents, how))
        self._review_next()

    def _review_next(self) -> None:
        if self._waiting and not self._dialog:
            self._dialog = ImportDialog(self._window, *self._waiting.popleft())
            self._dialog.finished.connect(self._reviewed)
            self._dialog.open()

    @Slot(int)
    def _reviewed(self, result: int) -> None:
        dialog, self._dialog = self._dialog, None
        assert dialog is not None
        if result == QDialog.DialogCode.Accepted and dialog.item:
            self._loader.add(dialog.item)
        elif result == AS_QUERIES:
            self._loader.add(*as_queries(dialog.contents))
        self._review_next()

    def shut_down(self) -> None:
        self._waiting.clear()
        if self._dialog:
            self._dialog.reject()

    def paste(self) -> None:
        self._take(QApplication.clipboard().mimeData(), "")

    def type_in(self) -> None:
        editor, prompt = (
            QPlainTextEdit(),
            plain_label("Paste queries: FASTA, or sequences with a blank line between them."),
        )
        editor.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        editor.setMinimumSize(660, 300)
        show_dialog(
            self._window,
            "type_in",
            "Enter sequences",
            [prompt, editor],
            lambda: self._loader.pasted(editor.toPlainText()),
        )

    def _take(self, data: QMimeData | None, target: str) -> None:
        paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()] if data else []
        if not paths:
            self._loader.pasted(data.text() if data else "")
        elif paths[0].suffix == SUFFIX:
            self._documents.open(paths[0])
        elif any(map(is_prepared_file, paths)):
            self._library(paths)
        elif self._session.on_structures or holds_structures(paths):
            self._placer.take(paths)
        elif target == "queries":
            for path in paths:
                self._loader.queries(path)
        else:
            self._loader.unknown(paths, as_library=target in ("libraries", "families"))

    def eventFilter(self, _: QObject, event: QEvent) -> bool:
        if not isinstance(event, QDropEvent) or not (event.mimeData().hasUrls() or event.mimeData().hasText()):
            return False
        # Never a move: the file manager would delete the original.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            under = self._window.childAt(event.position().toPoint())
            view = under.parentWidget() if under else None  # the pointer is over a view's viewport
            self._take(event.mimeData(), view.objectName() if view else "")
        return True
