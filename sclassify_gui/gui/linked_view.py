"""Tables that take part in the shared selection."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Slot

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.gui.results import Selection
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.table_view import TableView

NOT_LINKED = -1


class Link(NamedTuple):
    """What a table's rows stand for."""

    kind: str  # "queries", "families" or "steps"
    subjects: Callable[[Annotation], np.ndarray]  # per row: a number of that kind, or NOT_LINKED


EVERY_QUERY = Link("queries", lambda result: np.arange(len(result.family_of)))
EVERY_STEP = Link("steps", lambda result: np.arange(len(result.steps.joined)))
KNOWN_FAMILIES = Link("families", lambda result: np.arange(result.known_families))
NEW_FAMILIES = Link("families", lambda result: np.arange(result.known_families, len(result.families)))
USED_FAMILIES = Link("families", lambda result: np.flatnonzero(result.sizes))


class LinkedView(TableView):
    def __init__(self, name: str, session: Session, link: Link) -> None:
        super().__init__(name)
        self._session, self.link, self._narrowed = session, link, False
        self.rows_chosen.connect(self._chosen)
        session.selection_changed.connect(self.follow)

    @Slot(bool)
    def narrow(self, narrowed: bool) -> None:
        """Show only the rows that belong to the selection."""
        self._narrowed = narrowed
        self.follow(even_own=True)

    @Slot(object)
    def _chosen(self, rows: np.ndarray) -> None:
        if results := self._session.results:
            result = results.analysis.annotation
            subjects = self.link.subjects(result)[rows]
            subjects = subjects[subjects != NOT_LINKED]
            if self.link.kind == "steps" and len(subjects) == 1:
                self._session.select(Selection.of_step(result, int(subjects[0]), self))
            elif self.link.kind == "families":
                self._session.select(Selection.of_families(result, subjects, self))
            elif len(subjects) or not len(rows):
                queries = result.steps.joined[subjects] if self.link.kind == "steps" else subjects
                self._session.select(Selection.of_queries(result, queries, self))

    @Slot()
    def follow(self, even_own: bool = False) -> None:
        results, selection = self._session.results, self._session.selection
        if selection.source is self and not even_own:
            self.rows.mark(None)
            return
        marked = related = None
        if results and (len(selection.queries) or len(selection.families)):
            result = results.analysis.annotation
            subjects = self.link.subjects(result)
            if len(subjects) != len(self.rows.table):  # its own table is still on the way
                return
            if self.link.kind == "steps":
                joined = result.steps.joined[subjects]
                marked = np.isin(joined, selection.queries) if selection.step is None else subjects == selection.step
                related = marked | np.isin(result.family_of[joined], selection.families)
                marked = None if selection.whole_families and self._narrowed else marked
            else:
                marked = related = np.isin(subjects, getattr(selection, self.link.kind))
        self.show_marked(marked, related if self._narrowed else None)
