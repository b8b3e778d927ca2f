"""`auto`: a cutoff from the library's curves, tightened until the batch's doubtful assignments are rare."""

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
TOLERATED_DOUBT = 0.02
COSTLY = 0.7  # the user is told when tightening keeps less than this share of the direct assignments
OWN_HIT_CUTOFF = 0.1


def doubt_in(result: Annotation, library: Library, hits: Hits, method: Method, cutoff: float) -> DoubtfulCounts:
    searched = len(result.status) - result.count(Status.skipped)
    assigned = result.count(Status.new if library.is_empty else Status.known)
    chained = 0
    if method != "single" and not library.is_empty:
        family_of_target = np.concatenate([library.family_of, np.full(len(result.status), -2, np.int32)])
        own = hits.per_hit(lambda pairs: family_of_target[pairs.targets] == result.family_of[pairs.rows], bool)
        alone = hits.strongest(own) <= threshold_for(max(OWN_HIT_CUTOFF, cutoff))
        chained = int(np.count_nonzero(alone & (result.status == Status.known)))
    return DoubtfulCounts(assigned, searched * -np.expm1(-cutoff), chained)


def can_tell(library: Library) -> bool:
    """Whether the library is large enough for its curves to choose a cutoff."""
    return len(library.families) >= FEWEST_FAMILIES and library.sizes[library.sizes > 1].sum() >= FEWEST_PROTEINS


def _cautious(why: str) -> Thresholds:
    return Thresholds(CAUTIOUS_CUTOFF, f"A cautious fixed value ({CAUTIOUS_CUTOFF:g}), because {why}.")


def without_curves(library: Library) -> Thresholds:
    if library.is_empty:
        return _cautious("there is no library")
    return _cautious("there are no curves yet" if can_tell(library) else "the library is too small to tell")


def from_curves(library: Library, curves: Curves, tolerated: float | None = None) -> Thresholds:
    if not can_tell(library) or np.isnan(curves.accuracy + curves.misclassification).any():
        return _cautious("the library is too small to tell")
    accuracy, misclassification = curves.accuracy, curves.misclassification
    most, useful = RequestedThresholds(tolerated=tolerated).aim, LEAST_USEFUL_ACCURACY if tolerated is None else 0
    allowed, limit = (
        (misclassification <= most) & (accuracy >= useful),
        f"mis-classification at or under {percent(most)}",
    )
    if tolerated is not None and not allowed.any():
        return Thresholds(float(CUTOFFS[-1]), f"No cutoff keeps {limit}, so this is the tightest.")
    if allowed.any():
        best = np.lexsort((misclassification, -accuracy, ~allowed))[0]
        return Thresholds(float(CUTOFFS[best]), f"The curves' best accuracy with {limit} is at {CUTOFFS[best]:g}.")
    best = np.argmin(1 - accuracy + misclassification)
    reason = f"No cutoff gets half right with {limit}. The sum of the two errors is least at {CUTOFFS[best]:g}."
    return Thresholds(float(CUTOFFS[best]), reason)


def tightened(choice: Thresholds, doubt_at: Callable[[float], DoubtfulCounts]) -> Thresholds:
    """The first cutoff from `choice` on with tolerable doubt; failing that, the one with the least."""
    doubts = {}
    for cutoff in map(float, CUTOFFS[choice.cutoff >= CUTOFFS]):
        doubts[cutoff] = doubt_at(cutoff)
        if doubts[cutoff].share <= TOLERATED_DOUBT:
            aim = f"under {TOLERATED_DOUBT:.0%}"
            break
    else:
        cutoff, aim = min(doubts, key=lambda tried: doubts[tried].share), "as rare as they can be"
    if cutoff == choice.cutoff:
        return choice
    reason = f"{choice.reason} Tightened to {cutoff:g} to keep chance and chained assignments {aim}."
    direct = max(doubt.assigned - doubt.chained - doubt.by_chance for doubt in doubts.values())
    if doubts[choice.cutoff].chained and doubts[cutoff].assigned < COSTLY * direct:
        reason += " That loses many direct hits: try the calibrated rule or the single method, which do not chain."
    return Thresholds(cutoff, reason)
