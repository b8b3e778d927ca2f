"""A family's merge steps as a tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from sclassify_gui.data.result import Result

NONE = -1


@dataclass(eq=False)
class Node:
    name: str = ""
    query: int = NONE
    step: int = NONE
    score: float = np.inf  # never above its children's, so that branches have no negative length
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """Parents before children. No recursion: a family that grows one by one is as deep as it is large."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)


def _parent(children: list[Node], score: float, step: int = NONE) -> Node:
    return Node(step=step, score=min(score, *(child.score for child in children)), children=children)


def merge_tree(result: Result, family: int, queries: np.ndarray) -> Node:
    """Over these of its queries, with its library members as one leaf. Parts joined by hand meet at score 0."""
    annotation, names = result.annotation, result.queries.names
    top = {query: Node(names[query], query) for query in queries.tolist()}
    if family < annotation.known_families:
        top[len(names) + family] = Node(f"{annotation.families[family]} (library)")
    steps = annotation.steps
    cluster_labels = steps.groups_after(len(steps.joined), len(names) + annotation.known_families)
    for step in np.flatnonzero(np.isin(cluster_labels[steps.joined], cluster_labels[list(top)])).tolist():
        joined, into = int(steps.joined[step]), int(steps.into[step])
        if moving := top.pop(joined, None):
            top[into] = _parent([top[into], moving], float(steps.scores[step]), step) if into in top else moving
    roots = list(top.values())
    root = roots[0] if len(roots) == 1 else _parent(roots, 0.0)
    nodes = list(root.walk())
    tips = 1.05 * max((node.score for node in nodes if node.children), default=0) + 1
    for node in nodes:
        node.score = min(node.score, tips)
    return root
