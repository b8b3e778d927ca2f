"""How the batch changes with the cutoff."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sclassify_gui.data.annotation import Annotation, Parts, Status
from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.library import NO_FAMILY, family_sizes
from sclassify_gui.data.settings import Thresholds
from sclassify_gui.runtime.monitor import Monitor

Annotator = Callable[[Thresholds], Annotation]
COUNTED = (Status.known, Status.new, Status.unassigned)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The batch's families at each of CUTOFFS, with the edits and the other thresholds kept as they are."""

    family_of: np.ndarray  # int32 (cutoffs, queries)
    parts: list[Parts]  # at each cutoff
    counts: np.ndarray  # (COUNTED, cutoffs)

    def _segment_families(self, parts: Parts) -> np.ndarray:
        """Return the family of each query and of each of these parts, as (cutoffs, segments)."""
        of_parts = [np.append(each.family_of, NO_FAMILY)[each.segments.find(parts.segments)] for each in self.parts]
        return np.hstack([self.family_of, of_parts]) if len(parts.queries) else self.family_of

    def stable_range(self, annotation: Annotation, family: int, cutoff: float) -> tuple[float, float]:
        """Return the loosest and tightest cutoffs round this one between which the family keeps the same queries."""
        members = annotation.members(family)
        family_of = self._segment_families(annotation.parts)
        is_known = family < annotation.known_families
        # New families are numbered afresh at each cutoff, so one is followed by its first member.
        counterparts = np.full(len(CUTOFFS), family) if is_known else family_of[:, members[0]]
        inside = family_of == counterparts[:, None]  # (cutoffs, segments)
        same_queries = inside[:, members].all(axis=1) & (inside.sum(axis=1) == len(members))
        same_status = (counterparts != NO_FAMILY) & ((counterparts < annotation.known_families) == is_known)
        differing = CUTOFFS[~(same_queries & same_status)]
        above = differing[differing > cutoff].min(initial=np.inf)
        below = differing[differing < cutoff].max(initial=0)
        steady = [cutoff, *CUTOFFS[(below < CUTOFFS) & (above > CUTOFFS)]]
        return float(max(steady)), float(min(steady))


def sweep(annotate: Annotator, thresholds: Thresholds, monitor: Monitor) -> Sweep:
    """Annotate the batch at each of CUTOFFS, with the other thresholds as they are."""
    family_of = []
    parts = []
    counts = []
    for annotation in monitor.map(annotate, (thresholds._replace(cutoff=cutoff) for cutoff in CUTOFFS.tolist())):
        family_of.append(annotation.family_of.astype(np.int32))
        parts.append(annotation.parts)
        counts.append([annotation.count(status) for status in COUNTED])
    return Sweep(np.array(family_of), parts, np.array(counts).T)


def changed(before: Annotation, after: Annotation) -> np.ndarray:
    """Tell for each query whether it has another status, another known family, or other fellows in its new family."""
    in_other_known_family = (after.status == Status.known) & (before.family_of != after.family_of)
    differs = (before.status != after.status) | in_other_known_family
    still_new = np.flatnonzero((after.status == Status.new) & ~differs)
    family_before = before.family_of[still_new]
    family_after = after.family_of[still_new]
    # The numbers of new families may change. One is the same if its overlap with the earlier one is all of both.
    pair_codes = family_before * len(after.families) + family_after
    _, pair_of, pair_sizes = np.unique(pair_codes, return_inverse=True, return_counts=True)
    overlap = pair_sizes[pair_of]
    sizes_before, sizes_after = (family_sizes(each.family_of, len(each.families)) for each in (before, after))
    differs[still_new] = (overlap != sizes_before[family_before]) | (overlap != sizes_after[family_after])
    return differs
