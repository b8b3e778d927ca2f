"""Fast search: the prefilter, exact alignment of what passes, and then of whatever is related to that."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock, Task
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.families import Targets
from sclassify_gui.align.gather import both_ways, gather
from sclassify_gui.align.ranking import keep
from sclassify_gui.align.seeds import QUICK, SURE, THOROUGH, PrefilterTask, Seeds
from sclassify_gui.data.arrays import cuts, offsets
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits, PairLists, Pairs, threshold_for
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import kernel

MOST_THOROUGH = 16_000_000  # residues; more get longer seeds, and a library is screened by its diverse members
MOST_SCREENED, MOST_AMONG = 6_000, 2_500  # sequences on a side of a tile; in a batch all their pairs may pass
CHANCE_MEMBERS = 100  # a hit opens its family if its e-value times the family's size is below this
GUIDES, GUIDING_HIT = 16, 1.0

Run = Callable[[str, Sequence[Task]], list[Pairs]]


def seeds_for(residues: int) -> Seeds:
    return THOROUGH if residues <= MOST_THOROUGH else QUICK


def _sides(block: SequenceBlock, chosen: np.ndarray, seeds: Seeds, most: int) -> list[np.ndarray]:
    """About equal, since a short remainder would cost nearly as much as a full side."""
    lengths = block.lengths[chosen]
    shares = np.maximum(lengths / seeds.side, 1 / most)
    each = shares.sum() / np.ceil(shares.sum() or 1)
    return [chosen[cut].astype(np.int32) for cut in cuts(np.ceil(shares * 1e9).astype(np.int64), int(each * 1e9) + 1)]


def _screenings(
    block: SequenceBlock, sides: Iterable[Sequence[np.ndarray]], family_of: np.ndarray, seeds: Seeds, space: int
) -> list[PrefilterTask]:
    def cells(rows: np.ndarray, targets: np.ndarray) -> float:
        return seeds.cost * float(block.lengths[rows].sum()) * float(block.lengths[targets].sum())

    return [
        PrefilterTask(rows, targets, family_of[targets], seeds, space, cells(rows, targets)) for rows, targets in sides
    ]


def _lists(hits: Hits) -> PairLists:
    return PairLists(np.arange(len(hits.starts) - 1), hits.starts, hits.targets)


def in_library(run: Run, block: SequenceBlock, rows: np.ndarray, targets: Targets, screened: np.ndarray) -> list[Pairs]:
    """A family with a hit is aligned whole, so its score is that of exact search. `screened` are sorted by family."""
    family_of, families, space = targets.family_of, len(targets.sizes), len(targets.family_of)
    seeds, rows = seeds_for(block.lengths[:space].sum()), rows[block.lengths[rows] > 0]

    def links(pairs: Pairs) -> np.ndarray:
        return pairs.rows.astype(np.int64) * families + family_of[pairs.targets]

    sides = product(*(_sides(block, side, seeds, MOST_SCREENED) for side in (rows, screened)))
    marked = run("seeds", _screenings(block, sides, family_of, seeds, space))
    sure = np.unique(links(Pairs.join([part.where(part.significances == SURE) for part in marked])))
    marked = [part.where(~np.isin(links(part), sure)) for part in marked]
    candidates = _lists(gather(marked, 0, len(block.lengths)))
    loosest = max(targets.loosest, LOOSEST_CUTOFF)
    found = Pairs.join(
        run("candidates", [AlignmentTask(tile, space, loosest) for tile in tiles.listed(block, candidates)])
    )
    sizes = targets.sizes[family_of[found.targets]]
    opened = np.union1d(sure, links(found)[(sizes > 1) & (found.significances > np.log10(sizes / CHANCE_MEMBERS))])
    found = found.where(~np.isin(links(found), opened) & (found.significances >= threshold_for(targets.loosest)))
    return [found, *run("families", targets.with_families(block, *np.divmod(opened, families)))]


@kernel
def _through_relatives(
    hits: PairLists,
    significances: np.ndarray,
    tried: PairLists,
    ranks: np.ndarray,
    hashes: np.ndarray,
    found: PairLists,
) -> None:
    """Each row's relatives' relatives of lower rank, if not tried. With no room for them, count them."""
    marks, count = np.full(len(ranks), -1), 0
    for row in hits.rows:
        guides, keys = np.full(GUIDES, -1), np.full(GUIDES, -np.inf)
        for hit in range(hits.starts[row], hits.starts[row + 1]):
            if significances[hit] > GUIDING_HIT:
                keep(guides, keys, np.int64(hits.targets[hit]), np.float64(hashes[hits.targets[hit]]))
        for target in tried.targets[tried.starts[row] : tried.starts[row + 1]]:
            marks[target] = row
        for guide in guides:
            for hit in range(hits.starts[guide], hits.starts[guide + 1] if guide >= 0 else 0):
                target = hits.targets[hit]
                if marks[target] != row and significances[hit] > GUIDING_HIT and ranks[target] < ranks[row]:
                    if len(found.targets):
                        found.targets[count] = target
                    marks[target], count = row, count + 1
        found.starts[row + 1] = count


def in_batch(run: Run, block: SequenceBlock, chosen: np.ndarray, space: int) -> list[Pairs]:
    """Each pair once. There are no families to open, so a protein tries the relatives of a few of its relatives."""
    size, ranks, chosen = len(block.lengths), block.ranks, block.in_order(chosen)
    seeds = seeds_for(block.lengths[chosen].sum())
    parts = _sides(block, chosen, seeds, MOST_AMONG)
    sides = ((rows, targets) for at, rows in enumerate(parts) for targets in parts[: at + 1])
    marked = gather(run("seeds", _screenings(block, sides, np.arange(size), seeds, space)), 0, size)
    tried = _lists(marked.where(marked.per_hit(lambda pairs: ranks[pairs.targets] < ranks[pairs.rows], bool)))
    del marked
    found = run("candidates", [AlignmentTask(tile, space) for tile in tiles.listed(block, tried)])

    hits, further = (
        gather(both_ways(found), 0, size),
        PairLists(tried.rows, offsets(np.zeros(size)), allocate(0, np.int32)),
    )
    for _ in ("counting", "listing"):
        further = further._replace(targets=allocate(further.starts[-1], np.int32))
        _through_relatives(_lists(hits), hits.significances, tried, ranks, block.coded.hashes, further)
    return found + run("relatives", [AlignmentTask(tile, space) for tile in tiles.listed(block, further)])
