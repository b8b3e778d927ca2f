"""The most accurate tree of three nodes, out of all of them.

A node is the mean confidence of one to three components. With that mean in tenths, the training cases of any
two nodes and every third fit one table of running sums, from which each choice of thresholds is read off.
"""

from itertools import combinations

import numpy as np

from sclassify_gui.data.consensus import Trees
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor

NODES, MOST_IN_A_NODE, STEPS = 3, 3, 10


def node_choices(allowed: np.ndarray) -> np.ndarray:
    """bool (choices, components), the smallest first."""
    among = np.flatnonzero(allowed).tolist()
    sets = [chosen for size in range(1, MOST_IN_A_NODE + 1) for chosen in combinations(among, size)]
    return np.array([np.isin(np.arange(len(allowed)), chosen) for chosen in sets])


def node_means(confidences: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """`nodes` has an axis more, before that of the components. One with no vote has no sign of a relative."""
    return np.round((np.nan_to_num(confidences)[..., None, :] * nodes).sum(axis=-1) / nodes.sum(axis=-1), 9)


def _in_steps(means: np.ndarray) -> np.ndarray:
    return np.minimum(np.round(means * STEPS, 6).astype(np.uint8), STEPS - 1)


@kernel
def _running_sums(steps: np.ndarray, gains: np.ndarray, first: int, second: int, sums: np.ndarray) -> None:
    """sums[i, j, c * (STEPS + 1) + t]: the gain of the cases below i and below j, and from t on at choice c."""
    for case in range(len(gains)):
        cell = sums[steps[case, first] + 1, steps[case, second] + 1]
        for choice in range(steps.shape[1]):
            cell[np.uintp(choice * (STEPS + 1) + steps[case, choice])] += gains[case]
    for i in range(1, STEPS + 1):
        for j in range(1, STEPS + 1):
            cell, above, left, both = sums[i, j], sums[i - 1, j], sums[i, j - 1], sums[i - 1, j - 1]
            for choice in range(steps.shape[1]):
                for t in range(STEPS - 1, -1, -1):
                    cell[np.uintp(choice * (STEPS + 1) + t)] += cell[np.uintp(choice * (STEPS + 1) + t + 1)]
            for k in range(len(cell)):
                cell[k] += above[k] + left[k] - both[k]


@kernel
def _best_below(sums: np.ndarray) -> tuple[int, int, int, int, int, int]:
    """The gain, the first two nodes' thresholds, and the last one's place. Of equals, the one that asks least."""
    best, passed = (-(1 << 40), 0, 0, 0, 0, 0), np.empty(sums.shape[1:], np.int32)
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
    """Of one level. `confidences` are (cases, components)."""
    choices = node_choices(allowed)
    steps, gains = _in_steps(node_means(confidences, choices)), (2 * existing - 1).astype(np.int32)

    def best_after(first: int) -> tuple[int, ...]:
        found = []
        for second in range(len(choices)):
            sums = np.zeros((STEPS + 1, STEPS + 1, len(choices) * (STEPS + 1)), np.int32)
            _running_sums(steps, gains, first, second, sums)
            found.append((first, second, *_best_below(sums)))
        return max(found, key=lambda tree: tree[2])

    first, second, _, *limits, last = max(monitor.map(best_after, range(len(choices))), key=lambda tree: tree[2])
    third, limit = divmod(last, STEPS + 1)
    lows, highs = np.array([*limits, limit, limit]).reshape(NODES, 2).T / STEPS
    return Trees(choices[[first, second, third]], lows, highs)


def descend(trees: Trees, confidences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each case is existing, and its means at the nodes that it reaches."""
    means = node_means(confidences, trees.components)
    tenths = _in_steps(means) / STEPS
    existing = tenths >= trees.highs
    last = np.argmax(existing | (tenths < trees.lows), axis=-1, keepdims=True)
    return np.take_along_axis(existing, last, axis=-1)[..., 0], np.where(np.arange(NODES) <= last, means, np.nan)
