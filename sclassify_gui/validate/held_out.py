"""The library's own proteins as examples for the calibrated rule: with their family present, and withheld."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.profiles import MOST_MEMBERS
from sclassify_gui.classify import features as direct
from sclassify_gui.classify.clustering import Tree, grow
from sclassify_gui.classify.logistic import Cases
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import FOLDS, NO_FAMILY
from sclassify_gui.data.matches import Links, Matches, support
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.matching.bridges import links_among
from sclassify_gui.scorers.matching.matcher import LibraryViews, Matcher
from sclassify_gui.scorers.matching.measuring import OwnFamily
from sclassify_gui.validate.splits import Split, Splitter

SMALL_FAMILY = 12  # a larger one's profile hardly notices a fold, so it is rebuilt only for its own members


class HeldOutSet(NamedTuple):
    """A split as the calibrated rule sees it. Its queries are numbered in their order."""

    matches: Matches
    table: np.ndarray  # the matches' features
    links: Links
    tree: Tree
    families: np.ndarray  # these five are per query
    parts: np.ndarray
    novel: np.ndarray
    scored: np.ndarray
    instructive: np.ndarray  # novel, or with a relative left in the library

    def strongest_segments(self) -> np.ndarray:
        """One per query. The label says nothing of its other regions."""
        proteins = self.matches.segments.proteins
        significance = np.where(self.table[..., 0] > 0, support(self.matches.measures), -np.inf).max(axis=1)
        return np.lexsort((-significance, proteins))[np.diff(proteins, prepend=-1) > 0]

    def direct_cases(self) -> Cases:
        rows = self.strongest_segments()
        truth = self.matches.measures["family"][rows] == self.families[:, None]
        return Cases(self.table[rows], truth.astype(float), self.instructive.astype(float))


class HeldOutSets:
    """`all_hits` also has the close relatives that the splitter's hits may hide."""

    def __init__(self, splitter: Splitter, all_hits: Hits, matcher: Matcher, monitor: Monitor) -> None:
        self.splitter, self._all_hits, self._matcher, self._monitor = splitter, all_hits, matcher, monitor
        self._library, self._matched = splitter.library, dict[tuple[bool, bool], Matches]()

    def _hidden_relatives(self, protein: int) -> np.ndarray:
        everyone, shown = (hits.targets[hits.row(protein)] for hits in (self._all_hits, self.splitter.hits))
        return np.setdiff1d(everyone, shown) if len(shown) < len(everyone) else shown[:0]

    @cached_property
    def _sighted(self) -> tuple[Matcher, LibraryViews]:
        """Each tested protein sees the library without its fold, and that goes for the profiles too."""
        library, folds, known = self._library, self.splitter.folds, len(self._library.families)
        hidden = np.zeros((FOLDS, known), np.int64)
        np.add.at(hidden, (folds, library.family_of), 1)
        sizes, tested = library.sizes - hidden, np.zeros_like(hidden, bool)
        tested[folds[self.splitter.tested], library.family_of[self.splitter.tested]] = True
        profile_of, stand_ins = np.where(sizes > 0, np.arange(known), NO_FAMILY), list[np.ndarray]()

        def stand_in(members: np.ndarray) -> int:
            stand_ins.extend([members] * bool(len(members)))
            return known + len(stand_ins) - 1 if len(members) else NO_FAMILY

        within_reach, hits = np.zeros_like(tested), self.splitter.hits
        within_reach[:, self._matcher.scanned] = within_reach[folds[hits.rows], library.family_of[hits.targets]] = True
        noticed = tested | (within_reach & (library.sizes <= SMALL_FAMILY))
        is_tested = np.isin(np.arange(library.member_count), self.splitter.tested)
        for fold, family in np.argwhere((hidden > 0) & noticed).tolist():
            members = library.members[family]
            kept = folds[members] != fold
            if len(members) > MOST_MEMBERS and (kept | ~is_tested[members])[:MOST_MEMBERS].all():
                kept[:MOST_MEMBERS] = True  # none of these is under test, and the folds can share their alignment
            profile_of[fold, family] = stand_in(members[kept])
        own = OwnFamily(
            library.family_of.astype(np.int64), *(each[folds, library.family_of] for each in (profile_of, sizes))
        )
        for protein in self.splitter.tested.tolist() if self._all_hits is not self.splitter.hits else []:
            if len(close := self._hidden_relatives(protein)):
                members = library.members[library.family_of[protein]]
                members = members[(folds[members] != folds[protein]) & ~np.isin(members, close)]
                own.profiles[protein], own.sizes[protein] = stand_in(members), len(members)
        matcher = self._matcher.with_stand_ins(stand_ins)
        views = [
            matcher.whole_library._replace(profile_of=profile_of[fold], sizes=sizes[fold]) for fold in range(FOLDS)
        ]
        return matcher, LibraryViews(views, folds, own)

    def _matches(self, novel: bool, without_fold: bool) -> Matches:
        if (novel, without_fold) not in self._matched:
            (matcher, sight), hits, family_of = self._sighted, self.splitter.hits, self._library.family_of
            rows, shown = hits.rows, np.ones(len(hits), bool)
            if without_fold:
                shown &= self.splitter.folds[rows] != self.splitter.folds[hits.targets]
            else:
                sight = sight._replace(views=[matcher.whole_library], view_of=np.zeros_like(sight.view_of))
            if novel:
                shown &= family_of[rows] != family_of[hits.targets]
                sight = sight._replace(own=sight.own._replace(profiles=np.full(len(family_of), NO_FAMILY)))
            stage = f"Testing the library with each family {'withheld' if novel else 'present'}"
            found = matcher.match(stage, 0, np.sort(self.splitter.tested), hits.where(shown), sight)
            self._matched[novel, without_fold] = found
        return self._matched[novel, without_fold]

    @cached_property
    def _links(self) -> Links:
        return links_among(self._matcher.block.aligner, 0, self.splitter.hits, self.splitter.tested, self._monitor)

    def _matches_of(self, split: Split, without_fold: bool) -> Matches:
        parts = []
        for novel in np.unique(split.novel).tolist() or [False]:
            every, places = self._matches(novel, without_fold), np.flatnonzero(split.novel == novel)
            segments, rows = every.segments.of_proteins(split.queries[places])
            parts.append((segments._replace(proteins=places[segments.proteins]), every.measures[rows]))
        segments, measures = Segments.join([part[0] for part in parts]), np.concatenate([part[1] for part in parts])
        order = np.argsort(segments.proteins, kind="stable")
        return every._replace(segments=segments, measures=measures).where(order)

    def company(self, split: Split, method: Method) -> tuple[Links, Tree]:
        links = Links.none(self._library.proteins.lengths[split.queries])
        if method != "single":
            links = self._links.take(split.queries)
            together = split.batch_of[links.hits.rows] == split.batch_of[links.hits.targets]
            links = links._replace(hits=links.hits.where(together))
        batch_size = len(split.queries) / max(len(np.unique(split.batch_of)), 1)
        return links, grow(links, method, batch_size / self._library.member_count)

    def held_out(self, split: Split, method: Method, without_fold: bool = False) -> HeldOutSet:
        """A family that is left out on its own is tested against all the rest, unless `without_fold`."""
        matches = self._matches_of(split, without_fold or split.withheld is not None or not split.novel.any())
        families = self._library.family_of[split.queries]
        instructive = split.novel | (self._sighted[1].own.sizes[split.queries] > 0)
        facts = families, self.splitter.parts[families], split.novel, self.splitter.scored(split), instructive
        return HeldOutSet(matches, direct.features(matches, split.withheld), *self.company(split, method), *facts)

    def for_fitting(self) -> list[HeldOutSet]:
        """Both see the same library but for the one family, so nothing else tells them apart."""
        return [self.held_out(split, "single", without_fold=True) for split in self.splitter.for_curves("single")]

    def for_curves(self, method: Method) -> list[HeldOutSet]:
        return [self.held_out(split, method) for split in self.splitter.for_curves(method)]
