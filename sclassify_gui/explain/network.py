"""A family's similarity network, laid out in the plane."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.explain.proteins import gathered, members_of, sampled
from sclassify_gui.job import Analysis
from sclassify_gui.model.hits import Pairs, threshold_for
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.search import tiles
from sclassify_gui.search.bench import Bench
from sclassify_gui.search.exact import Aligning
from sclassify_gui.search.lanes import native_width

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


def shown_members(analysis: Analysis, family: int) -> tuple[np.ndarray, int]:
    """As many as can be aligned while the user waits, and how many there are."""
    members = members_of(analysis, family)
    lengths = np.concatenate([analysis.job.library.proteins.lengths, analysis.job.queries.lengths])[members]
    return sampled(analysis, members, max(2, min(MOST_NODES, int(MOST_RESIDUES / lengths.mean())))), len(members)


def _layout(weights: np.ndarray, monitor: Monitor) -> np.ndarray:
    """All nodes repel, and each pair attracts by its strength (after Fruchterman and Reingold 1991)."""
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


def network_of(analysis: Analysis, family: int, monitor: Monitor) -> Network:
    """Searched afresh, because no job needs every pair of library members."""
    members, size = shown_members(analysis, family)
    proteins = gathered(analysis, members)
    bench, space = Bench.of(proteins, monitor), len(analysis.job.library) + len(analysis.job.batch.graph.rows)
    planned = tiles.triangle(bench, np.arange(len(members)), len(native_width()))
    found = Pairs.join(list(monitor.map(lambda tile: Aligning(tile, space).run(bench), planned)))
    found = found.where(found.strengths > threshold_for(analysis.network_cutoff))
    strengths = np.zeros((len(members), len(members)), np.float32)
    strengths[found.rows, found.targets] = strengths[found.targets, found.rows] = found.strengths + 2

    nearest = np.argsort(-strengths, axis=1, kind="stable")[:, :EDGES_DRAWN_PER_NODE]
    edges = np.stack([np.repeat(np.arange(len(members)), nearest.shape[1]), nearest.ravel()], axis=1)
    edges = np.unique(np.sort(edges[strengths[*edges.T] > 0], axis=1), axis=0)
    weights = strengths**2
    totals = np.sqrt(weights.sum(axis=1) + 1e-6)
    positions = _layout(weights / np.outer(totals, totals), monitor)
    return Network(members, proteins.ids, size, positions, edges, len(found.rows))
