"""Reads, places and exports the session's structures, off the GUI thread."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from sclassify_gui.data.choices import Decider
from sclassify_gui.data.settings import Settings
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.saving import save_in_folder
from sclassify_gui.gui.session import COSTLY_SECONDS, Session, last_job
from sclassify_gui.gui.tasks import Publish, Request
from sclassify_gui.io.hierarchy import NoLabels, library_in_hierarchy
from sclassify_gui.io.library_files import open_hierarchy
from sclassify_gui.io.prepared import is_prepared_file
from sclassify_gui.io.structure_files import Found, as_batch, read_structures
from sclassify_gui.io.text import plain_name
from sclassify_gui.pipeline.inputs import name_of
from sclassify_gui.pipeline.job import Job
from sclassify_gui.pipeline.project import StructureProject
from sclassify_gui.pipeline.run import run
from sclassify_gui.report.exports import result_files
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.runtime.resource import resource

PLACING = "Placing structures"
TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")


class StructureWork(QObject):
    labels_wanted = Signal()

    def __init__(self, session: Session, ask: Asker) -> None:
        super().__init__(session)
        self._session, self._ask = session, ask
        self.unlabelled: Found | None = None  # the last library read, whose labels can be chosen again
        self._run_began = 0.0
        session.started_afresh.connect(lambda: setattr(self, "unlabelled", None))

    def _change(self, title: str, change: Callable[[StructureProject, Monitor], StructureProject]) -> None:
        session = self._session

        def work(monitor: Monitor, _: Publish) -> StructureProject:
            return change(session.project.structures, monitor)

        def receive(structures: StructureProject) -> None:
            session.change_placing(title, replace(structures, decider=session.project.structures.decider))

        session.show_structures(True)
        session.runner.submit(Request(work, receive, title, self._failed))

    def _failed(self) -> None:
        """A run that waits for these files must not go ahead without them."""
        self._session.runner.withdraw(lambda request: request.receive == self._receive_job)
        self.labels_wanted.emit()

    def library(self, paths: Sequence[Path], labels: Path | None = None) -> None:
        """With no paths, the last library gets other labels."""

        def read(placing: StructureProject, monitor: Monitor) -> StructureProject:
            if any(map(is_prepared_file, paths)):
                self.unlabelled = None
                return replace(placing, library=open_hierarchy(paths, labels, None, None, True, monitor), job=None)
            found = self.unlabelled = read_structures(paths, monitor, cached=True) if paths else self.unlabelled
            if found is None:
                raise InputError("Open the library's structures first, and then their label table.")
            try:
                return replace(placing, library=library_in_hierarchy(found, labels, None, monitor), job=None)
            except NoLabels:
                if labels:
                    raise
                return replace(placing, library=None, job=None)

        self._change(f"Opening {name_of((*paths, *filter(None, [labels])))}", read)

    def queries(self, paths: Sequence[Path]) -> None:
        def read(placing: StructureProject, monitor: Monitor) -> StructureProject:
            return replace(placing, queries=as_batch([read_structures(paths, monitor).structures]), job=None)

        self._change(f"Opening {name_of(tuple(paths))}", read)

    def take(self, paths: Sequence[Path]) -> None:
        """Dropped files are a library if a label table is among them, or if they are the first folder."""
        table = next((path for path in paths if plain_name(path).suffix.lower() in TABLE_SUFFIXES), None)
        if table or (paths[0].is_dir() and not self._session.project.structures.library):
            self.library([path for path in paths if path != table], table)
        else:
            self.queries(paths)

    def run(self, costly: bool = True) -> None:
        """Place the queries, after any files that are still being read. Provisional results are shown on the way."""

        def work(monitor: Monitor, publish: Publish) -> Job:
            structures = self._session.project.structures
            self._run_began = time.monotonic() if costly else math.inf
            if not (structures.library and structures.queries):
                raise InputError("Open a library of structures with its labels, and the queries, first.")
            if structures.placed and not structures.placed.is_provisional:
                return structures.placed.job
            return last_job(run(structures.library, structures.queries, Settings(rule="consensus"), monitor), publish)

        self._session.show_structures(True)
        self._session.runner.submit(Request(work, self._receive_job, PLACING, self._failed))

    def _receive_job(self, job: Job) -> None:
        session = self._session
        structures = session.project.structures
        session.holds_work |= time.monotonic() - self._run_began > COSTLY_SECONDS
        if job.library is structures.library and job.structures is structures.queries:  # or an undo came in between
            # Undo goes back to before the run, and not to its provisional results.
            session.change_placing(None if structures.job else PLACING, replace(structures, job=job))

    def example(self) -> None:
        self.library([resource("example/structures/library")], resource("example/structures/labels.tsv"))
        self.queries([resource("example/structures/queries")])
        self.run(costly=False)

    def decide_by(self, decider: Decider) -> None:
        self._session.change_placing(
            f"Deciding by the {decider}", replace(self._session.project.structures, decider=decider)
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
        if placed := self._session.project.structures.placed:
            save_in_folder(
                self._session, self._ask, "Export to a folder", partial(result_files, placed, placed.annotation_at, ())
            )
