"""The library's hierarchy, with the queries and their new families in it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import Result

Route = tuple[str, ...]  # from the fold down
NEW_FOLDS = "(new folds)"


class Outline(NamedTuple):
    children: dict[Route, set[Route]]
    members: Counter[Route]
    queries: dict[Route, list[int]]  # at or below it
    routes: dict[int, Route]  # of each query


def outline_of(library: Library, placed: Result | None) -> Outline:
    found = Outline(defaultdict(set), Counter(), defaultdict(list), {})

    def along(route: Route) -> list[Route]:
        passed = [route[:depth] for depth in range(1, len(route) + 1)]
        for each in passed:
            found.children[each[:-1]].add(each)
        return passed

    for names in library.hierarchy.names[:, ::-1].tolist():
        found.members.update(along(tuple(filter(None, names))))
    if placed is None:
        return found
    annotation = placed.annotation
    best = library.hierarchy.names_by_level(placed.answers.best_members)
    levels = annotation.levels
    new_names = np.where(annotation.status == Status.new, annotation.labels, "")
    for query in np.flatnonzero(annotation.status != Status.skipped).tolist():
        known = best[query, levels[query] :][::-1].tolist() or [NEW_FOLDS]
        found.routes[query] = tuple(filter(None, (*known, new_names[query])))
        for each in along(found.routes[query]):
            found.queries[each].append(query)
    return found
