"""Reads, places and exports the session's structures, off the GUI thread."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sclassify_gui.formats.hierarchy import NoLabels, atlas_of
from sclassify_gui.formats.structures import Found, as_batch, read_structures
from sclassify_gui.formats.text import plain_name
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.saving import save_in_folder
from sclassify_gui.gui.session import COSTLY_SECONDS, Session
from sclassify_gui.gui.tasks import Request
from sclassify_gui.inputs import name_of
from sclassify_gui.model.choices import Decider
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.placing import place
from sclassify_gui.project import Placing
from sclassify_gui.report.placements import EXPORTED, placement_files
from sclassify_gui.resource import resource

TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")


class StructureWork(QObject):
    labels_wanted = Signal()

    def __init__(self, session: Session, ask: Asker) -> None:
        super().__init__(session)
        self._session, self._ask = session, ask
        self.unlabelled: Found | None = None  # the last library read, whose labels can be chosen again
        session.started_afresh.connect(lambda: setattr(self, "unlabelled", None))

    def _change(self, title: str, change: Callable[[Placing, Monitor], Placing], costly: bool = False) -> None:
        session, began = self._session, [0.0]

        def work(monitor: Monitor, _: object) -> Placing:
            began[0] = time.monotonic()
            return change(session.project.placing, monitor)

        def receive(placing: Placing) -> None:
            session.holds_work |= costly and time.monotonic() - began[0] > COSTLY_SECONDS
            session.change_placing(title, replace(placing, decider=session.project.placing.decider))

        session.show_structures(True)
        session.runner.submit(Request(work, receive, title, self._failed))

    def _failed(self) -> None:
        """A run that waits for these files must not go ahead without them."""
        self._session.runner.withdraw(lambda request: request.title == "Placing structures")
        self.labels_wanted.emit()

    def library(self, paths: Sequence[Path], labels: Path | None = None) -> None:
        """With no paths, the last library gets other labels."""

        def read(placing: Placing, monitor: Monitor) -> Placing:
            found = self.unlabelled = read_structures(paths, monitor, cached=True) if paths else self.unlabelled
            if found is None:
                raise InputError("Open the library's structures first, and then their label table.")
            try:
                return replace(placing, atlas=atlas_of(found, labels, None, monitor), result=None)
            except NoLabels:
                if labels:
                    raise
                return replace(placing, atlas=None, result=None)

        self._change(f"Opening {name_of((*paths, *filter(None, [labels])))}", read)

    def queries(self, paths: Sequence[Path]) -> None:
        def read(placing: Placing, monitor: Monitor) -> Placing:
            return replace(placing, queries=as_batch([read_structures(paths, monitor).structures]), result=None)

        self._change(f"Opening {name_of(tuple(paths))}", read)

    def take(self, paths: Sequence[Path]) -> None:
        """Dropped files are a library if a label table is among them, or if they are the first folder."""
        table = next((path for path in paths if plain_name(path).suffix.lower() in TABLE_SUFFIXES), None)
        if table or (paths[0].is_dir() and not self._session.project.placing.atlas):
            self.library([path for path in paths if path != table], table)
        else:
            self.queries(paths)

    def run(self, costly: bool = True) -> None:
        def work(placing: Placing, monitor: Monitor) -> Placing:
            if not (placing.atlas and placing.queries):
                raise InputError("Open a library of structures with its labels, and the queries, first.")
            return replace(placing, result=placing.result or place(placing.atlas, placing.queries, monitor))

        self._change("Placing structures", work, costly)

    def example(self) -> None:
        self.library([resource("example/structures/library")], resource("example/structures/labels.tsv"))
        self.queries([resource("example/structures/queries")])
        self.run(costly=False)

    def decide_by(self, decider: Decider) -> None:
        self._session.change_placing(
            f"Deciding by the {decider}", replace(self._session.project.placing, decider=decider)
        )

    def choose_library(self) -> None:
        if paths := self._ask.folder("Open a folder of structures as the library"):
            self.library(paths)

    def choose_labels(self) -> None:
        for path in self._ask.file("Open the library's label table"):
            self.library([], path)

    def choose_query_folder(self) -> None:
        if paths := self._ask.folder("Open a folder of structures to place"):
            self.queries(paths)

    def export(self) -> None:
        if placed := self._session.project.placing.placed:
            save_in_folder(self._session, self._ask, "Export to a folder", partial(placement_files, placed, EXPORTED))
