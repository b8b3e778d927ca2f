"""How long a job will take, from its sizes and this machine's speed. It may be off by a factor of two or three."""

import time
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.evidence.found import Searches
from sclassify_gui.evidence.searched import CODED, PROFILES
from sclassify_gui.formats.cache import Cache
from sclassify_gui.model.monitor import Monitor, time_text
from sclassify_gui.model.proteins import Library
from sclassify_gui.model.settings import Settings
from sclassify_gui.search.bench import Bench, Coded
from sclassify_gui.search.fast import MOST_THOROUGH, seeds_for
from sclassify_gui.search.lanes import native_width
from sclassify_gui.search.smith_waterman import local_scores
from sclassify_gui.search.tiles import PAIR_CELLS

LONG_SECONDS = 20
# Costs, as cells of exact alignment; measured on the sets of docs/benchmarks.md.
PER_RESIDUE_CODED, PER_RESIDUE_PROFILED, PER_CELL_MATCHED = 6e3, 4e4, 2.5e3
PER_TESTED = 1e8  # learning from it, besides its search and matching
PER_CELL_OF_A_HIT = 4  # it is aligned again in wider lanes, and backwards
CHANCE_CANDIDATES, DIVERSE_SHARE = 700, 0.3


class Forecast(NamedTuple):
    search: str
    seconds: float

    def __str__(self) -> str:
        return f"Search: {self.search}. Expect about {time_text(self.seconds)}."


@cache
def cells_per_second() -> float:
    """Of one thread."""
    count, length, fastest = 192, 200, np.inf
    letters = np.random.default_rng(0).integers(20, size=count * length, dtype=np.uint8)
    aligner, numbers = (
        Bench(Coded.of_letters(letters, np.full(count, length)), Monitor().stop).aligner,
        np.arange(count),
    )
    for _ in range(3):
        start = time.perf_counter()
        local_scores(aligner, native_width(), numbers[:64], numbers[64:], False)
        fastest = min(fastest, time.perf_counter() - start)
    return 64 * (count - 64) * length**2 / fastest


def _in_library(library: Library, lengths: np.ndarray, fast: bool) -> float:
    size, residues = max(len(library), 1), len(library.proteins.residues)
    relatives = float(library.sizes @ library.sizes) / size
    aligned = PER_CELL_OF_A_HIT * relatives + fast * min(CHANCE_CANDIDATES, size)
    share = seeds_for(residues).cost * (DIVERSE_SHARE if residues > MOST_THOROUGH else 1) if fast else 1
    return float(lengths.sum()) * residues * (share + aligned / size) + PAIR_CELLS * relatives * len(lengths)


def _in_batch(lengths: np.ndarray, fast: bool) -> float:
    residues = int(lengths.sum())
    return residues**2 / 2 * (min(seeds_for(residues).cost + CHANCE_CANDIDATES / len(lengths), 1) if fast else 1)


def forecast(
    library: Library, lengths: np.ndarray, settings: Settings, tested: int, store: Cache, threads: int
) -> Forecast:
    """For queries of these lengths, and a test of so many library proteins."""
    fast, together = (
        Searches.chosen(settings.search, library, lengths),
        settings.method != "single" and len(lengths) > 1,
    )
    residues, calibrated = len(library.proteins.residues), settings.rule == "calibrated" and bool(len(library))
    usual = residues / max(len(library), 1)
    examples = np.full(tested, usual)
    cells = _in_library(library, np.append(lengths, examples), fast.library)
    cells += _in_batch(lengths, fast.batch) if together else 0
    cells += PER_RESIDUE_CODED * residues * (not store.has(CODED))
    if calibrated:
        cells += PER_RESIDUE_PROFILED * residues * ((not store.has(PROFILES)) + bool(tested))
        cells += PER_CELL_MATCHED * usual * (lengths.sum() + 2 * examples.sum()) + PER_TESTED * tested
    return Forecast(fast.words(bool(len(library)), together), cells / cells_per_second() / threads)
