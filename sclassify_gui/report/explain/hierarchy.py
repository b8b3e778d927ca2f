"""The library's hierarchy, with the queries and their new families in it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import Result

Route = tuple[str, ...]  # a category, as the names from its fold down to itself; () is the root
NEW_FOLDS = "(new folds)"


class Outline(NamedTuple):
    """The hierarchy as a tree of categories, with the members and queries in each."""

    children: dict[Route, set[Route]]
    members: Counter[Route]  # how many library members are at or below each category
    queries: dict[Route, list[int]]  # the queries at or below each category
    routes: dict[int, Route]  # the category of each query that was not skipped


def outline_of(library: Library, result: Result | None) -> Outline:
    """Return the library's hierarchy, with the queries in it if there is a result."""
    outline = Outline(defaultdict(set), Counter(), defaultdict(list), {})

    def add_lineage(route: Route) -> list[Route]:
        """Add a category and those above it to the tree, and return them all."""
        lineage = [route[:depth] for depth in range(1, len(route) + 1)]
        for category in lineage:
            outline.children[category[:-1]].add(category)
        return lineage

    for names in library.hierarchy.names[:, ::-1].tolist():
        outline.members.update(add_lineage(tuple(filter(None, names))))
    if result is None:
        return outline
    annotation = result.annotation
    best = library.hierarchy.names_by_level(result.answers.best_members)
    levels = annotation.levels
    new_names = np.where(annotation.status == Status.new, annotation.labels, "")
    for query in np.flatnonzero(annotation.status != Status.skipped).tolist():
        accepted = best[query, levels[query] :].tolist()  # from its level up to the fold
        known = accepted[::-1] or [NEW_FOLDS]
        outline.routes[query] = tuple(filter(None, (*known, new_names[query])))
        for category in add_lineage(outline.routes[query]):
            outline.queries[category].append(query)
    return outline
