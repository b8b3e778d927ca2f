"""What every classifier provides."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import Summary
from sclassify_gui.data.settings import RequestedThresholds, Settings, Thresholds
from sclassify_gui.io.prepared import Part
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.base import MemberEvidence


def model_name(rule: str, settings: Settings) -> str:
    """Return the name of a fitted model in a prepared library. It has every setting that the fit depends on."""
    return (
        f"{rule} {settings.method} seed={settings.seed} max_identity={settings.max_identity} search={settings.search}"
    )


class Classifier(ABC):
    """The class fits a model to a library. An instance holds a model and one batch's evidence, and is quick to ask."""

    @staticmethod
    @abstractmethod
    def part(settings: Settings) -> Part[Any]:
        """Return where a prepared library keeps the model for these settings."""

    @staticmethod
    @abstractmethod
    def tested_members(library: Library, settings: Settings) -> np.ndarray:
        """Return the members that stand in for queries when the model is fitted."""

    @staticmethod
    @abstractmethod
    def fit(library: Library, members: MemberEvidence, jobs: Sequence[Settings], monitor: Monitor) -> Sequence[object]:
        """Return a model for each of the settings, which differ only in their method."""

    @property
    @abstractmethod
    def is_fitted(self) -> bool:
        """Whether it has a model of this library, and not just general values."""

    @abstractmethod
    def needs_model(self, requested: RequestedThresholds) -> bool:
        """Tell whether a model of this library could change the annotation at these thresholds."""

    @abstractmethod
    def choose(self, requested: RequestedThresholds) -> Thresholds:
        """Return the thresholds to use, with a value for each that was left to auto."""

    @abstractmethod
    def predict(self, thresholds: Thresholds) -> Annotation:
        """Return the batch's annotation."""

    @abstractmethod
    def summarise(self, requested: RequestedThresholds, thresholds: Thresholds, annotation: Annotation) -> Summary:
        """Return how far an annotation can be trusted."""

    def without(self, excluded: np.ndarray) -> "Classifier":
        """Return the classifier for the batch less the queries that this boolean array marks."""
        return self
