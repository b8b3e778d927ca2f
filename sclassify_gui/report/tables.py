"""The tables of results for sequences, and the kinds of column that other tables share."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

import numpy as np

from sclassify_gui.data.annotation import Annotation, Regions, Status, Steps
from sclassify_gui.data.arrays import offsets, texts
from sclassify_gui.data.curves import CUTOFFS, Curves, Tradeoff
from sclassify_gui.data.evidence import Search
from sclassify_gui.data.hits import evalue_text
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table, file_name
from sclassify_gui.report.explain.candidates import meaningful_significance
from sclassify_gui.report.genomes import Orthogroups
from sclassify_gui.report.naming import MOST_DESCRIPTIONS, suggested_name

MASKED_NOTE = "Mostly repeats or X, which the search ignores."
FRAGMENT_NOTE = "Fragment: much shorter than the members of its family."
CONFIDENCE_HELP = "The probability that it is right, in a batch like this. The published rule gives none."
SCORE_HELP = "Mean of -log10 E over the pairs below the cutoff. Higher is better."


def marked_provisional(table: Table) -> Table:
    """Return the table with a last column that marks every row provisional, since a table may be passed on alone."""
    mark = Column("provisional", np.full(len(table), "yes", object), "The library had not yet been tested.")
    return Table(table.name, (*table.columns, mark))


def score_column(values: np.ndarray, name: str = "score", help_: str = SCORE_HELP) -> Column:
    """Return a column of scores, which are in units of -log10 E."""
    return Column(name, values, help_, "{:.4f}".format, "{:.1f}".format)


def confidence_column(values: np.ndarray, name: str = "confidence", help_: str = CONFIDENCE_HELP) -> Column:
    """Return a column of probabilities."""
    return Column(name, values, help_, "{:.6f}".format, "{:.3f}".format)


def evalue_column(name: str, significances: np.ndarray, help_: str = "") -> Column:
    """Return a column that shows significances (-log10 E) as e-values. One that is not finite gets an empty cell."""
    logs = np.where(np.isfinite(significances), -significances.astype(np.float64), math.nan)
    return Column(name, logs, help_, lambda log: evalue_text(-log, 3), lambda log: evalue_text(-log, 0), log10=True)


def _nearest_columns(result: Result, queries: np.ndarray, tries: np.ndarray | int = 1) -> tuple[Column, Column]:
    """Return the columns for the known family with each query's best hit, and for that hit's e-value.

    They are empty where chance could give such a hit in so many tries, and where there were none.
    """
    annotation = result.annotation
    significances = annotation.nearest_significances[queries]
    is_shown = (significances >= meaningful_significance(tries)) & (tries > 0)
    names = annotation.names_of(np.where(is_shown, annotation.nearest[queries], NO_FAMILY))
    return (
        Column("nearest_family", names, "The known family with the best single hit, if that is beyond chance."),
        evalue_column("nearest_evalue", np.where(is_shown, significances, -np.inf), "The e-value of that hit."),
    )


def _all_regions(result: Result) -> Regions:
    """Return every stretch of a query that is in a family, by query and start.

    A query that was not cut, or was moved by hand, is one region from end to end.
    """
    annotation = result.annotation
    members = result.members
    has_no_region = annotation.segment_families != NO_FAMILY
    has_no_region[annotation.regions.queries] = False
    rows = np.flatnonzero(has_no_region)
    columns = (members.family_of[rows], members.scores[rows], members.confidences[rows], np.zeros(len(rows), bool))
    others = Regions(*members.segments.where(rows), *columns)
    found = Regions(*map(np.concatenate, zip(annotation.regions, others, strict=True)))
    return found.where(np.lexsort((found.starts, found.queries)))


def _partial_regions(result: Result) -> np.ndarray:
    """Return each query's regions as text, such as "kinase 1-250; SH2 270-350". One that spans it all is left out."""
    members = result.members
    pieces = len(result.queries) + np.flatnonzero(members.family_of[len(result.queries) :] != NO_FAMILY)
    pieces = pieces[np.argsort(members.segments.starts[pieces], kind="stable")]
    columns = (*members.segments.where(pieces), result.annotation.families[members.family_of[pieces]])
    listed = np.full(len(result.queries), "", object)
    for query, start, end, family in zip(*(column.tolist() for column in columns), strict=True):
        separator = "; " if listed[query] else ""
        listed[query] += f"{separator}{family} {start + 1}-{end}"
    return listed


def _notes(result: Result) -> np.ndarray:
    """Return each query's note from reading it, with remarks on masking, fragments, lone parts and exclusion."""
    annotation = result.annotation
    found = annotation.regions
    in_own_family = found.families == annotation.family_of[found.queries]
    # A query that also has a complete region is no fragment.
    fragments = np.setdiff1d(found.queries[found.fragment & in_own_family], found.queries[~found.fragment])
    notes = result.queries.notes.copy()
    for chosen, remark in ((annotation.mostly_masked, MASKED_NOTE), (fragments, FRAGMENT_NOTE)):
        notes[chosen] = [f"{note} {remark}".lstrip() for note in notes[chosen]]
    parts = annotation.parts
    is_alone = (parts.family_of == NO_FAMILY) & np.isin(parts.queries, found.queries)
    for query, start, end in zip(*(column.tolist() for column in parts.segments.where(is_alone)), strict=True):
        notes[query] = f"{notes[query]} Residues {start + 1}-{end} are in no family.".lstrip()
    notes[annotation.edited == "excluded"] = "Excluded by hand."
    return notes


def assignments(result: Result) -> Table:
    """Return a row for each query, in input order, with its status, family and confidence."""
    annotation = result.annotation
    queries = result.queries
    has_route = (annotation.status == Status.known) & ~np.isnan(annotation.scores)
    routes = texts(["", "direct", "indirect"])[has_route * (1 + annotation.indirect)]
    statuses = texts(status.name for status in Status)[annotation.status]
    status_help = "known: in a library family. new: in a family of two or more queries. unassigned: left alone."
    columns = (
        Column("query", queries.ids, "The first word of the header."),
        Column("status", statuses, status_help),
        Column("family", annotation.labels, "The family that the query ends in."),
        score_column(annotation.scores, help_=f"Of the step that put the query in its family. {SCORE_HELP}"),
        confidence_column(annotation.confidences),
        Column("note", _notes(result), "What was unusual about the record."),
        Column("route", routes, "direct: on its own evidence. indirect: only through other queries."),
        Column("regions", _partial_regions(result), "The families of its parts, if it was cut."),
        Column("edited", annotation.edited, "What was done to it by hand."),
        Column("likeliest", annotation.names_of(annotation.likeliest), "The known family that it just missed."),
        confidence_column(
            annotation.likeliest_confidences, "likeliest_confidence", "The probability that it belongs there."
        ),
        *_nearest_columns(result, np.arange(len(queries))),
        Column("length", queries.lengths, "Residues."),
        Column("description", queries.descriptions, "The rest of the header."),
        Column("file", queries.files, "Where the query came from.", brief=file_name),
        Column("line", queries.lines, "Its line in that file."),
        Column("orthogroup", Orthogroups.of(result).labels, "Its orthologue-like group, if there are several files."),
    )
    return Table("assignments", columns)


def regions(result: Result, only: int | None = None) -> Table:
    """Return a row for each region that is in a family, of all the queries or of `only` one."""
    annotation = result.annotation
    queries = result.queries
    found = _all_regions(result)
    found = found if only is None else found.where(found.queries == only)
    statuses = texts([Status.new.name, Status.known.name])[(found.families < annotation.known_families).astype(int)]
    columns = (
        Column("query", queries.names[found.queries], "Its id. The second record with one id is id#2."),
        Column("start", found.starts + 1, "Counted from 1."),
        Column("end", found.ends, "The last residue."),
        Column("family", annotation.families[found.families], "A known or a new family."),
        score_column(
            found.scores, help_="-log10 E of its best hit in a known family, or the score of its first merge."
        ),
        confidence_column(found.confidences),
        Column("note", texts(["", FRAGMENT_NOTE])[found.fragment.astype(int)], "What is unusual about it."),
        Column("status", statuses, "Whether the family is known or new."),
    )
    return Table("regions", columns)


def merges(result: Result, only: np.ndarray | slice = slice(None)) -> Table:
    """Return a row for each merge step, or for `only` some. They are chosen from 0, and shown from 1."""
    annotation = result.annotation
    steps = Steps(*(column[only] for column in annotation.steps))
    numbers = np.arange(1, len(annotation.steps.joined) + 1)[only]
    groups = np.concatenate([result.segment_names, annotation.families[: annotation.known_families]])
    return merge_table(steps, groups, annotation.names_of(annotation.segment_families), numbers)


def merge_table(steps: Steps, groups: np.ndarray, labels: np.ndarray, numbers: np.ndarray) -> Table:
    """Return a row for each step, given each group's name, each segment's family name and each step's number."""
    columns = (
        Column("step", numbers, "The order of the merges."),
        Column("joined", groups[steps.joined], "A query or a part of one, with the group that it leads."),
        Column("into", groups[steps.into], "A known family, or the query that leads another group."),
        score_column(steps.scores),
        Column("pairs", steps.pairs, "Pairs between the two groups with an e-value below the cutoff."),
        Column("size", steps.sizes, "Proteins in the group after the step, library members included."),
        confidence_column(steps.confidences),
        Column("joined_size", steps.joined_sizes, "Queries that moved in this step."),
        Column("family", labels[steps.joined], "The family that they end in."),
    )
    return Table("merges", columns)


def _weakest_steps(annotation: Annotation) -> tuple[np.ndarray, np.ndarray]:
    """Return the lowest score and the lowest confidence among the merge steps within each new family, or NaN."""
    steps = annotation.steps
    among_queries = steps.into < annotation.segment_count
    joined_family = annotation.segment_families[steps.joined[among_queries]]
    into_family = annotation.segment_families[steps.into[among_queries]]
    # An edit may have put the two sides of a step in different families.
    family_of_step = np.where(joined_family == into_family, joined_family, NO_FAMILY)

    def lowest(values: np.ndarray) -> np.ndarray:
        by_family = np.full(len(annotation.families) + 1, math.nan)  # the last entry is for NO_FAMILY
        np.fmin.at(by_family, family_of_step, values[among_queries])
        return by_family[annotation.known_families : -1]

    return lowest(steps.scores), lowest(steps.confidences)


def _suggested_name(described: list[tuple[str, int]], has_whole_members: bool) -> str:
    """Return a name for a new family. The description of a query is not that of a part of it, so that is said.

    Each member comes as its description and the label of its sequence, so that an identical record has no second vote.
    """
    name = suggested_name(tuple(description for description, _ in islice(dict.fromkeys(described), MOST_DESCRIPTIONS)))
    return name if has_whole_members or not name else f"domain of {name}"


def new_families(result: Result) -> Table:
    """Return a row for each new family, with a suggested name, its weakest merge step and its members."""
    annotation = result.annotation
    queries = result.queries
    family_of = annotation.segment_families
    _, members = annotation.parts.segments.of_proteins(queries.content_order(result.settings.seed))
    members = np.append(queries.content_order(result.settings.seed), len(queries) + members)
    members = members[family_of[members] >= annotation.known_families]
    # Family by family, each led by the whole query with the best hit in the library.
    nearness = np.append(annotation.nearest_significances, np.full(len(annotation.parts.queries), -np.inf))
    members = members[np.lexsort((-nearness[members], family_of[members]))]
    owners = annotation.segment_queries[members]
    sizes = annotation.sizes[annotation.known_families :]
    starts = offsets(sizes)
    ranges = list(pairwise(starts.tolist()))

    def sum_by_family(values: np.ndarray) -> np.ndarray:
        return np.diff(offsets(values)[starts])

    score, confidence = _weakest_steps(annotation)
    edited = sum_by_family(result.members.edited[members] != "")
    lengths = sum_by_family(result.members.segments.lengths[members]) / sizes
    wholes = sum_by_family(members < len(queries))
    names = result.segment_names[members].tolist()
    described = list(zip(queries.descriptions[owners].tolist(), queries.sequence_keys[owners].tolist(), strict=True))
    suggested = texts(
        _suggested_name(described[start : start + whole if whole else end], whole > 0)
        for (start, end), whole in zip(ranges, wholes.tolist(), strict=True)
    )
    columns = (
        Column(
            "family", annotation.families[annotation.known_families :], "Numbered by distinct sequences, most first."
        ),
        Column("size", sizes, "Members."),
        score_column(score, "weakest_step", "The lowest score among the family's merge steps."),
        confidence_column(confidence, help_="The lowest among the family's merge steps."),
        Column("mean_length", lengths, "Residues.", "{:.0f}".format),
        *_nearest_columns(result, owners[starts[:-1]], wholes),
        Column("edited", np.where(edited, edited, math.nan), "Members that were edited by hand.", "{:.0f}".format),
        Column(
            "members", texts(" ".join(names[start:end]) for start, end in ranges), "Their ids. A part is id/start-end."
        ),
        Column("suggested_name", suggested, "What the members' descriptions have in common."),
    )
    return Table("new_families", columns)


def families(library: Library) -> Table:
    """Return a row for each of the library's families, with its size and any description."""
    columns = [Column("family", library.families), Column("size", library.sizes, "Members.")]
    if library.descriptions is not None:
        columns.append(Column("description", library.descriptions, "What the library says of it."))
    return Table("families", tuple(columns))


def _joined_column(name: str, values: Iterable[np.ndarray], form: str = "{:.4f}") -> Column:
    """Return a column of these arrays of numbers, one after another."""
    return Column(name, np.concatenate([[], *values]), format=form.format)


def tradeoffs(found: Sequence[tuple[str, Tradeoff]]) -> Table:
    """Return a row for each point of these trade-offs, each of which comes with the name of its method."""
    columns = (
        Column("method", texts(method for method, each in found for _ in each.cutoffs)),
        Column("rule", texts(each.rule for _, each in found for _ in each.cutoffs)),
        _joined_column("cutoff", (each.cutoffs for _, each in found), "{:g}"),
        _joined_column("accuracy", (each.accuracy for _, each in found)),
        _joined_column("misclassification", (each.misclassification for _, each in found)),
        _joined_column("min_confidence", (each.confidences for _, each in found), "{:.8g}"),
    )
    return Table("tradeoff", columns)


def curves(drawn: Sequence[Curves]) -> Table:
    """Return a row for each set of curves and each of CUTOFFS, with the rates and their standard errors."""
    errors = ("accuracy_error", "misclassification_error")
    rebuilt = dict.fromkeys(name for each in drawn for name in each.rebuilt)
    missing = np.full(len(CUTOFFS), math.nan)
    columns = (
        *tradeoffs([(each.method, each.tradeoff()) for each in drawn]).columns,
        *(_joined_column(name, (getattr(each, name) for each in drawn)) for name in errors),
        *(_joined_column(name, (each.rebuilt.get(name, missing) for each in drawn)) for name in rebuilt),
    )
    return Table("curves", columns)


def hits(search: Search, queries: slice = np.s_[:]) -> Table:
    """Return a row for each hit of these queries. They are in input order, each with its best hit first."""
    rows = np.arange(len(search.queries))[queries]
    pairs = search.hits.take(rows).pairs(first=queries.start or 0)
    pairs = pairs.where(np.lexsort((pairs.targets, -pairs.significances, pairs.rows)))
    columns = (
        Column("query", search.queries.names[pairs.rows]),
        Column("target", search.library.names[pairs.targets]),
        evalue_column("evalue", pairs.significances),
        Column("bits", pairs.bits, format="{:.1f}".format),
    )
    return Table("hits", columns)
