"""Look for a query's likeliest relatives in the library, and measure each by every component."""

from collections.abc import Sequence

import numpy as np

from sclassify_gui.consensus.scanners import FamilyModels, IteratedProfile, LettersAndStates, Scanner
from sclassify_gui.consensus.surroundings import NEARNESS, Surroundings
from sclassify_gui.formats.cache import Cache
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.placement import COMPONENTS, NOBODY
from sclassify_gui.model.structures import LEVELS, Atlas, Structures
from sclassify_gui.search.bench import Bench
from sclassify_gui.search.lanes import native_width
from sclassify_gui.structure.chain import Chains
from sclassify_gui.structure.compare import FACTS, compare, glance

GLANCED, BY_STRUCTURE, BY_SEQUENCE = 400, 17, 3
SIGHTED = BY_STRUCTURE + 1 + 2 * BY_SEQUENCE
MOST_OF_A_FAMILY, MOST_OF_A_SUPERFAMILY = 2, 5
STATES_WEIGHT = 0.0007  # of their score, beside a rough TM-score

SIGHT = np.dtype(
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


class Survey:
    """The members come first, and then the queries."""

    def __init__(self, atlas: Atlas, queries: Structures, store: Cache, monitor: Monitor) -> None:
        self._atlas, self._monitor, everyone = atlas, monitor, Structures.join([atlas.structures, queries])
        self._chains, self._solved = Chains.of(everyone, monitor.stop), everyone.solved
        bench, models = Bench.of(everyone.proteins, monitor), FamilyModels(atlas, self._chains)
        models.load(store.fetch("models", lambda: {"models": models.build(monitor)})["models"])
        self._lengths = bench.lengths
        self._scanners: dict[str, Scanner] = {
            "hmm": models,
            "profile": IteratedProfile(bench, len(atlas)),
            "3di": LettersAndStates(bench, self._chains, atlas.structures.solved),
        }
        stored = store.fetch("surroundings", lambda: Surroundings.of(atlas, self._scanners["3di"], monitor)._asdict())
        self._surroundings = Surroundings(**stored)

    def _shortlist(self, query: int, states: np.ndarray, visible: np.ndarray, rough: np.ndarray) -> np.ndarray:
        """`rough` remembers the glances from one view to the next."""
        near, groups = _leading(states, visible, GLANCED), self._atlas.groups
        fresh = near[np.isnan(rough[near])]
        glance(self._chains, native_width(), query, fresh, found := np.empty(len(fresh)))
        rough[fresh] = found
        ranked = near[np.argsort(-rough[near] - STATES_WEIGHT * states[near], kind="stable")]
        ranked = _at_most(_at_most(ranked, groups[1], MOST_OF_A_FAMILY), groups[2], MOST_OF_A_SUPERFAMILY)
        return np.append(ranked[:BY_STRUCTURE], near[:1])

    def _sight(self, query: int, views: Sequence[np.ndarray]) -> np.ndarray:
        groups, sights = self._atlas.groups, np.zeros((len(views), SIGHTED), SIGHT)
        wanted = [each.name for each in COMPONENTS if self._solved[query] or not each.needs_structure]
        scans = {
            name: scanner.scan(query)
            for name, scanner in self._scanners.items()
            if name in wanted and self._lengths[query]
        }
        sights["member"], sights["scores"], rough = NOBODY, -np.inf, np.full(len(self._atlas), np.nan)
        columns = [each.name for each in COMPONENTS]
        for sight, visible in zip(sights, views if self._lengths[query] else [], strict=False):
            scores = {name: scan(visible) for name, scan in scans.items()}
            by_models = _leading(scores["hmm"] + 1e-6 * scores["profile"], visible, GLANCED)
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

        compared = sights["compared"]
        members, place = np.unique(sights["member"][compared].astype(np.int64), return_inverse=True)
        if len(members):
            compare(self._chains, native_width(), query, members, facts := np.zeros(len(members), FACTS))
            sights["facts"][compared] = facts[place]
            for name, values in structure_scores(sights[compared]).items():
                sights["scores"][compared, columns.index(name)] = values
        return sights

    def of_queries(self) -> np.ndarray:
        """SIGHT (queries, SIGHTED)."""
        everyone, numbers = [np.ones(len(self._atlas), bool)], range(len(self._atlas), len(self._lengths))
        return np.concatenate(self._monitor.collect("Comparing", lambda query: self._sight(query, everyone), numbers))

    def of_members(self, members: np.ndarray) -> np.ndarray:
        """SIGHT (members, LEVELS, SIGHTED), in each of their views."""

        def sight(member: int) -> np.ndarray:
            return self._sight(member, list(self._atlas.views(member)))

        return np.stack(self._monitor.collect("Testing the library", sight, members.tolist()))
