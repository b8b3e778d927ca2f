"""Look for a query's likeliest relatives in the library, and measure each by every component."""

from collections.abc import Sequence

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.structure.chain import Chains
from sclassify_gui.align.structure.compare import FACTS, compare, prefilter_tm
from sclassify_gui.data.consensus import COMPONENTS, NOBODY
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.library import Library
from sclassify_gui.data.structures import Structures
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.components.neighbourhoods import NEARNESS, Neighbourhoods
from sclassify_gui.scorers.components.scanners import FamilyModels, IteratedProfile, LettersAndStates, Scanner

PREFILTERED, BY_STRUCTURE, BY_SEQUENCE = 400, 17, 3
SHORTLIST_SIZE = BY_STRUCTURE + 1 + 2 * BY_SEQUENCE
MOST_OF_A_FAMILY, MOST_OF_A_SUPERFAMILY = 2, 5
STATES_WEIGHT = 0.0007  # of their score, beside a rough TM-score

CANDIDATE_FEATURES = np.dtype(
    [
        ("member", np.int32),  # or NOBODY
        ("by_sequence", bool),  # it would be here with no structure too
        ("compared", bool),  # both have a structure
        ("lengths", np.float32, 2),
        ("sizes", np.float32, len(LEVELS)),  # members in view in its categories
        ("branches", np.float32, len(LEVELS)),  # and in those, the categories of the level below
        ("scores", np.float32, len(COMPONENTS)),
        ("nearness", NEARNESS),
        ("facts", FACTS),
    ]
)


def _leading(scores: np.ndarray, visible: np.ndarray, count: int) -> np.ndarray:
    among = np.flatnonzero(visible & (scores > -np.inf))
    if len(among) > count:
        among = among[scores[among] >= np.partition(scores[among], -count)[-count]]
    return among[np.argsort(-scores[among], kind="stable")[:count]]


def _at_most(ranked: np.ndarray, groups: np.ndarray, most: int) -> np.ndarray:
    own = groups[ranked]
    return ranked[np.tril(own[:, None] == own).sum(axis=1) <= most]


def structure_scores(sight: np.ndarray) -> dict[str, np.ndarray]:
    facts, size = sight["facts"], np.sqrt(sight["lengths"].prod(axis=-1))
    return {
        "fragments": facts["chained"] / (facts["chain_deviation"] + 2) / np.sqrt(size),
        "distances": facts["z"],
        "elements": facts["elements"] / np.sqrt(size),
        "tm": (facts["our_tm"] + facts["their_tm"]) / 2,
    }


class StructureSearch:
    """The members come first, and then the queries."""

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
        self._surroundings = neighbourhoods
        models = FamilyModels(library, self._chains)
        models.load(hmms)
        self._scanners: dict[str, Scanner] = {
            "hmm": models,
            "profile": IteratedProfile(block, library.member_count),
            "3di": LettersAndStates(block, self._chains, library.structures.solved),
        }

    def _shortlist(self, query: int, states: np.ndarray, visible: np.ndarray, rough: np.ndarray) -> np.ndarray:
        """`rough` remembers the glances from one view to the next."""
        near, groups = _leading(states, visible, PREFILTERED), self._library.hierarchy.groups
        fresh = near[np.isnan(rough[near])]
        prefilter_tm(self._chains, native_width(), query, fresh, found := np.empty(len(fresh)))
        rough[fresh] = found
        ranked = near[np.argsort(-rough[near] - STATES_WEIGHT * states[near], kind="stable")]
        ranked = _at_most(_at_most(ranked, groups[1], MOST_OF_A_FAMILY), groups[2], MOST_OF_A_SUPERFAMILY)
        return np.append(ranked[:BY_STRUCTURE], near[:1])

    def _sight(self, query: int, views: Sequence[np.ndarray]) -> np.ndarray:
        groups, candidate_features = (
            self._library.hierarchy.groups,
            np.zeros((len(views), SHORTLIST_SIZE), CANDIDATE_FEATURES),
        )
        wanted = [each.name for each in COMPONENTS if self._solved[query] or not each.needs_structure]
        scans = {
            name: scanner.scan(query)
            for name, scanner in self._scanners.items()
            if name in wanted and self._lengths[query]
        }
        candidate_features["member"], candidate_features["scores"], rough = (
            NOBODY,
            -np.inf,
            np.full(self._library.member_count, np.nan),
        )
        columns = [each.name for each in COMPONENTS]
        for sight, visible in zip(candidate_features, views if self._lengths[query] else [], strict=False):
            scores = {name: scan(visible) for name, scan in scans.items()}
            by_models = _leading(scores["hmm"] + 1e-6 * scores["profile"], visible, PREFILTERED)
            by_sequence = np.append(
                _leading(scores["profile"], visible, BY_SEQUENCE), _at_most(by_models, groups[1], 1)[:BY_SEQUENCE]
            )
            by_structure = self._shortlist(query, scores["3di"], visible, rough) if "3di" in scores else by_sequence
            members = np.union1d(by_sequence, by_structure)
            sight = sight[: len(members)]
            sight["member"], sight["by_sequence"] = members, np.isin(members, by_sequence)
            sight["compared"] = self._solved[members] & self._solved[query]
            sight["lengths"][:, 0], sight["lengths"][:, 1] = self._lengths[query], self._lengths[members]
            sight["nearness"] = self._surroundings.around(members, visible, groups)
            for name, values in scores.items():
                sight["scores"][:, columns.index(name)] = values[members]
            for level in range(len(LEVELS)):
                below, own = groups[level, visible], groups[level + 1, visible]
                sight["sizes"][:, level] = np.bincount(own)[groups[level + 1, members]]
                sight["branches"][:, level] = np.bincount(own, 1 / np.bincount(below)[below])[
                    groups[level + 1, members]
                ]

        compared = candidate_features["compared"]
        members, place = np.unique(candidate_features["member"][compared].astype(np.int64), return_inverse=True)
        if len(members):
            compare(self._chains, native_width(), query, members, facts := np.zeros(len(members), FACTS))
            candidate_features["facts"][compared] = facts[place]
            for name, values in structure_scores(candidate_features[compared]).items():
                candidate_features["scores"][compared, columns.index(name)] = values
        return candidate_features

    def of_queries(self) -> np.ndarray:
        """CANDIDATE_FEATURES (queries, SHORTLIST_SIZE)."""
        everyone, numbers = (
            [np.ones(self._library.member_count, bool)],
            range(self._library.member_count, len(self._lengths)),
        )
        return np.concatenate(self._monitor.collect("Comparing", lambda query: self._sight(query, everyone), numbers))

    def of_members(self, members: np.ndarray) -> np.ndarray:
        """CANDIDATE_FEATURES (members, LEVELS, SHORTLIST_SIZE), in each of their views."""

        def sight(member: int) -> np.ndarray:
            return self._sight(member, list(self._library.hierarchy.views(member)))

        return np.stack(self._monitor.collect("Testing the library", sight, members.tolist()))
