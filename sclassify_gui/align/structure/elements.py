"""Matching helices and strands, after VAST (Gibrat, Madej and Bryant 1996).

Each element is a vector. Two elements of one kind are a node, and two nodes are linked if their elements
come in the same order and lie alike in both chains. The match is a heavy clique, found greedily.
"""

import math

import numpy as np

from sclassify_gui.align.structure.chain import COIL, HELIX, Chain
from sclassify_gui.runtime.jit import float_helper, helper

SHORTEST_HELIX, SHORTEST_STRAND = 4, 2
MOST_ELEMENTS = 64  # from the start of a chain
MOST_STARTS = 24
DISTANCE_SLACK, SLACK_PER_ANGSTROM, ANGLE_SLACK = 2.5, 0.12, 0.75
KIND, SIZE, MIDDLE, DIRECTION, LENGTH = 0, 1, 2, 5, 8  # columns of an element


@helper
def elements_of(chain: Chain) -> np.ndarray:
    found, count, start = np.zeros((MOST_ELEMENTS, LENGTH + 1), np.float32), 0, 0
    for end in range(1, len(chain.kinds)):
        kind = chain.kinds[start]
        if chain.kinds[end] == kind:
            continue
        if (
            kind != COIL
            and end - start >= (SHORTEST_HELIX if kind == HELIX else SHORTEST_STRAND)
            and count < len(found)
        ):
            element, turn = found[count], 4 if kind == HELIX else 2  # a turn's mean lies on the axis
            for axis in range(3):
                for at in range(turn):
                    head, tail = chain.places[axis, start - 1 + at] / turn, chain.places[axis, end - at] / turn
                    element[MIDDLE + axis] += (head + tail) / 2
                    element[DIRECTION + axis] += tail - head
                element[LENGTH] += element[DIRECTION + axis] ** 2
            element[KIND], element[SIZE], element[LENGTH] = kind, end - start + 2, math.sqrt(element[LENGTH]) + 1e-3
            for axis in range(3):
                element[DIRECTION + axis] /= element[LENGTH]
            count += 1
        start = end
    return found[:count]


@helper
def _relations(elements: np.ndarray) -> np.ndarray:
    """Per two elements: their distance, three cosines, and their handedness."""
    found = np.zeros((len(elements), len(elements), 5), np.float32)
    for one, a in enumerate(elements):
        for other, b in enumerate(elements):
            x, y, z = b[MIDDLE] - a[MIDDLE], b[MIDDLE + 1] - a[MIDDLE + 1], b[MIDDLE + 2] - a[MIDDLE + 2]
            (p, q, r), (u, v, w) = a[DIRECTION:LENGTH], b[DIRECTION:LENGTH]
            distance, relation = math.sqrt(x * x + y * y + z * z) + 1e-3, found[one, other]
            relation[0], relation[1] = distance, p * u + q * v + r * w
            relation[2], relation[3] = (p * x + q * y + r * z) / distance, (u * x + v * y + w * z) / distance
            relation[4] = ((q * w - r * v) * x + (r * u - p * w) * y + (p * v - q * u) * z) / distance
    return found


@float_helper
def _links(ours: np.ndarray, theirs: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """From 0 for no link to 1 for two nodes that lie exactly alike."""
    links = np.zeros((len(nodes), len(nodes)), np.float32)
    for one in range(len(nodes)):
        a, b = nodes[one, 0], nodes[one, 1]
        for other in range(one):
            c, d = nodes[other, 0], nodes[other, 1]
            if c < a and d < b:
                slack = DISTANCE_SLACK + SLACK_PER_ANGSTROM * (ours[a, c, 0] + theirs[b, d, 0])
                unlike = ((ours[a, c, 0] - theirs[b, d, 0]) / slack) ** 2
                for term in range(1, 5):
                    unlike += (ours[a, c, term] - theirs[b, d, term]) ** 2 / (2 * ANGLE_SLACK**2)
                links[one, other] = links[other, one] = max(1 - unlike, 0)
    return links


@helper
def match_elements(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, np.ndarray]:
    """The matched residues, less for each misfit; and (6, points) ends of the matched elements, for a superposition."""
    nodes, sizes, count = np.empty((len(ours) * len(theirs), 2), np.int64), np.empty(len(ours) * len(theirs)), 0
    for a in range(len(ours)):
        for b in range(len(theirs)):
            nodes[count, 0], nodes[count, 1] = a, b
            sizes[count] = math.sqrt(min(ours[a, SIZE], theirs[b, SIZE]) * (1 if ours[a, KIND] == HELIX else 2))
            count += ours[a, KIND] == theirs[b, KIND]
    links, degrees, pull = _links(_relations(ours), _relations(theirs), nodes[:count]), np.zeros(count), np.empty(count)
    for one in range(count):
        for other in range(count):
            degrees[other] += links[one, other] ** 2 * sizes[one]
    clique, best, most, tried = np.empty(MOST_ELEMENTS, np.int64), np.empty(0, np.int64), 0.0, np.zeros(count, np.bool_)
    for _ in range(min(count, MOST_STARTS)):
        node, size, total = -1, 0, 0.0
        for other in range(count):
            pull[other] = 0.0
            if not tried[other] and (node < 0 or degrees[other] > degrees[node]):
                node = other
        tried[node] = True
        while node >= 0:
            clique[size], added, total, size, node = node, node, total + pull[node], size + 1, -1
            for other in range(count):
                link = links[added, other]
                pull[other] += link * (sizes[added] + sizes[other]) if link else -np.inf
                if pull[other] > 0 and (node < 0 or pull[other] * degrees[other] > pull[node] * degrees[node]):
                    node = other
        if total / size > most:
            most, best = total / size, clique[:size].copy()
    ends = np.empty((6, 2 * len(best)), np.float32)
    for at, chosen in enumerate(best):
        a, b = ours[nodes[chosen, 0]], theirs[nodes[chosen, 1]]
        for axis in range(3):
            for tip in range(2):
                reach = (tip - 0.5) * min(a[LENGTH], b[LENGTH])
                ends[axis, 2 * at + tip] = a[MIDDLE + axis] + reach * a[DIRECTION + axis]
                ends[3 + axis, 2 * at + tip] = b[MIDDLE + axis] + reach * b[DIRECTION + axis]
    return most, ends
