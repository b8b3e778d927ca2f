"""What a batch of queries has been found to be, at one set of thresholds."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Bools, Float32s, Float64s, Int8s, Int64s, Texts, require, stable_hashes, within
from sclassify_gui.data.hierarchy import NO_LEVEL
from sclassify_gui.data.library import NO_FAMILY, family_sizes
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.segments import NO_SEGMENT, Segments


class Status(IntEnum):
    """What became of a query. The names are those in the tables."""

    known = 0
    new = 1
    unassigned = 2
    skipped = 3


class Steps(NamedTuple):
    """Merge steps in order. With n segments, group g < n is named after segment g, and n + k is known family k."""

    joined: Int64s
    into: Int64s
    scores: Float64s  # the mean significance of the pairs that count
    pairs: Int64s
    confidences: Float64s  # NaN under the published rule
    joined_sizes: Int64s
    sizes: Int64s  # after the step, library members included

    @classmethod
    def none(cls) -> "Steps":
        """Return no steps."""
        return cls(*(np.zeros(0, kind) for kind in (int, int, float, int, float, int, int)))

    def groups_after(self, taken: int, groups: int) -> np.ndarray:
        """Return the group that each group is part of after this many steps."""
        return cluster_labels_after(self.joined[:taken], self.into[:taken], groups)

    def _segments_in(self, group: int, taken: int, segments: int) -> np.ndarray:
        groups = max(segments, self.into.max() + 1)
        return np.flatnonzero(self.groups_after(taken, groups)[:segments] == group)

    def joining(self, step: int, segments: int) -> np.ndarray:
        """Return the segments that move in this step, which is counted from 0."""
        return self._segments_in(self.joined[step], step, segments)

    def formed(self, step: int, segments: int) -> np.ndarray:
        """Return the segments in the group that this step makes."""
        return self._segments_in(self.into[step], step + 1, segments)


def cluster_labels_after(joined: np.ndarray, into: np.ndarray, groups: int) -> np.ndarray:
    """Return the group that each group ends in, once each of `joined` has gone into its partner."""
    labels = np.arange(groups)
    labels[joined] = into
    for _ in range(len(labels).bit_length()):  # each round doubles the number of steps that have been followed
        further = labels[labels]
        if np.array_equal(further, labels):
            break
        labels = further
    return labels


class Regions(NamedTuple):
    """The segments of queries that are in known families, by query and start."""

    queries: Int64s
    starts: Int64s  # from 0
    ends: Int64s  # exclusive
    families: Int64s
    scores: Float64s
    confidences: Float64s
    fragment: Bools  # far shorter than the family's members

    @classmethod
    def none(cls) -> "Regions":
        """Return no regions, as a rule that does not look for them gives."""
        return cls(*(np.zeros(0, kind) for kind in (int, int, int, int, float, float, bool)))

    def where(self, chosen: np.ndarray) -> "Regions":
        """Return the chosen regions."""
        return Regions(*(column[chosen] for column in self))


class Parts(NamedTuple):
    """The stretches of known queries that are in no known family, by query and start. They may form new families."""

    queries: Int64s
    starts: Int64s  # from 0
    ends: Int64s  # exclusive
    family_of: Int64s  # these four are as for the queries of an Annotation
    scores: Float64s
    confidences: Float64s
    edited: Texts

    @classmethod
    def none(cls) -> "Parts":
        """Return no parts."""
        return cls(*(np.zeros(0, kind) for kind in (int, int, int, int, float, float, object)))

    def check(self) -> None:
        """Refuse stored parts whose arrays do not fit together."""
        require({column.shape for column in self} == {(len(self.queries),)})

    @property
    def segments(self) -> Segments:
        """Where the parts lie."""
        return Segments(self.queries, self.starts, self.ends)

    def keys(self, queries: Proteins) -> np.ndarray:
        """Return a uint64 hash of each part's query and range, by which edits find it as they do a query."""
        places = np.stack([queries.keys[self.queries], self.starts.view(np.uint64), self.ends.view(np.uint64)], axis=1)
        return stable_hashes(place.tobytes() for place in places.astype("<u8"))


def statuses(family_of: np.ndarray, known_families: int, skipped: np.ndarray) -> np.ndarray:
    """Return each query's Status."""
    cases = [skipped, family_of == NO_FAMILY, family_of < known_families]
    return np.select(cases, [Status.skipped, Status.unassigned, Status.known], Status.new).astype(np.int8)


@dataclass(frozen=True, eq=False)
class Annotation:
    """The level, family and confidence of each query, in input order. Sequences and structures share this type.

    Its segments are what the steps merge: with u queries, segment q < u is the whole of query q, and u + p is part p.
    """

    families: Texts  # the library's families, then the new ones, most distinct sequences first
    known_families: int
    steps: Steps  # as the rule took them, whatever the edits
    regions: Regions  # where the rule looked for them
    parts: Parts
    is_provisional: bool  # general values stand in for a model that is still being fitted to the library
    # The rest have a value for each query.
    family_of: Int64s  # an index into `families`, or NO_FAMILY
    status: Int8s
    scores: Float64s  # of the step that placed the query; NaN where none did
    confidences: Float64s  # NaN under the published rule
    related_to: Texts  # for a query in no known family: its superfamily or fold, if the library has that
    related_levels: Int8s  # which of the two that is, as an index into LEVELS, or NO_LEVEL
    indirect: Bools  # in a known family only thanks to other queries
    likeliest: Int64s  # the best known family for a query that was left out of it, or NO_FAMILY
    likeliest_confidences: Float64s
    nearest: Int64s  # the known family with the best single hit, or NO_FAMILY
    nearest_significances: Float32s  # of that hit
    mostly_masked: Bools  # the search ignored most of its residues
    edited: Texts  # the kind of edit that last touched it, or nothing

    @classmethod
    def of(
        cls, families: np.ndarray, known_families: int, family_of: np.ndarray, skipped: np.ndarray, steps: Steps
    ) -> "Annotation":
        """Return an annotation with these families, and with nothing else said of any query."""
        count = len(family_of)
        return cls(
            families=families,
            known_families=known_families,
            steps=steps,
            regions=Regions.none(),
            parts=Parts.none(),
            is_provisional=False,
            family_of=family_of,
            status=statuses(family_of, known_families, skipped),
            scores=np.full(count, np.nan),
            confidences=np.full(count, np.nan),
            related_to=np.full(count, "", object),
            related_levels=np.full(count, NO_LEVEL, np.int8),
            indirect=np.zeros(count, bool),
            likeliest=np.full(count, NO_FAMILY),
            likeliest_confidences=np.full(count, np.nan),
            nearest=np.full(count, NO_FAMILY),
            nearest_significances=np.full(count, -np.inf, np.float32),
            mostly_masked=np.zeros(count, bool),
            edited=np.full(count, "", object),
        )

    def check(self) -> None:
        """Refuse a stored annotation whose arrays do not fit together."""
        count = len(self.family_of)
        arrays = [value for value in vars(self).values() if isinstance(value, np.ndarray)]
        require(all(array.shape == (count,) for array in arrays if array is not self.families))
        require(within(self.status, 0, len(Status)) and within(self.related_levels, 0, NO_LEVEL + 1))
        for families in (self.family_of, self.likeliest, self.nearest, self.regions.families, self.parts.family_of):
            require(within(families, NO_FAMILY, len(self.families)))
        require(within(self.regions.queries, 0, count) and within(self.parts.queries, 0, count))
        require(within(self.steps.joined, 0, self.segment_count))
        require(within(self.steps.into, 0, self.segment_count + self.known_families))

    @property
    def segment_count(self) -> int:
        """The number of queries and parts."""
        return len(self.family_of) + len(self.parts.queries)

    @cached_property
    def segment_queries(self) -> np.ndarray:
        """The query that each segment is, or is a part of."""
        return np.append(np.arange(len(self.family_of)), self.parts.queries)

    @cached_property
    def segment_families(self) -> np.ndarray:
        """The family of each segment, or NO_FAMILY."""
        return np.append(self.family_of, self.parts.family_of)

    def segments(self, queries: Proteins) -> Segments:
        """Return where each segment lies in the queries."""
        return Segments.join([Segments.whole(np.arange(len(queries)), queries.lengths), self.parts.segments])

    def counterparts(self, other: "Annotation") -> np.ndarray:
        """Return the segment here for each segment of another annotation of the same queries, or NO_SEGMENT."""
        count = len(self.family_of)
        found = self.parts.segments.find(other.parts.segments)
        return np.append(np.arange(count), np.where(found == NO_SEGMENT, NO_SEGMENT, count + found))

    def segment_keys(self, queries: Proteins) -> np.ndarray:
        """Return the key by which edits find each segment."""
        return np.append(queries.keys, self.parts.keys(queries))

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of segments in each family."""
        return family_sizes(self.segment_families, len(self.families))

    @cached_property
    def memberships(self) -> tuple[np.ndarray, np.ndarray]:
        """The families and the queries of all the pairs in which the query, or any piece of it, is in the family."""
        families = np.append(self.segment_families, self.regions.families)
        queries = np.append(self.segment_queries, self.regions.queries)
        count = max(len(self.family_of), 1)
        return np.divmod(np.unique((families * count + queries)[families != NO_FAMILY]), count)

    @property
    def used_families(self) -> np.ndarray:
        """The families that have a query or a piece of one."""
        return np.unique(self.memberships[0])

    @property
    def new_families(self) -> int:
        """The number of families that are not the library's."""
        return len(self.families) - self.known_families

    @property
    def labels(self) -> np.ndarray:
        """Each query's family name, empty where it has none."""
        return self.names_of(self.family_of)

    @property
    def levels(self) -> np.ndarray:
        """The lowest of LEVELS at which the library has each query's category, or NO_LEVEL."""
        return np.where(self.status == Status.known, 0, self.related_levels)

    @property
    def categories(self) -> np.ndarray:
        """The name of that category, empty where there is none."""
        return np.where(self.status == Status.known, self.labels, self.related_to)

    def names_of(self, families: np.ndarray) -> np.ndarray:
        """Return the names of these families. NO_FAMILY gets an empty one."""
        return np.append(self.families, "")[families]

    def members(self, family: int) -> np.ndarray:
        """Return the segments in a family."""
        return np.flatnonzero(self.segment_families == family)

    def family_named(self, name: str) -> int | None:
        """Return the index of the family with this name, if there is one."""
        found = np.flatnonzero(self.families == name)
        return int(found[0]) if len(found) else None

    def count(self, status: Status) -> int:
        """Return the number of queries with this status."""
        return int(np.count_nonzero(self.status == status))
