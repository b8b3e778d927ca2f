"""The fields of FASTA headers, any of which may be chosen as the family."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.entries import RUN, Field

SAMPLE = 2_000
MOST_WORDS = 6
SECOND_WORD, DESCRIPTION, AFTER_SLASH = "word 2", "description", "after the slash"
PFAM_NAME, PFAM_ACCESSION = "Pfam name", "Pfam accession"
EXPORTED_FAMILY = "exported family"

SCOP_SUFFIX = re.compile(r"/([a-l]\.\d+\.\d+\.\d+)$")
PFAM = re.compile(r"\b(PF\d{5,})(?:\.\d+)?;([^;\s]+);")
EXPORTED_HEADER = re.compile(r"^(?:family=)?(\S+) run=([0-9a-f]{8})(?: edited=\w+)?(?: provisional=yes)?(?= |$)")
_KEY = re.compile(r"(?:^|[\s\[;])(\w+)=")


def _word(number: int, description: str) -> str:
    words = description.split(None, number - 1)
    return words[number - 2] if len(words) > number - 2 else ""


def captured(pattern: re.Pattern[str], group: int, text: str) -> str:
    found = pattern.search(text)
    return (found[group] or "") if found else ""


def _each(values: np.ndarray, extract: Callable[[str], str]) -> Field:
    return lambda: texts(map(extract, values))


def sample_of(proteins: Proteins) -> np.ndarray:
    """Return the indices of up to SAMPLE records with residues, from all over the file."""
    usable = np.flatnonzero(proteins.lengths)
    return usable[:: len(usable) // SAMPLE + 1]


def header_fields(proteins: Proteins) -> dict[str, Field]:
    """Return the fields that these headers have."""
    descriptions = proteins.descriptions
    chosen = sample_of(proteins)
    sample = descriptions[chosen]
    fields: dict[str, Field] = {}
    if any(map(EXPORTED_HEADER.match, sample)):
        fields[EXPORTED_FAMILY] = _each(descriptions, partial(captured, EXPORTED_HEADER, 1))
        fields[RUN] = _each(descriptions, partial(captured, EXPORTED_HEADER, 2))
    if any(map(PFAM.search, sample)):
        fields[PFAM_NAME] = _each(descriptions, partial(captured, PFAM, 2))
        fields[PFAM_ACCESSION] = _each(descriptions, partial(captured, PFAM, 1))
    if any(map(SCOP_SUFFIX.search, proteins.ids[chosen])):
        fields[AFTER_SLASH] = _each(proteins.ids, partial(captured, SCOP_SUFFIX, 1))
    words = max((len(description.split()) for description in sample), default=0)
    for number in range(2, min(words, MOST_WORDS) + 2):
        fields[f"word {number}"] = _each(descriptions, partial(_word, number))
    if words > 1:
        fields[DESCRIPTION] = lambda: descriptions
    for key in dict.fromkeys(key for description in sample for key in _KEY.findall(description)):
        value = re.compile(rf"(?:^|[\s\[;]){key}=(.*?)(?=\s+\[?\w+=|[\];]|$)")
        fields[f"{key}="] = _each(descriptions, partial(captured, value, 1))
    return fields
