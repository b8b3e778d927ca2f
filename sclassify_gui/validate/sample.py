"""Which of a library's proteins are tested."""

import numpy as np

from sclassify_gui.data.arrays import offsets, stable_hashes
from sclassify_gui.data.hits import LARGE_FAMILY
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.settings import Settings

QUICK_SAMPLE = 2_000
LEARNING_SAMPLE = 5_000  # the calibrated rule gains little from more
LEARNING_CELLS = 1.6e12  # a few seconds of search on each of two cores
RELATIVES_TOGETHER = 12
MOST_HITS = 12_000_000  # of the tested proteins in the library
MOST_HITS_AMONG = 3_000_000  # of the tested proteins with each other


def training_sample_size(library: Library) -> int:
    """Return how many members the calibrated rule learns from: more than QUICK_SAMPLE where that is cheap."""
    lengths = library.proteins.lengths
    return int(np.clip(LEARNING_CELLS / lengths.sum() / lengths.mean(), QUICK_SAMPLE, LEARNING_SAMPLE))


def affordable_sample_size(library: Library, size: int, bundled: bool) -> int:
    """Return `size`, or less where families are so large that the sample's hits would not fit in memory."""
    shares = library.sizes / library.member_count
    kept = np.minimum(library.sizes, LARGE_FAMILY) if bundled else library.sizes
    return int(min(size, np.sqrt(MOST_HITS_AMONG / (shares @ shares)), MOST_HITS / (shares @ kept)))


def tested_proteins(library: Library, size: int, seed: int) -> np.ndarray:
    """Return about `size` members, in content order, or all of them in a library that is no larger.

    Relatives are drawn in runs, so that `set` has families to rebuild. Every run is as likely as
    any other, and so is every protein.
    """
    order = library.proteins.content_order(seed)
    if len(order) <= size:
        return order
    by_family = order[np.argsort(library.family_of[order], kind="stable")]
    family = library.family_of[by_family]
    rank_in_family = np.arange(len(order)) - offsets(library.sizes)[family]
    run_of = np.cumsum(rank_in_family % RELATIVES_TOGETHER == 0) - 1
    first_of_run = by_family[rank_in_family % RELATIVES_TOGETHER == 0]
    keys = stable_hashes((b"run" + library.proteins.letters(leader) for leader in first_of_run), seed)
    drawn = np.argsort(keys, kind="stable")
    enough = np.searchsorted(np.cumsum(np.bincount(run_of)[drawn]), size) + 1
    return order[np.isin(order, by_family[np.isin(run_of, drawn[:enough])])]


def testable_members(library: Library) -> np.ndarray:
    """Return the members of a hierarchy that can be tested, in content order.

    Where most members have a family, one without may well be in any, so nothing is known of it.
    """
    order = library.proteins.content_order()
    named = order[library.family_of[order] != NO_FAMILY]
    return named if 2 * len(named) > len(order) else order


def sample_for(library: Library, size: int, settings: Settings) -> np.ndarray:
    """Return about `size` members to test under these settings, or as many as memory allows."""
    return tested_proteins(
        library, affordable_sample_size(library, size, bundled=settings.max_identity is None), settings.seed
    )
