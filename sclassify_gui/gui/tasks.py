"""Run slow work off the GUI thread."""

import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QThread, Signal, Slot

from sclassify_gui.runtime.monitor import Cancelled, Monitor, Pace
from sclassify_gui.runtime.problems import InputError, shortage

STACK_BYTES = 8 << 20  # macOS gives threads too little for the compiler
PROGRESS_INTERVAL = 0.1  # seconds

Publish = Callable[[Any], None]


@dataclass(frozen=True)
class Request:
    """A piece of work for a Runner.

    `work(monitor, publish)` runs in a worker thread, and must not read the live project. `receive` is called on the
    GUI thread with each value that the work publishes early, and then with the one that it returns.

    Most requests take their inputs along when they are made. One that must see what earlier requests did has a
    `capture` function. That is called on the GUI thread when the request starts, and the work is then called as
    `work(captured, monitor, publish)`.
    """

    work: Callable[..., Any]
    receive: Publish
    title: str = ""
    on_failure: Callable[[], None] | None = None
    capture: Callable[[], Any] | None = None

    def bound_work(self) -> Callable[[Monitor, Publish], Any]:
        """Capture the state, if the request needs any, and return the function for the worker to call."""
        return partial(self.work, self.capture()) if self.capture else self.work


class _Task(QThread):
    """The thread of one request. It is made on the GUI thread, just before it starts."""

    progressed = Signal(object, str, float)
    published = Signal(object, object)
    failed = Signal(object, str)
    ended = Signal(object)

    def __init__(self, request: Request, parent: QObject) -> None:
        super().__init__(parent)
        self.setStackSize(STACK_BYTES)
        self.request = request
        self.monitor = Monitor(self._report)
        self._work = request.bound_work()
        self._pace = Pace()
        self._last_report_time = 0.0

    def _report(self, stage: str, fraction: float) -> None:
        sentence = self._pace.describe(stage, fraction)
        if not fraction or time.monotonic() - self._last_report_time > PROGRESS_INTERVAL:
            self._last_report_time = time.monotonic()
            self.progressed.emit(self, sentence, fraction)

    def _publish(self, value: object) -> None:
        self.published.emit(self, lambda: value)  # Qt would copy a tuple into a plain list

    def run(self) -> None:
        try:
            self._publish(self._work(self.monitor, self._publish))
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
    """A queue of requests that run one after another. A cancelled request delivers nothing more."""

    progressed = Signal(str, float)
    failed = Signal(str)
    busy_changed = Signal()
    idle = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: deque[Request] = deque()
        self._current: _Task | None = None
        self._alive: list[_Task] = []  # the current task, and cancelled ones that have yet to stop

    @property
    def busy(self) -> bool:
        """Whether a request is running."""
        return self._current is not None

    @property
    def pending(self) -> list[Request]:
        """The running request, and then those that wait."""
        return [*([self._current.request] if self._current else []), *self._waiting]

    def withdraw(self, unwanted: Callable[[Request], bool]) -> None:
        """Cancel some requests, running or waiting."""
        self._waiting = deque(request for request in self._waiting if not unwanted(request))
        if self._current and unwanted(self._current.request):
            self._current.monitor.cancel()
            self._start_next()

    def submit(self, request: Request) -> None:
        """Queue a request, and start it if nothing else is running."""
        self._waiting.append(request)
        if not self.busy:
            self._start_next()

    def submit_latest(self, request: Request) -> None:
        """Queue a request in place of those that are still waiting."""
        self._waiting.clear()
        self.submit(request)

    def cancel(self) -> None:
        """Cancel every request."""
        self.withdraw(lambda _: True)

    def finish(self) -> None:
        """Block until every request has run. Their results are dropped."""
        waiting = list(self._waiting)
        self._waiting.clear()
        for task in self._alive:
            task.wait()
        for request in waiting:
            task = _Task(request, self)
            task.start()
            task.wait()

    def shut_down(self) -> None:
        """Cancel every request and wait for the threads, since destroying a running QThread aborts the process."""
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
