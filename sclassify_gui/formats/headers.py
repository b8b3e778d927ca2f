"""Where in FASTA headers the family stands, if anywhere."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from sclassify_gui.formats.entries import Field
from sclassify_gui.model.proteins import Proteins, texts

SAMPLE = 2_000
MOST_WORDS = 6
SECOND_WORD, DESCRIPTION, AFTER_SLASH = "word 2", "description", "after the slash"
PFAM_NAME, PFAM_ACCESSION = "Pfam name", "Pfam accession"

_SCOP_SUFFIX = re.compile(r"/([a-l]\.\d+\.\d+\.\d+)$")
_PFAM = re.compile(r"\b(PF\d{5,})(?:\.\d+)?;([^;\s]+);")
_KEY = re.compile(r"(?:^|[\s\[;])(\w+)=")
_IDENTIFIER = re.compile(
    r"[a-l](\.\d+){3}|\d+(\.\d+){2,}|(PF|IPR|COG|KOG|OG|TIGR|PTHR|SM|K|cd|fam|family)[_-]?\d+\S*", re.I
)
_ANNOTATED = re.compile(r"\bOS=|\[[A-Z][^\]]* [^\]]*\]$")
_NO_LABEL = re.compile(
    r"(hypothetical|putative|probable|uncharacteri[sz]ed|predicted|unnamed|conserved|multispecies|pep|protein)[:,]?"
    r"|\w+=.*|[\[(].*|\W+",
    re.IGNORECASE,
)
_STARTS_A_NAME = re.compile(r"DNA|RNA|tRNA|ABC|ATP|[3-6]0S|Chain")


def _word(number: int, description: str) -> str:
    words = description.split(None, number - 1)
    return words[number - 2] if len(words) > number - 2 else ""


def captured(pattern: re.Pattern[str], group: int, text: str) -> str:
    found = pattern.search(text)
    return (found[group] or "") if found else ""


def _each(values: np.ndarray, extract: Callable[[str], str]) -> Field:
    return lambda: texts(map(extract, values))


def _sample(proteins: Proteins, values: np.ndarray) -> np.ndarray:
    usable = np.flatnonzero(proteins.lengths)
    return values[usable[:: len(usable) // SAMPLE + 1]]


def header_fields(proteins: Proteins) -> dict[str, Field]:
    descriptions, sample = proteins.descriptions, _sample(proteins, proteins.descriptions)
    fields: dict[str, Field] = {}
    if any(map(_PFAM.search, sample)):
        fields[PFAM_NAME] = _each(descriptions, partial(captured, _PFAM, 2))
        fields[PFAM_ACCESSION] = _each(descriptions, partial(captured, _PFAM, 1))
    if any(map(_SCOP_SUFFIX.search, _sample(proteins, proteins.ids))):
        fields[AFTER_SLASH] = _each(proteins.ids, partial(captured, _SCOP_SUFFIX, 1))
    words = max((len(description.split()) for description in sample), default=0)
    for number in range(2, min(words, MOST_WORDS) + 2):
        fields[f"word {number}"] = _each(descriptions, partial(_word, number))
    if words > 1:
        fields[DESCRIPTION] = lambda: descriptions
    for key in dict.fromkeys(key for description in sample for key in _KEY.findall(description)):
        value = re.compile(rf"(?:^|[\s\[;]){key}=(.*?)(?=\s+\[?\w+=|[\];]|$)")
        fields[f"{key}="] = _each(descriptions, partial(captured, value, 1))
    return fields


def _mostly(pattern: Callable[[str], object], values: np.ndarray) -> bool:
    return 2 * sum(bool(pattern(value)) for value in values) > len(values)


def family_field(proteins: Proteins) -> str | None:
    """None for a plain proteome, whose second words only begin protein names."""
    sample = _sample(proteins, proteins.descriptions)
    if _mostly(_PFAM.search, sample):
        return PFAM_NAME
    if _mostly(_SCOP_SUFFIX.search, _sample(proteins, proteins.ids)):
        return AFTER_SLASH
    described = sample[sample != ""]
    seconds = texts(_word(2, description) for description in described)
    if 2 * len(described) < max(len(sample), 1):
        return None
    if _mostly(_IDENTIFIER.fullmatch, seconds):
        return SECOND_WORD
    prose = sum(
        bool(_NO_LABEL.fullmatch(second) or (second != description and _STARTS_A_NAME.fullmatch(second)))
        for second, description in zip(seconds, described, strict=True)
    )
    if prose > 0.01 * len(described):
        return None
    if np.count_nonzero(seconds == described) >= 0.9 * len(described):
        return SECOND_WORD
    # More words follow. They are remarks only if the second word repeats and the whole line does not.
    kinds, wholes = len(set(seconds)), len(set(described))
    if 2 * kinds > len(described) or _mostly(_ANNOTATED.search, described):
        return None
    return SECOND_WORD if kinds == wholes or 2 * wholes > len(described) else None
