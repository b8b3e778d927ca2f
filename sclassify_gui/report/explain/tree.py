"""A family's merge steps as a tree."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from sclassify_gui.data.result import Result

NONE = -1


@dataclass(eq=False)
class Node:
    """A node of a merge tree. A leaf is a segment or a known family, and any other node joins its children."""

    name: str = ""
    segment: int = NONE
    step: int = NONE
    score: float = np.inf  # never above its children's, so that branches have no negative length
    children: list["Node"] = field(default_factory=list)

    def walk(self) -> Iterator["Node"]:
        """Yield this node and all below it, parents before children.

        It does not recurse, because a family that grows one by one is as deep as it is large.
        """
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += reversed(node.children)


def _parent(children: list[Node], score: float, step: int = NONE) -> Node:
    return Node(step=step, score=min(score, *(child.score for child in children)), children=children)


def merge_tree(result: Result, family: int, segments: np.ndarray) -> Node:
    """Return the tree of a family's merge steps, over these of its segments and one leaf for its library members.

    Parts that no step joins, such as those joined by hand, meet at score 0.
    """
    annotation = result.annotation
    names = result.segment_names
    subtrees = {each: Node(names[each], each) for each in segments.tolist()}  # by group, as Steps numbers them
    if family < annotation.known_families:
        subtrees[len(names) + family] = Node(f"{annotation.families[family]} (library)")
    steps = annotation.steps
    cluster_labels = steps.groups_after(len(steps.joined), len(names) + annotation.known_families)
    is_relevant = np.isin(cluster_labels[steps.joined], cluster_labels[list(subtrees)])
    for step in np.flatnonzero(is_relevant).tolist():
        joined = int(steps.joined[step])
        into = int(steps.into[step])
        if subtree := subtrees.pop(joined, None):
            if into in subtrees:
                subtree = _parent([subtrees[into], subtree], float(steps.scores[step]), step)
            subtrees[into] = subtree
    roots = list(subtrees.values())
    root = roots[0] if len(roots) == 1 else _parent(roots, 0.0)
    # Leaves have no score of their own, so they are put a little beyond the best step.
    nodes = list(root.walk())
    leaf_score = 1.05 * max((node.score for node in nodes if node.children), default=0) + 1
    for node in nodes:
        node.score = min(node.score, leaf_score)
    return root
