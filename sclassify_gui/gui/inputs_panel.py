"""The panel that lists the open libraries, their families, and the batches of queries."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QWidget

from sclassify_gui.data.library import Library
from sclassify_gui.gui.linked_view import KNOWN_FAMILIES, LinkedView
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import column, heading, named, plain_tip
from sclassify_gui.pipeline.inputs import Item, OpenLibrary, OpenQueries, name_of
from sclassify_gui.report import tables

MOST_SHOWN = 3  # items, before a list scrolls


class ItemList(QListWidget):
    """The open libraries, or the open batches of queries. A tick switches one on and off, and Delete closes it."""

    def __init__(self, session: Session, loader: Loader, kind: type[Item], name: str) -> None:
        super().__init__()
        named(self, name)
        self._session = session
        self._loader = loader
        self._kind = kind
        self._items: list[Item] = []
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        remove = QAction("Remove", self, shortcut=QKeySequence(QKeySequence.StandardKey.Delete))
        remove.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        remove.triggered.connect(self._remove)
        self.addAction(remove)
        if kind is OpenLibrary:
            review = QAction("Choose the families again…", self)
            review.triggered.connect(self._review)
            self.insertAction(remove, review)
            self.itemActivated.connect(self._review)
        self.itemChanged.connect(self._ticked)
        session.inputs_changed.connect(self._refresh)
        session.runner.idle.connect(self._refresh)  # a cancelled tick must not stay
        self._refresh()

    def current(self) -> Item | None:
        """Return the highlighted item, if there is one."""
        return self._items[self.currentRow()] if 0 <= self.currentRow() < len(self._items) else None

    @Slot()
    def _refresh(self) -> None:
        current = self.currentRow()
        self._items = [item for item in self._session.inputs.items if isinstance(item, self._kind)]
        self.clear()
        for item in self._items:
            entry = QListWidgetItem(f"{name_of(item.paths)}\n{item.summary}")
            entry.setToolTip(plain_tip("\n".join(map(str, item.paths))))
            entry.setCheckState(Qt.CheckState.Checked if item.enabled else Qt.CheckState.Unchecked)
            self.addItem(entry)
        if not self._items:
            placeholder = QListWidgetItem("None open")
            placeholder.setFlags(Qt.ItemFlag.NoItemFlags)
            self.addItem(placeholder)
        self.setCurrentRow(current)
        self.setFixedHeight(self.sizeHintForRow(0) * min(self.count(), MOST_SHOWN) + 2 * self.frameWidth() + 2)

    @Slot(QListWidgetItem)
    def _ticked(self, entry: QListWidgetItem) -> None:
        self._loader.switch(self._items[self.row(entry)], entry.checkState() == Qt.CheckState.Checked)

    @Slot()
    def _review(self) -> None:
        if isinstance(item := self.current(), OpenLibrary) and item.contents:
            self._loader.needs_review.emit(item.contents, item.how)

    @Slot()
    def _remove(self) -> None:
        if item := self.current():
            self._loader.remove(item)


class InputsPanel(QWidget):
    """The two lists of inputs, and the table of known families between them."""

    def __init__(self, session: Session, loader: Loader) -> None:
        super().__init__()
        self._session = session
        self.libraries = ItemList(session, loader, OpenLibrary, "libraries")
        self.queries = ItemList(session, loader, OpenQueries, "queries")
        self._families = LinkedView("families", session, KNOWN_FAMILIES)
        self.setLayout(column(heading("Libraries"), self.libraries, self._families, heading("Queries"), self.queries))
        self._shown: Library | None = None
        session.inputs_changed.connect(self._refresh)
        session.results_changed.connect(self._refresh)
        self._refresh()

    @Slot()
    def _refresh(self) -> None:
        library = self._session.inputs.library
        results = self._session.results
        names = results.analysis.annotation.families[: len(library.families)] if results else library.families
        if library is not self._shown or not np.array_equal(names, self._families.rows.table["family"]):
            self._shown = library
            self._families.show_table(tables.families(replace(library, families=names)))
            self._families.stretch_column(0)
