"""The `set` method: merge the two groups with the best mean, again and again.

A merged link's mean lies between those of its parts, so no link ever improves. Each group therefore
keeps only an upper bound on its best link, in a heap, and its links are added up again when that bound
reaches the top (after Müllner 2011). A link is watched by its lighter end: the bound of the smaller group
covers it. Known families never look at their links, and large groups seldom do, so the cost follows the
number of hits.
"""

import heapq
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.clusters import END, Clusters
from sclassify_gui.classify.graph import HIDDEN, Graph, Joins, Tally, add, amounts, record, take
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper, kernel

Heap = list[tuple[float, int, int]]  # minus the score, the tie-break, the group: the least merges first


class Groups(NamedTuple):
    """The state of each group while merging: a union-find forest, and the group's key in the heap."""

    parent: np.ndarray  # itself, until it joins another
    weight: np.ndarray  # size * groups - number, so that no two are equal
    latest: np.ndarray  # its last member
    bound: np.ndarray  # minus the score of the best link that it watches, or less
    bound_tie: np.ndarray  # the tie-break of that link
    sizes: np.ndarray  # empty, unless means are over all pairs of members, with a missing hit as zero


class NeighbourLists(NamedTuple):
    """Each group's links. Every query starts with one slot of the arrays, and a merge chains the slots together."""

    neighbours: np.ndarray  # as they were when last added up; follow `parent` from there
    sums: np.ndarray
    counts: np.ndarray
    slot_starts: np.ndarray
    slot_ends: np.ndarray  # of the part in use
    next_slot: np.ndarray
    last_slot: np.ndarray  # of each group's chain


@helper
def _root(parent: np.ndarray, group: np.uintp) -> np.int64:
    """Return the group that this one has become part of, and shorten the path to it."""
    root = parent[np.uintp(parent[group])]
    while parent[np.uintp(root)] != root:
        parent[root] = parent[parent[root]]
        root = parent[root]
    parent[group] = root
    return root


@helper
def _first_links(graph: Graph, threshold: float, tally: Tally, lists: NeighbourLists) -> None:
    """Fill each query's slot with its links, from the hits above the threshold."""
    at = 0
    for query, row in enumerate(graph.rows):
        found = 0
        for hit in range(graph.starts[row], graph.starts[row + 1]):
            if graph.significances[hit] > threshold:
                group = np.int64(graph.group_of[graph.targets[hit]])
                if group != HIDDEN:
                    found = add(tally, found, group, *amounts(graph, hit))
        for index in range(found):
            lists.neighbours[at], lists.sums[at], lists.counts[at] = take(tally, index)
            at += 1
        lists.slot_starts[query + 1] = lists.slot_ends[query] = at


@helper
def _add_up(lists: NeighbourLists, parent: np.ndarray, group: int, tally: Tally) -> int:
    """Tally the group's links by current neighbour, and store them compactly. Return the number of neighbours."""
    found = 0
    slot = group
    while slot != END:
        for at in range(lists.slot_starts[slot], lists.slot_ends[slot]):
            link = np.uintp(at)
            neighbour = _root(parent, np.uintp(lists.neighbours[link]))
            if neighbour != group:
                found = add(tally, found, neighbour, lists.sums[link], np.int64(lists.counts[link]))
        slot = lists.next_slot[slot]

    slot = group
    at = lists.slot_starts[group]
    for index in range(found):
        while at == lists.slot_starts[slot + 1]:
            lists.slot_ends[slot] = at
            slot = lists.next_slot[slot]
            at = lists.slot_starts[slot]
        tallied = np.uintp(tally.neighbours[index])
        link = np.uintp(at)
        lists.neighbours[link] = tallied
        lists.sums[link] = tally.sums[tallied]
        lists.counts[link] = tally.counts[tallied]
        at += 1
    lists.slot_ends[slot] = at
    lists.next_slot[slot] = END
    lists.last_slot[group] = slot
    return found


@helper
def _watch(groups: Groups, heap: Heap, group: int, tallied: int, tally: Tally, found: int, queries: int) -> int:
    """Make the bound of each tallied link's lighter end cover it.

    The tally holds the links of `tallied`, which is `group` or has just joined it. Return the other end of the best
    link of `group` if its bound has improved, or else END.
    """
    partner = END
    weight = groups.weight[group]
    for index in range(found):
        neighbour = np.uintp(tally.neighbours[index])
        watcher = neighbour if groups.weight[neighbour] < weight else np.uintp(group)
        pairs = groups.sizes[tallied] * groups.sizes[neighbour] if len(groups.sizes) else tally.counts[neighbour]
        key = -tally.sums[neighbour] / pairs
        if key <= groups.bound[watcher] and watcher < queries and neighbour != group:
            # Ties go by each group's last member, which only grows, so merging never improves a link.
            one = groups.latest[group]
            other = groups.latest[neighbour]
            tie = min(one, other) * len(groups.latest) + max(one, other)
            if key < groups.bound[watcher] or tie < groups.bound_tie[watcher]:
                groups.bound[watcher] = key
                groups.bound_tie[watcher] = tie
                if watcher == group:
                    partner = tally.neighbours[index]
                else:
                    heapq.heappush(heap, (key, tie, tally.neighbours[index]))
    return partner


@kernel
def _merge(graph: Graph, threshold: float, groups: Groups, lists: NeighbourLists, tally: Tally, joins: Joins) -> None:
    """Take groups from the heap, and merge each along its best link if no other group's bound is better."""
    queries = len(graph.rows)
    step = 0
    _first_links(graph, threshold, tally, lists)
    heap = [(-np.inf, 0, query) for query in range(queries)]
    while heap:
        key, tie, group = heapq.heappop(heap)
        if groups.parent[group] != group or key != groups.bound[group] or tie != groups.bound_tie[group]:
            continue  # the entry is out of date
        found = _add_up(lists, groups.parent, group, tally)
        groups.bound[group] = np.inf
        partner = _watch(groups, heap, group, group, tally, found, queries)
        best = (groups.bound[group], groups.bound_tie[group], group)
        if partner != END and (len(heap) == 0 or best[:2] <= heap[0][:2]):
            record(joins, step, group, partner, -best[0], tally.counts[partner])
            step += 1
            groups.parent[group] = partner
            groups.weight[partner] += groups.weight[group] + group
            groups.latest[partner] = max(groups.latest[partner], groups.latest[group])
            if partner < queries:
                lists.next_slot[lists.last_slot[partner]] = group
                lists.last_slot[partner] = lists.last_slot[group]
            if len(groups.sizes):
                groups.sizes[partner] += groups.sizes[group]
            joined = group
            group = partner
            partner = _watch(groups, heap, group, joined, tally, found, queries)
        if partner != END:
            heapq.heappush(heap, (groups.bound[group], groups.bound_tie[group], group))
        for index in range(found):
            take(tally, index)


def merge_best_first(graph: Graph, threshold: float, tally: Tally, joins: Joins, start: Clusters | None = None) -> None:
    """Merge groups, best link first, until no link is left, and record the steps in `joins`.

    The hits between queries must be listed at both ends, with one significance. A link's score is the mean over its
    pairs above the threshold. Given groups to `start` from, it is the mean over all pairs of members instead, with a
    missing hit as zero; the graph then has no known families.
    """
    queries = len(graph.rows)
    clusters = start or Clusters.apart(queries)
    size = int(np.diff(graph.starts)[graph.rows].sum())  # untouched pages cost nothing
    lists = NeighbourLists(
        neighbours=allocate(size, np.int32),
        sums=allocate(size, np.float64),
        counts=allocate(size, np.int32),
        slot_starts=np.zeros(queries + 1, np.int64),
        slot_ends=np.zeros(queries, np.int64),
        next_slot=clusters.next.copy(),
        last_slot=clusters.last.copy(),
    )
    numbers = np.arange(graph.groups)
    groups = Groups(
        parent=np.append(clusters.group_of, numbers[queries:]),
        # A known family outweighs any group of queries, so it never watches a link with one.
        weight=np.append(clusters.sizes, np.full(graph.groups - queries, queries + 1)) * graph.groups - numbers,
        latest=numbers.copy(),
        bound=np.full(graph.groups, -np.inf),
        bound_tie=np.zeros_like(numbers),
        sizes=start.sizes.copy() if start else np.zeros(0, np.int64),
    )
    _merge(graph, threshold, groups, lists, tally, joins)
