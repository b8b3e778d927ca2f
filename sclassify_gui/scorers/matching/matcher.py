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
    """How each protein sees the library."""

    views: Sequence[LibraryView]
    view_of: np.ndarray
    own: OwnFamily


class Matcher:
    """The library's proteins come first on the block, and its families' profiles first in `profiles`."""

    def __init__(
        self, block: SequenceBlock, library: Library, profiles: Profiles, fast: bool, monitor: Monitor
    ) -> None:
        self.block, self._library, self.profiles, self._fast, self._monitor = block, library, profiles, fast, monitor
        count = len(library.families)
        self.whole_library = LibraryView(profiles, np.arange(count), library.sizes, library.family_of)
        lengths, scanned = np.diff(profiles.starts), np.argsort(-profiles.traits.diversity[:count], kind="stable")
        scanned = scanned[np.cumsum(lengths[scanned]) <= MOST_SCANNED] if fast else scanned
        self.scanned = scanned[np.argsort(lengths[scanned], kind="stable")]

    def with_stand_ins(self, families: Sequence[np.ndarray]) -> "Matcher":
        """With more profiles, of these members."""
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
        sight: LibraryViews,
        proteins: np.ndarray,
        most: int,
    ) -> np.ndarray:
        """`hits` has a row for each sequence, which is part of that protein."""
        aligner, width, measures = block.aligner, native_width(), np.zeros((len(sequences), most), MEASURES)
        scanner = aligner._replace(profiles=self.profiles.scores, profile_starts=self.profiles.starts)
        unsure, lengths = hits.strongest() < CONVINCING_HIT, np.diff(aligner.starts)[sequences]
        kinds = 2 * sight.view_of[proteins] + unsure
        groups = (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))
        work = [rows[cut] for rows in groups for cut in cuts(lengths[rows], tiles.STREAM_RESIDUES, 64)]

        def some(rows: np.ndarray) -> None:
            scanned = np.zeros((len(rows), len(self._library.families) * unsure[rows[0]]), np.int32)
            if scanned.size:
                scanned[:, self.scanned] = local_scores(scanner, width, sequences[rows], self.scanned, False)
            found, own = measures[rows], OwnFamily(*(column[proteins[rows]] for column in sight.own))
            view, theirs = sight.views[sight.view_of[proteins[rows[0]]]], hits.take(rows)
            measure(aligner, width, view, own, sequences[rows], (theirs.starts, *theirs.columns), scanned, found)
            measures[rows] = found

        self._monitor.collect(stage, some, work)
        return measures

    def _realigning(
        self, block: SequenceBlock, sequences: np.ndarray, hits: Hits, views: np.ndarray, sight: LibraryViews
    ) -> Hits:
        """Each sequence with the members in its row of `hits`; where some are bundled, with all that it may see."""
        family_of, families, size = self._library.family_of, len(self._library.families), self._library.member_count
        links = hits.rows.astype(np.int64) * families + family_of[hits.targets]
        bundled = np.unique(links[hits.is_bundle])
        hits, (rows, wanted) = hits.where(~np.isin(links, bundled)), np.divmod(bundled, families)
        tasks = [
            AlignmentTask(tile, size) for tile in tiles.listed(block, PairLists(sequences, hits.starts, hits.targets))
        ]
        for view in np.unique(views[rows]):
            seen = np.flatnonzero(sight.view_of != view) if len(sight.views) > 1 else np.arange(size)
            targets, theirs = Targets.of(seen, family_of, Bundling.at([])), views[rows] == view
            tasks += targets.with_families(block, sequences[rows[theirs]], wanted[theirs])
        return gather(list(self._monitor.map(lambda task: task.run(block), tasks)), sequences[0], len(sequences))

    def _measure_pieces(self, pieces: Segments, first: int, hits: Hits, sight: LibraryViews, most: int) -> np.ndarray:
        """Each is aligned afresh with the members that its protein hit, and pays for having been picked from it."""
        starts, lengths = self.block.aligner.starts, self.block.lengths
        block = self.block.with_pieces(starts[first + pieces.proteins] + pieces.starts, pieces.lengths)
        sequences = len(lengths) + np.arange(len(pieces.proteins))
        theirs = self._realigning(block, sequences, hits.take(pieces.proteins), sight.view_of[pieces.proteins], sight)
        measures = self._measure("Finding regions", block, sequences, theirs, sight, pieces.proteins, most)
        whole = lengths[first + pieces.proteins]
        choices = np.log1p((whole - pieces.lengths) / END_SLACK)[:, None]
        weaker = np.log10(whole / pieces.lengths)[:, None]
        for name in ("best", "second"):
            measures[name] = np.maximum(measures[name] - weaker, NO_HIT)
        for name, rate in (("fit", 1), ("member_fit", 1), ("significance", TAIL_SLOPE / math.log(10))):
            measures[name] -= rate * choices
        return measures

    def _best_of_each_family(self, hits: Hits) -> Hits:
        """With clear hits alone, since the profiles find the rest."""
        hits = hits.where(hits.significances > FURTHER_HIT)
        groups = hits.rows.astype(np.int64) * len(self._library.families) + self._library.family_of[hits.targets]
        order, best = np.lexsort((hits.targets, hits.is_bundle, -hits.significances, groups)), np.zeros(len(hits), bool)
        best[order[np.diff(groups[order], prepend=-1) > 0]] = True
        return hits.where(best)

    def match(
        self, stage: str, first: int, proteins: np.ndarray, hits: Hits, sight: LibraryViews | None = None
    ) -> Matches:
        """`proteins` are rows of `hits`, in order, and row r is sequence `first` + r of the block."""
        if sight is None:
            nothing = np.full(len(hits.starts) - 1, NO_FAMILY)
            sight = LibraryViews([self.whole_library], np.zeros_like(nothing), OwnFamily(nothing, nothing, nothing))
        hits, lengths = hits.where(hits.targets < self._library.member_count), self.block.lengths
        wholes = Segments.whole(proteins, lengths[first + proteins])
        measures = self._measure(stage, self.block, first + proteins, hits.take(proteins), sight, proteins, CANDIDATES)

        leading = cache(lambda: self._best_of_each_family(hits))

        def best_match(pieces: Segments) -> np.ndarray:
            return self._measure_pieces(pieces, first, leading(), sight, 1)[:, 0]

        regions = regions_of(wholes, measures[:, 0], self.profiles.traits, best_match)
        if len(regions.proteins):
            intact = ~np.isin(proteins, regions.proteins)
            of_regions = self._measure_pieces(regions, first, hits, sight, CANDIDATES)
            wholes = Segments.join([wholes.where(intact), regions])
            order = np.lexsort((wholes.starts, wholes.proteins))
            wholes, measures = wholes.where(order), np.concatenate([measures[intact], of_regions])[order]
        return Matches(wholes, measures, self.profiles.traits, len(self._library.families))
