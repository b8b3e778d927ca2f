"""The slow stages: prepare a library, and search it. Neither depends on the thresholds."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from sclassify_gui.classify.weights import has_our_features
from sclassify_gui.data.choices import METHODS, RULES, Method, Rule
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.models import FittedModel
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.data.structures import Structures
from sclassify_gui.io.cache import LibraryCache
from sclassify_gui.io.prepared import Part, PreparedLibrary
from sclassify_gui.pipeline.classifiers.average import AverageClassifier
from sclassify_gui.pipeline.classifiers.base import Classifier
from sclassify_gui.pipeline.classifiers.calibrated import CalibratedClassifier
from sclassify_gui.pipeline.classifiers.consensus import ConsensusClassifier
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.scorers.base import EarlierJob, MemberEvidence, Scorer, SearchRequest
from sclassify_gui.scorers.executor import Executor
from sclassify_gui.scorers.registry import SCORERS

CLASSIFIERS: dict[Rule, type[Classifier]] = {
    "calibrated": CalibratedClassifier,
    "average": AverageClassifier,
    "consensus": ConsensusClassifier,
}
# A library of structures builds its new families by sequence, with the calibrated rule fitted to its own families.
MERGING = Part(
    "merging", FittedModel, lambda fit, _: not fit.calibrated or has_our_features(fit.calibrated.coefficients)
)
ONLY_AN_EXCERPT = "The project holds only an excerpt of its prepared library. Open the library's file before you go on."


def model_parts(rule: Rule, settings: Settings) -> list[Part[Any]]:
    """Return the parts of a prepared library that hold a rule's fitted model."""
    return [CLASSIFIERS[rule].part(settings), *([MERGING] if rule == "consensus" else [])]


class Stages:
    """The scorers and the cache of one job. Each method takes values and returns new ones."""

    def __init__(self, request: SearchRequest, cache: LibraryCache) -> None:
        self.request = request
        self._cache = cache
        self._scorers = [kind(request) for kind in SCORERS]

    def scorers(self, rule: Rule) -> list[Scorer]:
        """Return the scorers that this job needs under a rule."""
        return [scorer for scorer in self._scorers if scorer.applies(rule)]

    def start(self) -> PreparedLibrary:
        """Return the library with whatever parts it came with. Imported hits must not meet a model of our own hits."""
        library = self.request.library
        if isinstance(library, PreparedLibrary) and not self.request.settings.hits:
            return library
        return PreparedLibrary.bare(library)

    def recalled(
        self, prepared: PreparedLibrary, parts: Sequence[Part[Any]]
    ) -> tuple[PreparedLibrary, list[Part[Any]]]:
        """Return the library with those of these parts that the cache has, and the parts that it still lacks."""
        lacking = [part for part in parts if part.find(prepared) is None]
        prepared = prepared.with_parts(self._cache.find([part.name for part in lacking]))
        return prepared, [part for part in lacking if part.find(prepared) is None]

    def indexed(self, prepared: PreparedLibrary, rule: Rule) -> PreparedLibrary:
        """Return the library with every index that the rule's scorers need."""
        builders = {part: build for scorer in self.scorers(rule) for part, build in scorer.indexes().items()}
        prepared, lacking = self.recalled(prepared, list(builders))
        for part in lacking:
            prepared = part.added_to(prepared, builders[part](prepared))
        if lacking:
            self._cache.keep(prepared)
        return prepared

    def search(self, prepared: PreparedLibrary, rule: Rule) -> Evidence:
        """Return the evidence about the queries. The library must be indexed for the rule."""
        evidence = Evidence.none(len(self.request.queries))
        for scorer in self.scorers(rule):
            evidence = scorer.search(prepared, evidence)
        return evidence

    def search_members(
        self, prepared: PreparedLibrary, rule: Rule, tested: np.ndarray, previous: MemberEvidence | None = None
    ) -> MemberEvidence:
        """Return the evidence about the tested members, with the search behind `previous` reused where it can be."""
        members = MemberEvidence(tested, Hits.none(prepared.member_count))
        if previous:
            members = replace(members, self_search=previous.self_search, is_exhaustive=previous.is_exhaustive)
        for scorer in self.scorers(rule):
            members = scorer.search_members(prepared, members)
        return members

    def fitted(
        self, prepared: PreparedLibrary, rules: Sequence[Rule], methods: Sequence[Method]
    ) -> tuple[PreparedLibrary, list[MemberEvidence]]:
        """Return the library with a model for each rule and method, and the evidence that had to be found for those."""
        # A model serves any thresholds.
        settings = replace(self.request.settings, requested=RequestedThresholds())
        monitor = self.request.monitor
        found: list[MemberEvidence] = []
        for rule in rules:
            classifier = CLASSIFIERS[rule]
            jobs = [replace(settings, method=method) for method in methods]
            prepared, lacking = self.recalled(prepared, [part for job in jobs for part in model_parts(rule, job)])
            if jobs := [job for job in jobs if classifier.part(job) in lacking]:
                prepared = self.indexed(prepared, rule)
                tested = classifier.tested_members(prepared, settings)
                found.append(self.search_members(prepared, rule, tested, found[-1] if found else None))
                for job, model in zip(jobs, classifier.fit(prepared, found[-1], jobs, monitor), strict=True):
                    prepared = classifier.part(job).added_to(prepared, model)
            if MERGING in lacking:
                prepared = MERGING.added_to(prepared, _merging_model(prepared, monitor))
            if lacking:
                self._cache.keep(prepared)
        return prepared, found


def check_library(library: Library, settings: Settings) -> None:
    """Refuse a library that these settings cannot use."""
    if library.is_excerpt:
        raise InputError(ONLY_AN_EXCERPT)
    if library.has_hierarchy and settings.rule != "consensus":
        raise InputError("This library is a hierarchy of structures. Place the queries in it with the consensus.")
    if settings.rule == "consensus" and not library.has_hierarchy:
        raise InputError("The consensus needs a library whose members have a superfamily and a fold.")


def cache_for(library: Library, settings: Settings, cache: bool) -> LibraryCache:
    """Return the library's cache. What is learnt from imported hits is never kept, since the next table may differ."""
    return LibraryCache(library, enabled=cache and not settings.hits)


@contextmanager
def open_stages(
    library: Library,
    queries: Proteins | Structures,
    settings: Settings,
    monitor: Monitor,
    cache: bool,
    earlier: EarlierJob | None = None,
    may_test_library: bool = True,
) -> Iterator[Stages]:
    """Yield the stages of a job, which share one executor."""
    check_library(library, settings)
    structures = queries if isinstance(queries, Structures) else None
    proteins = queries.proteins if isinstance(queries, Structures) else queries
    with Executor(monitor, cache) as executor:
        request = SearchRequest(library, proteins, settings, monitor, executor, structures, earlier, may_test_library)
        yield Stages(request, cache_for(library, settings, cache))


def fitted_model(prepared: PreparedLibrary, rules: Sequence[Rule], settings: Settings) -> FittedModel:
    """Return the library's models for those of these rules for sequences that it has."""
    return FittedModel(**{rule: CLASSIFIERS[rule].part(settings).find(prepared) for rule in rules})


def _merging_model(library: Library, monitor: Monitor) -> FittedModel:
    named = np.flatnonzero(library.family_of != NO_FAMILY)
    if len(named) < 2:
        return FittedModel()
    families = Library.of(library.proteins.take(named), library.labels[named])
    settings = Settings()
    prepared = prepare(families, settings, monitor, ["calibrated"], [settings.method], cache=False)
    return fitted_model(prepared, ["calibrated"], settings)


def prepare(
    library: Library,
    settings: Settings,
    monitor: Monitor,
    rules: Sequence[Rule] = RULES,
    methods: Sequence[Method] = METHODS,
    cache: bool = True,
) -> PreparedLibrary:
    """Return the library with all that jobs with these rules and methods need. A hierarchy needs the consensus."""
    if library.is_empty:
        raise InputError("There is no library to prepare.")
    if library.has_hierarchy:
        settings = Settings(rule="consensus")
        rules = [settings.rule]
        methods = [settings.method]
    rules = [rule for rule in CLASSIFIERS if rule in rules]  # the first one's sample includes the second's
    settings = replace(settings, hits=None, requested=RequestedThresholds())
    with open_stages(library, Proteins.empty(), settings, monitor, cache) as stages:
        prepared = stages.start()
        for rule in rules:
            prepared = stages.indexed(prepared, rule)
        if library.has_hierarchy or library.member_count > 1:
            prepared, _ = stages.fitted(prepared, rules, list(dict.fromkeys(methods)))
    return prepared
