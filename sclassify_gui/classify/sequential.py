"""The `single` and `sequential` methods of the published rule, which place one query at a time."""

import numpy as np

from sclassify_gui.classify.graph import HIDDEN, Graph, Joins, Tally, add, amounts, record, take
from sclassify_gui.runtime.jit import kernel


@kernel
def place_in_turn(graph: Graph, threshold: float, is_sequential: bool, tally: Tally, joins: Joins) -> None:
    """Put each query in the group with the best mean significance; ties go to the lowest group.

    If `is_sequential`, the query is a member for the queries that follow, and starts a group where none fits.
    """
    queries = len(graph.rows)
    cluster_labels = np.empty(graph.groups, np.int64)
    for group in range(graph.groups):
        cluster_labels[group] = HIDDEN if group < queries else group
    for query in range(queries):
        found = 0
        row = graph.rows[query]
        for hit in range(graph.starts[row], graph.starts[row + 1]):
            if graph.significances[hit] > threshold:
                group = graph.group_of[graph.targets[hit]]
                if group != HIDDEN and cluster_labels[group] != HIDDEN:
                    found = add(tally, found, cluster_labels[group], *amounts(graph, hit))
        best = query
        best_score = -np.inf
        best_pairs = 0
        for index in range(found):
            group, total, pairs = take(tally, index)
            score = total / pairs
            if score > best_score or (score == best_score and group < best):
                best = group
                best_score = score
                best_pairs = pairs
        record(joins, query, query, best, best_score, best_pairs)
        if is_sequential:
            cluster_labels[query] = best
