"""The one workflow behind the window, the command line and the API.

Search is the only slow step and does not depend on the cutoff, so it runs once:
files -> Library, Proteins -> Evidence -> Classification, and Library -> Curves -> the auto cutoff.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.rules import Batch, classify
from sclassify_gui.evaluate import cutoff as auto
from sclassify_gui.evaluate.curves import CrossValidation
from sclassify_gui.evaluate.redundancy import near_copy_share, without_close_relatives
from sclassify_gui.evaluate.sample import FULL_SAMPLE, QUICK_SAMPLE, tested_proteins
from sclassify_gui.evidence import Evidence, Imported, Searched
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import Classification
from sclassify_gui.model.curves import Curves
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Settings, parse_cutoff


class SelfSearch(NamedTuple):
    """Tested library proteins against the whole library."""

    tested: np.ndarray
    hits: Hits


@dataclass(frozen=True, eq=False)
class Prepared:
    """All that a job knows before a cutoff is picked."""

    library: Library
    queries: Proteins
    settings: Settings
    evidence: Evidence
    batch: Batch
    suggestion: auto.Choice  # from the library alone
    problems: tuple[Problem, ...]
    self_search: SelfSearch | None = None
    curves: Curves | None = None

    def at(self, cutoff: str | float | None) -> "Analysis":
        """Classify with no new search."""
        latest: dict[float, tuple[Classification, auto.Doubt]] = {}

        def doubt_at(evalue: float) -> auto.Doubt:
            if evalue not in latest:
                result = classify(self.batch, self.library, self.settings.method, evalue)
                latest.clear()
                latest[evalue] = result, auto.doubt_in(result, self.library, self.evidence.hits, self.settings.method)
            return latest[evalue][1]

        given = parse_cutoff(cutoff)
        choice = auto.tightened(self.suggestion, doubt_at) if given is None else auto.Choice(given, "")
        doubt_at(choice.cutoff)
        return Analysis(self, given is None, choice.reason, *latest[choice.cutoff])


@dataclass(frozen=True, eq=False)
class Analysis:
    job: Prepared
    automatic: bool
    reason: str  # why auto chose this cutoff
    result: Classification
    doubt: auto.Doubt

    @property
    def cutoff(self) -> float:
        return self.result.cutoff

    def at(self, cutoff: str | float | None) -> "Analysis":
        return self.job.at(cutoff)


def _source(
    library: Library, queries: Proteins, settings: Settings, only_to_library: bool, monitor: Monitor
) -> Searched | Imported:
    if settings.hits is None:
        return Searched(library, queries, monitor)
    return Imported(settings.hits, library, queries, only_to_library, monitor)


def _curves(library: Library, found: SelfSearch, settings: Settings, monitor: Monitor) -> Curves:
    redundancy, hits = near_copy_share(library, found.hits, found.tested, monitor), found.hits
    if settings.max_identity is not None:
        hits = without_close_relatives(library, hits, settings.max_identity, monitor)
    validation = CrossValidation(library, hits, found.tested, settings.seed, settings.max_identity, redundancy)
    return validation.curves(settings.method, monitor)


def _shared_ids(library: Library, queries: Proteins) -> list[Problem]:
    shared = set(queries.ids).intersection(library.proteins.ids)
    cause = "Duplicate id: the library has it too. Kept as a query of its own."
    return [queries.problem(index, cause) for index, id_ in enumerate(queries.ids) if id_ in shared]


def analyse(
    library: Library,
    queries: Proteins,
    settings: Settings,
    monitor: Monitor,
    want_curves: bool = False,
    earlier: Prepared | None = None,
    on_provisional: Callable[[Analysis], None] | None = None,
) -> Analysis:
    """Whatever `earlier` searched is not searched again. `on_provisional` hears of results ahead of the curves."""
    if not len(queries):
        raise InputError("There are no queries to classify.")
    need_curves = settings.cutoff is None and auto.can_tell(library)
    source = _source(library, queries, settings, settings.method == "single" and not need_curves, monitor)
    if earlier and (earlier.library is not library or earlier.settings.hits or settings.hits):
        earlier = None
    evidence = source.for_queries(settings.method, earlier.evidence if earlier and earlier.queries is queries else None)
    batch = Batch.of(
        evidence.hits, queries.content_order(settings.seed), len(library), library.family_of, library.sizes
    )
    problems = (*library.proteins.problems, *queries.problems, *_shared_ids(library, queries), *evidence.problems)
    job = Prepared(library, queries, settings, evidence, batch, auto.without_curves(library), problems)

    if need_curves or (want_curves and source.has_library_pairs()):
        found = earlier.self_search if earlier and earlier.settings.seed == settings.seed else None
        if found is None:
            if on_provisional:
                on_provisional(job.at(settings.cutoff))
            tested = tested_proteins(library, QUICK_SAMPLE, settings.seed)
            found = SelfSearch(tested, source.for_library(tested, settings.method))
        curves = _curves(library, found, settings, monitor)
        job = replace(job, self_search=found, curves=curves, suggestion=auto.from_curves(library, curves))
    return job.at(settings.cutoff)


@dataclass(frozen=True, eq=False)
class Evaluation:
    library: Library
    settings: Settings
    curves: dict[Method, Curves]
    suggestions: dict[Method, auto.Choice]
    problems: tuple[Problem, ...]
    sources: tuple[Source, ...]  # of imported hits


def evaluate(
    library: Library, methods: Sequence[Method], settings: Settings, monitor: Monitor, sample: int = FULL_SAMPLE
) -> Evaluation:
    if len(library) < 2:
        raise InputError("A library needs at least two proteins to be evaluated.")
    source = _source(library, Proteins.empty(), settings, False, monitor)
    tested, found, curves = tested_proteins(library, sample, settings.seed), None, {}
    for method in methods:
        if found is None or settings.hits:
            found = SelfSearch(tested, source.for_library(tested, method))
        curves[method] = _curves(library, found, replace(settings, method=method), monitor)
    suggestions = {method: auto.from_curves(library, drawn) for method, drawn in curves.items()}
    problems = (*library.proteins.problems, *dict.fromkeys(source.problems))
    return Evaluation(library, settings, curves, suggestions, problems, source.sources)


@dataclass(frozen=True, eq=False)
class Search:
    library: Proteins
    queries: Proteins
    hits: Hits


def search(library: Proteins, queries: Proteins, loosest: float, monitor: Monitor) -> Search:
    """The library needs no families here."""
    if not library.lengths.all():
        library = library.take(np.flatnonzero(library.lengths))
    source = Searched(Library.of(library, [""] * len(library)), queries, monitor)
    return Search(library, queries, source.for_queries("single", loosest=loosest).hits)
