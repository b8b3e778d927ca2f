"""Run a rule, and turn its steps into families."""

from itertools import count, islice
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.links import HIDDEN, Graph, Joins, amounts, new_joins, new_tally
from sclassify_gui.classify.merging import merge_best_first
from sclassify_gui.classify.placing import place_in_turn
from sclassify_gui.jit import kernel
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import NO_FAMILY, Classification, Regions, Steps, statuses
from sclassify_gui.model.hits import Hits, threshold_for
from sclassify_gui.model.proteins import Library, texts

NO_STEP = -1


class Batch(NamedTuple):
    """Queries to classify against known families; the same at every cutoff."""

    graph: Graph
    family_sizes: np.ndarray

    @classmethod
    def of(cls, hits: Hits, rows: np.ndarray, library: Library) -> "Batch":
        """`rows` are the queries in content order. Hits to any other query are ignored."""
        group_of = np.full(len(library) + len(hits.starts) - 1, HIDDEN, np.int32)
        group_of[: len(library)], group_of[len(library) + rows] = library.family_of + len(rows), np.arange(len(rows))
        groups = len(rows) + len(library.families)
        return cls(Graph(hits.starts, *hits.columns, rows, group_of, groups), library.sizes)


class Outcome(NamedTuple):
    """In the numbering of the batch's graph."""

    steps: Steps
    homes: np.ndarray  # each query's final group
    placed_by: np.ndarray  # the step that put it there, or NO_STEP


@kernel
def _replay(joins: Joins, steps: Steps, sizes: np.ndarray, homes: np.ndarray, placed_by: np.ndarray) -> None:
    """Fill in the sizes at each step, and each query's final group and the step that put it there."""
    queries = len(placed_by)
    for step in range(len(joins.joined)):
        joined, into = joins.joined[step], joins.into[step]
        for group in (joined, into):
            if group < queries and sizes[group] == 1:
                placed_by[group] = step
        sizes[into] += sizes[joined]
        steps.joined_sizes[step], steps.sizes[step] = sizes[joined], sizes[into]
    for step in range(len(joins.joined) - 1, -1, -1):
        joined, into = joins.joined[step], joins.into[step]
        homes[joined] = homes[into]
        if into >= queries:
            placed_by[joined] = step
        elif homes[into] >= queries:
            placed_by[joined] = placed_by[into]  # it entered the family with its group


def outcome_of(joins: Joins, confidences: np.ndarray, queries: int, family_sizes: np.ndarray) -> Outcome:
    steps = Steps(*joins, confidences, np.empty_like(joins.joined), np.empty_like(joins.joined))
    sizes = np.concatenate([np.ones(queries, np.int64), family_sizes])
    homes, placed_by = np.arange(len(sizes)), np.full(queries, NO_STEP)
    _replay(joins, steps, sizes, homes, placed_by)
    return Outcome(steps, homes[:queries], placed_by)


def homes_after(joins: Joins, queries: int) -> np.ndarray:
    """Where the steps are among queries alone."""
    return outcome_of(joins, joins.scores, queries, np.zeros(0, np.int64)).homes


def run(batch: Batch, method: Method, cutoff: float) -> Outcome:
    """The published rule."""
    graph, threshold = batch.graph, threshold_for(cutoff)
    tally, joins = new_tally(graph.groups), new_joins(len(graph.rows))
    if method == "set":
        merge_best_first(graph, threshold, tally, joins)
    else:
        place_in_turn(graph, threshold, method == "sequential", tally, joins)
    taken = np.flatnonzero(joins.pairs)
    if method == "single":
        taken = taken[np.argsort(-joins.scores[taken], kind="stable")]
    return outcome_of(joins.where(taken), np.full(len(taken), np.nan), len(graph.rows), batch.family_sizes)


def _new_names(wanted: int, library: Library) -> np.ndarray:
    taken = set(library.families)
    names = (f"new_{number}" for number in count(1))
    return texts(islice((name for name in names if name not in taken), wanted))


def classification_of(outcome: Outcome, batch: Batch, library: Library, cutoff: float) -> Classification:
    """The batch's queries in input order. Those that it leaves out are skipped."""
    rows, records, known = batch.graph.rows, len(batch.graph.starts) - 1, len(library.families)
    steps, homes, placed_by = outcome

    members = np.bincount(homes[homes < len(rows)], minlength=len(rows))
    founders = np.argsort(-members, kind="stable")[: np.count_nonzero(members > 1)]
    family_of_group = np.concatenate([np.full(len(rows), NO_FAMILY), np.arange(known)])
    family_of_group[founders] = known + np.arange(len(founders))

    family_of, step_of = np.full(records, NO_FAMILY), np.full(records, NO_STEP)
    family_of[rows], step_of[rows] = family_of_group[homes], placed_by
    skipped = np.ones(records, bool)
    skipped[rows] = False
    status = statuses(family_of, known, skipped)

    in_input_order = np.concatenate([rows, records + np.arange(known)])
    steps = steps._replace(joined=in_input_order[steps.joined], into=in_input_order[steps.into])
    families = np.concatenate([library.families, _new_names(len(founders), library)])
    scores, confidences = (np.append(values, np.nan)[step_of] for values in (steps.scores, steps.confidences))
    indirect, edited = np.zeros(records, bool), np.full(records, "", object)
    none = np.full(records, NO_FAMILY), np.full(records, np.nan), Regions.none()
    return Classification(
        cutoff, families, known, family_of, status, scores, confidences, indirect, *none, steps, edited
    )


def own_pairs(
    batch: Batch, homes: np.ndarray, cutoff: float, with_queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per query, the sum and number of its pairs below the cutoff with its home's library members.

    For those marked `with_queries`, the other queries in that home count too.
    """
    totals, counts = np.zeros(len(homes)), np.zeros(len(homes), np.int64)
    _add_own_pairs(batch.graph, threshold_for(cutoff), homes, with_queries, totals, counts)
    return totals, counts


@kernel
def _add_own_pairs(
    graph: Graph, threshold: float, homes: np.ndarray, with_queries: np.ndarray, totals: np.ndarray, counts: np.ndarray
) -> None:
    for query, row in enumerate(graph.rows):
        for hit in range(graph.starts[row], graph.starts[row + 1] if homes[query] >= len(homes) else 0):
            group = graph.group_of[graph.targets[hit]]
            if with_queries[query] and 0 <= group < len(homes):
                group = homes[group]
            if group == homes[query] and graph.strengths[hit] > threshold:
                total, pairs = amounts(graph, hit)
                totals[query] += total
                counts[query] += pairs


def classify(batch: Batch, library: Library, method: Method, cutoff: float) -> Classification:
    """By the published rule."""
    outcome = run(batch, method, cutoff)
    result, rows = classification_of(outcome, batch, library, cutoff), batch.graph.rows
    if method != "single":
        _, pairs = own_pairs(batch, outcome.homes, cutoff, np.zeros(len(rows), bool))
        result.indirect[rows] = (outcome.homes >= len(rows)) & (pairs == 0)
    return result
