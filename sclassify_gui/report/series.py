"""The lines of the cutoff plots, and their axis: the same in the window and in the report."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sclassify_gui.explain.tuning import Sweep
from sclassify_gui.model.curves import Curves

TICKS = (10, 0.1, 1e-3, 1e-5, 1e-10, 1e-20, 1e-40, 1e-100)
CONFIDENCE_95 = 1.96
# After Okabe and Ito. Each line has its own dashes too, for readers who cannot tell colours apart.
BLUE, VERMILION, GREEN, GREY, ORANGE = "#2b8fd0", "#d55e00", "#009e73", "#888888", "#e69f00"
SOLID, DASHED, DOTTED = (), (4, 2), (1, 2)


class Series(NamedTuple):
    name: str
    meaning: str
    colour: str
    dashes: tuple[int, ...]
    values: np.ndarray
    errors: np.ndarray | None = None

    def band(self) -> list[np.ndarray]:
        if self.errors is None:
            return []
        return [np.clip(self.values + side * CONFIDENCE_95 * self.errors, 0, 1) for side in (-1, 1)]


def position_of(cutoff: ArrayLike) -> np.ndarray:
    """Even steps per decade near E = 1, where most is decided, and closer ones far out."""
    return np.arcsinh(-np.log10(cutoff) / 3)


def cutoff_at(position: float) -> float:
    return float(f"{10 ** (-3 * np.sinh(position)):.0e}")


def rate_series(curves: Curves) -> list[Series]:
    right = "Library proteins put in their own family. Bands are 95% intervals."
    wrong = "Library proteins put in another family when their own is withheld."
    series = [
        Series("Accuracy", right, BLUE, SOLID, curves.accuracy, curves.accuracy_error),
        Series(
            "Mis-classification", wrong, VERMILION, DASHED, curves.misclassification, curves.misclassification_error
        ),
    ]
    if curves.rebuilt:
        rebuilt = "How well the withheld families come back as new ones (B-cubed F)."
        series.append(Series("Families rebuilt", rebuilt, GREEN, DOTTED, curves.rebuilt["bcubed_f"]))
    return [each for each in series if not np.isnan(each.values).all()]


def count_series(sweep: Sweep) -> list[Series]:
    known, new, unassigned = sweep.counts
    return [
        Series("Known", "Your queries in known families.", BLUE, SOLID, known),
        Series("New", "Your queries in new families.", ORANGE, DASHED, new),
        Series("Unassigned", "Your queries in no family.", GREY, DOTTED, unassigned),
    ]
