"""The `set` rule: merge the two groups with the best mean, again and again.

A merged link's mean lies between those of its parts, so no link ever improves. Each group therefore
keeps only an upper bound on its best link, in a heap, and its links are added up again when that bound
reaches the top (after Müllner 2011). A link is watched by its lighter end. Known families never look
at their links, and large groups seldom do, so the cost follows the number of hits.
"""

import heapq
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.graph import HIDDEN, Graph, Joins, Tally, add, amounts, record, take
from sclassify_gui.runtime.allocate import allocate
from sclassify_gui.runtime.jit import helper, kernel

END = -1
Heap = list[tuple[float, int, int]]  # minus the score, the tie-break, the group: the least merges first


class Groups(NamedTuple):
    parent: np.ndarray  # itself, until it joins another
    weight: np.ndarray  # size * groups - number, so that no two are equal
    latest: np.ndarray  # its last member
    bound: np.ndarray  # minus the score of the best link that it watches, or less
    bound_tie: np.ndarray
    sizes: np.ndarray  # empty, unless means are over all pairs of members, with a missing hit as zero


class NeighbourLists(NamedTuple):
    """Each group's links, in a chain of the slots that its queries began with."""

    neighbours: np.ndarray  # as they were when last added up; follow `parent` from there
    sums: np.ndarray
    counts: np.ndarray
    slot_starts: np.ndarray
    slot_ends: np.ndarray  # of the part in use
    next_slot: np.ndarray
    last_slot: np.ndarray


@helper
def _root(parent: np.ndarray, group: np.uintp) -> np.int64:
    root = parent[np.uintp(parent[group])]
    while parent[np.uintp(root)] != root:
        parent[root] = parent[parent[root]]
        root = parent[root]
    parent[group] = root
    return root


@helper
def _first_links(graph: Graph, threshold: float, tally: Tally, lists: NeighbourLists) -> None:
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
    """Tally the group's links by today's neighbours, and store them so, compactly."""
    found, slot = 0, group
    while slot != END:
        for at in range(lists.slot_starts[slot], lists.slot_ends[slot]):
            link = np.uintp(at)
            neighbour = _root(parent, np.uintp(lists.neighbours[link]))
            if neighbour != group:
                found = add(tally, found, neighbour, lists.sums[link], np.int64(lists.counts[link]))
        slot = lists.next_slot[slot]

    slot, at = group, lists.slot_starts[group]
    for index in range(found):
        while at == lists.slot_starts[slot + 1]:
            lists.slot_ends[slot] = at
            slot = lists.next_slot[slot]
            at = lists.slot_starts[slot]
        tallied, link = np.uintp(tally.neighbours[index]), np.uintp(at)
        lists.neighbours[link], lists.sums[link] = tallied, tally.sums[tallied]
        lists.counts[link] = tally.counts[tallied]
        at += 1
    lists.slot_ends[slot], lists.next_slot[slot], lists.last_slot[group] = at, END, slot
    return found


@helper
def _watch(groups: Groups, heap: Heap, group: int, tallied: int, tally: Tally, found: int, queries: int) -> int:
    """Have the lighter end of each tallied link cover it. Returns the other end of `group`'s new best, or END."""
    partner, weight = END, groups.weight[group]
    for index in range(found):
        neighbour = np.uintp(tally.neighbours[index])
        watcher = neighbour if groups.weight[neighbour] < weight else np.uintp(group)
        pairs = groups.sizes[tallied] * groups.sizes[neighbour] if len(groups.sizes) else tally.counts[neighbour]
        key = -tally.sums[neighbour] / pairs
        if key <= groups.bound[watcher] and watcher < queries and neighbour != group:
            # Ties go by each group's last member, which only grows, so merging never improves a link.
            one, other = groups.latest[group], groups.latest[neighbour]
            tie = min(one, other) * len(groups.latest) + max(one, other)
            if key < groups.bound[watcher] or tie < groups.bound_tie[watcher]:
                groups.bound[watcher], groups.bound_tie[watcher] = key, tie
                if watcher == group:
                    partner = tally.neighbours[index]
                else:
                    heapq.heappush(heap, (key, tie, tally.neighbours[index]))
    return partner


@kernel
def _merge(graph: Graph, threshold: float, groups: Groups, lists: NeighbourLists, tally: Tally, joins: Joins) -> None:
    queries, step = len(graph.rows), 0
    _first_links(graph, threshold, tally, lists)
    heap = [(-np.inf, 0, query) for query in range(queries)]
    while heap:
        key, tie, group = heapq.heappop(heap)
        if groups.parent[group] != group or key != groups.bound[group] or tie != groups.bound_tie[group]:
            continue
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
            group, partner = partner, _watch(groups, heap, partner, group, tally, found, queries)
        if partner != END:
            heapq.heappush(heap, (groups.bound[group], groups.bound_tie[group], group))
        for index in range(found):
            take(tally, index)


def merge_best_first(graph: Graph, threshold: float, tally: Tally, joins: Joins, all_pairs: bool = False) -> None:
    """The hits between queries must be listed at both ends, with one significance."""
    queries = len(graph.rows)
    size = int(np.diff(graph.starts)[graph.rows].sum())  # untouched pages cost nothing
    lists = NeighbourLists(
        allocate(size, np.int32),
        allocate(size, np.float64),
        allocate(size, np.int32),
        np.zeros(queries + 1, np.int64),
        np.zeros(queries, np.int64),
        np.full(queries, END),
        np.arange(queries),
    )
    numbers = np.arange(graph.groups)
    weight = np.where(numbers < queries, 1, queries + 1) * graph.groups - numbers
    sizes = np.ones(graph.groups if all_pairs else 0, np.int64)
    groups = Groups(numbers, weight, numbers.copy(), np.full(graph.groups, -np.inf), np.zeros_like(numbers), sizes)
    _merge(graph, threshold, groups, lists, tally, joins)
