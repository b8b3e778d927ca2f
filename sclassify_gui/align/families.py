"""Plan the alignment of proteins with whole families. The hits in a large family are bundled."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.bundles import Bundling
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.simd import native_width
from sclassify_gui.data.arrays import cuts, offsets, runs
from sclassify_gui.data.hits import HITS_AT_ONCE, LARGE_FAMILY, LOOSEST_CUTOFF, PairLists


class Targets(NamedTuple):
    """The library members to search, grouped by family. The library comes first in the sequence block."""

    members: np.ndarray  # sorted by family
    starts: np.ndarray  # (families + 1,): where each begins in `members`
    family_of: np.ndarray  # of the whole library, which is the search space
    loosest: float  # the greatest e-value to keep
    bundling: Bundling | None

    @classmethod
    def of(
        cls, chosen: np.ndarray, family_of: np.ndarray, bundling: Bundling | None, loosest: float = LOOSEST_CUTOFF
    ) -> "Targets":
        """Return the chosen members as targets."""
        sizes = np.bincount(family_of[chosen], minlength=family_of.max(initial=-1) + 1)
        members = chosen[np.argsort(family_of[chosen], kind="stable")]
        return cls(members, offsets(sizes), family_of, loosest, bundling)

    @property
    def sizes(self) -> np.ndarray:
        """The number of targets in each family."""
        return np.diff(self.starts)

    def task(self, tile: tiles.Tile) -> AlignmentTask:
        """Return the task that aligns a tile, with the library as the search space."""
        return AlignmentTask(tile, len(self.family_of), self.loosest)

    def _large_family_tasks(self, block: SequenceBlock, rows: np.ndarray, family: int) -> list[AlignmentTask]:
        """Return the tasks that align the rows with one large family, and bundle their hits."""
        planned = tiles.whole_rows(block, rows, self.members[self.starts[family] : self.starts[family + 1]])
        return [self.task(tile)._replace(bundling=self.bundling) for tile in planned]

    def tasks_for_all(self, block: SequenceBlock, rows: np.ndarray) -> list[AlignmentTask]:
        """Return the tasks that align each row with every target. A pair may come with its two sides swapped."""
        large = (self.sizes > LARGE_FAMILY) & (self.bundling is not None)
        small = self.members[~large[self.family_of[self.members]]]
        tasks = list(map(self.task, tiles.rectangle(block, rows, small, len(native_width()))))
        for family in np.flatnonzero(large).tolist():
            tasks += self._large_family_tasks(block, rows, family)
        return tasks

    def _small_family_tasks(self, block: SequenceBlock, rows: np.ndarray, families: np.ndarray) -> list[AlignmentTask]:
        """Return the tasks that align rows[i] with the members of families[i], without bundling."""
        sizes = self.starts[families + 1] - self.starts[families]
        distinct, firsts = np.unique(rows, return_index=True)
        members = self.members[runs(self.starts[families], sizes)]
        lists = PairLists(distinct, np.append(offsets(sizes)[firsts], len(members)), members)
        return list(map(self.task, tiles.listed(block, lists)))

    def tasks_for_families(self, block: SequenceBlock, rows: np.ndarray, families: np.ndarray) -> list[AlignmentTask]:
        """Return the tasks that align rows[i] with the members of families[i]. Rows are sorted, and may repeat."""
        sizes = self.sizes[families]
        tasks = []
        small = np.flatnonzero(sizes <= LARGE_FAMILY)
        for cut in cuts(sizes[small], HITS_AT_ONCE):
            tasks += self._small_family_tasks(block, rows[small[cut]], families[small[cut]])
        rows = np.delete(rows, small)
        families = np.delete(families, small)
        for family in np.unique(families).tolist():
            tasks += self._large_family_tasks(block, rows[families == family], family)
        return tasks
