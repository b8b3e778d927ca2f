"""What a library teaches about one method."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.model.choices import Rule
from sclassify_gui.model.curves import Curves


class Weights(NamedTuple):
    """The calibrated rule's coefficients."""

    direct: np.ndarray  # a stretch against its candidate families
    pooled: np.ndarray  # with the votes of the batch
    novelty: np.ndarray  # that a wrong proposal is of a novel protein
    merging: np.ndarray
    shares: np.ndarray  # of known, related and strange queries in training


class Trials(NamedTuple):
    """Library proteins under test, each judged by coefficients that were fitted without its family."""

    families: np.ndarray
    novel: np.ndarray  # its family was withheld
    correct: np.ndarray  # the proposal was its own family
    right: np.ndarray  # these three are the proposal's Odds
    novel_if_wrong: np.ndarray
    support: np.ndarray


class Calibration(NamedTuple):
    weights: Weights
    trials: Trials
    curves: Curves  # at the confidence that suits a batch that is half novel


class Lessons(NamedTuple):
    published: Curves | None = None
    calibration: Calibration | None = None

    @property
    def rules(self) -> set[Rule]:
        return {curves.rule for curves in (self.published, self.calibration and self.calibration.curves) if curves}
