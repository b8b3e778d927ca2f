"""New families among the structures that the consensus put in no known family. They are built by sequence."""

from dataclasses import replace

import numpy as np

from sclassify_gui.classify.features import predictions
from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.choices import DECIDERS, Decider
from sclassify_gui.data.consensus import NewFamilies
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.library import Library
from sclassify_gui.data.models import FittedModel
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.pipeline.classifiers.calibrated import weights_of
from sclassify_gui.pipeline.job import Findings, Job
from sclassify_gui.pipeline.prepare import open_stages
from sclassify_gui.runtime.monitor import Monitor


def _clustered(queries: Proteins, places: np.ndarray, model: FittedModel, monitor: Monitor) -> Annotation:
    """Return the families of these queries with no library, where only those with the same place may merge."""
    library = Library.empty()
    settings = Settings()
    with open_stages(library, queries, settings, monitor, cache=False) as stages:
        prepared = stages.indexed(stages.start(), settings.rule)
        evidence = Evidence.none(len(queries))
        for scorer in stages.scorers(settings.rule):
            evidence = scorer.search(prepared, evidence)
            together = evidence.hits.per_hit(lambda pairs: places[pairs.rows] == places[pairs.targets], bool)
            copies = evidence.query_copies.within(places, queries.content_order())
            evidence = replace(evidence, hits=evidence.hits.where(together), copies=copies)
    assert evidence.matches is not None
    probabilities = predictions(evidence.matches, weights_of(model, settings.method).direct)
    return Job(library, queries, Findings(settings, evidence, model, probabilities)).at(settings.requested).annotation


def _new_families(job: Job, placed: Annotation, model: FittedModel, monitor: Monitor) -> NewFamilies:
    """Queries merge where they were placed alike, and a family is named after that place."""
    chosen = np.flatnonzero(placed.status == Status.unassigned)
    places = texts(f"{placed.related_levels[query]} {placed.related_to[query]}" for query in chosen)
    clustered = _clustered(job.queries.take(chosen), np.unique(places, return_inverse=True)[1], model, monitor)
    names = np.full(len(job.queries), "", object)
    taken = set(job.library.hierarchy.names.ravel())
    for family in range(clustered.new_families):
        members = chosen[clustered.family_of == family]
        number = 1
        while (name := f"{placed.related_to[members[0]]}.new_{number}".lstrip(".")) in taken:
            number += 1
        names[members] = name
        taken.add(name)
    steps = clustered.steps
    return NewFamilies(names, steps._replace(joined=chosen[steps.joined], into=chosen[steps.into]))


def with_new_families(job: Job, model: FittedModel, monitor: Monitor) -> Job:
    """Return a job of the consensus with each decider's new families. Deciders that agree share one search."""
    by_answers: dict[tuple[object, ...], NewFamilies] = {}
    built: dict[Decider, NewFamilies] = {}
    for decider in DECIDERS:
        placed = job.at(RequestedThresholds(decider=decider)).annotation
        answers = (*placed.levels.tolist(), *placed.related_to)
        if answers not in by_answers:
            by_answers[answers] = _new_families(job, placed, model, monitor)
        built[decider] = by_answers[answers]
    return replace(job, findings=replace(job.findings, new_families=built))
