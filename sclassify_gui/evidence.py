"""The hits that a job needs, from our own search or from another program's table."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np

from sclassify_gui.formats.cache import Cache
from sclassify_gui.formats.hit_table import read_hit_table
from sclassify_gui.formats.text import source_of
from sclassify_gui.model.choices import Method
from sclassify_gui.model.hits import LOOSEST_CUTOFF, Hits, Pairs
from sclassify_gui.model.matches import Links, Matches, Stretches, Traits
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem, counted
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.search.bridges import links_among
from sclassify_gui.search.exact import ExactSearch
from sclassify_gui.search.gather import both_ways, gather
from sclassify_gui.search.known import Earlier, KnownPairs, SelfSearch
from sclassify_gui.search.matching import Matcher
from sclassify_gui.search.profiles import Profiles, build_profiles
from sclassify_gui.search.tiles import Tile

Block = tuple[np.ndarray, np.ndarray, int]  # two sets of proteins, or one twice, and the search space
USUAL_CAP_STEP = 25  # DIAMOND keeps 25 hits a query, MMseqs2 300, BLAST 250 or 500


@dataclass(frozen=True, eq=False)
class Evidence:
    """The queries' hits, which no cutoff changes."""

    library: Library
    hits: Hits
    has_query_pairs: bool
    mostly_masked: np.ndarray  # bool per query
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()
    matches: Matches | None = None  # these two are for the calibrated rule
    links: Links | None = None

    @cached_property
    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """Per query, the family of its best library hit (the number of families if none) and that hit's strength."""
        in_library = self.hits.targets < len(self.library)
        strengths = self.hits.strongest(in_library)
        best = np.flatnonzero(in_library & (self.hits.strengths == np.repeat(strengths, np.diff(self.hits.starts))))
        families = np.full(len(strengths), len(self.library.families))
        rows = np.searchsorted(self.hits.starts, best, "right") - 1
        np.minimum.at(families, rows, self.library.family_of[self.hits.targets[best]])
        return families, strengths


class Searched:
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()

    self_search: SelfSearch | None = None

    def __init__(
        self,
        library: Library,
        queries: Proteins,
        monitor: Monitor,
        earlier: Earlier | None = None,
        of_the_same: Evidence | None = None,
    ) -> None:
        """`of_the_same` is what an earlier job found for this very library and these very queries."""
        self._library, self._queries, self._monitor = library, queries, monitor
        self._earlier, self._of_the_same = earlier, of_the_same

    @cached_property
    def _known(self) -> KnownPairs:
        return KnownPairs(self._earlier, self._library.proteins, self._queries)

    @cached_property
    def search(self) -> ExactSearch:
        self._monitor.report("Getting ready", 0)
        return ExactSearch([self._library.proteins, self._queries], self._monitor)

    def _pairs(self, stage: str, blocks: list[Block], loosest: float = LOOSEST_CUTOFF) -> list[Pairs]:
        """Both ways round. Only what the earlier job lacks is aligned."""
        search, role, work, reused = self.search, self._known.role, list[tuple[Tile, int]](), list[Pairs]()
        for ones, others, space in blocks:
            covered = self._known.covered(space, between_queries=space > len(self._library))
            reused += self._known.pairs(ones, others, covered, space)
            for one, other in product(np.unique(role[ones]), np.unique(role[others])):
                left, right = ones[role[ones] == one], others[role[others] == other]
                if not covered[one, other] and (ones is not others or one <= other):
                    tiles = search.among(left) if ones is others and one == other else search.between(left, right)
                    work += [(tile, space) for tile in tiles]
        return both_ways(reused + search.run(stage, work, loosest))

    def for_queries(self, method: Method, loosest: float = LOOSEST_CUTOFF) -> Evidence:
        if self._of_the_same and self._of_the_same.has_query_pairs == (method != "single"):
            return self._of_the_same
        first, lengths = len(self._library), self._queries.lengths
        queries = first + np.arange(len(lengths))
        blocks = [(queries, np.arange(first), first)] if first else []
        if method != "single":
            blocks.append((queries, queries, first + int(np.count_nonzero(lengths))))
        hits = gather(self._pairs("Searching", blocks, loosest), first, len(queries))
        return Evidence(self._library, hits, method != "single", 2 * self.search.chance.lengths[first:] < lengths)

    def _profiles(self, store: Cache) -> Profiles:
        found = store.find("profiles", lambda it: Profiles(it["scores"], it["starts"], Traits(**it["traits"])))
        if found is None:
            found = build_profiles(self.search.aligner, self._library.members, self._monitor)
            store.keep("profiles", found._asdict() | {"traits": found.traits._asdict()})
        return found

    def with_matches(self, evidence: Evidence, seed: int, store: Cache) -> Evidence:
        first, hits, lengths = len(self._library), evidence.hits, self._queries.lengths
        matches, usable = self._of_the_same and self._of_the_same.matches, np.flatnonzero(lengths)
        if not first:
            matches = Matches.none(Stretches(usable, np.zeros_like(usable), lengths[usable]))
        elif not matches:
            matcher = Matcher(self.search, self._library, self._profiles(store), self._monitor)
            matches = matcher.match("Matching families", first, usable, hits)
        links = evidence.links or links_among(
            self.search.aligner, first, hits, self._queries.content_order(seed), self._monitor
        )
        return replace(evidence, matches=matches, links=links)

    def has_library_pairs(self) -> bool:
        return len(self._library) > 1

    def for_library(self, tested: np.ndarray, method: Method) -> Hits:
        size = len(self._library)
        is_tested, done = np.isin(np.arange(size), tested), self.self_search
        if done and np.isin(tested, done.tested).all():
            return done.hits.where(is_tested[done.hits.rows])
        parts = self._pairs("Testing the library", [(tested, tested, size), (tested, np.flatnonzero(~is_tested), size)])
        self.self_search = SelfSearch(tested, gather([part.where(is_tested[part.rows]) for part in parts], 0, size))
        return self.self_search.hits


class Imported:
    """A query goes by its own lines. Where groups merge, a pair goes by its best line, either way round."""

    self_search: SelfSearch | None = None  # never kept: another job may name another table

    def __init__(
        self, path: Path, library: Library, queries: Proteins, only_to_library: bool, monitor: Monitor
    ) -> None:
        self._path, self._library, self._queries = path, library, queries
        self._pairs, self.problems = read_hit_table(path, library.proteins, queries, only_to_library, monitor)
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

    def for_queries(self, method: Method) -> Evidence:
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

    def for_library(self, tested: np.ndarray, method: Method) -> Hits:
        within, size = ~self._from_query & ~self._to_query, len(self._library)
        other_way = ", or give a cutoff and ask for no curves" if len(self._queries) else ""
        self._require(within, "the library against itself, which curves and the auto cutoff need", other_way)
        self.problems += tuple(self._caveats(self._pairs, 0, size, ~self._from_query))
        lines = self._others(within)
        either_way = gather(both_ways([lines]), 0, size)
        if method == "single" and len(either_way) < 2 * len(one_way := gather([lines], 0, size)):
            return one_way  # the table lists pairs both ways, so each protein goes by its own lines
        return either_way
