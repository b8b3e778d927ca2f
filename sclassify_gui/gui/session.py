"""The window's state, apart from its views. Views call it, and hear of changes through its signals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from sclassify_gui.analysis import Analysis, Prepared, analyse
from sclassify_gui.formats.library import label, read_contents
from sclassify_gui.formats.sequences import read_entries
from sclassify_gui.gui.inputs import Inputs, Item, OpenLibrary, OpenQueries, name_of
from sclassify_gui.gui.tasks import Publish, Request, Runner
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.proteins import Library
from sclassify_gui.model.settings import Settings
from sclassify_gui.model.table import Table
from sclassify_gui.report import tables
from sclassify_gui.resource import resource


@dataclass(frozen=True, eq=False)
class Results:
    analysis: Analysis
    assignments: Table
    merges: Table
    new_families: Table
    problems: Table

    @classmethod
    def of(cls, analysis: Analysis, problems: Table | None = None) -> "Results":
        problems = tables.problems(analysis.job.problems) if problems is None else problems
        return cls(
            analysis, tables.assignments(analysis), tables.merges(analysis), tables.new_families(analysis), problems
        )


class Session(QObject):
    inputs_changed = Signal()
    settings_changed = Signal()
    results_changed = Signal()
    failed = Signal(str)
    done = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.inputs, self.settings = Inputs(), Settings()
        self.results: Results | None = None
        self.runner = Runner(self)  # reading and searching, in the order asked
        self._tuner, self._writer, self._warmer = Runner(self), Runner(self), Runner(self)
        self._earlier: Prepared | None = None  # its searches are used again where they still hold
        for runner in self._runners:
            runner.failed.connect(self.failed)

    @property
    def _runners(self) -> tuple[Runner, ...]:
        return self.runner, self._tuner, self._writer, self._warmer

    @property
    def busy(self) -> bool:
        return any(runner.busy for runner in self._runners)

    @property
    def running(self) -> bool:
        return any(map(self._is_run, self.runner.pending))

    @property
    def cutoff(self) -> float | None:
        """The one asked for, or else the one that auto chose."""
        automatic = self.results.analysis.cutoff if self.results else None
        return self.settings.cutoff or automatic

    def warm_up(self) -> None:
        """Load the kernels, or on the first start compile them, while the user is choosing files."""

        def work(monitor: Monitor, _: Publish) -> None:
            library = label(read_contents([resource("example/enzymes.fasta")], None, monitor))
            few = Library.of(library.proteins.take(np.arange(4)), "aabb")
            for method in ("set", "single"):
                analyse(few, few.proteins, Settings(method), monitor, want_curves=True)

        self._warmer.submit(Request(work, lambda _: None))

    def _change_inputs(self, title: str, change: Callable[[Monitor], Inputs]) -> None:
        # A run that waits for these files must not go ahead without them.
        self.runner.submit(
            Request(lambda monitor, _: change(monitor), self._set_inputs, title, on_failure=self._forget_run)
        )

    def _set_inputs(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._set_results(None)
        self.inputs_changed.emit()

    def _open(self, paths: tuple[Path, ...], read: Callable[[Monitor], Item]) -> None:
        self._change_inputs(f"Reading {name_of(paths)}", lambda monitor: self.inputs.with_item(read(monitor)))

    def open_library(self, paths: Sequence[Path], labels: Path | None = None) -> None:
        files = tuple(paths)
        self._open(files, lambda monitor: OpenLibrary(files, label(read_contents(files, labels, monitor))))

    def open_queries(self, path: Path) -> None:
        self._open((path,), lambda monitor: OpenQueries((path,), read_entries(path, monitor).proteins))

    def switch(self, item: Item, enabled: bool) -> None:
        self._change_inputs("Updating", lambda _: self.inputs.with_item(replace(item, enabled=enabled)))

    def remove(self, item: Item) -> None:
        self._change_inputs("Updating", lambda _: self.inputs.without(item))

    def run_example(self) -> None:
        self.cancel()
        self._set_inputs(Inputs())
        self.change_settings(hits=None)
        self.open_library([resource("example/enzymes.fasta")])
        self.open_queries(resource("example/queries.fasta"))
        self.classify()

    def classify(self) -> None:
        def work(monitor: Monitor, publish: Publish) -> Results:
            inputs = self.inputs
            analysis = analyse(
                inputs.library,
                inputs.queries,
                self.settings,
                monitor,
                want_curves=True,
                earlier=self._earlier,
                on_provisional=lambda early: publish(Results.of(early)),
            )
            return Results.of(analysis)

        self._forget_run()
        self.runner.submit(Request(work, self._receive_run, "Getting ready\N{HORIZONTAL ELLIPSIS}"))

    def _is_run(self, request: Request) -> bool:
        return request.receive == self._receive_run

    def _forget_run(self) -> None:
        self.runner.withdraw(self._is_run)

    def _receive_run(self, results: Results) -> None:
        self._earlier = results.analysis.job
        self._set_results(results)
        if results.analysis.job.settings.cutoff != self.settings.cutoff:
            self._tune()

    def _set_results(self, results: Results | None) -> None:
        self._tuner.cancel()
        self._show(results)

    def _show(self, results: Results | None) -> None:
        self.results = results
        self.results_changed.emit()

    def _tune(self) -> None:
        if results := self.results:
            cutoff = self.settings.cutoff
            request = Request(lambda *_: Results.of(results.analysis.at(cutoff), results.problems), self._show)
            self._tuner.submit_latest(request)

    def change_settings(self, **changes: Any) -> None:
        """Results that are on show follow: at once for the cutoff, by a new run for the rest."""
        before, self.settings = self.settings, replace(self.settings, **changes)
        self.settings_changed.emit()
        if self.settings == before:
            return
        if changes.keys() == {"cutoff"}:
            self._tune()
        elif self.results or self.running:
            self._set_results(None)
            self.classify()

    def write(self, work: Callable[[], None], message: str) -> None:
        self._writer.submit(Request(lambda *_: work(), lambda _: self.done.emit(message)))

    def cancel(self) -> None:
        self.runner.cancel()

    def shut_down(self) -> None:
        for runner in self._runners:
            runner.cancel()
        for runner in self._runners:
            runner.shut_down()
