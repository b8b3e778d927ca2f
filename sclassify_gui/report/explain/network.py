"""A family's similarity network, laid out in the plane."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.simd import native_width
from sclassify_gui.data.hits import Pairs, threshold_for
from sclassify_gui.data.result import Result
from sclassify_gui.report.explain.proteins import lengths_of, members_of, sample_proteins, take_proteins
from sclassify_gui.runtime.monitor import Monitor

MOST_NODES = 500
MOST_RESIDUES = 250_000
EDGES_DRAWN_PER_NODE = 6
LAYOUT_ROUNDS = 80


@dataclass(frozen=True, eq=False)
class Network:
    """A family's proteins, or a sample of them, with their positions and the edges to draw."""

    members: np.ndarray  # library members and queries, numbered together
    names: np.ndarray
    family_size: int  # before sampling
    positions: np.ndarray  # (members, 2)
    edges: np.ndarray  # (edges, 2): indices into `members`, for each node's strongest pairs
    pairs: int  # how many are below the cutoff, drawn or not


def shown_members(result: Result, family: int) -> tuple[np.ndarray, int]:
    """Return as many of a family's proteins as can be aligned while the user waits, and how many it has in all."""
    members = members_of(result, family)
    within_budget = int(MOST_RESIDUES / lengths_of(result, members).mean())
    most = max(2, min(MOST_NODES, within_budget))
    return sample_proteins(result, members, most), len(members)


def _layout(weights: np.ndarray, monitor: Monitor) -> np.ndarray:
    """Return a position for each node, as (nodes, 2), given the (nodes, nodes) weights of the edges.

    All nodes repel, and each pair attracts by its weight (after Fruchterman and Reingold 1991).
    """
    count = len(weights)
    positions = np.random.default_rng(0).normal(size=(count, 2)).astype(np.float32)
    for step in np.geomspace(1, 0.01, LAYOUT_ROUNDS, dtype=np.float32):
        monitor.check()
        x, y = positions.T
        squared_distances = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2 + np.float32(1e-3)
        pull = weights * np.sqrt(squared_distances) - 1 / (count * squared_distances)
        force = pull @ positions - (pull.sum(axis=1, keepdims=True) + np.float32(0.15)) * positions
        positions += step * force / np.maximum(np.linalg.norm(force, axis=1, keepdims=True), 1)
    return positions


def _strongest_edges(similarities: np.ndarray) -> np.ndarray:
    """Return each node's strongest few edges, as (edges, 2) with each edge listed once."""
    nearest = np.argsort(-similarities, axis=1, kind="stable")[:, :EDGES_DRAWN_PER_NODE]
    nodes = np.repeat(np.arange(len(similarities)), nearest.shape[1])
    edges = np.stack([nodes, nearest.ravel()], axis=1)
    edges = edges[similarities[*edges.T] > 0]
    return np.unique(np.sort(edges, axis=1), axis=0)


def network_of(result: Result, family: int, monitor: Monitor) -> Network:
    """Return a family's network. Its pairs are aligned afresh, because no job needs every pair of library members."""
    members, size = shown_members(result, family)
    proteins = take_proteins(result, members)
    block = SequenceBlock.of(proteins, monitor)
    # E-values are for a search of the whole library and batch, and not of this family alone.
    search_space = result.library.member_count + int(np.count_nonzero(result.queries.lengths))
    planned = tiles.triangle(block, np.arange(len(members)), len(native_width()))
    found = Pairs.join(list(monitor.map(lambda tile: AlignmentTask(tile, search_space).run(block), planned)))
    found = found.where(found.significances > threshold_for(result.network_cutoff))
    # A significance is -1 at the loosest cutoff. With 2 added, every pair is above the 0 that stands for no pair.
    similarities = np.zeros((len(members), len(members)), np.float32)
    similarities[found.rows, found.targets] = similarities[found.targets, found.rows] = found.significances + 2

    weights = similarities**2
    norms = np.sqrt(weights.sum(axis=1) + 1e-6)
    positions = _layout(weights / np.outer(norms, norms), monitor)
    return Network(members, proteins.ids, size, positions, _strongest_edges(similarities), len(found.rows))
