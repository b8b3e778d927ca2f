"""The tables of results for sequences, and the kinds of column that other tables share."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from sclassify_gui.data.annotation import Annotation, Regions, Status, Steps
from sclassify_gui.data.arrays import offsets, texts
from sclassify_gui.data.curves import CUTOFFS, Curves, Tradeoff
from sclassify_gui.data.evidence import Search
from sclassify_gui.data.hits import evalue_text
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table, file_name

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


def _nearest_columns(result: Result, queries: np.ndarray | slice) -> tuple[Column, Column]:
    """Return the columns for the known family with each query's best hit, and for that hit's e-value."""
    annotation = result.annotation
    names = annotation.names_of(annotation.nearest[queries])
    significances = annotation.nearest_significances
    return (
        Column("nearest_family", names, "The known family with the best single hit, below the cutoff or not."),
        evalue_column("nearest_evalue", significances[queries], "The e-value of that hit."),
    )


def _partial_regions(result: Result) -> np.ndarray:
    """Return each query's regions as text, such as "kinase 1-250; SH2 270-350". One that spans it all is left out."""
    annotation = result.annotation
    lengths = result.queries.lengths
    found = annotation.regions
    found = found.where(found.ends - found.starts < lengths[found.queries])
    columns = (found.queries, found.starts, found.ends, found.families)
    listed = np.full(len(lengths), "", object)
    for query, start, end, family in zip(*(column.tolist() for column in columns), strict=True):
        separator = "; " if listed[query] else ""
        listed[query] += f"{separator}{annotation.families[family]} {start + 1}-{end}"
    return listed


def _notes(result: Result) -> np.ndarray:
    """Return each query's note from reading it, with a remark if it is mostly masked, a fragment or excluded."""
    annotation = result.annotation
    found = annotation.regions
    in_own_family = found.families == annotation.family_of[found.queries]
    # A query that also has a complete region is no fragment.
    fragments = np.setdiff1d(found.queries[found.fragment & in_own_family], found.queries[~found.fragment])
    notes = result.queries.notes.copy()
    for chosen, remark in ((annotation.mostly_masked, MASKED_NOTE), (fragments, FRAGMENT_NOTE)):
        notes[chosen] = [f"{note} {remark}".lstrip() for note in notes[chosen]]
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
        Column("regions", _partial_regions(result), "Where only parts of the query are in known families."),
        Column("edited", annotation.edited, "What was done to it by hand."),
        Column("likeliest", annotation.names_of(annotation.likeliest), "The known family that it just missed."),
        confidence_column(
            annotation.likeliest_confidences, "likeliest_confidence", "The probability that it belongs there."
        ),
        *_nearest_columns(result, slice(None)),
        Column("length", queries.lengths, "Residues."),
        Column("description", queries.descriptions, "The rest of the header."),
        Column("file", queries.files, "Where the query came from.", brief=file_name),
        Column("line", queries.lines, "Its line in that file."),
    )
    return Table("assignments", columns)


def regions(result: Result, only: int | None = None) -> Table:
    """Return a row for each region that is in a known family, of all the queries or of `only` one.

    A known query that was not cut, or was moved by hand, is one region from end to end.
    """
    annotation = result.annotation
    queries = result.queries
    uncut = np.setdiff1d(np.flatnonzero(annotation.status == Status.known), annotation.regions.queries)
    whole = Regions(
        queries=uncut,
        starts=np.zeros_like(uncut),
        ends=queries.lengths[uncut],
        families=annotation.family_of[uncut],
        scores=annotation.scores[uncut],
        confidences=annotation.confidences[uncut],
        fragment=np.zeros(len(uncut), bool),
    )
    found = Regions(*map(np.concatenate, zip(annotation.regions, whole, strict=True)))
    found = found.where(np.argsort(found.queries, kind="stable") if only is None else found.queries == only)
    columns = (
        Column("query", queries.names[found.queries], "Its id. The second record with one id is id#2."),
        Column("start", found.starts + 1, "Counted from 1."),
        Column("end", found.ends, "The last residue."),
        Column("family", annotation.families[found.families], "A known family."),
        score_column(found.scores, help_="-log10 E of its best hit, to a member or to the profile."),
        confidence_column(found.confidences),
        Column("note", texts(["", FRAGMENT_NOTE])[found.fragment.astype(int)], "What is unusual about it."),
    )
    return Table("regions", columns)


def merges(result: Result, only: np.ndarray | slice = slice(None)) -> Table:
    """Return a row for each merge step, or for `only` some. They are chosen from 0, and shown from 1."""
    annotation = result.annotation
    steps = Steps(*(column[only] for column in annotation.steps))
    numbers = np.arange(1, len(annotation.steps.joined) + 1)[only]
    groups = np.concatenate([result.queries.names, annotation.families[: annotation.known_families]])
    return merge_table(steps, groups, annotation.labels, numbers)


def merge_table(steps: Steps, groups: np.ndarray, labels: np.ndarray, numbers: np.ndarray) -> Table:
    """Return a row for each step, given each group's name, each query's family name and each step's number."""
    columns = (
        Column("step", numbers, "The order of the merges."),
        Column("joined", groups[steps.joined], "A query, with the group that it leads."),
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
    among_queries = steps.into < len(annotation.family_of)
    joined_family = annotation.family_of[steps.joined[among_queries]]
    into_family = annotation.family_of[steps.into[among_queries]]
    # An edit may have put the two sides of a step in different families.
    family_of_step = np.where(joined_family == into_family, joined_family, NO_FAMILY)

    def lowest(values: np.ndarray) -> np.ndarray:
        by_family = np.full(len(annotation.families) + 1, math.nan)  # the last entry is for NO_FAMILY
        np.fmin.at(by_family, family_of_step, values[among_queries])
        return by_family[annotation.known_families : -1]

    return lowest(steps.scores), lowest(steps.confidences)


def new_families(result: Result) -> Table:
    """Return a row for each new family, with its weakest merge step, its nearest known family and its members."""
    annotation = result.annotation
    queries = result.queries
    in_order = queries.content_order(result.settings.seed)
    members = in_order[annotation.status[in_order] == Status.new]
    # Family by family, each led by the member with the best hit in the library.
    members = members[np.lexsort((-annotation.nearest_significances[members], annotation.family_of[members]))]
    sizes = np.bincount(annotation.family_of[members] - annotation.known_families, minlength=annotation.new_families)
    starts = offsets(sizes)

    def sum_by_family(values: np.ndarray) -> np.ndarray:
        return np.diff(offsets(values)[starts])

    score, confidence = _weakest_steps(annotation)
    edited = sum_by_family(annotation.edited[members] != "")
    lengths = sum_by_family(queries.lengths[members]) / sizes
    names = queries.names[members].tolist()
    listed = texts(" ".join(names[start:end]) for start, end in pairwise(starts.tolist()))
    columns = (
        Column("family", annotation.families[annotation.known_families :], "Numbered by size, largest first."),
        Column("size", sizes, "Members."),
        score_column(score, "weakest_step", "The lowest score among the family's merge steps."),
        confidence_column(confidence, help_="The lowest among the family's merge steps."),
        Column("mean_length", lengths, "Residues.", "{:.0f}".format),
        *_nearest_columns(result, members[starts[:-1]]),
        Column("edited", np.where(edited, edited, math.nan), "Members that were edited by hand.", "{:.0f}".format),
        Column("members", listed, "Their ids."),
    )
    return Table("new_families", columns)


def _column_names(files: list[str], taken: tuple[str, ...]) -> list[str]:
    """Return a heading for each file: its name, or "file" and its path where the name is ambiguous or taken."""
    names = list(map(file_name, files))
    return [
        name if names.count(name) == 1 and name not in taken else f"file {path}"
        for name, path in zip(names, files, strict=True)
    ]


def families_by_file(result: Result) -> Table:
    """Return how many queries of each file are in each family, for comparing genomes."""
    annotation = result.annotation
    queries = result.queries
    # A file's queries come in runs, so a path is looked up once for each run and not for each query.
    run_starts = np.flatnonzero(np.append(True, queries.files[1:] != queries.files[:-1]))
    run_lengths = np.diff(run_starts, append=len(queries))
    run_files = queries.files[run_starts]
    file_numbers = {file: index for index, file in enumerate(dict.fromkeys(run_files))}
    file_of = np.repeat([file_numbers[file] for file in run_files], run_lengths)
    used = np.flatnonzero(annotation.sizes)
    assigned = annotation.family_of != NO_FAMILY
    counts = np.zeros((len(used), len(file_numbers)), np.int32)
    np.add.at(counts, (np.searchsorted(used, annotation.family_of[assigned]), file_of[assigned]), 1)
    fixed = (
        Column("family", annotation.families[used], "Each family that has queries."),
        Column("status", texts(["new", "known"])[(used < annotation.known_families).astype(int)], "Known or new."),
        Column("queries", annotation.sizes[used], "From all files."),
        Column("files", np.count_nonzero(counts, axis=1), "Query files with a member."),
    )
    paths = list(file_numbers)
    names = _column_names(paths, tuple(column.name for column in fixed))
    per_file = (Column(name, values, help=path) for name, values, path in zip(names, counts.T, paths, strict=True))
    return Table("families_by_file", (*fixed, *per_file))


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
