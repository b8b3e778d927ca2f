"""The calibrated rule: accept the assignments and merges that are likely enough to be right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sclassify_gui.classify.average import Batch
from sclassify_gui.classify.calibrated import ScoredBatch, passes
from sclassify_gui.classify.prior_shift import KNOWN, estimated_factors, factors_for
from sclassify_gui.classify.weights import Weights, has_our_features, shipped_weights
from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.choices import Method
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.data.links import SegmentGraph
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.data.models import Calibration, FittedModel
from sclassify_gui.data.result import DoubtfulCounts, Summary
from sclassify_gui.data.settings import RequestedThresholds, Settings, Thresholds
from sclassify_gui.io.prepared import Part
from sclassify_gui.pipeline.classifiers.base import Classifier, model_name
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.base import MemberEvidence
from sclassify_gui.validate import confidence
from sclassify_gui.validate.cross_validation import CrossValidation
from sclassify_gui.validate.sample import sample_for, training_sample_size


def weights_of(model: FittedModel, method: Method) -> Weights:
    """Return the library's own coefficients, or else the general ones."""
    return Weights.from_named(model.calibrated.coefficients) if model.calibrated else shipped_weights(method)


@dataclass(frozen=True, eq=False)
class CalibratedClassifier(Classifier):
    """Its model is a set of logistic regressions, with the out-of-fold predictions from which auto takes thresholds."""

    library: Library
    hits: Hits
    batch: Batch
    method: Method
    model: FittedModel
    probabilities: FamilyProbabilities
    graph: SegmentGraph

    @staticmethod
    def part(settings: Settings) -> Part[Calibration]:
        """Return where a prepared library keeps the calibration for these settings."""
        return Part(model_name("calibrated", settings), Calibration, lambda fit, _: has_our_features(fit.coefficients))

    @staticmethod
    def tested_members(library: Library, settings: Settings) -> np.ndarray:
        """Return a sample that is as large as the library makes affordable."""
        return sample_for(library, training_sample_size(library), settings)

    @staticmethod
    def fit(library: Library, members: MemberEvidence, jobs: Sequence[Settings], monitor: Monitor) -> list[Calibration]:
        """Return the calibration of each method."""
        validation = CrossValidation(library, members, jobs[0], monitor)
        return [validation.calibration(settings.method) for settings in jobs]

    @property
    def is_fitted(self) -> bool:
        """Whether the coefficients are the library's own."""
        return self.model.calibrated is not None

    def needs_model(self, requested: RequestedThresholds) -> bool:
        """Tell whether the library has members to learn from."""
        return self.library.member_count > 1

    @cached_property
    def _weights(self) -> Weights:
        return weights_of(self.model, self.method)

    @cached_property
    def _scored(self) -> ScoredBatch:
        return ScoredBatch.of(self.batch, self.library, self.probabilities, self.graph, self.method, self._weights)

    @cached_property
    def _batch_factors(self) -> np.ndarray:
        return estimated_factors(self._scored.distinct_odds, self._weights.shares)

    def _factors(self, requested: RequestedThresholds) -> np.ndarray:
        if requested.novel_share is not None:
            return factors_for(requested.novel_share)
        # At a given confidence, `single` promises each query the same result in any batch.
        return confidence.EVEN_FACTORS if self.method == "single" and requested.min_confidence else self._batch_factors

    def _posteriors(self, factors: np.ndarray, cutoff: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the confidence of each proposal that the cutoff allows, and how likely it is to be chance.

        Copies count once.
        """
        odds = self._scored.distinct_odds
        allowed = passes(odds.right, odds.support, 0, cutoff)
        return odds.confidences(factors)[allowed], confidence.chance_hit_probabilities(odds, factors)[allowed]

    def choose(self, requested: RequestedThresholds) -> Thresholds:
        """Return the thresholds that were asked for, or else the library's best, tightened to suit this batch."""
        factors = self._factors(requested)
        predictions = self.model.calibrated and self.model.calibrated.predictions
        thresholds = confidence.choose(self.library, predictions, requested, factors)
        if requested.min_confidence is not None:
            return thresholds
        # Not at the user's cutoff, or moving that would move the confidence too.
        usual_cutoff = confidence.usual_cutoff(self.library, predictions)
        return confidence.tightened(thresholds, *self._posteriors(factors, usual_cutoff))

    def predict(self, thresholds: Thresholds) -> Annotation:
        """Return the assignments, regions and merges that pass these thresholds."""
        return self._scored.classify(thresholds)

    def summarise(self, requested: RequestedThresholds, thresholds: Thresholds, annotation: Annotation) -> Summary:
        """Return the doubtful assignments, the share of novel queries, and the curves of both rules."""
        factors = np.array(thresholds.factors)
        least = thresholds.confidence or 0.0
        confidences, chances = self._posteriors(factors, thresholds.cutoff)
        doubt = DoubtfulCounts(
            assigned=annotation.count(Status.known),
            by_chance=float(chances[confidences >= least].sum()),
            chained=int(np.count_nonzero(annotation.indirect)),
        )
        shares = self._weights.shares * factors
        drawn = []
        if calibration := self.model.calibrated:
            curves = confidence.curves_at(calibration, factors, least, with_rebuilt=requested.min_confidence is None)
            drawn.append((curves, confidence.tradeoff(calibration.predictions, factors, thresholds.cutoff)))
        if published := self.model.average:  # for comparison
            drawn.append((published, published.tradeoff()))
        return Summary(thresholds, doubt, float(1 - shares[KNOWN] / shares.sum())).with_curves(drawn)

    def without(self, excluded: np.ndarray) -> "CalibratedClassifier":
        """Return the classifier for the batch less the excluded queries."""
        return replace(self, batch=self.batch.without(excluded, self.hits, self.library))
