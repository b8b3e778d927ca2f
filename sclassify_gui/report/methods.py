"""The report's methods paragraph. Each sentence says only what was done in this very job."""

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.align.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME
from sclassify_gui.data.result import Result
from sclassify_gui.data.settings import confidence_text
from sclassify_gui.report.sentences import PROVISIONAL, library_size
from sclassify_gui.runtime.problems import counted
from sclassify_gui.validate.cutoff import is_large_enough

_PUBLISHED = {
    "set": "Groups of queries were merged with each other and with known families, best mean -log10 E first",
    "single": "Each query was assigned to the family with the best mean -log10 E",
    "sequential": "Queries were assigned one after another to the family with the best mean -log10 E",
}
_PUBLISHED_WITH_NO_LIBRARY = "Groups of queries were merged with each other, best mean -log10 E first"
_PREFILTERED = {  # by whether the prefilter was used in the library, and among the queries
    (False, False): "",
    (True, False): " A prefilter chose which library proteins to align with each query.",
    (False, True): " A prefilter chose which pairs of queries to align.",
    (True, True): " A prefilter chose which pairs to align.",
}


def _inputs(result: Result) -> str:
    used = int(np.count_nonzero(result.queries.lengths))
    sentence = f"{counted(used, 'protein was', 'proteins were')} classified with SClassify {__version__}"
    if not result.library.is_empty:
        sentence += f" against a library of {library_size(result.library)}"
    else:
        sentence += ", with no library"
    sentence += f" (method {result.settings.method}, rule {result.settings.rule_in_use}, seed {result.settings.seed})."
    if skipped := len(result.queries) - used:
        sentence += f" {counted(skipped, 'further record was', 'further records were')} skipped."
    return sentence


def _search(result: Result) -> str:
    if result.settings.hits:
        return f"E-values were taken from {result.settings.hits.name}."
    searches = result.searches
    fast_in_library = searches.in_library and searches.fast_in_library
    fast_in_batch = searches.in_batch and searches.fast_in_batch
    return (
        f"Pairs were compared by exact Smith-Waterman alignment ({MATRIX_NAME}; a gap of k residues costs "
        f"{GAP_OPEN} + {GAP_EXTEND}k), with e-values corrected for length, composition and repeats."
        + _PREFILTERED[fast_in_library, fast_in_batch]
    )


def _published_rule(result: Result) -> str:
    method = result.settings.method
    how = _PUBLISHED_WITH_NO_LIBRARY if method == "set" and result.library.is_empty else _PUBLISHED[method]
    return f"{how}, counting the pairs with E < {result.cutoff:g}."


def _coefficients(result: Result) -> str:
    """Say where the logistic models' coefficients came from."""
    general = "the general coefficients that come with SClassify"
    if not result.curves:
        return f"They had {general}."
    if not is_large_enough(result.library):
        return f"They started from {general}, and the library was too small to change those much."
    tested = counted(result.curves.tested, "library protein")
    return f"They started from {general}, and were fitted by cross-validation on {tested}."


def _calibrated_rule(result: Result, min_confidence: float) -> str:
    confidences = {}
    sentences = []
    if not result.library.is_empty:
        confidences["an assignment"] = min_confidence
        sentences.append("Each protein, or each of its regions, was also compared with profiles of the families.")
    if result.settings.method != "single":
        confidences["a merge"] = result.thresholds.merge_confidence
        sentences.append(
            "Identical and nearly identical queries counted as one, and a new family needed a homologous core that all "
            "its members share."
        )

    sentences.append(f"Logistic models gave the probability that {' or '.join(confidences)} is right.")
    sentences.append(_coefficients(result))
    needs = (f"{confidence_text(least)} for {step}" for step, least in confidences.items())
    sentences.append(f"A hit with E < {result.cutoff:g} was needed, and a confidence of {' and '.join(needs)}.")
    return " ".join(sentences)


def _thresholds(result: Result) -> str:
    """Say which thresholds were automatic, and why those are what they are."""

    def how(requested: float | None) -> str:
        return "chosen automatically" if requested is None else "set by hand"

    sentence = f"The cutoff was {how(result.requested.cutoff)}"
    if result.rule == "calibrated":
        sentence += f", and the confidence was {how(result.requested.min_confidence)}"
    return f"{sentence}. {result.reason}".rstrip()


def methods_paragraph(result: Result) -> str:
    """Describe the inputs, the search, the rule, the thresholds and the edits, for a paper's methods section."""
    min_confidence = result.min_confidence
    if not result.library.is_empty or result.settings.method != "single":
        rule = _published_rule(result) if min_confidence is None else _calibrated_rule(result, min_confidence)
        sentences = [_inputs(result), _search(result), rule, _thresholds(result)]
    else:
        sentences = [_inputs(result), "The single method builds no families, so every protein was left unassigned."]
    if result.curves and result.settings.max_identity is not None:
        sentences.append(
            f"When the library was tested, relatives over {result.settings.max_identity:.0%} identical were hidden."
        )
    if result.is_provisional:
        sentences.insert(0, PROVISIONAL)
    sentences += result.notices
    if edited := int(np.count_nonzero(result.annotation.edited != "")):
        sentences.append(f"The result was then edited by hand for {counted(edited, 'protein')}.")
    return " ".join(sentences)
