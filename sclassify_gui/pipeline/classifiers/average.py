"""The published rule: the best mean significance over the pairs below the cutoff."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sclassify_gui.classify.average import Batch, classify
from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.choices import Method
from sclassify_gui.data.curves import Curves
from sclassify_gui.data.hits import LOOSEST_CUTOFF, Hits
from sclassify_gui.data.library import Library
from sclassify_gui.data.models import FittedModel
from sclassify_gui.data.result import DoubtfulCounts, Summary
from sclassify_gui.data.settings import RequestedThresholds, Settings, Thresholds
from sclassify_gui.io.prepared import Part
from sclassify_gui.pipeline.classifiers.base import Classifier, model_name
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.base import MemberEvidence
from sclassify_gui.validate import confidence, cutoff
from sclassify_gui.validate.cross_validation import CrossValidation
from sclassify_gui.validate.sample import QUICK_SAMPLE, sample_for


@dataclass(frozen=True, eq=False)
class AverageClassifier(Classifier):
    """Its model is just the library's curves, from which auto takes the cutoff."""

    library: Library
    hits: Hits
    batch: Batch
    method: Method
    model: FittedModel
    _doubts: dict[float, DoubtfulCounts] = field(default_factory=dict, init=False, repr=False)

    @staticmethod
    def part(settings: Settings) -> Part[Curves]:
        """Return where a prepared library keeps the curves for these settings."""
        return Part(model_name("average", settings), Curves, lambda *_: True)

    @staticmethod
    def tested_members(library: Library, settings: Settings) -> np.ndarray:
        """Return a sample that is large enough for smooth curves."""
        return sample_for(library, QUICK_SAMPLE, settings)

    @staticmethod
    def fit(library: Library, members: MemberEvidence, jobs: Sequence[Settings], monitor: Monitor) -> list[Curves]:
        """Return the curves of each method."""
        validation = CrossValidation(library, members, jobs[0], monitor)
        return [validation.average_curves(settings.method) for settings in jobs]

    @property
    def is_fitted(self) -> bool:
        """Whether the curves have been drawn."""
        return self.model.average is not None

    def needs_model(self, requested: RequestedThresholds) -> bool:
        """Tell whether the cutoff is left to auto, in a library that is large enough to choose one."""
        return requested.cutoff is None and cutoff.is_large_enough(self.library)

    def _doubt_at(self, at: float) -> DoubtfulCounts:
        if at not in self._doubts:
            annotation = self.predict(Thresholds(at, ""))
            self._doubts[at] = cutoff.count_doubtful(annotation, self.library, self.hits, self.method, at)
        return self._doubts[at]

    def choose(self, requested: RequestedThresholds) -> Thresholds:
        """Return the cutoff that was asked for, or else the curves' best, tightened to suit this batch."""
        if requested.cutoff is not None:
            return Thresholds(requested.cutoff, "")
        if self.model.average is None:
            suggested = cutoff.without_curves(self.library)
        else:
            suggested = cutoff.from_curves(self.library, self.model.average, requested.tolerated)
        return cutoff.tightened(suggested, self._doubt_at)

    def predict(self, thresholds: Thresholds) -> Annotation:
        """Return the families at this cutoff."""
        return classify(self.batch, self.library, self.method, thresholds.cutoff)

    def summarise(self, requested: RequestedThresholds, thresholds: Thresholds, annotation: Annotation) -> Summary:
        """Return the doubtful assignments, and the curves of both rules."""
        doubt = cutoff.count_doubtful(annotation, self.library, self.hits, self.method, thresholds.cutoff)
        drawn = []
        if calibration := self.model.calibrated:  # for comparison
            drawn.append(
                (
                    calibration.curves,
                    confidence.tradeoff(calibration.predictions, confidence.EVEN_FACTORS, LOOSEST_CUTOFF),
                )
            )
        if curves := self.model.average:
            drawn.append((curves, curves.tradeoff()))
        return Summary(thresholds, doubt).with_curves(drawn)

    def without(self, excluded: np.ndarray) -> "AverageClassifier":
        """Return the classifier for the batch less the excluded queries."""
        return replace(self, batch=self.batch.without(excluded, self.hits, self.library))
