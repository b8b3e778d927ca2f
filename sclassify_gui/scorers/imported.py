"""Hits from another program's table."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.gather import both_ways, gather
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.evidence import Evidence, Searches
from sclassify_gui.data.hits import Pairs
from sclassify_gui.data.proteins import Source
from sclassify_gui.io.hits.hit_table import read_hit_table
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.io.text import source_of
from sclassify_gui.runtime.problems import InputError, Problem, counted
from sclassify_gui.scorers.base import MemberEvidence, Scorer

USUAL_CAP_STEP = 25  # DIAMOND keeps 25 hits a query, MMseqs2 300, BLAST 250 or 500


class _Table(NamedTuple):
    path: Path
    source: Source
    problems: tuple[Problem, ...]
    pairs: Pairs  # one for each line
    from_query: np.ndarray  # bool per line
    to_query: np.ndarray

    @property
    def within_library(self) -> np.ndarray:
        return ~self.from_query & ~self.to_query

    def require(self, lines: np.ndarray, kind: str, other_way: str = "") -> None:
        if not lines.any():
            raise InputError.at(self.path, f"The table has no hits of {kind}. Add that search to it{other_way}.")

    def without_self_hits(self, lines: np.ndarray) -> Pairs:
        return self.pairs.where(lines & (self.pairs.rows != self.pairs.targets))

    def caveats(self, first: int, rows: int, lines: np.ndarray) -> list[Problem]:
        """Return notes on repeated pairs and on a likely cap, among the lines of proteins first..first + rows."""
        counts = np.diff(gather([self.pairs], first, rows).starts)
        most = int(counts.max(initial=0))
        causes = []
        if repeats := int(np.count_nonzero(lines) - counts.sum()):
            causes.append(f"{counted(repeats, 'further line')} for a pair already listed: the best line counts.")
        if most and most % USUAL_CAP_STEP == 0 and (full := np.count_nonzero(counts == most)) > 1:
            causes.append(f"{full:,} proteins have exactly {most} hits, so the search was probably capped there.")
        return [Problem(str(self.path), 0, "", cause) for cause in causes]


class ImportedScorer(Scorer):
    """Under `single` a query goes by its own lines. Otherwise a pair goes by its best line, either way round."""

    def applies(self, rule: Rule) -> bool:
        """Tell whether the job has a table of hits."""
        return self.request.settings.hits is not None

    @cached_property
    def _table(self) -> _Table:
        request = self.request
        path = request.settings.hits
        assert path is not None
        only_to_library = request.settings.method == "single" and not request.may_test_library
        pairs, problems = read_hit_table(
            path, request.library.proteins, request.queries, only_to_library, request.monitor
        )
        first = request.first_query
        return _Table(path, source_of(path), problems, pairs, pairs.rows >= first, pairs.targets >= first)

    def search(self, prepared: PreparedLibrary, evidence: Evidence) -> Evidence:
        """Return the queries' hits, or refuse a table that lacks a kind of pair that the method needs."""
        table = self._table
        first = self.request.first_query
        queries = self.request.queries
        method = self.request.settings.method
        if first:
            table.require(table.from_query != table.to_query, "queries against the library")
        if method != "single" and np.count_nonzero(queries.lengths) > 1:
            kind = f"queries against queries, which the {method} method needs"
            table.require(table.from_query & table.to_query, kind, ", or choose the single method")

        usable = np.concatenate([np.ones(first, bool), queries.lengths > 0])
        lines = table.without_self_hits(usable[table.pairs.targets] & usable[table.pairs.rows])
        is_one_way = method == "single" and (table.from_query & ~table.to_query).any()
        return replace(
            evidence,
            hits=gather([lines] if is_one_way else both_ways([lines]), first, len(queries)),
            searches=Searches(in_library=bool(first), in_batch=method != "single"),
            problems=(*table.problems, *table.caveats(first, len(queries), table.from_query)),
            sources=(table.source,),
        )

    def can_test_library(self) -> bool:
        """Tell whether the table has hits of the library against itself."""
        return bool(self._table.within_library.any())

    def search_members(self, prepared: PreparedLibrary, evidence: MemberEvidence) -> MemberEvidence:
        """Return the members' hits with each other."""
        table = self._table
        size = prepared.member_count
        other_way = ", or give a cutoff and ask for no curves" if len(self.request.queries) else ""
        table.require(
            table.within_library, "the library against itself, which curves and the auto cutoff need", other_way
        )
        lines = table.without_self_hits(table.within_library)
        either_way = gather(both_ways([lines]), 0, size)
        one_way = gather([lines], 0, size)
        lists_both_ways = len(either_way) < 2 * len(one_way)
        return replace(
            evidence,
            hits=either_way,
            one_way_hits=one_way if lists_both_ways else None,
            problems=(*table.problems, *table.caveats(0, size, ~table.from_query)),
            sources=(table.source,),
        )
