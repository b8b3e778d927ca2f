"""Both deciders as a library teaches them, for queries with a structure and for those without."""

from typing import NamedTuple, TypeVar

import numpy as np

from sclassify_gui.consensus import blend
from sclassify_gui.consensus.examples import Examples, labels_of, without
from sclassify_gui.consensus.published import Published, votes_in
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.placement import COMPONENTS, Answers, Readings, Votes
from sclassify_gui.model.structures import LEVELS, Atlas

EVERY = np.ones(len(COMPONENTS), bool)
OF_SEQUENCE = np.array([not component.needs_structure for component in COMPONENTS])
PROFILE = [component.name for component in COMPONENTS].index("profile")

Part = TypeVar("Part", Answers, Readings, Votes)


def without_structure(sights: np.ndarray) -> np.ndarray:
    """As they would have been for the sequence alone."""
    sights = without(sights, ~sights["by_sequence"])
    sights["compared"], sights["scores"][..., ~OF_SEQUENCE] = False, -np.inf
    return sights


class Decisions(NamedTuple):
    votes: Votes
    readings: Readings
    tree: Answers
    blend: Answers
    by_sequence: np.ndarray  # bool per query: structure took no part


class Model(NamedTuple):
    components: np.ndarray
    published: Published
    family: np.ndarray  # the blend's coefficients at each of LEVELS
    superfamily: np.ndarray
    fold: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, labels: np.ndarray, components: np.ndarray, monitor: Monitor) -> "Model":
        def fit_level(level: int) -> np.ndarray:
            return blend.fit_level(examples.at(level, labels), labels, level, with_structure=bool(components.all()))

        return cls(
            components,
            Published.fit(examples, labels, components, monitor),
            *monitor.map(fit_level, range(len(LEVELS))),
        )

    def decide(self, sights: np.ndarray, labels: np.ndarray) -> Decisions:
        votes, blended = votes_in(sights), blend.decide(sights, labels, [self.family, self.superfamily, self.fold])
        answers, readings = self.published.decide(votes, labels, self.components)
        return Decisions(votes, readings, answers, blended, np.full(len(sights), not self.components.all()))


def _either(chosen: np.ndarray, one: Part, other: Part) -> Part:
    return type(one)(*(np.where(chosen, ours.T, theirs.T).T for ours, theirs in zip(one, other, strict=True)))


class Lesson(NamedTuple):
    whole: Model
    bare: Model

    @classmethod
    def fit(cls, examples: Examples, labels: np.ndarray, monitor: Monitor) -> "Lesson":
        bare = examples._replace(sights=without_structure(examples.sights))
        return cls(
            Model.fit(examples.where(examples.compared), labels, EVERY, monitor),
            Model.fit(bare, labels, OF_SEQUENCE, monitor),
        )

    def decide(self, sights: np.ndarray, atlas: Atlas) -> Decisions:
        """Sequence alone decides where there is no structure to compare, or it points to a member that has none."""
        whole, bare = self.whole.decide(sights, atlas.labels), self.bare.decide(without_structure(sights), atlas.labels)
        nearest_is_solved = labels_of(bare.votes.neighbours[:, PROFILE], atlas.structures.solved) != 0
        chosen = ~sights["compared"].any(axis=1) | (~nearest_is_solved & (bare.blend.levels < len(LEVELS) - 1))
        return Decisions(
            _either(chosen, bare.votes, whole.votes),
            _either(chosen, bare.readings, whole.readings),
            _either(chosen, bare.tree, whole.tree),
            _either(chosen, bare.blend, whole.blend),
            chosen,
        )
