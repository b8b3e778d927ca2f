"""The workflow for structures: survey the library, climb its hierarchy, and build families from what is left."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sclassify_gui.analysis import build_families, calibration_of
from sclassify_gui.consensus.examples import Examples, labels_of
from sclassify_gui.consensus.lesson import Decisions, Lesson
from sclassify_gui.consensus.survey import Survey
from sclassify_gui.consensus.trials import try_out
from sclassify_gui.formats.archive import Record
from sclassify_gui.formats.cache import Cache
from sclassify_gui.formats.stored import load_calibration, load_tuple, store_calibration, store_tuple
from sclassify_gui.model.choices import DECIDERS, Decider
from sclassify_gui.model.lessons import Calibration
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.placement import NEW_FOLD, SKIPPED, Answers, NewFamilies, Trees, Trials
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Library, Proteins, Source, texts
from sclassify_gui.model.structures import LEVELS, Atlas, Structures

TRAINING_SAMPLE = 2_000


@dataclass(frozen=True, eq=False)
class Placement:
    """Holds both deciders' answers, so that `by` costs nothing. Per-query arrays are in input order."""

    atlas: Atlas
    queries: Structures
    decisions: Decisions
    trees: tuple[Trees, Trees]  # with structure, and by sequence alone
    trials: Trials
    families: dict[Decider, NewFamilies]
    decider: Decider = DECIDERS[0]
    opened_from: Any = None  # the API's record of the project that it came from, if it did

    def by(self, decider: Decider) -> "Placement":
        if decider not in DECIDERS:
            raise InputError(f'"{decider}" is not a decider. Choose from {", ".join(DECIDERS)}.')
        return replace(self, decider=decider)

    @property
    def answers(self) -> Answers:
        return self.decisions.blend if self.decider == "blend" else self.decisions.tree

    @property
    def new_families(self) -> NewFamilies:
        return self.families[self.decider]

    @cached_property
    def levels(self) -> np.ndarray:
        """Indices into OUTCOMES."""
        return np.where(self.queries.proteins.lengths > 0, self.answers.levels, SKIPPED)

    @cached_property
    def best(self) -> np.ndarray:
        """str (queries, LEVELS): the likeliest label, accepted or not."""
        atlas, members = self.atlas, self.answers.best_members
        return np.stack([atlas.named(at, labels_of(members[:, at], atlas.labels[at])) for at in range(len(LEVELS))], 1)

    def _at_level(self, values: np.ndarray, otherwise: object) -> np.ndarray:
        inside = self.levels < values.shape[1]
        return np.where(inside, values[np.arange(len(values)), self.levels * inside], np.array(otherwise, values.dtype))

    @property
    def labels(self) -> np.ndarray:
        return self._at_level(self.best, "")

    @property
    def confidences(self) -> np.ndarray:
        return self._at_level(self.answers.stakes, np.nan)

    @property
    def nearest(self) -> np.ndarray:
        """A member with the label; for a new fold, the likeliest one. Or NOBODY."""
        return self.answers.best_members[:, -1]

    @property
    def problems(self) -> tuple[Problem, ...]:
        return (*self.atlas.structures.proteins.problems, *self.queries.proteins.problems)

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*self.atlas.structures.proteins.sources, *self.queries.proteins.sources)


def _examples(atlas: Atlas, survey: Survey, sample: int) -> tuple[np.ndarray, Examples]:
    members = atlas.testable[:sample]
    return members, Examples.of(atlas, members, survey.of_members(members))


def _new_families(placed: Placement, merging: Calibration | None, monitor: Monitor) -> NewFamilies:
    """Queries with no family merge where they were placed alike. A family is named after that place."""
    free, parents = (placed.levels > 0) & (placed.levels <= NEW_FOLD), placed.labels
    places = np.unique(
        texts(f"{level} {label}" for level, label in zip(placed.levels, parents, strict=True)), return_inverse=True
    )[1]
    result = build_families(
        placed.queries.proteins.take(chosen := np.flatnonzero(free)), places[chosen], merging, monitor
    )
    names, taken = np.full(len(free), "", object), set(placed.atlas.names.ravel())
    for family in range(result.new_families):
        members, number = chosen[result.family_of == family], 1
        while (name := f"{parents[members[0]]}.new_{number}".lstrip(".")) in taken:
            number += 1
        names[members] = name
        taken.add(name)
    steps = result.steps
    return NewFamilies(names, steps._replace(joined=chosen[steps.joined], into=chosen[steps.into]))


def place(atlas: Atlas, queries: Structures, monitor: Monitor, cached: bool = True) -> Placement:
    """The first time, the library's HMMs are built and a sample of its members trains the deciders."""
    if not queries.proteins.lengths.any():
        raise InputError("There are no queries to classify.")
    store = Cache(atlas if cached else None)
    survey = Survey(atlas, queries, store, monitor)

    def learn() -> Record:
        members, examples = _examples(atlas, survey, TRAINING_SAMPLE)
        trials = try_out(atlas, members, examples, monitor)
        lesson, named = Lesson.fit(examples, atlas.labels, monitor), np.flatnonzero(atlas.names[:, 0] != "")
        families = Library.of(atlas.structures.proteins.take(named), atlas.names[named, 0])
        merging = store_calibration(calibration_of(families, monitor)) if len(families) > 1 else None
        return {"lesson": store_tuple(lesson), "trials": store_tuple(trials), "merging": merging}

    learnt = store.fetch("lesson", learn)
    lesson, sights = load_tuple(Lesson, learnt["lesson"]), survey.of_queries()
    merging = learnt["merging"] and load_calibration(learnt["merging"])
    trees = lesson.whole.published.trees, lesson.bare.published.trees
    placed = Placement(atlas, queries, lesson.decide(sights, atlas), trees, load_tuple(Trials, learnt["trials"]), {})
    return replace(
        placed, families={decider: _new_families(placed.by(decider), merging, monitor) for decider in DECIDERS}
    )


@dataclass(frozen=True, eq=False)
class Examination:
    atlas: Atlas
    trials: Trials


def examine(atlas: Atlas, sample: int, monitor: Monitor, cached: bool = True) -> Examination:
    if len(atlas) < 2:
        raise InputError("A library needs at least two members to be evaluated.")
    survey = Survey(atlas, Structures.unsolved(Proteins.empty()), Cache(atlas if cached else None), monitor)
    return Examination(atlas, try_out(atlas, *_examples(atlas, survey, sample), monitor))
