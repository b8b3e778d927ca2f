"""What the scorers found out about a batch of queries. No threshold changes it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Bools
from sclassify_gui.data.choices import SearchChoice
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import ROUND_CUTOFFS, Hits
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import Matches
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.runtime.problems import Problem

# Where `auto` turns to fast search, in residues. A batch has no families to help, but costs half as much a pair.
LARGE_LIBRARY = 3_000_000
LARGE_BATCH = 1_000_000


class Searches(NamedTuple):
    """Which kinds of pair are searched, and which of them with the prefilter."""

    in_library: bool = False
    in_batch: bool = False
    fast_in_library: bool = False
    fast_in_batch: bool = False

    @classmethod
    def chosen(cls, choice: SearchChoice, library: Library, batch_lengths: np.ndarray, in_batch: bool) -> "Searches":
        """Return the searches of a job with this library and queries of these lengths."""
        is_auto = choice == "auto"
        return cls(
            in_library=bool(library.member_count),
            in_batch=in_batch,
            fast_in_library=len(library.proteins.residues) > LARGE_LIBRARY if is_auto else choice == "fast",
            fast_in_batch=int(batch_lengths.sum()) > LARGE_BATCH if is_auto else choice == "fast",
        )

    def __str__(self) -> str:
        in_library = "fast" if self.fast_in_library else "exact"
        in_batch = "fast" if self.fast_in_batch else "exact"
        if self.in_library and self.in_batch and in_library != in_batch:
            return f"{in_library} in the library, {in_batch} among the queries"
        return in_library if self.in_library else in_batch


@dataclass(frozen=True, eq=False)
class Evidence:
    """Each scorer fills in its own fields. The measurements that only a fitted model reads are not stored."""

    hits: Hits  # a row for each query
    mostly_masked: Bools  # per query
    searches: Searches = field(default_factory=Searches)
    given_cutoff: float | None = None  # no bundle lies across it, or across any of ROUND_CUTOFFS
    problems: tuple[Problem, ...] = ()
    sources: tuple[Source, ...] = ()
    copies: Copies | None = None  # if the search left them out; a copy then hits no query but its representative
    graph: SegmentGraph | None = None  # from which the calibrated rule builds new families
    matches: Matches | None = field(default=None, metadata={"stored": False})
    candidate_features: np.ndarray | None = field(default=None, metadata={"stored": False})  # of structures

    @classmethod
    def none(cls, queries: int) -> "Evidence":
        """Return what is known of so many queries before any scorer has run."""
        return cls(Hits.none(queries), np.zeros(queries, bool))

    @property
    def query_copies(self) -> Copies:
        """The queries that stood for others in the search."""
        return self.copies or Copies.none(self.hits.row_count)

    @cached_property
    def has_bundles(self) -> bool:
        """Whether any hit stands for several pairs."""
        return self.hits.has_bundles

    def usable_cutoff(self, wanted: float) -> float:
        """Return the nearest cutoff at which the hits give an exact answer."""
        if not self.has_bundles or wanted == self.given_cutoff:
            return wanted
        return ROUND_CUTOFFS[np.argmin(abs(np.log(ROUND_CUTOFFS) - np.log(wanted)))]

    def best_hits(self, library: Library) -> tuple[Hits, np.ndarray]:
        """Return each query's best hits in the library, with any ties, and their significance or minus infinity."""
        hits = self.hits
        members = library.member_count
        best = hits.strongest(hits.per_hit(lambda pairs: pairs.targets < members, bool))
        is_best = hits.per_hit(
            lambda pairs: (pairs.targets < members) & (pairs.significances == best[pairs.rows]), bool
        )
        return hits.where(is_best), best

    def nearest_families(self, library: Library) -> tuple[np.ndarray, np.ndarray]:
        """Return the family of each query's best hit in the library, or NO_FAMILY, and that hit's significance."""
        hits, best = self.best_hits(library)
        families = np.full(len(best), len(library.families))
        np.minimum.at(families, hits.rows, library.family_of[hits.targets])
        return np.where(families < len(library.families), families, NO_FAMILY), best


@dataclass(frozen=True, eq=False)
class Search:
    """The result of `sclassify search`: every hit of the queries in a library."""

    library: Proteins
    queries: Proteins
    hits: Hits
