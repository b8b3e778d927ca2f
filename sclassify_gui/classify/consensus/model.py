"""Both deciders, fitted to a library: once for queries with a structure, and once for those without."""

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

ALL_COMPONENTS = np.ones(len(COMPONENTS), bool)
SEQUENCE_COMPONENTS = np.array([not component.needs_structure for component in COMPONENTS])
PROFILE = [component.name for component in COMPONENTS].index("profile")

Part = TypeVar("Part", Answers, Readings, Votes)


def without_structure(candidate_features: np.ndarray) -> np.ndarray:
    """Return the candidates as they would have been for the sequence alone."""
    candidate_features = without(candidate_features, ~candidate_features["by_sequence"])
    candidate_features["compared"] = False
    candidate_features["scores"][..., ~SEQUENCE_COMPONENTS] = -np.inf
    return candidate_features


class Model(NamedTuple):
    """The published consensus and the blend, fitted for one set of components."""

    components: np.ndarray  # bool for each of COMPONENTS: it takes part
    published: TreeConsensus
    blend: Coefficients  # for each of LEVELS

    @classmethod
    def fit(cls, training: TrainingCases, labels: np.ndarray, components: np.ndarray, monitor: Monitor) -> "Model":
        """Return both deciders, fitted to these cases. `labels` is (LEVELS, members)."""

        def fit_level(level: int) -> dict[str, float]:
            return blend.fit_level(training.at(level, labels), labels, level, with_structure=bool(components.all()))

        return cls(
            components,
            TreeConsensus.fit(training, labels, components, monitor),
            dict(zip(LEVELS, monitor.map(fit_level, range(len(LEVELS))), strict=True)),
        )

    def decide(self, candidate_features: np.ndarray, labels: np.ndarray) -> Decisions:
        """Return what both deciders make of the queries. `candidate_features` is (queries, candidates)."""
        votes = votes_in(candidate_features)
        blended = blend.decide(candidate_features, labels, self.blend)
        answers, readings = self.published.decide(votes, labels, self.components)
        by_sequence = np.full(len(candidate_features), not self.components.all())
        return Decisions(votes, readings, answers, blended, by_sequence)


def _either(chosen: np.ndarray, one: Part, other: Part) -> Part:
    """Return the rows of `one` for the chosen queries, and those of `other` for the rest."""
    return type(one)(*(np.where(chosen, ours.T, theirs.T).T for ours, theirs in zip(one, other, strict=True)))


class ConsensusModel(NamedTuple):
    """A model that uses every component (`whole`), and one that uses only those of sequence (`bare`)."""

    whole: Model
    bare: Model

    @classmethod
    def fit(cls, training: TrainingCases, labels: np.ndarray, monitor: Monitor) -> "ConsensusModel":
        """Return both models. The whole one learns only from the cases whose structures were compared."""
        bare = training._replace(candidate_features=without_structure(training.candidate_features))
        return cls(
            Model.fit(training.where(training.compared), labels, ALL_COMPONENTS, monitor),
            Model.fit(bare, labels, SEQUENCE_COMPONENTS, monitor),
        )

    def decide(self, candidate_features: np.ndarray, library: Library) -> Decisions:
        """Return the decisions about the queries, each from the model that suits it.

        Sequence alone decides where there is no structure to compare, or where it finds the family or superfamily and
        its nearest member has no structure.
        """
        whole = self.whole.decide(candidate_features, library.hierarchy.labels)
        bare = self.bare.decide(without_structure(candidate_features), library.hierarchy.labels)
        nearest_is_solved = labels_of(bare.votes.neighbours[:, PROFILE], library.structures.solved) != 0
        nothing_compared = ~candidate_features["compared"].any(axis=1)
        placed_below_fold = bare.blend.levels < len(LEVELS) - 1
        by_sequence = nothing_compared | (~nearest_is_solved & placed_below_fold)
        return Decisions(
            _either(by_sequence, bare.votes, whole.votes),
            _either(by_sequence, bare.readings, whole.readings),
            _either(by_sequence, bare.tree, whole.tree),
            _either(by_sequence, bare.blend, whole.blend),
            by_sequence,
        )
