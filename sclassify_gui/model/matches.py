"""How well proteins, or regions of them, fit their likeliest families."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.classification import NO_FAMILY
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.proteins import runs

CANDIDATES = 6
NO_HIT = -1.5  # stands for the strength of a pair that is too weak to be kept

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
    "best",  # strength
    "second",
    "total",  # counted from NO_HIT
    "bits",  # of the best pair
    "likeness",  # those bits, over the lower self-score of the two
    "member_length",
    "member_fit",  # Forward log-odds against that member, or a better one
    "fit",  # the same against the profile
    "decoy",  # the same with the sequence read backwards
    "bias",  # the part of a fit that the two compositions might explain
    "strength",  # of the fit, as -log10 E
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
    """What a family is like; one value per profile. A pair's excess is the log of its score beyond chance."""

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
    """The strength of the best hit, to a member or to the profile."""
    of_pairs = np.where(measures["pairs"] > 0, measures["best"], -np.inf)
    return np.where(measures["family"] == NO_FAMILY, -np.inf, np.maximum(of_pairs, measures["strength"]))


class Stretches(NamedTuple):
    """Whole proteins, or regions of them. What is classified is a stretch."""

    proteins: np.ndarray
    starts: np.ndarray  # from 0
    ends: np.ndarray  # exclusive

    @classmethod
    def join(cls, parts: Sequence["Stretches"]) -> "Stretches":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def where(self, chosen: np.ndarray | slice) -> "Stretches":
        return Stretches(*(column[chosen] for column in self))

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def of_proteins(self, proteins: np.ndarray) -> tuple["Stretches", np.ndarray]:
        """Those of these proteins, which are numbered anew in the order given; and which rows they were."""
        firsts, afters = np.searchsorted(self.proteins, proteins), np.searchsorted(self.proteins, proteins, "right")
        rows = runs(firsts, afters - firsts)
        return self.where(rows)._replace(proteins=np.repeat(np.arange(len(proteins)), afters - firsts)), rows


class Matches(NamedTuple):
    """Every protein with residues has a stretch or more. They are sorted by protein and start."""

    stretches: Stretches
    measures: np.ndarray  # MEASURES (stretches, CANDIDATES), strongest first
    traits: Traits
    known_families: int

    @classmethod
    def none(cls, stretches: Stretches) -> "Matches":
        """With no library."""
        measures = np.zeros((len(stretches.proteins), CANDIDATES), MEASURES)
        measures["family"] = NO_FAMILY
        return cls(stretches, measures, Traits(*np.ones((len(Traits._fields), 1))), 1)

    def where(self, chosen: np.ndarray | slice) -> "Matches":
        return self._replace(stretches=self.stretches.where(chosen), measures=self.measures[chosen])


class Verdicts(NamedTuple):
    """Each stretch's candidates, judged on the library's evidence alone; all but the first are (stretches, few)."""

    stretches: Stretches
    families: np.ndarray
    probabilities: np.ndarray  # for a protein that is as likely novel as not
    support: np.ndarray
    fragment: np.ndarray  # bool: far shorter than that family's members

    def take(self, proteins: np.ndarray) -> "Verdicts":
        stretches, rows = self.stretches.of_proteins(proteins)
        return Verdicts(stretches, *(column[rows] for column in self[1:]))


class Links(NamedTuple):
    """Hits within a batch, listed at both ends. Targets are rows."""

    hits: Hits
    lengths: np.ndarray
    self_bits: np.ndarray

    @classmethod
    def none(cls, lengths: np.ndarray) -> "Links":
        scores = np.zeros(0, np.float32)
        hits = Hits(np.zeros(len(lengths) + 1, np.int64), np.zeros(0, np.int32), scores, scores)
        return cls(hits, lengths, np.ones(len(lengths), np.float32))

    def take(self, rows: np.ndarray) -> "Links":
        """Among these rows alone, numbered in their order."""
        hits, place = self.hits.take(rows), np.full(len(self.lengths), -1, np.int32)
        place[rows] = np.arange(len(rows))
        hits = replace(hits, targets=hits.per_hit(lambda pairs: place[pairs.targets], np.int32))
        return Links(hits.where(hits.targets >= 0), self.lengths[rows], self.self_bits[rows])
