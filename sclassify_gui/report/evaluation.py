"""The tables of an evaluation."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.choices import Method, Rule
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.table import Column, Table
from sclassify_gui.validate.breakdown import Outcomes
from sclassify_gui.validate.cross_validation import Evaluation

SIZES = {"1": 1, "2": 2, "3-4": 3, "5-9": 5, "10-19": 10, "20-49": 20, "50-99": 50, "100+": 100}
IDENTITIES = {"0-20%": 0, "20-30%": 0.2, "30-40%": 0.3, "40-50%": 0.4, "50-70%": 0.5, "70-100%": 0.7}
MOST_CONFUSIONS = 100
RIGHT = "Share put in their own family."
MISPLACED = "Share put in another family when their own is withheld."


def _table(name: str, headings: dict[str, str], rows: Sequence[tuple[Any, ...]]) -> Table:
    def column(heading: str, values: tuple[Any, ...]) -> Column:
        if not values or isinstance(values[0], str):
            return Column(heading, texts(values), headings[heading])
        if isinstance(values[0], float):
            return Column(heading, np.array(values), headings[heading], "{:.4f}".format, "{:.1%}".format)
        return Column(heading, np.array(values), headings[heading])

    return Table(name, tuple(map(column, headings, list(zip(*rows, strict=True)) or [()] * len(headings))))


def _runs(evaluation: Evaluation) -> Iterator[tuple[Method, Rule, Outcomes]]:
    return ((method, each.rule, fates) for each in evaluation.breakdowns for method, fates in each.fates.items())


def _tested_by_family(evaluation: Evaluation) -> np.ndarray:
    library = evaluation.library
    return np.bincount(library.family_of[evaluation.tested], minlength=len(library.families))


def _by_group(evaluation: Evaluation, name: str, help_: str, values: np.ndarray, starts: dict[str, Any]) -> Table:
    group_of = np.where(np.isnan(values), len(starts), np.searchsorted(list(starts.values()), values, "right") - 1)
    tested, rows = _tested_by_family(evaluation), []
    families, proteins = (np.bincount(group_of, each, len(starts) + 1).astype(int) for each in (tested > 0, tested))
    for method, rule, fates in _runs(evaluation):
        columns = (starts, families, proteins, *fates.rates(group_of, len(starts) + 1))
        rows += [(method, rule, *row) for row in zip(*columns, strict=False) if row[1]]
    counts = {"families": "Tested.", "proteins": "Tested.", "accuracy": RIGHT, "misclassification": MISPLACED}
    return _table(f"by_{name}", {"method": "", "rule": "", name: help_, **counts}, rows)


def by_size(evaluation: Evaluation) -> Table:
    return _by_group(evaluation, "size", "Members of the family.", evaluation.library.sizes, SIZES)


def by_identity(evaluation: Evaluation) -> Table:
    help_ = "The mean within the family: matches over the mean length of two members."
    return _by_group(evaluation, "identity", help_, evaluation.identities, IDENTITIES)


def by_batch(evaluation: Evaluation) -> Table:
    headings = {"method": "", "rule": "", "batch": "Queries classified together.", "accuracy": RIGHT}
    headings["misclassification"] = "Of a withheld family: the share outside the largest new family of each batch."
    rows = [(method, each.rule, *rest) for each in evaluation.breakdowns for method, *rest in each.in_batches]
    return _table("by_batch", headings, rows)


def pairwise(evaluation: Evaluation) -> Table:
    headings = {
        "rule": "With the single method. The ten folds are pooled, and an unassigned protein stands alone.",
        "precision": "Of the pairs put together, the share that are of one family.",
        "recall": "Of the pairs of one family, the share put together.",
        "f": "Their harmonic mean.",
    }
    rows = [
        (each.rule, *(each.pairwise[f"pairwise_{name}"] for name in list(headings)[1:]))
        for each in evaluation.breakdowns
    ]
    return _table("pairwise", headings, rows)


def confused(evaluation: Evaluation) -> Table:
    """Those that cost the most proteins first."""
    names, tested, rows = evaluation.library.families, _tested_by_family(evaluation), []
    for method, rule, (families, novel, placed) in _runs(evaluation):
        wrong = (placed != NO_FAMILY) & (placed != families)
        (own, other), pair_of = np.unique(np.stack([families, placed])[:, wrong], axis=1, return_inverse=True)
        shares = [
            np.bincount(pair_of.ravel()[side[wrong]], minlength=len(own))
            / np.maximum(np.bincount(families[side], minlength=len(names))[own], 1)
            for side in (~novel, novel)
        ]
        worst = np.argsort(-tested[own] * sum(shares), kind="stable")[:MOST_CONFUSIONS]
        columns = (names[own], names[other], tested[own], *shares)
        rows += [(method, rule, *row) for row in zip(*(column[worst] for column in columns), strict=True)]
    headings = {
        "method": "",
        "rule": "",
        "family": "The true one.",
        "taken_for": "Where its proteins were put.",
        "proteins": "Tested.",
        "when_present": "Share put there although their own family was in the library.",
        "when_withheld": "Share put there when it was not.",
    }
    return _table("confused", headings, rows)


def breakdown_tables(evaluation: Evaluation) -> list[Table]:
    return [make(evaluation) for make in (by_size, by_identity, by_batch, pairwise, confused)]
