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
        ("kin", np.float32, len(LEVELS)),  # its best score in its category, beyond the one below; or 0
        ("outsider", np.float32, len(LEVELS)),  # its best outside that category
        ("crowd", np.float32),  # the mean of the next many
    ]
)


class Neighbourhoods(NamedTuple):
    """(members, NEIGHBOURS), best first, by amino acids plus 3Di. A score of 0 is no neighbour."""

    neighbours: np.ndarray
    scores: np.ndarray

    @classmethod
    def of(cls, library: Library, scanner: Scanner, monitor: Monitor) -> "Neighbourhoods":
        solved, shape = library.structures.solved, (library.member_count, min(NEIGHBOURS, library.member_count))
        found = cls(np.zeros(shape, np.int32), np.zeros(shape, np.float32))

        def fill(member: int) -> None:
            scores = np.maximum(scanner.scan(member)(solved), 0)
            scores[member] = 0
            best = np.argsort(-scores, kind="stable")[:NEIGHBOURS]
            found.neighbours[member], found.scores[member] = best, scores[best]

        monitor.collect("Comparing the library with itself", fill, np.flatnonzero(solved).tolist())
        return found

    def around(self, members: np.ndarray, visible: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """NEARNESS, as if the library had only the visible members."""
        neighbours, found = self.neighbours[members], np.zeros(len(members), NEARNESS)
        scores, together = self.scores[members] * visible[neighbours], groups[:, neighbours] == groups[:, members, None]
        found["kin"] = (scores * (together[1:] & ~together[:-1])).max(axis=2).T
        found["outsider"] = np.maximum((scores * ~together[1:]).max(axis=2), self.scores[members, -1]).T
        crowd = -np.sort(-scores, axis=1)[:, CROWD]
        found["crowd"] = crowd.sum(axis=1) / np.maximum(np.count_nonzero(crowd, axis=1), 1)
        return found
