"""Matching helices and strands, after VAST (Gibrat, Madej and Bryant 1996).

Each element is a vector. Two elements of one kind are a node, and two nodes are linked if their elements
come in the same order and lie alike in both chains. The match is a heavy clique, found greedily.
"""

import math

import numpy as np

from sclassify_gui.align.structure.chain import COIL, HELIX, Chain
from sclassify_gui.runtime.jit import float_helper, helper

SHORTEST_HELIX = 4
SHORTEST_STRAND = 2
MOST_ELEMENTS = 64  # from the start of a chain
MOST_STARTS = 24
DISTANCE_SLACK = 2.5
SLACK_PER_ANGSTROM = 0.12
ANGLE_SLACK = 0.75
# The columns of an element.
KIND = 0  # HELIX or STRAND
SIZE = 1  # in residues
MIDDLE = 2  # x, y and z
DIRECTION = 5  # x, y and z of a unit vector
LENGTH = 8  # in angstroms


@helper
def elements_of(chain: Chain) -> np.ndarray:
    """Return a chain's helices and strands, with a row for each and the columns KIND to LENGTH."""
    found = np.zeros((MOST_ELEMENTS, LENGTH + 1), np.float32)
    count = 0
    start = 0
    for end in range(1, len(chain.secondary)):
        kind = chain.secondary[start]
        if chain.secondary[end] == kind:
            continue
        shortest = SHORTEST_HELIX if kind == HELIX else SHORTEST_STRAND
        if kind != COIL and end - start >= shortest and count < len(found):
            element = found[count]
            turn = 4 if kind == HELIX else 2  # a turn's mean lies on the axis
            for axis in range(3):
                for at in range(turn):
                    head = chain.ca_coords[axis, start - 1 + at] / turn
                    tail = chain.ca_coords[axis, end - at] / turn
                    element[MIDDLE + axis] += (head + tail) / 2
                    element[DIRECTION + axis] += tail - head
                element[LENGTH] += element[DIRECTION + axis] ** 2
            element[KIND] = kind
            element[SIZE] = end - start + 2
            element[LENGTH] = math.sqrt(element[LENGTH]) + 1e-3
            for axis in range(3):
                element[DIRECTION + axis] /= element[LENGTH]
            count += 1
        start = end
    return found[:count]


@helper
def _relations(elements: np.ndarray) -> np.ndarray:
    """Return how each two elements lie to each other, as (elements, elements, 5).

    The five are their distance, the cosine between their axes, the cosine of each axis with the line that joins them,
    and their handedness.
    """
    found = np.zeros((len(elements), len(elements), 5), np.float32)
    for one, a in enumerate(elements):
        for other, b in enumerate(elements):
            x, y, z = b[MIDDLE] - a[MIDDLE], b[MIDDLE + 1] - a[MIDDLE + 1], b[MIDDLE + 2] - a[MIDDLE + 2]
            p, q, r = a[DIRECTION:LENGTH]
            u, v, w = b[DIRECTION:LENGTH]
            distance = math.sqrt(x * x + y * y + z * z) + 1e-3
            relation = found[one, other]
            relation[0] = distance
            relation[1] = p * u + q * v + r * w
            relation[2] = (p * x + q * y + r * z) / distance
            relation[3] = (u * x + v * y + w * z) / distance
            relation[4] = ((q * w - r * v) * x + (r * u - p * w) * y + (p * v - q * u) * z) / distance
    return found


@float_helper
def _links(ours: np.ndarray, theirs: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return (nodes, nodes) weights, from 0 for no link to 1 for nodes whose elements' relations are the same."""
    links = np.zeros((len(nodes), len(nodes)), np.float32)
    for one in range(len(nodes)):
        a, b = nodes[one, 0], nodes[one, 1]
        for other in range(one):
            c, d = nodes[other, 0], nodes[other, 1]
            if c < a and d < b:
                slack = DISTANCE_SLACK + SLACK_PER_ANGSTROM * (ours[a, c, 0] + theirs[b, d, 0])
                misfit = ((ours[a, c, 0] - theirs[b, d, 0]) / slack) ** 2
                for term in range(1, 5):
                    misfit += (ours[a, c, term] - theirs[b, d, term]) ** 2 / (2 * ANGLE_SLACK**2)
                links[one, other] = links[other, one] = max(1 - misfit, 0)
    return links


@helper
def match_elements(ours: np.ndarray, theirs: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the score of the best match of two chains' elements, and the matched elements' end points.

    The score grows with the number and the size of the matched elements, and falls with each misfit. The end points
    are (6, points) paired coordinates, from which a superposition can start.
    """
    nodes = np.empty((len(ours) * len(theirs), 2), np.int64)
    sizes = np.empty(len(ours) * len(theirs))
    count = 0
    for a in range(len(ours)):
        for b in range(len(theirs)):
            nodes[count, 0], nodes[count, 1] = a, b
            sizes[count] = math.sqrt(min(ours[a, SIZE], theirs[b, SIZE]) * (1 if ours[a, KIND] == HELIX else 2))
            count += ours[a, KIND] == theirs[b, KIND]
    links = _links(_relations(ours), _relations(theirs), nodes[:count])
    degrees = np.zeros(count)
    gains = np.empty(count)  # what each node would add to the clique
    for one in range(count):
        for other in range(count):
            degrees[other] += links[one, other] ** 2 * sizes[one]

    # Grow a clique from each of the best-linked nodes.
    clique = np.empty(MOST_ELEMENTS, np.int64)
    best = np.empty(0, np.int64)
    best_score = 0.0
    tried = np.zeros(count, np.bool_)
    for _ in range(min(count, MOST_STARTS)):
        node = -1
        size = 0
        total = 0.0
        for other in range(count):
            gains[other] = 0.0
            if not tried[other] and (node < 0 or degrees[other] > degrees[node]):
                node = other
        tried[node] = True
        while node >= 0:
            added = node
            clique[size] = added
            total += gains[added]
            size += 1
            node = -1
            for other in range(count):
                link = links[added, other]
                gains[other] += link * (sizes[added] + sizes[other]) if link else -np.inf
                if gains[other] > 0 and (node < 0 or gains[other] * degrees[other] > gains[node] * degrees[node]):
                    node = other
        if total / size > best_score:
            best_score = total / size
            best = clique[:size].copy()

    coords = np.empty((6, 2 * len(best)), np.float32)
    for at, chosen in enumerate(best):
        a, b = ours[nodes[chosen, 0]], theirs[nodes[chosen, 1]]
        for axis in range(3):
            for tip in range(2):
                along_axis = (tip - 0.5) * min(a[LENGTH], b[LENGTH])
                coords[axis, 2 * at + tip] = a[MIDDLE + axis] + along_axis * a[DIRECTION + axis]
                coords[3 + axis, 2 * at + tip] = b[MIDDLE + axis] + along_axis * b[DIRECTION + axis]
    return best_score, coords
