"""The measurements that the calibrated rule reads: each segment against the profiles of its likeliest families."""

from dataclasses import replace

import numpy as np

from sclassify_gui.align.profiles import Profiles, build_profiles
from sclassify_gui.data.arrays import within
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import Matches
from sclassify_gui.data.segments import Segments
from sclassify_gui.io.prepared import Part, PreparedLibrary
from sclassify_gui.scorers.base import Builders, MemberEvidence, Scorer
from sclassify_gui.scorers.linking.graph import SearchedBatch, segment_graph
from sclassify_gui.scorers.linking.parts import possible_parts
from sclassify_gui.scorers.matching.matcher import Matcher


def _fit(profiles: Profiles, library: Library) -> bool:
    has_every_family = len(profiles.starts) == len(library.families) + 1
    return has_every_family and within(profiles.traits.exemplars, 0, library.member_count)


PROFILES = Part("profiles", Profiles, _fit)


class ProfileScorer(Scorer):
    """Starts from the pairwise hits. It also cuts proteins into domains, and builds the graph for new families."""

    def applies(self, rule: Rule) -> bool:
        """Tell whether the rule is the calibrated one."""
        return rule == "calibrated"

    def indexes(self) -> Builders:
        """Return the families' profiles."""

        def build(prepared: PreparedLibrary) -> Profiles:
            return build_profiles(self.request.block(prepared).aligner, prepared.members, self.request.monitor)

        return {} if self.request.library.is_empty else {PROFILES: build}

    def _matcher(self, prepared: PreparedLibrary) -> Matcher:
        request = self.request
        is_fast = request.searches.fast_in_library
        return Matcher(request.block(prepared), prepared, PROFILES.of(prepared), is_fast, request.monitor)

    def _matches(self, prepared: PreparedLibrary, hits: Hits) -> Matches:
        """Return the matches of every query that has residues. Identical ones are measured once."""
        request = self.request
        lengths = request.queries.lengths
        usable = np.flatnonzero(lengths)
        if prepared.is_empty:
            return Matches.none(Segments.whole(usable, lengths[usable]))
        originals = request.copies.originals
        matches = self._matcher(prepared).match(
            "Matching families", request.first_query, np.unique(originals[usable]), hits
        )
        segments, rows = matches.segments.of_proteins(originals)
        return matches._replace(segments=segments, measures=matches.measures[rows])

    def _graph(self, prepared: PreparedLibrary, evidence: Evidence, matches: Matches) -> SegmentGraph:
        request = self.request
        queries = request.queries
        if not evidence.searches.in_batch:
            return SegmentGraph.unlinked(queries.lengths, evidence.copies)
        block = request.block(prepared)
        first = request.first_query
        order = queries.content_order()  # with no seed, so that a job with another one can reuse the graph
        batch = SearchedBatch(queries, order, evidence.query_copies, evidence.hits, first, max(request.batch_space, 1))
        letters = block.encoded.letters[block.aligner.starts[first] :]
        parts = possible_parts(matches, letters, queries.lengths, batch.relatives)
        return segment_graph(block, batch, parts, request.monitor)

    def search(self, prepared: PreparedLibrary, evidence: Evidence) -> Evidence:
        """Return the evidence with matches and a graph. Those that an earlier job left in it are kept."""
        matches = evidence.matches or self._matches(prepared, evidence.hits)
        return replace(evidence, matches=matches, graph=evidence.graph or self._graph(prepared, evidence, matches))

    def search_members(self, prepared: PreparedLibrary, evidence: MemberEvidence) -> MemberEvidence:
        """Return the evidence with a matcher. Cross-validation must rebuild profiles without the members it tests."""
        return replace(evidence, matcher=self._matcher(prepared))
