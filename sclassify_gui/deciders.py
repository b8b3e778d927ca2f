"""Each rule at work on one batch: from the limits asked for to the ones used, and from those to families."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sclassify_gui.classify.calibrated import Judged, passes, shipped_weights
from sclassify_gui.classify.rules import Batch, classify
from sclassify_gui.classify.shift import KNOWN, estimated_factors, factors_for
from sclassify_gui.evaluate import confidence, cutoff
from sclassify_gui.evaluate.cutoff import Doubt
from sclassify_gui.model.choices import Method
from sclassify_gui.model.classification import Classification, Status
from sclassify_gui.model.curves import Curves, Tradeoff
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.lessons import Calibration, Weights
from sclassify_gui.model.matches import Links, Verdicts
from sclassify_gui.model.proteins import Library
from sclassify_gui.model.settings import Choice, Limits


@dataclass(frozen=True, eq=False)
class Published:
    library: Library
    hits: Hits
    batch: Batch
    method: Method
    curves: Curves | None
    _doubts: dict[float, Doubt] = field(default_factory=dict, init=False, repr=False)

    def classify(self, choice: Choice) -> Classification:
        return classify(self.batch, self.library, self.method, choice.cutoff)

    def doubt(self, choice: Choice, result: Classification) -> Doubt:
        return cutoff.doubt_in(result, self.library, self.hits, self.method)

    def _doubt_at(self, at: float) -> Doubt:
        if at not in self._doubts:
            self._doubts[at] = self.doubt(Choice(at, ""), self.classify(Choice(at, "")))
        return self._doubts[at]

    def choose(self, limits: Limits) -> Choice:
        if limits.cutoff is not None:
            return Choice(limits.cutoff, "")
        if self.curves is None:
            return cutoff.tightened(cutoff.without_curves(self.library), self._doubt_at)
        return cutoff.tightened(cutoff.from_curves(self.library, self.curves, limits.tolerated), self._doubt_at)


def weights_of(calibration: Calibration | None, method: Method) -> Weights:
    return calibration.weights if calibration else shipped_weights(method)


@dataclass(frozen=True, eq=False)
class Calibrated:
    library: Library
    verdicts: Verdicts
    links: Links
    batch: Batch
    method: Method
    calibration: Calibration | None

    @property
    def _weights(self) -> Weights:
        return weights_of(self.calibration, self.method)

    @cached_property
    def _judged(self) -> Judged:
        return Judged.of(self.batch, self.library, self.verdicts, self.links, self.method, self._weights)

    @cached_property
    def _batch_factors(self) -> np.ndarray:
        return estimated_factors(self._judged.proposals.odds, self._weights.shares)

    def _factors(self, limits: Limits) -> np.ndarray:
        if limits.novel_share is not None:
            return factors_for(limits.novel_share)
        # At a given confidence, `single` promises each query the same result in any batch.
        return confidence.EVEN if self.method == "single" and limits.min_confidence else self._batch_factors

    def novel_share(self, choice: Choice) -> float:
        shares = self._weights.shares * choice.factors
        return float(1 - shares[KNOWN] / shares.sum())

    def classify(self, choice: Choice) -> Classification:
        return self._judged.classify(choice)

    def _stakes(self, factors: np.ndarray, at: float) -> tuple[np.ndarray, np.ndarray]:
        """Of the proposals that the cutoff allows: their confidences, and how likely each is to be chance."""
        odds = self._judged.proposals.odds
        allowed = passes(odds.right, odds.support, 0, at)
        return odds.confidences(factors)[allowed], confidence.chance_of_each(odds, factors)[allowed]

    def doubt(self, choice: Choice, result: Classification) -> Doubt:
        confidences, chances = self._stakes(np.array(choice.factors), choice.cutoff)
        by_chance = float(chances[confidences >= choice.confidence].sum())
        return Doubt(result.count(Status.known), by_chance, int(np.count_nonzero(result.indirect)))

    def choose(self, limits: Limits) -> Choice:
        factors, trials = self._factors(limits), self.calibration and self.calibration.trials
        choice = confidence.choose(self.library, trials, limits, factors)
        if limits.min_confidence is not None:
            return choice
        # Not at the user's cutoff, or moving that would move the confidence too.
        return confidence.tightened(choice, *self._stakes(factors, confidence.usual_cutoff(self.library, trials)))

    def curves(self, choice: Choice, automatic: bool) -> Curves | None:
        if self.calibration is None or choice.confidence is None:
            return None
        return confidence.curves_at(self.calibration, np.array(choice.factors), choice.confidence, automatic)

    def tradeoff(self, choice: Choice) -> Tradeoff | None:
        return self.calibration and confidence.tradeoff(
            self.calibration.trials, np.array(choice.factors), choice.cutoff
        )
