"""The report's methods paragraph. Each sentence says only what was done in this very job."""

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.evaluate.cutoff import can_tell
from sclassify_gui.job import Analysis, Prepared
from sclassify_gui.model.problems import counted
from sclassify_gui.model.settings import confidence_text
from sclassify_gui.search.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME

_PUBLISHED = {
    "set": "Groups of queries were merged with each other and with known families, best mean -log10 E first",
    "single": "Each query was assigned to the family with the best mean -log10 E",
    "sequential": "Queries were assigned one after another to the family with the best mean -log10 E",
}
_PUBLISHED_WITH_NO_LIBRARY = "Groups of queries were merged with each other, best mean -log10 E first"
_PREFILTERED = {  # by whether library pairs were, and query pairs
    (False, False): "",
    (True, False): " A prefilter chose which library proteins to align with each query.",
    (False, True): " A prefilter chose which pairs of queries to align.",
    (True, True): " A prefilter chose which pairs to align.",
}
_PROVISIONAL = "These results are provisional: the library had not yet been tested when they were saved."


def _inputs(job: Prepared) -> str:
    used = int(np.count_nonzero(job.queries.lengths))
    sentence = f"{counted(used, 'protein was', 'proteins were')} classified with SClassify {__version__}"
    if len(job.library):
        families = counted(len(job.library.families), "family", "families")
        sentence += f" against a library of {counted(len(job.library), 'protein')} in {families}"
    else:
        sentence += ", with no library"
    sentence += f" (method {job.settings.method}, rule {job.settings.rule_in_use}, seed {job.settings.seed})."
    if skipped := len(job.queries) - used:
        sentence += f" {counted(skipped, 'further record was', 'further records were')} skipped."
    return sentence


def _search(job: Prepared) -> str:
    if job.settings.hits:
        return f"E-values were taken from {job.settings.hits.name}."
    fast = job.evidence.fast
    prefiltered = fast.library and bool(len(job.library)), fast.batch and job.evidence.has_query_pairs
    return (
        f"Pairs were compared by exact Smith-Waterman alignment ({MATRIX_NAME}; a gap of k residues costs "
        f"{GAP_OPEN} + {GAP_EXTEND}k), with e-values corrected for length, composition and repeats."
        + _PREFILTERED[prefiltered]
    )


def _published_rule(analysis: Analysis) -> str:
    method = analysis.job.settings.method
    how = _PUBLISHED_WITH_NO_LIBRARY if method == "set" and not len(analysis.job.library) else _PUBLISHED[method]
    return f"{how}, counting the pairs with E < {analysis.cutoff:g}."


def _coefficients(job: Prepared) -> str:
    general = "the general coefficients that come with SClassify"
    if not (calibration := job.lessons.calibration):
        return f"They had {general}."
    if not can_tell(job.library):
        return f"They started from {general}, and the library was too small to change those much."
    tested = counted(calibration.curves.tested, "library protein")
    return f"They started from {general}, and were fitted by cross-validation on {tested}."


def _calibrated_rule(analysis: Analysis, min_confidence: float) -> str:
    job = analysis.job
    confidences = {}
    sentences = []
    if len(job.library):
        confidences["an assignment"] = min_confidence
        sentences.append("Each protein, or each of its regions, was also compared with profiles of the families.")
    if job.settings.method != "single":
        confidences["a merge"] = analysis.choice.merge_confidence

    sentences.append(f"Logistic models gave the probability that {' or '.join(confidences)} is right.")
    sentences.append(_coefficients(job))
    needs = (f"{confidence_text(least)} for {step}" for step, least in confidences.items())
    sentences.append(f"A hit with E < {analysis.cutoff:g} was needed, and a confidence of {' and '.join(needs)}.")
    return " ".join(sentences)


def _limits(analysis: Analysis) -> str:
    def how(asked: float | None) -> str:
        return "chosen automatically" if asked is None else "set by hand"

    sentence = f"The cutoff was {how(analysis.limits.cutoff)}"
    if analysis.rule == "calibrated":
        sentence += f", and the confidence was {how(analysis.limits.min_confidence)}"
    return f"{sentence}. {analysis.reason}".rstrip()


def methods_paragraph(analysis: Analysis) -> str:
    """Describe the inputs, the search, the rule, the limits and the edits, for a paper's methods section."""
    job, least = analysis.job, analysis.min_confidence
    if len(job.library) or job.settings.method != "single":
        rule = _published_rule(analysis) if least is None else _calibrated_rule(analysis, least)
        sentences = [_inputs(job), _search(job), rule, _limits(analysis)]
    else:
        sentences = [_inputs(job), "The single method builds no families, so every protein was left unassigned."]
    if analysis.curves and job.settings.max_identity is not None:
        sentences.append(
            f"When the library was tested, relatives over {job.settings.max_identity:.0%} identical were hidden."
        )
    if analysis.is_provisional:
        sentences.insert(0, _PROVISIONAL)
    if edited := int(np.count_nonzero(analysis.result.edited != "")):
        sentences.append(f"The result was then edited by hand for {counted(edited, 'protein')}.")
    return " ".join(sentences)
