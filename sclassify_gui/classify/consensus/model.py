"""Both deciders as a library teaches them, for queries with a structure and for those without."""

from typing import NamedTuple, TypeVar

import numpy as np

from sclassify_gui.classify.consensus import blend
from sclassify_gui.classify.consensus.cases import TrainingCases, without
from sclassify_gui.classify.consensus.published import TreeConsensus, votes_in
from sclassify_gui.data.consensus import COMPONENTS, Answers, Decisions, Readings, Votes
from sclassify_gui.data.hierarchy import LEVELS, labels_of
from sclassify_gui.data.library import Library
from sclassify_gui.data.models import Coefficients
from sclassify_gui.runtime.monitor import Monitor

EVERY = np.ones(len(COMPONENTS), bool)
OF_SEQUENCE = np.array([not component.needs_structure for component in COMPONENTS])
PROFILE = [component.name for component in COMPONENTS].index("profile")

Part = TypeVar("Part", Answers, Readings, Votes)


def without_structure(candidate_features: np.ndarray) -> np.ndarray:
    """As they would have been for the sequence alone."""
    candidate_features = without(candidate_features, ~candidate_features["by_sequence"])
    candidate_features["compared"], candidate_features["scores"][..., ~OF_SEQUENCE] = False, -np.inf
    return candidate_features


class Model(NamedTuple):
    components: np.ndarray
    published: TreeConsensus
    blend: Coefficients  # for each of LEVELS

    @classmethod
    def fit(cls, examples: TrainingCases, labels: np.ndarray, components: np.ndarray, monitor: Monitor) -> "Model":
        def fit_level(level: int) -> dict[str, float]:
            return blend.fit_level(examples.at(level, labels), labels, level, with_structure=bool(components.all()))

        return cls(
            components,
            TreeConsensus.fit(examples, labels, components, monitor),
            dict(zip(LEVELS, monitor.map(fit_level, range(len(LEVELS))), strict=True)),
        )

    def decide(self, candidate_features: np.ndarray, labels: np.ndarray) -> Decisions:
        votes, blended = (
            votes_in(candidate_features),
            blend.decide(candidate_features, labels, self.blend),
        )
        answers, readings = self.published.decide(votes, labels, self.components)
        return Decisions(votes, readings, answers, blended, np.full(len(candidate_features), not self.components.all()))


def _either(chosen: np.ndarray, one: Part, other: Part) -> Part:
    return type(one)(*(np.where(chosen, ours.T, theirs.T).T for ours, theirs in zip(one, other, strict=True)))


class ConsensusModel(NamedTuple):
    whole: Model
    bare: Model

    @classmethod
    def fit(cls, examples: TrainingCases, labels: np.ndarray, monitor: Monitor) -> "ConsensusModel":
        bare = examples._replace(candidate_features=without_structure(examples.candidate_features))
        return cls(
            Model.fit(examples.where(examples.compared), labels, EVERY, monitor),
            Model.fit(bare, labels, OF_SEQUENCE, monitor),
        )

    def decide(self, candidate_features: np.ndarray, library: Library) -> Decisions:
        """Sequence alone decides where there is no structure to compare, or it points to a member that has none."""
        whole, bare = (
            self.whole.decide(candidate_features, library.hierarchy.labels),
            self.bare.decide(without_structure(candidate_features), library.hierarchy.labels),
        )
        nearest_is_solved = labels_of(bare.votes.neighbours[:, PROFILE], library.structures.solved) != 0
        chosen = ~candidate_features["compared"].any(axis=1) | (
            ~nearest_is_solved & (bare.blend.levels < len(LEVELS) - 1)
        )
        return Decisions(
            _either(chosen, bare.votes, whole.votes),
            _either(chosen, bare.readings, whole.readings),
            _either(chosen, bare.tree, whole.tree),
            _either(chosen, bare.blend, whole.blend),
            chosen,
        )
