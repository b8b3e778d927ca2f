"""The families that some queries have hits in."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.analysis import Analysis
from sclassify_gui.explain.proteins import family_of_everyone
from sclassify_gui.model.classification import NO_FAMILY
from sclassify_gui.model.hits import threshold_for


class Candidates(NamedTuple):
    """Best first. Those with no pair below the cutoff come last, with a NaN score."""

    families: np.ndarray
    scores: np.ndarray
    pairs: np.ndarray
    strongest: np.ndarray

    def where(self, chosen: np.ndarray) -> "Candidates":
        return Candidates(*(column[chosen] for column in self))


def candidates(analysis: Analysis, queries: np.ndarray, library_only: bool = False) -> Candidates:
    """The published score against each family as it now stands."""
    job, hits = analysis.job, analysis.job.evidence.hits
    at = hits.of_rows(queries)
    if library_only or job.settings.method == "single":
        at = at[hits.targets[at] < len(job.library)]
    families, strengths = family_of_everyone(analysis)[hits.targets[at]], hits.strengths[at]
    strengths = strengths[families != NO_FAMILY]
    families, place = np.unique(families[families != NO_FAMILY], return_inverse=True)
    counts = strengths > threshold_for(analysis.cutoff)
    pairs, strongest = np.bincount(place[counts], minlength=len(families)), np.full(len(families), -np.inf, np.float32)
    np.maximum.at(strongest, place, strengths)
    scores = np.bincount(place, strengths * counts) / np.where(pairs, pairs, np.nan) if len(place) else np.zeros(0)
    return Candidates(families, scores, pairs, strongest).where(np.lexsort((-strongest, -scores)))
