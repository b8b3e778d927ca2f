"""Align proteins with whole families. The hits in a large one are bundled."""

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
    """Library proteins to search, which come first on the block."""

    members: np.ndarray  # by family
    starts: np.ndarray  # per family
    family_of: np.ndarray  # of the whole library, which is the search space
    loosest: float
    bundling: Bundling | None

    @classmethod
    def of(
        cls, chosen: np.ndarray, family_of: np.ndarray, bundling: Bundling | None, loosest: float = LOOSEST_CUTOFF
    ) -> "Targets":
        sizes = np.bincount(family_of[chosen], minlength=family_of.max(initial=-1) + 1)
        return cls(chosen[np.argsort(family_of[chosen], kind="stable")], offsets(sizes), family_of, loosest, bundling)

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def task(self, tile: tiles.Tile) -> AlignmentTask:
        return AlignmentTask(tile, len(self.family_of), self.loosest)

    def _large(self, block: SequenceBlock, rows: np.ndarray, family: int) -> list[AlignmentTask]:
        planned = tiles.whole_rows(block, rows, self.members[self.starts[family] : self.starts[family + 1]])
        return [self.task(tile)._replace(bundling=self.bundling) for tile in planned]

    def with_all(self, block: SequenceBlock, rows: np.ndarray) -> list[AlignmentTask]:
        """Their pairs come either way round."""
        large = (self.sizes > LARGE_FAMILY) & (self.bundling is not None)
        small = self.members[~large[self.family_of[self.members]]]
        tasks = list(map(self.task, tiles.rectangle(block, rows, small, len(native_width()))))
        return tasks + [task for family in np.flatnonzero(large).tolist() for task in self._large(block, rows, family)]

    def _small(self, block: SequenceBlock, rows: np.ndarray, families: np.ndarray) -> list[AlignmentTask]:
        sizes, (distinct, firsts) = (
            self.starts[families + 1] - self.starts[families],
            np.unique(rows, return_index=True),
        )
        members = self.members[runs(self.starts[families], sizes)]
        lists = PairLists(distinct, np.append(offsets(sizes)[firsts], len(members)), members)
        return list(map(self.task, tiles.listed(block, lists)))

    def with_families(self, block: SequenceBlock, rows: np.ndarray, families: np.ndarray) -> list[AlignmentTask]:
        """Each of `rows`, which are sorted and may repeat, with the family beside it."""
        sizes, tasks = self.sizes[families], []
        small = np.flatnonzero(sizes <= LARGE_FAMILY)
        for cut in cuts(sizes[small], HITS_AT_ONCE):
            tasks += self._small(block, rows[small[cut]], families[small[cut]])
        rows, families = np.delete(rows, small), np.delete(families, small)
        for family in np.unique(families).tolist():
            tasks += self._large(block, rows[families == family], family)
        return tasks
