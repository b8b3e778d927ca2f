"""The graph from which the calibrated rule builds new families: segments of queries, and the links between them."""

from dataclasses import dataclass, field, replace
from typing import Annotated, NamedTuple

import numpy as np

from sclassify_gui.data.arrays import Bools, Float32s, Int64s, require, within
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import Hits, Pairs
from sclassify_gui.data.segments import Segments

SPAN_STEPS = 255  # a span's ends are counted in this many steps along a segment's unmasked residues
UNTRACED = 0  # the spans of a link whose alignment was not traced
END_TO_END = int(np.array([0, SPAN_STEPS, 0, SPAN_STEPS], np.uint8).view(np.uint32)[0])


def span_ends(spans: np.ndarray) -> np.ndarray:
    """Return packed spans as (links, 4) steps: the start and the end in the row's segment, and then in the target's."""
    return spans.view(np.uint8).reshape(-1, 4)


def mirrored_spans(spans: np.ndarray) -> np.ndarray:
    """Return packed spans as they are seen from the other end of their links."""
    return spans << 16 | spans >> 16


@dataclass(frozen=True, eq=False)
class Links(Hits):
    """Hits between segments, each listed at both of its ends. A target is the number of a row.

    A hit to the profile of a seed ends at one of the seed's members, and counts as a pair for each of them.
    """

    spans: Annotated[np.ndarray, np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))  # see span_ends
    by_profile: Bools = field(default_factory=lambda: np.zeros(0, bool))

    @classmethod
    def of(cls, hits: Hits, spans: np.ndarray) -> "Links":
        """Return hits between pairs of segments, with their spans."""
        return cls(hits.starts, *hits.columns, spans, np.zeros(len(hits), bool))

    @classmethod
    def to_profiles(cls, pairs: Pairs, spans: np.ndarray, rows: int) -> "Links":
        """Return these hits to profiles as links among so many rows."""
        pairs = Pairs.join([pairs, pairs.mirrored()])
        order = np.argsort(pairs.rows, kind="stable")
        pairs = pairs.where(order)
        starts = np.searchsorted(pairs.rows, np.arange(rows + 1))
        return cls(starts, *pairs[1:], np.append(spans, mirrored_spans(spans))[order], np.ones(len(order), bool))

    def check(self) -> None:
        """Refuse stored links whose arrays do not fit together."""
        super().check()
        require(len(self.spans) == len(self.by_profile) == len(self) and within(self.targets, 0, self.row_count))


class SegmentGraph(NamedTuple):
    """Segment q is the whole of query q. After those come the parts that a query's known regions may leave over.

    Only representatives have links. Every array has a value for each segment.
    """

    segments: Segments
    copies: Copies
    copy_significances: Float32s  # of a copy's hit to its representative
    self_bits: Float32s
    seeds: Int64s  # a label that the members of one tight cluster share; such a cluster has a profile
    links: Links
    space: int  # the number of proteins that the e-values were worked out for
    batch_size: int  # how many of those were compared with each other

    @classmethod
    def unlinked(cls, lengths: np.ndarray, copies: Copies | None = None) -> "SegmentGraph":
        """Return whole proteins of these lengths, with no links."""
        count = len(lengths)
        return cls(
            segments=Segments.whole(np.arange(count), lengths),
            copies=copies or Copies.none(count),
            copy_significances=np.zeros(count, np.float32),
            self_bits=np.ones(count, np.float32),
            seeds=np.arange(count),
            links=Links.of(Hits.none(count), np.zeros(0, np.uint32)),
            space=max(count, 1),
            batch_size=max(count, 1),
        )

    def check(self) -> None:
        """Refuse a stored graph whose arrays do not fit together."""
        count = self.links.row_count
        columns = (*self.segments, self.copies.originals, self.copy_significances, self.self_bits, self.seeds)
        require({column.shape for column in columns} == {(count,)} and within(self.seeds, 0, count))
        require(self.space > 0 and self.batch_size > 0)
        require(within(self.segments.proteins[self.query_count :], 0, self.query_count))

    @property
    def query_count(self) -> int:
        """The number of queries, which is also that of the first part."""
        return int(self.segments.proteins.max(initial=-1)) + 1

    @property
    def parts(self) -> Segments:
        """The segments that are not whole queries, sorted by query."""
        return self.segments.where(np.s_[self.query_count :])

    @property
    def log_batch_share(self) -> float:
        """The log10 of the share of `space` that the batch makes up. Copies count once."""
        return float(np.log10(self.batch_size / self.space))

    @property
    def self_significances(self) -> np.ndarray:
        """About what each segment's hit to an identical one would be."""
        cells = np.maximum(self.segments.lengths, 1.0) ** 2
        return (self.self_bits * np.log10(2) - np.log10(cells * self.space)).astype(np.float32)

    def take(self, queries: np.ndarray) -> "SegmentGraph":
        """Return the graph of these queries and their parts, with the queries numbered anew in the order given."""
        parts, part_rows = self.parts.of_proteins(queries)
        rows = np.append(queries, self.query_count + part_rows)
        wholes = self.segments.where(queries)._replace(proteins=np.arange(len(queries)))
        copies = self.copies.take(rows)

        # A copy that takes the place of its representative takes its links too.
        standing = np.flatnonzero(copies.is_representative)
        sources = self.copies.representatives[rows]
        place = np.full(len(self.seeds), -1, np.int32)
        place[sources[standing]] = standing
        links = self.links.take(sources, only=copies.is_representative)
        targets = links.per_hit(lambda pairs: place[pairs.targets], np.int32)

        # A profile counts for as long as most of the seed that it was built from is there.
        seeds = self.seeds[sources]
        sizes = np.bincount(self.seeds[self.copies.is_representative], minlength=len(place))
        is_intact = 2 * np.bincount(seeds[standing], minlength=len(place)) > sizes
        is_kept = links.per_hit(lambda pairs: is_intact[seeds[pairs.rows]] & is_intact[self.seeds[pairs.targets]], bool)
        is_kept |= ~links.by_profile
        is_kept &= targets >= 0
        return SegmentGraph(
            segments=Segments.join([wholes, parts]),
            copies=copies,
            copy_significances=self.copy_significances[rows],
            self_bits=self.self_bits[rows],
            seeds=np.unique(seeds, return_inverse=True)[1],
            links=replace(links, targets=targets).where(is_kept),
            space=self.space,
            batch_size=max(int(np.count_nonzero(standing < len(queries))), 1),
        )
