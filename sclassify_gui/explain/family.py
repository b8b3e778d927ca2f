"""What a family is like."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.explain.candidates import Candidates, candidates
from sclassify_gui.explain.proteins import gathered, members_of, representative
from sclassify_gui.job import Analysis
from sclassify_gui.model.problems import counted
from sclassify_gui.model.proteins import Proteins


@dataclass(frozen=True, eq=False)
class FamilyReport:
    family: int
    members: np.ndarray
    proteins: Proteins
    representative: int  # among the members
    nearest: Candidates  # the other known families
    summary: str


def explain_family(analysis: Analysis, family: int) -> FamilyReport:
    members, queries = members_of(analysis, family), analysis.result.members(family)
    proteins, nearest = gathered(analysis, members), candidates(analysis, queries, library_only=True)
    chosen, lengths = representative(proteins), proteins.lengths
    asked, known = counted(len(queries), "query", "queries"), counted(len(members) - len(queries), "member")
    made_of = (
        f"Known family: {known} and {asked}" if family < analysis.result.known_families else f"New family of {asked}"
    )
    summary = (
        f"{made_of}. Lengths {lengths.min():,} to {lengths.max():,}, median {np.median(lengths):,.0f}. "
        f"Representative: {proteins.ids[chosen]}."
    )
    return FamilyReport(family, members, proteins, chosen, nearest.where(nearest.families != family), summary)
