"""Hits from another program's table."""

from pathlib import Path

import numpy as np

from sclassify_gui.evidence.found import Evidence
from sclassify_gui.formats.hit_table import read_hit_table
from sclassify_gui.formats.text import source_of
from sclassify_gui.model.choices import Method
from sclassify_gui.model.hits import Hits, Pairs
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem, counted
from sclassify_gui.model.proteins import Library, Proteins
from sclassify_gui.search.gather import both_ways, gather
from sclassify_gui.search.known import SelfSearch

USUAL_CAP_STEP = 25  # DIAMOND keeps 25 hits a query, MMseqs2 300, BLAST 250 or 500


class Imported:
    """A query goes by its own lines. Where groups merge, a pair goes by its best line, either way round."""

    self_search: SelfSearch | None = None  # never kept: another job may name another table

    def __init__(
        self, path: Path, library: Library, queries: Proteins, only_to_library: bool, monitor: Monitor
    ) -> None:
        self._path, self._library, self._queries = path, library, queries
        self._pairs, self.problems = read_hit_table(path, library.proteins, queries, only_to_library, monitor)
        self._pairs.bits.clip(min=0, out=self._pairs.bits)  # a negative one would pass for a bundle
        self.sources = (source_of(path),)
        self._from_query, self._to_query = self._pairs.rows >= len(library), self._pairs.targets >= len(library)

    def _require(self, found: np.ndarray, kind: str, other_way: str) -> None:
        if not found.any():
            raise InputError.at(self._path, f"The table has no hits of {kind}. Add that search to it{other_way}.")

    def _others(self, chosen: np.ndarray) -> Pairs:
        return self._pairs.where(chosen & (self._pairs.rows != self._pairs.targets))

    def _caveats(self, lines: Pairs, first: int, rows: int, chosen: np.ndarray) -> list[Problem]:
        counts = np.diff(gather([lines], first, rows).starts)
        causes, most = [], int(counts.max(initial=0))
        if repeats := int(np.count_nonzero(chosen) - counts.sum()):
            causes.append(f"{counted(repeats, 'further line')} for a pair already listed: the best line counts.")
        if most and most % USUAL_CAP_STEP == 0 and (full := np.count_nonzero(counts == most)) > 1:
            causes.append(f"{full:,} proteins have exactly {most} hits, so the search was probably capped there.")
        return [Problem(str(self._path), 0, "", cause) for cause in causes]

    def for_queries(self, method: Method, before: Evidence | None = None) -> Evidence:
        first, rows = len(self._library), len(self._queries)
        if first:
            self._require(self._from_query != self._to_query, "queries against the library", "")
        if method != "single" and np.count_nonzero(self._queries.lengths) > 1:
            kind = f"queries against queries, which the {method} method needs"
            self._require(self._from_query & self._to_query, kind, ", or choose the single method")
        usable = np.concatenate([np.ones(first, bool), self._queries.lengths > 0])
        lines = self._others(usable[self._pairs.targets] & usable[self._pairs.rows])
        one_way = method == "single" and (self._from_query & ~self._to_query).any()
        hits = gather([lines] if one_way else both_ways([lines]), first, rows)
        caveats = self._caveats(self._pairs, first, rows, self._from_query)
        return Evidence(
            self._library, hits, method != "single", np.zeros(rows, bool), (*self.problems, *caveats), self.sources
        )

    def has_library_pairs(self) -> bool:
        return bool((~self._from_query & ~self._to_query).any())

    def for_library(self, tested: np.ndarray, method: Method, folds: np.ndarray) -> Hits:
        within, size = ~self._from_query & ~self._to_query, len(self._library)
        other_way = ", or give a cutoff and ask for no curves" if len(self._queries) else ""
        self._require(within, "the library against itself, which curves and the auto cutoff need", other_way)
        self.problems += tuple(self._caveats(self._pairs, 0, size, ~self._from_query))
        lines = self._others(within)
        either_way = gather(both_ways([lines]), 0, size)
        if method == "single" and len(either_way) < 2 * len(one_way := gather([lines], 0, size)):
            return one_way  # the table lists pairs both ways, so each protein goes by its own lines
        return either_way
