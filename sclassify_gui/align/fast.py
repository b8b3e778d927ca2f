"""Fast search: the prefilter, exact alignment of what passes, and then of whatever is related to that."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock, Task
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.families import Targets
from sclassify_gui.align.gather import both_ways, gather
from sclassify_gui.align.seeds import QUICK, SURE, THOROUGH, PrefilterTask, Seeds
from sclassify_gui.data.arrays import cuts, offsets
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits, PairLists, Pairs, threshold_for
from sclassify_gui.data.ranking import keep
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import kernel

MOST_THOROUGH = 16_000_000  # residues; more get longer seeds, and a library is screened by its diverse members
MOST_SCREENED = 6_000  # sequences on a side of a tile, in a search of the library
MOST_AMONG = 2_500  # the same within a batch, where all their pairs may pass
CHANCE_MEMBERS = 100  # a hit's whole family is aligned if its e-value times the family's size is below this
GUIDES = 16  # within a batch, a protein is also aligned with the relatives of this many of its relatives
GUIDING_HIT = 1.0  # the significance above which a hit counts as a relative for that

Run = Callable[[str, Sequence[Task]], list[Pairs]]  # runs the tasks of a named step


def seeds_for(residues: int) -> Seeds:
    """Return the seeds to use on a library or a batch of this many residues."""
    return THOROUGH if residues <= MOST_THOROUGH else QUICK


def _tile_sides(block: SequenceBlock, chosen: np.ndarray, seeds: Seeds, most: int) -> list[np.ndarray]:
    """Split the chosen sequences into sides of tiles, with about `most` sequences at most in each.

    The sides are about equal, since a short remainder would cost nearly as much as a full side.
    """
    lengths = block.lengths[chosen]
    shares = np.maximum(lengths / seeds.tile_residues, 1 / most)
    share_per_side = shares.sum() / np.ceil(shares.sum() or 1)
    whole_shares = np.ceil(shares * 1e9).astype(np.int64)  # `cuts` takes whole numbers
    return [chosen[cut].astype(np.int32) for cut in cuts(whole_shares, int(share_per_side * 1e9) + 1)]


def _prefilter_tasks(
    block: SequenceBlock, sides: Iterable[Sequence[np.ndarray]], family_of: np.ndarray, seeds: Seeds, space: int
) -> list[PrefilterTask]:
    """Return a task for each (rows, targets) in `sides`."""

    def cells(rows: np.ndarray, targets: np.ndarray) -> float:
        return seeds.cost * float(block.lengths[rows].sum()) * float(block.lengths[targets].sum())

    return [
        PrefilterTask(rows, targets, family_of[targets], seeds, space, cells(rows, targets)) for rows, targets in sides
    ]


def _as_lists(hits: Hits) -> PairLists:
    return PairLists(np.arange(len(hits.starts) - 1), hits.starts, hits.targets)


def _alignment_tasks(
    block: SequenceBlock, lists: PairLists, space: int, loosest: float = LOOSEST_CUTOFF
) -> list[AlignmentTask]:
    return [AlignmentTask(tile, space, loosest) for tile in tiles.listed(block, lists)]


def in_library(run: Run, block: SequenceBlock, rows: np.ndarray, targets: Targets, screened: np.ndarray) -> list[Pairs]:
    """Return the hits of the rows in the library. The prefilter sees the `screened` members, sorted by family.

    A family with a good enough hit is aligned whole, so its score is that of an exact search.
    """
    family_of = targets.family_of
    family_count = len(targets.sizes)
    space = len(targets.family_of)
    seeds = seeds_for(block.lengths[:space].sum())
    rows = rows[block.lengths[rows] > 0]

    def row_family_keys(pairs: Pairs) -> np.ndarray:
        """Return a number for each pair that identifies its row and its target's family."""
        return pairs.rows.astype(np.int64) * family_count + family_of[pairs.targets]

    sides = product(*(_tile_sides(block, side, seeds, MOST_SCREENED) for side in (rows, screened)))
    passed = run("seeds", _prefilter_tasks(block, sides, family_of, seeds, space))
    sure = np.unique(row_family_keys(Pairs.join([part.where(part.significances == SURE) for part in passed])))
    passed = [part.where(~np.isin(row_family_keys(part), sure)) for part in passed]
    candidates = _as_lists(gather(passed, 0, len(block.lengths)))
    loosest = max(targets.loosest, LOOSEST_CUTOFF)
    found = Pairs.join(run("candidates", _alignment_tasks(block, candidates, space, loosest)))

    sizes = targets.sizes[family_of[found.targets]]
    is_promising = (sizes > 1) & (found.significances > np.log10(sizes / CHANCE_MEMBERS))
    aligned_whole = np.union1d(sure, row_family_keys(found)[is_promising])
    is_within_cutoff = found.significances >= threshold_for(targets.loosest)
    found = found.where(~np.isin(row_family_keys(found), aligned_whole) & is_within_cutoff)
    return [found, *run("families", targets.tasks_for_families(block, *np.divmod(aligned_whole, family_count)))]


@kernel
def _through_relatives(
    hits: PairLists,
    significances: np.ndarray,
    tried: PairLists,
    ranks: np.ndarray,
    hashes: np.ndarray,
    found: PairLists,
) -> None:
    """List in `found` the relatives of each row's relatives that are of lower rank than the row and not yet tried.

    If `found.targets` is empty, only `found.starts` is filled, so that the caller can allocate them.
    """
    last_row = np.full(len(ranks), -1)  # the latest row that each target was paired with
    count = 0
    for row in hits.rows:
        # The guides are chosen by hash, so that the choice depends on their sequences and not on their order.
        guides = np.full(GUIDES, -1)
        keys = np.full(GUIDES, -np.inf)
        for hit in range(hits.starts[row], hits.starts[row + 1]):
            if significances[hit] > GUIDING_HIT:
                keep(guides, keys, np.int64(hits.targets[hit]), np.float64(hashes[hits.targets[hit]]))
        for target in tried.targets[tried.starts[row] : tried.starts[row + 1]]:
            last_row[target] = row
        for guide in guides:
            for hit in range(hits.starts[guide], hits.starts[guide + 1] if guide >= 0 else 0):
                target = hits.targets[hit]
                if last_row[target] != row and significances[hit] > GUIDING_HIT and ranks[target] < ranks[row]:
                    if len(found.targets):
                        found.targets[count] = target
                    last_row[target] = row
                    count += 1
        found.starts[row + 1] = count


def in_batch(run: Run, block: SequenceBlock, chosen: np.ndarray, space: int) -> list[Pairs]:
    """Return the hits among the chosen proteins, with each pair once.

    There are no families to align whole, so a protein is also aligned with the relatives of a few of its relatives.
    """
    size = len(block.lengths)
    ranks = block.ranks
    chosen = block.in_order(chosen)
    seeds = seeds_for(block.lengths[chosen].sum())
    parts = _tile_sides(block, chosen, seeds, MOST_AMONG)
    sides = ((rows, targets) for at, rows in enumerate(parts) for targets in parts[: at + 1])
    passed = gather(run("seeds", _prefilter_tasks(block, sides, np.arange(size), seeds, space)), 0, size)
    tried = _as_lists(passed.where(passed.per_hit(lambda pairs: ranks[pairs.targets] < ranks[pairs.rows], bool)))
    del passed
    found = run("candidates", _alignment_tasks(block, tried, space))

    hits = gather(both_ways(found), 0, size)
    untried = PairLists(tried.rows, offsets(np.zeros(size)), allocate(0, np.int32))
    for _ in ("counting", "listing"):
        untried = untried._replace(targets=allocate(untried.starts[-1], np.int32))
        _through_relatives(_as_lists(hits), hits.significances, tried, ranks, block.encoded.hashes, untried)
    return found + run("relatives", _alignment_tasks(block, untried, space))
