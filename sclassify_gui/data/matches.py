"""How well proteins, or regions of them, fit their likeliest families."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Bools, Float32s, Int32s, require
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.segments import Segments

CANDIDATES = 6
NO_HIT = -1.5  # stands for the significance of a pair that is too weak to be kept

_PLACES = (
    "family",  # NO_FAMILY where a row has fewer candidates
    "profile",
    "start",  # of the best alignment with the profile, from 0
    "end",
    "before",  # columns of the profile that it leaves out
    "after",
)
_AMOUNTS = (
    "size",  # the family's members
    "pairs",  # those that are hit
    "best",  # significance
    "second",
    "total",  # counted from NO_HIT
    "bits",  # of the best pair
    "likeness",  # those bits, over the lower self-score of the two
    "member_length",
    "member_fit",  # Forward log-odds against that member, or a better one
    "fit",  # the same against the profile
    "decoy",  # the same with the sequence read backwards
    "bias",  # the part of a fit that the two compositions might explain
    "significance",  # of the fit, as -log10 E
    "score",  # of the best alignment, over the most that the profile can give
    "aligned",
    "favourites",  # aligned residues that score best in their column
    "conserved",  # aligned columns with a strong favourite
    "kept",  # those that have it
    "gaps",
    "gap_length",
    "alike",  # per residue, the log-odds under the family's composition
    "unlike",  # the divergence from it
)
MEASURES = np.dtype([(name, np.int32) for name in _PLACES] + [(name, np.float32) for name in _AMOUNTS], align=True)


class Traits(NamedTuple):
    """What each family is like, with one value per profile. A pair's excess is the log of its score beyond chance."""

    log_length: np.ndarray  # mean
    log_length_spread: np.ndarray
    shortest: np.ndarray
    longest: np.ndarray
    beyond: np.ndarray  # residues past the end of a profile that was cut short
    diversity: np.ndarray  # amino acids per column, in effect
    cohesion: np.ndarray  # the mean likeness of two members
    nearest: np.ndarray  # the mean excess of a member's best pair
    loneliest: np.ndarray  # the least
    loners: np.ndarray  # the share of members with no clear relative
    linked: np.ndarray  # the share of pairs that are beyond chance
    excess: np.ndarray  # the mean over all pairs
    composition: np.ndarray  # (profiles, 20)
    exemplars: np.ndarray  # (profiles, a few) members: the most typical, then each the least like those before


def support(measures: np.ndarray) -> np.ndarray:
    """Return the significance of each candidate's best hit, to a member or to the profile."""
    of_pairs = np.where(measures["pairs"] > 0, measures["best"], -np.inf)
    return np.where(measures["family"] == NO_FAMILY, -np.inf, np.maximum(of_pairs, measures["significance"]))


class Matches(NamedTuple):
    """The measurements of each segment against its candidate families. Every protein with residues has a segment."""

    segments: Segments
    measures: np.ndarray  # MEASURES (segments, CANDIDATES), strongest first
    traits: Traits
    known_families: int

    @classmethod
    def none(cls, segments: Segments) -> "Matches":
        """Return the matches of a job with no library."""
        measures = np.zeros((len(segments.proteins), CANDIDATES), MEASURES)
        measures["family"] = NO_FAMILY
        return cls(segments, measures, Traits(*np.ones((len(Traits._fields), 1))), 1)

    def where(self, chosen: np.ndarray | slice) -> "Matches":
        """Return the matches of the chosen segments."""
        return self._replace(segments=self.segments.where(chosen), measures=self.measures[chosen])


class FamilyProbabilities(NamedTuple):
    """Each segment's candidates, judged on the library's evidence alone. The arrays are (segments, CANDIDATES)."""

    segments: Segments
    families: Int32s
    probabilities: Float32s  # for a protein that is as likely novel as not
    support: Float32s
    fragment: Bools  # far shorter than that family's members

    def check(self) -> None:
        """Refuse stored probabilities whose arrays do not fit together."""
        require({column.shape for column in self[1:]} == {(len(self.segments.lengths), self.families.shape[1])})
        require((np.diff(self.segments.proteins) >= 0).all() and (self.segments.lengths > 0).all())
        require((self.families[self.probabilities > 0] != NO_FAMILY).all())

    def take(self, proteins: np.ndarray) -> "FamilyProbabilities":
        """Return the rows of these proteins, which are numbered anew in the order given."""
        segments, rows = self.segments.of_proteins(proteins)
        return FamilyProbabilities(segments, *(column[rows] for column in self[1:]))
