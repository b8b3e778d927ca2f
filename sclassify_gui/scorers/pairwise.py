"""Hits from our own Smith-Waterman search."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from sclassify_gui.align import fast, tiles
from sclassify_gui.align.block import EncodedSequences, SequenceBlock, Task
from sclassify_gui.align.bundles import Bundling
from sclassify_gui.align.diverse import diverse_members
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.families import Targets
from sclassify_gui.align.gather import both_ways, gather
from sclassify_gui.align.known_pairs import EarlierSearch, KnownPairs, SelfSearch
from sclassify_gui.align.simd import native_width
from sclassify_gui.data.arrays import Int64s, offsets, within
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.evidence import Evidence, Searches
from sclassify_gui.data.hits import LOOSEST_CUTOFF, ROUND_CUTOFFS, Hits, PairLists, Pairs
from sclassify_gui.data.library import folds_of
from sclassify_gui.io.prepared import Part, PreparedLibrary
from sclassify_gui.scorers.base import ENCODED, Builders, MemberEvidence, Scorer


class DiverseMembers(NamedTuple):
    """The members of a very large library that stand for their families in the prefilter."""

    members: Int64s


DIVERSE = Part("diverse members", DiverseMembers, lambda found, library: within(found.members, 0, library.member_count))


class PairwiseScorer(Scorer):
    """Aligns the queries with the members and with each other: every pair, or those that pass the prefilter."""

    def applies(self, rule: Rule) -> bool:
        """Tell whether the job is for sequences and has no table of hits."""
        return rule != "consensus" and not self.request.settings.hits

    def indexes(self) -> Builders:
        """Return the encoded members, and for a very large library the diverse ones."""
        library = self.request.library
        builders: Builders = {ENCODED: lambda _: EncodedSequences.of(library.proteins, self.request.monitor)}
        if self._screens_some_members:
            builders[DIVERSE] = self._diverse_members
        return builders

    def search(self, prepared: PreparedLibrary, evidence: Evidence) -> Evidence:
        """Return the queries' hits in the library and, unless the method is `single`, among themselves."""
        request = self.request
        searches = request.searches
        first = request.first_query
        lengths = request.queries.lengths
        copies = request.copies
        before = self._evidence_for_same_inputs()
        if before and before.searches == searches and before.query_copies.equals(copies):
            return before
        if before:
            hits = before.hits.where(before.hits.targets < first)
        else:
            bundling = Bundling.at([*ROUND_CUTOFFS, *self._given_cutoffs])
            originals = first + np.flatnonzero(copies.is_original)
            found = self._in_library(prepared, "Searching", originals, np.arange(first), bundling, LOOSEST_CUTOFF)
            hits = gather(both_ways(found), first, len(lengths))
            del found
            hits = hits if len(originals) == len(lengths) else hits.take(copies.originals)
        if searches.in_batch:
            hits = hits.beside(gather(both_ways(self._among_queries(prepared)), first, len(lengths)))
        if before:
            return replace(before, hits=hits, searches=searches, copies=copies, graph=None)
        masked = 2 * request.block(prepared).evalue_model.lengths[first:] < lengths
        cutoff = request.settings.requested.cutoff
        return replace(evidence, hits=hits, mostly_masked=masked, searches=searches, given_cutoff=cutoff, copies=copies)

    def _among_queries(self, prepared: PreparedLibrary) -> list[Pairs]:
        """Return the hits among the representatives, and that of each copy to its own."""
        request = self.request
        first = request.first_query
        space = request.batch_space
        stage = "Searching among the queries"
        found = self._in_batch(prepared, stage, first + request.compared, space, request.searches.fast_in_batch)
        block = request.block(prepared)
        copies = np.flatnonzero(~request.copies.is_representative)
        copies = copies[np.argsort(request.copies.representatives[copies], kind="stable")]
        representatives, counts = np.unique(request.copies.representatives[copies], return_counts=True)
        planned = tiles.listed(block, PairLists(first + representatives, offsets(counts), first + copies))
        return found + request.executor.run(stage, block, [AlignmentTask(tile, space) for tile in planned])

    def every_hit(self, prepared: PreparedLibrary, loosest: float) -> Hits:
        """Return the queries' hits in the library up to this e-value, with none bundled."""
        first = self.request.first_query
        count = len(self.request.queries)
        found = self._in_library(prepared, "Searching", first + np.arange(count), np.arange(first), None, loosest)
        return gather(both_ways(found), first, count)

    def search_members(self, prepared: PreparedLibrary, evidence: MemberEvidence) -> MemberEvidence:
        """Return the tested members' hits. They meet each other as a batch would, with no help from their labels."""
        tested = evidence.tested
        is_tested = np.isin(np.arange(prepared.member_count), tested)
        if done := evidence.self_search:
            is_covered = evidence.is_exhaustive and np.isin(tested, done.tested).all()
            if is_covered or np.array_equal(tested, done.tested):
                return replace(evidence, hits=done.hits.where(is_tested[done.hits.rows]))

        settings = self.request.settings
        stage = "Testing the library"
        searches = Searches.chosen(settings.search, prepared, prepared.proteins.lengths[tested], in_batch=True)
        is_fast = searches.fast_in_library
        found = self._in_batch(prepared, stage, tested, prepared.member_count, is_fast and searches.fast_in_batch)
        # Hiding close relatives needs each pair on its own.
        cutoffs = [*CUTOFFS, *self._given_cutoffs]
        bundling = None if settings.max_identity else Bundling.at(cutoffs, folds_of(prepared, settings.seed))
        found += self._in_library(prepared, stage, tested, np.flatnonzero(~is_tested), bundling, LOOSEST_CUTOFF)
        hits = gather(both_ways(found), 0, prepared.member_count)
        hits = hits.where(hits.per_hit(lambda pairs: is_tested[pairs.rows], bool))
        is_exhaustive = not (is_fast or hits.has_bundles)
        return replace(evidence, hits=hits, self_search=SelfSearch(tested, hits), is_exhaustive=is_exhaustive)

    @property
    def _given_cutoffs(self) -> list[float]:
        cutoff = self.request.settings.requested.cutoff
        return [cutoff] if cutoff else []

    @property
    def _screens_some_members(self) -> bool:
        library = self.request.library
        is_very_large = len(library.proteins.residues) > fast.MOST_THOROUGH
        return self.request.searches.fast_in_library and is_very_large and library.sizes.max() > 1

    def _evidence_for_same_inputs(self) -> Evidence | None:
        """Return the earlier job's evidence if it searched these very inputs in this way, whatever its method."""
        request = self.request
        earlier = request.earlier
        if not (earlier and earlier.library is request.library and earlier.queries is request.queries):
            return None
        return (
            earlier.evidence if earlier.evidence.searches.fast_in_library == request.searches.fast_in_library else None
        )

    @cached_property
    def _known_pairs(self) -> KnownPairs:
        """The earlier job's hits that can be reused for other inputs. Only an exact search has them all."""
        earlier = self.request.earlier
        reusable = None
        if earlier and not (earlier.evidence.searches.fast_in_library or earlier.evidence.has_bundles):
            searches = earlier.evidence.searches
            has_query_pairs = searches.in_batch and not searches.fast_in_batch
            reusable = EarlierSearch(
                library=earlier.library.proteins,
                queries=earlier.queries,
                hits=earlier.evidence.hits,
                is_compared=earlier.evidence.query_copies.is_representative & (earlier.queries.lengths > 0),
                has_query_pairs=has_query_pairs,
                self_search=earlier.self_search,
            )
        return KnownPairs(reusable, self.request.library.proteins, self.request.queries)

    def _diverse(self, prepared: PreparedLibrary, members: np.ndarray) -> np.ndarray:
        return diverse_members(self.request.block(prepared), members, prepared.family_of, self.request.monitor)

    def _diverse_members(self, prepared: PreparedLibrary) -> DiverseMembers:
        by_family = Targets.of(np.arange(prepared.member_count), prepared.family_of, None).members
        return DiverseMembers(self._diverse(prepared, by_family))

    def _screened(self, prepared: PreparedLibrary, members: np.ndarray) -> np.ndarray:
        if not self._screens_some_members:
            return members
        return (
            DIVERSE.of(prepared).members if len(members) == prepared.member_count else self._diverse(prepared, members)
        )

    def _runner(self, block: SequenceBlock, stage: str) -> fast.Run:
        return lambda step, tasks: self.request.executor.run(f"{stage}: {step}", block, tasks)

    def _exactly(
        self,
        block: SequenceBlock,
        stage: str,
        ones: np.ndarray,
        others: np.ndarray,
        space: int,
        plan: Callable[[np.ndarray, np.ndarray], Sequence[Task]],
    ) -> list[Pairs]:
        """Align only what the earlier job lacks. `plan` gets the same array twice for the pairs within it."""
        known = self._known_pairs
        covered = known.covered(space, between_queries=space > self.request.first_query)
        tasks: list[Task] = []
        for one, other in product(np.unique(known.role[ones]), np.unique(known.role[others])):
            left = ones[known.role[ones] == one]
            right = others[known.role[others] == other]
            if not covered[one, other] and (ones is not others or one <= other):
                tasks += plan(left, left if ones is others and one == other else right)
        return known.pairs(ones, others, covered, space) + self.request.executor.run(stage, block, tasks)

    def _in_library(
        self,
        prepared: PreparedLibrary,
        stage: str,
        rows: np.ndarray,
        members: np.ndarray,
        bundling: Bundling | None,
        loosest: float,
    ) -> list[Pairs]:
        block = self.request.block(prepared)

        def plan(some: np.ndarray, chosen: np.ndarray) -> Sequence[Task]:
            return Targets.of(chosen, prepared.family_of, bundling, loosest).tasks_for_all(block, some)

        if not (self.request.searches.fast_in_library and len(members)):
            return self._exactly(block, stage, rows, members, prepared.member_count, plan)
        targets = Targets.of(members, prepared.family_of, bundling, loosest)
        screened = self._screened(prepared, targets.members)
        return fast.in_library(self._runner(block, stage), block, rows, targets, screened)

    def _in_batch(
        self, prepared: PreparedLibrary, stage: str, chosen: np.ndarray, space: int, is_fast: bool
    ) -> list[Pairs]:
        block = self.request.block(prepared)
        lanes = len(native_width())

        def plan(left: np.ndarray, right: np.ndarray) -> Sequence[Task]:
            planned = (
                tiles.triangle(block, left, lanes) if left is right else tiles.rectangle(block, left, right, lanes)
            )
            return [AlignmentTask(tile, space) for tile in planned]

        if is_fast:
            return fast.in_batch(self._runner(block, stage), block, chosen, space)
        return self._exactly(block, stage, chosen, chosen, space, plan)
