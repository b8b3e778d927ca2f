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

# The name of each group of families, and the least size or identity that it takes.
SIZES = {"1": 1, "2": 2, "3-4": 3, "5-9": 5, "10-19": 10, "20-49": 20, "50-99": 50, "100+": 100}
IDENTITIES = {"0-20%": 0, "20-30%": 0.2, "30-40%": 0.3, "40-50%": 0.4, "50-70%": 0.5, "70-100%": 0.7}
MOST_CONFUSIONS = 100
ACCURACY_HELP = "Share put in their own family."
MISCLASSIFICATION_HELP = "Share put in another family when their own is withheld."


def _table(name: str, headings: dict[str, str], rows: Sequence[tuple[Any, ...]]) -> Table:
    """Return a table of these rows. `headings` has each column's name and help, and floats are shown as shares."""

    def column(heading: str, values: tuple[Any, ...]) -> Column:
        if not values or isinstance(values[0], str):
            return Column(heading, texts(values), headings[heading])
        if isinstance(values[0], float):
            return Column(heading, np.array(values), headings[heading], "{:.4f}".format, "{:.1%}".format)
        return Column(heading, np.array(values), headings[heading])

    by_column = list(zip(*rows, strict=True)) or [()] * len(headings)
    return Table(name, tuple(map(column, headings, by_column)))


def _outcomes(evaluation: Evaluation) -> Iterator[tuple[Method, Rule, Outcomes]]:
    """Yield each method and rule, with what became of the tested proteins under them."""
    for breakdown in evaluation.breakdowns:
        for method, outcomes in breakdown.outcomes.items():
            yield method, breakdown.rule, outcomes


def _tested_by_family(evaluation: Evaluation) -> np.ndarray:
    """Return how many members of each family were tested."""
    library = evaluation.library
    return np.bincount(library.family_of[evaluation.tested], minlength=len(library.families))


def _by_group(evaluation: Evaluation, name: str, help_: str, values: np.ndarray, starts: dict[str, Any]) -> Table:
    """Return the rates in each group of families. `values` is per family, and `starts` has each group's least value."""
    no_group = len(starts)  # for families whose value is NaN; it gets no row
    group_count = no_group + 1
    group_of = np.where(np.isnan(values), no_group, np.searchsorted(list(starts.values()), values, "right") - 1)
    tested = _tested_by_family(evaluation)
    families = np.bincount(group_of, tested > 0, group_count).astype(int)
    proteins = np.bincount(group_of, tested, group_count).astype(int)
    rows = []
    for method, rule, outcomes in _outcomes(evaluation):
        accuracy, misclassification = outcomes.rates(group_of, group_count)
        for at, group in enumerate(starts):
            if families[at]:
                rows.append((method, rule, group, families[at], proteins[at], accuracy[at], misclassification[at]))
    headings = {
        "method": "",
        "rule": "",
        name: help_,
        "families": "Tested.",
        "proteins": "Tested.",
        "accuracy": ACCURACY_HELP,
        "misclassification": MISCLASSIFICATION_HELP,
    }
    return _table(f"by_{name}", headings, rows)


def by_size(evaluation: Evaluation) -> Table:
    """Return the accuracy and mis-classification by the size of the family."""
    return _by_group(evaluation, "size", "Members of the family.", evaluation.library.sizes, SIZES)


def by_identity(evaluation: Evaluation) -> Table:
    """Return the accuracy and mis-classification by the mean sequence identity within the family."""
    help_ = "The mean within the family: matches over the mean length of two members."
    return _by_group(evaluation, "identity", help_, evaluation.identities, IDENTITIES)


def by_batch(evaluation: Evaluation) -> Table:
    """Return the accuracy and mis-classification by the number of queries that are classified together."""
    headings = {"method": "", "rule": "", "batch": "Queries classified together.", "accuracy": ACCURACY_HELP}
    headings["misclassification"] = "Of a withheld family: the share outside the largest new family of each batch."
    rows = [(method, each.rule, *rest) for each in evaluation.breakdowns for method, *rest in each.in_batches]
    return _table("by_batch", headings, rows)


def pairwise(evaluation: Evaluation) -> Table:
    """Return each rule's precision, recall and F over pairs of proteins."""
    headings = {
        "rule": "With the single method. The ten folds are pooled, and an unassigned protein stands alone.",
        "precision": "Of the pairs put together, the share that are of one family.",
        "recall": "Of the pairs of one family, the share put together.",
        "f": "Their harmonic mean.",
    }
    measures = ("pairwise_precision", "pairwise_recall", "pairwise_f")
    rows = [(each.rule, *(each.pairwise[name] for name in measures)) for each in evaluation.breakdowns]
    return _table("pairwise", headings, rows)


def confused(evaluation: Evaluation) -> Table:
    """Return the pairs of families that are mistaken for each other, those that cost the most proteins first."""
    names = evaluation.library.families
    tested = _tested_by_family(evaluation)
    rows = []
    for method, rule, (families, novel, assigned) in _outcomes(evaluation):
        wrong = (assigned != NO_FAMILY) & (assigned != families)
        (own, other), pair_of = np.unique(np.stack([families, assigned])[:, wrong], axis=1, return_inverse=True)
        shares = []
        for among in (~novel, novel):  # the tests with the true family present, and then with it withheld
            errors = np.bincount(pair_of.ravel()[among[wrong]], minlength=len(own))
            tests = np.bincount(families[among], minlength=len(names))[own]
            shares.append(errors / np.maximum(tests, 1))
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
    """Return every table that breaks an evaluation's errors down."""
    return [make(evaluation) for make in (by_size, by_identity, by_batch, pairwise, confused)]
