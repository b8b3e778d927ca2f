"""A query laid over a library member."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.align.simd import native_width
from sclassify_gui.align.structure.chain import Chains
from sclassify_gui.align.structure.compare import FACTS, compare
from sclassify_gui.data.structures import Structures
from sclassify_gui.runtime.monitor import Monitor


class Superposition(NamedTuple):
    names: tuple[str, str]
    one: np.ndarray  # (residues, 3), round its centre
    other: np.ndarray  # moved onto it
    pairs: np.ndarray
    chained: np.ndarray  # the pairs of the chain of fragments
    facts: np.ndarray  # FACTS

    @property
    def summary(self) -> str:
        facts = self.facts
        return (
            f"TM-score {facts['our_tm']:.2f} over the query, {facts['their_tm']:.2f} over the member. "
            f"{facts['aligned']:.0f} residues aligned, RMSD {facts['deviation']:.1f} \N{ANGSTROM SIGN}."
        )


def superpose(two: Structures, monitor: Monitor) -> Superposition:
    facts = np.zeros(1, FACTS)
    pairs, motion, chained = compare(Chains.of(two, monitor.stop), native_width(), 0, np.array([1]), facts)
    monitor.check()
    one, other = (places - places.mean(axis=0) for places in np.split(two.coordinates, two.proteins.lengths[:1]))
    return Superposition(tuple(two.proteins.ids), one, other @ motion[:, :3].T + motion[:, 3], pairs, chained, facts[0])
