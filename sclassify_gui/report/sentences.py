"""Results in words."""

import math

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.curves import Curves
from sclassify_gui.data.library import Library
from sclassify_gui.data.result import Result
from sclassify_gui.data.settings import Thresholds, confidence_text, cutoff_text
from sclassify_gui.runtime.problems import counted
from sclassify_gui.validate.cross_validation import Evaluation
from sclassify_gui.validate.redundancy import NEAR_COPY, REDUNDANT_SHARE

PROVISIONAL = "These results are provisional: the library had not yet been tested, and they may change once it has."


def outcome(result: Result) -> str:
    """Return how many queries are known, new, unassigned and skipped, with no full stop."""
    annotation = result.annotation
    parts = [
        f"{annotation.count(Status.known):,} known",
        f"{annotation.count(Status.new):,} in {counted(annotation.new_families, 'new family', 'new families')}",
        f"{annotation.count(Status.unassigned):,} unassigned",
    ]
    if in_families := int(np.count_nonzero(annotation.parts.family_of >= annotation.known_families)):
        parts[1] += f" with {counted(in_families, 'part', 'parts')} of known proteins"
    if skipped := annotation.count(Status.skipped):
        parts.append(f"{skipped:,} skipped")
    prefix = "Provisional: " if result.is_provisional else ""
    return prefix + ", ".join(parts)


def thresholds_used(thresholds: Thresholds) -> str:
    """Return a sentence with the cutoff, and the minimum confidence if there is one."""
    confidence = "" if thresholds.confidence is None else f", confidence {confidence_text(thresholds.confidence)}"
    return f"Cutoff {cutoff_text(thresholds.cutoff)}{confidence}."


def novelty(result: Result) -> str:
    """Return a sentence with the share of novel queries that the confidences assume, where that applies."""
    if result.novel_share is None or result.library.is_empty:
        return ""
    return f"Confidences take {result.novel_share:.0%} of the queries to be novel."


def doubt(result: Result) -> str:
    """Return a sentence on the assignments that may be due to chance or to chaining, where that applies."""
    _, by_chance, chained = result.summary.doubt
    if result.rule == "calibrated" and result.library.is_empty:
        return ""
    if by_chance < 0.01:
        expected = "under 0.01"
    elif by_chance < 10:
        expected = f"{by_chance:.2g}"
    else:
        expected = f"{by_chance:,.0f}"
    chains = f"; {chained:,} joined only through other queries" if chained else ""
    return f"Chance assignments expected in this batch: {expected}{chains}."


def rates(curves: Curves, cutoff: float) -> str:
    """Return the accuracy and the mis-classification at this cutoff, with no full stop."""
    accuracy, misclassification = ("n/a" if math.isnan(rate) else f"{rate:.1%}" for rate in curves.at(cutoff))
    return f"{accuracy} right, {misclassification} of novel proteins mis-assigned"


def basis(curves: Curves) -> str:
    """Return sentences that say which proteins the curves were measured on, and what may bias them."""
    how_many = f"all {curves.tested:,}"
    if curves.tested < curves.library_size:
        how_many = f"a sample of {curves.tested:,} of the {curves.library_size:,}"
    parts = [f"Cross-validated on {how_many} library proteins."]
    if curves.singletons:
        parts.append(f"Accuracy leaves out {counted(curves.singletons, 'family of one', 'families of one')}.")
    if curves.max_identity is not None:
        parts.append(f"Relatives over {curves.max_identity:.0%} identical were hidden.")
    elif curves.redundancy >= REDUNDANT_SHARE:
        parts.append(
            f"The library is redundant: about {curves.redundancy:.0%} have a relative over {NEAR_COPY:.0%} identical, "
            "which flatters accuracy."
        )
    return " ".join(parts)


def findings(evaluation: Evaluation, with_reasons: bool = True) -> list[str]:
    """Return lines that say what was tested, and then the thresholds and rates of each method and rule."""
    first_curves = next(iter(evaluation.curves.values()))
    lines = basis(first_curves).replace(". ", ".\n").splitlines()
    for (method, rule), thresholds in evaluation.choices.items():
        reason = thresholds.reason if with_reasons else ""
        at_cutoff = rates(evaluation.curves[method, rule], thresholds.cutoff)
        parts = (f"{method}, {rule}:", thresholds_used(thresholds), reason, f"There: {at_cutoff}.")
        lines.append(" ".join(filter(None, parts)))
    return lines


def library_size(library: Library) -> str:
    """Return how many members and families a library has."""
    return f"{counted(library.member_count, 'protein')} in {counted(len(library.families), 'family', 'families')}"
