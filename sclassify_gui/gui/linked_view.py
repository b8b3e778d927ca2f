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

    kind: str  # "queries", "segments", "families" or "steps"
    subjects: Callable[[Annotation], np.ndarray]  # per row: a number of that kind, or NOT_LINKED


EVERY_QUERY = Link("queries", lambda annotation: np.arange(len(annotation.family_of)))
EVERY_STEP = Link("steps", lambda annotation: np.arange(len(annotation.steps.joined)))
KNOWN_FAMILIES = Link("families", lambda annotation: np.arange(annotation.known_families))
NEW_FAMILIES = Link("families", lambda annotation: np.arange(annotation.known_families, len(annotation.families)))
USED_FAMILIES = Link("families", lambda annotation: annotation.used_families)


class LinkedView(TableView):
    """A table whose chosen rows become the session's selection, and that marks a selection made elsewhere."""

    def __init__(self, name: str, session: Session, link: Link) -> None:
        super().__init__(name)
        self._session = session
        self.link = link
        self._narrowed = False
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
            annotation = results.analysis.annotation
            subjects = self.link.subjects(annotation)[rows]
            subjects = subjects[subjects != NOT_LINKED]
            if self.link.kind == "steps" and len(subjects) == 1:
                self._session.select(Selection.of_step(annotation, int(subjects[0]), self))
            elif self.link.kind == "families":
                self._session.select(Selection.of_families(annotation, subjects, self))
            elif len(subjects) or not len(rows):
                segments = annotation.steps.joined[subjects] if self.link.kind == "steps" else subjects
                self._session.select(Selection.of_segments(annotation, segments, self))

    @Slot()
    def follow(self, even_own: bool = False) -> None:
        """Mark the rows of the session's selection. One that was made in this view is skipped unless `even_own`."""
        results = self._session.results
        selection = self._session.selection
        if selection.source is self and not even_own:
            self.rows.mark(None)
            return
        marked = related = None
        if results and (len(selection.queries) or len(selection.families)):
            annotation = results.analysis.annotation
            subjects = self.link.subjects(annotation)
            if len(subjects) != len(self.rows.table):  # its own table is still on the way
                return
            if self.link.kind == "steps":
                joined = annotation.steps.joined[subjects]
                marked = np.isin(joined, selection.segments) if selection.step is None else subjects == selection.step
                related = marked | np.isin(annotation.segment_families[joined], selection.families)
                marked = None if selection.whole_families and self._narrowed else marked
            else:
                marked = related = np.isin(subjects, getattr(selection, self.link.kind))
        self.show_marked(marked, related if self._narrowed else None)


class OrthogroupView(TableView):
    """The table of orthologue-like groups. Choosing rows selects their queries."""

    def __init__(self, session: Session) -> None:
        super().__init__("orthogroups")
        self._session = session
        self.rows_chosen.connect(self._chosen)
        session.selection_changed.connect(self._follow)

    @Slot(object)
    def _chosen(self, rows: np.ndarray) -> None:
        if results := self._session.results:
            queries = np.flatnonzero(np.isin(results.orthogroup_of, rows))
            self._session.select(Selection.of_segments(results.analysis.annotation, queries, self))

    @Slot()
    def _follow(self) -> None:
        results = self._session.results
        selection = self._session.selection
        if selection.source is self:
            self.rows.mark(None)
        elif results and results.orthogroups is self.rows.table:
            self.show_marked(np.isin(np.arange(len(self.rows.table)), results.orthogroup_of[selection.queries]), None)
