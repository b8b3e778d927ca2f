"""Work off the GUI thread."""

import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from sclassify_gui.runtime.monitor import Cancelled, Monitor, Pace
from sclassify_gui.runtime.problems import InputError, shortage

STACK_BYTES = 8 << 20  # macOS gives threads too little for the compiler
PROGRESS_INTERVAL = 0.1

Publish = Callable[[Any], None]


@dataclass(frozen=True)
class Request:
    """`work` runs in a thread. `receive` gets, on the GUI thread, what it publishes early and what it returns."""

    work: Callable[[Monitor, Publish], Any]
    receive: Publish
    title: str = ""
    on_failure: Callable[[], None] | None = None


class _Task(QThread):
    progressed = Signal(object, str, float)
    published = Signal(object, object)
    failed = Signal(object, str)
    ended = Signal(object)

    def __init__(self, request: Request, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(STACK_BYTES)
        self.request, self.monitor = request, Monitor(self._report)
        self._pace, self._reported = Pace(), 0.0

    def _report(self, stage: str, fraction: float) -> None:
        sentence = self._pace.describe(stage, fraction)
        if not fraction or time.monotonic() - self._reported > PROGRESS_INTERVAL:
            self._reported = time.monotonic()
            self.progressed.emit(self, sentence, fraction)

    def _publish(self, value: object) -> None:
        self.published.emit(self, lambda: value)  # Qt would copy a tuple into a plain list

    def run(self) -> None:
        try:
            self._publish(self.request.work(self.monitor, self._publish))
        except Cancelled:
            pass
        except InputError as error:
            self.failed.emit(self, str(error))
        except Exception as error:
            if not (sentence := shortage(error)):
                sentence = f"Something went wrong inside SClassify: {type(error).__name__}: {error}"
                traceback.print_exc()
            self.failed.emit(self, sentence)
        self.ended.emit(self)


class Runner(QObject):
    """Runs requests one after another. Nothing more is heard of a cancelled one."""

    progressed = Signal(str, float)
    failed = Signal(str)
    busy_changed = Signal()
    idle = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: deque[Request] = deque()
        self._current: _Task | None = None
        self._alive: list[_Task] = []

    @property
    def busy(self) -> bool:
        return self._current is not None

    @property
    def pending(self) -> list[Request]:
        return [*([self._current.request] if self._current else []), *self._waiting]

    def withdraw(self, unwanted: Callable[[Request], bool]) -> None:
        """Cancel some requests, running or waiting."""
        self._waiting = deque(request for request in self._waiting if not unwanted(request))
        if self._current and unwanted(self._current.request):
            self._current.monitor.cancel()
            self._start_next()

    def submit(self, request: Request) -> None:
        self._waiting.append(request)
        if not self.busy:
            self._start_next()

    def submit_latest(self, request: Request) -> None:
        """Overtakes those that are still waiting."""
        self._waiting.clear()
        self.submit(request)

    def cancel(self) -> None:
        self.withdraw(lambda _: True)

    def finish(self) -> None:
        """Do all that was asked, here and now. Its answers are dropped."""
        waiting = list(self._waiting)
        self._waiting.clear()
        for task in self._alive:
            task.wait()
        for request in waiting:
            task = _Task(request, self)
            task.start()
            task.wait()

    def shut_down(self) -> None:
        """Destroying a running QThread aborts the process."""
        self.cancel()
        for task in self._alive:
            task.wait()

    def _start_next(self) -> None:
        self._current = task = _Task(self._waiting.popleft(), self) if self._waiting else None
        if task:
            self._alive.append(task)
            task.progressed.connect(self._on_progress)
            task.published.connect(self._on_published)
            task.failed.connect(self._on_failed)
            task.ended.connect(self._on_ended)
            task.start()
            self.progressed.emit(task.request.title, 0.0)
        else:
            self.idle.emit()
        self.busy_changed.emit()

    @Slot(object, str, float)
    def _on_progress(self, task: _Task, sentence: str, fraction: float) -> None:
        if task is self._current:
            self.progressed.emit(sentence, fraction)

    @Slot(object, object)
    def _on_published(self, task: _Task, value: Callable[[], object]) -> None:
        if task is self._current:
            task.request.receive(value())

    @Slot(object, str)
    def _on_failed(self, task: _Task, message: str) -> None:
        if task is self._current:
            self.failed.emit(message)
            if task.request.on_failure:
                task.request.on_failure()

    @Slot(object)
    def _on_ended(self, task: _Task) -> None:
        task.wait()
        self._alive.remove(task)
        task.deleteLater()
        if task is self._current:
            self._start_next()
