"""The lines of the plots, and their axes: the same in the window and in the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sclassify_gui.data.curves import CUTOFFS, Curves
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Table
from sclassify_gui.report.explain.tuning import Sweep

TICKS = (10, 0.1, 1e-3, 1e-5, 1e-10, 1e-20, 1e-40, 1e-100)
Z_95 = 1.96  # standard errors on each side of a 95% interval
# After Okabe and Ito. Each line has its own dashes too, for readers who cannot tell colours apart.
BLUE = "#2b8fd0"
VERMILION = "#d55e00"
GREEN = "#009e73"
GREY = "#888888"
ORANGE = "#e69f00"
PURPLE = "#cc79a7"
# The lengths of a dash and of the gap after it.
SOLID = ()
DASHED = (4, 2)
DOTTED = (1, 2)
RULE_NAMES = {"calibrated": "calibrated rule", "average": "published rule"}
LEAST_WIDTH = 0.2  # of the mis-classification axis


def position_of(cutoff: ArrayLike) -> np.ndarray:
    """Return where an e-value cutoff lies on the x axis.

    Decades are evenly spaced near E = 1, where most is decided, and closer together far from it.
    """
    return np.arcsinh(-np.log10(cutoff) / 3)


def cutoff_at(position: float) -> float:
    """Return the e-value cutoff at a position on the x axis, to one significant digit."""
    return float(f"{10 ** (-3 * np.sinh(position)):.0e}")


class Series(NamedTuple):
    """One line of a plot."""

    name: str
    meaning: str
    colour: str
    dashes: tuple[int, ...]
    values: np.ndarray  # on the y axis
    errors: np.ndarray | None = None  # the standard error of each value
    positions: np.ndarray = position_of(CUTOFFS)  # on the x axis
    thin: bool = False  # it is shown only for comparison

    def for_comparison(self, label: str) -> "Series":
        """Return the series as a thin line with no band, and with the label added to its name."""
        return self._replace(name=f"{self.name}, {label}", errors=None, thin=True)

    def band(self) -> list[np.ndarray]:
        """Return the lower and upper edges of the 95% interval, or an empty list if there are no errors."""
        if self.errors is None:
            return []
        return [np.clip(self.values + side * Z_95 * self.errors, 0, 1) for side in (-1, 1)]


def _rates(curves: Curves) -> list[Series]:
    """Return the accuracy, the mis-classification and the quality of rebuilt families, where each was measured."""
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


def rate_series(result: Result) -> list[Series]:
    """Return the curves of the rule in use, and the other rule's two rates as thin lines."""
    series = _rates(result.curves) if result.curves else []
    for rule, curves in result.summary.curves.items():
        if rule != result.rule:
            series += [each.for_comparison(RULE_NAMES[rule]) for each in _rates(curves)[:2]]
    return series


def thin_line_caption(result: Result) -> str:
    """Return the caption for the thin lines of `rate_series`, or nothing if there are none."""
    return "".join(f"Thin: {RULE_NAMES[rule]}" for rule in result.summary.curves if rule != result.rule)


def tradeoff_series(result: Result) -> list[Series]:
    """Return a line of accuracy against mis-classification for each rule that has both rates throughout."""
    styles = {
        "calibrated": ("As the confidence varies, at the present cutoff.", PURPLE, SOLID),
        "average": ("As the cutoff varies.", GREY, DASHED),
    }
    return [
        Series(RULE_NAMES[each.rule].capitalize(), *styles[each.rule], each.accuracy, None, each.misclassification)
        for each in result.summary.tradeoffs
        if not np.isnan(each.accuracy + each.misclassification).any()
    ]


def tradeoff_axis_ranges(series: Sequence[Series], reach: float) -> tuple[float, float, float]:
    """Return the axis ranges of a trade-off plot: the most mis-classification, and the least and most accuracy.

    `reach` is a mis-classification that has to be in view.
    """
    widths = max(np.ceil(1.25 * reach / LEAST_WIDTH), 1)
    right = min(LEAST_WIDTH * widths, 1)
    # Each line's accuracy near the left edge, and at the right edge.
    ends = [np.interp([right / 40, right], each.positions[::-1], each.values[::-1]) for each in series]
    ends = ends or [np.array([0, 1])]
    # The range is rounded outwards to multiples of 5%.
    high = min(np.ceil(np.max(ends) * 20) / 20, 1) or 1
    low = max(min(np.floor(np.min(ends) * 20) / 20, high - 0.05), 0)
    return right, low, high


def grouped_series(table: Table, rule: str) -> tuple[list[str], list[Series], str]:
    """Return the names of a breakdown's groups, its lines, and the caption for the thin lines of the other rule.

    The table's third column has the groups, and its last two have the accuracy and the mis-classification.
    """
    group_of = list(map(str, table.columns[2].values))
    groups = list(dict.fromkeys(group_of))
    positions = np.array([groups.index(group) for group in group_of])
    methods = list(dict.fromkeys(table["method"]))
    series = []
    caption = ""
    for method, line_rule in dict.fromkeys(zip(table["method"], table["rule"], strict=True)):
        rows = (table["method"] == method) & (table["rule"] == line_rule)
        suffix = f" ({method})" if len(methods) > 1 else ""
        colours = ((BLUE, VERMILION), (GREEN, PURPLE))[methods.index(method) % 2]
        for column, name, colour, dashes in zip(
            table.columns[-2:], ("Accuracy", "Mis-classification"), colours, (SOLID, DASHED), strict=True
        ):
            line = Series(name + suffix, column.help, colour, dashes, column.values[rows], None, positions[rows])
            series.append(line if line_rule == rule else line.for_comparison(RULE_NAMES[line_rule]))
        if line_rule != rule:
            caption = f"Thin: {RULE_NAMES[line_rule]}"
    return groups, series, caption


def count_series(sweep: Sweep) -> list[Series]:
    """Return the numbers of known, new and unassigned queries at each cutoff."""
    known, new, unassigned = sweep.counts
    return [
        Series("Known", "Your queries in known families.", BLUE, SOLID, known),
        Series("New", "Your queries in new families.", ORANGE, DASHED, new),
        Series("Unassigned", "Your queries in no family.", GREY, DOTTED, unassigned),
    ]
