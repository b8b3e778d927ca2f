"""The published rule, which merges by mean significance, and the way from any rule's steps to an annotation."""

from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.graph import HIDDEN, Graph, Joins, amounts, new_joins, new_tally
from sclassify_gui.classify.merging import merge_best_first
from sclassify_gui.classify.sequential import place_in_turn
from sclassify_gui.data.annotation import Annotation, Parts, Steps
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import Hits, threshold_for
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.jit import kernel

NO_STEP = -1


class Batch(NamedTuple):
    """The queries to classify against the known families. A batch is the same at every cutoff."""

    graph: Graph
    family_sizes: np.ndarray

    @classmethod
    def of(cls, hits: Hits, rows: np.ndarray, library: Library) -> "Batch":
        """Return the batch of the queries in `rows`, which are in content order. Hits to other queries are ignored."""
        group_of = np.full(library.member_count + len(hits.starts) - 1, HIDDEN, np.int32)
        group_of[: library.member_count] = library.family_of + len(rows)
        group_of[library.member_count + rows] = np.arange(len(rows))
        groups = len(rows) + len(library.families)
        graph = Graph(hits.starts, hits.targets, hits.significances, hits.counts, rows, group_of, groups)
        return cls(graph, library.sizes)

    def without(self, excluded: np.ndarray, hits: Hits, library: Library) -> "Batch":
        """Return the batch less the queries that this boolean array marks."""
        return Batch.of(hits, self.graph.rows[~excluded[self.graph.rows]], library)


class Outcome(NamedTuple):
    """What a rule did with a batch. Queries and groups are numbered as in the batch's graph."""

    steps: Steps
    cluster_labels: np.ndarray  # each query's final group
    placed_by: np.ndarray  # the step that put it there, or NO_STEP
    confidences: np.ndarray  # that it belongs there; NaN where there is none


@kernel
def _replay(joins: Joins, steps: Steps, sizes: np.ndarray, cluster_labels: np.ndarray, placed_by: np.ndarray) -> None:
    """Fill in the sizes at each step, and each query's final group and the step that put it there."""
    queries = len(placed_by)
    for step in range(len(joins.joined)):
        joined = joins.joined[step]
        into = joins.into[step]
        for group in (joined, into):
            if group < queries and sizes[group] == 1:
                placed_by[group] = step
        sizes[into] += sizes[joined]
        steps.joined_sizes[step] = sizes[joined]
        steps.sizes[step] = sizes[into]
    for step in range(len(joins.joined) - 1, -1, -1):
        joined = joins.joined[step]
        into = joins.into[step]
        cluster_labels[joined] = cluster_labels[into]
        if into >= queries:
            placed_by[joined] = step
        elif cluster_labels[into] >= queries:
            placed_by[joined] = placed_by[into]  # it entered the family with its group


def outcome_of(joins: Joins, confidences: np.ndarray, queries: int, family_sizes: np.ndarray) -> Outcome:
    """Return the outcome of taking these steps in order. `confidences` has a value for each step."""
    steps = Steps(*joins, confidences, np.empty_like(joins.joined), np.empty_like(joins.joined))
    sizes = np.concatenate([np.ones(queries, np.int64), family_sizes])
    cluster_labels = np.arange(len(sizes))
    placed_by = np.full(queries, NO_STEP)
    _replay(joins, steps, sizes, cluster_labels, placed_by)
    return Outcome(steps, cluster_labels[:queries], placed_by, np.append(confidences, np.nan)[placed_by])


def run(batch: Batch, method: Method, cutoff: float) -> Outcome:
    """Return the outcome of the published rule at this e-value cutoff."""
    graph = batch.graph
    threshold = threshold_for(cutoff)
    tally = new_tally(graph.groups)
    joins = new_joins(len(graph.rows))
    if method == "set":
        merge_best_first(graph, threshold, tally, joins)
    else:
        place_in_turn(graph, threshold, method == "sequential", tally, joins)
    joins, _ = joins.taken()
    if method == "single":
        joins = joins.where(np.argsort(-joins.scores, kind="stable"))
    no_confidences = np.full(len(joins.pairs), np.nan)
    return outcome_of(joins, no_confidences, len(graph.rows), batch.family_sizes)


def _new_names(wanted: int, library: Library) -> np.ndarray:
    """Return so many names for new families, skipping any that the library uses."""
    taken = set(library.families)
    names = (f"new_{number}" for number in count(1))
    return texts(islice((name for name in names if name not in taken), wanted))


def annotation_of(
    outcome: Outcome, batch: Batch, library: Library, parts: Segments, is_distinct: np.ndarray | None = None
) -> Annotation:
    """Return the outcome as an annotation in input order. Queries that the batch leaves out are marked as skipped.

    The outcome's segments are the batch's queries and then these parts of them. New families are numbered by how many
    of their segments `is_distinct` marks, so giving a query twice can rename only families of one distinct sequence.
    """
    rows = batch.graph.rows
    query_count = len(batch.graph.starts) - 1
    known = len(library.families)
    steps, cluster_labels, placed_by, confidences = outcome
    count = len(cluster_labels)

    # Each group of two or more segments becomes a new family, the largest first.
    new_groups = np.flatnonzero(np.bincount(cluster_labels, minlength=count)[:count] > 1)
    new_groups = new_groups[np.argsort(-np.bincount(cluster_labels, is_distinct)[new_groups], kind="stable")]
    family_of_group = np.concatenate([np.full(count, NO_FAMILY), np.arange(known)])
    family_of_group[new_groups] = known + np.arange(len(new_groups))

    # The number of each segment, and then of each known family, in the annotation.
    part_order = np.argsort(rows[parts.proteins], kind="stable")
    total = query_count + len(part_order)
    numbers = np.concatenate([rows, query_count + np.argsort(part_order), total + np.arange(known)])

    def renumbered(values: np.ndarray, if_skipped: float) -> list[np.ndarray]:
        """Return the values of the queries, and those of the parts."""
        found = np.full(total, if_skipped, values.dtype)
        found[numbers[:count]] = values
        return np.split(found, [query_count])

    family_of, part_families = renumbered(family_of_group[cluster_labels], NO_FAMILY)
    scores, part_scores = renumbered(np.append(steps.scores, np.nan)[placed_by], np.nan)
    confidences, part_confidences = renumbered(confidences, np.nan)
    skipped, _ = renumbered(np.zeros(count, bool), True)
    parts = parts.where(part_order)
    unedited = np.full(len(part_order), "", object)
    steps = steps._replace(joined=numbers[steps.joined], into=numbers[steps.into])
    families = np.concatenate([library.families, _new_names(len(new_groups), library)])
    return replace(
        Annotation.of(families, known, family_of, skipped, steps),
        parts=Parts(
            rows[parts.proteins], parts.starts, parts.ends, part_families, part_scores, part_confidences, unedited
        ),
        scores=scores,
        confidences=confidences,
    )


def own_pairs(
    batch: Batch, cluster_labels: np.ndarray, cutoff: float, with_queries: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return, per query, the summed significance and the number of its pairs with its own known family.

    Only pairs below the cutoff count, and only those with library members. For the queries marked in `with_queries`,
    pairs with the other queries in that family count too. A query in no known family gets zeros.
    """
    totals = np.zeros(len(cluster_labels))
    counts = np.zeros(len(cluster_labels), np.int64)
    _add_own_pairs(batch.graph, threshold_for(cutoff), cluster_labels, with_queries, totals, counts)
    return totals, counts


@kernel
def _add_own_pairs(
    graph: Graph,
    threshold: float,
    cluster_labels: np.ndarray,
    with_queries: np.ndarray,
    totals: np.ndarray,
    counts: np.ndarray,
) -> None:
    for query, row in enumerate(graph.rows):
        is_known = cluster_labels[query] >= len(cluster_labels)
        for hit in range(graph.starts[row], graph.starts[row + 1] if is_known else 0):
            group = graph.group_of[graph.targets[hit]]
            if with_queries[query] and 0 <= group < len(cluster_labels):
                group = cluster_labels[group]
            if group == cluster_labels[query] and graph.significances[hit] > threshold:
                total, pairs = amounts(graph, hit)
                totals[query] += total
                counts[query] += pairs


def classify(batch: Batch, library: Library, method: Method, cutoff: float) -> Annotation:
    """Return the batch's annotation under the published rule."""
    outcome = run(batch, method, cutoff)
    annotation = annotation_of(outcome, batch, library, Segments.none())
    rows = batch.graph.rows
    if method != "single":
        _, pairs = own_pairs(batch, outcome.cluster_labels, cutoff, np.zeros(len(rows), bool))
        annotation.indirect[rows] = (outcome.cluster_labels >= len(rows)) & (pairs == 0)
    return annotation
