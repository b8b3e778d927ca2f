"""What cross-validation on a library gives: curves, and the calibrated rule's coefficients."""

from typing import NamedTuple

from sclassify_gui.data.arrays import Bools, Float64s, Int64s
from sclassify_gui.data.curves import Curves

# For each stage of a model, the coefficient of each feature by name.
Coefficients = dict[str, dict[str, float]]


class OutOfFoldPredictions(NamedTuple):
    """Library proteins under test, each judged by coefficients that were fitted without its family."""

    families: Int64s
    novel: Bools  # its family was withheld
    correct: Bools  # the proposal was its own family
    right: Float64s  # these three are the proposal's Odds
    novel_if_wrong: Float64s
    support: Float64s


class Calibration(NamedTuple):
    """The calibrated rule, fitted to one library for one method."""

    coefficients: Coefficients
    predictions: OutOfFoldPredictions
    curves: Curves  # at the confidence that suits a batch that is half novel


class FittedModel(NamedTuple):
    """What a job for sequences knows of its library under each rule. Either may be missing."""

    average: Curves | None = None
    calibrated: Calibration | None = None
