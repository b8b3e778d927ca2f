"""The user's commands, as edits. Families and segments are numbered as in the annotation on show."""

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
    """Checks each command against an annotation, and returns the edits that carry it out."""

    def __init__(self, annotation: Annotation, queries: Proteins, earlier: Edits) -> None:
        self._annotation = annotation
        self._queries = queries
        self._keys = annotation.segment_keys(queries)
        self._taken: set[str] = set()
        for edit in earlier:  # a family of the user's keeps its name even while it is empty
            self._taken = (self._taken - {edit.was}) | {edit.family}
        self._taken.update(annotation.families)

    def _is_automatic(self, family: int) -> bool:
        """Tell whether this is a new family that the user has not named."""
        is_new = family >= self._annotation.known_families
        return is_new and bool(_AUTOMATIC_NAME.fullmatch(self._annotation.families[family]))

    def _fresh_name(self) -> str:
        """Return the first name of the form curated_N that is not in use."""
        return next(name for name in map("curated_{}".format, count(1)) if name not in self._taken)

    def _checked(self, name: str, was: str = "") -> str:
        """Return the name tidied, or refuse it. `was` is the name that it replaces, which it may resemble."""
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

    def _holding_edit(self, kind: Kind, family: int, name: str) -> Edit:
        """Return an edit that holds all of a family's segments under this name."""
        return Edit(kind, name, self._keys[self._annotation.members(family)], whole=True)

    def _lasting_name(self, family: int, kind: Kind) -> tuple[str, Edits]:
        """Return a name for the family that lasts, and any edit needed to give it that name.

        An automatic name changes with the cutoff, so a family gets a lasting one before anything joins it.
        """
        if not self._is_automatic(family):
            return self._annotation.families[family], ()
        return self._fresh_name(), (self._holding_edit(kind, family, self._fresh_name()),)

    def rename(self, family: int, name: str) -> Edits:
        """Return the edits that give a family another name."""
        if self._is_automatic(family):
            return (self._holding_edit("renamed", family, self._checked(name)),)
        was = self._annotation.families[family]
        return (Edit("renamed", self._checked(name, was), was=was),)

    def merge(self, families: list[int]) -> Edits:
        """Return the edits that merge families: into the known one, or else the first that the user has named."""
        if sum(family < self._annotation.known_families for family in families) > 1:
            raise InputError("Two known families cannot be merged.")
        into, *others = sorted(families, key=lambda family: (self._is_automatic(family), family))
        name, naming = self._lasting_name(into, "merged")
        return (*naming, *(self._holding_edit("merged", family, name) for family in others))

    def split(self, step: int) -> Edits:
        """Return the edits that make the group that joined at this step leave again."""
        leaving = self._annotation.steps.joining(step, len(self._keys))
        return (Edit("split", self._fresh_name() if len(leaving) > 1 else "", self._keys[leaving]),)

    def move(self, segments: np.ndarray, name: str) -> Edits:
        """Return the edits that move segments to the family of this name, which may be new. No name means none."""
        name = tidy_label(name)
        naming = Edits()
        if (family := self._annotation.family_named(name)) is not None:
            name, naming = self._lasting_name(family, "renamed")
        elif name:
            name = self._checked(name)
        with_residues = segments[self._queries.lengths[self._annotation.segment_queries[segments]] > 0]
        return (*naming, Edit("moved", name, self._keys[with_residues]))

    def exclude(self, segments: np.ndarray) -> Edits:
        """Return the edits that leave the queries of these segments out of the classification."""
        queries = self._annotation.segment_queries[segments]
        classified = queries[self._annotation.status[queries] != Status.skipped]
        return (Edit("excluded", "", self._queries.keys[classified]),)

    def restore(self, segments: np.ndarray) -> Edits:
        """Return the edits that hand these segments back to the rule. A query's parts go with it."""
        is_chosen = np.isin(self._annotation.segment_queries, segments)
        is_chosen[segments] = True
        return (Edit("restored", "", self._keys[is_chosen]),)
