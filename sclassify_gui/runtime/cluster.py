"""Run a search's tasks on the workers of a Dask scheduler."""

import logging
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, Protocol

from sclassify_gui.runtime.monitor import Cancelled, Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.runtime.resource import code_digest

CONNECT_SECONDS = 5
POLL_SECONDS = 0.1
TASKS_PER_THREAD = 8
MOST_RESENDS = 3  # for one task
_CONNECTION_LOGS = [logging.getLogger(f"distributed.{name}") for name in ("client", "batched", "core")]


class Task(Protocol):
    """A piece of work that needs nothing but the sequences that every worker has."""

    def run(self, sequences: Any, /) -> Any:
        """Do the work, and return its result."""


def _work(task: Task, program: bytes, sequences: object) -> Any:
    if program != code_digest():
        raise InputError("A worker of the cluster has another version of SClassify. Install this one on all of them.")
    return task.run(sequences)


class _Sent(NamedTuple):
    task: Task
    future: Any


class Cluster:
    """A connection to a scheduler. When a worker dies, the scheduler gives its tasks to the others.

    Every worker is sent the sequences, but Dask's memory manager drops all copies but one while they are idle. If
    that one goes with its worker, the sequences and the unfinished tasks are sent again.
    """

    def __init__(self, address: str, sequences: object, monitor: Monitor) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A cluster needs Dask. Install it with: pip install "distributed"') from None
        self._address = address
        self._sequences = sequences
        self._monitor = monitor
        self._shared: Any = None
        monitor.report("Connecting to the cluster", 0)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(f'No Dask scheduler answers at "{address}". Give one such as tcp://host:8786.') from None
        # Dask logs a lost connection at length, from its own thread. `_explained` says it in a sentence.
        self._silence = logging.Filter("nothing")
        for log in _CONNECTION_LOGS:
            log.addFilter(self._silence)

    def close(self) -> None:
        """Disconnect, whatever has become of the scheduler."""
        with suppress(OSError, CancelledError):
            self._client.close(CONNECT_SECONDS)
        for log in _CONNECTION_LOGS:
            log.removeFilter(self._silence)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except (InputError, Cancelled):
            raise
        except Exception as error:
            # A client that has lost its scheduler raises errors of many kinds, a plain Exception among them.
            if self._client.status != "running":
                what = "was lost. Check that it still runs"
            elif isinstance(error, OSError | CancelledError | KilledWorker | ImportError):
                what = f"failed ({type(error).__name__}). Check that it and its workers run and have SClassify"
            else:
                raise
            resuming = "The search will resume where it stopped."
            raise InputError(f"The cluster at {self._address} {what}. {resuming}") from None

    def _threads(self) -> int:
        return sum(self._client.nthreads().values())

    def _share(self) -> None:
        self._shared = self._client.scatter(self._sequences, broadcast=True, hash=False)

    def _send(self, task: Task) -> _Sent:
        # Inside a partial, Dask does not take the task's tuples apart.
        return _Sent(task, self._client.submit(partial(_work, task, code_digest()), self._shared, pure=False))

    def _answer(self, future: Any) -> Any:
        while True:
            self._monitor.check()
            with suppress(TimeoutError):
                if not future.exception(POLL_SECONDS) or future.done():
                    return future.result()

    def _oldest(self, waiting: deque[_Sent]) -> Any:
        """Take the first task's answer from the queue, and send the queue again if the sequences were lost."""
        resends = 0
        while True:
            try:
                answer = self._answer(waiting[0].future)
            except CancelledError:
                resends += 1
                if resends > MOST_RESENDS or self._client.status != "running" or not self._threads():
                    raise
                self._share()
                for _ in range(len(waiting)):
                    waiting.append(self._send(waiting.popleft().task))
            else:
                waiting.popleft()
                return answer

    def map(self, tasks: Sequence[Task]) -> Generator[Any]:
        """Yield each task's result, in input order."""
        waiting = deque[_Sent]()
        with self._explained():
            while not (threads := self._threads()):
                self._monitor.report("Waiting for the cluster's workers", 0)
                time.sleep(POLL_SECONDS)
            if not self._shared:
                self._share()
            for number, task in enumerate(tasks, 1):
                waiting.append(self._send(task))
                if number % (TASKS_PER_THREAD * threads) == 0:  # a queue starts its workers one by one
                    threads = max(self._threads(), 1)
                while len(waiting) > TASKS_PER_THREAD * threads:
                    yield self._oldest(waiting)
            while waiting:
                yield self._oldest(waiting)
