"""Match stretches of proteins with the library's families, through members and profiles."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.model.classification import NO_FAMILY
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.matches import CANDIDATES, MEASURES, NO_HIT, Matches, Stretches
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.proteins import Library
from sclassify_gui.search import tiles
from sclassify_gui.search.exact import ExactSearch
from sclassify_gui.search.gather import gather
from sclassify_gui.search.lanes import native_width
from sclassify_gui.search.measuring import TAIL_SLOPE, Families, Own, measure
from sclassify_gui.search.profiles import Profiles
from sclassify_gui.search.regions import FURTHER_HIT, regions_of
from sclassify_gui.search.smith_waterman import local_scores

CONVINCING_HIT = 10.0  # a family that only its profile can find is no rival to a hit this strong
END_SLACK = 10  # residues by which a region's ends may shift and still be the same region


class Sight(NamedTuple):
    """How each protein sees the library."""

    views: Sequence[Families]
    view_of: np.ndarray
    own: Own


class Matcher:
    """The library's proteins come first in `search`, and its families' profiles first in `profiles`."""

    def __init__(self, search: ExactSearch, library: Library, profiles: Profiles, monitor: Monitor) -> None:
        self._search, self._library, self.profiles, self._monitor = search, library, profiles, monitor
        self.whole_library = Families(self.profiles, np.arange(len(library.families)), library.sizes, library.family_of)
        self._by_length = np.argsort(np.diff(self.profiles.starts)[: len(library.families)], kind="stable")

    def _measure(
        self,
        stage: str,
        search: ExactSearch,
        sequences: np.ndarray,
        hits: Hits,
        sight: Sight,
        proteins: np.ndarray,
        most: int,
    ) -> np.ndarray:
        """`hits` has a row for each sequence, which is part of that protein."""
        aligner, width, measures = search.aligner, native_width(), np.zeros((len(sequences), most), MEASURES)
        scanner = aligner._replace(profiles=self.profiles.scores, profile_starts=self.profiles.starts)
        unsure, lengths = hits.strongest(np.ones(len(hits), bool)) < CONVINCING_HIT, np.diff(aligner.starts)[sequences]
        kinds = 2 * sight.view_of[proteins] + unsure
        groups = (np.flatnonzero(kinds == kind) for kind in np.unique(kinds))
        work = [rows[cut] for rows in groups for cut in tiles.cuts(lengths[rows], tiles.STREAM_RESIDUES, 64)]

        def some(rows: np.ndarray) -> None:
            scanned = np.zeros((len(rows), len(self._by_length) * unsure[rows[0]]), np.int32)
            if scanned.size:
                scanned[:, self._by_length] = local_scores(scanner, width, sequences[rows], self._by_length, False)
            found, own = measures[rows], Own(*(column[proteins[rows]] for column in sight.own))
            view, theirs = sight.views[sight.view_of[proteins[rows[0]]]], hits.take(rows)
            measure(aligner, width, view, own, sequences[rows], tuple(vars(theirs).values()), scanned, found)
            measures[rows] = found

        for done, _ in enumerate(self._monitor.map(some, work), 1):
            self._monitor.report(stage, done / len(work))
        return measures

    def _measure_pieces(self, pieces: Stretches, first: int, hits: Hits, sight: Sight, most: int) -> np.ndarray:
        """Each is aligned afresh with the members that its protein hit, and pays for having been picked from it."""
        starts, size = self._search.aligner.starts, len(self._library)
        search = self._search.with_pieces(starts[first + pieces.proteins] + pieces.starts, pieces.lengths)
        sequences, lengths = len(starts) - 1 + np.arange(len(pieces.proteins)), np.diff(search.aligner.starts)
        work = [
            (tiles.row(lengths, sequence, hits.targets[hits.row(protein)]), size)
            for sequence, protein in zip(sequences.tolist(), pieces.proteins.tolist(), strict=True)
        ]
        theirs = gather(search.run("", work), len(starts) - 1, len(sequences))
        measures = self._measure("Finding regions", search, sequences, theirs, sight, pieces.proteins, most)
        whole = lengths[first + pieces.proteins]
        choices = np.log1p((whole - pieces.lengths) / END_SLACK)[:, None]
        weaker = np.log10(whole / pieces.lengths)[:, None]
        for name in ("best", "second"):
            measures[name] = np.maximum(measures[name] - weaker, NO_HIT)
        for name, rate in (("fit", 1), ("member_fit", 1), ("strength", TAIL_SLOPE / math.log(10))):
            measures[name] -= rate * choices
        return measures

    def _best_of_each_family(self, hits: Hits) -> Hits:
        """With clear hits alone, since the profiles find the rest."""
        hits = hits.where(hits.strengths > FURTHER_HIT)
        groups = hits.rows.astype(np.int64) * len(self._library.families) + self._library.family_of[hits.targets]
        order, best = np.lexsort((hits.targets, -hits.strengths, groups)), np.zeros(len(hits), bool)
        best[order[np.diff(groups[order], prepend=-1) > 0]] = True
        return hits.where(best)

    def match(self, stage: str, first: int, proteins: np.ndarray, hits: Hits, sight: Sight | None = None) -> Matches:
        """`proteins` are rows of `hits`, in order, and row r is sequence `first` + r of the search."""
        if sight is None:
            nothing = np.full(len(hits.starts) - 1, NO_FAMILY)
            sight = Sight([self.whole_library], np.zeros_like(nothing), Own(nothing, nothing, nothing))
        hits, lengths = hits.where(hits.targets < len(self._library)), np.diff(self._search.aligner.starts)
        wholes = Stretches(proteins, np.zeros_like(proteins), lengths[first + proteins])
        measures = self._measure(
            stage, self._search, first + proteins, hits.take(proteins), sight, proteins, CANDIDATES
        )

        leading = cache(lambda: self._best_of_each_family(hits))

        def best_match(pieces: Stretches) -> np.ndarray:
            return self._measure_pieces(pieces, first, leading(), sight, 1)[:, 0]

        regions = regions_of(wholes, measures[:, 0], self.profiles.traits, best_match)
        if len(regions.proteins):
            intact = ~np.isin(proteins, regions.proteins)
            of_regions = self._measure_pieces(regions, first, hits, sight, CANDIDATES)
            wholes = Stretches.join([wholes.where(intact), regions])
            order = np.lexsort((wholes.starts, wholes.proteins))
            wholes, measures = wholes.where(order), np.concatenate([measures[intact], of_regions])[order]
        return Matches(wholes, measures, self.profiles.traits, len(self._library.families))
