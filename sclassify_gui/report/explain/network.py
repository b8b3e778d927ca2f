"""A family's similarity network, laid out in the plane."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.simd import native_width
from sclassify_gui.data.hits import Pairs, threshold_for
from sclassify_gui.data.result import Result
from sclassify_gui.report.explain.proteins import gathered, members_of, sampled
from sclassify_gui.runtime.monitor import Monitor

MOST_NODES = 500
MOST_RESIDUES = 250_000
EDGES_DRAWN_PER_NODE = 6
ROUNDS = 80


@dataclass(frozen=True, eq=False)
class Network:
    members: np.ndarray
    names: np.ndarray
    family_size: int
    positions: np.ndarray  # (members, 2)
    edges: np.ndarray  # (edges, 2): each node's strongest
    pairs: int  # below the cutoff, drawn or not


def shown_members(result: Result, family: int) -> tuple[np.ndarray, int]:
    """As many as can be aligned while the user waits, and how many there are."""
    members = members_of(result, family)
    lengths = np.concatenate([result.library.proteins.lengths, result.queries.lengths])[members]
    return sampled(result, members, max(2, min(MOST_NODES, int(MOST_RESIDUES / lengths.mean())))), len(members)


def _layout(weights: np.ndarray, monitor: Monitor) -> np.ndarray:
    """All nodes repel, and each pair attracts by its significance (after Fruchterman and Reingold 1991)."""
    count = len(weights)
    positions = np.random.default_rng(0).normal(size=(count, 2)).astype(np.float32)
    for step in np.geomspace(1, 0.01, ROUNDS, dtype=np.float32):
        monitor.check()
        x, y = positions.T
        squared = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + np.float32(1e-3)
        pull = weights * np.sqrt(squared) - 1 / (count * squared)
        force = pull @ positions - (pull.sum(axis=1, keepdims=True) + np.float32(0.15)) * positions
        positions += step * force / np.maximum(np.linalg.norm(force, axis=1, keepdims=True), 1)
    return positions


def network_of(result: Result, family: int, monitor: Monitor) -> Network:
    """Searched afresh, because no job needs every pair of library members."""
    members, size = shown_members(result, family)
    proteins = gathered(result, members)
    block, space = (
        SequenceBlock.of(proteins, monitor),
        result.first_query + int(np.count_nonzero(result.queries.lengths)),
    )
    planned = tiles.triangle(block, np.arange(len(members)), len(native_width()))
    found = Pairs.join(list(monitor.map(lambda tile: AlignmentTask(tile, space).run(block), planned)))
    found = found.where(found.significances > threshold_for(result.network_cutoff))
    significances = np.zeros((len(members), len(members)), np.float32)
    significances[found.rows, found.targets] = significances[found.targets, found.rows] = found.significances + 2

    nearest = np.argsort(-significances, axis=1, kind="stable")[:, :EDGES_DRAWN_PER_NODE]
    edges = np.stack([np.repeat(np.arange(len(members)), nearest.shape[1]), nearest.ravel()], axis=1)
    edges = np.unique(np.sort(edges[significances[*edges.T] > 0], axis=1), axis=0)
    weights = significances**2
    totals = np.sqrt(weights.sum(axis=1) + 1e-6)
    positions = _layout(weights / np.outer(totals, totals), monitor)
    return Network(members, proteins.ids, size, positions, edges, len(found.rows))
