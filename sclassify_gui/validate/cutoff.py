"""The `auto` cutoff: one from the library's curves, tightened until the batch's doubtful assignments are rare."""

from collections.abc import Callable

import numpy as np

from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.choices import Method
from sclassify_gui.data.curves import CUTOFFS, Curves
from sclassify_gui.data.hits import Hits, threshold_for
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import DoubtfulCounts
from sclassify_gui.data.settings import RequestedThresholds, Thresholds, percent

CAUTIOUS_CUTOFF = 1e-5
FEWEST_FAMILIES = 5
FEWEST_PROTEINS = 50
LEAST_USEFUL_ACCURACY = 0.5  # any library keeps mis-classification low by assigning next to nothing
TOLERATED_DOUBT = 0.02  # the share of assignments that may be by chance or chained
COSTLY = 0.7  # the user is told when tightening keeps less than this share of the direct assignments
OWN_HIT_CUTOFF = 0.1  # a query with a hit this good in its family is not chained, however tight the cutoff


def count_doubtful(
    annotation: Annotation, library: Library, hits: Hits, method: Method, cutoff: float
) -> DoubtfulCounts:
    """Count the assignments, those that chance would give at this cutoff, and those made only through other queries."""
    searched = len(annotation.status) - annotation.count(Status.skipped)
    assigned = annotation.count(Status.new if library.is_empty else Status.known)
    chained = 0
    if method != "single" and not library.is_empty:
        family_of_target = np.concatenate([library.family_of, np.full(len(annotation.status), -2, np.int32)])
        in_own_family = hits.per_hit(
            lambda pairs: family_of_target[pairs.targets] == annotation.family_of[pairs.rows], bool
        )
        no_own_hit = hits.strongest(in_own_family) <= threshold_for(max(OWN_HIT_CUTOFF, cutoff))
        chained = int(np.count_nonzero(no_own_hit & (annotation.status == Status.known)))
    return DoubtfulCounts(assigned, searched * -np.expm1(-cutoff), chained)


def is_large_enough(library: Library) -> bool:
    """Tell whether the library is large enough for its curves to choose a cutoff."""
    return len(library.families) >= FEWEST_FAMILIES and library.sizes[library.sizes > 1].sum() >= FEWEST_PROTEINS


def _cautious(why: str) -> Thresholds:
    """Return the cautious fixed cutoff, with this reason for it."""
    return Thresholds(CAUTIOUS_CUTOFF, f"A cautious fixed value ({CAUTIOUS_CUTOFF:g}), because {why}.")


def without_curves(library: Library) -> Thresholds:
    """Return the cutoff to use when the library has no curves."""
    if library.is_empty:
        return _cautious("there is no library")
    return _cautious("there are no curves yet" if is_large_enough(library) else "the library is too small to tell")


def from_curves(library: Library, curves: Curves, tolerated: float | None = None) -> Thresholds:
    """Return the cutoff with the best accuracy among those that keep mis-classification within the limit.

    Where none does, it is the tightest if the user gave the limit, and else the one with the least sum of errors.
    """
    if not is_large_enough(library) or np.isnan(curves.accuracy + curves.misclassification).any():
        return _cautious("the library is too small to tell")
    accuracy = curves.accuracy
    misclassification = curves.misclassification
    most_misclassified = RequestedThresholds(tolerated=tolerated).aim
    least_accuracy = LEAST_USEFUL_ACCURACY if tolerated is None else 0
    allowed = (misclassification <= most_misclassified) & (accuracy >= least_accuracy)
    aim_text = f"mis-classification at or under {percent(most_misclassified)}"
    if tolerated is not None and not allowed.any():
        return Thresholds(float(CUTOFFS[-1]), f"No cutoff keeps {aim_text}, so this is the tightest.")
    if allowed.any():
        best = np.lexsort((misclassification, -accuracy, ~allowed))[0]
        return Thresholds(float(CUTOFFS[best]), f"The curves' best accuracy with {aim_text} is at {CUTOFFS[best]:g}.")
    best = np.argmin(1 - accuracy + misclassification)
    reason = f"No cutoff gets half right with {aim_text}. The sum of the two errors is least at {CUTOFFS[best]:g}."
    return Thresholds(float(CUTOFFS[best]), reason)


def tightened(suggested: Thresholds, doubt_at: Callable[[float], DoubtfulCounts]) -> Thresholds:
    """Return the first cutoff from the suggested one on with tolerable doubt, or else the one with the least."""
    doubts = {}
    for cutoff in map(float, CUTOFFS[suggested.cutoff >= CUTOFFS]):
        doubts[cutoff] = doubt_at(cutoff)
        if doubts[cutoff].share <= TOLERATED_DOUBT:
            aim = f"under {TOLERATED_DOUBT:.0%}"
            break
    else:
        cutoff = min(doubts, key=lambda tried: doubts[tried].share)
        aim = "as rare as they can be"
    if cutoff == suggested.cutoff:
        return suggested
    reason = f"{suggested.reason} Tightened to {cutoff:g} to keep chance and chained assignments {aim}."
    direct = max(doubt.assigned - doubt.chained - doubt.by_chance for doubt in doubts.values())
    if doubts[suggested.cutoff].chained and doubts[cutoff].assigned < COSTLY * direct:
        reason += " That loses many direct hits: try the calibrated rule or the single method, which do not chain."
    return Thresholds(cutoff, reason)
