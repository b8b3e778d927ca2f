"""The calibrated rule's curves for a batch, and its `auto` confidence."""

import numpy as np

from sclassify_gui.classify.prior_shift import KNOWN, Odds
from sclassify_gui.data.curves import CUTOFFS, Curves, Tradeoff
from sclassify_gui.data.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.data.library import Library
from sclassify_gui.data.models import Calibration, OutOfFoldPredictions
from sclassify_gui.data.settings import RequestedThresholds, Thresholds, confidence_text, percent
from sclassify_gui.validate.curves import Rate
from sclassify_gui.validate.cutoff import LEAST_USEFUL_ACCURACY, TOLERATED_DOUBT, is_large_enough

EVEN_FACTORS = np.ones(3)  # the factors of `Odds.confidences` for a batch like the training set, which is half novel
# The confidences that are tried: even steps in log-odds, rounded as they are shown.
CONFIDENCES = np.unique([float(confidence_text(1 / (1 + np.exp(-odds)))) for odds in np.arange(-9, 9, 0.05)])
CAUTIOUS_CONFIDENCE = 0.5
CAUTIOUS_CUTOFF = 0.01  # with a confidence beside it, this need not be as tight as the published rule's
# Every merge that is on offer joins homologues, so a wrong one costs less than a family that is left in two.
LEAST_MERGE_CONFIDENCE = 0.33
# Unless the user gives a limit, `auto` goes no lower than this proposal's confidence, even if the curves allow it.
UNLIKELY_PROPOSAL = Odds(np.array([0.4]), np.array([0.9]), np.array([np.inf]))
LEAST_CONFIDENCE = 0.1  # among strangers, even a small share of them would outnumber the true members


def _odds(predictions: OutOfFoldPredictions) -> Odds:
    return Odds(predictions.right, predictions.novel_if_wrong, predictions.support)


def tradeoff(predictions: OutOfFoldPredictions, factors: np.ndarray, cutoff: float) -> Tradeoff:
    """Return the accuracy and the mis-classification at each of CONFIDENCES, for one cutoff."""
    confidences = np.where(predictions.support > threshold_for(cutoff), _odds(predictions).confidences(factors), -1)

    def share(passing: np.ndarray, among: np.ndarray) -> np.ndarray:
        ordered = np.sort(confidences[passing])
        return (len(ordered) - np.searchsorted(ordered, CONFIDENCES)) / (np.count_nonzero(among) or np.nan)

    cutoffs = np.full(len(CONFIDENCES), cutoff)
    accuracy = share(predictions.correct, ~predictions.novel)
    misclassification = share(predictions.novel, predictions.novel)
    return Tradeoff("calibrated", cutoffs, CONFIDENCES, accuracy, misclassification)


def curves_at(calibration: Calibration, factors: np.ndarray, confidence: float, with_rebuilt: bool) -> Curves:
    """Return the calibration's curves over CUTOFFS, redrawn for this least confidence and these factors.

    The quality of the rebuilt families cannot be redrawn, so it is kept as it is if `with_rebuilt`, or else dropped.
    """
    predictions = calibration.predictions
    thresholds = [threshold_for(cutoff) for cutoff in CUTOFFS]
    _, families = np.unique(predictions.families, return_inverse=True)
    is_confident = _odds(predictions).confidences(factors) >= confidence
    cutoffs_passed = np.searchsorted(thresholds, predictions.support) * is_confident

    def rate(passing: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        counts = np.zeros((len(CUTOFFS) + 1, families.max(initial=0) + 1))
        np.add.at(counts, (cutoffs_passed[passing], families[passing]), 1)
        passing_each_cutoff = np.cumsum(counts[::-1], axis=0)[-2::-1]
        tests = np.bincount(families[among], minlength=counts.shape[1])
        return Rate(tests, passing_each_cutoff).with_error()

    accuracy, accuracy_error = rate(predictions.correct, ~predictions.novel)
    misclassification, misclassification_error = rate(predictions.novel, predictions.novel)
    return calibration.curves.but(
        accuracy=accuracy,
        accuracy_error=accuracy_error,
        misclassification=misclassification,
        misclassification_error=misclassification_error,
        rebuilt=calibration.curves.rebuilt if with_rebuilt else {},
        confidence=confidence,
    )


def _suggested(
    library: Library, predictions: OutOfFoldPredictions | None, factors: np.ndarray, tolerated: float | None
) -> tuple[float, str]:
    """Return the least confidence that `auto` takes from the library's curves, and the reason to show for it."""
    rates = tradeoff(predictions, factors, LOOSEST_CUTOFF) if predictions and is_large_enough(library) else None
    if rates is None or np.isnan(rates.accuracy + rates.misclassification).any():
        if library.is_empty:
            why = "there is no library"
        elif is_large_enough(library) and not predictions:
            why = "there are no curves yet"
        else:
            why = "the library is too small to tell"
        return CAUTIOUS_CONFIDENCE, f"Cautious fixed values, because {why}."
    limit = RequestedThresholds(tolerated=tolerated).aim
    aim = f"mis-classification at or under {percent(limit)}"
    floor = max(UNLIKELY_PROPOSAL.confidences(factors)[0], LEAST_CONFIDENCE) if tolerated is None else 0
    allowed = (rates.misclassification <= limit) & (floor <= CONFIDENCES)
    best = int(np.argmax(allowed)) if allowed.any() else len(allowed) - 1
    if tolerated is not None or (allowed.any() and rates.accuracy[best] >= LEAST_USEFUL_ACCURACY):
        least = float(CONFIDENCES[best])
        achieved = aim if allowed.any() else "it as low as it goes"
        return least, f"A confidence of {confidence_text(least)} keeps {achieved}."
    errors = np.where(floor <= CONFIDENCES, rates.misclassification - rates.accuracy, 9)
    least = float(CONFIDENCES[np.argmin(errors)])
    return least, f"No confidence gets half right with {aim}. The two errors' sum is least at {confidence_text(least)}."


def usual_cutoff(library: Library, predictions: OutOfFoldPredictions | None) -> float:
    """Return the cutoff for when the user gives none: the loosest, if the library's curves can set a confidence."""
    return LOOSEST_CUTOFF if predictions and is_large_enough(library) else CAUTIOUS_CUTOFF


def choose(
    library: Library, predictions: OutOfFoldPredictions | None, requested: RequestedThresholds, factors: np.ndarray
) -> Thresholds:
    """Return the thresholds for a batch with these factors. Those left to `auto` come from the library alone."""
    least = requested.min_confidence
    reason = ""
    merge_confidence = max(least or 0, LEAST_MERGE_CONFIDENCE)
    if least is None:
        least, reason = _suggested(library, predictions, factors, requested.tolerated)
    return Thresholds(
        requested.cutoff or usual_cutoff(library, predictions), reason, least, merge_confidence, tuple(factors.tolist())
    )


def chance_hit_probabilities(odds: Odds, factors: np.ndarray) -> np.ndarray:
    """Return the probability that each proposal is a novel query's chance hit.

    Of the novel queries with a hit at least this good, chance explains as many as the e-value says.
    """
    kinds = odds.kinds() * factors[:, None]
    novel = 1 - kinds[KNOWN] / kinds.sum(axis=0)
    order = np.argsort(-odds.support, kind="stable")
    as_good = np.cumsum(novel[order])[np.searchsorted(-odds.support[order], -odds.support, "right") - 1]
    by_chance = novel.sum() * 10.0 ** -np.clip(odds.support, 0, 30)
    return novel * np.minimum(by_chance / np.maximum(as_good, 1e-12), 1)


def tightened(suggested: Thresholds, confidences: np.ndarray, chances: np.ndarray) -> Thresholds:
    """Return the thresholds with the confidence raised, if need be, until few assignments are due to chance.

    `confidences` and `chances` have a value for each of the batch's proposals; see `chance_hit_probabilities`.
    """
    order = np.argsort(-confidences, kind="stable")
    least = suggested.confidence or 0.0
    tried = np.append(least, CONFIDENCES[least < CONFIDENCES])
    assigned = np.searchsorted(-confidences[order], -tried, "right")
    tolerable = np.append(0, np.cumsum(chances[order]))[assigned] <= TOLERATED_DOUBT * assigned
    if tolerable[0]:
        return suggested
    raised = float(tried[np.argmax(tolerable) if tolerable.any() else -1])
    reason = f"Raised to {confidence_text(raised)} to keep chance assignments under {TOLERATED_DOUBT:.0%}."
    return suggested._replace(confidence=raised, reason=f"{suggested.reason} {reason}")
