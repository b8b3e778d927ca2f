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
    """Turns commands on the selected queries, families or merge step into edits of the project."""

    def __init__(self, session: Session, loader: Loader, ask: Asker) -> None:
        self._session = session
        self._loader = loader
        self._ask = ask

    @property
    def _annotation(self) -> Annotation:
        assert self._session.results is not None
        return self._session.results.analysis.annotation

    def _editor(self) -> Editor:
        """Return an editor of the results on show. Make it before a dialog opens, since new results may arrive then."""
        return Editor(self._annotation, self._session.inputs.queries, self._session.project.edits)

    def _apply(self, title: str, make: Callable[[], Edits]) -> None:
        try:
            self._session.edit(title, make())
        except InputError as error:
            self._session.failed.emit(str(error))

    def rename(self) -> None:
        """Ask for a new name for the selected family."""
        editor = self._editor()
        family = int(self._session.selection.families[0])
        old = self._annotation.families[family]
        if (name := self._ask.text("Rename family", "New name:", old)) not in (None, old):
            self._apply("Rename", lambda: editor.rename(family, name or ""))

    def merge(self) -> None:
        """Merge the selected families."""
        self._apply("Merge", lambda: self._editor().merge(self._session.selection.families.tolist()))

    def split(self) -> None:
        """Split a family at the selected merge step."""
        if (step := self._session.selection.step) is not None:
            self._apply("Split", lambda: self._editor().split(step))

    def move(self) -> None:
        """Ask for a family, and move the selected queries or parts to it."""
        editor = self._editor()
        segments = self._session.selection.segments
        prompt = f"Move {counted(len(segments), 'sequence')} to this family, to a new name, or with no name out of any:"
        if (name := self._ask.choice("Move", prompt, ["", *self._annotation.families])) is not None:
            self._apply("Move", lambda: editor.move(segments, name))

    def exclude(self) -> None:
        """Leave the selected queries out of the classification."""
        self._apply("Exclude", lambda: self._editor().exclude(self._session.selection.queries))

    def restore(self) -> None:
        """Remove the edits of the selected queries."""
        self._apply("Remove edits", lambda: self._editor().restore(self._session.selection.segments))

    def new_families(self, selected: bool) -> np.ndarray:
        """Return the numbers of the new families: only the selected ones, or all."""
        if not self._session.results:
            return np.zeros(0, np.int64)
        families = self._session.selection.families if selected else np.arange(len(self._annotation.families))
        return families[families >= self._annotation.known_families]

    def add_to_library(self, selected: bool) -> None:
        """Add new families to the library: only the selected ones, or all."""
        self._loader.grow(self._annotation, self.new_families(selected))
