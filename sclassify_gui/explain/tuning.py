"""How the batch changes with the cutoff."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.job import Analysis
from sclassify_gui.model.classification import NO_FAMILY, Classification, Status
from sclassify_gui.model.curves import CUTOFFS
from sclassify_gui.model.monitor import Monitor

COUNTED = (Status.known, Status.new, Status.unassigned)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The batch, with its edits and its confidence, at each of CUTOFFS."""

    family_of: np.ndarray  # int32 (cutoffs, queries)
    counts: np.ndarray  # (COUNTED, cutoffs)

    def steady_range(self, result: Classification, family: int) -> tuple[float, float]:
        """The loosest and tightest cutoffs round the present one between which the family has the same queries."""
        members = result.members(family)
        homes = np.full(len(CUTOFFS), family) if family < result.known_families else self.family_of[:, members[0]]
        inside = self.family_of == homes[:, None]
        same = inside[:, members].all(axis=1) & (inside.sum(axis=1) == len(members)) & (homes != NO_FAMILY)
        same &= (homes < result.known_families) == (family < result.known_families)
        differing = CUTOFFS[~same]
        above = differing[differing > result.cutoff].min(initial=np.inf)
        below = differing[differing < result.cutoff].max(initial=0)
        steady = [result.cutoff, *CUTOFFS[(below < CUTOFFS) & (above > CUTOFFS)]]
        return float(max(steady)), float(min(steady))


def sweep(analysis: Analysis, monitor: Monitor) -> Sweep:
    family_of, counts = [], []
    choices = (analysis.choice._replace(cutoff=cutoff) for cutoff in CUTOFFS.tolist())
    for result in monitor.map(lambda choice: analysis.job.classified(choice, analysis.edits), choices):
        family_of.append(result.family_of.astype(np.int32))
        counts.append([result.count(status) for status in COUNTED])
    return Sweep(np.array(family_of), np.array(counts).T)


def changed(before: Classification, after: Classification) -> np.ndarray:
    """Per query: another status, another known family, or other company in its new family."""
    differs = (before.status != after.status) | ((after.status == Status.known) & (before.family_of != after.family_of))
    new = np.flatnonzero((after.status == Status.new) & ~differs)
    was, is_ = before.family_of[new], after.family_of[new]
    _, cell, shared = np.unique(was * len(after.families) + is_, return_inverse=True, return_counts=True)
    differs[new] = (shared[cell] != before.sizes[was]) | (shared[cell] != after.sizes[is_])
    return differs
