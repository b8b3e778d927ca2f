"""The `set` rule: merge the two groups with the best mean, again and again.

A merged link's mean lies between those of its parts, so no link ever improves. Each group therefore
keeps only an upper bound on its best link, in a heap, and its links are added up again when that bound
reaches the top (after Müllner 2011). A link is watched by its lighter end. Known families never look
at their links, and large groups seldom do, so the cost follows the number of hits.
"""

import heapq
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.links import HIDDEN, Graph, Joins, Tally, Whole, add, record, take
from sclassify_gui.jit import helper, kernel

END = -1
Key = tuple[float, int]  # minus the score, then the tie-break: the least key merges first


class Lists(NamedTuple):
    """Each group's links, in a chain of the slots that its queries began with."""

    neighbours: np.ndarray  # as they were when last added up; follow `parent` from there
    sums: np.ndarray
    counts: np.ndarray
    slot_starts: np.ndarray
    slot_ends: np.ndarray  # of the part in use
    next_slot: np.ndarray
    last_slot: np.ndarray


@helper
def _root(parent: np.ndarray, group: Whole) -> Whole:
    while parent[group] != group:
        parent[group] = parent[parent[group]]
        group = parent[group]
    return group


@helper
def _first_links(graph: Graph, threshold: float, tally: Tally, lists: Lists) -> None:
    at = 0
    for query, row in enumerate(graph.rows):
        found = 0
        for hit in range(graph.starts[row], graph.starts[row + 1]):
            if graph.strengths[hit] > threshold:
                group = np.int64(graph.group_of[graph.targets[hit]])
                if group != HIDDEN:
                    found = add(tally, found, group, np.float64(graph.strengths[hit]), np.int64(1))
        for index in range(found):
            lists.neighbours[at], lists.sums[at], lists.counts[at] = take(tally, index)
            at += 1
        lists.slot_starts[query + 1] = lists.slot_ends[query] = at


@helper
def _add_up(lists: Lists, parent: np.ndarray, group: int, tally: Tally) -> int:
    """Tally the group's links by today's neighbours, and store them so, compactly."""
    found, slot = 0, group
    while slot != END:
        for at in range(lists.slot_starts[slot], lists.slot_ends[slot]):
            neighbour = _root(parent, np.int64(lists.neighbours[at]))
            if neighbour != group:
                found = add(tally, found, neighbour, lists.sums[at], np.int64(lists.counts[at]))
        slot = lists.next_slot[slot]

    slot, at = group, lists.slot_starts[group]
    for index in range(found):
        while at == lists.slot_starts[slot + 1]:
            lists.slot_ends[slot] = at
            slot = lists.next_slot[slot]
            at = lists.slot_starts[slot]
        neighbour = tally.neighbours[index]
        lists.neighbours[at], lists.sums[at] = neighbour, tally.sums[neighbour]
        lists.counts[at] = tally.counts[neighbour]
        at += 1
    lists.slot_ends[slot], lists.next_slot[slot], lists.last_slot[group] = at, END, slot
    return found


@helper
def _key(latest: np.ndarray, one: int, other: int, total: float, count: int) -> Key:
    # Ties go by each group's last member, which only grows, so merging never improves a key.
    low, high = min(latest[one], latest[other]), max(latest[one], latest[other])
    return -total / count, low * len(latest) + high


@helper
def _lighter(weight: np.ndarray, one: int, other: int) -> int:
    return one if (weight[one], -one) < (weight[other], -other) else other


@helper
def _watch(heap: list[tuple[float, int, int]], bounds: list[Key], group: int, key: Key) -> None:
    if key < bounds[group]:
        bounds[group] = key
        heapq.heappush(heap, (key[0], key[1], group))


@kernel
def _merge(graph: Graph, threshold: float, lists: Lists, tally: Tally, joins: Joins) -> None:
    queries = len(graph.rows)
    _first_links(graph, threshold, tally, lists)
    parent, latest, weight = np.arange(graph.groups), np.arange(graph.groups), np.arange(graph.groups)
    for group in range(graph.groups):
        weight[group] = 1 if group < queries else queries + 1
    no_link = (np.inf, 0)
    bounds = [(-np.inf, 0)] * queries
    heap = [(-np.inf, 0, query) for query in range(queries)]
    step = 0

    while heap:
        minus_score, tie, group = heapq.heappop(heap)
        if parent[group] != group or bounds[group] != (minus_score, tie):
            continue
        bounds[group] = best = no_link
        partner, pairs = group, 0
        found = _add_up(lists, parent, group, tally)
        for neighbour in tally.neighbours[:found]:
            key = _key(latest, group, neighbour, tally.sums[neighbour], tally.counts[neighbour])
            if _lighter(weight, group, neighbour) != group:
                _watch(heap, bounds, neighbour, key)
            elif key < best:
                best, partner, pairs = key, neighbour, tally.counts[neighbour]

        merges = partner != group and (len(heap) == 0 or best <= (heap[0][0], heap[0][1]))
        if not merges:
            _watch(heap, bounds, group, best)
        else:
            record(joins, step, group, partner, -best[0], pairs)
            step += 1
            parent[group] = partner
            weight[partner] += weight[group]
            latest[partner] = max(latest[partner], latest[group])
            if partner < queries:
                lists.next_slot[lists.last_slot[partner]] = group
                lists.last_slot[partner] = lists.last_slot[group]

        for index in range(found):
            neighbour, total, count = take(tally, index)
            if merges and neighbour != partner and min(neighbour, partner) < queries:
                key = _key(latest, partner, neighbour, total, count)
                _watch(heap, bounds, _lighter(weight, partner, neighbour), key)


def merge_best_first(graph: Graph, threshold: float, tally: Tally, joins: Joins) -> None:
    """The hits between queries must be listed at both ends, with one strength."""
    queries = len(graph.rows)
    room = int(np.diff(graph.starts)[graph.rows].sum())  # untouched pages cost nothing
    lists = Lists(
        np.empty(room, np.int32),
        np.empty(room),
        np.empty(room, np.int32),
        np.zeros(queries + 1, np.int64),
        np.zeros(queries, np.int64),
        np.full(queries, END),
        np.arange(queries),
    )
    _merge(graph, threshold, lists, tally, joins)
