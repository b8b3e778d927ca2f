"""The families that some queries have hits in."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.result import Result


class Candidates(NamedTuple):
    """Best first. Those with no pair below the cutoff come last, with a NaN score."""

    families: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray
    strongest: np.ndarray
    probabilities: np.ndarray  # of a single query, on the library's evidence alone; NaN under the published rule

    def where(self, chosen: np.ndarray) -> "Candidates":
        return Candidates(*(column[chosen] for column in self))


def _judged(result: Result, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if result.probabilities is None or len(queries) != 1:
        return np.zeros(0, np.int64), np.zeros(0)
    predictions = result.probabilities.take(queries)
    shown = predictions.support > threshold_for(LOOSEST_CUTOFF)
    return predictions.families[shown], predictions.probabilities[shown]


def candidates(result: Result, queries: np.ndarray, library_only: bool = False) -> Candidates:
    """The published score against each family as it now stands."""
    hits = result.hits
    at = hits.of_rows(queries)
    if library_only or result.settings.method == "single":
        at = at[hits.targets[at] < result.first_query]
    families = result.family_of_everyone[hits.targets[at]]
    at = at[families != NO_FAMILY]
    significances = hits.significances[at]
    judged, chances = _judged(result, queries)
    families, place = np.unique(np.concatenate([families[families != NO_FAMILY], judged]), return_inverse=True)
    probabilities = np.full(len(families), np.nan)
    np.fmax.at(probabilities, place[len(significances) :], chances)
    place = place[: len(significances)]
    counts = (significances > threshold_for(result.cutoff)) * (hits.counts[at] if len(hits.counts) else 1)
    pairs = np.bincount(place, counts, len(families)).astype(np.int64)
    strongest = np.full(len(families), -np.inf, np.float32)
    np.maximum.at(strongest, place, significances)
    scores = np.bincount(place, significances * counts, len(families)) / np.where(pairs, pairs, np.nan)
    order = np.lexsort((-strongest, -scores, -probabilities))
    return Candidates(families, scores, pairs, strongest, probabilities).where(order)
