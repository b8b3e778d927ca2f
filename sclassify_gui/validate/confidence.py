"""The calibrated rule's curves for a batch, and its `auto` confidence."""

import numpy as np

from sclassify_gui.classify.prior_shift import KNOWN, Odds
from sclassify_gui.data.curves import CUTOFFS, Curves, Tradeoff
from sclassify_gui.data.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.data.library import Library
from sclassify_gui.data.models import Calibration, OutOfFoldPredictions
from sclassify_gui.data.settings import RequestedThresholds, Thresholds, confidence_text, percent
from sclassify_gui.validate.curves import Rate
from sclassify_gui.validate.cutoff import LEAST_USEFUL_ACCURACY, TOLERATED_DOUBT, can_tell

EVEN = np.ones(3)
CONFIDENCES = np.unique([float(confidence_text(1 / (1 + np.exp(-odds)))) for odds in np.arange(-9, 9, 0.05)])
CAUTIOUS_CONFIDENCE = 0.5
CAUTIOUS_CUTOFF = 0.01  # with a confidence beside it, this need not be as tight as the published rule's
LEAST_MERGE_CONFIDENCE = 0.4  # a family left in two costs about as much as two families made one
# Unless the user asks for it, a library that leaves room under the limit does not fill it with long shots.
LONG_SHOT = Odds(np.array([0.4]), np.array([0.9]), np.array([np.inf]))
LEAST_CONFIDENCE = 0.1  # among strangers, even a small share of them would outnumber the true members


def _odds(trials: OutOfFoldPredictions) -> Odds:
    return Odds(trials.right, trials.novel_if_wrong, trials.support)


def tradeoff(trials: OutOfFoldPredictions, factors: np.ndarray, cutoff: float) -> Tradeoff:
    confidences = np.where(trials.support > threshold_for(cutoff), _odds(trials).confidences(factors), -1)

    def share(passing: np.ndarray, among: np.ndarray) -> np.ndarray:
        ordered = np.sort(confidences[passing])
        return (len(ordered) - np.searchsorted(ordered, CONFIDENCES)) / (np.count_nonzero(among) or np.nan)

    cutoffs = np.full(len(CONFIDENCES), cutoff)
    return Tradeoff(
        "calibrated", cutoffs, CONFIDENCES, share(trials.correct, ~trials.novel), share(trials.novel, trials.novel)
    )


def curves_at(calibration: Calibration, factors: np.ndarray, confidence: float, with_rebuilt: bool) -> Curves:
    trials, thresholds = calibration.predictions, [threshold_for(cutoff) for cutoff in CUTOFFS]
    families = np.unique(trials.families, return_inverse=True)[1]
    passed = np.searchsorted(thresholds, trials.support) * (_odds(trials).confidences(factors) >= confidence)

    def rate(passing: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = np.zeros((len(CUTOFFS) + 1, families.max(initial=0) + 1))
        np.add.at(counts, (passed[passing], families[passing]), 1)
        tests = np.bincount(families[among], minlength=counts.shape[1])
        return Rate(tests, np.cumsum(counts[::-1], axis=0)[-2::-1]).with_error()

    (accuracy, accuracy_error), (wrong, wrong_error) = (
        rate(trials.correct, ~trials.novel),
        rate(trials.novel, trials.novel),
    )
    return calibration.curves.but(
        accuracy=accuracy,
        accuracy_error=accuracy_error,
        misclassification=wrong,
        misclassification_error=wrong_error,
        rebuilt=calibration.curves.rebuilt if with_rebuilt else {},
        confidence=confidence,
    )


def _suggested(
    library: Library, trials: OutOfFoldPredictions | None, factors: np.ndarray, tolerated: float | None
) -> tuple[float, str]:
    rates = tradeoff(trials, factors, LOOSEST_CUTOFF) if trials and can_tell(library) else None
    if rates is None or np.isnan(rates.accuracy + rates.misclassification).any():
        why = "there are no curves yet" if can_tell(library) and not trials else "the library is too small to tell"
        return (
            CAUTIOUS_CONFIDENCE,
            f"Cautious fixed values, because {'there is no library' if library.is_empty else why}.",
        )
    limit = RequestedThresholds(tolerated=tolerated).aim
    floor = max(LONG_SHOT.confidences(factors)[0], LEAST_CONFIDENCE) if tolerated is None else 0
    allowed, aim = (
        (rates.misclassification <= limit) & (floor <= CONFIDENCES),
        f"mis-classification at or under {percent(limit)}",
    )
    best = int(np.argmax(allowed)) if allowed.any() else len(allowed) - 1
    if tolerated is not None or (allowed.any() and rates.accuracy[best] >= LEAST_USEFUL_ACCURACY):
        least = float(CONFIDENCES[best])
        return (
            least,
            f"A confidence of {confidence_text(least)} keeps {aim if allowed.any() else 'it as low as it goes'}.",
        )
    least = float(CONFIDENCES[np.argmin(np.where(floor <= CONFIDENCES, rates.misclassification - rates.accuracy, 9))])
    return least, f"No confidence gets half right with {aim}. The two errors' sum is least at {confidence_text(least)}."


def usual_cutoff(library: Library, trials: OutOfFoldPredictions | None) -> float:
    return LOOSEST_CUTOFF if trials and can_tell(library) else CAUTIOUS_CUTOFF


def choose(
    library: Library, trials: OutOfFoldPredictions | None, limits: RequestedThresholds, factors: np.ndarray
) -> Thresholds:
    """From the library alone, for a batch with these factors."""
    least, reason = limits.min_confidence, ""
    merging = max(least or 0, LEAST_MERGE_CONFIDENCE)
    if least is None:
        least, reason = _suggested(library, trials, factors, limits.tolerated)
    return Thresholds(limits.cutoff or usual_cutoff(library, trials), reason, least, merging, tuple(factors.tolist()))


def chance_of_each(odds: Odds, factors: np.ndarray) -> np.ndarray:
    """The probability that each proposal is a novel query's chance hit.

    Of the novel queries with a hit at least this good, chance explains as many as the e-value says.
    """
    kinds = odds.kinds() * factors[:, None]
    novel, order = 1 - kinds[KNOWN] / kinds.sum(axis=0), np.argsort(-odds.support, kind="stable")
    as_good = np.cumsum(novel[order])[np.searchsorted(-odds.support[order], -odds.support, "right") - 1]
    by_chance = novel.sum() * 10.0 ** -np.clip(odds.support, 0, 30)
    return novel * np.minimum(by_chance / np.maximum(as_good, 1e-12), 1)


def tightened(choice: Thresholds, confidences: np.ndarray, chances: np.ndarray) -> Thresholds:
    """The first confidence from that of `choice` on at which few of the batch's assignments are due to chance."""
    order, least = np.argsort(-confidences, kind="stable"), choice.confidence or 0.0
    tried = np.append(least, CONFIDENCES[least < CONFIDENCES])
    made = np.searchsorted(-confidences[order], -tried, "right")
    tolerable = np.append(0, np.cumsum(chances[order]))[made] <= TOLERATED_DOUBT * made
    if tolerable[0]:
        return choice
    raised = float(tried[np.argmax(tolerable) if tolerable.any() else -1])
    reason = f"Raised to {confidence_text(raised)} to keep chance assignments under {TOLERATED_DOUBT:.0%}."
    return choice._replace(confidence=raised, reason=f"{choice.reason} {reason}")
