"""Look for a query's likeliest relatives in the library, and measure each by every component."""

from collections.abc import Sequence

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.structure.chain import Chains
from sclassify_gui.align.structure.compare import STRUCTURE_FEATURES, compare, prefilter_tm
from sclassify_gui.data.consensus import COMPONENTS, NOBODY
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.library import Library
from sclassify_gui.data.structures import Structures
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.components.neighbourhoods import NEARNESS, Neighbourhoods
from sclassify_gui.scorers.components.scanners import AminoAnd3DiScanner, FamilyModels, IteratedProfile, Scanner

PREFILTERED = 400  # the members that pass from a scan to the next stage
BY_STRUCTURE = 17  # shortlisted by a rough superposition; the best by 3Di is added to them
BY_SEQUENCE = 3  # shortlisted by each of the two components for sequences
SHORTLIST_SIZE = BY_STRUCTURE + 1 + 2 * BY_SEQUENCE
MOST_OF_A_FAMILY = 2
MOST_OF_A_SUPERFAMILY = 5
STATES_WEIGHT = 0.0007  # of the 3Di score, when it is added to a rough TM-score

_SCORE_COLUMNS = {component.name: column for column, component in enumerate(COMPONENTS)}

CANDIDATE_FEATURES = np.dtype(
    [
        ("member", np.int32),  # or NOBODY
        ("by_sequence", bool),  # it would be here with no structure too
        ("compared", bool),  # both have a structure
        ("lengths", np.float32, 2),  # of the query, and of the member
        ("sizes", np.float32, len(LEVELS)),  # members in view in its categories
        ("branches", np.float32, len(LEVELS)),  # and in those, the categories of the level below
        ("scores", np.float32, len(COMPONENTS)),
        ("nearness", NEARNESS),
        ("facts", STRUCTURE_FEATURES),  # from the comparison of the two structures
    ]
)


def _leading(scores: np.ndarray, visible: np.ndarray, count: int) -> np.ndarray:
    """Return up to `count` visible members that have a score, best first."""
    among = np.flatnonzero(visible & (scores > -np.inf))
    if len(among) > count:
        among = among[scores[among] >= np.partition(scores[among], -count)[-count]]
    return among[np.argsort(-scores[among], kind="stable")[:count]]


def _at_most(ranked: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    """Return the ranked members with only the first `most` of each group."""
    own = groups[ranked]
    return ranked[np.tril(own[:, None] == own).sum(axis=1) <= most]


def structure_scores(candidate_features: np.ndarray) -> dict[str, np.ndarray]:
    """Return, by name, the scores of the components that come from comparing the candidates' structures."""
    comparison = candidate_features["facts"]
    mean_length = np.sqrt(candidate_features["lengths"].prod(axis=-1))
    return {
        "fragments": comparison["chained"] / (comparison["chain_deviation"] + 2) / np.sqrt(mean_length),
        "distances": comparison["z"],
        "elements": comparison["elements"] / np.sqrt(mean_length),
        "tm": (comparison["our_tm"] + comparison["their_tm"]) / 2,
    }


class StructureSearch:
    """Finds and measures the candidates of queries, or of members. The members are numbered first."""

    def __init__(
        self, library: Library, queries: Structures, hmms: np.ndarray, neighbourhoods: Neighbourhoods, monitor: Monitor
    ) -> None:
        everyone = Structures.join([library.structures, queries])
        block = SequenceBlock.of(everyone.proteins, monitor)
        self._library = library
        self._monitor = monitor
        self._chains = Chains.of(everyone, monitor.stop)
        self._solved = everyone.solved
        self._lengths = block.lengths
        self._neighbourhoods = neighbourhoods
        models = FamilyModels(library, self._chains)
        models.load(hmms)
        self._scanners: dict[str, Scanner] = {
            "hmm": models,
            "profile": IteratedProfile(block, library.member_count),
            "3di": AminoAnd3DiScanner(block, self._chains, library.structures.solved),
        }

    def _shortlist(self, query: int, states: np.ndarray, visible: np.ndarray, rough_tm: np.ndarray) -> np.ndarray:
        """Return the visible members that are nearest by structure, given their 3Di scores in `states`.

        `rough_tm` keeps each member's rough TM-score from one view to the next. It is NaN until that is worked out.
        """
        groups = self._library.hierarchy.groups
        near = _leading(states, visible, PREFILTERED)
        unscored = near[np.isnan(rough_tm[near])]
        found = np.empty(len(unscored))
        prefilter_tm(self._chains, native_width(), query, unscored, found)
        rough_tm[unscored] = found
        ranked = near[np.argsort(-rough_tm[near] - STATES_WEIGHT * states[near], kind="stable")]
        ranked = _at_most(ranked, groups[1], MOST_OF_A_FAMILY)
        ranked = _at_most(ranked, groups[2], MOST_OF_A_SUPERFAMILY)
        return np.append(ranked[:BY_STRUCTURE], near[:1])

    def _fill_view(
        self, row: np.ndarray, query: int, scores: dict[str, np.ndarray], visible: np.ndarray, rough_tm: np.ndarray
    ) -> None:
        """Choose the query's candidates in one view, and write into `row` what the scans and the library say."""
        groups = self._library.hierarchy.groups
        by_profile = _leading(scores["profile"], visible, BY_SEQUENCE)
        by_hmm = _leading(scores["hmm"] + 1e-6 * scores["profile"], visible, PREFILTERED)
        by_sequence = np.append(by_profile, _at_most(by_hmm, groups[1], 1)[:BY_SEQUENCE])
        by_structure = self._shortlist(query, scores["3di"], visible, rough_tm) if "3di" in scores else by_sequence
        members = np.union1d(by_sequence, by_structure)

        candidates = row[: len(members)]
        candidates["member"] = members
        candidates["by_sequence"] = np.isin(members, by_sequence)
        candidates["compared"] = self._solved[members] & self._solved[query]
        candidates["lengths"][:, 0] = self._lengths[query]
        candidates["lengths"][:, 1] = self._lengths[members]
        candidates["nearness"] = self._neighbourhoods.around(members, visible, groups)
        for name, values in scores.items():
            candidates["scores"][:, _SCORE_COLUMNS[name]] = values[members]
        for level in range(len(LEVELS)):
            below = groups[level, visible]
            own = groups[level + 1, visible]
            categories = groups[level + 1, members]
            candidates["sizes"][:, level] = np.bincount(own)[categories]
            # The members of each category below add up to one.
            candidates["branches"][:, level] = np.bincount(own, 1 / np.bincount(below)[below])[categories]

    def _compare_structures(self, query: int, candidate_features: np.ndarray) -> None:
        """Fill in the comparison of structures. A member that is a candidate in several views is compared once."""
        compared = candidate_features["compared"]
        members, index_of = np.unique(candidate_features["member"][compared].astype(np.int64), return_inverse=True)
        if len(members):
            comparisons = np.zeros(len(members), STRUCTURE_FEATURES)
            compare(self._chains, native_width(), query, members, comparisons)
            candidate_features["facts"][compared] = comparisons[index_of]
            for name, values in structure_scores(candidate_features[compared]).items():
                candidate_features["scores"][compared, _SCORE_COLUMNS[name]] = values

    def _candidates(self, query: int, views: Sequence[np.ndarray]) -> np.ndarray:
        """Return the query's CANDIDATE_FEATURES, (views, SHORTLIST_SIZE). A view marks the members that are visible."""
        candidate_features = np.zeros((len(views), SHORTLIST_SIZE), CANDIDATE_FEATURES)
        candidate_features["member"] = NOBODY
        candidate_features["scores"] = -np.inf
        if not self._lengths[query]:
            return candidate_features
        wanted = [each.name for each in COMPONENTS if self._solved[query] or not each.needs_structure]
        scans = {name: scanner.scan(query) for name, scanner in self._scanners.items() if name in wanted}
        rough_tm = np.full(self._library.member_count, np.nan)
        for row, visible in zip(candidate_features, views, strict=True):
            scores = {name: scan(visible) for name, scan in scans.items()}
            self._fill_view(row, query, scores, visible, rough_tm)
        self._compare_structures(query, candidate_features)
        return candidate_features

    def of_queries(self) -> np.ndarray:
        """Return the CANDIDATE_FEATURES of every query, as (queries, SHORTLIST_SIZE)."""
        views = [np.ones(self._library.member_count, bool)]
        queries = range(self._library.member_count, len(self._lengths))
        return np.concatenate(self._monitor.collect("Comparing", lambda query: self._candidates(query, views), queries))

    def of_members(self, members: np.ndarray) -> np.ndarray:
        """Return the CANDIDATE_FEATURES of these members in each view, as (members, LEVELS, SHORTLIST_SIZE)."""

        def candidates_of(member: int) -> np.ndarray:
            return self._candidates(member, list(self._library.hierarchy.views(member)))

        return np.stack(self._monitor.collect("Testing the library", candidates_of, members.tolist()))
