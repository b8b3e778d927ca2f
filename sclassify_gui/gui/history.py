"""Undo and redo. Projects are frozen values that share their arrays, so a step just keeps the earlier project."""

from typing import NamedTuple

from sclassify_gui.pipeline.project import Project

MOST_SEARCHES_KEPT = 4  # each can be large


class Step(NamedTuple):
    """The title of a change, and the project that undoing or redoing it leads to."""

    title: str
    project: Project


def _move_step(source: list[Step], target: list[Step], current: Project) -> Project:
    title, project = source.pop()
    target.append(Step(title, current))
    return project


class History:
    """The steps that can be undone and redone. In each list, the next one is last."""

    def __init__(self) -> None:
        self.past: list[Step] = []
        self.future: list[Step] = []

    def record(self, title: str, before: Project) -> None:
        """Note a change, and forget the oldest steps if too many searches would be kept."""
        self.past.append(Step(title, before))
        self.future.clear()
        while len({step.project.job for step in self.past} - {None}) > MOST_SEARCHES_KEPT:
            del self.past[0]

    def undo(self, current: Project) -> Project:
        """Return the project from before the last change, and keep the current one for redo."""
        return _move_step(self.past, self.future, current)

    def redo(self, current: Project) -> Project:
        """Return the project from before the last undo, and keep the current one for undo."""
        return _move_step(self.future, self.past, current)
