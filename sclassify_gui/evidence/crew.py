"""Run a search's tasks, here or on a cluster. A long search leaves checkpoints, and many hits go to disk."""

import hashlib
import pickle
import random
import time
from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from sclassify_gui.evidence.cluster import Cluster
from sclassify_gui.formats.cache import Cache
from sclassify_gui.model.hits import HITS_AT_ONCE, MAX_HITS, Pairs
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.room import room_on_disk
from sclassify_gui.search.bench import Bench, Task

WORTH_RESUMING = 3e11  # cells: a second or two
CHECKPOINT_SECONDS = 5.0
MOST_IN_MEMORY = 16_000_000
ENOUGH_TO_PROJECT = 40_000_000  # fewer hits may come from a few dense tiles, and say nothing of the rest
TOO_MANY = (
    "This search has over {:,} hits, which is the limit. Use fewer queries at a time, "
    "or the single method, which does not compare them with each other."
)


class _Haul:
    """The pairs of the first so many tasks."""

    def __init__(self) -> None:
        self.parts, self.tasks, self.hits = list[Pairs](), 0, 0

    def add(self, pairs: Pairs, tasks: int) -> None:
        self.tasks, self.hits = self.tasks + tasks, self.hits + len(pairs.rows)
        if self.hits > MOST_IN_MEMORY and len(pairs.rows):
            table = room_on_disk(len(pairs) * len(pairs.rows), np.int32).reshape(len(pairs), -1)
            table[:] = [column.view(np.int32) for column in pairs]
            pairs = Pairs(*(row.view(column.dtype) for row, column in zip(table, pairs, strict=True)))
        self.parts.append(pairs)


class Crew:
    def __init__(self, monitor: Monitor, store: Cache) -> None:
        self._monitor, self._store, self._checkpoints = monitor, store, list[object]()
        self._cluster: Cluster | None = None

    def close(self, finished: bool) -> None:
        if self._cluster:
            self._cluster.close()
        if finished:
            self._forget()

    def _forget(self) -> None:
        for about in self._checkpoints:
            self._store.forget(about)

    def _results(self, bench: Bench, tasks: Sequence[Task]) -> Generator[Pairs]:
        if self._monitor.scheduler and tasks:
            self._cluster = self._cluster or Cluster(self._monitor.scheduler, bench, self._monitor)
            return self._cluster.map(tasks)
        return self._monitor.map(lambda task: task.run(bench), tasks)

    def _resumed(self, plan: str | None) -> _Haul:
        haul = _Haul()
        while plan and (saved := self._store.find((plan, haul.tasks), dict)):
            self._checkpoints.append((plan, haul.tasks))
            haul.add(Pairs(**saved["pairs"]), saved["tasks"])
        return haul

    def _plan(self, bench: Bench, tasks: Sequence[Task]) -> str:
        digest = hashlib.sha256(bench.coded.hashes.data)
        for task in tasks:
            digest.update(pickle.dumps(task))
        return digest.hexdigest()

    def run(self, stage: str, bench: Bench, tasks: Sequence[Task]) -> list[Pairs]:
        tasks = random.Random(0).sample(tasks, len(tasks))  # so that the first few tell what the rest will cost
        done = np.cumsum([task.cells for task in tasks], dtype=float)
        plan = self._plan(bench, tasks) if self._store.enabled and done.max(initial=0) > WORTH_RESUMING else None
        haul, fresh, held, saved_at = self._resumed(plan), list[Pairs](), 0, time.monotonic()

        def save() -> None:
            pairs, about = Pairs.join(fresh), (plan, haul.tasks)
            if plan and fresh:
                self._store.keep(about, {"pairs": pairs._asdict(), "tasks": len(fresh)})
                self._checkpoints.append(about)
            haul.add(pairs, len(fresh))
            fresh.clear()

        try:
            with closing(self._results(bench, tasks[haul.tasks :])) as results:
                for pairs in results:
                    fresh.append(pairs)
                    held, share = held + len(pairs.rows), done[haul.tasks + len(fresh) - 1] / done[-1]
                    if haul.hits + held > np.clip(2 * MAX_HITS * share, min(ENOUGH_TO_PROJECT, MAX_HITS), MAX_HITS):
                        fresh.clear()
                        self._forget()
                        raise InputError(TOO_MANY.format(MAX_HITS))
                    if held > HITS_AT_ONCE or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                        save()
                        held, saved_at = 0, time.monotonic()
                    self._monitor.report(stage, float(share))
        finally:
            save()
        return haul.parts
