"""How each component and each consensus fares on a library's own members."""

import numpy as np

from sclassify_gui.consensus.examples import Examples, labels_of
from sclassify_gui.consensus.lesson import Lesson
from sclassify_gui.consensus.published import Published
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.placement import COMPONENTS, IN_THE_PAPER, METHODS, Answers, Trials
from sclassify_gui.model.proteins import stable_hashes
from sclassify_gui.model.structures import LEVELS, NO_LABEL, Atlas

PARTS = 5
OF_THE_PAPER = np.arange(len(COMPONENTS)) < IN_THE_PAPER


def _verdicts(lesson: Lesson, paper: Published, sights: np.ndarray, atlas: Atlas) -> tuple[list[Answers], np.ndarray]:
    """Of each of METHODS; and the components' scores."""
    found = lesson.decide(sights, atlas)
    alone = [
        Answers(says, says.astype(float), np.tile(neighbours[:, None], len(LEVELS)), says.astype(float))
        for says, neighbours in zip(np.moveaxis(found.readings.existing, -1, 0), found.votes.neighbours.T, strict=True)
    ]
    return [
        *alone,
        paper.decide(found.votes, atlas.labels, OF_THE_PAPER)[0],
        found.tree,
        found.blend,
    ], found.votes.scores


def try_out(atlas: Atlas, members: np.ndarray, examples: Examples, monitor: Monitor) -> Trials:
    """The superfamilies are dealt into parts, and each part is judged by what the others teach."""
    part_of = (stable_hashes(name.encode() for name in atlas.categories[1]) % PARTS)[atlas.labels[1, members]]
    scores, placed = (
        np.empty((len(members), len(LEVELS), len(COMPONENTS))),
        np.empty((len(members), len(METHODS)), bool),
    )
    recognised, labelled = np.empty((2, len(members), len(LEVELS), len(METHODS)), bool)
    true_levels = np.argmax(np.pad(examples.existing, ((0, 0), (0, 1)), constant_values=True), axis=1)
    for part in np.unique(part_of):
        monitor.report("Cross-validating", part / PARTS)
        mine, others = np.flatnonzero(part_of == part), examples.where(part_of != part)
        lesson = Lesson.fit(others, atlas.labels, monitor)
        paper = Published.fit(others, atlas.labels, OF_THE_PAPER, monitor)
        for view in range(len(LEVELS)):
            verdicts, scores[mine, view] = _verdicts(lesson, paper, examples.sights[mine, view], atlas)
            for method, answers in enumerate(verdicts):
                named = np.stack(list(map(labels_of, answers.best_members.T, atlas.labels)), axis=1)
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
    return Trials(members, examples.truths != NO_LABEL, examples.existing, scores, recognised, labelled, placed)
