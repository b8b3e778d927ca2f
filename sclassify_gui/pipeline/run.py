"""The one workflow behind the window, the command line and the API, for sequences and structures alike.

    Library --prepare--> PreparedLibrary --search--> Evidence --decide--> Annotation

Fitting a model to a new library takes longer than the search, so a provisional annotation comes first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from sclassify_gui.align.known_pairs import SelfSearch
from sclassify_gui.classify.features import predictions
from sclassify_gui.data.choices import Rule
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import Settings
from sclassify_gui.data.structures import Structures
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.pipeline.classifiers.calibrated import weights_of
from sclassify_gui.pipeline.classifiers.consensus import ConsensusClassifier, FittedConsensus
from sclassify_gui.pipeline.forecast import Forecast, announce, forecast
from sclassify_gui.pipeline.job import Analysis, Findings, Job
from sclassify_gui.pipeline.prepare import MERGING, fitted_model, model_parts, open_stages
from sclassify_gui.pipeline.structure_families import with_new_families
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.scorers.base import MemberEvidence, SearchRequest, copies_under
from sclassify_gui.validate.cutoff import is_large_enough

# When to draw a library's curves: where auto needs them, always, or for both rules wherever the hits allow it.
CurvesWanted = Literal["for auto", "always", "if possible"]


def _rules_to_fit(library: Library, settings: Settings, curves: CurvesWanted, can_test: bool) -> list[Rule]:
    """Return the rules whose models the job wants. The calibrated one is first, since its sample has the other's."""
    rule = settings.rule_in_use
    if rule == "consensus":
        return [rule]
    if curves == "if possible" and can_test:
        return ["average"] if settings.hits else ["calibrated", "average"]
    if rule == "calibrated" or curves == "always":
        return [rule] if library.member_count > 1 else []
    return [rule] if settings.requested.cutoff is None and is_large_enough(library) else []


def foresee(
    library: Library, queries: Proteins, settings: Settings, curves: CurvesWanted, monitor: Monitor, cache: bool = True
) -> Forecast:
    """Return which search `run` will use for these sequences, and about how long it will take."""
    rules = _rules_to_fit(library, settings, curves, can_test=library.member_count > 1)
    copies = copies_under(settings, queries, monitor.quiet())
    lengths = queries.lengths[copies.is_original]
    return forecast(
        library, lengths, settings, monitor, cache, rules, compared=queries.lengths[copies.is_representative]
    )


def _job(request: SearchRequest, prepared: PreparedLibrary, rules: Sequence[Rule], evidence: Evidence) -> Job:
    """Apply the library's models to the evidence. General values stand in for any that have not been fitted."""
    settings = request.settings
    findings = Findings(settings, evidence)
    if settings.rule == "consensus":
        assert evidence.candidate_features is not None
        model = ConsensusClassifier.part(settings).find(prepared) or FittedConsensus.general(prepared, request.monitor)
        findings = replace(findings, consensus=model.decide(evidence.candidate_features, prepared))
    else:
        findings = replace(findings, model=fitted_model(prepared, rules, settings))
    if settings.rule_in_use == "calibrated":
        assert evidence.matches is not None
        coefficients = weights_of(findings.model, settings.method).direct
        findings = replace(findings, probabilities=predictions(evidence.matches, coefficients))
    return Job(request.library, request.queries, findings, request.structures)


def _self_search(request: SearchRequest, found: Sequence[MemberEvidence]) -> SelfSearch | None:
    """Return the search of this library's members that a later job can build on, if there is one."""
    earlier = request.earlier
    inherited = earlier.self_search if earlier and earlier.library is request.library else None
    searches = [members.self_search for members in found if members.is_exhaustive]
    return None if request.settings.hits else next(iter(searches), inherited)


def run(
    library: Library,
    queries: Proteins | Structures,
    settings: Settings,
    monitor: Monitor,
    *,
    curves: CurvesWanted = "for auto",
    earlier: Job | None = None,
    cache: bool = True,
    provisional: bool = True,
) -> Iterator[Analysis]:
    """Yield provisional results if a model has yet to be fitted and they are wanted, and then the final ones.

    Pairs that the `earlier` job aligned are not aligned again.
    """
    rule = settings.rule_in_use
    proteins = queries.proteins if isinstance(queries, Structures) else queries
    if not (proteins.lengths.any() if rule == "consensus" else len(proteins)):
        raise InputError("There are no queries to classify.")
    announce(monitor, settings, lambda: foresee(library, proteins, settings, curves, monitor, cache))
    may_test = bool(_rules_to_fit(library, settings, curves, can_test=False))
    reusable = earlier.as_earlier if earlier else None
    with open_stages(library, queries, settings, monitor, cache, reusable, may_test) as stages:
        request = stages.request
        prepared = stages.indexed(stages.start(), rule)
        evidence = stages.search(prepared, rule)
        can_test = all(scorer.can_test_library() for scorer in stages.scorers(rule))
        rules = _rules_to_fit(library, settings, curves, can_test)
        prepared, lacking = stages.recalled(prepared, [part for each in rules for part in model_parts(each, settings)])
        if provisional and lacking:
            yield replace(_job(request, prepared, rules, evidence), is_complete=False).at(settings.requested)
        prepared, found = stages.fitted(prepared, rules, [settings.method])

    problems = dict.fromkeys([*evidence.problems, *(problem for members in found for problem in members.problems)])
    job = _job(request, prepared, rules, replace(evidence, problems=tuple(problems)))
    job = replace(job, findings=replace(job.findings, self_search=_self_search(request, found)))
    if rule == "consensus":
        job = with_new_families(job, MERGING.of(prepared), monitor)
    yield job.at(settings.requested)


def final_result(
    library: Library,
    queries: Proteins | Structures,
    settings: Settings,
    monitor: Monitor,
    *,
    curves: CurvesWanted = "for auto",
    earlier: Job | None = None,
    cache: bool = True,
) -> Analysis:
    """Run a job to its end, and spend no time on provisional results."""
    (analysis,) = run(
        library, queries, settings, monitor, curves=curves, earlier=earlier, cache=cache, provisional=False
    )
    return analysis
