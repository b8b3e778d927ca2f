"""What a family is like."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Result
from sclassify_gui.report.explain.candidates import Candidates, candidates
from sclassify_gui.report.explain.proteins import gathered, members_of, representative
from sclassify_gui.runtime.problems import counted


@dataclass(frozen=True, eq=False)
class FamilyReport:
    family: int
    members: np.ndarray
    proteins: Proteins
    representative: int  # among the members
    nearest: Candidates  # the other known families
    summary: str


def explain_family(result: Result, family: int) -> FamilyReport:
    members, queries = members_of(result, family), result.annotation.members(family)
    proteins, nearest = gathered(result, members), candidates(result, queries, library_only=True)
    chosen, lengths = representative(proteins), proteins.lengths
    asked, known = (
        counted(len(queries), "query", "queries"),
        counted(int(np.count_nonzero(result.library.family_of == family)), "member"),
    )
    made_of = (
        f"Known family: {known} and {asked}" if family < result.annotation.known_families else f"New family of {asked}"
    )
    summary = (
        f"{made_of}. Lengths {lengths.min():,} to {lengths.max():,}, median {np.median(lengths):,.0f}. "
        f"Representative: {proteins.ids[chosen]}."
    )
    return FamilyReport(family, members, proteins, chosen, nearest.where(nearest.families != family), summary)
