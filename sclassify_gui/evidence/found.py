"""What a search found."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.choices import SearchChoice
from sclassify_gui.model.hits import ROUND_CUTOFFS, Hits
from sclassify_gui.model.matches import Links, Matches
from sclassify_gui.model.problems import Problem
from sclassify_gui.model.proteins import Library, Source

# Where `auto` turns to fast search, in residues. A batch has no families to help, but costs half as much a pair.
LARGE_LIBRARY, LARGE_BATCH = 3_000_000, 1_000_000


class Searches(NamedTuple):
    """Which kinds of pair have the fast search."""

    library: bool = False
    batch: bool = False

    @classmethod
    def chosen(cls, choice: SearchChoice, library: Library, batch_lengths: np.ndarray) -> "Searches":
        if choice != "auto":
            return cls(choice == "fast", choice == "fast")
        return cls(bool(len(library.proteins.residues) > LARGE_LIBRARY), bool(batch_lengths.sum() > LARGE_BATCH))

    def words(self, library: bool, batch: bool) -> str:
        """For a job with these kinds of pair."""
        ours, theirs = ("fast" if fast else "exact" for fast in self)
        if library and batch and ours != theirs:
            return f"{ours} in the library, {theirs} among the queries"
        return ours if library else theirs


@dataclass(frozen=True, eq=False)
class Evidence:
    """The queries' hits, which no cutoff changes."""

    library: Library
    hits: Hits
    has_query_pairs: bool
    mostly_masked: np.ndarray  # bool per query
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()
    matches: Matches | None = None  # these two are for the calibrated rule
    links: Links | None = None
    fast: Searches = Searches()  # noqa: RUF009
    given_cutoff: float | None = None  # no bundle lies across it, or across any of ROUND_CUTOFFS

    @property
    def search(self) -> str:
        return self.fast.words(bool(len(self.library)), self.has_query_pairs)

    @cached_property
    def has_bundles(self) -> bool:
        return self.hits.has_bundles

    def usable_cutoff(self, wanted: float) -> float:
        """The nearest at which the hits give an exact answer."""
        if not self.has_bundles or wanted == self.given_cutoff:
            return wanted
        return ROUND_CUTOFFS[np.argmin(abs(np.log(ROUND_CUTOFFS) - np.log(wanted)))]

    @cached_property
    def nearest(self) -> tuple[np.ndarray, np.ndarray]:
        """Per query, the family of its best library hit (the number of families if none) and that hit's strength."""
        hits, size = self.hits, len(self.library)
        strengths = hits.strongest(hits.per_hit(lambda pairs: pairs.targets < size, bool))
        best = hits.where(hits.per_hit(lambda it: (it.targets < size) & (it.strengths == strengths[it.rows]), bool))
        families = np.full(len(strengths), len(self.library.families))
        np.minimum.at(families, best.rows, self.library.family_of[best.targets])
        return families, strengths
