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
from sclassify_gui.pipeline.prepare import ONLY_AN_EXCERPT
from sclassify_gui.pipeline.project import Project, StructureProject
from sclassify_gui.pipeline.run import final_result, foresee, run
from sclassify_gui.report.explain.tuning import Sweep, sweep
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource

COSTLY_SECONDS = 10  # the results of a longer run count as unsaved work


def last_job(results: Iterable[Analysis], publish: Callable[[Job], None]) -> Job:
    """Publish the job behind each result that comes while the library is still being tested, and return the last."""
    for analysis in results:
        if not analysis.job.is_complete:
            publish(analysis.job)
    return analysis.job


def _with_later_job(restored: StructureProject, current: StructureProject) -> StructureProject:
    """Return restored structures with the current job for the same inputs, so that final results stay final."""
    has_same_inputs = restored.library is current.library and restored.queries is current.queries
    if has_same_inputs and restored.job and current.job and restored.job is not current.job:
        return replace(restored, job=current.job)
    return restored


class Session(QObject):
    """The open project, its undo history, the results on show and the selection."""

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
    notified = Signal(str)  # one of the notices of a project that was opened
    done = Signal(str)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.project = Project()
        self.history = History()
        self.selection = Selection()
        self.results: Results | None = None
        self.sweep: Sweep | None = None
        self.forecast: Forecast | None = None  # of the next run
        self.scheduler = str(preferences().value("scheduler", ""))  # never a project's: those come from other people
        self.on_structures = False  # which workbench is in view
        self.holds_work = False  # whether there is something that opening the files again would not quickly restore
        self.runner = Runner(self)  # reading, searching and exporting, in the order asked
        self._tuner = Runner(self)  # applies the thresholds and the edits
        self._sweeper = Runner(self)  # annotates the batch at every cutoff
        self._warmer = Runner(self)  # loads the kernels
        self._forecaster = Runner(self)
        self._runners = (self.runner, self._tuner, self._sweeper, self._warmer, self._forecaster)
        self._run_began = 0.0
        self._sweep_is_stale = False  # a stale sweep stays on show, so that nothing flickers
        for runner in self._runners:
            runner.failed.connect(self.failed)

    @property
    def inputs(self) -> Inputs:
        """The open libraries and queries of sequences."""
        return self.project.inputs

    @property
    def settings(self) -> Settings:
        """The settings for sequences."""
        return self.project.settings

    @property
    def busy(self) -> bool:
        """Whether any of the session's workers is running."""
        return any(runner.busy for runner in self._runners)

    @property
    def running(self) -> bool:
        """Whether a job for sequences is running or waiting to run."""
        return any(map(self._is_run, self.runner.pending))

    @property
    def expects_results(self) -> bool:
        """Whether the results for sequences are about to be replaced by those of a later job."""
        return self.running or bool(self.results and self.results.analysis.job is not self.project.job)

    @property
    def cutoff(self) -> float | None:
        """The e-value cutoff that was asked for, or else the one that auto chose."""
        return self.settings.requested.cutoff or (self.results.analysis.cutoff if self.results else None)

    @property
    def confidence(self) -> float | None:
        """The minimum confidence that was asked for, or else the one that auto chose."""
        asked = self.settings.requested.min_confidence
        return self.results.analysis.min_confidence if asked is None and self.results else asked

    @property
    def shows_provisional(self) -> bool:
        """Whether the results in view are provisional."""
        shown = self.project.structures.placed if self.on_structures else self.results and self.results.analysis
        return bool(shown and shown.is_provisional)

    def stable_range(self) -> tuple[float, float] | None:
        """Return the loosest and tightest cutoffs between which the one selected family keeps its queries."""
        if self._sweep_is_stale or not (self.results and self.sweep and len(self.selection.families) == 1):
            return None
        analysis = self.results.analysis
        return self.sweep.stable_range(analysis.annotation, int(self.selection.families[0]), analysis.cutoff)

    def _set(self, project: Project) -> None:
        """Replace the project. Every change goes through here, and its results follow from a worker."""
        before = self.project
        self.project = project
        if project.inputs is not before.inputs or not project.is_current:
            self._tuner.cancel()
            self._show(None)
        if project.inputs is not before.inputs:
            self.inputs_changed.emit()
        if project.is_current:
            earlier = self.results
            self._tuner.submit_latest(Request(lambda *_: Results.of(project, earlier), self._show))
        self._update_forecast(project)
        self.settings_changed.emit()
        self.project_changed.emit()

    def _update_forecast(self, project: Project) -> None:
        def work(monitor: Monitor, _: Publish) -> Forecast:
            return foresee(project.inputs.library, project.inputs.queries, project.settings, "if possible", monitor)

        self._forecaster.cancel()
        self._show_forecast(None)
        needs_search = not (project.is_current or project.settings.hits)
        if len(project.inputs.queries) and needs_search and not project.inputs.library.is_excerpt:
            self._forecaster.submit(Request(work, self._show_forecast))

    def _show_forecast(self, forecast: Forecast | None) -> None:
        if forecast != self.forecast:
            self.forecast = forecast
            self.forecast_changed.emit()

    def use_cluster(self, scheduler: str) -> None:
        """Send later searches to the Dask scheduler at this address. With no address, they run on this computer."""
        self.scheduler = scheduler.strip()
        preferences().setValue("scheduler", self.scheduler)
        self.settings_changed.emit()

    def _show(self, results: Results | None) -> None:
        before = self.results
        self.results = results
        if results and before:
            self.selection = self.selection.carried_to(before.analysis.annotation, results.analysis.annotation)
        else:
            self.selection = Selection()
        if (results and results.key_without_cutoff) != (before and before.key_without_cutoff):
            self._restart_sweep(results, before)
        self.results_changed.emit()
        self.selection_changed.emit()

    def _restart_sweep(self, results: Results | None, before: Results | None) -> None:
        self._sweeper.cancel()
        is_same_search = results and before and results.analysis.hits is before.analysis.hits
        if not is_same_search:
            self._show_sweep(None)
        self._sweep_is_stale = True
        if results:
            analysis = results.analysis

            def work(monitor: Monitor, _: Publish) -> Sweep:
                return sweep(analysis.annotation_at, analysis.thresholds, monitor.quiet(1))

            self._sweeper.submit(Request(work, self._show_sweep))

    def _show_sweep(self, swept: Sweep | None) -> None:
        self.sweep = swept
        self._sweep_is_stale = False
        self.sweep_changed.emit()

    def start_afresh(self, project: Project) -> None:
        """Show another project, with no undo history, and announce its notices."""
        self.history = History()
        self.holds_work = False
        self.started_afresh.emit()
        self._set(project)
        self.show_structures(bool(project.structures.library) and not project.inputs.items)
        for notice in project.notices:
            self.notified.emit(notice)

    def show_structures(self, shown: bool) -> None:
        """Bring the workbench for structures into view, or the one for sequences."""
        if shown != self.on_structures:
            self.on_structures = shown
            self.workbench_changed.emit()

    def change_structures(self, title: str | None, structures: StructureProject) -> None:
        """Change the structures. A change with no title is no step of its own for undo."""
        if title:
            self.history.record(title, self.project)
        self._set(replace(self.project, structures=structures))

    def _refuses_new_search(self) -> bool:
        """Say no to a change that would put away results which cannot be made again without their library."""
        is_refused = self.inputs.library.is_excerpt and self.project.is_current
        if is_refused:
            self.failed.emit(ONLY_AN_EXCERPT)
        return is_refused

    def change_inputs(self, title: str, inputs: Inputs) -> None:
        """Replace the inputs for sequences, as one step for undo, and bring their workbench into view."""
        if inputs.library.is_excerpt and self._refuses_new_search():
            self.inputs_changed.emit()
            return
        self.history.record(title, self.project)
        self._set(replace(self.project, inputs=inputs))
        self.show_structures(False)

    def edit(self, title: str, edits: Edits) -> None:
        """Add manual edits, as one step for undo."""
        self.history.record(title, self.project)
        self.holds_work = True
        self._set(replace(self.project, edits=self.project.edits + edits))

    def undo(self) -> None:
        """Undo the last step."""
        self._restore(self.history.undo(self.project))

    def redo(self) -> None:
        """Redo the last step that was undone."""
        self._restore(self.history.redo(self.project))

    def _restore(self, project: Project) -> None:
        """Go to a project from the history. The thresholds stay, and so does a later search of the same inputs."""
        current = self.project
        structures = _with_later_job(project.structures, current.structures)
        if project.inputs is current.inputs:
            self._set(replace(current, edits=project.edits, structures=structures))
        else:
            self.runner.cancel()
            settings = replace(project.settings, requested=current.settings.requested)
            self._set(replace(project, settings=settings, pinned=current.pinned, structures=structures))

    def change_settings(self, **changes: Any) -> None:
        """Change some settings. Results on show follow: at once for the thresholds, and by a new run for the rest."""
        settings = replace(self.settings, **changes)
        has_run = self.project.is_current or self.running
        if settings == self.settings or (changes.keys() != {"requested"} and self._refuses_new_search()):
            self.settings_changed.emit()
            return
        self._set(replace(self.project, settings=settings))
        if has_run and changes.keys() != {"requested"}:
            self.classify()

    def change_thresholds(self, **changes: Any) -> None:
        """Change some fields of the requested thresholds."""
        self.change_settings(requested=self.settings.requested._replace(**changes))

    def tolerate(self, misclassification: float | None) -> None:
        """Let auto find the thresholds that give at most this rate of mis-classification."""
        self.change_thresholds(cutoff=None, min_confidence=None, tolerated=misclassification)

    def pin(self, pinned: bool) -> None:
        """Remember the present thresholds to compare later results with, or forget the pinned ones."""
        self._set(replace(self.project, pinned=RequestedThresholds(self.cutoff, self.confidence) if pinned else None))

    def select(self, selection: Selection) -> None:
        """Replace the selection that all views share."""
        self.selection = selection
        self.selection_changed.emit()

    def classify(self) -> None:
        """Run the job for sequences, after any files that are still being read."""

        def capture() -> tuple[Project, str]:
            self._run_began = time.monotonic()
            return self.project, self.scheduler

        def work(captured: tuple[Project, str], monitor: Monitor, publish: Publish) -> Job:
            project, scheduler = captured
            monitor.scheduler = scheduler
            inputs = project.inputs
            results = run(
                inputs.library, inputs.queries, project.settings, monitor, curves="if possible", earlier=project.job
            )
            return last_job(results, publish)

        self.cancel_run()
        self.runner.submit(Request(work, self._receive_job, "Getting ready\N{HORIZONTAL ELLIPSIS}", capture=capture))

    def _receive_job(self, job: Job) -> None:
        self.holds_work |= time.monotonic() - self._run_began > COSTLY_SECONDS and not self._is_example(job)
        self._set(replace(self.project, job=job))

    @staticmethod
    def _is_example(job: Job) -> bool:
        """Tell whether a job is the example, which is slow only while the kernels compile."""
        return all(source.path.startswith(str(resource("example"))) for source in job.sources)

    def _is_run(self, request: Request) -> bool:
        return request.receive == self._receive_job

    def cancel_run(self) -> None:
        """Cancel the job for sequences, whether it is running or waiting."""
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
