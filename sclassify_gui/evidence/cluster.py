"""Run a search's tasks on the workers of a Dask scheduler."""

import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from sclassify_gui.formats.cache import program_digest
from sclassify_gui.model.hits import Pairs
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.search.bench import Bench, Task

CONNECT_SECONDS = 5
POLL_SECONDS = 0.1
TASKS_PER_THREAD = 8


def _work(task: Task, program: bytes, bench: Bench) -> Pairs:
    if program != program_digest():
        raise InputError("A worker of the cluster has another version of SClassify. Install this one on all of them.")
    return task.run(bench)


class Cluster:
    """Every worker holds the bench, so when one dies the scheduler gives its tasks to the others."""

    def __init__(self, address: str, bench: Bench, monitor: Monitor) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A cluster needs Dask. Install it with: pip install "distributed"') from None
        self._address, self._bench, self._monitor, self._shared = address, bench, monitor, None
        monitor.report("Connecting to the cluster", 0)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(f'No Dask scheduler answers at "{address}". Give one such as tcp://host:8786.') from None

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except (OSError, CancelledError, KilledWorker, ImportError) as error:
            advice = "Check that its workers run and have SClassify. The search will resume where it stopped."
            raise InputError(f"The cluster at {self._address} failed ({type(error).__name__}). {advice}") from None

    def _answer(self, future: Any) -> Pairs:
        while True:
            self._monitor.check()
            with suppress(TimeoutError):
                if not future.exception(POLL_SECONDS) or future.done():
                    return Pairs(*future.result())

    def map(self, tasks: Sequence[Task]) -> Generator[Pairs]:
        """In input order."""
        client, waiting = self._client, deque[Any]()
        with self._explained():
            while not (threads := sum(client.nthreads().values())):
                self._monitor.report("Waiting for the cluster's workers", 0)
                time.sleep(POLL_SECONDS)
            self._shared = self._shared or client.scatter(self._bench, broadcast=True, hash=False)
            for number, task in enumerate(tasks, 1):
                # Inside a partial, Dask does not take the task's tuples apart.
                waiting.append(client.submit(partial(_work, task, program_digest()), self._shared, pure=False))
                if number % (TASKS_PER_THREAD * threads) == 0:  # a queue starts its workers one by one
                    threads = max(sum(client.nthreads().values()), 1)
                while len(waiting) > TASKS_PER_THREAD * threads:
                    yield self._answer(waiting.popleft())
            while waiting:
                yield self._answer(waiting.popleft())
