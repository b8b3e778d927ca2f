"""Read, place and export the session's structures, off the GUI thread."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
from sclassify_gui.io.structure_files import LabelledStructures, join_structures, read_structures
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


class _FilesRead(NamedTuple):
    """A library's structures, published before they are labelled so that they outlast a bad label table."""

    files: LabelledStructures | None


class StructureWork(QObject):
    """Queues changes to the structures of the project. Each builds on those before it."""

    labels_wanted = Signal()

    def __init__(self, session: Session, ask: Asker) -> None:
        super().__init__(session)
        self._session = session
        self._ask = ask
        self.library_files: LabelledStructures | None = None  # the last library read, whose labels can be chosen again
        self._run_began = 0.0
        session.started_afresh.connect(self._forget_library_files)

    def _forget_library_files(self) -> None:
        self.library_files = None

    @property
    def running(self) -> bool:
        """Whether a job for structures is running or waiting to run."""
        return any(map(self._is_run, self._session.runner.pending))

    def _is_run(self, request: Request) -> bool:
        return request.receive == self._receive_job

    def _submit_change(self, title: str, work: Callable[..., StructureProject], capture: Callable[[], object]) -> None:
        session = self._session

        def receive(value: StructureProject | _FilesRead) -> None:
            if isinstance(value, _FilesRead):
                self.library_files = value.files
            else:
                session.change_structures(title, replace(value, decider=session.project.structures.decider))

        session.show_structures(True)
        session.runner.submit(Request(work, receive, title, self._failed, capture))

    def _failed(self) -> None:
        """Cancel any run that waits for the files that failed, since it must not go ahead without them."""
        self._session.runner.withdraw(self._is_run)
        self.labels_wanted.emit()

    def library(self, paths: Sequence[Path], labels: Path | None = None) -> None:
        """Open structures or a prepared file as the library. With no paths, the last library gets other labels."""

        def capture() -> tuple[StructureProject, LabelledStructures | None]:
            return self._session.project.structures, self.library_files

        def read(
            captured: tuple[StructureProject, LabelledStructures | None], monitor: Monitor, publish: Publish
        ) -> StructureProject:
            structures, files = captured
            if any(map(is_prepared_file, paths)):
                publish(_FilesRead(None))
                return replace(structures, library=open_hierarchy(paths, labels, None, None, True, monitor), job=None)
            if paths:
                files = read_structures(paths, monitor, cached=True)
                publish(_FilesRead(files))
            if files is None:
                raise InputError("Open the library's structures first, and then their label table.")
            try:
                return replace(structures, library=library_in_hierarchy(files, labels, None, monitor), job=None)
            except NoLabels:
                if labels:
                    raise
                return replace(structures, library=None, job=None)

        self._submit_change(f"Opening {name_of((*paths, *filter(None, [labels])))}", read, capture)

    def queries(self, paths: Sequence[Path]) -> None:
        """Open structures as the queries, in place of any earlier ones."""

        def read(structures: StructureProject, monitor: Monitor, _: Publish) -> StructureProject:
            return replace(structures, queries=join_structures([read_structures(paths, monitor).structures]), job=None)

        self._submit_change(f"Opening {name_of(tuple(paths))}", read, lambda: self._session.project.structures)

    def open_dropped(self, paths: Sequence[Path]) -> None:
        """Open dropped files: as the library if they include a label table or are the first folder, else as queries."""
        table = next((path for path in paths if plain_name(path).suffix.lower() in TABLE_SUFFIXES), None)
        if table or (paths[0].is_dir() and not self._session.project.structures.library):
            self.library([path for path in paths if path != table], table)
        else:
            self.queries(paths)

    def run(self, costly: bool = True) -> None:
        """Place the queries, after any files that are still being read. Provisional results are shown on the way.

        Unless `costly` is off, the results of a long run count as unsaved work.
        """

        def capture() -> StructureProject:
            self._run_began = time.monotonic() if costly else math.inf
            return self._session.project.structures

        def work(structures: StructureProject, monitor: Monitor, publish: Publish) -> Job:
            if not (structures.library and structures.queries):
                raise InputError("Open a library of structures with its labels, and the queries, first.")
            placed = structures.placed
            if placed and placed.job.is_complete and not placed.is_provisional:
                return placed.job
            return last_job(run(structures.library, structures.queries, Settings(rule="consensus"), monitor), publish)

        self._session.show_structures(True)
        self._session.runner.submit(Request(work, self._receive_job, PLACING, self._failed, capture))

    def _receive_job(self, job: Job) -> None:
        session = self._session
        structures = session.project.structures
        session.holds_work |= time.monotonic() - self._run_began > COSTLY_SECONDS
        if job.library is structures.library and job.structures is structures.queries:  # or an undo came in between
            # Undo goes back to before the run, and not to its provisional results.
            session.change_structures(None if structures.job else PLACING, replace(structures, job=job))

    def example(self) -> None:
        """Open the example of structures, and place its queries."""
        self.library([resource("example/structures/library")], resource("example/structures/labels.tsv"))
        self.queries([resource("example/structures/queries")])
        self.run(costly=False)

    def decide_by(self, decider: Decider) -> None:
        """Show another decider's answers, which needs no new search."""
        self._session.change_structures(
            f"Deciding by the {decider}", replace(self._session.project.structures, decider=decider)
        )

    def choose_library(self) -> None:
        """Ask for a folder of structures, and open it as the library."""
        if paths := self._ask.folder("Open a folder of structures as the library"):
            self.library(paths)

    def choose_labels(self) -> None:
        """Ask for a label table, and apply it to the last library that was read."""
        for path in self._ask.file("Open the library's label table"):
            self.library([], path)

    def choose_query_folder(self) -> None:
        """Ask for a folder of structures, and open it as the queries."""
        if paths := self._ask.folder("Open a folder of structures to place"):
            self.queries(paths)

    def export(self) -> None:
        """Ask for a folder, and write the results there."""
        if placed := self._session.project.structures.placed:
            make_files = partial(result_files, placed, placed.annotation_at, ())
            save_in_folder(self._session, self._ask, "Export to a folder", make_files)
