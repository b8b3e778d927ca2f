"""Results in words."""

import math

from sclassify_gui.evaluate.redundancy import NEAR_COPY, REDUNDANT_SHARE
from sclassify_gui.job import Analysis
from sclassify_gui.model.classification import Status
from sclassify_gui.model.curves import Curves
from sclassify_gui.model.problems import counted
from sclassify_gui.model.settings import Choice, confidence_text, cutoff_text
from sclassify_gui.study import Evaluation


def outcome(analysis: Analysis) -> str:
    result = analysis.result
    parts = [
        f"{result.count(Status.known):,} known",
        f"{result.count(Status.new):,} in {counted(result.new_families, 'new family', 'new families')}",
        f"{result.count(Status.unassigned):,} unassigned",
    ]
    if skipped := result.count(Status.skipped):
        parts.append(f"{skipped:,} skipped")
    return ", ".join(parts)


def limits(choice: Choice) -> str:
    confidence = "" if choice.confidence is None else f", confidence {confidence_text(choice.confidence)}"
    return f"Cutoff {cutoff_text(choice.cutoff)}{confidence}."


def novelty(analysis: Analysis) -> str:
    if analysis.novel_share is None or not len(analysis.job.library):
        return ""
    return f"Confidences take {analysis.novel_share:.0%} of the queries to be novel."


def doubt(analysis: Analysis) -> str:
    _, by_chance, chained = analysis.doubt
    if analysis.rule == "calibrated" and not len(analysis.job.library):
        return ""
    expected = "under 0.01" if by_chance < 0.01 else f"{by_chance:.2g}" if by_chance < 10 else f"{by_chance:,.0f}"
    chains = f"; {chained:,} joined only through other queries" if chained else ""
    return f"Chance assignments expected in this batch: {expected}{chains}."


def rates(curves: Curves, cutoff: float) -> str:
    accuracy, misclassification = ("n/a" if math.isnan(rate) else f"{rate:.1%}" for rate in curves.at(cutoff))
    return f"{accuracy} right, {misclassification} of novel proteins mis-assigned"


def basis(curves: Curves) -> str:
    """What the curves rest on."""
    who = f"all {curves.tested:,}"
    if curves.tested < curves.library_size:
        who = f"a sample of {curves.tested:,} of the {curves.library_size:,}"
    parts = [f"Cross-validated on {who} library proteins."]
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
    found = basis(next(iter(evaluation.curves.values()))).replace(". ", ".\n").splitlines()
    for (method, rule), choice in evaluation.choices.items():
        there = rates(evaluation.curves[method, rule], choice.cutoff)
        found.append(
            " ".join(
                filter(None, (f"{method}, {rule}:", limits(choice), choice.reason * with_reasons, f"There: {there}."))
            )
        )
    return found
