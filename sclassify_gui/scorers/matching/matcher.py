"""Match segments of proteins with the library's families, through members and profiles."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.align import tiles
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.bundles import Bundling
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.align.families import Targets
from sclassify_gui.align.gather import gather
from sclassify_gui.align.profiles import Profiles, build_profiles
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.smith_waterman import local_scores
from sclassify_gui.data.arrays import cuts
from sclassify_gui.data.hits import Hits, PairLists
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.matches import CANDIDATES, MEASURES, NO_HIT, Matches
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.matching.measuring import TAIL_SLOPE, LibraryView, OwnFamily, measure
from sclassify_gui.scorers.matching.regions import FURTHER_HIT, regions_of

CONVINCING_HIT = 10.0  # a family that only its profile can find is no rival to a hit this strong
MOST_SCANNED = 4_000_000  # columns; fast search scans only the most diverse profiles, which add most to their members
END_SLACK = 10  # residues by which a region's ends may shift and still be the same region


class LibraryViews(NamedTuple):
    """The views of the library that the proteins are matched with."""

    views: Sequence[LibraryView]
    view_of: np.ndarray  # per protein, an index into `views`
    own: OwnFamily


class Matcher:
    """Measures how well proteins, or their regions, fit the library's families.

    The library's proteins come first in the block of sequences, and its families' profiles first in `profiles`.
    """

    def __init__(
        self, block: SequenceBlock, library: Library, profiles: Profiles, fast: bool, monitor: Monitor
    ) -> None:
        self.block = block
        self._library = library
        self.profiles = profiles
        self._fast = fast
        self._monitor = monitor
        count = len(library.families)
        self.whole_library = LibraryView(profiles, np.arange(count), library.sizes, library.family_of)
        lengths = np.diff(profiles.starts)
        scanned = np.argsort(-profiles.traits.diversity[:count], kind="stable")
        scanned = scanned[np.cumsum(lengths[scanned]) <= MOST_SCANNED] if fast else scanned
        # The families whose profiles are scanned, shortest first.
        self.scanned = scanned[np.argsort(lengths[scanned], kind="stable")]

    def with_more_profiles(self, families: Sequence[np.ndarray]) -> "Matcher":
        """Return a matcher with one more profile for each of these sets of members, after those that it has."""
        if not families:
            return self
        profiles = self.profiles.followed_by(build_profiles(self.block.aligner, families, self._monitor))
        return Matcher(self.block, self._library, profiles, self._fast, self._monitor)

    def _measure(
        self,
        stage: str,
        block: SequenceBlock,
        sequences: np.ndarray,
        hits: Hits,
        views: LibraryViews,
        proteins: np.ndarray,
        most: int,
    ) -> np.ndarray:
        """Return the MEASURES of the sequences' best candidates, as (sequences, most).

        `hits` has a row for each sequence, and `proteins` gives the protein that each is, or is a part of.
        """
        aligner = block.aligner
        width = native_width()
        measures = np.zeros((len(sequences), most), MEASURES)
        scanner = aligner._replace(profiles=self.profiles.scores, profile_starts=self.profiles.starts)
        needs_scan = hits.strongest() < CONVINCING_HIT
        lengths = np.diff(aligner.starts)[sequences]
        # The sequences of one task share a view, and either all need the scan or none does.
        kinds = 2 * views.view_of[proteins] + needs_scan
        groups = (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))
        work = [rows[part] for rows in groups for part in cuts(lengths[rows], tiles.STREAM_RESIDUES, 64)]

        def measure_rows(rows: np.ndarray) -> None:
            scanned = np.zeros((len(rows), len(self._library.families) * needs_scan[rows[0]]), np.int32)
            if scanned.size:
                scanned[:, self.scanned] = local_scores(scanner, width, sequences[rows], self.scanned, False)
            found = measures[rows]
            own = OwnFamily(*(column[proteins[rows]] for column in views.own))
            view = views.views[views.view_of[proteins[rows[0]]]]
            row_hits = hits.take(rows)
            measure(aligner, width, view, own, sequences[rows], (row_hits.starts, *row_hits.columns), scanned, found)
            measures[rows] = found

        self._monitor.collect(stage, measure_rows, work)
        return measures

    def _realigned(
        self, block: SequenceBlock, sequences: np.ndarray, hits: Hits, view_of: np.ndarray, views: LibraryViews
    ) -> Hits:
        """Return the hits from aligning each sequence with the members in its row of `hits`.

        Where the row has a bundle in a family, the sequence is aligned with all that family's members in its view.
        """
        family_of = self._library.family_of
        family_count = len(self._library.families)
        member_count = self._library.member_count
        links = hits.rows.astype(np.int64) * family_count + family_of[hits.targets]
        bundled = np.unique(links[hits.is_bundle])
        bundled_rows, bundled_families = np.divmod(bundled, family_count)
        hits = hits.where(~np.isin(links, bundled))
        listed = PairLists(sequences, hits.starts, hits.targets)
        tasks = [AlignmentTask(tile, member_count) for tile in tiles.listed(block, listed)]
        for view in np.unique(view_of[bundled_rows]):
            # With several views there is one for each fold, and it hides the members of that fold.
            visible = np.flatnonzero(views.view_of != view) if len(views.views) > 1 else np.arange(member_count)
            targets = Targets.of(visible, family_of, Bundling.at([]))
            in_view = view_of[bundled_rows] == view
            tasks += targets.tasks_for_families(block, sequences[bundled_rows[in_view]], bundled_families[in_view])
        return gather(list(self._monitor.map(lambda task: task.run(block), tasks)), sequences[0], len(sequences))

    def _measure_pieces(self, pieces: Segments, first: int, hits: Hits, views: LibraryViews, most: int) -> np.ndarray:
        """Return the MEASURES of pieces of proteins, as (pieces, most).

        Each piece is aligned afresh with the members that its protein hit. Its scores are then lowered, since it is one
        of many that could have been picked from the protein.
        """
        starts = self.block.aligner.starts
        lengths = self.block.lengths
        block = self.block.with_pieces(starts[first + pieces.proteins] + pieces.starts, pieces.lengths)
        sequences = len(lengths) + np.arange(len(pieces.proteins))
        piece_hits = self._realigned(
            block, sequences, hits.take(pieces.proteins), views.view_of[pieces.proteins], views
        )
        measures = self._measure("Finding regions", block, sequences, piece_hits, views, pieces.proteins, most)
        whole_lengths = lengths[first + pieces.proteins]
        fit_penalty = np.log1p((whole_lengths - pieces.lengths) / END_SLACK)[:, None]
        pair_penalty = np.log10(whole_lengths / pieces.lengths)[:, None]
        for name in ("best", "second"):
            measures[name] = np.maximum(measures[name] - pair_penalty, NO_HIT)
        for name, rate in (("fit", 1), ("member_fit", 1), ("significance", TAIL_SLOPE / math.log(10))):
            measures[name] -= rate * fit_penalty
        return measures

    def _best_of_each_family(self, hits: Hits) -> Hits:
        """Return each row's best hit in each family. Weak hits are dropped, since the profiles find those families."""
        hits = hits.where(hits.significances > FURTHER_HIT)
        groups = hits.rows.astype(np.int64) * len(self._library.families) + self._library.family_of[hits.targets]
        order = np.lexsort((hits.targets, hits.is_bundle, -hits.significances, groups))
        best = np.zeros(len(hits), bool)
        best[order[np.diff(groups[order], prepend=-1) > 0]] = True
        return hits.where(best)

    def match(
        self, stage: str, first: int, proteins: np.ndarray, hits: Hits, views: LibraryViews | None = None
    ) -> Matches:
        """Return the proteins' matches, with a protein cut into regions where no one family explains all of it.

        `proteins` are rows of `hits`, in order, and row r is sequence `first` + r of the block. With no `views`, every
        protein sees the whole library. `stage` names the work in progress reports.
        """
        if views is None:
            nothing = np.full(len(hits.starts) - 1, NO_FAMILY)
            views = LibraryViews([self.whole_library], np.zeros_like(nothing), OwnFamily(nothing, nothing, nothing))
        hits = hits.where(hits.targets < self._library.member_count)
        lengths = self.block.lengths
        segments = Segments.whole(proteins, lengths[first + proteins])
        measures = self._measure(stage, self.block, first + proteins, hits.take(proteins), views, proteins, CANDIDATES)

        best_hits = cache(lambda: self._best_of_each_family(hits))

        def best_match(pieces: Segments) -> np.ndarray:
            return self._measure_pieces(pieces, first, best_hits(), views, 1)[:, 0]

        regions = regions_of(segments, measures[:, 0], self.profiles.traits, best_match)
        if len(regions.proteins):
            intact = ~np.isin(proteins, regions.proteins)
            of_regions = self._measure_pieces(regions, first, hits, views, CANDIDATES)
            segments = Segments.join([segments.where(intact), regions])
            order = np.lexsort((segments.starts, segments.proteins))
            segments = segments.where(order)
            measures = np.concatenate([measures[intact], of_regions])[order]
        return Matches(segments, measures, self.profiles.traits, len(self._library.families))
