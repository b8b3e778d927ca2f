"""The tables and files of a placement in a hierarchy."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.formats.family_names import family_words
from sclassify_gui.formats.fasta import fasta_id, write_fasta
from sclassify_gui.formats.names import distinct, file_names
from sclassify_gui.formats.output import Writer, text_writer
from sclassify_gui.formats.workbook import write_workbook
from sclassify_gui.model.choices import Export
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.placement import COMPONENTS, METHODS, NOBODY, OUTCOMES, SKIPPED, Trees, Trials
from sclassify_gui.model.problems import counted
from sclassify_gui.model.proteins import texts
from sclassify_gui.model.structures import LEVELS, Atlas
from sclassify_gui.model.table import Column, Table, file_name, problem_table
from sclassify_gui.placing import Examination, Placement
from sclassify_gui.report.files import input_facts
from sclassify_gui.report.result_files import FAMILY_FOLDER, ResultFiles, result_id, table_writers
from sclassify_gui.report.tables import confidence_column, merge_table

NO_STRUCTURE = "Placed by sequence alone: it has no structure."
RELATIVE_WITHOUT = "Placed by sequence alone: its nearest relative has no structure."
EXPORTED: list[Export] = ["tables", "workbook", "fasta"]
_NAMES = texts(component.name for component in COMPONENTS)


def _members(atlas: Atlas, members: np.ndarray) -> np.ndarray:
    return np.append(atlas.structures.proteins.names, "")[members]


def assignments(placed: Placement) -> Table:
    queries, bare = placed.queries.proteins, placed.decisions.by_sequence & (placed.levels != SKIPPED)
    remarks = np.where(bare, np.where(placed.queries.solved, RELATIVE_WITHOUT, NO_STRUCTURE), "")
    level_help = "The lowest level at which the library has its category."
    columns = (
        Column("query", queries.ids, "The file's name, with the chain if it has several."),
        Column("level", texts(OUTCOMES)[placed.levels], level_help),
        Column("label", placed.labels, "That category."),
        confidence_column(placed.confidences, help_="The probability that both the level and the label are right."),
        Column("new_family", placed.new_families.names, "Built from the queries that have no family."),
        *(
            Column(f"best_{level}", placed.best[:, at], f"The likeliest {level}, accepted or not.")
            for at, level in enumerate(LEVELS)
        ),
        Column("nearest", _members(placed.atlas, placed.nearest), "The member that supports it best."),
        Column(
            "note", texts(f"{a} {b}".strip() for a, b in zip(queries.notes, remarks, strict=True)), "What was unusual."
        ),
        Column("length", queries.lengths, "Residues."),
        Column("file", queries.files, "Where the query came from.", brief=file_name),
    )
    return Table("assignments", columns)


def votes(placed: Placement, only: int | None = None) -> Table:
    (neighbours, scores), readings, atlas = placed.decisions.votes, placed.decisions.readings, placed.atlas
    queries, components = np.nonzero((neighbours != NOBODY) & (only is None or np.arange(len(scores))[:, None] == only))
    members, alone = neighbours[queries, components], readings.existing[queries, :, components]
    level = np.argmax(np.pad(alone, ((0, 0), (0, 1)), constant_values=True), axis=1)
    finest = np.where(atlas.names[members, 0] != "", atlas.names[members, 0], atlas.names[members, 1])
    columns = (
        *([Column("query", placed.queries.proteins.names[queries])] if only is None else []),
        Column("component", _NAMES[components], "\n".join(f"{each.name}: {each.meaning}" for each in COMPONENTS)),
        Column("neighbour", _members(atlas, members), "Its nearest member."),
        Column("label", finest, "That member's."),
        Column("score", scores[queries, components], "Higher is closer.", "{:.3f}".format, "{:.2f}".format),
        Column("alone", texts(OUTCOMES)[level], "The level that this component would choose, by its own cutoffs."),
        *(
            confidence_column(
                readings.confidences[queries, at, components], name, f"The share of such scores whose {name} exists."
            )
            for at, name in enumerate(LEVELS)
        ),
    )
    return Table("votes", columns)


def _node(trees: Trees, level: int, node: int) -> str:
    return " + ".join(_NAMES[trees.components[level, node]])


def paths(placed: Placement, only: int | None = None) -> Table:
    """Through the tree of each level, as far as the published climb goes."""
    decisions, rows = placed.decisions, list[tuple[Any, ...]]()
    last = decisions.tree.levels
    for query in (
        np.flatnonzero(placed.levels != SKIPPED) if only is None else [only] * int(placed.levels[only] != SKIPPED)
    ):
        trees, path = placed.trees[int(decisions.by_sequence[query])], decisions.readings.path[query, : last[query] + 1]
        for level, node in np.argwhere(np.isfinite(path)):
            passes_on = np.isfinite(path[level, node + 1 :]).any()
            says = "unsure" if passes_on else "existing" if level == last[query] else "new"
            limits = trees.lows[level, node], trees.highs[level, node]
            rows.append(
                (
                    placed.queries.proteins.names[query],
                    LEVELS[level],
                    node + 1,
                    _node(trees, level, node),
                    path[level, node],
                    *limits,
                    says,
                )
            )
    ids, levels, nodes, asked, mean, low, high, answers = np.array(rows, object).reshape(-1, 8).T
    columns = (
        Column("query", ids),
        Column("level", levels, "Each has a tree of its own."),
        Column("node", nodes.astype(int), "Its place in that tree."),
        Column("components", asked, "Those that the node asks."),
        confidence_column(mean.astype(float), "mean", "Of their confidences."),
        Column("says", answers, "An unsure node passes the query on."),
        Column("new_below", low.astype(float), "The node's lower threshold.", "{:.1f}".format),
        Column("existing_from", high.astype(float), "Its upper one.", "{:.1f}".format),
    )
    return Table("paths", columns[only is not None :])


def new_families(placed: Placement) -> Table:
    names = placed.new_families.names
    members = {name: np.flatnonzero(names == name) for name in sorted(set(names) - {""})}
    firsts = np.array([each[0] for each in members.values()], int)
    columns = (
        Column("family", texts(members), "Named after the category that it is in."),
        Column("size", np.array(list(map(len, members.values())), int), "Queries."),
        Column("level", texts(OUTCOMES)[placed.levels[firsts]], "Of that category."),
        Column("parent", placed.labels[firsts], "That category."),
        Column("members", texts(" ".join(placed.queries.proteins.names[each]) for each in members.values())),
    )
    return Table("new_families", columns)


def merges(placed: Placement) -> Table:
    names, steps = placed.new_families
    return merge_table(steps, placed.queries.proteins.names, names, np.arange(1, len(steps.into) + 1))


def rates(trials: Trials) -> tuple[np.ndarray, np.ndarray]:
    """(LEVELS, METHODS): the share rightly called existing or new; and of the existing, that with the right label."""

    def share(right: np.ndarray, among: np.ndarray) -> np.ndarray:
        counts = among.sum(axis=0)[:, None]
        return (right & among[..., None]).sum(axis=0) / np.where(counts, counts, np.nan)

    return share(trials.recognised, trials.tested), share(trials.labelled, trials.existing)


def _share_column(name: str, values: np.ndarray, help_: str) -> Column:
    return Column(name, values, help_, "{:.4f}".format, "{:.1%}".format)


def scorecard(trials: Trials) -> Table:
    recognition, labelling = rates(trials)
    levels, methods = np.indices(recognition.shape).reshape(2, -1)

    def over_the_blend(right: np.ndarray) -> np.ndarray:
        return ((1 - right) / np.where(right[:, -1:] < 1, 1 - right[:, -1:], np.nan)).ravel()

    columns = (
        Column("level", texts(LEVELS)[levels], "The levels below it are hidden."),
        Column("method", texts(METHODS)[methods], "A component, or a consensus of them."),
        _share_column("recognition", recognition.ravel(), "Rightly called existing, or new."),
        _share_column("labelling", labelling.ravel(), "Of the existing, those whose likeliest label is right."),
        Column("tested", trials.tested.sum(axis=0)[levels], "Members."),
        Column("existing", trials.existing.sum(axis=0)[levels], "Those whose category has another member in view."),
        Column("recognition_errors", over_the_blend(recognition), "As a multiple of the blend's.", "{:.2f}".format),
        Column("labelling_errors", over_the_blend(labelling), "As a multiple of the blend's.", "{:.2f}".format),
        _share_column(
            "end_to_end", trials.placed.mean(axis=0)[methods], "Right level and label, with nothing else hidden."
        ),
    )
    return Table("scorecard", columns)


def agreement(trials: Trials) -> Table:
    """How often so many components were right."""
    levels, counts = np.indices((len(LEVELS), len(COMPONENTS) + 1)).reshape(2, -1)
    columns = [Column("level", texts(LEVELS)[levels]), Column("components_right", counts)]
    for name, right, among in (
        ("recognition", trials.recognised, trials.tested),
        ("labelling", trials.labelled, trials.existing),
    ):
        cases = (right[..., : len(COMPONENTS)].sum(axis=2)[:, levels] == counts) & among[:, levels]
        columns.append(Column(f"{name}_cases", cases.sum(axis=0)))
        columns += [
            Column(f"{name}_{METHODS[at]}_right", (cases & right[:, levels, at]).sum(axis=0)) for at in (-2, -1)
        ]
    return Table("agreement", tuple(columns))


def verdict(placed: Placement, query: int) -> str:
    proteins, level = placed.queries.proteins, placed.levels[query]
    if level == SKIPPED:
        return f"{proteins.names[query]}: {proteins.notes[query]}"
    where = f"in the {LEVELS[level]} {placed.labels[query]}" if level < len(LEVELS) else "a new fold"
    family = f", in the new family {name}" if (name := placed.new_families.names[query]) else ""
    chances = ", ".join(
        f"{name} {chance:.2f}" for name, chance in zip(LEVELS, placed.answers.existing[query], strict=True)
    )
    said = f"{proteins.names[query]}: {where}, confidence {placed.confidences[query]:.2f}{family}."
    return f"{said} The chance that the library has its {chances}."


def outcome(placed: Placement) -> str:
    family, superfamily, fold, new, skipped = np.bincount(placed.levels, minlength=len(OUTCOMES))
    built = counted(len(set(placed.new_families.names) - {""}), "new family", "new families")
    counts = f"{family:,} in a family, {superfamily:,} in a superfamily, {fold:,} in a fold, {new:,} of a new fold"
    return f"{counts}{f', {skipped:,} skipped' * bool(skipped)}; {built}"


def findings(trials: Trials, method: str) -> str:
    at = METHODS.index(method)
    labelling = zip(LEVELS, rates(trials)[1][:, at], strict=True)
    shares = ", ".join(f"{share:.0%} of {level} labels" for level, share in labelling if not np.isnan(share))
    right = f"{trials.placed[:, at].mean():.0%} get both the level and the label right"
    tested = f"Cross-validated on {counted(len(trials.members), 'member')}: {right}."
    return f"{tested} Right where they exist: {shares}." if shares else tested


def _record(atlas: Atlas, trials: Trials, **parameters: object) -> dict[str, Any]:
    inputs = {"library": input_facts(atlas.structures.proteins.sources)}
    return {"version": __version__, "inputs": inputs, "parameters": {"tested": len(trials.members), **parameters}}


def _fasta(placed: Placement, run: str) -> dict[str, Writer]:
    queries = placed.queries.proteins
    ids = distinct(queries.names, fasta_id)
    names = sorted(set(placed.new_families.names) - {""})
    writers = {}
    for name, word, file in zip(names, family_words(names), file_names(names), strict=True):
        members = np.flatnonzero(placed.new_families.names == name)
        headers = [f"{ids[member]} family={word} run={run}" for member in members]
        writers[f"{FAMILY_FOLDER}/{file}.fasta"] = text_writer(partial(write_fasta, headers, queries.take(members)))
    return writers


def placement_files(placed: Placement, wanted: Collection[Export], monitor: Monitor) -> ResultFiles:
    """Return those of the wanted exports that structures have."""
    record = _record(placed.atlas, placed.trials, decider=placed.decider)
    record["inputs"]["queries"] = input_facts(placed.queries.proteins.sources)
    result = result_id(record, placed.labels)
    writers = _fasta(placed, result) if "fasta" in wanted else {}
    if "tables" in wanted or "workbook" in wanted:
        found = [make(placed) for make in (assignments, votes, paths, new_families, merges)]
        found += [scorecard(placed.trials), agreement(placed.trials), problem_table(placed.problems)]
        if "tables" in wanted:
            writers |= table_writers(found, record)
        if "workbook" in wanted:
            writers["results.xlsx"] = partial(write_workbook, found, monitor)
    return ResultFiles(writers, result, placed.sources, has_every_family="fasta" in wanted)


def examination_files(examined: Examination) -> ResultFiles:
    """Return the tables and run.json of a hierarchy's evaluation."""
    members = examined.atlas.structures.proteins
    record = _record(examined.atlas, examined.trials)
    found = [scorecard(examined.trials), agreement(examined.trials), problem_table(members.problems)]
    return ResultFiles(table_writers(found, record), result_id(record), members.sources)
