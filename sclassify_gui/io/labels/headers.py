"""The fields of FASTA headers, any of which may be chosen as the family."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.entries import RUN, Field

SAMPLE_SIZE = 2_000
MAX_WORDS = 6

# The names of fields.
SECOND_WORD = "word 2"
DESCRIPTION = "description"
AFTER_SLASH = "after the slash"
PFAM_NAME = "Pfam name"
PFAM_ACCESSION = "Pfam accession"
EXPORTED_FAMILY = "exported family"

SCOP_SUFFIX = re.compile(r"/([a-l]\.\d+\.\d+\.\d+)$")
PFAM = re.compile(r"\b(PF\d{5,})(?:\.\d+)?;([^;\s]+);")
EXPORTED_HEADER = re.compile(r"^(?:family=)?(\S+) run=([0-9a-f]{8})(?: edited=\w+)?(?: provisional=yes)?(?= |$)")
_KEY = re.compile(r"(?:^|[\s\[;])(\w+)=")


def _word(number: int, description: str) -> str:
    """Return one word of a header, or an empty text. The id is word 1, so the description starts with word 2."""
    words = description.split(None, number - 1)
    return words[number - 2] if len(words) > number - 2 else ""


def captured(pattern: re.Pattern[str], group: int, text: str) -> str:
    """Return what a group of the pattern captures in the text, or an empty text if there is no match."""
    found = pattern.search(text)
    return (found[group] or "") if found else ""


def _each(values: np.ndarray, extract: Callable[[str], str]) -> Field:
    return lambda: texts(map(extract, values))


def sample_of(proteins: Proteins) -> np.ndarray:
    """Return the indices of up to SAMPLE_SIZE records with residues, from all over the file."""
    usable = np.flatnonzero(proteins.lengths)
    return usable[:: len(usable) // SAMPLE_SIZE + 1]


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
    for number in range(2, min(words, MAX_WORDS) + 2):
        fields[f"word {number}"] = _each(descriptions, partial(_word, number))
    if words > 1:
        fields[DESCRIPTION] = lambda: descriptions
    for key in dict.fromkeys(key for description in sample for key in _KEY.findall(description)):
        value = re.compile(rf"(?:^|[\s\[;]){key}=(.*?)(?=\s+\[?\w+=|[\];]|$)")
        fields[f"{key}="] = _each(descriptions, partial(captured, value, 1))
    return fields
