"""A library under test: its curves, the calibrated rule learnt from it, and the full evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sclassify_gui.evaluate import confidence, cutoff
from sclassify_gui.evaluate.breakdown import Breakdown, break_down, family_identities
from sclassify_gui.evaluate.curves import draw_curves, published_placer
from sclassify_gui.evaluate.examiner import Examiner
from sclassify_gui.evaluate.examples import Examples
from sclassify_gui.evaluate.redundancy import near_copy_share, without_close_relatives
from sclassify_gui.evaluate.sample import affordable, tested_proteins
from sclassify_gui.evaluate.splits import Split, Splitter, folds_of
from sclassify_gui.evidence.imported import Imported
from sclassify_gui.evidence.searched import Searched
from sclassify_gui.model.choices import Method, Rule
from sclassify_gui.model.curves import Curves, Tradeoff
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.lessons import Calibration
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import Problem
from sclassify_gui.model.proteins import Library, Source
from sclassify_gui.model.settings import Choice, Settings


@dataclass(frozen=True, eq=False)
class Evaluation:
    library: Library
    settings: Settings
    curves: dict[tuple[Method, Rule], Curves]
    tradeoffs: dict[tuple[Method, Rule], Tradeoff]
    choices: dict[tuple[Method, Rule], Choice]  # as given, or as auto would take them for a batch that is half novel
    breakdowns: list[Breakdown]  # at those choices
    identities: np.ndarray  # per family
    tested: np.ndarray
    problems: tuple[Problem, ...]
    sources: tuple[Source, ...]  # of imported hits


class Study:
    """Nothing is searched until it is needed, and nothing twice."""

    def __init__(
        self, library: Library, source: Searched | Imported, settings: Settings, sample: int, monitor: Monitor
    ) -> None:
        self._library, self._source, self._settings, self._monitor = library, source, settings, monitor
        self._sample, self._found, self._drawn = sample, dict[bool, tuple[Hits, Splitter]](), dict[Method, Curves]()

    @cached_property
    def _tested(self) -> np.ndarray:
        size = affordable(self._library, self._sample, bundled=self._settings.max_identity is None)
        return tested_proteins(self._library, size, self._settings.seed)

    def _searched(self, method: Method) -> tuple[Hits, Splitter]:
        """All hits, and a splitter of those that the settings leave in view."""
        one_way, limit = method == "single" and isinstance(self._source, Imported), self._settings.max_identity
        if one_way not in self._found:
            hits = self._source.for_library(self._tested, method, folds_of(self._library, self._settings.seed))
            shown = hits if limit is None else without_close_relatives(self._library, hits, limit, self._monitor)
            self._found[one_way] = hits, Splitter(self._library, shown, self._tested, self._settings.seed)
        return self._found[one_way]

    def _splitter(self, method: Method) -> Splitter:
        return self._searched(method)[1]

    def _described(self, curves: Curves) -> Curves:
        redundancy = near_copy_share(self._library, self._searched(curves.method)[0], self._tested, self._monitor)
        return curves.but(max_identity=self._settings.max_identity, redundancy=redundancy)

    def published_curves(self, method: Method) -> Curves:
        if method not in self._drawn:
            splitter = self._splitter(method)
            curves = draw_curves(
                splitter, method, "average", lambda _, split: published_placer(splitter, split, method), self._monitor
            )
            self._drawn[method] = self._described(curves)
        return self._drawn[method]

    @cached_property
    def examiner(self) -> Examiner:
        assert isinstance(self._source, Searched)
        examples = Examples(self._splitter("set"), self._searched("set")[0], self._source.matcher, self._monitor)
        return Examiner(examples, self._monitor)

    def _choice(self, method: Method, rule: Rule) -> Choice:
        library, limits = self._library, self._settings.limits
        if rule == "calibrated":
            return confidence.choose(library, self.examiner.trials(method), limits, confidence.EVEN)
        if limits.cutoff:
            return Choice(limits.cutoff, "")
        return cutoff.from_curves(library, self.published_curves(method), limits.tolerated)

    def calibration(self, method: Method) -> Calibration:
        found = self.examiner.calibration(method, self._choice(method, "calibrated"))
        return found._replace(curves=self._described(found.curves))

    def _breakdown(self, methods: list[Method], rule: Rule) -> Breakdown:
        choices: dict[Method, Choice] = {}

        def place(split: Split, method: Method) -> np.ndarray:
            choice = choices[method] = choices.get(method) or self._choice(method, rule)
            if rule == "average":
                return published_placer(self._splitter(method), split, method)(choice.cutoff)
            return self.examiner.marked(split, method).placer(choice)(choice.cutoff)

        return break_down(self._splitter(methods[0]), rule, methods, place, self._monitor)

    def evaluation(self, methods: Sequence[Method], rules: Sequence[Rule], in_full: bool) -> Evaluation:
        curves, tradeoffs, choices, methods = {}, {}, {}, list(dict.fromkeys(methods))
        for key in ((method, rule) for method in methods for rule in rules):
            choices[key] = self._choice(*key)
            if key[1] == "average":
                curves[key] = self.published_curves(key[0])
                tradeoffs[key] = curves[key].tradeoff()
            else:
                _, trials, curves[key] = self.calibration(key[0])
                tradeoffs[key] = confidence.tradeoff(trials, confidence.EVEN, choices[key].cutoff)
        library, source = self._library, self._source
        breakdowns = [self._breakdown(methods, rule) for rule in dict.fromkeys(rules) if in_full]
        measured = np.unique(library.family_of[self._tested]) if in_full else np.zeros(0, int)
        identities = family_identities(library, measured, self._monitor)
        problems = (*library.proteins.problems, *dict.fromkeys(source.problems))
        return Evaluation(
            library,
            self._settings,
            curves,
            tradeoffs,
            choices,
            breakdowns,
            identities,
            self._tested,
            problems,
            source.sources,
        )
