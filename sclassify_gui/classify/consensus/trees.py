"""Find the most accurate decision tree of three nodes, by exhaustive search.

A node is the mean confidence of one to three components. With that mean in tenths, the training cases of any
two nodes and every third fit one table of running sums, from which each choice of thresholds is read off.
"""

from collections.abc import Iterable
from contextlib import closing
from itertools import combinations

import numpy as np

from sclassify_gui.data.consensus import Trees
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor

NODES = 3
MOST_IN_A_NODE = 3  # components
STEPS = 10  # thresholds are multiples of 1 / STEPS


def node_choices(allowed: np.ndarray) -> np.ndarray:
    """Return every set of allowed components that a node may use, smallest first, as bool (choices, components)."""
    among = np.flatnonzero(allowed).tolist()
    sets = [chosen for size in range(1, MOST_IN_A_NODE + 1) for chosen in combinations(among, size)]
    return np.array([np.isin(np.arange(len(allowed)), chosen) for chosen in sets])


def node_means(confidences: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return the mean confidence of each node's components, as (..., nodes).

    `confidences` is (..., components) and `nodes` is bool (..., nodes, components). A component with no vote has found
    no sign of a relative, so it counts as zero.
    """
    return np.round((np.nan_to_num(confidences)[..., None, :] * nodes).sum(axis=-1) / nodes.sum(axis=-1), 9)


def _in_steps(means: np.ndarray) -> np.ndarray:
    """Return the means rounded down to whole steps, from 0 to STEPS - 1."""
    return np.minimum(np.round(means * STEPS, 6).astype(np.uint8), STEPS - 1)


@kernel
def _running_sums(steps: np.ndarray, gains: np.ndarray, first: int, second: int, sums: np.ndarray) -> None:
    """Fill `sums`, which starts as zeros, for one choice of the first two nodes.

    sums[i, j, c * (STEPS + 1) + t] is the gain of the cases that are below step i at the first node, below step j at
    the second, and at step t or above at choice c of the third.
    """
    for case in range(len(gains)):
        cell = sums[steps[case, first] + 1, steps[case, second] + 1]
        for choice in range(steps.shape[1]):
            cell[np.uintp(choice * (STEPS + 1) + steps[case, choice])] += gains[case]
    for i in range(1, STEPS + 1):
        for j in range(1, STEPS + 1):
            cell = sums[i, j]
            above = sums[i - 1, j]
            left = sums[i, j - 1]
            both = sums[i - 1, j - 1]
            for choice in range(steps.shape[1]):
                for t in range(STEPS - 1, -1, -1):
                    cell[np.uintp(choice * (STEPS + 1) + t)] += cell[np.uintp(choice * (STEPS + 1) + t + 1)]
            for k in range(len(cell)):
                cell[k] += above[k] + left[k] - both[k]


@kernel
def _best_thresholds(sums: np.ndarray) -> tuple[int, int, int, int, int, int]:
    """Return the best gain, the low and high thresholds of the first two nodes, and the third node's index.

    That index is into the last axis of `sums`. Of trees with equal gain, the one that asks least wins.
    """
    best = (-(1 << 40), 0, 0, 0, 0, 0)
    passed = np.empty(sums.shape[1:], np.int32)
    for high in range(STEPS + 1):
        for low in range(high, -1, -1):
            for j in range(STEPS + 1):
                for k in range(sums.shape[2]):
                    passed[j, k] = sums[high, j, k] - sums[low, j, k]
            for second_high in range(STEPS + 1):
                settled = sums[STEPS, STEPS, 0] - sums[high, STEPS, 0] + passed[STEPS, 0] - passed[second_high, 0]
                for second_low in range(second_high, -1, -1):
                    most = np.int32(0)
                    for k in range(sums.shape[2]):
                        most = max(most, np.int32(passed[second_high, k] - passed[second_low, k]))
                    if settled + most > best[0]:
                        k = 0
                        while passed[second_high, k] - passed[second_low, k] != most:
                            k += 1
                        best = (int(settled + most), low, high, second_low, second_high, k)
    return best


def best_tree(confidences: np.ndarray, existing: np.ndarray, allowed: np.ndarray, monitor: Monitor) -> Trees:
    """Return the tree that tells existing cases from new ones best, at one level.

    `confidences` is (cases, components). A case that is called existing gains 1 if it is, and loses 1 if not.
    """
    choices = node_choices(allowed)
    steps = _in_steps(node_means(confidences, choices))
    gains = (2 * existing - 1).astype(np.int32)

    def best_of(trees: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
        """Return the first tree with the greatest gain. Nothing can beat one that gets every case right."""
        seen = []
        for tree in trees:
            seen.append(tree)
            if tree[2] == np.count_nonzero(existing):
                break
        return max(seen, key=lambda tree: tree[2])

    def best_with(first: int, second: int) -> tuple[int, ...]:
        sums = np.zeros((STEPS + 1, STEPS + 1, len(choices) * (STEPS + 1)), np.int32)
        _running_sums(steps, gains, first, second, sums)
        return first, second, *_best_thresholds(sums)

    def best_after(first: int) -> tuple[int, ...]:
        return best_of(best_with(first, second) for second in range(len(choices)))

    with closing(monitor.map(best_after, range(len(choices)))) as trees:
        best = best_of(trees)
    first, second, _gain, *thresholds, last = best
    third, last_threshold = divmod(last, STEPS + 1)
    # The last node must decide, so its low and high thresholds are the same.
    lows, highs = np.array([*thresholds, last_threshold, last_threshold]).reshape(NODES, 2).T / STEPS
    return Trees(choices[[first, second, third]], lows, highs)


def descend(trees: Trees, confidences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each case is existing, and its mean at each node; that is NaN at a node it does not reach."""
    means = node_means(confidences, trees.components)
    tenths = _in_steps(means) / STEPS
    existing = tenths >= trees.highs
    last = np.argmax(existing | (tenths < trees.lows), axis=-1, keepdims=True)
    return np.take_along_axis(existing, last, axis=-1)[..., 0], np.where(np.arange(NODES) <= last, means, np.nan)
