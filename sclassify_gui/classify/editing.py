"""The user's commands, as edits. Families and queries are numbered as in the result on show."""

import re
from itertools import count

import numpy as np

from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.edits import Edit, Edits, Kind
from sclassify_gui.data.labels import is_placeholder, spelling_key, tidy_label
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.problems import InputError

_AUTOMATIC_NAME = re.compile(r"new_\d+")


class Editor:
    def __init__(self, result: Annotation, queries: Proteins, earlier: Edits) -> None:
        self._result, self._queries = result, queries
        self._taken: set[str] = set()
        for edit in earlier:  # a family of the user's keeps its name even while it is empty
            self._taken = (self._taken - {edit.was}) | {edit.family}
        self._taken.update(result.families)

    def _is_automatic(self, family: int) -> bool:
        return family >= self._result.known_families and bool(_AUTOMATIC_NAME.fullmatch(self._result.families[family]))

    def _fresh_name(self) -> str:
        return next(name for name in map("curated_{}".format, count(1)) if name not in self._taken)

    def _checked(self, name: str, was: str = "") -> str:
        name = tidy_label(name)
        if not name:
            raise InputError("A family needs a name.")
        if is_placeholder(name):
            raise InputError(f'In a library, "{name}" means that a protein has no family. Choose another name.')
        alike = (other for other in self._taken - {was} if spelling_key(other) == spelling_key(name))
        if in_use := name if name in self._taken else next(alike, None):
            raise InputError(f"The name {in_use} is in use. To join two families, merge them.")
        if _AUTOMATIC_NAME.fullmatch(name):
            raise InputError(f"Names like {name} are given automatically and change with the cutoff. Choose another.")
        return name

    def _hold(self, kind: Kind, family: int, name: str) -> Edit:
        return Edit(kind, name, self._queries.keys[self._result.members(family)], whole=True)

    def _lasting(self, family: int, kind: Kind) -> tuple[str, Edits]:
        """An automatic name changes with the cutoff, so a family gets a lasting one before anything joins it."""
        if not self._is_automatic(family):
            return self._result.families[family], ()
        return self._fresh_name(), (self._hold(kind, family, self._fresh_name()),)

    def rename(self, family: int, name: str) -> Edits:
        if self._is_automatic(family):
            return (self._hold("renamed", family, self._checked(name)),)
        was = self._result.families[family]
        return (Edit("renamed", self._checked(name, was), was=was),)

    def merge(self, families: list[int]) -> Edits:
        """Into the known one among them, or else the first that has a name of the user's."""
        if sum(family < self._result.known_families for family in families) > 1:
            raise InputError("Two known families cannot be merged.")
        into, *others = sorted(families, key=lambda family: (self._is_automatic(family), family))
        name, first = self._lasting(into, "merged")
        return (*first, *(self._hold("merged", family, name) for family in others))

    def split(self, step: int) -> Edits:
        """The group that joined at this step leaves again."""
        leaving = self._result.steps.joining(step, len(self._queries))
        return (Edit("split", self._fresh_name() if len(leaving) > 1 else "", self._queries.keys[leaving]),)

    def move(self, queries: np.ndarray, name: str) -> Edits:
        """To a family, a new one, or with no name out of any."""
        name, first = tidy_label(name), Edits()
        if (family := self._result.family_named(name)) is not None:
            name, first = self._lasting(family, "renamed")
        elif name:
            name = self._checked(name)
        return (*first, Edit("moved", name, self._queries.keys[queries[self._queries.lengths[queries] > 0]]))

    def exclude(self, queries: np.ndarray) -> Edits:
        return (Edit("excluded", "", self._queries.keys[queries[self._result.status[queries] != Status.skipped]]),)

    def restore(self, queries: np.ndarray) -> Edits:
        return (Edit("restored", "", self._queries.keys[queries]),)
