"""What every scorer is given, and what it must provide. docs/code.md shows how to add one."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.align.block import EncodedSequences, SequenceBlock
from sclassify_gui.align.copies import find_copies
from sclassify_gui.align.known_pairs import SelfSearch
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.evidence import Evidence, Searches
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.data.settings import Settings
from sclassify_gui.data.structures import Structures
from sclassify_gui.io.prepared import Part, PreparedLibrary
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import Problem
from sclassify_gui.scorers.executor import Executor
from sclassify_gui.scorers.matching.matcher import Matcher

ENCODED = Part(
    "encoded", EncodedSequences, lambda encoded, library: np.array_equal(encoded.lengths, library.proteins.lengths)
)

Builders = dict[Part[Any], Callable[[PreparedLibrary], object]]


def copies_under(settings: Settings, queries: Proteins, monitor: Monitor) -> Copies:
    """Return the copies that a job sets aside. Only the calibrated rule does, since the published one counts them."""
    if settings.rule_in_use != "calibrated":
        return Copies.none(len(queries))
    return find_copies(queries.residues, queries.lengths, queries.content_order(), settings.method != "single", monitor)


class EarlierJob(NamedTuple):
    """What an earlier job found. A scorer may reuse whatever still holds."""

    library: Library
    queries: Proteins
    evidence: Evidence
    self_search: SelfSearch | None


@dataclass(frozen=True, eq=False)
class SearchRequest:
    """The inputs of one job."""

    library: Library
    queries: Proteins
    settings: Settings
    monitor: Monitor
    executor: Executor
    structures: Structures | None = None  # the same queries, if they were read as structures
    earlier: EarlierJob | None = None
    may_test_library: bool = True  # if not, and the method is `single`, only hits in the library are needed
    _blocks: list[SequenceBlock] = field(default_factory=list, init=False, repr=False)

    @property
    def first_query(self) -> int:
        """The number of the first query, when members and queries are numbered together."""
        return self.library.member_count

    @cached_property
    def copies(self) -> Copies:
        """The queries that stand for others in the search."""
        return copies_under(self.settings, self.queries, self.monitor)

    @cached_property
    def compared(self) -> np.ndarray:
        """The queries that are compared with each other, unless the method is `single`."""
        return np.flatnonzero(self.copies.is_representative & (self.queries.lengths > 0))

    @property
    def batch_space(self) -> int:
        """The number of proteins that the e-values between queries are worked out for."""
        return self.first_query + len(self.compared)

    @cached_property
    def searches(self) -> Searches:
        """The kinds of pair that the job needs, and which of them have the prefilter."""
        lengths = self.queries.lengths[self.compared]
        return Searches.chosen(self.settings.search, self.library, lengths, self.settings.method != "single")

    def block(self, prepared: PreparedLibrary) -> SequenceBlock:
        """Return the members and then the queries, as the kernels read them. It is made once for all the scorers."""
        if not self._blocks:
            self.monitor.report("Getting ready", 0)
            queries = EncodedSequences.of(self.queries, self.monitor.quiet())
            self._blocks.append(
                SequenceBlock(EncodedSequences.join([ENCODED.of(prepared), queries]), self.monitor.stop)
            )
        return self._blocks[0]


@dataclass(frozen=True, eq=False)
class MemberEvidence:
    """What the scorers found out about the library's own members, for cross-validation."""

    tested: np.ndarray  # the members that stand in for queries, in content order
    hits: Hits  # a row for each member, filled for the tested ones
    one_way_hits: Hits | None = None  # for `single`, where an imported table has each member's own lines
    self_search: SelfSearch | None = None  # the search that the hits came from
    is_exhaustive: bool = False  # that search kept every pair on its own, so a later one can build on it
    matcher: Matcher | None = None
    candidate_features: np.ndarray | None = None  # of structures
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()


class Scorer:
    """One kind of comparison. A job runs those that apply in the order of SCORERS, and each adds to the evidence."""

    def __init__(self, request: SearchRequest) -> None:
        self.request = request

    def applies(self, rule: Rule) -> bool:
        """Tell whether this job needs the scorer under this rule."""
        raise NotImplementedError

    def indexes(self) -> Builders:
        """Return the parts that the scorer needs in a prepared library, each with the function that builds it."""
        return {}

    def search(self, prepared: PreparedLibrary, evidence: Evidence) -> Evidence:
        """Return the evidence with what this scorer finds out about the queries."""
        raise NotImplementedError

    def can_test_library(self) -> bool:
        """Tell whether `search_members` has anything to go on."""
        return self.request.library.member_count > 1

    def search_members(self, prepared: PreparedLibrary, evidence: MemberEvidence) -> MemberEvidence:
        """Return the evidence with what this scorer finds out about the tested members."""
        return evidence
