"""How near each member's own neighbours are. The same score says more where the library is sparse."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.components.scanners import Scanner

NEIGHBOURS = 160
CROWD = slice(5, 100)  # by rank; the first few may be relatives
NEARNESS = np.dtype(
    [
        ("kin", np.float32, len(LEVELS)),  # its best score in its category, outside the one below; or 0
        ("outsider", np.float32, len(LEVELS)),  # its best outside that category
        ("crowd", np.float32),  # the mean score of its neighbours at the ranks in CROWD
    ]
)


class Neighbourhoods(NamedTuple):
    """Each member's nearest other members by amino acids plus 3Di, best first.

    Both arrays are (members, NEIGHBOURS), or narrower in a small library. A score of 0 means no neighbour.
    """

    neighbours: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, library: Library, scanner: Scanner, monitor: Monitor) -> "Neighbourhoods":
        """Return the neighbourhoods, found by scanning each member that has a structure against the others."""
        solved = library.structures.solved
        shape = (library.member_count, min(NEIGHBOURS, library.member_count))
        found = cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32))

        def fill(member: int) -> None:
            scores = np.maximum(scanner.scan(member)(solved), 0)
            scores[member] = 0
            best = np.argsort(-scores, kind="stable")[:NEIGHBOURS]
            found.neighbours[member] = best
            found.scores[member] = scores[best]

        monitor.collect("Comparing the library with itself", fill, np.flatnonzero(solved).tolist())
        return found

    def around(self, members: np.ndarray, visible: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Return the NEARNESS of these members, as if the library had only the visible ones.

        `visible` is a boolean for each member of the library, and `groups` is `Hierarchy.groups`.
        """
        neighbours = self.neighbours[members]
        nearness = np.zeros(len(members), NEARNESS)
        scores = self.scores[members] * visible[neighbours]
        same_group = groups[:, neighbours] == groups[:, members, None]
        nearness["kin"] = (scores * (same_group[1:] & ~same_group[:-1])).max(axis=2).T
        nearness["outsider"] = np.maximum((scores * ~same_group[1:]).max(axis=2), self.scores[members, -1]).T
        crowd = -np.sort(-scores, axis=1)[:, CROWD]
        nearness["crowd"] = crowd.sum(axis=1) / np.maximum(np.count_nonzero(crowd, axis=1), 1)
        return nearness
