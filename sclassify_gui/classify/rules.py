"""Run a rule, and turn its steps into families."""

from itertools import count, islice
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.links import HIDDEN, Graph, Joins, new_joins, new_tally
from sclassify_gui.classify.merging import merge_best_first
from sclassify_gui.classify.placing import place_in_turn
from sclassify_gui.jit import kernel
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import NO_FAMILY, Classification, Steps, statuses
from sclassify_gui.model.hits import Hits, threshold_for
from sclassify_gui.model.proteins import Library, texts


class Batch(NamedTuple):
    """Queries to classify against known families; the same at every cutoff."""

    graph: Graph
    family_sizes: np.ndarray

    @classmethod
    def of(
        cls, hits: Hits, rows: np.ndarray, first_query: int, family_of: np.ndarray, family_sizes: np.ndarray
    ) -> "Batch":
        """`rows` are the queries in content order, and row r is target `first_query` + r.

        `family_of` covers the library's targets, with HIDDEN for those to ignore.
        """
        group_of = np.full(first_query + len(hits.starts) - 1, HIDDEN, np.int32)
        group_of[: len(family_of)] = np.where(family_of == HIDDEN, HIDDEN, family_of + len(rows))
        group_of[first_query + rows] = np.arange(len(rows))
        groups = len(rows) + len(family_sizes)
        return cls(Graph(hits.starts, hits.targets, hits.strengths, rows, group_of, groups), family_sizes)


class Outcome(NamedTuple):
    """In the numbering of the batch's graph."""

    steps: Steps
    homes: np.ndarray  # each query's final group
    scores: np.ndarray


@kernel
def _replay(joins: Joins, steps: Steps, sizes: np.ndarray, homes: np.ndarray, scores: np.ndarray) -> None:
    """Fill in the sizes at each step, and each query's final group and the score that put it there."""
    queries = len(scores)
    for step in range(len(joins.joined)):
        joined, into = joins.joined[step], joins.into[step]
        for group in (joined, into):
            if group < queries and sizes[group] == 1:
                scores[group] = joins.scores[step]
        sizes[into] += sizes[joined]
        steps.joined_sizes[step], steps.sizes[step] = sizes[joined], sizes[into]
    for step in range(len(joins.joined) - 1, -1, -1):
        joined, into = joins.joined[step], joins.into[step]
        homes[joined] = homes[into]
        if into >= queries:
            scores[joined] = joins.scores[step]
        elif homes[into] >= queries:
            scores[joined] = scores[into]  # it entered the family with its group


def run(batch: Batch, method: Method, cutoff: float) -> Outcome:
    graph, threshold = batch.graph, threshold_for(cutoff)
    queries = len(graph.rows)
    tally, joins = new_tally(graph.groups), new_joins(queries)
    if method == "set":
        merge_best_first(graph, threshold, tally, joins)
    else:
        place_in_turn(graph, threshold, method == "sequential", tally, joins)
    taken = np.flatnonzero(joins.pairs)
    if method == "single":
        taken = taken[np.argsort(-joins.scores[taken], kind="stable")]
    joins = Joins(*(column[taken] for column in joins))
    steps = Steps(*joins, np.empty_like(taken), np.empty_like(taken))
    sizes = np.concatenate([np.ones(queries, np.int64), batch.family_sizes])
    homes, scores = np.arange(graph.groups), np.full(queries, np.nan)
    _replay(joins, steps, sizes, homes, scores)
    return Outcome(steps, homes[:queries], scores)


def _new_names(wanted: int, library: Library) -> np.ndarray:
    taken = set(library.families)
    names = (f"new_{number}" for number in count(1))
    return texts(islice((name for name in names if name not in taken), wanted))


def classify(batch: Batch, library: Library, method: Method, cutoff: float) -> Classification:
    """The batch's queries in input order. Those that it leaves out are skipped."""
    rows, records, known = batch.graph.rows, len(batch.graph.starts) - 1, len(library.families)
    steps, homes, placed_by = run(batch, method, cutoff)

    members = np.bincount(homes[homes < len(rows)], minlength=len(rows))
    founders = np.argsort(-members, kind="stable")[: np.count_nonzero(members > 1)]
    family_of_group = np.concatenate([np.full(len(rows), NO_FAMILY), np.arange(known)])
    family_of_group[founders] = known + np.arange(len(founders))

    family_of, scores = np.full(records, NO_FAMILY), np.full(records, np.nan)
    family_of[rows], scores[rows] = family_of_group[homes], placed_by
    skipped = np.ones(records, bool)
    skipped[rows] = False
    status = statuses(family_of, known, skipped)

    in_input_order = np.concatenate([rows, records + np.arange(known)])
    steps = steps._replace(joined=in_input_order[steps.joined], into=in_input_order[steps.into])
    families = np.concatenate([library.families, _new_names(len(founders), library)])
    return Classification(cutoff, families, known, family_of, status, scores, steps, np.full(records, "", object))
