"""The consensus: place each query in a family, a superfamily or a fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.consensus import blend
from sclassify_gui.classify.consensus.cases import TrainingCases
from sclassify_gui.classify.consensus.model import ConsensusModel
from sclassify_gui.data.annotation import Annotation, Steps
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.choices import Decider
from sclassify_gui.data.consensus import ConsensusDetails, ConsensusEvaluation, NewFamilies, Readings
from sclassify_gui.data.hierarchy import LEVELS, NO_LEVEL
from sclassify_gui.data.hits import LOOSEST_CUTOFF
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Summary
from sclassify_gui.data.settings import RequestedThresholds, Settings, Thresholds
from sclassify_gui.io.prepared import Part
from sclassify_gui.pipeline.classifiers.base import Classifier
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.base import MemberEvidence
from sclassify_gui.scorers.components.search import CANDIDATE_FEATURES, SHORTLIST_SIZE
from sclassify_gui.validate.consensus import cross_validate_consensus
from sclassify_gui.validate.sample import testable_members

TRAINING_SAMPLE = 2_000
_NO_CANDIDATES = np.zeros((0, SHORTLIST_SIZE), CANDIDATE_FEATURES)


class FittedConsensus(NamedTuple):
    """Both deciders, and how they do on the library. The general ones have no evaluation."""

    model: ConsensusModel
    evaluation: ConsensusEvaluation | None

    @classmethod
    def general(cls, library: Library, monitor: Monitor) -> "FittedConsensus":
        """Return the deciders as they are before they have seen a single member."""
        none = np.zeros((0, len(LEVELS)), np.int64)
        cases = TrainingCases(np.stack([_NO_CANDIDATES] * len(LEVELS), axis=1), none, none.astype(bool))
        return cls(ConsensusModel.fit(cases, library.hierarchy.labels, monitor), None)

    def has_our_features(self, library: Library) -> bool:
        """Tell whether the blend's coefficients are for the features that this version of SClassify measures."""
        ours = blend.feature_names(_NO_CANDIDATES, library.hierarchy.labels)
        return all({level: set(names) for level, names in each.blend.items()} == ours for each in self.model)

    def decide(self, candidate_features: np.ndarray, library: Library) -> ConsensusDetails:
        """Return what both deciders make of a batch."""
        trees = self.model.whole.published.trees, self.model.bare.published.trees
        decisions = self.model.decide(candidate_features, library)
        if self.evaluation is None:  # only the blend has general values; the tree means nothing until it is trained
            existing, confidences, path = decisions.readings
            readings = Readings(existing, np.full_like(confidences, np.nan), np.full_like(path, np.nan))
            decisions = decisions._replace(tree=decisions.blend, readings=readings)
        return ConsensusDetails(decisions, trees, self.evaluation)


@dataclass(frozen=True, eq=False)
class ConsensusClassifier(Classifier):
    """It holds both deciders' answers, so that changing from one to the other costs nothing."""

    library: Library
    queries: Proteins
    details: ConsensusDetails
    new_families: Mapping[Decider, NewFamilies]  # empty until they have been built

    @staticmethod
    def part(settings: Settings) -> Part[FittedConsensus]:
        """Return where a prepared library keeps the deciders. No setting changes them."""
        return Part("consensus", FittedConsensus, FittedConsensus.has_our_features)

    @staticmethod
    def tested_members(library: Library, settings: Settings) -> np.ndarray:
        """Return the members that train the deciders."""
        return testable_members(library)[:TRAINING_SAMPLE]

    @staticmethod
    def fit(
        library: Library, members: MemberEvidence, jobs: Sequence[Settings], monitor: Monitor
    ) -> list[FittedConsensus]:
        """Return both deciders, with their cross-validation."""
        assert members.candidate_features is not None
        cases = TrainingCases.of(library, members.tested, members.candidate_features)
        evaluation = cross_validate_consensus(library, members.tested, cases, monitor)
        return [FittedConsensus(ConsensusModel.fit(cases, library.hierarchy.labels, monitor), evaluation)] * len(jobs)

    @property
    def is_fitted(self) -> bool:
        """Whether the deciders were trained on this library."""
        return self.details.evaluation is not None

    def needs_model(self, requested: RequestedThresholds) -> bool:
        """Return True, because training always changes the confidences."""
        return True

    def choose(self, requested: RequestedThresholds) -> Thresholds:
        """Return the decider that was asked for. The consensus has no cutoff."""
        return Thresholds(LOOSEST_CUTOFF, "", decider=requested.decider)

    def predict(self, thresholds: Thresholds) -> Annotation:
        """Return the chosen decider's levels and labels, with its new families."""
        answers = self.details.decisions.answers(thresholds.decider)
        skipped = self.queries.lengths == 0
        levels = np.where(skipped, NO_LEVEL, answers.levels)
        rows = np.arange(len(levels))
        best = self.library.hierarchy.names_by_level(answers.best_members)
        categories = np.column_stack([best, np.full(len(best), "", object)])[rows, levels]

        built = self.new_families.get(thresholds.decider) or NewFamilies(np.full(len(levels), "", object), Steps.none())
        new_names, sizes = np.unique(built.names[built.names != ""], return_counts=True)
        families = texts([*self.library.families, *new_names[np.argsort(-sizes, kind="stable")]])
        number = {name: index for index, name in enumerate(families)}
        names = np.where(levels == 0, categories, built.names)
        family_of = np.array([number.get(name, NO_FAMILY) for name in names], np.int64)
        return replace(
            Annotation.of(families, len(self.library.families), family_of, skipped, built.steps),
            confidences=np.where(skipped, np.nan, answers.posteriors[rows, levels]),
            related_to=np.where(levels == 0, "", categories),
            related_levels=np.where(levels == 0, NO_LEVEL, levels).astype(np.int8),
        )

    def summarise(self, requested: RequestedThresholds, thresholds: Thresholds, annotation: Annotation) -> Summary:
        """Return the components' votes and the deciders' evaluation."""
        return Summary(thresholds, consensus=self.details)
