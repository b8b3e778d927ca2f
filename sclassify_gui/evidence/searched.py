"""Hits from our own search."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np

from sclassify_gui.evidence.crew import Crew
from sclassify_gui.evidence.found import Evidence, Searches
from sclassify_gui.formats.cache import Cache
from sclassify_gui.formats.stored import load_tuple, store_tuple
from sclassify_gui.matching.bridges import links_among
from sclassify_gui.matching.matcher import Matcher
from sclassify_gui.matching.profiles import Profiles, build_profiles
from sclassify_gui.model.choices import Method
from sclassify_gui.model.curves import CUTOFFS
from sclassify_gui.model.hits import LOOSEST_CUTOFF, ROUND_CUTOFFS, Hits, Pairs
from sclassify_gui.model.matches import Matches, Stretches
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import Problem
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Settings
from sclassify_gui.search import fast, tiles
from sclassify_gui.search.bench import Bench, Coded, Task
from sclassify_gui.search.bundles import Bundling
from sclassify_gui.search.diverse import diverse_members
from sclassify_gui.search.exact import Aligning
from sclassify_gui.search.families import Targets
from sclassify_gui.search.gather import both_ways, gather
from sclassify_gui.search.known import Earlier, KnownPairs, SelfSearch
from sclassify_gui.search.lanes import native_width

WORTH_KEEPING = 1_000_000  # residues; a smaller library is coded as quickly as it is read back
CODED, SCREENED, PROFILES = "coded", "screened", "profiles"  # in the cache


class Searched:
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()

    def __init__(
        self,
        library: Library,
        queries: Proteins,
        settings: Settings,
        monitor: Monitor,
        store: Cache,
        earlier: Earlier | None = None,
    ) -> None:
        self._library, self._queries, self._settings, self._earlier = library, queries, settings, earlier
        self._monitor, self._store, self.crew = monitor, store, Crew(monitor, store)
        self.fast = Searches.chosen(settings.search, library, queries.lengths)
        self._given = [settings.limits.cutoff] if settings.limits.cutoff else []
        self._self_search: SelfSearch | None = None

    @cached_property
    def _known(self) -> KnownPairs:
        return KnownPairs(self._earlier, self._library.proteins, self._queries)

    @cached_property
    def bench(self) -> Bench:
        """The library, then the queries."""
        proteins, monitor = self._library.proteins, self._monitor
        monitor.report("Getting ready", 0)
        store = self._store if len(proteins.residues) > WORTH_KEEPING else Cache(None)
        coded = Coded(**store.fetch(CODED, lambda: Coded.of(proteins, monitor)._asdict()))
        return Bench(Coded.join([coded, Coded.of(self._queries, monitor.quiet())]), monitor.stop)

    @cached_property
    def matcher(self) -> Matcher:
        def build() -> dict[str, object]:
            return store_tuple(build_profiles(self.bench.aligner, self._library.members, self._monitor))

        profiles = load_tuple(Profiles, self._store.fetch(PROFILES, build))
        return Matcher(self.bench, self._library, profiles, self.fast.library, self._monitor)

    def _screened(self, members: np.ndarray) -> np.ndarray:
        def choose() -> dict[str, np.ndarray]:
            return {"members": diverse_members(self.bench, members, self._library.family_of, self._monitor)}

        if len(self._library.proteins.residues) <= fast.MOST_THOROUGH or self._library.sizes.max() == 1:
            return members
        return (self._store.fetch(SCREENED, choose) if len(members) == len(self._library) else choose())["members"]

    def _steps_of(self, stage: str) -> fast.Run:
        return lambda step, tasks: self.crew.run(f"{stage}: {step}", self.bench, tasks)

    def _exactly(
        self,
        stage: str,
        ones: np.ndarray,
        others: np.ndarray,
        space: int,
        plan: Callable[[np.ndarray, np.ndarray], Sequence[Task]],
    ) -> list[Pairs]:
        """Only what the earlier job lacks is aligned. `plan` gets the same array twice for the pairs within it."""
        role, tasks = self._known.role, list[Task]()
        covered = self._known.covered(space, between_queries=space > len(self._library))
        for one, other in product(np.unique(role[ones]), np.unique(role[others])):
            left, right = ones[role[ones] == one], others[role[others] == other]
            if not covered[one, other] and (ones is not others or one <= other):
                tasks += plan(left, left if ones is others and one == other else right)
        return self._known.pairs(ones, others, covered, space) + self.crew.run(stage, self.bench, tasks)

    def _in_library(
        self, stage: str, rows: np.ndarray, members: np.ndarray, bundling: Bundling | None, loosest: float
    ) -> list[Pairs]:
        def plan(some: np.ndarray, chosen: np.ndarray) -> Sequence[Task]:
            return Targets.of(chosen, family_of, bundling, loosest).with_all(self.bench, some)

        family_of = self._library.family_of
        if not (self.fast.library and len(members)):
            return self._exactly(stage, rows, members, len(family_of), plan)
        targets = Targets.of(members, family_of, bundling, loosest)
        return fast.in_library(self._steps_of(stage), self.bench, rows, targets, self._screened(targets.members))

    def _in_batch(self, stage: str, chosen: np.ndarray, space: int, is_fast: bool) -> list[Pairs]:
        def plan(left: np.ndarray, right: np.ndarray) -> Sequence[Task]:
            bench, lanes = self.bench, len(native_width())
            planned = (
                tiles.triangle(bench, left, lanes) if left is right else tiles.rectangle(bench, left, right, lanes)
            )
            return [Aligning(tile, space) for tile in planned]

        if is_fast:
            return fast.in_batch(self._steps_of(stage), self.bench, chosen, space)
        return self._exactly(stage, chosen, chosen, space, plan)

    def every_hit(self, loosest: float) -> Hits:
        """Of the queries in the library, with none bundled."""
        first, count = len(self._library), len(self._queries)
        found = self._in_library("Searching", first + np.arange(count), np.arange(first), None, loosest)
        return gather(both_ways(found), first, count)

    def for_queries(self, method: Method, before: Evidence | None = None) -> Evidence:
        """`before` is what an earlier job found for this very library and these very queries."""
        first, lengths, together = len(self._library), self._queries.lengths, method != "single"
        if before and before.fast != self.fast:
            before = None
        if before and before.has_query_pairs == together:
            return before
        queries, cutoff = first + np.arange(len(lengths)), self._settings.limits.cutoff
        if before:
            found = [before.hits.where(before.hits.targets < first).pairs(first)]
        else:
            bundling = Bundling.at([*ROUND_CUTOFFS, *self._given])
            found = self._in_library("Searching", queries, np.arange(first), bundling, LOOSEST_CUTOFF)
        if together:
            found += self._in_batch(
                "Searching among the queries", queries, first + int(np.count_nonzero(lengths)), self.fast.batch
            )
        hits = gather(both_ways(found), first, len(queries))
        if before:
            return replace(before, hits=hits, has_query_pairs=together, links=None)
        masked = 2 * self.bench.chance.lengths[first:] < lengths
        return Evidence(self._library, hits, together, masked, fast=self.fast, given_cutoff=cutoff)

    def with_matches(self, evidence: Evidence) -> Evidence:
        first, hits, lengths = len(self._library), evidence.hits, self._queries.lengths
        matches, usable = evidence.matches, np.flatnonzero(lengths)
        if not first:
            matches = Matches.none(Stretches(usable, np.zeros_like(usable), lengths[usable]))
        elif not matches:
            matches = self.matcher.match("Matching families", first, usable, hits)
        links = evidence.links or links_among(
            self.bench.aligner, first, hits, self._queries.content_order(self._settings.seed), self._monitor
        )
        return replace(evidence, matches=matches, links=links)

    def has_library_pairs(self) -> bool:
        return len(self._library) > 1

    @property
    def self_search(self) -> SelfSearch | None:
        """If a later job can build on it."""
        done = self._self_search
        return done if done and not self.fast.library and not done.hits.has_bundles else None

    def for_library(self, tested: np.ndarray, method: Method, folds: np.ndarray) -> Hits:
        """The tested proteins meet each other as a batch would, with no help from their labels."""
        size, settings, stage = len(self._library), self._settings, "Testing the library"
        is_tested, done = np.isin(np.arange(size), tested), self._self_search
        if done and (np.array_equal(tested, done.tested) or (self.self_search and np.isin(tested, done.tested).all())):
            return done.hits.where(is_tested[done.hits.rows])
        is_fast = Searches.chosen(settings.search, self._library, self._library.proteins.lengths[tested]).batch
        found = self._in_batch(stage, tested, size, is_fast and self.fast.library)
        # Hiding close relatives needs each pair on its own.
        bundling = None if settings.max_identity else Bundling.at([*CUTOFFS, *self._given], folds)
        found += self._in_library(stage, tested, np.flatnonzero(~is_tested), bundling, LOOSEST_CUTOFF)
        hits = gather(both_ways(found), 0, size)
        self._self_search = SelfSearch(tested, hits.where(hits.per_hit(lambda pairs: is_tested[pairs.rows], bool)))
        return self._self_search.hits
