"""The window's state, apart from its views. Views call it, and hear of changes through its signals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from sclassify_gui.analysis import Analysis, Prepared, analyse
from sclassify_gui.formats.labelling import Labelling
from sclassify_gui.formats.library import AS_DETECTED, Contents, label, read_contents, read_mixed
from sclassify_gui.formats.sequences import read_entries, read_pasted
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


class Review(NamedTuple):
    contents: Contents
    how: Labelling


class Session(QObject):
    needs_review = Signal(object, object)
    opened = Signal(object)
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

    def _change_inputs(self, title: str, change: Callable[[Monitor], Inputs | Review]) -> None:
        # A run that waits for these files must not go ahead without them.
        self.runner.submit(Request(lambda monitor, _: change(monitor), self._receive_inputs, title, self._forget_run))

    def _receive_inputs(self, inputs: Inputs | Review) -> None:
        if isinstance(inputs, Review):
            self._forget_run()
            self.needs_review.emit(*inputs)
            return
        before, self.inputs = self.inputs, inputs
        self._set_results(None)
        self.inputs_changed.emit()
        for item in inputs.items:
            if item.enabled and item not in before.items:
                self.opened.emit(item)

    def add(self, item: Item) -> None:
        self._change_inputs("Opening", lambda _: self.inputs.with_item(item))

    def open_library(
        self, paths: Sequence[Path], labels: Path | None = None, how: Labelling = AS_DETECTED, review: bool = False
    ) -> None:
        """The user is asked to review it on request, or if its families are unclear."""

        def read(monitor: Monitor) -> Inputs | Review:
            contents = read_contents(paths, labels, monitor)
            if review or not (contents.default or how.field or how.pattern):
                return Review(contents, how)
            return self.inputs.with_item(OpenLibrary(contents, how, label(contents, how)))

        self._change_inputs(f"Reading {name_of(tuple(paths))}", read)

    def open_queries(self, path: Path) -> None:
        def read(monitor: Monitor) -> Inputs:
            return self.inputs.with_item(OpenQueries((path,), read_entries(path, monitor).proteins))

        self._change_inputs(f"Reading {path.name}", read)

    def open_unknown(self, paths: Sequence[Path], as_library: bool) -> None:
        """Files with families, or with a label table among them, are offered as a library; others are queries."""

        def read(monitor: Monitor) -> Inputs | Review:
            contents = read_mixed(paths, monitor)
            if as_library or contents.table or any(entries.default for entries in contents.entries):
                return Review(contents, AS_DETECTED)
            items = (OpenQueries((entries.path,), entries.proteins) for entries in contents.entries)
            return reduce(Inputs.with_item, items, self.inputs)

        self._change_inputs(f"Reading {name_of(tuple(paths))}", read)

    def paste_queries(self, text: str) -> None:
        def read(monitor: Monitor) -> Inputs:
            taken = {item.paths for item in self.inputs.items}
            name = next(name for name in map("Pasted text {}".format, count(1)) if (Path(name),) not in taken)
            return self.inputs.with_item(OpenQueries((Path(name),), read_pasted(text, name, monitor)))

        self._change_inputs("Reading the pasted text", read)

    def switch(self, item: Item, enabled: bool) -> None:
        self._change_inputs("Updating", lambda _: self.inputs.with_item(replace(item, enabled=enabled)))

    def remove(self, item: Item) -> None:
        self._change_inputs("Updating", lambda _: self.inputs.without(item))

    def run_example(self) -> None:
        self.cancel()
        self._receive_inputs(Inputs())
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
