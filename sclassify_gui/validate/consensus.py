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
    lesson: ConsensusModel, paper: TreeConsensus, candidate_features: np.ndarray, library: Library
) -> tuple[list[Answers], np.ndarray]:
    """Of each of METHODS; and the components' scores."""
    found = lesson.decide(candidate_features, library)
    alone = [
        Answers(says, says.astype(float), np.tile(neighbours[:, None], len(LEVELS)), says.astype(float))
        for says, neighbours in zip(np.moveaxis(found.readings.existing, -1, 0), found.votes.neighbours.T, strict=True)
    ]
    return [
        *alone,
        paper.decide(found.votes, library.hierarchy.labels, OF_THE_PAPER)[0],
        found.tree,
        found.blend,
    ], found.votes.scores


def cross_validate_consensus(
    library: Library, members: np.ndarray, examples: TrainingCases, monitor: Monitor
) -> ConsensusEvaluation:
    """The superfamilies are dealt into parts, and each part is judged by what the others teach."""
    part_of = (stable_hashes(name.encode() for name in library.hierarchy.categories[1]) % PARTS)[
        library.hierarchy.labels[1, members]
    ]
    scores, placed = (
        np.empty((len(members), len(LEVELS), len(COMPONENTS))),
        np.empty((len(members), len(METHODS)), bool),
    )
    recognised, labelled = np.empty((2, len(members), len(LEVELS), len(METHODS)), bool)
    true_levels = first_true(examples.existing)
    for part in np.unique(part_of):
        monitor.report("Cross-validating", part / PARTS)
        mine, others = np.flatnonzero(part_of == part), examples.where(part_of != part)
        lesson = ConsensusModel.fit(others, library.hierarchy.labels, monitor)
        paper = TreeConsensus.fit(others, library.hierarchy.labels, OF_THE_PAPER, monitor)
        for view in range(len(LEVELS)):
            predictions, scores[mine, view] = _predictions(
                lesson, paper, examples.candidate_features[mine, view], library
            )
            for method, answers in enumerate(predictions):
                named = labels_by_level(answers.best_members, library.hierarchy.labels)
                right = (named == examples.truths[mine]) & (named != NO_LABEL)
                says = answers.existing[:, view] > 0.5 if METHODS[method] == "blend" else answers.accepted[:, view]
                recognised[mine, view, method], labelled[mine, view, method] = (
                    says == examples.existing[mine, view],
                    right[:, view],
                )
                if view == 0:
                    at_level = np.pad(right, ((0, 0), (0, 1)), constant_values=True)[
                        np.arange(len(mine)), answers.levels
                    ]
                    placed[mine, method] = at_level & (answers.levels == true_levels[mine])
    return ConsensusEvaluation(
        members, examples.truths != NO_LABEL, examples.existing, scores, recognised, labelled, placed
    )


class Examination(NamedTuple):
    """The result of `sclassify consensus --evaluate`."""

    library: Library
    trials: ConsensusEvaluation
