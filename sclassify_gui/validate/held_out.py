"""The library's own proteins as examples for the calibrated rule: with their family present, and withheld."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sclassify_gui.align.copies import find_copies
from sclassify_gui.align.profiles import MOST_MEMBERS
from sclassify_gui.classify import features as direct
from sclassify_gui.classify.clustering import Tree, grow
from sclassify_gui.classify.criteria import needs_coverage, partial_share
from sclassify_gui.classify.logistic import Cases
from sclassify_gui.classify.votes import Voters
from sclassify_gui.data.choices import Method
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import FOLDS, NO_FAMILY
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import Matches, support
from sclassify_gui.data.segments import Segments
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.linking.graph import SearchedBatch, segment_graph
from sclassify_gui.scorers.matching.matcher import LibraryViews, Matcher
from sclassify_gui.scorers.matching.measuring import OwnFamily
from sclassify_gui.validate.splits import Split, Splitter

SMALL_FAMILY = 12  # a larger one's profile hardly notices a fold, so it is rebuilt only for its own members


class HeldOutSet(NamedTuple):
    """A split as the calibrated rule sees it. Its queries are numbered in their order."""

    matches: Matches
    table: np.ndarray  # the matches' features
    graph: SegmentGraph
    voters: Voters
    tree: Tree
    families: np.ndarray  # these five are per query
    parts: np.ndarray  # the part that its family is in
    novel: np.ndarray  # its family is withheld
    scored: np.ndarray  # it counts towards accuracy
    trainable: np.ndarray  # novel, or with a relative left in the library

    def strongest_segments(self) -> np.ndarray:
        """Return each query's strongest segment. Its label says nothing of its other regions."""
        proteins = self.matches.segments.proteins
        significance = np.where(self.table[..., 0] > 0, support(self.matches.measures), -np.inf).max(axis=1)
        return np.lexsort((-significance, proteins))[np.diff(proteins, prepend=-1) > 0]

    def direct_cases(self) -> Cases:
        """Return the training cases of the first stage, one for each query."""
        rows = self.strongest_segments()
        truth = self.matches.measures["family"][rows] == self.families[:, None]
        return Cases(self.table[rows], truth.astype(float), self.trainable.astype(float))


class HeldOutSets:
    """Turns a library's splits into held-out sets, and does each costly match only once.

    `all_hits` also has the close relatives that the splitter's hits may hide.
    """

    def __init__(self, splitter: Splitter, all_hits: Hits, matcher: Matcher, monitor: Monitor) -> None:
        self.splitter = splitter
        self._all_hits = all_hits
        self._matcher = matcher
        self._monitor = monitor
        self._library = splitter.library
        self._matched = dict[tuple[bool, bool], Matches]()

    def _hidden_relatives(self, protein: int) -> np.ndarray:
        """Return the members that this protein hits, but that are hidden for being too close to it."""
        everyone, shown = (hits.targets[hits.row(protein)] for hits in (self._all_hits, self.splitter.hits))
        return np.setdiff1d(everyone, shown) if len(shown) < len(everyone) else shown[:0]

    @cached_property
    def _fold_views(self) -> tuple[Matcher, LibraryViews]:
        """The library as each tested protein sees it, without its fold, and a matcher with the profiles for that."""
        library = self._library
        folds = self.splitter.folds
        tested = self.splitter.tested
        hits = self.splitter.hits
        family_count = len(library.families)

        # These arrays are (FOLDS, families).
        hidden = np.zeros((FOLDS, family_count), np.int64)
        np.add.at(hidden, (folds, library.family_of), 1)
        sizes = library.sizes - hidden
        profile_of = np.where(sizes > 0, np.arange(family_count), NO_FAMILY)
        has_tested = np.zeros_like(hidden, bool)
        has_tested[folds[tested], library.family_of[tested]] = True
        within_reach = np.zeros_like(has_tested)
        within_reach[:, self._matcher.scanned] = True
        within_reach[folds[hits.rows], library.family_of[hits.targets]] = True
        must_rebuild = (hidden > 0) & (has_tested | (within_reach & (library.sizes <= SMALL_FAMILY)))

        rebuilt: list[np.ndarray] = []

        def new_profile(members: np.ndarray) -> int:
            """Ask for a profile of these members, and return the number that it will have."""
            if not len(members):
                return NO_FAMILY
            rebuilt.append(members)
            return family_count + len(rebuilt) - 1

        is_tested = np.isin(np.arange(library.member_count), tested)
        for fold, family in np.argwhere(must_rebuild).tolist():
            members = library.members[family]
            kept = folds[members] != fold
            if len(members) > MOST_MEMBERS and (kept | ~is_tested[members])[:MOST_MEMBERS].all():
                kept[:MOST_MEMBERS] = True  # none of these is under test, and the folds can share their alignment
            profile_of[fold, family] = new_profile(members[kept])

        own = OwnFamily(
            library.family_of.astype(np.int64), profile_of[folds, library.family_of], sizes[folds, library.family_of]
        )
        if self._all_hits is not hits:
            for protein in tested.tolist():
                if len(close := self._hidden_relatives(protein)):
                    members = library.members[library.family_of[protein]]
                    members = members[(folds[members] != folds[protein]) & ~np.isin(members, close)]
                    own.profiles[protein] = new_profile(members)
                    own.sizes[protein] = len(members)
        matcher = self._matcher.with_more_profiles(rebuilt)
        views = [
            matcher.whole_library._replace(profile_of=profile_of[fold], sizes=sizes[fold]) for fold in range(FOLDS)
        ]
        return matcher, LibraryViews(views, folds, own)

    def _matches(self, novel: bool, without_fold: bool) -> Matches:
        """Return the matches of all tested proteins, with their family hidden if `novel`, and their fold if asked."""
        if (novel, without_fold) not in self._matched:
            matcher, views = self._fold_views
            hits = self.splitter.hits
            family_of = self._library.family_of
            rows = hits.rows
            shown = np.ones(len(hits), bool)
            if without_fold:
                shown &= self.splitter.folds[rows] != self.splitter.folds[hits.targets]
            else:
                views = views._replace(views=[matcher.whole_library], view_of=np.zeros_like(views.view_of))
            if novel:
                shown &= family_of[rows] != family_of[hits.targets]
                views = views._replace(own=views.own._replace(profiles=np.full(len(family_of), NO_FAMILY)))
            stage = f"Testing the library with each family {'withheld' if novel else 'present'}"
            found = matcher.match(stage, 0, np.sort(self.splitter.tested), hits.where(shown), views)
            self._matched[novel, without_fold] = found
        return self._matched[novel, without_fold]

    @cached_property
    def _copies(self) -> Copies:
        """The copies among the tested proteins. Close relatives that are hidden from each other are not among them."""
        proteins = self._library.proteins
        if self._all_hits is not self.splitter.hits:
            return Copies.none(len(proteins))
        return find_copies(proteins.residues, proteins.lengths, self.splitter.tested, True, self._monitor.quiet())

    def _graph_of_batches(self, batch_of: np.ndarray) -> SegmentGraph:
        """Return the graph of the tested proteins, with no link between two batches. `batch_of` is per member.

        It has no parts, since a protein's label says nothing of those.
        """
        proteins = self._library.proteins
        tested = self.splitter.tested
        hits = self.splitter.hits
        hits = hits.where(hits.per_hit(lambda pairs: batch_of[pairs.rows] == batch_of[pairs.targets], bool))
        batch = SearchedBatch(proteins, tested, self._copies.within(batch_of, tested), hits, 0, len(proteins))
        return segment_graph(self._matcher.block, batch, Segments.none(), self._monitor)

    @cached_property
    def _graph(self) -> SegmentGraph:
        """The graph of all the tested proteins as one batch."""
        return self._graph_of_batches(np.zeros(self._library.member_count, np.int64))

    def _matches_of(self, split: Split, without_fold: bool) -> Matches:
        """Return the matches of a split's queries, numbered in the split's order."""
        parts = []
        for novel in np.unique(split.novel).tolist() or [False]:
            matches = self._matches(novel, without_fold)
            positions = np.flatnonzero(split.novel == novel)
            segments, rows = matches.segments.of_proteins(split.queries[positions])
            parts.append((segments._replace(proteins=positions[segments.proteins]), matches.measures[rows]))
        segments = Segments.join([part[0] for part in parts])
        measures = np.concatenate([part[1] for part in parts])
        order = np.argsort(segments.proteins, kind="stable")
        return matches._replace(segments=segments, measures=measures).where(order)

    def partial_share(self, method: Method) -> float:
        """Return the `partial_share` of the links within the library's families. The `single` method has no links."""
        return 0.0 if method == "single" else self._partial_share

    @cached_property
    def _partial_share(self) -> float:
        return round(partial_share(self._graph, self._library.family_of), 4)

    def links_of(self, split: Split, method: Method) -> tuple[SegmentGraph, Voters, Tree]:
        """Return the graph of a split's queries, with their voters and their tree of merges."""
        graph = self._graph_of(split, method)
        with_coverage = needs_coverage(self.partial_share(method))
        return graph, Voters.of(graph, with_coverage), grow(graph, method, with_coverage)

    def _graph_of(self, split: Split, method: Method) -> SegmentGraph:
        """Return the graph of a split's queries, with no link between two of its batches."""
        if method == "single":
            return SegmentGraph.unlinked(self._library.proteins.lengths[split.queries])
        batches, numbers = np.unique(split.batch_of, return_inverse=True)
        if len(batches) < 2:
            return self._graph.take(split.queries)
        batch_of = np.zeros(self._library.member_count, np.int64)
        batch_of[split.queries] = numbers
        graph = self._graph_of_batches(batch_of).take(split.queries)
        return graph._replace(batch_size=-(-graph.batch_size // len(batches)))

    def held_out(self, split: Split, method: Method, without_fold: bool = False) -> HeldOutSet:
        """Return a split as the calibrated rule sees it.

        A family that is left out on its own is tested against all the rest, unless `without_fold`.
        """
        matches = self._matches_of(split, without_fold or split.withheld is not None or not split.novel.any())
        table = direct.features(matches, split.withheld)
        graph, voters, tree = self.links_of(split, method)
        families = self._library.family_of[split.queries]
        _, views = self._fold_views
        return HeldOutSet(
            matches=matches,
            table=table,
            graph=graph,
            voters=voters,
            tree=tree,
            families=families,
            parts=self.splitter.parts[families],
            novel=split.novel,
            scored=self.splitter.scored(split),
            trainable=split.novel | (views.own.sizes[split.queries] > 0),
        )

    def for_fitting(self) -> list[HeldOutSet]:
        """Return the two sets that the first stage is fitted to: with each query's family present, and withheld.

        Both see the same library but for that one family, so nothing else tells them apart.
        """
        return [self.held_out(split, "single", without_fold=True) for split in self.splitter.for_curves("single")]

    def for_curves(self, method: Method) -> list[HeldOutSet]:
        """Return a set for each of the splits that the method's curves are drawn from."""
        return [self.held_out(split, method) for split in self.splitter.for_curves(method)]
