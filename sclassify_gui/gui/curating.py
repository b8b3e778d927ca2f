"""The Edit menu's commands, on whatever is selected."""

from collections.abc import Callable

import numpy as np

from sclassify_gui.classify.editing import Editor
from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.edits import Edits
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.loader import Loader
from sclassify_gui.gui.session import Session
from sclassify_gui.runtime.problems import InputError, counted


class Curator:
    def __init__(self, session: Session, loader: Loader, ask: Asker) -> None:
        self._session, self._loader, self._ask = session, loader, ask

    @property
    def _result(self) -> Annotation:
        assert self._session.results is not None
        return self._session.results.analysis.annotation

    def _editor(self) -> Editor:
        """Made before any dialog opens, since new results may arrive behind it."""
        return Editor(self._result, self._session.inputs.queries, self._session.project.edits)

    def _apply(self, title: str, make: Callable[[], Edits]) -> None:
        try:
            self._session.edit(title, make())
        except InputError as error:
            self._session.failed.emit(str(error))

    def rename(self) -> None:
        editor, family = self._editor(), int(self._session.selection.families[0])
        old = self._result.families[family]
        if (name := self._ask.text("Rename family", "New name:", old)) not in (None, old):
            self._apply("Rename", lambda: editor.rename(family, name or ""))

    def merge(self) -> None:
        self._apply("Merge", lambda: self._editor().merge(self._session.selection.families.tolist()))

    def split(self) -> None:
        if (step := self._session.selection.step) is not None:
            self._apply("Split", lambda: self._editor().split(step))

    def move(self) -> None:
        editor, queries = self._editor(), self._session.selection.queries
        prompt = f"Move {counted(len(queries), 'protein')} to this family, to a new name, or with no name out of any:"
        if (name := self._ask.choice("Move", prompt, ["", *self._result.families])) is not None:
            self._apply("Move", lambda: editor.move(queries, name))

    def exclude(self) -> None:
        self._apply("Exclude", lambda: self._editor().exclude(self._session.selection.queries))

    def restore(self) -> None:
        self._apply("Remove edits", lambda: self._editor().restore(self._session.selection.queries))

    def new_families(self, selected: bool) -> np.ndarray:
        if not self._session.results:
            return np.zeros(0, np.int64)
        families = self._session.selection.families if selected else np.arange(len(self._result.families))
        return families[families >= self._result.known_families]

    def add_to_library(self, selected: bool) -> None:
        self._loader.grow(self._result, self.new_families(selected))
