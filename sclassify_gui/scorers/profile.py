"""The measurements that the calibrated rule reads: each segment against the profiles of its likeliest families."""

from dataclasses import replace

import numpy as np

from sclassify_gui.align.profiles import Profiles, build_profiles
from sclassify_gui.data.arrays import within
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.library import Library
from sclassify_gui.data.matches import Matches
from sclassify_gui.data.segments import Segments
from sclassify_gui.io.prepared import Part, PreparedLibrary
from sclassify_gui.scorers.base import Builders, MemberEvidence, Scorer
from sclassify_gui.scorers.matching.bridges import links_among
from sclassify_gui.scorers.matching.matcher import Matcher


def _fit(profiles: Profiles, library: Library) -> bool:
    has_every_family = len(profiles.starts) == len(library.families) + 1
    return has_every_family and within(profiles.traits.exemplars, 0, library.member_count)


PROFILES = Part("profiles", Profiles, _fit)


class ProfileScorer(Scorer):
    """Starts from the pairwise hits. It also cuts proteins into domains, and picks the links for new families."""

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

    def search(self, prepared: PreparedLibrary, evidence: Evidence) -> Evidence:
        """Return the evidence with matches and links. Those that an earlier job left in it are kept."""
        request = self.request
        usable = np.flatnonzero(request.queries.lengths)
        matches = evidence.matches
        if prepared.is_empty:
            matches = Matches.none(Segments.whole(usable, request.queries.lengths[usable]))
        elif not matches:
            matches = self._matcher(prepared).match("Matching families", request.first_query, usable, evidence.hits)
        links = evidence.links
        if not links:
            order = request.queries.content_order(request.settings.seed)
            aligner = request.block(prepared).aligner
            links = links_among(aligner, request.first_query, evidence.hits, order, request.monitor)
        return replace(evidence, matches=matches, links=links)

    def search_members(self, prepared: PreparedLibrary, evidence: MemberEvidence) -> MemberEvidence:
        """Return the evidence with a matcher. Cross-validation must rebuild profiles without the members it tests."""
        return replace(evidence, matcher=self._matcher(prepared))
