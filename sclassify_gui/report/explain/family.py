"""What a family is like."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Result
from sclassify_gui.report.explain.candidates import Candidates, candidates, meaningful_significance
from sclassify_gui.report.explain.proteins import members_of, representative, take_proteins
from sclassify_gui.runtime.problems import counted


@dataclass(frozen=True, eq=False)
class FamilyReport:
    """One family's proteins and nearest known families, as the inspector shows them."""

    family: int
    members: np.ndarray  # library members and queries, numbered together
    proteins: Proteins
    representative: int  # an index into `members`
    nearest: Candidates  # the other known families that its queries clearly hit
    summary: str


def explain_family(result: Result, family: int) -> FamilyReport:
    """Return the report on a known or new family."""
    members = members_of(result, family)
    regions = result.annotation.regions
    queries = np.union1d(
        np.flatnonzero(result.annotation.family_of == family), regions.queries[regions.families == family]
    )
    proteins = take_proteins(result, members)
    nearest = candidates(result, queries, library_only=True)
    is_shown = (nearest.families != family) & (nearest.strongest >= meaningful_significance(len(queries)))
    chosen = representative(proteins)
    lengths = proteins.lengths
    query_count = counted(len(queries), "query", "queries")
    if parts := int(np.count_nonzero(result.annotation.parts.family_of == family)):
        part_count = counted(parts, "part of a query", "parts of queries")
        query_count = f"{query_count} and {part_count}" if len(queries) else part_count
    if family < result.annotation.known_families:
        member_count = counted(int(np.count_nonzero(result.library.family_of == family)), "member")
        made_of = f"Known family: {member_count} and {query_count}"
    else:
        made_of = f"New family of {query_count}"
    summary = (
        f"{made_of}. Lengths {lengths.min():,} to {lengths.max():,}, median {np.median(lengths):,.0f}. "
        f"Representative: {proteins.ids[chosen]}."
    )
    return FamilyReport(family, members, proteins, chosen, nearest.where(is_shown), summary)
