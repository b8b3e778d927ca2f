"""The menu of recently opened files."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from PySide6.QtCore import Slot
from PySide6.QtWidgets import QMenu, QWidget

from sclassify_gui.gui.documents import Documents
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.preferences import preferences
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.pipeline.inputs import Item, OpenLibrary, OpenQueries, name_of

MOST_RECENT = 12


def _entries() -> list[dict[str, Any]]:
    """Return the stored entries, latest first. Each has a kind and paths, and a library's has its labelling too."""
    try:
        return list(json.loads(str(preferences().value("recent", "[]"))))
    except (ValueError, TypeError):
        return []


class RecentMenu(QMenu):
    """Lists the latest projects, libraries and queries. A library is opened again with the same labelling."""

    def __init__(self, parent: QWidget, loader: Loader, documents: Documents) -> None:
        super().__init__("Open &recent", parent)
        self.setObjectName("recent")
        self._loader = loader
        self._documents = documents
        loader.opened.connect(self._opened)
        documents.used.connect(lambda path: self._remember({"kind": "Project", "paths": [str(path.absolute())]}))
        self.aboutToShow.connect(self._fill)
        self._fill()

    @Slot(object)
    def _opened(self, item: Item) -> None:
        if not all(path.exists() for path in item.paths):  # pasted text has no file
            return
        entry: dict[str, Any] = {"kind": "Queries", "paths": [str(path.absolute()) for path in item.paths]}
        if isinstance(item, OpenLibrary):
            table = item.contents.table if item.contents else None
            entry |= {"kind": "Library", "labels": table and str(table.path.absolute()), "how": asdict(item.how)}
        if isinstance(item, OpenQueries) or item.contents or isinstance(item.library, PreparedLibrary):
            self._remember(entry)

    def _remember(self, entry: dict[str, Any]) -> None:
        others = [old for old in _entries() if (old["kind"], old["paths"]) != (entry["kind"], entry["paths"])]
        preferences().setValue("recent", json.dumps([entry, *others][:MOST_RECENT]))
        self._fill()

    @Slot()
    def _fill(self) -> None:
        self.clear()
        for entry in _entries():
            paths = tuple(map(Path, entry["paths"]))
            action = self.addAction(f"{entry['kind']}: {name_of(paths)}  ({paths[0].parent})".replace("&", "&&"))
            action.triggered.connect(lambda _=False, entry=entry: self._open(entry))
        self.menuAction().setEnabled(not self.isEmpty())

    def _open(self, entry: dict[str, Any]) -> None:
        paths = list(map(Path, entry["paths"]))
        if entry["kind"] == "Library":
            self._loader.library(paths, entry["labels"] and Path(entry["labels"]), Labelling(**entry["how"]))
        elif entry["kind"] == "Project":
            self._documents.open(paths[0])
        else:
            self._loader.queries(paths[0])
