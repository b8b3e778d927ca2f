"""A query laid over a library member."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align.simd import native_width
from sclassify_gui.align.structure.chain import Chains
from sclassify_gui.align.structure.compare import STRUCTURE_FEATURES, compare
from sclassify_gui.data.structures import Structures
from sclassify_gui.runtime.monitor import Monitor


class Superposition(NamedTuple):
    """The C-alpha traces of a query and a member in one frame, in angstroms, and how well they match."""

    names: tuple[str, str]
    one: np.ndarray  # (residues, 3): the query, centred on the origin
    other: np.ndarray  # (residues, 3): the member, moved onto the query
    pairs: np.ndarray  # (pairs, 2): the residues that the superposition aligns
    chained: np.ndarray  # (pairs, 2): the residues that the chain of matching fragments aligns
    facts: np.ndarray  # one record of STRUCTURE_FEATURES

    @property
    def summary(self) -> str:
        """The TM-scores, the number of aligned residues and the RMSD, as sentences."""
        measures = self.facts
        return (
            f"TM-score {measures['our_tm']:.2f} over the query, {measures['their_tm']:.2f} over the member. "
            f"{measures['aligned']:.0f} residues aligned, RMSD {measures['deviation']:.1f} \N{ANGSTROM SIGN}."
        )


def superpose(two: Structures, monitor: Monitor) -> Superposition:
    """Return the second of two structures laid over the first."""
    measures = np.zeros(1, STRUCTURE_FEATURES)
    pairs, transform, chained = compare(Chains.of(two, monitor.stop), native_width(), 0, np.array([1]), measures)
    monitor.check()
    traces = np.split(two.coordinates, two.proteins.lengths[:1])
    one, other = (ca_coords - ca_coords.mean(axis=0) for ca_coords in traces)
    rotation = transform[:, :3]
    translation = transform[:, 3]
    moved = other @ rotation.T + translation
    return Superposition(tuple(two.proteins.ids), one, moved, pairs, chained, measures[0])
