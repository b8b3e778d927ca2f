"""The quick stage: from a finished search to its results at any thresholds, with the user's edits."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.align.known_pairs import SelfSearch
from sclassify_gui.classify.average import Batch
from sclassify_gui.classify.curation import curated, excluded
from sclassify_gui.classify.orthologues import MOST_GENOMES, orthologue_labels
from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.choices import DECIDERS, Decider
from sclassify_gui.data.consensus import ConsensusDetails, ConsensusEvaluation, NewFamilies
from sclassify_gui.data.edits import Edits
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.hits import LARGE_FAMILY
from sclassify_gui.data.library import Library
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.data.models import FittedModel
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.data.result import Result, Summary
from sclassify_gui.data.settings import Given, RequestedThresholds, Settings, Thresholds, cutoff_text
from sclassify_gui.data.structures import Structures
from sclassify_gui.pipeline.classifiers.average import AverageClassifier
from sclassify_gui.pipeline.classifiers.base import Classifier
from sclassify_gui.pipeline.classifiers.calibrated import CalibratedClassifier
from sclassify_gui.pipeline.classifiers.consensus import ConsensusClassifier
from sclassify_gui.runtime.problems import InputError, Problem
from sclassify_gui.scorers.base import EarlierJob


@dataclass(frozen=True, eq=False)
class Findings:
    """All that a job found before any threshold was applied. A project stores it, so that they can still be moved."""

    settings: Settings
    evidence: Evidence
    model: FittedModel = field(default_factory=FittedModel)
    probabilities: FamilyProbabilities | None = None  # under the calibrated rule
    consensus: ConsensusDetails | None = None  # these two are under the consensus
    new_families: dict[Decider, NewFamilies] = field(default_factory=dict)
    self_search: SelfSearch | None = None  # which spares a later job work


class Decision(NamedTuple):
    """The results for one request."""

    requested: RequestedThresholds
    edits: Edits
    summary: Summary
    automatic: Annotation
    curated: Annotation | None  # if there are edits


@dataclass(frozen=True, eq=False)
class Job:
    """A library, a batch of queries, and what was found out about them."""

    library: Library
    queries: Proteins
    findings: Findings
    structures: Structures | None = None  # the same queries, if they were read as structures
    saved: Decision | None = None  # as a project stored it; it stands for as long as its thresholds are not moved
    notices: tuple[str, ...] = ()
    is_complete: bool = True  # False while the run that it came from has more to give
    opened_from: Any = None  # the API's record of the project that it came from, if it did
    # The latest of each, so that an edit repeats no work. They are lists because threads share them.
    _reduced: list[tuple[bytes, Classifier]] = field(default_factory=list, init=False, repr=False)
    _latest: list[Decision] = field(default_factory=list, init=False, repr=False)

    @property
    def settings(self) -> Settings:
        """The settings of the search."""
        return self.findings.settings

    @property
    def evidence(self) -> Evidence:
        """What the scorers found."""
        return self.findings.evidence

    @property
    def sources(self) -> tuple[Source, ...]:
        """Every input file."""
        return (*self.library.proteins.sources, *self.queries.sources, *self.evidence.sources)

    @property
    def as_earlier(self) -> EarlierJob | None:
        """What a later job may reuse. Imported hits never are, because that job may name another table."""
        return (
            None
            if self.settings.hits
            else EarlierJob(self.library, self.queries, self.evidence, self.findings.self_search)
        )

    @cached_property
    def problems(self) -> tuple[Problem, ...]:
        """The notes on the inputs."""
        # Placing a library's own structures is an ordinary test, so there a shared id gets no note.
        shared = set() if self.library.has_hierarchy else set(self.queries.ids).intersection(self.library.proteins.ids)
        cause = "Duplicate id: the library has it too. Kept as a query of its own."
        duplicates = [self.queries.problem(index, cause) for index, id_ in enumerate(self.queries.ids) if id_ in shared]
        return (*self.library.proteins.problems, *self.queries.problems, *duplicates, *self.evidence.problems)

    @cached_property
    def classifier(self) -> Classifier:
        """The rule at work on the whole batch."""
        findings = self.findings
        if findings.consensus:
            return ConsensusClassifier(self.library, self.queries, findings.consensus, findings.new_families)
        hits = self.evidence.hits
        method = self.settings.method
        batch = Batch.of(hits, self.queries.content_order(self.settings.seed), self.library)
        if findings.probabilities and (graph := self.evidence.graph):
            return CalibratedClassifier(
                self.library, hits, batch, method, findings.model, findings.probabilities, graph
            )
        return AverageClassifier(self.library, hits, batch, method, findings.model)

    @cached_property
    def _nearest(self) -> tuple[np.ndarray, np.ndarray]:
        return self.evidence.nearest_families(self.library)

    @cached_property
    def _orthologues(self) -> np.ndarray | None:
        evidence = self.evidence
        genomes = len(self.queries.file_numbers[0])
        if self.findings.consensus or self.settings.method == "single" or not 1 < genomes <= MOST_GENOMES:
            return None
        first_query = self.library.member_count
        return orthologue_labels(self.queries, evidence.hits, first_query, evidence.query_copies, self.settings.seed)

    def _classifier_for(self, edits: Edits) -> Classifier:
        """Return the rule at work on the queries that the edits do not exclude."""
        left_out = excluded(self.queries, edits)
        if not left_out.any():
            return self.classifier
        for key, classifier in self._reduced[:]:
            if key == left_out.tobytes():
                return classifier
        classifier = self.classifier.without(left_out)
        self._reduced[:] = [(left_out.tobytes(), classifier)]
        return classifier

    def _choose(self, requested: RequestedThresholds) -> Thresholds:
        usable = requested.cutoff and self.evidence.usable_cutoff(requested.cutoff)
        thresholds = self.classifier.choose(requested._replace(cutoff=usable))
        if usable and usable != requested.cutoff:
            why = f"hits in families of over {LARGE_FAMILY:,} are added up by the first digit of their e-value"
            reason = f"The cutoff is rounded to {cutoff_text(usable)}: {why}. {thresholds.reason}"
            return thresholds._replace(reason=reason)
        return thresholds

    def _decide_afresh(self, requested: RequestedThresholds, edits: Edits) -> tuple[Summary, Annotation]:
        thresholds = self._choose(requested)
        classifier = self._classifier_for(edits)
        annotation = replace(
            classifier.predict(thresholds),
            is_provisional=classifier.needs_model(requested) and not classifier.is_fitted,
            nearest=self._nearest[0],
            nearest_significances=self._nearest[1],
            mostly_masked=self.evidence.mostly_masked,
        )
        return classifier.summarise(requested, thresholds, annotation), annotation

    def decide(self, requested: RequestedThresholds, edits: Edits) -> Decision:
        """Return the results for a request. The rule is asked again only for other thresholds or exclusions."""
        earlier = [known for known in (self.saved, *self._latest) if known and known.requested == requested]
        for known in earlier:
            if known.edits == edits:
                return known
        left_out = excluded(self.queries, edits)
        for known in earlier:
            if np.array_equal(excluded(self.queries, known.edits), left_out):
                summary = known.summary
                automatic = known.automatic
                break
        else:
            summary, automatic = self._decide_afresh(requested, edits)
        decision = Decision(
            requested, edits, summary, automatic, curated(automatic, self.queries, edits) if edits else None
        )
        self._latest[:] = [decision]
        return decision

    def annotation_at(self, thresholds: Thresholds, edits: Edits) -> Annotation:
        """Return just the families at these very thresholds, to compare them with those on show."""
        return curated(self._classifier_for(edits).predict(thresholds), self.queries, edits)

    def at(self, requested: RequestedThresholds, edits: Edits = ()) -> "Analysis":
        """Return the results at these thresholds, with no new search."""
        decision = self.decide(requested, edits)
        return (Placement if self.findings.consensus else Analysis)(
            library=self.library,
            queries=self.queries,
            settings=replace(self.settings, requested=requested),
            edits=edits,
            annotation=decision.curated or decision.automatic,
            summary=decision.summary,
            hits=self.evidence.hits,
            probabilities=self.findings.probabilities,
            orthologues=self._orthologues,
            searches=self.evidence.searches,
            hit_sources=self.evidence.sources,
            query_structures=self.structures,
            problems=self.problems,
            notices=self.notices,
            job=self,
        )


@dataclass(frozen=True, eq=False)
class Analysis(Result):
    """A result whose thresholds can be moved."""

    job: Job

    def at(
        self, cutoff: Given = None, min_confidence: Given = None, tolerate: Given = None, novel_share: Given = None
    ) -> "Analysis":
        """Return the results at other thresholds, with no new search. Those that are not given are left to auto."""
        return self.job.at(RequestedThresholds.parsed(cutoff, min_confidence, tolerate, novel_share), self.edits)

    def annotation_at(self, thresholds: Thresholds) -> Annotation:
        """Return just the families at these very thresholds, with the same edits."""
        return self.job.annotation_at(thresholds, self.edits)


class Placement(Analysis):
    """An analysis of structures. Its arrays have a row for each query, in input order."""

    def by(self, decider: Decider) -> "Placement":
        """Return the answers of this decider, with no new search."""
        if decider not in DECIDERS:
            raise InputError(f'"{decider}" is not a decider. Choose from {", ".join(DECIDERS)}.')
        placed = self.job.at(RequestedThresholds(decider=decider), self.edits)
        assert isinstance(placed, Placement)
        return placed

    @property
    def decider(self) -> Decider:
        """The decider whose answers these are."""
        return self.thresholds.decider

    @property
    def labels(self) -> np.ndarray:
        """The family, superfamily or fold that each query is placed in. It is empty for a new fold."""
        return self.annotation.categories

    @property
    def confidences(self) -> np.ndarray:
        """The probability that both the level and the label are right."""
        return self.annotation.confidences

    @property
    def best(self) -> np.ndarray:
        """The likeliest family, superfamily and fold, whether they were accepted or not."""
        return self.library.hierarchy.names_by_level(self.answers.best_members)

    @property
    def trials(self) -> ConsensusEvaluation | None:
        """How the consensus does on the library's own members. A provisional result has no such test yet."""
        return self.consensus.evaluation
