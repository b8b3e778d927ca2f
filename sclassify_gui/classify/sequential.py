"""The `single` and `sequential` rules: one query at a time."""

import numpy as np

from sclassify_gui.classify.graph import HIDDEN, Graph, Joins, Tally, add, amounts, record, take
from sclassify_gui.runtime.jit import kernel


@kernel
def place_in_turn(graph: Graph, threshold: float, stays: bool, tally: Tally, joins: Joins) -> None:
    """Put each query in the group with the best mean; ties go to the lowest group.

    If `stays`, it is a member for the queries that follow, and founds a group where none fits.
    """
    queries = len(graph.rows)
    home = np.empty(graph.groups, np.int64)
    for group in range(graph.groups):
        home[group] = HIDDEN if group < queries else group
    for query in range(queries):
        found, row = 0, graph.rows[query]
        for hit in range(graph.starts[row], graph.starts[row + 1]):
            if graph.significances[hit] > threshold:
                group = graph.group_of[graph.targets[hit]]
                if group != HIDDEN and home[group] != HIDDEN:
                    found = add(tally, found, home[group], *amounts(graph, hit))
        best, best_score, best_pairs = query, -np.inf, 0
        for index in range(found):
            group, total, pairs = take(tally, index)
            score = total / pairs
            if score > best_score or (score == best_score and group < best):
                best, best_score, best_pairs = group, score, pairs
        record(joins, query, query, best, best_score, best_pairs)
        if stays:
            home[query] = best
