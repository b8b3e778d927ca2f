"""From a tree of merges to the new families at given thresholds, and to each member's confidence."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.clustering import Tree
from sclassify_gui.classify.clusters import END, Clusters, unite
from sclassify_gui.classify.graph import Graph, Joins, new_joins, record
from sclassify_gui.classify.link_weights import as_graph
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import threshold_for
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.runtime.jit import kernel


class Merges(NamedTuple):
    """The steps that build the new families. Copies join their representatives first."""

    joins: Joins
    confidences: np.ndarray  # per step
    member_confidences: np.ndarray  # per segment; only that of one in a new family means anything


@kernel
def _cut(
    graph: Graph,
    threshold: float,
    tree: Tree,
    accepted: np.ndarray,
    heads: np.ndarray,
    clusters: Clusters,
    joins: Joins,
) -> None:
    """Record the accepted steps that have pairs. `heads` has a free segment for each group of the tree, or END."""
    for step, wanted in enumerate(accepted):
        one = heads[tree.joined[step]]
        other = heads[tree.into[step]]
        if wanted and other == END:
            heads[tree.into[step]] = one
        elif wanted and one != END:
            joined = clusters.group_of[one]
            into = clusters.group_of[other]
            if clusters.sizes[joined] > clusters.sizes[into]:
                joined, into = into, joined
            member = joined
            total = 0.0
            pairs = 0
            while member != END:
                for hit in range(graph.starts[member], graph.starts[member + 1]):
                    if graph.significances[hit] > threshold and clusters.group_of[graph.targets[hit]] == into:
                        total += graph.significances[hit]
                        pairs += 1
                member = clusters.next[member]
            if pairs:
                record(joins, step, joined, into, total / pairs, pairs)
                unite(clusters, joined, into)


@kernel
def _member_confidences(joins: Joins, confidences: np.ndarray, found: np.ndarray) -> None:
    """Set each member's value in `found`, which starts as ones, to the share of its family that is truly its own.

    Two members belong together with the probability of the step that brought them together. No member gets more than
    the weakest step by which its group joined one that was at least as large.
    """
    sizes = np.ones(len(found))
    fellows = np.zeros(len(found))
    relatives = np.zeros(len(found))
    for step, joined in enumerate(joins.joined):
        sizes[joins.into[step]] += sizes[joined]
    for step in range(len(confidences) - 1, -1, -1):
        joined = joins.joined[step]
        into = joins.into[step]
        sizes[into] -= sizes[joined]
        for group, other in ((joined, into), (into, joined)):
            fellows[group] = fellows[into] + sizes[other]
            relatives[group] = relatives[into] + sizes[other] * confidences[step]
            found[group] = min(found[into], confidences[step] if sizes[group] <= sizes[other] else 1.0)
    for member in range(len(found)):
        if fellows[member]:
            found[member] = min(found[member], relatives[member] / fellows[member])


def _stand_ins(copies: Copies, free: np.ndarray) -> np.ndarray:
    """Return a free segment for each representative: itself, or else the first of its copies, or else END."""
    stand_ins = np.full(len(free), END)
    last_to_first = np.flatnonzero(free)[::-1]
    stand_ins[copies.representatives[last_to_first]] = last_to_first
    return np.where(free & copies.is_representative, np.arange(len(free)), stand_ins)


def cut(
    tree: Tree, graph: SegmentGraph, confidences: np.ndarray, least: float, free: np.ndarray, cutoff: float
) -> Merges:
    """Take the steps of at least this confidence among the free segments, where a link below the cutoff supports them.

    `confidences` has a value for each step of the tree, and `free` a boolean for each segment.
    """
    stand_ins = _stand_ins(graph.copies, free)
    heads = np.where(stand_ins != END, np.arange(len(free)), END)
    joins = new_joins(len(confidences))
    links = as_graph(graph, graph.links.significances)
    _cut(links, threshold_for(cutoff), tree, confidences >= least, heads, Clusters.apart(len(free)), joins)
    joins, taken = joins.taken()
    of_representatives = np.ones(len(free))
    _member_confidences(joins, confidences[taken], of_representatives)

    representatives = graph.copies.representatives
    copies = np.flatnonzero(free & (stand_ins[representatives] != np.arange(len(free))))
    scores = graph.copy_significances[copies].astype(float)
    of_copies = Joins(copies, stand_ins[representatives[copies]], scores, np.ones_like(copies))
    joins = joins._replace(joined=stand_ins[joins.joined], into=stand_ins[joins.into])
    return Merges(
        joins=of_copies.followed_by(joins),
        confidences=np.append(np.ones(len(copies)), confidences[taken]),
        member_confidences=of_representatives[representatives],
    )
