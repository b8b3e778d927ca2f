"""The one workflow behind the window, the command line and the API.

Search is the only slow step and does not depend on the cutoff, so it runs once:
files -> Library, Proteins -> Evidence -> Classification, and Library -> Curves -> the auto cutoff.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from sclassify_gui.classify.curation import curated, excluded
from sclassify_gui.classify.rules import Batch, classify
from sclassify_gui.evaluate import cutoff as auto
from sclassify_gui.evaluate.curves import CrossValidation
from sclassify_gui.evaluate.redundancy import near_copy_share, without_close_relatives
from sclassify_gui.evaluate.sample import FULL_SAMPLE, QUICK_SAMPLE, tested_proteins
from sclassify_gui.evidence import Evidence, Imported, Searched
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import Classification
from sclassify_gui.model.curves import Curves
from sclassify_gui.model.edits import Edits
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Settings, parse_cutoff
from sclassify_gui.search.known import Earlier, SelfSearch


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
    stored_choice: auto.Choice | None = None  # what auto chose when the project was saved
    # The latest automatic result, so that an edit needs no new merging.
    _latest: list[tuple[tuple[float, bytes], Classification]] = field(default_factory=list, init=False, repr=False)

    @property
    def sources(self) -> tuple[Source, ...]:
        return (*self.library.proteins.sources, *self.queries.sources, *self.evidence.sources)

    def with_curves(self, found: SelfSearch | None, curves: Curves | None) -> "Prepared":
        suggestion = auto.from_curves(self.library, curves) if curves else self.suggestion
        return replace(self, self_search=found, curves=curves, suggestion=suggestion)

    def _automatic(self, cutoff: float, edits: Edits = (), remember: bool = True) -> Classification:
        left_out, batch, library = excluded(self.queries, edits), self.batch, self.library
        key = cutoff, np.flatnonzero(left_out).tobytes()
        for known, result in self._latest[:]:
            if known == key:
                return result
        if left_out.any():
            rows = batch.graph.rows[~left_out[batch.graph.rows]]
            batch = Batch.of(self.evidence.hits, rows, len(library), library.family_of, library.sizes)
        result = classify(batch, library, self.settings.method, cutoff)
        if remember:
            self._latest[:] = [(key, result)]
        return result

    def classified(self, cutoff: float, edits: Edits) -> Classification:
        return curated(self._automatic(cutoff, edits, remember=False), self.queries, edits)

    def _doubt(self, result: Classification) -> auto.Doubt:
        return auto.doubt_in(result, self.library, self.evidence.hits, self.settings.method)

    @cached_property
    def auto_choice(self) -> auto.Choice:
        return self.stored_choice or auto.tightened(self.suggestion, lambda at: self._doubt(self._automatic(at)))

    def at(self, cutoff: str | float | None, edits: Edits = ()) -> "Analysis":
        """Classify with no new search."""
        given = parse_cutoff(cutoff)
        choice = self.auto_choice if given is None else auto.Choice(given, "")
        result = self._automatic(choice.cutoff, edits)
        return Analysis(
            self, given is None, choice.reason, curated(result, self.queries, edits), self._doubt(result), edits
        )


@dataclass(frozen=True, eq=False)
class Analysis:
    job: Prepared
    automatic: bool
    reason: str  # why auto chose this cutoff
    result: Classification
    doubt: auto.Doubt
    edits: Edits

    @property
    def cutoff(self) -> float:
        return self.result.cutoff

    def at(self, cutoff: str | float | None) -> "Analysis":
        return self.job.at(cutoff, self.edits)


def _searched_before(job: Prepared | None) -> Earlier | None:
    if job is None or job.settings.hits:
        return None
    return Earlier(job.library.proteins, job.queries, job.evidence.hits, job.evidence.has_query_pairs, job.self_search)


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


def prepare(library: Library, queries: Proteins, settings: Settings, evidence: Evidence) -> Prepared:
    order = queries.content_order(settings.seed)
    batch = Batch.of(evidence.hits, order, len(library), library.family_of, library.sizes)
    problems = (*library.proteins.problems, *queries.problems, *_shared_ids(library, queries), *evidence.problems)
    return Prepared(library, queries, settings, evidence, batch, auto.without_curves(library), problems)


def analyse(
    library: Library,
    queries: Proteins,
    settings: Settings,
    monitor: Monitor,
    curves: Literal["for auto", "if possible", "always"] = "for auto",
    earlier: Prepared | None = None,
    on_provisional: Callable[[Prepared], None] | None = None,
) -> Prepared:
    """Pairs that `earlier` searched are not searched again. `on_provisional` hears of the job ahead of its curves."""
    if not len(queries):
        raise InputError("There are no queries to classify.")
    need_curves = (curves == "always" and len(library) > 1) or (settings.cutoff is None and auto.can_tell(library))
    source: Searched | Imported
    if settings.hits:
        source = Imported(settings.hits, library, queries, settings.method == "single" and not need_curves, monitor)
    else:
        source = Searched(library, queries, monitor, _searched_before(earlier))
    job = prepare(library, queries, settings, source.for_queries(settings.method))
    if not (need_curves or (curves == "if possible" and source.has_library_pairs())):
        return job
    if on_provisional:
        on_provisional(job)
    tested = tested_proteins(library, QUICK_SAMPLE, settings.seed)
    found = SelfSearch(tested, source.for_library(tested, settings.method))
    return job.with_curves(found, _curves(library, found, settings, monitor))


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
    none = Proteins.empty()
    source = (
        Imported(settings.hits, library, none, False, monitor) if settings.hits else Searched(library, none, monitor)
    )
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
