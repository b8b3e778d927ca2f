"""The one workflow behind the window, the command line and the API.

Search is the only slow step and does not depend on the limits, so it runs once:
files -> Library, Proteins -> Evidence -> Classification, and Library -> Lessons -> the auto limits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from sclassify_gui.classify.curation import curated, excluded
from sclassify_gui.classify.direct import verdicts
from sclassify_gui.classify.rules import Batch
from sclassify_gui.deciders import Calibrated, Published, weights_of
from sclassify_gui.evaluate.confidence import EVEN, tradeoff
from sclassify_gui.evaluate.cutoff import Doubt, can_tell
from sclassify_gui.evaluate.sample import FULL_SAMPLE, affordable
from sclassify_gui.evidence.found import Evidence
from sclassify_gui.evidence.imported import Imported
from sclassify_gui.evidence.searched import Searched
from sclassify_gui.forecast import LONG_SECONDS, Forecast, forecast
from sclassify_gui.formats.cache import Cache
from sclassify_gui.model.choices import Method, Rule, SearchChoice
from sclassify_gui.model.classification import Classification
from sclassify_gui.model.curves import Curves, Tradeoff
from sclassify_gui.model.edits import Edits
from sclassify_gui.model.hits import LARGE_FAMILY, LOOSEST_CUTOFF, Hits
from sclassify_gui.model.lessons import Calibration, Lessons
from sclassify_gui.model.matches import Verdicts
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Choice, Given, Limits, Settings, cutoff_text
from sclassify_gui.search.known import Earlier, SelfSearch
from sclassify_gui.study import Evaluation, Study
from sclassify_gui.teacher import Teacher, sample_for, topic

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


def _reusable(earlier: Prepared | None) -> Earlier | None:
    """Pair by pair, which only an exact search allows."""
    if earlier is None or earlier.settings.hits or earlier.evidence.fast.library or earlier.evidence.has_bundles:
        return None
    evidence = earlier.evidence
    has_query_pairs = evidence.has_query_pairs and not evidence.fast.batch
    return Earlier(earlier.library.proteins, earlier.queries, evidence.hits, has_query_pairs, earlier.self_search)


@contextmanager
def _searching(
    library: Library, queries: Proteins, settings: Settings, store: Cache, earlier: Prepared | None, monitor: Monitor
) -> Iterator[Searched]:
    source, finished = Searched(library, queries, settings, monitor, store, _reusable(earlier)), False
    try:
        yield source
        finished = True
    finally:
        source.crew.close(finished)


def _source(
    library: Library,
    queries: Proteins,
    settings: Settings,
    store: Cache,
    earlier: Prepared | None,
    monitor: Monitor,
    few: bool = False,
) -> AbstractContextManager[Searched | Imported]:
    """With `few`, only the queries' hits in the library are needed."""
    if settings.hits:
        return nullcontext(Imported(settings.hits, library, queries, few, monitor))
    return _searching(library, queries, settings, store, earlier, monitor)


def _store(library: Library, settings: Settings, cached: bool) -> Cache:
    return Cache(library if cached and not settings.hits else None)


def _announce(monitor: Monitor, settings: Settings, expected: Callable[[], Forecast]) -> None:
    if monitor.on_forecast and not (settings.hits or monitor.scheduler) and (told := expected()).seconds > LONG_SECONDS:
        monitor.on_forecast(str(told))


def _shared_ids(library: Library, queries: Proteins) -> list[Problem]:
    shared = set(queries.ids).intersection(library.proteins.ids)
    cause = "Duplicate id: the library has it too. Kept as a query of its own."
    return [queries.problem(index, cause) for index, id_ in enumerate(queries.ids) if id_ in shared]


def prepare(library: Library, queries: Proteins, settings: Settings, evidence: Evidence) -> Prepared:
    batch = Batch.of(evidence.hits, queries.content_order(settings.seed), library)
    problems = (*library.proteins.problems, *queries.problems, *_shared_ids(library, queries), *evidence.problems)
    return Prepared(library, queries, settings, evidence, batch, problems)


def _wanted_lessons(library: Library, settings: Settings, curves: str, possible: bool) -> set[Rule]:
    if curves == "if possible" and possible:
        return {"average"} if settings.hits else {"average", "calibrated"}
    if settings.rule_in_use == "calibrated":
        return {"calibrated"} if len(library) > 1 else set()
    needed = (curves == "always" and len(library) > 1) or (settings.limits.cutoff is None and can_tell(library))
    return {"average"} if needed else set()


def foresee(
    library: Library, queries: Proteins, settings: Settings, curves: str, monitor: Monitor, cached: bool = True
) -> Forecast:
    """What `analyse` will do, and for how long."""
    store, wanted = _store(library, settings, cached), _wanted_lessons(library, settings, curves, len(library) > 1)
    samples = [sample_for(library, rule) for rule in wanted if not store.has(topic(settings, rule))]
    return forecast(library, queries.lengths, settings, min(max([0, *samples]), len(library)), store, monitor.threads)


def analyse(
    library: Library,
    queries: Proteins,
    settings: Settings,
    monitor: Monitor,
    curves: Literal["for auto", "if possible", "always"] = "for auto",
    earlier: Prepared | None = None,
    on_provisional: Callable[[Prepared], None] | None = None,
    cached: bool = True,
) -> Prepared:
    """Pairs that `earlier` searched are not searched again. `on_provisional` hears of the job ahead of its lessons."""
    if not len(queries):
        raise InputError("There are no queries to classify.")
    _announce(monitor, settings, lambda: foresee(library, queries, settings, curves, monitor, cached))
    few = settings.method == "single" and not _wanted_lessons(library, settings, curves, False)
    store, same_library = _store(library, settings, cached), earlier and earlier.library is library
    before = earlier.evidence if earlier and same_library and earlier.queries is queries else None
    self_search = earlier.self_search if earlier and same_library and not settings.hits else None
    with _source(library, queries, settings, store, earlier, monitor, few) as source:
        wanted = _wanted_lessons(library, settings, curves, source.has_library_pairs())
        evidence = source.for_queries(settings.method, None if earlier and earlier.settings.hits else before)
        if isinstance(source, Searched) and settings.rule == "calibrated":
            evidence = source.with_matches(evidence)
        job, teacher = prepare(library, queries, settings, evidence), Teacher(library, source, settings, store, monitor)
        lessons = teacher.recall(wanted)
        if on_provisional and wanted - lessons.rules:
            on_provisional(job.taught(lessons, self_search))
        lessons = teacher.complete(lessons, wanted)
    job = replace(job, problems=tuple(dict.fromkeys((*job.problems, *source.problems)))) if source.problems else job
    return job.taught(lessons, source.self_search or self_search)


def calibration_of(library: Library, monitor: Monitor) -> Calibration:
    settings, store = Settings(), Cache(None)
    with _searching(library, Proteins.empty(), settings, store, None, monitor) as source:
        return Study(library, source, settings, sample_for(library, settings.rule), monitor).calibration(
            settings.method
        )


def build_families(
    queries: Proteins, places: np.ndarray, calibration: Calibration | None, monitor: Monitor
) -> Classification:
    """From the queries alone, where only those with the same place may merge."""
    library, settings = Library.empty(), Settings()
    with _searching(library, queries, settings, Cache(None), None, monitor) as source:
        evidence = source.for_queries(settings.method)
        together = evidence.hits.per_hit(lambda pairs: places[pairs.rows] == places[pairs.targets], bool)
        evidence = source.with_matches(replace(evidence, hits=evidence.hits.where(together)))
    return prepare(library, queries, settings, evidence).taught(Lessons(None, calibration)).at(Limits()).result


def evaluate(
    library: Library,
    methods: Sequence[Method],
    rules: Sequence[Rule],
    settings: Settings,
    monitor: Monitor,
    sample: int = FULL_SAMPLE,
    in_full: bool = True,
    earlier: Prepared | None = None,
    cached: bool = True,
) -> Evaluation:
    if len(library) < 2:
        raise InputError("A library needs at least two proteins to be evaluated.")
    store, none = _store(library, settings, cached), Proteins.empty()
    tested = min(affordable(library, sample, bundled=settings.max_identity is None), len(library))
    _announce(monitor, settings, lambda: forecast(library, none.lengths, settings, tested, store, monitor.threads))
    with _source(library, none, settings, store, earlier, monitor) as source:
        study = Study(library, source, settings, sample, monitor)
        return study.evaluation(methods, ["average"] if settings.hits else rules, in_full)


@dataclass(frozen=True, eq=False)
class Search:
    library: Proteins
    queries: Proteins
    hits: Hits


def search(
    library: Library, queries: Proteins, loosest: float, choice: SearchChoice, monitor: Monitor, cached: bool = True
) -> Search:
    settings = Settings("single", "average", search=choice)
    store = _store(library, settings, cached)
    _announce(monitor, settings, lambda: forecast(library, queries.lengths, settings, 0, store, monitor.threads))
    with _searching(library, queries, settings, store, None, monitor) as source:
        return Search(library.proteins, queries, source.every_hit(loosest))
