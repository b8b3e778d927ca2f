"""The places of a library's members in a hierarchy of families, superfamilies and folds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sclassify_gui.data.arrays import texts

LEVELS = ("family", "superfamily", "fold")
NO_LEVEL = len(LEVELS)  # the library has nothing like the query, so it is of a new fold
NO_LABEL = -1


def labels_of(members: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return these members' labels at one level. Member -1 stands for nobody, and gets NO_LABEL."""
    return np.append(labels, NO_LABEL)[members]


def labels_by_level(members: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return the label of each level's member. `members` is (queries, LEVELS) and `labels` is (LEVELS, members)."""
    return np.stack(list(map(labels_of, members.T, labels)), axis=1)


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """A category is one family, superfamily or fold. A label is a category's number within its level."""

    names: np.ndarray  # str (members, LEVELS), empty where a member has no family

    @cached_property
    def categories(self) -> list[np.ndarray]:
        """The sorted names at each level."""
        return [texts(sorted(set(names) - {""})) for names in self.names.T]

    @cached_property
    def labels(self) -> np.ndarray:
        """(LEVELS, members): indices into `categories`, or NO_LABEL."""
        labels = []
        for categories, names in zip(self.categories, self.names.T, strict=True):
            number = {name: index for index, name in enumerate(categories)}
            labels.append([number.get(name, NO_LABEL) for name in names])
        return np.array(labels, np.int64)

    @cached_property
    def groups(self) -> np.ndarray:
        """(1 + LEVELS, members): the member itself, then `labels`. One with no family is a group of its own."""
        family, *parents = self.labels
        own_group = len(self.categories[0]) + np.cumsum(family == NO_LABEL) - 1
        return np.array([np.arange(len(family)), np.where(family == NO_LABEL, own_group, family), *parents])

    def views(self, member: int) -> np.ndarray:
        """Return bool (LEVELS, members): what it sees with itself hidden, then its family, then its superfamily."""
        views = self.groups[: len(LEVELS)] != self.groups[: len(LEVELS), member, None]
        if self.labels[0, member] != NO_LABEL:  # those with no family may be of its own
            views[1] &= views[2] | (self.labels[0] != NO_LABEL)
        return views

    def names_by_level(self, members: np.ndarray) -> np.ndarray:
        """Return the name of each level's member at that level. `members` is (queries, LEVELS), with -1 for nobody."""
        names = np.vstack([self.names, np.full(len(LEVELS), "", object)])
        return names[members, np.arange(len(LEVELS))]
