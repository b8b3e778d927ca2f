"""The result tables."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from sclassify_gui.data.annotation import Regions, Status, Steps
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
    """Return the table with a last column that says so in every row, since a table may be passed on by itself."""
    mark = Column("provisional", np.full(len(table), "yes", object), "The library had not yet been tested.")
    return Table(table.name, (*table.columns, mark))


def score_column(values: np.ndarray, name: str = "score", help_: str = SCORE_HELP) -> Column:
    return Column(name, values, help_, "{:.4f}".format, "{:.1f}".format)


def confidence_column(values: np.ndarray, name: str = "confidence", help_: str = CONFIDENCE_HELP) -> Column:
    return Column(name, values, help_, "{:.6f}".format, "{:.3f}".format)


def evalue_column(name: str, significances: np.ndarray, help_: str = "") -> Column:
    logs = np.where(np.isfinite(significances), -significances.astype(np.float64), math.nan)
    return Column(name, logs, help_, lambda log: evalue_text(-log, 3), lambda log: evalue_text(-log, 0), log10=True)


def _nearest(result: Result, queries: np.ndarray | slice) -> tuple[Column, Column]:
    annotation = result.annotation
    names = annotation.names_of(annotation.nearest[queries])
    significances = annotation.nearest_significances
    return (
        Column("nearest_family", names, "The known family with the best single hit, below the cutoff or not."),
        evalue_column("nearest_evalue", significances[queries], "The e-value of that hit."),
    )


def _domains(result: Result) -> np.ndarray:
    annotation, lengths = result.annotation, result.queries.lengths
    found, listed = annotation.regions, np.full(len(lengths), "", object)
    found = found.where(found.ends - found.starts < lengths[found.queries])
    for query, start, end, family in zip(*(column.tolist() for column in found[:4]), strict=True):
        listed[query] += f"{listed[query] and '; '}{annotation.families[family]} {start + 1}-{end}"
    return listed


def assignments(result: Result) -> Table:
    annotation, queries = result.annotation, result.queries
    notes, found = queries.notes.copy(), annotation.regions
    fragments = found.queries[found.fragment & (found.families == annotation.family_of[found.queries])]
    fragments = np.setdiff1d(fragments, found.queries[~found.fragment])
    for chosen, remark in ((annotation.mostly_masked, MASKED_NOTE), (fragments, FRAGMENT_NOTE)):
        notes[chosen] = [f"{note} {remark}".lstrip() for note in notes[chosen]]
    routes = texts(["", "direct", "indirect"])[
        (annotation.status == Status.known) * ~np.isnan(annotation.scores) * (1 + annotation.indirect)
    ]
    notes[annotation.edited == "excluded"] = "Excluded by hand."
    statuses = texts(status.name for status in Status)[annotation.status]
    status_help = "known: in a library family. new: in a family of two or more queries. unassigned: left alone."
    columns = (
        Column("query", queries.ids, "The first word of the header."),
        Column("status", statuses, status_help),
        Column("family", annotation.labels, "The family that the query ends in."),
        score_column(annotation.scores, help_=f"Of the step that put the query in its family. {SCORE_HELP}"),
        confidence_column(annotation.confidences),
        Column("note", notes, "What was unusual about the record."),
        Column("route", routes, "direct: on its own evidence. indirect: only through other queries."),
        Column("regions", _domains(result), "Where only parts of the query are in known families."),
        Column("edited", annotation.edited, "What was done to it by hand."),
        Column(
            "likeliest",
            np.append(annotation.families, "")[annotation.likeliest],
            "The known family that it just missed.",
        ),
        confidence_column(
            annotation.likeliest_confidences, "likeliest_confidence", "The probability that it belongs there."
        ),
        *_nearest(result, slice(None)),
        Column("length", queries.lengths, "Residues."),
        Column("description", queries.descriptions, "The rest of the header."),
        Column("file", queries.files, "Where the query came from.", brief=file_name),
        Column("line", queries.lines, "Its line in that file."),
    )
    return Table("assignments", columns)


def regions(result: Result, only: int | None = None) -> Table:
    """A known query that was not cut, or was moved by hand, is one region from end to end."""
    annotation, queries = result.annotation, result.queries
    rest = np.setdiff1d(np.flatnonzero(annotation.status == Status.known), annotation.regions.queries)
    whole = (
        rest,
        0 * rest,
        queries.lengths[rest],
        annotation.family_of[rest],
        annotation.scores[rest],
        annotation.confidences[rest],
        rest < 0,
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
    annotation, steps = result.annotation, Steps(*(column[only] for column in result.annotation.steps))
    groups = np.concatenate([result.queries.names, annotation.families[: annotation.known_families]])
    return merge_table(steps, groups, annotation.labels, np.arange(1, len(annotation.steps.joined) + 1)[only])


def merge_table(steps: Steps, groups: np.ndarray, labels: np.ndarray, numbers: np.ndarray) -> Table:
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


def new_families(result: Result) -> Table:
    annotation, queries = result.annotation, result.queries
    in_order = queries.content_order(result.settings.seed)
    members = in_order[annotation.status[in_order] == Status.new]
    members = members[np.lexsort((-annotation.nearest_significances[members], annotation.family_of[members]))]
    sizes = np.bincount(annotation.family_of[members] - annotation.known_families, minlength=annotation.new_families)
    starts, names = offsets(sizes), queries.names[members].tolist()
    weakest, inside = np.full((2, len(annotation.families) + 1), math.nan), annotation.steps.into < len(queries)
    ends = annotation.family_of[annotation.steps.joined[inside]], annotation.family_of[annotation.steps.into[inside]]
    for least, values in zip(weakest, (annotation.steps.scores, annotation.steps.confidences), strict=True):
        np.fmin.at(least, np.where(ends[0] == ends[1], ends[0], NO_FAMILY), values[inside])
    score, confidence = weakest[:, annotation.known_families : -1]
    edited = np.diff(offsets(annotation.edited[members] != "")[starts])
    lengths = np.diff(offsets(queries.lengths[members])[starts]) / sizes
    listed = texts(
        " ".join(names[start : start + size]) for start, size in zip(starts.tolist(), sizes.tolist(), strict=False)
    )
    columns = (
        Column("family", annotation.families[annotation.known_families :], "Numbered by size, largest first."),
        Column("size", sizes, "Members."),
        score_column(score, "weakest_step", "The lowest score among the family's merge steps."),
        confidence_column(confidence, help_="The lowest among the family's merge steps."),
        Column("mean_length", lengths, "Residues.", "{:.0f}".format),
        *_nearest(result, members[starts[:-1]]),
        Column("edited", np.where(edited, edited, math.nan), "Members that were edited by hand.", "{:.0f}".format),
        Column("members", listed, "Their ids."),
    )
    return Table("new_families", columns)


def _column_names(files: list[str], taken: tuple[str, ...]) -> list[str]:
    names = list(map(file_name, files))
    return [
        name if names.count(name) == 1 and name not in taken else f"file {path}"
        for name, path in zip(names, files, strict=True)
    ]


def families_by_file(result: Result) -> Table:
    """How many queries of each file are in each family, to compare genomes."""
    annotation, queries = result.annotation, result.queries
    run_starts = np.flatnonzero(np.append(True, queries.files[1:] != queries.files[:-1]))
    number = {file: index for index, file in enumerate(dict.fromkeys(queries.files[run_starts]))}
    file_of = np.repeat([number[file] for file in queries.files[run_starts]], np.diff(run_starts, append=len(queries)))
    used, placed = np.flatnonzero(annotation.sizes), annotation.family_of != NO_FAMILY
    counts = np.zeros((len(used), len(number)), np.int32)
    np.add.at(counts, (np.searchsorted(used, annotation.family_of[placed]), file_of[placed]), 1)
    fixed = (
        Column("family", annotation.families[used], "Each family that has queries."),
        Column("status", texts(["new", "known"])[(used < annotation.known_families).astype(int)], "Known or new."),
        Column("queries", annotation.sizes[used], "From all files."),
        Column("files", np.count_nonzero(counts, axis=1), "Query files with a member."),
    )
    names = _column_names(list(number), tuple(column.name for column in fixed))
    return Table("families_by_file", (*fixed, *map(Column, names, counts.T, number)))


def families(library: Library) -> Table:
    columns = [Column("family", library.families), Column("size", library.sizes, "Members.")]
    if library.descriptions:
        descriptions = texts(library.descriptions.get(name, "") for name in library.families)
        columns.append(Column("description", descriptions, "What the library says of it."))
    return Table("families", tuple(columns))


def _rate(name: str, values: Iterable[np.ndarray], form: str = "{:.4f}") -> Column:
    return Column(name, np.concatenate([[], *values]), format=form.format)


def tradeoffs(found: Sequence[tuple[str, Tradeoff]]) -> Table:
    """Each comes with its method."""
    columns = (
        Column("method", texts(method for method, each in found for _ in each.cutoffs)),
        Column("rule", texts(each.rule for _, each in found for _ in each.cutoffs)),
        _rate("cutoff", (each.cutoffs for _, each in found), "{:g}"),
        _rate("accuracy", (each.accuracy for _, each in found)),
        _rate("misclassification", (each.misclassification for _, each in found)),
        _rate("min_confidence", (each.confidences for _, each in found), "{:.8g}"),
    )
    return Table("tradeoff", columns)


def curves(drawn: Sequence[Curves]) -> Table:
    errors = ("accuracy_error", "misclassification_error")
    rebuilt, none = dict.fromkeys(name for each in drawn for name in each.rebuilt), np.full(len(CUTOFFS), math.nan)
    columns = (
        *tradeoffs([(each.method, each.tradeoff()) for each in drawn]).columns,
        *(_rate(name, (getattr(each, name) for each in drawn)) for name in errors),
        *(_rate(name, (each.rebuilt.get(name, none) for each in drawn)) for name in rebuilt),
    )
    return Table("curves", columns)


def hits(search: Search, queries: slice = np.s_[:]) -> Table:
    """Queries in input order, each with its best hit first."""
    pairs = search.hits.take(np.arange(len(search.queries))[queries]).pairs(queries.start or 0)
    pairs = pairs.where(np.lexsort((pairs.targets, -pairs.significances, pairs.rows)))
    columns = (
        Column("query", search.queries.names[pairs.rows]),
        Column("target", search.library.names[pairs.targets]),
        evalue_column("evalue", pairs.significances),
        Column("bits", pairs.bits, format="{:.1f}".format),
    )
    return Table("hits", columns)
