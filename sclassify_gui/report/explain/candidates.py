"""The families that some queries have hits in."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.hits import LOOSEST_CUTOFF, threshold_for
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.result import Result

MEANINGFUL_HIT = 3.0  # a weaker hit is too often chance to name a nearest family


def meaningful_significance(queries: np.ndarray | int) -> np.ndarray:
    """Return the significance that the best hit of so many queries needs, to say which family is nearest."""
    return MEANINGFUL_HIT + np.log10(np.maximum(queries, 1))


class Candidates(NamedTuple):
    """Families that some queries may belong to, the best first: by probability, then score, then strongest hit."""

    families: np.ndarray
    scores: np.ndarray  # the mean significance of the pairs below the cutoff; NaN where there is none
    pairs: np.ndarray  # how many are below the cutoff
    strongest: np.ndarray  # the significance of the best hit, below the cutoff or not
    probabilities: np.ndarray  # of a single query, on the library's evidence alone; NaN under the published rule

    def where(self, chosen: np.ndarray) -> "Candidates":
        """Return the chosen candidates."""
        return Candidates(*(column[chosen] for column in self))


def _predicted(result: Result, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the families that the calibrated rule weighed for a single query, and their probabilities.

    A family may come once for each segment of the query. For several queries, or another rule, there are none.
    """
    if result.probabilities is None or len(queries) != 1:
        return np.zeros(0, np.int64), np.zeros(0)
    predictions = result.probabilities.take(queries)
    shown = predictions.support > threshold_for(LOOSEST_CUTOFF)
    return predictions.families[shown], predictions.probabilities[shown]


def candidates(result: Result, queries: np.ndarray, library_only: bool = False) -> Candidates:
    """Return the families that these queries hit, with the published score against each as it stands at the end."""
    hits = result.hits
    at = hits.of_rows(queries)
    if library_only or result.settings.method == "single":
        at = at[hits.targets[at] < result.first_query]
    hit_families = result.family_of_everyone[hits.targets[at]]
    has_family = hit_families != NO_FAMILY
    at = at[has_family]
    significances = hits.significances[at]
    predicted_families, predicted_probabilities = _predicted(result, queries)

    # There is a row for each family that is hit or predicted.
    families, rows = np.unique(np.concatenate([hit_families[has_family], predicted_families]), return_inverse=True)
    row_of_hit = rows[: len(at)]
    row_of_prediction = rows[len(at) :]
    probabilities = np.full(len(families), np.nan)
    np.fmax.at(probabilities, row_of_prediction, predicted_probabilities)
    below_cutoff = significances > threshold_for(result.cutoff)
    pair_counts = below_cutoff * (hits.counts[at] if len(hits.counts) else 1)
    pairs = np.bincount(row_of_hit, pair_counts, len(families)).astype(np.int64)
    strongest = np.full(len(families), -np.inf, np.float32)
    np.maximum.at(strongest, row_of_hit, significances)
    totals = np.bincount(row_of_hit, significances * pair_counts, len(families))
    scores = totals / np.where(pairs, pairs, np.nan)
    order = np.lexsort((-strongest, -scores, -probabilities))
    return Candidates(families, scores, pairs, strongest, probabilities).where(order)
