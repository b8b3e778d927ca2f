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
CONFIDENCE_95 = 1.96
# After Okabe and Ito. Each line has its own dashes too, for readers who cannot tell colours apart.
BLUE, VERMILION, GREEN, GREY, ORANGE, PURPLE = "#2b8fd0", "#d55e00", "#009e73", "#888888", "#e69f00", "#cc79a7"
SOLID, DASHED, DOTTED = (), (4, 2), (1, 2)
RULE_NAMES = {"calibrated": "calibrated rule", "average": "published rule"}
LEAST_WIDTH = 0.2  # of the mis-classification axis


def position_of(cutoff: ArrayLike) -> np.ndarray:
    """Even steps per decade near E = 1, where most is decided, and closer ones far out."""
    return np.arcsinh(-np.log10(cutoff) / 3)


def cutoff_at(position: float) -> float:
    return float(f"{10 ** (-3 * np.sinh(position)):.0e}")


class Series(NamedTuple):
    name: str
    meaning: str
    colour: str
    dashes: tuple[int, ...]
    values: np.ndarray
    errors: np.ndarray | None = None
    positions: np.ndarray = position_of(CUTOFFS)
    thin: bool = False  # there for comparison

    def beside(self, what: str) -> "Series":
        return self._replace(name=f"{self.name}, {what}", errors=None, thin=True)

    def band(self) -> list[np.ndarray]:
        if self.errors is None:
            return []
        return [np.clip(self.values + side * CONFIDENCE_95 * self.errors, 0, 1) for side in (-1, 1)]


def _rates(curves: Curves) -> list[Series]:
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
    """The rule in use, and the other one's two rates."""
    series = _rates(result.curves) if result.curves else []
    for rule, curves in result.summary.curves.items():
        series += [each.beside(RULE_NAMES[rule]) for each in _rates(curves)[:2] if rule != result.rule]
    return series


def thin_lines(result: Result) -> str:
    return "".join(f"Thin: {RULE_NAMES[rule]}" for rule in result.summary.curves if rule != result.rule)


def tradeoff_series(result: Result) -> list[Series]:
    looks = {
        "calibrated": ("As the confidence varies, at the present cutoff.", PURPLE, SOLID),
        "average": ("As the cutoff varies.", GREY, DASHED),
    }
    return [
        Series(RULE_NAMES[each.rule].capitalize(), *looks[each.rule], each.accuracy, None, each.misclassification)
        for each in result.summary.tradeoffs
        if not np.isnan(each.accuracy + each.misclassification).any()
    ]


def tradeoff_window(series: Sequence[Series], reach: float) -> tuple[float, float, float]:
    """The most mis-classification to show, and the least and most accuracy."""
    right = min(LEAST_WIDTH * max(np.ceil(1.25 * reach / LEAST_WIDTH), 1), 1)
    ends = [np.interp([right / 40, right], each.positions[::-1], each.values[::-1]) for each in series] or [
        np.array([0, 1])
    ]
    high = min(np.ceil(np.max(ends) * 20) / 20, 1) or 1
    return right, max(min(np.floor(np.min(ends) * 20) / 20, high - 0.05), 0), high


def grouped_series(table: Table, rule: str) -> tuple[list[str], list[Series], str]:
    """From a breakdown by groups: their names, the lines, and what the thin lines are."""
    group_of = list(map(str, table.columns[2].values))
    groups, methods, series = list(dict.fromkeys(group_of)), list(dict.fromkeys(table["method"])), []
    places, aside = np.array([groups.index(group) for group in group_of]), ""
    for method, of_rule in dict.fromkeys(zip(table["method"], table["rule"], strict=True)):
        rows, named = (table["method"] == method) & (table["rule"] == of_rule), f" ({method})" * (len(methods) > 1)
        colours = ((BLUE, VERMILION), (GREEN, PURPLE))[methods.index(method) % 2]
        for column, name, colour, dashes in zip(
            table.columns[-2:], ("Accuracy", "Mis-classification"), colours, (SOLID, DASHED), strict=True
        ):
            line = Series(name + named, column.help, colour, dashes, column.values[rows], None, places[rows])
            series.append(line if of_rule == rule else line.beside(RULE_NAMES[of_rule]))
        aside = aside if of_rule == rule else f"Thin: {RULE_NAMES[of_rule]}"
    return groups, series, aside


def count_series(sweep: Sweep) -> list[Series]:
    known, new, unassigned = sweep.counts
    return [
        Series("Known", "Your queries in known families.", BLUE, SOLID, known),
        Series("New", "Your queries in new families.", ORANGE, DASHED, new),
        Series("Unassigned", "Your queries in no family.", GREY, DOTTED, unassigned),
    ]
