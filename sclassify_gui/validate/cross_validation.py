"""Cross-validation of the rules for sequences: their curves, the calibrated rule's fit, and the full evaluation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sclassify_gui.data.choices import Method, Rule
from sclassify_gui.data.curves import Curves, Tradeoff
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.data.models import Calibration
from sclassify_gui.data.proteins import Source
from sclassify_gui.data.settings import Settings, Thresholds
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import Problem
from sclassify_gui.scorers.base import MemberEvidence
from sclassify_gui.validate import confidence, cutoff
from sclassify_gui.validate.breakdown import Breakdown, break_down, family_identities
from sclassify_gui.validate.calibrated import CalibratedValidation
from sclassify_gui.validate.curves import draw_curves, published_placer
from sclassify_gui.validate.held_out import HeldOutSets
from sclassify_gui.validate.redundancy import near_copy_share, without_close_relatives
from sclassify_gui.validate.splits import Split, Splitter


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How well each method and rule classifies a library's own members."""

    library: Library
    settings: Settings
    curves: dict[tuple[Method, Rule], Curves]
    tradeoffs: dict[tuple[Method, Rule], Tradeoff]
    choices: dict[tuple[Method, Rule], Thresholds]  # as given, or as auto would take them for a half-novel batch
    breakdowns: list[Breakdown]  # at those thresholds
    identities: np.ndarray  # per family
    tested: np.ndarray
    problems: tuple[Problem, ...]
    sources: tuple[Source, ...]  # of imported hits


class CrossValidation:
    """Tests the rules on a library's own members. It works from their hits alone, and keeps what is costly."""

    def __init__(self, library: Library, members: MemberEvidence, settings: Settings, monitor: Monitor) -> None:
        self._library = library
        self._members = members
        self._settings = settings
        self._monitor = monitor
        self._splitters: dict[Hits, Splitter] = {}
        self._average_curves: dict[Method, Curves] = {}

    def _hits(self, method: Method) -> Hits:
        """Return the members' hits. The `single` method takes the one-way hits, where there are any."""
        one_way = self._members.one_way_hits
        return one_way if method == "single" and one_way is not None else self._members.hits

    def _splitter(self, method: Method) -> Splitter:
        """Return a splitter of the hits that the settings leave in view."""
        hits = self._hits(method)
        if hits not in self._splitters:
            limit = self._settings.max_identity
            shown = hits if limit is None else without_close_relatives(self._library, hits, limit, self._monitor)
            self._splitters[hits] = Splitter(self._library, shown, self._members.tested, self._settings.seed)
        return self._splitters[hits]

    def _with_redundancy(self, curves: Curves) -> Curves:
        """Return the curves with the identity limit and the library's share of near copies filled in."""
        redundancy = near_copy_share(self._library, self._hits(curves.method), self._members.tested, self._monitor)
        return curves.but(max_identity=self._settings.max_identity, redundancy=redundancy)

    def average_curves(self, method: Method) -> Curves:
        """Return the curves of the published rule."""
        if method not in self._average_curves:
            splitter = self._splitter(method)
            curves = draw_curves(
                splitter, method, "average", lambda _, split: published_placer(splitter, split, method), self._monitor
            )
            self._average_curves[method] = self._with_redundancy(curves)
        return self._average_curves[method]

    @cached_property
    def held_out(self) -> HeldOutSets:
        """The tested members as examples for the calibrated rule."""
        assert self._members.matcher is not None
        return HeldOutSets(self._splitter("set"), self._members.hits, self._members.matcher, self._monitor)

    @cached_property
    def calibrated(self) -> CalibratedValidation:
        """The calibrated rule, fitted and tested on those examples."""
        return CalibratedValidation(self.held_out, self._monitor)

    def _thresholds(self, method: Method, rule: Rule) -> Thresholds:
        """Return the requested thresholds, with those left to `auto` chosen for a batch that is half novel."""
        requested = self._settings.requested
        if rule == "calibrated":
            return confidence.choose(
                self._library, self.calibrated.out_of_fold(method), requested, confidence.EVEN_FACTORS
            )
        if requested.cutoff:
            return Thresholds(requested.cutoff, "")
        return cutoff.from_curves(self._library, self.average_curves(method), requested.tolerated)

    def calibration(self, method: Method) -> Calibration:
        """Return the calibrated rule's coefficients, out-of-fold predictions and curves."""
        found = self.calibrated.calibration(method, self._thresholds(method, "calibrated"))
        return found._replace(curves=self._with_redundancy(found.curves))

    def _breakdown(self, methods: list[Method], rule: Rule) -> Breakdown:
        """Return the breakdown of a rule's errors, with each method at its own thresholds."""
        chosen: dict[Method, Thresholds] = {}

        def classify(split: Split, method: Method) -> np.ndarray:
            if method not in chosen:
                chosen[method] = self._thresholds(method, rule)
            thresholds = chosen[method]
            if rule == "average":
                return published_placer(self._splitter(method), split, method)(thresholds.cutoff)
            return self.calibrated.predictions_for(split, method).placer(thresholds)(thresholds.cutoff)

        return break_down(self._splitter(methods[0]), rule, methods, classify, self._monitor)

    def _curves_and_tradeoff(self, method: Method, rule: Rule, at_cutoff: float) -> tuple[Curves, Tradeoff]:
        """Return the curves and the trade-off. The calibrated rule's trade-off is over confidences, at one cutoff."""
        if rule == "average":
            curves = self.average_curves(method)
            return curves, curves.tradeoff()
        calibration = self.calibration(method)
        return calibration.curves, confidence.tradeoff(calibration.predictions, confidence.EVEN_FACTORS, at_cutoff)

    def evaluation(self, methods: Sequence[Method], rules: Sequence[Rule], in_full: bool) -> Evaluation:
        """Return the curves of each method and rule, and `in_full` also a breakdown of their errors."""
        library = self._library
        tested = self._members.tested
        methods = list(dict.fromkeys(methods))
        chosen = {(method, rule): self._thresholds(method, rule) for method in methods for rule in rules}
        drawn = {key: self._curves_and_tradeoff(*key, thresholds.cutoff) for key, thresholds in chosen.items()}
        measured = np.unique(library.family_of[tested]) if in_full else np.zeros(0, int)
        return Evaluation(
            library=library,
            settings=self._settings,
            curves={key: curves for key, (curves, _) in drawn.items()},
            tradeoffs={key: tradeoff for key, (_, tradeoff) in drawn.items()},
            choices=chosen,
            breakdowns=[self._breakdown(methods, rule) for rule in dict.fromkeys(rules) if in_full],
            identities=family_identities(library, measured, self._monitor),
            tested=tested,
            problems=(*library.proteins.problems, *dict.fromkeys(self._members.problems)),
            sources=self._members.sources,
        )
