"""The window's state, apart from its views. Views call it, and hear of changes through its signals."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal

from sclassify_gui.data.edits import Edits
from sclassify_gui.data.library import Library
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.gui.history import History
from sclassify_gui.gui.preferences import preferences
from sclassify_gui.gui.results import Results, Selection
from sclassify_gui.gui.tasks import Publish, Request, Runner
from sclassify_gui.io.library import label, read_contents
from sclassify_gui.io.output.overwriting import FileConflict
from sclassify_gui.pipeline.forecast import Forecast
from sclassify_gui.pipeline.inputs import Inputs
from sclassify_gui.pipeline.job import Analysis, Job
from sclassify_gui.pipeline.project import Project, StructureProject
from sclassify_gui.pipeline.run import final_result, foresee, run
from sclassify_gui.report.explain.tuning import Sweep, sweep
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource

COSTLY_SECONDS = 10


def last_job(results: Iterable[Analysis], publish: Callable[[Job], None]) -> Job:
    """Publish the job behind each result that comes while the library is still being tested, and return the last."""
    for analysis in results:
        if not analysis.job.is_complete:
            publish(analysis.job)
    return analysis.job


class Session(QObject):
    project_changed = Signal()
    inputs_changed = Signal()
    settings_changed = Signal()
    results_changed = Signal()
    sweep_changed = Signal()
    forecast_changed = Signal()
    workbench_changed = Signal()
    started_afresh = Signal()
    selection_changed = Signal()
    failed = Signal(str)
    done = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project, self.history, self.selection = Project(), History(), Selection()
        self.results: Results | None = None
        self.sweep: Sweep | None = None
        self.forecast: Forecast | None = None  # of the next run
        self.scheduler = str(preferences().value("scheduler", ""))  # never a project's: those come from other people
        self.on_structures = False  # which workbench is in view
        self.holds_work = False  # something that opening the files again would not quickly bring back
        self.runner = Runner(self)  # reading, searching and exporting, in the order asked
        self._tuner, self._sweeper, self._warmer = Runner(self), Runner(self), Runner(self)
        self._forecaster = Runner(self)
        self._runners = (self.runner, self._tuner, self._sweeper, self._warmer, self._forecaster)
        self._run_began, self._sweep_is_stale = 0.0, False  # a stale one stays on show, so that nothing flickers
        for runner in self._runners:
            runner.failed.connect(self.failed)

    @property
    def inputs(self) -> Inputs:
        return self.project.inputs

    @property
    def settings(self) -> Settings:
        return self.project.settings

    @property
    def busy(self) -> bool:
        return any(runner.busy for runner in self._runners)

    @property
    def running(self) -> bool:
        return any(map(self._is_run, self.runner.pending))

    @property
    def cutoff(self) -> float | None:
        """The one asked for, or else the one that auto chose."""
        return self.settings.requested.cutoff or (self.results.analysis.cutoff if self.results else None)

    @property
    def confidence(self) -> float | None:
        asked = self.settings.requested.min_confidence
        return self.results.analysis.min_confidence if asked is None and self.results else asked

    @property
    def shows_provisional(self) -> bool:
        """Whether the results in view are provisional."""
        shown = self.project.structures.placed if self.on_structures else self.results and self.results.analysis
        return bool(shown and shown.is_provisional)

    def steady_range(self) -> tuple[float, float] | None:
        """Of the one selected family."""
        if self._sweep_is_stale or not (self.results and self.sweep and len(self.selection.families) == 1):
            return None
        analysis = self.results.analysis
        return self.sweep.steady_range(analysis.annotation, int(self.selection.families[0]), analysis.cutoff)

    def _set(self, project: Project) -> None:
        """The one way in which the state changes. Results follow from a worker."""
        before, self.project = self.project, project
        if project.inputs is not before.inputs or not project.is_current:
            self._tuner.cancel()
            self._show(None)
        if project.inputs is not before.inputs:
            self.inputs_changed.emit()
        if project.is_current:
            earlier = self.results
            self._tuner.submit_latest(Request(lambda *_: Results.of(project, earlier), self._show))
        self._foresee(project)
        self.settings_changed.emit()
        self.project_changed.emit()

    def _foresee(self, project: Project) -> None:
        def work(monitor: Monitor, _: Publish) -> Forecast:
            return foresee(project.inputs.library, project.inputs.queries, project.settings, "if possible", monitor)

        self._forecaster.cancel()
        self._show_forecast(None)
        if len(project.inputs.queries) and not (
            project.is_current or project.settings.hits or project.inputs.library.is_excerpt
        ):
            self._forecaster.submit(Request(work, self._show_forecast))

    def _show_forecast(self, forecast: Forecast | None) -> None:
        if forecast != self.forecast:
            self.forecast = forecast
            self.forecast_changed.emit()

    def use_cluster(self, scheduler: str) -> None:
        """For the searches that start from now on. With no address, they run here."""
        self.scheduler = scheduler.strip()
        preferences().setValue("scheduler", self.scheduler)
        self.settings_changed.emit()

    def _show(self, results: Results | None) -> None:
        before, self.results = self.results, results
        self.selection = self.selection.carried_to(results.analysis.annotation) if results and before else Selection()
        if (results and results.apart_from_cutoff) != (before and before.apart_from_cutoff):
            self._sweeper.cancel()
            if not (results and before and results.analysis.job.evidence is before.analysis.job.evidence):
                self._show_sweep(None)
            self._sweep_is_stale = True
            if results:
                analysis = results.analysis
                self._sweeper.submit(
                    Request(
                        lambda monitor, _: sweep(analysis.annotation_at, analysis.thresholds, monitor.quiet(1)),
                        self._show_sweep,
                    )
                )
        self.results_changed.emit()
        self.selection_changed.emit()

    def _show_sweep(self, swept: Sweep | None) -> None:
        self.sweep, self._sweep_is_stale = swept, False
        self.sweep_changed.emit()

    def start_afresh(self, project: Project) -> None:
        self.history, self.holds_work = History(), False
        self.started_afresh.emit()
        self._set(project)
        self.show_structures(bool(project.structures.library) and not project.inputs.items)
        for notice in project.notices:
            self.failed.emit(notice)

    def show_structures(self, shown: bool) -> None:
        if shown != self.on_structures:
            self.on_structures = shown
            self.workbench_changed.emit()

    def change_placing(self, title: str | None, placing: StructureProject) -> None:
        """Change the structures. A change with no title is no step of its own for undo."""
        if title:
            self.history.record(title, self.project)
        self._set(replace(self.project, structures=placing))

    def change_inputs(self, title: str, inputs: Inputs) -> None:
        self.history.record(title, self.project)
        self._set(replace(self.project, inputs=inputs))
        self.show_structures(False)

    def edit(self, title: str, edits: Edits) -> None:
        self.history.record(title, self.project)
        self.holds_work = True
        self._set(replace(self.project, edits=self.project.edits + edits))

    def travel(self, back: bool) -> None:
        """Undo or redo. The limits stay, and so does a later search of the same inputs."""
        now, project = self.project, self.history.travel(self.project, back)
        if project.inputs is now.inputs:
            self._set(replace(now, edits=project.edits, structures=project.structures))
        else:
            self.runner.cancel()
            self._set(
                replace(
                    project, settings=replace(project.settings, requested=now.settings.requested), pinned=now.pinned
                )
            )

    def change_settings(self, **changes: Any) -> None:
        """Results that are on show follow: at once for the limits, by a new run for the rest."""
        settings, live = replace(self.settings, **changes), self.project.is_current or self.running
        if settings == self.settings:
            self.settings_changed.emit()
            return
        self._set(replace(self.project, settings=settings))
        if live and changes.keys() != {"requested"}:
            self.classify()

    def change_limits(self, **changes: Any) -> None:
        self.change_settings(requested=self.settings.requested._replace(**changes))

    def tolerate(self, misclassification: float | None) -> None:
        """Leave it to auto to find the limits for this."""
        self.change_limits(cutoff=None, min_confidence=None, tolerated=misclassification)

    def pin(self, pinned: bool) -> None:
        self._set(replace(self.project, pinned=RequestedThresholds(self.cutoff, self.confidence) if pinned else None))

    def select(self, selection: Selection) -> None:
        self.selection = selection
        self.selection_changed.emit()

    def classify(self) -> None:
        """Run the job for sequences, after any files that are still being read."""

        def work(monitor: Monitor, publish: Publish) -> Job:
            project = self.project
            self._run_began = time.monotonic()
            monitor.scheduler = self.scheduler
            inputs = project.inputs
            results = run(
                inputs.library, inputs.queries, project.settings, monitor, curves="if possible", earlier=project.job
            )
            return last_job(results, publish)

        self.forget_run()
        self.runner.submit(Request(work, self._receive_job, "Getting ready\N{HORIZONTAL ELLIPSIS}"))

    def _receive_job(self, job: Job) -> None:
        self.holds_work |= time.monotonic() - self._run_began > COSTLY_SECONDS and not self._is_example(job)
        self._set(replace(self.project, job=job))

    @staticmethod
    def _is_example(job: Job) -> bool:
        """It is slow only while the kernels compile."""
        return all(source.path.startswith(str(resource("example"))) for source in job.sources)

    def _is_run(self, request: Request) -> bool:
        return request.receive == self._receive_job

    def forget_run(self) -> None:
        self.runner.withdraw(self._is_run)

    def write(
        self,
        work: Callable[[Monitor], list[str] | None],
        message: str,
        on_conflict: Callable[[FileConflict], None] | None = None,
    ) -> None:
        """Run an export. `work` may return sentences about what it left out or removed."""

        def attempt(monitor: Monitor, _: Publish) -> list[str] | FileConflict | None:
            try:
                return work(monitor)
            except FileConflict as conflict:
                return conflict

        def ended(outcome: list[str] | FileConflict | None) -> None:
            if not isinstance(outcome, FileConflict):
                self.done.emit(message)
                for sentence in outcome or []:
                    self.failed.emit(sentence)
            elif on_conflict:
                on_conflict(outcome)
            else:
                self.failed.emit(str(outcome))

        self.runner.submit(Request(attempt, ended, "Exporting\N{HORIZONTAL ELLIPSIS}"))

    def warm_up(self) -> None:
        """Load the kernels, or on the first start compile them, while the user is choosing files."""

        def work(monitor: Monitor, _: Publish) -> None:
            library = label(read_contents([resource("example/enzymes.fasta")], None, monitor))
            few = Library.of(library.proteins.take(np.arange(4)), "aabb")
            for settings in (Settings("set"), Settings("single", search="fast")):
                final_result(few, few.proteins, settings, monitor, curves="if possible", cache=False)

        self._warmer.submit(Request(work, lambda _: None))
