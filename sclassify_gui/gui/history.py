"""Undo and redo. Projects are frozen values that share their arrays, so a step is just the one before."""

from typing import NamedTuple

from sclassify_gui.pipeline.project import Project

MOST_SEARCHES_KEPT = 4  # each can be large


class Step(NamedTuple):
    title: str
    project: Project


class History:
    def __init__(self) -> None:
        self.past: list[Step] = []
        self.future: list[Step] = []

    def record(self, title: str, before: Project) -> None:
        self.past.append(Step(title, before))
        self.future.clear()
        while len({step.project.job for step in self.past} - {None}) > MOST_SEARCHES_KEPT:
            del self.past[0]

    def travel(self, now: Project, back: bool) -> Project:
        leaving, arriving = (self.past, self.future) if back else (self.future, self.past)
        title, project = leaving.pop()
        arriving.append(Step(title, now))
        return project
