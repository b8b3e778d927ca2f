"""Each query's likeliest relatives in a library of structures, measured by every component of the consensus."""

from dataclasses import replace
from typing import NamedTuple

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.structure.chain import Chains
from sclassify_gui.data.arrays import Bytes, within
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.library import Library
from sclassify_gui.data.structures import Structures
from sclassify_gui.io.prepared import Part, PreparedLibrary
from sclassify_gui.scorers.base import Builders, MemberEvidence, Scorer, SearchRequest
from sclassify_gui.scorers.components.neighbourhoods import Neighbourhoods
from sclassify_gui.scorers.components.scanners import AminoAnd3DiScanner, FamilyModels
from sclassify_gui.scorers.components.search import StructureSearch


class FamilyHmms(NamedTuple):
    """A profile HMM for each family, in HMMER's binary format."""

    content: Bytes


def _neighbourhoods_fit(found: Neighbourhoods, library: Library) -> bool:
    has_every_member = len(found.neighbours) == library.member_count and found.neighbours.shape == found.scores.shape
    return has_every_member and within(found.neighbours, 0, library.member_count)


HMMS = Part("family HMMs", FamilyHmms, lambda hmms, _: len(hmms.content))
NEIGHBOURHOODS = Part("neighbourhoods", Neighbourhoods, _neighbourhoods_fit)


class StructureScorer(Scorer):
    """Shortlists members by sequence and by 3Di letters, and then compares structures in full."""

    def __init__(self, request: SearchRequest) -> None:
        super().__init__(request)
        self._made: StructureSearch | None = None

    def applies(self, rule: Rule) -> bool:
        """Tell whether the job is for the consensus."""
        return rule == "consensus"

    def indexes(self) -> Builders:
        """Return the families' HMMs, and each member's nearest neighbours."""
        monitor = self.request.monitor

        def hmms(library: Library) -> FamilyHmms:
            return FamilyHmms(FamilyModels(library, Chains.of(library.structures, monitor.stop)).build(monitor))

        def neighbourhoods(library: Library) -> Neighbourhoods:
            chains = Chains.of(library.structures, monitor.stop)
            scanner = AminoAnd3DiScanner(SequenceBlock.of(library.proteins, monitor), chains, library.structures.solved)
            return Neighbourhoods.of(library, scanner, monitor)

        return {HMMS: hmms, NEIGHBOURHOODS: neighbourhoods}

    def _search(self, prepared: PreparedLibrary) -> StructureSearch:
        if self._made is None:
            queries = self.request.structures or Structures.unsolved(self.request.queries)
            hmms = HMMS.of(prepared).content
            self._made = StructureSearch(prepared, queries, hmms, NEIGHBOURHOODS.of(prepared), self.request.monitor)
        return self._made

    def search(self, prepared: PreparedLibrary, evidence: Evidence) -> Evidence:
        """Return the evidence with the features of each query's shortlist."""
        return replace(evidence, candidate_features=self._search(prepared).of_queries())

    def search_members(self, prepared: PreparedLibrary, evidence: MemberEvidence) -> MemberEvidence:
        """Return the same for each tested member, with itself hidden, then its family, then its superfamily."""
        return replace(evidence, candidate_features=self._search(prepared).of_members(evidence.tested))
