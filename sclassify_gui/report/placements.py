"""The tables and files of a placement in a hierarchy."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.data.annotation import Status
from sclassify_gui.data.arrays import first_true, texts
from sclassify_gui.data.choices import Export
from sclassify_gui.data.consensus import COMPONENTS, METHODS, NOBODY, ConsensusEvaluation
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table, file_name, problem_table
from sclassify_gui.report.files import input_records
from sclassify_gui.report.result_files import ResultFiles, result_id, table_writers
from sclassify_gui.report.tables import confidence_column, merge_table
from sclassify_gui.runtime.problems import counted
from sclassify_gui.validate.consensus import Examination

# What may become of a query: one of LEVELS, a new fold (at the index NO_LEVEL), or nothing.
OUTCOMES = (*LEVELS, "new-fold", "skipped")
SKIPPED = OUTCOMES.index("skipped")
NO_STRUCTURE = "Placed by sequence alone: it has no structure."
RELATIVE_HAS_NO_STRUCTURE = "Placed by sequence alone: its nearest relative has no structure."
EXPORTED: list[Export] = ["tables", "workbook", "fasta"]
_COMPONENT_NAMES = texts(component.name for component in COMPONENTS)


def _member_names(library: Library, members: np.ndarray) -> np.ndarray:
    """Return the names of these members. NOBODY gets an empty one."""
    return np.append(library.proteins.names, "")[members]


def _outcomes(result: Result) -> np.ndarray:
    """Return each query's index into OUTCOMES."""
    annotation = result.annotation
    return np.where(annotation.status == Status.skipped, SKIPPED, annotation.levels)


def _new_family_names(result: Result) -> np.ndarray:
    """Return the name of each query's new family, empty where it is in none."""
    return np.where(result.annotation.status == Status.new, result.annotation.labels, "")


def assignments(result: Result) -> Table:
    """Return a row for each query, with its level, label and confidence."""
    queries = result.queries
    is_solved = result.query_structures.solved if result.query_structures else False
    by_sequence = result.consensus.decisions.by_sequence & (_outcomes(result) != SKIPPED)
    remarks = np.where(by_sequence, np.where(is_solved, RELATIVE_HAS_NO_STRUCTURE, NO_STRUCTURE), "")
    notes = texts(f"{note} {remark}".strip() for note, remark in zip(queries.notes, remarks, strict=True))
    best_members = result.answers.best_members
    best = result.library.hierarchy.names_by_level(best_members)
    level_help = "The lowest level at which the library has its category."
    columns = (
        Column("query", queries.ids, "The file's name, with the chain if it has several."),
        Column("level", texts(OUTCOMES)[_outcomes(result)], level_help),
        Column("label", result.annotation.categories, "That category."),
        confidence_column(
            result.annotation.confidences, help_="The probability that both the level and the label are right."
        ),
        Column("new_family", _new_family_names(result), "Built from the queries that have no family."),
        *(
            Column(f"best_{level}", best[:, at], f"The likeliest {level}, accepted or not.")
            for at, level in enumerate(LEVELS)
        ),
        Column("nearest", _member_names(result.library, best_members[:, -1]), "The member that supports it best."),
        Column("note", notes, "What was unusual."),
        Column("length", queries.lengths, "Residues."),
        Column("file", queries.files, "Where the query came from.", brief=file_name),
    )
    return Table("assignments", columns)


def votes(result: Result, only: int | None = None) -> Table:
    """Return a row for each component's nearest neighbour of each query, or of `only` one."""
    library = result.library
    neighbours, scores = result.consensus.decisions.votes
    readings = result.consensus.decisions.readings
    shown = neighbours != NOBODY
    if only is not None:
        shown &= np.arange(len(scores))[:, None] == only
    queries, components = np.nonzero(shown)
    members = neighbours[queries, components]
    level = first_true(readings.existing[queries, :, components])
    alone = texts(OUTCOMES)[level] if result.consensus.evaluation else np.full(len(level), "", object)  # untrained
    families = library.hierarchy.names[members, 0]
    superfamilies = library.hierarchy.names[members, 1]
    labels = np.where(families != "", families, superfamilies)
    columns = (
        *([Column("query", result.queries.names[queries])] if only is None else []),
        Column(
            "component", _COMPONENT_NAMES[components], "\n".join(f"{each.name}: {each.meaning}" for each in COMPONENTS)
        ),
        Column("neighbour", _member_names(library, members), "Its nearest member."),
        Column("label", labels, "That member's."),
        Column("score", scores[queries, components], "Higher is closer.", "{:.3f}".format, "{:.2f}".format),
        Column("alone", alone, "The level that this component would choose, by its own cutoffs."),
        *(
            confidence_column(
                readings.confidences[queries, at, components], name, f"The share of such scores whose {name} exists."
            )
            for at, name in enumerate(LEVELS)
        ),
    )
    return Table("votes", columns)


def _path_rows(result: Result, query: int, last_level: int) -> Iterator[tuple[Any, ...]]:
    """Yield a row of `paths` for each node that the query reaches, up to the level at which it is accepted."""
    decisions = result.consensus.decisions
    trees = result.consensus.trees[int(decisions.by_sequence[query])]
    name = result.queries.names[query]
    means = decisions.readings.path[query, : last_level + 1]  # (levels, nodes), NaN where a node was not reached
    for level, node in np.argwhere(np.isfinite(means)):
        reaches_later_node = np.isfinite(means[level, node + 1 :]).any()
        if reaches_later_node:
            answer = "unsure"
        elif level == last_level:
            answer = "existing"
        else:
            answer = "new"
        components = " + ".join(_COMPONENT_NAMES[trees.components[level, node]])
        thresholds = (trees.lows[level, node], trees.highs[level, node])
        yield name, LEVELS[level], node + 1, components, means[level, node], *thresholds, answer


def paths(result: Result, only: int | None = None) -> Table:
    """Return a row for each node of the decision trees that each query reaches, or that `only` one does.

    The published method has a tree for each level. It goes up from the family until one says "existing".
    """
    is_used = _outcomes(result) != SKIPPED
    queries = np.flatnonzero(is_used).tolist() if only is None else [only]
    last_levels = result.consensus.decisions.tree.levels
    rows = [row for query in queries if is_used[query] for row in _path_rows(result, query, last_levels[query])]
    ids, levels, nodes, components, mean, low, high, answers = np.array(rows, object).reshape(-1, 8).T
    columns = (
        Column("query", ids),
        Column("level", levels, "Each has a tree of its own."),
        Column("node", nodes.astype(int), "Its place in that tree."),
        Column("components", components, "Those that the node asks."),
        confidence_column(mean.astype(float), "mean", "Of their confidences."),
        Column("says", answers, "An unsure node passes the query on."),
        Column("new_below", low.astype(float), "The node's lower threshold.", "{:.1f}".format),
        Column("existing_from", high.astype(float), "Its upper one.", "{:.1f}".format),
    )
    return Table("paths", columns if only is None else columns[1:])


def new_families(result: Result) -> Table:
    """Return a row for each new family, with the category of the hierarchy that it is in."""
    names = _new_family_names(result)
    members = {name: np.flatnonzero(names == name) for name in sorted(set(names) - {""})}
    first_members = np.array([each[0] for each in members.values()], int)
    columns = (
        Column("family", texts(members), "Named after the category that it is in."),
        Column("size", np.array(list(map(len, members.values())), int), "Queries."),
        Column("level", texts(OUTCOMES)[_outcomes(result)[first_members]], "Of that category."),
        Column("parent", result.annotation.categories[first_members], "That category."),
        Column("members", texts(" ".join(result.queries.names[each]) for each in members.values())),
    )
    return Table("new_families", columns)


def merges(result: Result) -> Table:
    """Return a row for each merge step that built the new families."""
    names = _new_family_names(result)
    steps = result.annotation.steps
    return merge_table(steps, result.queries.names, names, np.arange(1, len(steps.into) + 1))


def rates(evaluation: ConsensusEvaluation) -> tuple[np.ndarray, np.ndarray]:
    """Return the rates of recognition and of labelling, each (LEVELS, METHODS) and NaN where there are no cases.

    Recognition is the share of the tested members that are rightly called existing or new. Labelling is the share
    of the existing ones that get the right label.
    """

    def share(right: np.ndarray, among: np.ndarray) -> np.ndarray:
        counts = among.sum(axis=0)[:, None]
        return (right & among[..., None]).sum(axis=0) / np.where(counts, counts, np.nan)

    return share(evaluation.recognised, evaluation.tested), share(evaluation.labelled, evaluation.existing)


def _share_column(name: str, values: np.ndarray, help_: str) -> Column:
    return Column(name, values, help_, "{:.4f}".format, "{:.1%}".format)


def scorecard(evaluation: ConsensusEvaluation) -> Table:
    """Return a row for each level and each of METHODS, with its rates of recognition and labelling."""
    recognition, labelling = rates(evaluation)
    levels, methods = np.indices(recognition.shape).reshape(2, -1)

    def error_ratios(right: np.ndarray) -> np.ndarray:
        """Return each method's error rate over the blend's, or NaN where the blend makes no error."""
        blend = right[:, -1:]
        return ((1 - right) / np.where(blend < 1, 1 - blend, np.nan)).ravel()

    columns = (
        Column("level", texts(LEVELS)[levels], "The levels below it are hidden."),
        Column("method", texts(METHODS)[methods], "A component, or a consensus of them."),
        _share_column("recognition", recognition.ravel(), "Rightly called existing, or new."),
        _share_column("labelling", labelling.ravel(), "Of the existing, those whose likeliest label is right."),
        Column("tested", evaluation.tested.sum(axis=0)[levels], "Members."),
        Column("existing", evaluation.existing.sum(axis=0)[levels], "Those whose category has another member in view."),
        Column("recognition_errors", error_ratios(recognition), "As a multiple of the blend's.", "{:.2f}".format),
        Column("labelling_errors", error_ratios(labelling), "As a multiple of the blend's.", "{:.2f}".format),
        _share_column(
            "end_to_end", evaluation.placed.mean(axis=0)[methods], "Right level and label, with nothing else hidden."
        ),
    )
    return Table("scorecard", columns)


def agreement(evaluation: ConsensusEvaluation) -> Table:
    """Return how often each number of components was right, and how often the tree and the blend were right then."""
    levels, counts = np.indices((len(LEVELS), len(COMPONENTS) + 1)).reshape(2, -1)
    columns = [Column("level", texts(LEVELS)[levels]), Column("components_right", counts)]
    for name, right, among in (
        ("recognition", evaluation.recognised, evaluation.tested),
        ("labelling", evaluation.labelled, evaluation.existing),
    ):
        components_right = right[..., : len(COMPONENTS)].sum(axis=2)  # (members, LEVELS)
        cases = (components_right[:, levels] == counts) & among[:, levels]  # (members, rows)
        columns.append(Column(f"{name}_cases", cases.sum(axis=0)))
        for decider in ("tree", "blend"):
            decider_right = right[:, levels, METHODS.index(decider)]
            columns.append(Column(f"{name}_{decider}_right", (cases & decider_right).sum(axis=0)))
    return Table("agreement", tuple(columns))


def verdict(result: Result, query: int) -> str:
    """Return sentences that say where one query was placed, and how likely each level is."""
    proteins = result.queries
    level = _outcomes(result)[query]
    if level == SKIPPED:
        return f"{proteins.names[query]}: {proteins.notes[query]}"
    where = f"in the {LEVELS[level]} {result.annotation.categories[query]}" if level < len(LEVELS) else "a new fold"
    family = f", in the new family {name}" if (name := _new_family_names(result)[query]) else ""
    chances = ", ".join(
        f"{name} {chance:.2f}" for name, chance in zip(LEVELS, result.answers.existing[query], strict=True)
    )
    sentence = f"{proteins.names[query]}: {where}, confidence {result.annotation.confidences[query]:.2f}{family}."
    return f"{sentence} The chance that the library has its {chances}."


def outcome(result: Result) -> str:
    """Return how many queries were placed at each level, and how many new families were built, with no full stop."""
    family, superfamily, fold, new, skipped = np.bincount(_outcomes(result), minlength=len(OUTCOMES))
    built = counted(len(set(_new_family_names(result)) - {""}), "new family", "new families")
    counts = f"{family:,} in a family, {superfamily:,} in a superfamily, {fold:,} in a fold, {new:,} of a new fold"
    if skipped:
        counts += f", {skipped:,} skipped"
    prefix = "Provisional: " if result.is_provisional else ""
    return f"{prefix}{counts}; {built}"


def findings(evaluation: ConsensusEvaluation, method: str) -> str:
    """Return sentences that say how well one of METHODS did in cross-validation."""
    at = METHODS.index(method)
    _, labelling = rates(evaluation)
    by_level = zip(LEVELS, labelling[:, at], strict=True)
    shares = ", ".join(f"{share:.0%} of {level} labels" for level, share in by_level if not np.isnan(share))
    right = f"{evaluation.placed[:, at].mean():.0%} get both the level and the label right"
    tested = f"Cross-validated on {counted(len(evaluation.members), 'member')}: {right}."
    return f"{tested} Right where they exist: {shares}." if shares else tested


def _record(library: Library, evaluation: ConsensusEvaluation | None, **parameters: object) -> dict[str, Any]:
    """Return the part of run.json that a placement and an evaluation share."""
    inputs = {"library": input_records(library.proteins.sources)}
    return {
        "version": __version__,
        "inputs": inputs,
        "parameters": {"tested": len(evaluation.members) if evaluation else 0, **parameters},
    }


def placement_tables(result: Result) -> list[Table]:
    """Return every table of a placement. A provisional one has no evaluation yet."""
    found = [make(result) for make in (assignments, votes, paths, new_families, merges)]
    if evaluation := result.consensus.evaluation:
        found += [scorecard(evaluation), agreement(evaluation)]
    return [*found, problem_table(result.problems)]


def placement_record(result: Result) -> dict[str, Any]:
    """Return the content of a placement's run.json."""
    record = _record(result.library, result.consensus.evaluation, decider=result.thresholds.decider)
    record["inputs"]["queries"] = input_records(result.queries.sources)
    return record | {"provisional": result.is_provisional}


def examination_files(examination: Examination) -> ResultFiles:
    """Return the tables and run.json of a hierarchy's evaluation."""
    members = examination.library.proteins
    record = _record(examination.library, examination.trials)
    found = [scorecard(examination.trials), agreement(examination.trials), problem_table(members.problems)]
    return ResultFiles(table_writers(found, record), result_id(record), members.sources)
