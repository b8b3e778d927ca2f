"""How well a method classifies the library's own proteins, cutoff by cutoff."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.data.arrays import require
from sclassify_gui.data.choices import Method, Rule

CUTOFFS = np.array(
    [10.0]
    + [float(f"{digit}e{exponent}") for exponent in range(0, -7, -1) for digit in (5, 2, 1)]
    + [float(f"1e-{exponent}") for exponent in (7, 8, 9, 10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 80, 100, 150)]
)


class Tradeoff(NamedTuple):
    """Accuracy against mis-classification, from the loosest settings to the tightest."""

    rule: Rule
    cutoffs: np.ndarray
    confidences: np.ndarray  # NaN under the published rule
    accuracy: np.ndarray
    misclassification: np.ndarray

    def accuracy_at(self, misclassification: float) -> float:
        """Return the accuracy at this rate of mis-classification, by interpolation."""
        return float(np.interp(misclassification, self.misclassification[::-1], self.accuracy[::-1]))


@dataclass(frozen=True, eq=False)
class Curves:
    """Every array has one value per item of CUTOFFS, loosest first. A rate with no cases is NaN."""

    method: Method
    rule: Rule
    accuracy: np.ndarray
    misclassification: np.ndarray
    accuracy_error: np.ndarray  # standard errors, with families as the units
    misclassification_error: np.ndarray
    rebuilt: dict[str, np.ndarray]  # quality of the rebuilt families; empty for `single`
    library_size: int
    tested: int
    tested_families: int
    singletons: int  # tested proteins that are alone in their family, and so left out of accuracy
    max_identity: float | None = None  # relatives more identical than this were hidden
    redundancy: float = 0.0  # share of the library that has a near copy in its family
    confidence: float | None = None  # the least that the calibrated rule accepted

    def check(self) -> None:
        """Refuse stored curves that are not drawn at CUTOFFS."""
        rates = (self.accuracy, self.misclassification, self.accuracy_error, self.misclassification_error)
        require(all(rate.shape == CUTOFFS.shape for rate in (*rates, *self.rebuilt.values())))

    def but(self, **changes: Any) -> "Curves":
        """Return a copy with these fields changed."""
        return replace(self, **changes)

    def tradeoff(self) -> Tradeoff:
        """Return accuracy against mis-classification as the cutoff moves."""
        confidences = np.full(len(CUTOFFS), np.nan if self.confidence is None else self.confidence)
        return Tradeoff(self.rule, CUTOFFS, confidences, self.accuracy, self.misclassification)

    def at(self, cutoff: float) -> tuple[float, float]:
        """Return the accuracy and the mis-classification at a cutoff, interpolated in log E."""
        significance = -np.log10(cutoff)
        significances = -np.log10(CUTOFFS)
        return (
            float(np.interp(significance, significances, self.accuracy)),
            float(np.interp(significance, significances, self.misclassification)),
        )
