"""The one workflow behind the window, the command line and the API.

Search is the only slow step and does not depend on the limits, so it runs once:
files -> Library, Proteins -> Evidence -> Classification, and Library -> Lessons -> the auto limits.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from sclassify_gui.evaluate.cutoff import can_tell
from sclassify_gui.evaluate.sample import FULL_SAMPLE, affordable
from sclassify_gui.evidence.imported import Imported
from sclassify_gui.evidence.searched import Searched
from sclassify_gui.forecast import LONG_SECONDS, Forecast, forecast
from sclassify_gui.formats.cache import Cache
from sclassify_gui.job import Prepared, prepare
from sclassify_gui.model.choices import Method, Rule, SearchChoice
from sclassify_gui.model.classification import Classification
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.lessons import Calibration, Lessons
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Library, Proteins
from sclassify_gui.model.settings import Limits, Settings
from sclassify_gui.search.known import Earlier
from sclassify_gui.study import Evaluation, Study
from sclassify_gui.teacher import Teacher, sample_for, topic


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
