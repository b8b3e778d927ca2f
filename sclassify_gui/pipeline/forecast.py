"""How long a job will take, from its sizes and this machine's speed. It may be off by a factor of two or three."""

import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.block import EncodedSequences, SequenceBlock
from sclassify_gui.align.fast import MOST_THOROUGH, seeds_for
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.smith_waterman import local_scores
from sclassify_gui.align.tiles import PAIR_CELLS
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.evidence import Searches
from sclassify_gui.data.library import Library
from sclassify_gui.data.settings import Settings
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.pipeline.prepare import CLASSIFIERS, cache_for
from sclassify_gui.runtime.monitor import Monitor, time_text
from sclassify_gui.scorers.base import ENCODED
from sclassify_gui.scorers.linking.spans import MOST_CELLS
from sclassify_gui.scorers.profile import PROFILES
from sclassify_gui.validate.sample import QUICK_SAMPLE, training_sample_size

LONG_SECONDS = 20
# Costs, as cells of exact alignment; measured on the sets of docs/benchmarks.md.
PER_RESIDUE_CODED = 6e3
PER_RESIDUE_PROFILED = 4e4
PER_CELL_MATCHED = 2.5e3
PER_CELL_LINKED = 400  # of a query against itself
PER_TESTED = 1e8  # learning from it, besides its search and matching
PER_CELL_OF_A_HIT = 4  # it is aligned again in wider lanes, and backwards
CHANCE_CANDIDATES = 700  # that pass the prefilter, for each query
DIVERSE_SHARE = 0.3  # of the members of a very large library


class Forecast(NamedTuple):
    """The kind of search that a job will use, and about how long it will take."""

    search: str
    seconds: float

    def __str__(self) -> str:
        return f"Search: {self.search}. Expect about {time_text(self.seconds)}."


@cache
def cells_per_second() -> float:
    """Return the speed of exact alignment on one thread of this machine, from a brief test."""
    count = 192
    length = 200
    letters = np.random.default_rng(0).integers(20, size=count * length, dtype=np.uint8)
    aligner = SequenceBlock(EncodedSequences.of_letters(letters, np.full(count, length)), Monitor().stop).aligner
    numbers = np.arange(count)
    fastest = np.inf
    for _ in range(3):
        start = time.perf_counter()
        local_scores(aligner, native_width(), numbers[:64], numbers[64:], False)
        fastest = min(fastest, time.perf_counter() - start)
    return 64 * (count - 64) * length**2 / fastest


def _in_library(library: Library, lengths: np.ndarray, fast: bool) -> float:
    size = max(library.member_count, 1)
    residues = len(library.proteins.residues)
    relatives = float(library.sizes @ library.sizes) / size
    aligned = PER_CELL_OF_A_HIT * relatives + fast * min(CHANCE_CANDIDATES, size)
    share = seeds_for(residues).cost * (DIVERSE_SHARE if residues > MOST_THOROUGH else 1) if fast else 1
    return float(lengths.sum()) * residues * (share + aligned / size) + PAIR_CELLS * relatives * len(lengths)


def _in_batch(lengths: np.ndarray, fast: bool) -> float:
    residues = int(lengths.sum())
    return residues**2 / 2 * (min(seeds_for(residues).cost + CHANCE_CANDIDATES / len(lengths), 1) if fast else 1)


def forecast(
    library: Library,
    lengths: np.ndarray,
    settings: Settings,
    monitor: Monitor,
    cache: bool,
    rules: Sequence[Rule] = (),
    tested: int = 0,
    compared: np.ndarray | None = None,
) -> Forecast:
    """Estimate a job with queries of these lengths that fits these rules, or else tests so many members.

    `compared` has the lengths of the queries that are compared with each other, if near copies are left out of that.
    """
    compared = lengths if compared is None else compared
    ready = cache_for(library, settings, cache).names()
    if isinstance(library, PreparedLibrary):
        ready.update(library.parts)
    for rule in rules:
        if CLASSIFIERS[rule].part(settings).name not in ready:
            sample = training_sample_size(library) if rule == "calibrated" else QUICK_SAMPLE
            tested = max(tested, min(sample, library.member_count))

    searches = Searches.chosen(settings.search, library, compared, settings.method != "single" and len(compared) > 1)
    residues = len(library.proteins.residues)
    usual_length = residues / max(library.member_count, 1)
    examples = np.full(tested, usual_length)
    cells = _in_library(library, np.append(lengths, examples), searches.fast_in_library)
    if searches.in_batch:
        cells += _in_batch(compared, searches.fast_in_batch)
    if searches.in_batch and settings.rule == "calibrated":
        cells += PER_CELL_LINKED * float(np.minimum(compared**2, MOST_CELLS).sum())
    if ENCODED.name not in ready:
        cells += PER_RESIDUE_CODED * residues
    if settings.rule == "calibrated" and not library.is_empty:
        cells += PER_RESIDUE_PROFILED * residues * ((PROFILES.name not in ready) + bool(tested))
        cells += PER_CELL_MATCHED * usual_length * (lengths.sum() + 2 * examples.sum()) + PER_TESTED * tested
    return Forecast(str(searches), cells / cells_per_second() / monitor.threads)


def announce(monitor: Monitor, settings: Settings, estimate: Callable[[], Forecast]) -> None:
    """Tell the monitor of a long job before it starts. Only a search of sequences on this machine is estimated."""
    if monitor.on_forecast and not (settings.hits or monitor.scheduler or settings.rule == "consensus"):
        expected = estimate()
        if expected.seconds > LONG_SECONDS:
            monitor.on_forecast(str(expected))
