"""The tables and files of a placement in a hierarchy."""

from typing import Any

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.data.annotation import Status
from sclassify_gui.data.arrays import first_true, texts
from sclassify_gui.data.choices import Export
from sclassify_gui.data.consensus import COMPONENTS, METHODS, NOBODY, ConsensusEvaluation, Trees
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table, file_name, problem_table
from sclassify_gui.report.files import input_facts
from sclassify_gui.report.result_files import ResultFiles, result_id, table_writers
from sclassify_gui.report.tables import confidence_column, merge_table
from sclassify_gui.runtime.problems import counted
from sclassify_gui.validate.consensus import Examination

OUTCOMES = (*LEVELS, "new-fold", "skipped")
SKIPPED = OUTCOMES.index("skipped")
NO_STRUCTURE = "Placed by sequence alone: it has no structure."
RELATIVE_WITHOUT = "Placed by sequence alone: its nearest relative has no structure."
EXPORTED: list[Export] = ["tables", "workbook", "fasta"]
_NAMES = texts(component.name for component in COMPONENTS)


def _members(library: Library, members: np.ndarray) -> np.ndarray:
    return np.append(library.proteins.names, "")[members]


def _outcomes(placed: Result) -> np.ndarray:
    """Return each query's index into OUTCOMES."""
    annotation = placed.annotation
    return np.where(annotation.status == Status.skipped, SKIPPED, annotation.levels)


def _new_family_names(placed: Result) -> np.ndarray:
    return np.where(placed.annotation.status == Status.new, placed.annotation.labels, "")


def assignments(placed: Result) -> Table:
    """Return a row for each query, with its level, label and confidence."""
    queries = placed.queries
    is_solved = placed.query_structures.solved if placed.query_structures else False
    by_sequence = placed.consensus.decisions.by_sequence & (_outcomes(placed) != SKIPPED)
    remarks = np.where(by_sequence, np.where(is_solved, RELATIVE_WITHOUT, NO_STRUCTURE), "")
    best_members = placed.answers.best_members
    best = placed.library.hierarchy.names_by_level(best_members)
    level_help = "The lowest level at which the library has its category."
    columns = (
        Column("query", queries.ids, "The file's name, with the chain if it has several."),
        Column("level", texts(OUTCOMES)[_outcomes(placed)], level_help),
        Column("label", placed.annotation.categories, "That category."),
        confidence_column(
            placed.annotation.confidences, help_="The probability that both the level and the label are right."
        ),
        Column("new_family", _new_family_names(placed), "Built from the queries that have no family."),
        *(
            Column(f"best_{level}", best[:, at], f"The likeliest {level}, accepted or not.")
            for at, level in enumerate(LEVELS)
        ),
        Column("nearest", _members(placed.library, best_members[:, -1]), "The member that supports it best."),
        Column(
            "note", texts(f"{a} {b}".strip() for a, b in zip(queries.notes, remarks, strict=True)), "What was unusual."
        ),
        Column("length", queries.lengths, "Residues."),
        Column("file", queries.files, "Where the query came from.", brief=file_name),
    )
    return Table("assignments", columns)


def votes(placed: Result, only: int | None = None) -> Table:
    (neighbours, scores), readings, library = (
        placed.consensus.decisions.votes,
        placed.consensus.decisions.readings,
        placed.library,
    )
    queries, components = np.nonzero((neighbours != NOBODY) & (only is None or np.arange(len(scores))[:, None] == only))
    members, alone = neighbours[queries, components], readings.existing[queries, :, components]
    level = first_true(alone)
    finest = np.where(
        library.hierarchy.names[members, 0] != "",
        library.hierarchy.names[members, 0],
        library.hierarchy.names[members, 1],
    )
    columns = (
        *([Column("query", placed.queries.names[queries])] if only is None else []),
        Column("component", _NAMES[components], "\n".join(f"{each.name}: {each.meaning}" for each in COMPONENTS)),
        Column("neighbour", _members(library, members), "Its nearest member."),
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


def paths(placed: Result, only: int | None = None) -> Table:
    """Through the tree of each level, as far as the published climb goes."""
    outcomes = _outcomes(placed)
    decisions, rows = placed.consensus.decisions, list[tuple[Any, ...]]()
    last = decisions.tree.levels
    for query in np.flatnonzero(outcomes != SKIPPED) if only is None else [only] * int(outcomes[only] != SKIPPED):
        trees, path = (
            placed.consensus.trees[int(decisions.by_sequence[query])],
            decisions.readings.path[query, : last[query] + 1],
        )
        for level, node in np.argwhere(np.isfinite(path)):
            passes_on = np.isfinite(path[level, node + 1 :]).any()
            says = "unsure" if passes_on else "existing" if level == last[query] else "new"
            limits = trees.lows[level, node], trees.highs[level, node]
            rows.append(
                (
                    placed.queries.names[query],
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


def new_families(placed: Result) -> Table:
    names = _new_family_names(placed)
    members = {name: np.flatnonzero(names == name) for name in sorted(set(names) - {""})}
    firsts = np.array([each[0] for each in members.values()], int)
    columns = (
        Column("family", texts(members), "Named after the category that it is in."),
        Column("size", np.array(list(map(len, members.values())), int), "Queries."),
        Column("level", texts(OUTCOMES)[_outcomes(placed)[firsts]], "Of that category."),
        Column("parent", placed.annotation.categories[firsts], "That category."),
        Column("members", texts(" ".join(placed.queries.names[each]) for each in members.values())),
    )
    return Table("new_families", columns)


def merges(placed: Result) -> Table:
    names = _new_family_names(placed)
    steps = placed.annotation.steps
    return merge_table(steps, placed.queries.names, names, np.arange(1, len(steps.into) + 1))


def rates(trials: ConsensusEvaluation) -> tuple[np.ndarray, np.ndarray]:
    """(LEVELS, METHODS): the share rightly called existing or new; and of the existing, that with the right label."""

    def share(right: np.ndarray, among: np.ndarray) -> np.ndarray:
        counts = among.sum(axis=0)[:, None]
        return (right & among[..., None]).sum(axis=0) / np.where(counts, counts, np.nan)

    return share(trials.recognised, trials.tested), share(trials.labelled, trials.existing)


def _share_column(name: str, values: np.ndarray, help_: str) -> Column:
    return Column(name, values, help_, "{:.4f}".format, "{:.1%}".format)


def scorecard(trials: ConsensusEvaluation) -> Table:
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


def agreement(trials: ConsensusEvaluation) -> Table:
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


def verdict(placed: Result, query: int) -> str:
    proteins, level = placed.queries, _outcomes(placed)[query]
    if level == SKIPPED:
        return f"{proteins.names[query]}: {proteins.notes[query]}"
    where = f"in the {LEVELS[level]} {placed.annotation.categories[query]}" if level < len(LEVELS) else "a new fold"
    family = f", in the new family {name}" if (name := _new_family_names(placed)[query]) else ""
    chances = ", ".join(
        f"{name} {chance:.2f}" for name, chance in zip(LEVELS, placed.answers.existing[query], strict=True)
    )
    said = f"{proteins.names[query]}: {where}, confidence {placed.annotation.confidences[query]:.2f}{family}."
    return f"{said} The chance that the library has its {chances}."


def outcome(placed: Result) -> str:
    family, superfamily, fold, new, skipped = np.bincount(_outcomes(placed), minlength=len(OUTCOMES))
    built = counted(len(set(_new_family_names(placed)) - {""}), "new family", "new families")
    counts = f"{family:,} in a family, {superfamily:,} in a superfamily, {fold:,} in a fold, {new:,} of a new fold"
    counts = "Provisional: " * placed.is_provisional + counts
    return f"{counts}{f', {skipped:,} skipped' * bool(skipped)}; {built}"


def findings(trials: ConsensusEvaluation, method: str) -> str:
    at = METHODS.index(method)
    labelling = zip(LEVELS, rates(trials)[1][:, at], strict=True)
    shares = ", ".join(f"{share:.0%} of {level} labels" for level, share in labelling if not np.isnan(share))
    right = f"{trials.placed[:, at].mean():.0%} get both the level and the label right"
    tested = f"Cross-validated on {counted(len(trials.members), 'member')}: {right}."
    return f"{tested} Right where they exist: {shares}." if shares else tested


def _record(library: Library, trials: ConsensusEvaluation | None, **parameters: object) -> dict[str, Any]:
    inputs = {"library": input_facts(library.proteins.sources)}
    return {
        "version": __version__,
        "inputs": inputs,
        "parameters": {"tested": len(trials.members) if trials else 0, **parameters},
    }


def placement_tables(placed: Result) -> list[Table]:
    """Return every table of a placement. A provisional one has no evaluation yet."""
    found = [make(placed) for make in (assignments, votes, paths, new_families, merges)]
    if trials := placed.consensus.evaluation:
        found += [scorecard(trials), agreement(trials)]
    return [*found, problem_table(placed.problems)]


def placement_record(placed: Result) -> dict[str, Any]:
    """Return the content of a placement's run.json."""
    record = _record(placed.library, placed.consensus.evaluation, decider=placed.thresholds.decider)
    record["inputs"]["queries"] = input_facts(placed.queries.sources)
    return record | {"provisional": placed.is_provisional}


def examination_files(examined: Examination) -> ResultFiles:
    """Return the tables and run.json of a hierarchy's evaluation."""
    members = examined.library.proteins
    record = _record(examined.library, examined.trials)
    found = [scorecard(examined.trials), agreement(examined.trials), problem_table(members.problems)]
    return ResultFiles(table_writers(found, record), result_id(record), members.sources)
