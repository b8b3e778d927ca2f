"""Run a search's tasks, on threads or on a cluster. A long search leaves checkpoints, and many hits go to disk."""

import hashlib
import pickle
import random
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from types import TracebackType
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import SequenceBlock, Task
from sclassify_gui.data.hits import HITS_AT_ONCE, MAX_HITS, Pairs
from sclassify_gui.io.cache import WorkCache
from sclassify_gui.runtime.allocate import allocate_on_disk
from sclassify_gui.runtime.cluster import Cluster
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError

WORTH_RESUMING = 3e11  # cells: a second or two
CHECKPOINT_SECONDS = 5.0
MOST_IN_MEMORY = 16_000_000
ENOUGH_TO_PROJECT = 40_000_000  # fewer hits may come from a few dense tiles, and say nothing of the rest
TOO_MANY = (
    "This search has over {:,} hits, which is the limit. Use fewer queries at a time, "
    "or the single method, which does not compare them with each other."
)


class Checkpoint(NamedTuple):
    """The pairs that so many tasks found."""

    pairs: Pairs
    tasks: int


def _on_disk(pairs: Pairs) -> Pairs:
    filled = [column for column in pairs if len(column)]
    table = allocate_on_disk(len(filled) * len(pairs.rows), np.int32).reshape(len(filled), -1)
    table[:] = [column.view(np.int32) for column in filled]
    return Pairs(*(row.view(column.dtype) for row, column in zip(table, filled, strict=True)))


class _Finished:
    """The pairs of the first so many tasks."""

    def __init__(self) -> None:
        self.parts: list[Pairs] = []
        self.tasks = 0
        self.hits = 0

    def add(self, checkpoint: Checkpoint) -> None:
        pairs = checkpoint.pairs
        self.tasks += checkpoint.tasks
        self.hits += len(pairs.rows)
        self.parts.append(_on_disk(pairs) if self.hits > MOST_IN_MEMORY and len(pairs.rows) else pairs)


def _most_hits_by(share_done: float) -> float:
    """Return the number of hits beyond which a search that has come this far is heading for the limit."""
    return float(np.clip(2 * MAX_HITS * share_done, min(ENOUGH_TO_PROJECT, MAX_HITS), MAX_HITS))


class Executor:
    """Runs all the searches of one job. As a context manager, it deletes their checkpoints if the job ends well."""

    def __init__(self, monitor: Monitor, cache: bool) -> None:
        self._monitor = monitor
        self._store = WorkCache(cache)
        self._checkpoint_keys: list[object] = []
        self._cluster: Cluster | None = None

    def __enter__(self) -> "Executor":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._cluster:
            self._cluster.close()
        if error is None:
            self._forget_checkpoints()

    def _forget_checkpoints(self) -> None:
        for key in self._checkpoint_keys:
            self._store.forget(key)

    def _results(self, block: SequenceBlock, tasks: Sequence[Task]) -> Generator[Pairs]:
        if self._monitor.scheduler and tasks:
            self._cluster = self._cluster or Cluster(self._monitor.scheduler, block, self._monitor)
            return self._cluster.map(tasks)
        return self._monitor.map(lambda task: task.run(block), tasks)

    def _resumed(self, plan: str | None) -> _Finished:
        finished = _Finished()
        while plan and (checkpoint := self._store.find((plan, finished.tasks), Checkpoint)):
            self._checkpoint_keys.append((plan, finished.tasks))
            finished.add(checkpoint)
        return finished

    def _plan(self, block: SequenceBlock, tasks: Sequence[Task]) -> str | None:
        """Return a key for these very tasks on these very sequences, if they are worth checkpoints."""
        if not self._store.enabled or sum(task.cells for task in tasks) <= WORTH_RESUMING:
            return None
        digest = hashlib.sha256(block.encoded.hashes.data)
        for task in tasks:
            digest.update(pickle.dumps(task))
        return digest.hexdigest()

    def _save(self, plan: str | None, fresh: list[Pairs], finished: _Finished) -> None:
        """Move the fresh results to the finished ones, by way of a checkpoint."""
        checkpoint = Checkpoint(Pairs.join(fresh), len(fresh))
        if plan and fresh:
            self._store.keep((plan, finished.tasks), checkpoint)
            self._checkpoint_keys.append((plan, finished.tasks))
        finished.add(checkpoint)
        fresh.clear()

    def run(self, stage: str, block: SequenceBlock, tasks: Sequence[Task]) -> list[Pairs]:
        """Return all the pairs that the tasks find. Every call must give the same block."""
        tasks = random.Random(0).sample(tasks, len(tasks))  # so that the first few tell what the rest will cost
        cells_done = np.cumsum([task.cells for task in tasks], dtype=float)
        plan = self._plan(block, tasks)
        finished = self._resumed(plan)
        fresh: list[Pairs] = []
        fresh_hits = 0
        saved_at = time.monotonic()
        try:
            with closing(self._results(block, tasks[finished.tasks :])) as results:
                for pairs in results:
                    fresh.append(pairs)
                    fresh_hits += len(pairs.rows)
                    share = float(cells_done[finished.tasks + len(fresh) - 1] / cells_done[-1])
                    if finished.hits + fresh_hits > _most_hits_by(share):
                        fresh.clear()
                        self._forget_checkpoints()
                        raise InputError(TOO_MANY.format(MAX_HITS))
                    if fresh_hits > HITS_AT_ONCE or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                        self._save(plan, fresh, finished)
                        fresh_hits = 0
                        saved_at = time.monotonic()
                    self._monitor.report(stage, share)
        finally:
            self._save(plan, fresh, finished)
        return finished.parts
