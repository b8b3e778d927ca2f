"""How each component and each consensus fares on a library's own members."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.consensus.cases import TrainingCases
from sclassify_gui.classify.consensus.model import ConsensusModel
from sclassify_gui.classify.consensus.published import TreeConsensus
from sclassify_gui.data.arrays import first_true, stable_hashes
from sclassify_gui.data.consensus import COMPONENTS, IN_THE_PAPER, METHODS, Answers, ConsensusEvaluation
from sclassify_gui.data.hierarchy import LEVELS, NO_LABEL, labels_by_level
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor

PARTS = 5
OF_THE_PAPER = np.arange(len(COMPONENTS)) < IN_THE_PAPER


def _predictions(
    model: ConsensusModel, paper: TreeConsensus, candidate_features: np.ndarray, library: Library
) -> tuple[list[Answers], np.ndarray]:
    """Return the answers of each of METHODS, and the components' scores as (queries, COMPONENTS)."""
    decisions = model.decide(candidate_features, library)
    votes = decisions.votes
    of_components = []
    for existing, neighbours in zip(np.moveaxis(decisions.readings.existing, -1, 0), votes.neighbours.T, strict=True):
        members = np.tile(neighbours[:, None], len(LEVELS))
        of_components.append(Answers(existing, existing.astype(float), members, existing.astype(float)))
    of_paper, _ = paper.decide(votes, library.hierarchy.labels, OF_THE_PAPER)
    return [*of_components, of_paper, decisions.tree, decisions.blend], votes.scores


def cross_validate_consensus(
    library: Library, members: np.ndarray, training: TrainingCases, monitor: Monitor
) -> ConsensusEvaluation:
    """Return how each of METHODS does on these members, whose cases are `training`.

    The superfamilies are divided into parts, and each part is tested with models fitted to the others.
    """
    labels = library.hierarchy.labels
    part_of_superfamily = stable_hashes(name.encode() for name in library.hierarchy.categories[1]) % PARTS
    part_of = part_of_superfamily[labels[1, members]]
    scores = np.empty((len(members), len(LEVELS), len(COMPONENTS)))
    placed = np.empty((len(members), len(METHODS)), bool)
    recognised, labelled = np.empty((2, len(members), len(LEVELS), len(METHODS)), bool)
    true_levels = first_true(training.existing)
    for part in np.unique(part_of):
        monitor.report("Cross-validating", part / PARTS)
        tested = np.flatnonzero(part_of == part)
        others = training.where(part_of != part)
        model = ConsensusModel.fit(others, labels, monitor)
        paper = TreeConsensus.fit(others, labels, OF_THE_PAPER, monitor)
        for view in range(len(LEVELS)):
            candidate_features = training.candidate_features[tested, view]
            predictions, scores[tested, view] = _predictions(model, paper, candidate_features, library)
            for method, answers in enumerate(predictions):
                predicted = labels_by_level(answers.best_members, labels)
                right = (predicted == training.truths[tested]) & (predicted != NO_LABEL)
                is_blend = METHODS[method] == "blend"
                called_existing = answers.existing[:, view] > 0.5 if is_blend else answers.accepted[:, view]
                recognised[tested, view, method] = called_existing == training.existing[tested, view]
                labelled[tested, view, method] = right[:, view]
                if view == 0:
                    # A new fold has no label to get wrong.
                    right_or_new = np.pad(right, ((0, 0), (0, 1)), constant_values=True)
                    right_at_level = right_or_new[np.arange(len(tested)), answers.levels]
                    placed[tested, method] = right_at_level & (answers.levels == true_levels[tested])
    has_label = training.truths != NO_LABEL
    return ConsensusEvaluation(members, has_label, training.existing, scores, recognised, labelled, placed)


class Examination(NamedTuple):
    """The result of `sclassify consensus --evaluate`."""

    library: Library
    trials: ConsensusEvaluation
