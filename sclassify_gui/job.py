"""A job once it has been searched, and its results at one set of limits."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sclassify_gui.classify.curation import curated, excluded
from sclassify_gui.classify.direct import verdicts
from sclassify_gui.classify.rules import Batch
from sclassify_gui.deciders import Calibrated, Published, weights_of
from sclassify_gui.evaluate.confidence import EVEN, tradeoff
from sclassify_gui.evaluate.cutoff import Doubt, can_tell
from sclassify_gui.evidence.found import Evidence
from sclassify_gui.model.choices import Rule
from sclassify_gui.model.classification import Classification
from sclassify_gui.model.curves import Curves, Tradeoff
from sclassify_gui.model.edits import Edits
from sclassify_gui.model.hits import LARGE_FAMILY, LOOSEST_CUTOFF
from sclassify_gui.model.lessons import Lessons
from sclassify_gui.model.matches import Verdicts
from sclassify_gui.model.problems import Problem
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Choice, Given, Limits, Settings, cutoff_text
from sclassify_gui.search.known import SelfSearch

NETWORK_CUTOFF = 1e-3


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that a job knows before its limits are picked."""

    library: Library
    queries: Proteins
    settings: Settings
    evidence: Evidence
    batch: Batch
    problems: tuple[Problem, ...]
    lessons: Lessons = field(default_factory=Lessons)
    verdicts: Verdicts | None = None  # under the calibrated rule
    self_search: SelfSearch | None = None
    opened_from: Any = None  # the API's record of the project that it came from, if it did
    # The latest of each, so that an edit or a new limit repeats no work. Lists, because threads share them.
    _partial: list[tuple[bytes, Published | Calibrated]] = field(default_factory=list, init=False, repr=False)
    _latest: list[tuple[tuple[Choice, bytes], Classification]] = field(default_factory=list, init=False, repr=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*self.library.proteins.sources, *self.queries.sources, *self.evidence.sources)

    def taught(self, lessons: Lessons, self_search: SelfSearch | None = None) -> "Prepared":
        found, matches = None, self.evidence.matches
        if matches and self.settings.rule_in_use == "calibrated":
            found = verdicts(matches, weights_of(lessons.calibration, self.settings.method).direct)
        return replace(self, lessons=lessons, verdicts=found, self_search=self_search)

    @cached_property
    def decider(self) -> Published | Calibrated:
        method, links = self.settings.method, self.evidence.links
        if self.verdicts and links:
            return Calibrated(self.library, self.verdicts, links, self.batch, method, self.lessons.calibration)
        return Published(self.library, self.evidence.hits, self.batch, method, self.lessons.published)

    def _without(self, left_out: np.ndarray) -> Published | Calibrated:
        if not left_out.any():
            return self.decider
        for key, decider in self._partial[:]:
            if key == left_out.tobytes():
                return decider
        rows = self.batch.graph.rows[~left_out[self.batch.graph.rows]]
        decider = replace(self.decider, batch=Batch.of(self.evidence.hits, rows, self.library))
        self._partial[:] = [(left_out.tobytes(), decider)]
        return decider

    def classified(self, choice: Choice, edits: Edits) -> Classification:
        return curated(self._without(excluded(self.queries, edits)).classify(choice), self.queries, edits)

    def _choose(self, limits: Limits) -> Choice:
        usable = limits.cutoff and self.evidence.usable_cutoff(limits.cutoff)
        choice = self.decider.choose(limits._replace(cutoff=usable))
        if usable and usable != limits.cutoff:
            why = f"hits in families of over {LARGE_FAMILY:,} are added up by the first digit of their e-value"
            return choice._replace(reason=f"The cutoff is rounded to {cutoff_text(usable)}: {why}. {choice.reason}")
        return choice

    def at(self, limits: Limits, edits: Edits = ()) -> "Analysis":
        """Classify with no new search."""
        choice, left_out = self._choose(limits), excluded(self.queries, edits)
        key, decider = (choice, left_out.tobytes()), self._without(left_out)
        result = next((result for known, result in self._latest[:] if known == key), None) or decider.classify(choice)
        self._latest[:] = [(key, result)]
        return Analysis(
            self, limits, choice, curated(result, self.queries, edits), decider.doubt(choice, result), edits
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    job: Prepared
    limits: Limits  # as asked for
    choice: Choice  # as used
    result: Classification
    doubt: Doubt
    edits: Edits

    @property
    def cutoff(self) -> float:
        return self.choice.cutoff

    @property
    def network_cutoff(self) -> float:
        """The calibrated rule's auto cutoff lets every chance pair through, which would bury a network."""
        loose = self.rule == "calibrated" and self.limits.cutoff is None
        return min(self.cutoff, NETWORK_CUTOFF) if loose else self.cutoff

    @property
    def min_confidence(self) -> float | None:
        return self.choice.confidence

    @property
    def reason(self) -> str:
        """Why auto chose as it did."""
        return self.choice.reason

    @property
    def rule(self) -> Rule:
        return self.job.settings.rule_in_use

    @property
    def is_provisional(self) -> bool:
        """Whether the library had yet to be tested, so that general values stand in for what it would teach."""
        library, lessons = self.job.library, self.job.lessons
        if self.rule == "calibrated":
            return len(library) > 1 and lessons.calibration is None
        return self.limits.cutoff is None and can_tell(library) and lessons.published is None

    @property
    def novel_share(self) -> float | None:
        """The share of the queries that the confidences take to be of no known family."""
        decider = self.job.decider
        return decider.novel_share(self.choice) if isinstance(decider, Calibrated) else None

    @cached_property
    def all_curves(self) -> dict[Rule, Curves]:
        """Of each rule that has them."""
        decider, (published, calibration) = self.job.decider, self.job.lessons
        calibrated = calibration and calibration.curves
        if isinstance(decider, Calibrated):
            calibrated = decider.curves(self.choice, self.limits.min_confidence is None)
        return {curves.rule: curves for curves in (calibrated, published) if curves}

    @property
    def curves(self) -> Curves | None:
        return self.all_curves.get(self.rule)

    @cached_property
    def tradeoffs(self) -> list[Tradeoff]:
        decider, (published, calibration) = self.job.decider, self.job.lessons
        calibrated = calibration and tradeoff(calibration.trials, EVEN, LOOSEST_CUTOFF)
        if isinstance(decider, Calibrated):
            calibrated = decider.tradeoff(self.choice)
        return [found for found in (calibrated, published and published.tradeoff()) if found]

    def at(
        self, cutoff: Given = None, min_confidence: Given = None, tolerate: Given = None, novel_share: Given = None
    ) -> "Analysis":
        """With other limits, and no new search. Those that are not given are left to auto."""
        return self.job.at(Limits.parsed(cutoff, min_confidence, tolerate, novel_share), self.edits)


def _shared_ids(library: Library, queries: Proteins) -> list[Problem]:
    shared = set(queries.ids).intersection(library.proteins.ids)
    cause = "Duplicate id: the library has it too. Kept as a query of its own."
    return [queries.problem(index, cause) for index, id_ in enumerate(queries.ids) if id_ in shared]


def prepare(library: Library, queries: Proteins, settings: Settings, evidence: Evidence) -> Prepared:
    batch = Batch.of(evidence.hits, queries.content_order(settings.seed), library)
    problems = (*library.proteins.problems, *queries.problems, *_shared_ids(library, queries), *evidence.problems)
    return Prepared(library, queries, settings, evidence, batch, problems)
