"""The inspector's tables."""

import numpy as np

from sclassify_gui.align.pairwise import Alignment
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table
from sclassify_gui.report.explain.candidates import Candidates
from sclassify_gui.report.explain.family import FamilyReport
from sclassify_gui.report.explain.query import QueryReport
from sclassify_gui.report.tables import confidence_column, evalue_column, score_column


def candidates(result: Result, found: Candidates, heading: str = "candidate") -> Table:
    """Return a row for each candidate family. `heading` names the first column."""
    columns = (
        Column(heading, result.annotation.families[found.families], "A family with a hit at E = 10 or better."),
        confidence_column(
            found.probabilities, "probability", "On the query's own evidence, at even odds of being novel."
        ),
        score_column(found.scores),
        Column("pairs", found.pairs, "Pairs below the cutoff."),
        evalue_column("best_evalue", found.strongest, "Of the best single hit, below the cutoff or not."),
    )
    return Table("candidates", columns)


def hits(report: QueryReport) -> Table:
    """Return a row for each hit in a query's report, with the identity and coverage of its alignment."""
    alignments = report.alignments

    def share(name: str, values: list[float], help_: str) -> Column:
        return Column(name, np.array(values), help_, "{:.3f}".format, "{:.0%}".format)

    def aligned_length(alignment: Alignment, side: int) -> int:
        first, last = alignment.span(side)
        return last - first + 1

    spans = texts("{}..{}".format(*each.span(0)) for each in alignments)
    identities = [each.matches / max(len(each.columns), 1) for each in alignments]
    query_coverage = [aligned_length(each, 0) / len(report.sequence) for each in alignments]
    hit_coverage = [
        aligned_length(each, 1) / length for each, length in zip(alignments, report.proteins.lengths, strict=True)
    ]
    columns = (
        Column("hit", report.proteins.ids, "A library member or another query."),
        Column("along_query", spans, "Blue: in the query's family."),
        evalue_column("evalue", report.significances, "Hits as good as this that chance alone would give."),
        share("identity", identities, "Identical columns of the alignment."),
        share("coverage", query_coverage, "Share of the query that is aligned."),
        Column("family", report.families, "The hit's family."),
        share("hit_coverage", hit_coverage, "Share of the hit that is aligned."),
    )
    return Table("hits", columns)


def members(result: Result, report: FamilyReport) -> Table:
    """Return a row for each library member and query in a family. Only queries have a score and a confidence."""
    is_query = report.members >= result.first_query
    queries = np.maximum(report.members - result.first_query, 0)
    roles = texts(["library", "query"])[is_query.astype(int)]
    roles[report.representative] += ", representative"
    columns = (
        Column("member", report.proteins.ids, "Its id."),
        Column("role", roles, "The representative shares the most short words with the others."),
        Column("length", report.proteins.lengths, "Residues."),
        score_column(np.where(is_query, result.members.scores[queries], np.nan)),
        confidence_column(np.where(is_query, result.members.confidences[queries], np.nan)),
        Column("description", report.proteins.descriptions, "The rest of the header."),
    )
    return Table("members", columns)
