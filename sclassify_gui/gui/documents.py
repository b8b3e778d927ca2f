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
from sclassify_gui.io.output.files import discard, drafts_in, write_file, writing
from sclassify_gui.io.output.overwriting import check_file
from sclassify_gui.io.text import checksum, reading
from sclassify_gui.pipeline.project import Project
from sclassify_gui.pipeline.project_file import SUFFIX, open_project, project_writer

KINDS = f"SClassify projects (*{SUFFIX})"
AUTOSAVE_MS = 3_000
HITS_PER_EXTRA_MS = 1_000  # large projects are written less often


def _lock_for(path: Path) -> QLockFile:
    """Return the lock that a live window holds on its recovery file."""
    lock = QLockFile(f"{path}.lock")
    lock.setStaleLockTime(0)  # only a dead process frees it
    return lock


class Documents(QObject):
    """Keeps track of the project's file, and writes a recovery copy while there is unsaved work."""

    used = Signal(object)  # the path of a project that was opened or saved

    def __init__(self, window: QWidget, session: Session, ask: Asker) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._ask = ask
        self.path: Path | None = None
        self._checksums: dict[Path, str] = {}  # of the project files as this window last read or wrote them
        self._safe_project = session.project  # as last saved, opened or given up
        self._saver = Runner(self)
        self._timer = QTimer(self, singleShot=True)
        self._recovery = recovery_folder() / f"{os.urandom(8).hex()}{SUFFIX}"
        self._lock = _lock_for(self._recovery)
        self._saver.failed.connect(session.failed)
        self._timer.timeout.connect(self._autosave)
        session.project_changed.connect(self._changed)
        self._changed()

    @property
    def unsaved(self) -> bool:
        """Whether closing the project would lose something worth a question."""
        return self._session.project is not self._safe_project and (self._session.holds_work or self.path is not None)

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
        with writing(self._recovery.parent):
            self._recovery.parent.mkdir(parents=True, exist_ok=True)
        self._lock.tryLock(0)
        write_file(self._recovery, project_writer(project))

    def _mark_safe(self, project: Project, path: Path | None) -> None:
        """Note that this project needs no saving, and delete the recovery copy."""
        self._safe_project = project
        self.path = path
        self._saver.submit(Request(lambda *_: discard(self._recovery), lambda _: None))
        self._changed()
        if path:
            self.used.emit(path)

    def save(self, then: Callable[[], object] = lambda: None, ask_where: bool = False) -> None:
        """Save the project, and call `then` if that succeeds."""
        if self.path and not ask_where:
            self._save_to(self.path, then, force=False)
            return
        for path in self._ask.new_file("Save project", self.path.name if self.path else f"project{SUFFIX}", KINDS):
            self._save_to(path, then, force=True)  # the dialog has asked about replacing it

    def _save_to(self, path: Path, then: Callable[[], object], force: bool) -> None:
        project = self._session.project

        def write(*_: object) -> bool:
            """Return False, having written nothing, if the file is no longer the one that this window knows."""
            check_file(path, project.sources, force=True)
            with writing(path):
                if not force and path.is_file() and checksum(path) != self._checksums.get(path):
                    return False
                write_file(path, project_writer(project))
                self._checksums[path] = checksum(path)
            return True

        def ended(is_saved: bool) -> None:
            if not is_saved:
                question = f"{path.name} has changed since this window opened or saved it. Replace it?"
                self._ask.confirm(question, lambda: self._save_to(path, then, force=True))
                return
            self._mark_safe(project, path)
            self._session.done.emit(f"Saved {path}")
            then()

        self._saver.submit(Request(write, ended))

    def when_safe(self, then: Callable[[], object]) -> None:
        """Call `then` once unsaved work has been saved or given up."""

        def answered(button: Button) -> None:
            if button == Button.Save:
                self.save(then)
            elif button == Button.Discard:
                self._safe_project = self._session.project
                then()

        if self.unsaved:
            self._ask.question(
                "Save your work first?", Button.Save | Button.Discard | Button.Cancel, Button.Save, answered
            )
        else:
            then()

    def _begin(self, project: Project, path: Path | None) -> None:
        self._session.start_afresh(project)
        self._mark_safe(project, path)

    def new(self, then: Callable[[], object] = lambda: None) -> None:
        """Start an empty project once the present one is safe, and then call `then`."""

        def begin() -> None:
            self._session.runner.cancel()
            self._begin(Project(), None)
            then()

        self.when_safe(begin)

    def _read(self, path: Path, receive: Callable[[Project], None]) -> None:
        def read(*_: object) -> Project:
            with reading(path):
                self._checksums[path] = checksum(path)
            return open_project(path)

        self._session.cancel_run()
        self._session.runner.submit(Request(read, receive, f"Opening {path.name}"))

    def open(self, path: Path) -> None:
        """Open a project file once the present project is safe."""
        self.when_safe(lambda: self._read(path, lambda project: self._begin(project, path)))

    def choose_and_open(self) -> None:
        """Ask for a project file, and open it."""
        for path in self._ask.file("Open project", KINDS):
            self.open(path)

    def offer_recovery(self) -> None:
        """Offer to recover the work that a crashed window left behind, and delete its half-written files."""
        for draft, name in drafts_in(recovery_folder()).items():
            if (lock := _lock_for(recovery_folder() / name)).tryLock(0):
                discard(draft)
                lock.unlock()
        for path in recovery_folder().glob(f"*{SUFFIX}"):
            if path != self._recovery and (lock := _lock_for(path)).tryLock(0):
                self._offer(path, lock)
                return

    def _offer(self, path: Path, lock: QLockFile) -> None:
        def recovered(project: Project) -> None:
            self._session.start_afresh(project)
            self._session.holds_work = True
            self.path = None
            self._lock.unlock()
            self._recovery = path  # the file stays until the work is saved or given up
            self._lock = lock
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
        """Finish writing, and delete the recovery copy unless there is unsaved work."""
        self._timer.stop()
        self._saver.finish()
        if not self.unsaved:
            discard(self._recovery)
        self._lock.unlock()
