"""An annotation together with the proteins that it is about. This is all that tables, views and exports see."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.consensus import Answers, ConsensusDetails
from sclassify_gui.data.curves import Curves, Tradeoff
from sclassify_gui.data.edits import Edits
from sclassify_gui.data.evidence import Searches
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.data.members import Members
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.data.settings import RequestedThresholds, Settings, Thresholds
from sclassify_gui.data.structures import Structures
from sclassify_gui.runtime.problems import Problem

NETWORK_CUTOFF = 1e-3


class DoubtfulCounts(NamedTuple):
    """How many of a batch's assignments may be wrong for reasons that the curves cannot see."""

    assigned: int = 0
    by_chance: float = 0.0  # the expected number
    chained: int = 0  # in a known family only through other queries

    @property
    def share(self) -> float:
        """The doubtful assignments, as a share of all."""
        return (self.by_chance + self.chained) / max(self.assigned, 1)


@dataclass(frozen=True, eq=False)
class Summary:
    """The thresholds that gave an annotation, and how well the classifier does at them."""

    thresholds: Thresholds
    doubt: DoubtfulCounts = field(default_factory=DoubtfulCounts)
    novel_share: float | None = None  # of the queries, as the confidences take it to be
    curves: dict[Rule, Curves] = field(default_factory=dict)
    tradeoffs: tuple[Tradeoff, ...] = ()
    consensus: ConsensusDetails | None = None

    def with_curves(self, drawn: Sequence[tuple[Curves, Tradeoff]]) -> "Summary":
        """Return the summary with each rule's curves and trade-off."""
        curves = {each.rule: each for each, _ in drawn}
        return replace(self, curves=curves, tradeoffs=tuple(tradeoff for _, tradeoff in drawn))


@dataclass(frozen=True, eq=False)
class Result:
    """Library members and queries are numbered straight through, as the targets of hits are.

    The numbers go on through the pieces of queries: number `first_query` + m is row m of `members`.
    """

    library: Library
    queries: Proteins
    settings: Settings
    edits: Edits
    annotation: Annotation  # with the edits applied
    summary: Summary
    # The support for the annotation, which the inspector and the network show.
    hits: Hits
    probabilities: FamilyProbabilities | None
    orthologues: np.ndarray | None  # per query, a label; only if the queries of several files were compared
    searches: Searches
    hit_sources: tuple[Source, ...]  # of an imported table
    query_structures: Structures | None
    problems: tuple[Problem, ...]
    notices: tuple[str, ...]  # sentences about a project that was opened

    @property
    def first_query(self) -> int:
        """The number of the first query, when members and queries are numbered together."""
        return self.library.member_count

    @property
    def family_of_everyone(self) -> np.ndarray:
        """The family of each member, and then of each query."""
        return np.concatenate([self.library.family_of, self.annotation.family_of])

    @cached_property
    def members(self) -> Members:
        """The queries and their pieces, as members of families."""
        return Members.of(self.annotation, self.queries)

    @property
    def family_of_members(self) -> np.ndarray:
        """The family of each library member, and then of each of `members`."""
        return np.concatenate([self.library.family_of, self.members.family_of])

    @cached_property
    def segment_names(self) -> np.ndarray:
        """The name of each of the annotation's segments."""
        return np.append(self.queries.names, self.queries.names_of(self.annotation.parts.segments))

    def segments_of(self, numbers: np.ndarray) -> np.ndarray:
        """Return the annotation's segment for each of these numbers, or -1 for a library member."""
        return np.append(self.members.numbers, -1)[np.maximum(numbers - self.first_query, -1)]

    @property
    def sources(self) -> tuple[Source, ...]:
        """Every input file."""
        return (*self.library.proteins.sources, *self.queries.sources, *self.hit_sources)

    @property
    def rule(self) -> Rule:
        """The rule that decided."""
        return self.settings.rule_in_use

    @property
    def is_provisional(self) -> bool:
        """Whether the library had yet to be tested, so that the results may still change."""
        return self.annotation.is_provisional

    @property
    def requested(self) -> RequestedThresholds:
        """The thresholds as the user asked for them."""
        return self.settings.requested

    @property
    def thresholds(self) -> Thresholds:
        """The thresholds as they were used."""
        return self.summary.thresholds

    @property
    def cutoff(self) -> float:
        """The e-value cutoff that was used."""
        return self.thresholds.cutoff

    @property
    def min_confidence(self) -> float | None:
        """The least confidence that was accepted. Only the calibrated rule has one."""
        return self.thresholds.confidence

    @property
    def reason(self) -> str:
        """Why the automatic thresholds are what they are."""
        return self.thresholds.reason

    @property
    def novel_share(self) -> float | None:
        """The share of the queries that the confidences take to be of no known family."""
        return self.summary.novel_share

    @property
    def curves(self) -> Curves | None:
        """The library's curves under the rule that decided, if they were drawn."""
        return self.summary.curves.get(self.rule)

    @property
    def network_cutoff(self) -> float:
        """The cutoff for drawing networks. The calibrated rule's automatic one lets every chance pair through."""
        is_loose = self.rule == "calibrated" and self.requested.cutoff is None
        return min(self.cutoff, NETWORK_CUTOFF) if is_loose else self.cutoff

    @property
    def consensus(self) -> ConsensusDetails:
        """How the consensus decided. Only a result for structures has this."""
        assert self.summary.consensus is not None
        return self.summary.consensus

    @property
    def answers(self) -> Answers:
        """The answers of the consensus's chosen decider."""
        return self.consensus.decisions.answers(self.thresholds.decider)
