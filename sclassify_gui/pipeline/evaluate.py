"""The jobs that annotate nothing: evaluating a library, and listing hits."""

from collections.abc import Sequence

from sclassify_gui.classify.consensus.cases import TrainingCases
from sclassify_gui.data.choices import FULL_SAMPLE, Method, Rule, SearchChoice
from sclassify_gui.data.evidence import Search
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import Settings
from sclassify_gui.pipeline.forecast import announce, forecast
from sclassify_gui.pipeline.job import Job
from sclassify_gui.pipeline.prepare import open_stages
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.scorers.pairwise import PairwiseScorer
from sclassify_gui.validate.consensus import Examination, cross_validate_consensus
from sclassify_gui.validate.cross_validation import CrossValidation, Evaluation
from sclassify_gui.validate.sample import sample_for, testable_members


def evaluate(
    library: Library,
    methods: Sequence[Method],
    rules: Sequence[Rule],
    settings: Settings,
    monitor: Monitor,
    sample: int = FULL_SAMPLE,
    in_full: bool = True,
    earlier: Job | None = None,
    cache: bool = True,
) -> Evaluation:
    """Cross-validate each method and rule on about `sample` members, with one search."""
    if library.member_count < 2:
        raise InputError("A library needs at least two proteins to be evaluated.")
    no_queries = Proteins.empty()
    rules = ["average"] if settings.hits else rules
    rule: Rule = "calibrated" if "calibrated" in rules else "average"  # its scorers include the other's
    with open_stages(library, no_queries, settings, monitor, cache, earlier.as_earlier if earlier else None) as stages:
        tested = sample_for(library, sample, settings)
        announce(
            monitor,
            settings,
            lambda: forecast(library, no_queries.lengths, settings, monitor, cache, tested=len(tested)),
        )
        members = stages.search_members(stages.indexed(stages.start(), rule), rule, tested)
        return CrossValidation(library, members, settings, monitor).evaluation(methods, rules, in_full)


def examine(library: Library, sample: int, monitor: Monitor, cache: bool = True) -> Examination:
    """Cross-validate each component and each decider of the consensus on up to `sample` members."""
    if library.member_count < 2:
        raise InputError("A library needs at least two members to be evaluated.")
    settings = Settings(rule="consensus")
    with open_stages(library, Proteins.empty(), settings, monitor, cache) as stages:
        tested = testable_members(library)[:sample]
        members = stages.search_members(stages.indexed(stages.start(), settings.rule), settings.rule, tested)
    assert members.candidate_features is not None
    cases = TrainingCases.of(library, tested, members.candidate_features)
    return Examination(library, cross_validate_consensus(library, tested, cases, monitor))


def search(
    library: Library, queries: Proteins, loosest: float, choice: SearchChoice, monitor: Monitor, cache: bool = True
) -> Search:
    """Return every hit of the queries in the library, up to this e-value."""
    settings = Settings("single", "average", search=choice)
    announce(monitor, settings, lambda: forecast(library, queries.lengths, settings, monitor, cache))
    with open_stages(library, queries, settings, monitor, cache) as stages:
        prepared = stages.indexed(stages.start(), settings.rule)
        return Search(library.proteins, queries, PairwiseScorer(stages.request).every_hit(prepared, loosest))
