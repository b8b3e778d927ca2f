"""Saving and opening projects, the prompt for unsaved work, and recovery after a crash."""

import os
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal, Slot
from PySide6.QtWidgets import QWidget

from sclassify_gui.gui.ask import Asker, Button
from sclassify_gui.gui.preferences import recovery_folder
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.tasks import Request, Runner
from sclassify_gui.project import SUFFIX, Project, open_project, save_project

KINDS = f"SClassify projects (*{SUFFIX})"
AUTOSAVE_MS = 3_000
HITS_PER_EXTRA_MS = 1_000  # large projects are written less often


def _lock_for(path: Path) -> QLockFile:
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # only a dead process frees it
    return lock


class Documents(QObject):
    used = Signal(object)

    def __init__(self, window: QWidget, session: Session, ask: Asker) -> None:
        super().__init__(window)
        self._window, self._session, self._ask = window, session, ask
        self.path: Path | None = None
        self._safe = session.project  # as last saved, opened or given up
        self._saver, self._timer = Runner(self), QTimer(self, singleShot=True)
        self._recovery = recovery_folder() / f"{os.urandom(8).hex()}{SUFFIX}"
        self._lock = _lock_for(self._recovery)
        self._saver.failed.connect(session.failed)
        self._timer.timeout.connect(self._autosave)
        session.project_changed.connect(self._changed)
        self._changed()

    @property
    def unsaved(self) -> bool:
        return self._session.project is not self._safe and (self._session.holds_work or self.path is not None)

    @Slot()
    def _changed(self) -> None:
        self._window.setWindowTitle(f"{self.path.stem if self.path else 'Untitled'}[*] - SClassify")
        self._window.setWindowModified(self.unsaved)
        if self.unsaved and not self._timer.isActive():
            job = self._session.project.job
            self._timer.start(AUTOSAVE_MS + (len(job.evidence.hits) // HITS_PER_EXTRA_MS if job else 0))

    @Slot()
    def _autosave(self) -> None:
        if self.unsaved:
            project = self._session.project
            self._saver.submit(Request(lambda *_: self._write_recovery(project), lambda _: None))

    def _write_recovery(self, project: Project) -> None:
        self._recovery.parent.mkdir(parents=True, exist_ok=True)
        self._lock.tryLock(0)
        save_project(project, self._recovery)

    def _now_safe(self, project: Project, path: Path | None) -> None:
        self._safe, self.path = project, path
        self._saver.submit(Request(lambda *_: self._recovery.unlink(missing_ok=True), lambda _: None))
        self._changed()
        if path:
            self.used.emit(path)

    def save(self, then: Callable[[], object] = lambda: None, ask_where: bool = False) -> None:
        path, project = self.path, self._session.project
        if ask_where or path is None:
            if not (chosen := self._ask.new_file("Save project", path.name if path else f"project{SUFFIX}", KINDS)):
                return
            path = chosen[0]

        def saved(_: None) -> None:
            self._now_safe(project, path)
            self._session.done.emit(f"Saved {path}")
            then()

        self._saver.submit(Request(lambda *_: save_project(project, path), saved))

    def when_safe(self, then: Callable[[], object]) -> None:
        """Go ahead, once unsaved work is saved or given up."""

        def answered(button: Button) -> None:
            if button == Button.Save:
                self.save(then)
            elif button == Button.Discard:
                self._safe = self._session.project
                then()

        if self.unsaved:
            self._ask.question(
                "Save your work first?", Button.Save | Button.Discard | Button.Cancel, Button.Save, answered
            )
        else:
            then()

    def _begin(self, project: Project, path: Path | None) -> None:
        self._session.start_afresh(project)
        self._now_safe(project, path)

    def new(self, then: Callable[[], object] = lambda: None) -> None:
        def begin() -> None:
            self._session.runner.cancel()
            self._begin(Project(), None)
            then()

        self.when_safe(begin)

    def _read(self, path: Path, receive: Callable[[Project], None]) -> None:
        self._session.forget_run()
        self._session.runner.submit(Request(lambda *_: open_project(path), receive, f"Opening {path.name}"))

    def open(self, path: Path) -> None:
        self.when_safe(lambda: self._read(path, lambda project: self._begin(project, path)))

    def choose_and_open(self) -> None:
        for path in self._ask.file("Open project", KINDS):
            self.open(path)

    def offer_recovery(self) -> None:
        """Of the work that a window left behind when it died."""
        for path in recovery_folder().glob(f"*{SUFFIX}"):
            if path != self._recovery and (lock := _lock_for(path)).tryLock(0):
                self._offer(path, lock)
                return

    def _offer(self, path: Path, lock: QLockFile) -> None:
        def recovered(project: Project) -> None:
            self._session.start_afresh(project)
            self._session.holds_work, self.path = True, None
            self._lock.unlock()
            self._recovery, self._lock = path, lock  # it stays until the work is saved or given up
            self._changed()

        def answered(button: Button) -> None:
            if button == Button.Yes:
                self._read(path, recovered)
                return
            if button == Button.Discard:
                path.unlink(missing_ok=True)
            lock.unlock()

        question = "SClassify stopped last time with unsaved work. Recover it?"
        self._ask.question(question, Button.Yes | Button.Discard | Button.Cancel, Button.Yes, answered)

    def shut_down(self) -> None:
        self._timer.stop()
        self._saver.finish()
        if not self.unsaved:
            self._recovery.unlink(missing_ok=True)
        self._lock.unlock()
