"""The library's hierarchy, with the queries and their new families in it."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.placement import NEW_FOLD
from sclassify_gui.model.structures import LEVELS, Atlas
from sclassify_gui.placing import Placement

Route = tuple[str, ...]  # from the fold down
NEW_FOLDS = "(new folds)"


class Outline(NamedTuple):
    children: dict[Route, set[Route]]
    members: Counter[Route]
    queries: dict[Route, list[int]]  # at or below it
    routes: dict[int, Route]  # of each query


def outline_of(atlas: Atlas, placed: Placement | None) -> Outline:
    found = Outline(defaultdict(set), Counter(), defaultdict(list), {})

    def along(route: Route) -> list[Route]:
        passed = [route[:depth] for depth in range(1, len(route) + 1)]
        for each in passed:
            found.children[each[:-1]].add(each)
        return passed

    for names in atlas.names[:, ::-1].tolist():
        found.members.update(along(tuple(filter(None, names))))
    for query in np.flatnonzero(placed.levels <= NEW_FOLD).tolist() if placed else []:
        assert placed
        known = placed.best[query, ::-1][: len(LEVELS) - placed.levels[query]].tolist() or [NEW_FOLDS]
        found.routes[query] = tuple(filter(None, (*known, placed.new_families.names[query])))
        for each in along(found.routes[query]):
            found.queries[each].append(query)
    return found
