"""Groups of segments, as the kernels that merge them keep them."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.runtime.jit import helper

END = -1  # ends a linked list, or stands for no group


class Clusters(NamedTuple):
    """Each group is a linked list of its members, which starts with the segment that it is named after."""

    group_of: np.ndarray
    next: np.ndarray  # per segment: the next member of its group, or END
    last: np.ndarray  # these two are per group
    sizes: np.ndarray

    @classmethod
    def apart(cls, count: int) -> "Clusters":
        """Return so many segments, each in a group of its own."""
        return cls(np.arange(count), np.full(count, END), np.arange(count), np.ones(count, np.int64))


@helper
def unite(clusters: Clusters, joined: int, into: int) -> None:
    """Move the members of group `joined` to the end of group `into`."""
    member = joined
    while member != END:
        clusters.group_of[member] = into
        member = clusters.next[member]
    clusters.next[clusters.last[into]] = joined
    clusters.last[into] = clusters.last[joined]
    clusters.sizes[into] += clusters.sizes[joined]
