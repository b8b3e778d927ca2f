"""How the batch changes with the cutoff."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.settings import Thresholds
from sclassify_gui.runtime.monitor import Monitor

Annotator = Callable[[Thresholds], Annotation]
COUNTED = (Status.known, Status.new, Status.unassigned)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The batch, with its edits and its confidence, at each of CUTOFFS."""

    family_of: np.ndarray  # int32 (cutoffs, queries)
    counts: np.ndarray  # (COUNTED, cutoffs)

    def steady_range(self, annotation: Annotation, family: int, cutoff: float) -> tuple[float, float]:
        """The loosest and tightest cutoffs round the present one between which the family has the same queries."""
        members = annotation.members(family)
        cluster_labels = (
            np.full(len(CUTOFFS), family) if family < annotation.known_families else self.family_of[:, members[0]]
        )
        inside = self.family_of == cluster_labels[:, None]
        same = inside[:, members].all(axis=1) & (inside.sum(axis=1) == len(members)) & (cluster_labels != NO_FAMILY)
        same &= (cluster_labels < annotation.known_families) == (family < annotation.known_families)
        differing = CUTOFFS[~same]
        above = differing[differing > cutoff].min(initial=np.inf)
        below = differing[differing < cutoff].max(initial=0)
        steady = [cutoff, *CUTOFFS[(below < CUTOFFS) & (above > CUTOFFS)]]
        return float(max(steady)), float(min(steady))


def sweep(annotate: Annotator, thresholds: Thresholds, monitor: Monitor) -> Sweep:
    """Annotate the batch at each of CUTOFFS, with the other thresholds as they are."""
    family_of = []
    counts = []
    for annotation in monitor.map(annotate, (thresholds._replace(cutoff=cutoff) for cutoff in CUTOFFS.tolist())):
        family_of.append(annotation.family_of.astype(np.int32))
        counts.append([annotation.count(status) for status in COUNTED])
    return Sweep(np.array(family_of), np.array(counts).T)


def changed(before: Annotation, after: Annotation) -> np.ndarray:
    """Per query: another status, another known family, or other company in its new family."""
    differs = (before.status != after.status) | ((after.status == Status.known) & (before.family_of != after.family_of))
    new = np.flatnonzero((after.status == Status.new) & ~differs)
    was, is_ = before.family_of[new], after.family_of[new]
    _, cell, shared = np.unique(was * len(after.families) + is_, return_inverse=True, return_counts=True)
    differs[new] = (shared[cell] != before.sizes[was]) | (shared[cell] != after.sizes[is_])
    return differs
