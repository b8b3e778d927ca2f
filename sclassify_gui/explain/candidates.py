"""The families that some queries have hits in."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.explain.proteins import family_of_everyone
from sclassify_gui.job import Analysis
from sclassify_gui.model.classification import NO_FAMILY
from sclassify_gui.model.hits import LOOSEST_CUTOFF, pairs_in, threshold_for


class Candidates(NamedTuple):
    """Best first. Those with no pair below the cutoff come last, with a NaN score."""

    families: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray
    strongest: np.ndarray
    probabilities: np.ndarray  # of a single query, on the library's evidence alone; NaN under the published rule

    def where(self, chosen: np.ndarray) -> "Candidates":
        return Candidates(*(column[chosen] for column in self))


def _judged(analysis: Analysis, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if analysis.job.verdicts is None or len(queries) != 1:
        return np.zeros(0, np.int64), np.zeros(0)
    verdicts = analysis.job.verdicts.take(queries)
    shown = verdicts.support > threshold_for(LOOSEST_CUTOFF)
    return verdicts.families[shown], verdicts.probabilities[shown]


def candidates(analysis: Analysis, queries: np.ndarray, library_only: bool = False) -> Candidates:
    """The published score against each family as it now stands."""
    job, hits = analysis.job, analysis.job.evidence.hits
    at = hits.of_rows(queries)
    if library_only or job.settings.method == "single":
        at = at[hits.targets[at] < len(job.library)]
    families = family_of_everyone(analysis)[hits.targets[at]]
    at = at[families != NO_FAMILY]
    strengths = hits.strengths[at]
    judged, chances = _judged(analysis, queries)
    families, place = np.unique(np.concatenate([families[families != NO_FAMILY], judged]), return_inverse=True)
    probabilities = np.full(len(families), np.nan)
    np.fmax.at(probabilities, place[len(strengths) :], chances)
    place = place[: len(strengths)]
    counts = (strengths > threshold_for(analysis.cutoff)) * pairs_in(hits.bits[at]).astype(np.int64)
    pairs = np.bincount(place, counts, len(families)).astype(np.int64)
    strongest = np.full(len(families), -np.inf, np.float32)
    np.maximum.at(strongest, place, strengths)
    scores = np.bincount(place, strengths * counts, len(families)) / np.where(pairs, pairs, np.nan)
    order = np.lexsort((-strongest, -scores, -probabilities))
    return Candidates(families, scores, pairs, strongest, probabilities).where(order)
