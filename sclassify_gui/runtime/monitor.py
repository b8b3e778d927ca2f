"""Progress and cancellation for long work."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


class Cancelled(Exception):
    """The work stopped because `Monitor.cancel` was called."""


def available_cores() -> int:
    """Return the number of cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Monitor:
    """Carries a job's progress callback (stage, fraction done), where it runs, and its stop flag."""

    def __init__(
        self,
        on_progress: Callable[[str, float], None] | None = None,
        threads: int | None = None,
        scheduler: str | None = None,
        on_forecast: Callable[[str], None] | None = None,
    ) -> None:
        self.threads = threads or available_cores()
        self.scheduler = scheduler
        self.on_forecast = on_forecast  # hears how long a long job will take, before it starts
        self.stop = np.zeros(1, np.uint8)  # an array, so that compiled kernels can watch it too
        self._on_progress = on_progress

    def cancel(self) -> None:
        """Ask the job to stop. This is safe to call from any thread."""
        self.stop[0] = 1

    def quiet(self, threads: int | None = None) -> "Monitor":
        """Return a monitor of the same job that reports nothing, for a part whose own progress would mislead."""
        part = Monitor(threads=threads or self.threads)
        part.stop = self.stop
        return part

    def check(self) -> None:
        """Raise Cancelled if the job has been asked to stop."""
        if self.stop[0]:
            raise Cancelled

    def report(self, stage: str, fraction: float) -> None:
        """Pass on the progress of a stage, or raise Cancelled if the job has been asked to stop."""
        self.check()
        if self._on_progress:
            self._on_progress(stage, fraction)

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result]:
        """Do the work on all threads, and yield the results in input order. Only a few items wait at a time."""
        waiting: deque[Future[Result]] = deque()

        def oldest() -> Result:
            result = waiting.popleft().result()
            self.check()
            return result

        pool = ThreadPoolExecutor(self.threads)
        try:
            for item in items:
                waiting.append(pool.submit(work, item))
                if len(waiting) > 8 * self.threads:
                    yield oldest()
            while waiting:
                yield oldest()
        except KeyboardInterrupt:
            self.cancel()
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def collect(self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return all the results of `map`, and report progress on the way."""
        results: list[Result] = []
        for result in self.map(work, items):
            results.append(result)
            self.report(stage, len(results) / len(items))
        return results


def time_text(seconds: float) -> str:
    """Return a duration in its most natural unit, such as "3 min"."""
    for unit, size, least in (("days", 86_400, 2), ("h", 3_600, 1.5)):
        if seconds > least * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds / 60:.0f} min" if seconds > 90 else f"{max(seconds, 1):.0f} s"


class Pace:
    """Puts progress into words, with the time that is left in the current stage."""

    def __init__(self) -> None:
        self._stage = ""
        self._since = 0.0  # when the stage was first heard of
        self._from = 0.0  # how far it had come by then

    def describe(self, stage: str, fraction: float) -> str:
        """Return a line such as "Searching 40%, about 2 min left"."""
        now = time.monotonic()
        if stage != self._stage or fraction < self._from:
            self._stage = stage
            self._since = now
            self._from = fraction
        if not fraction:
            return f"{stage}\N{HORIZONTAL ELLIPSIS}"
        if now - self._since < 0.5 or fraction <= self._from:
            return f"{stage} {fraction:.0%}"
        left = (now - self._since) * (1 - fraction) / (fraction - self._from)
        return f"{stage} {fraction:.0%}, about {time_text(left)} left"
