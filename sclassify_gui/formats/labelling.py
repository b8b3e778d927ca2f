"""The user's choice of where a library's families stand."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from sclassify_gui.formats.headers import captured
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import texts

SCOP_LEVELS = ("class", "fold", "superfamily", "family")
CATH_LEVELS = ("class", "architecture", "topology", "superfamily")
_SCOP, _DOTTED = re.compile(r"[a-l](\.\d+)+"), re.compile(r"\w+(\.(\d+|-))+")


@dataclass(frozen=True)
class Labelling:
    """The field is taken first, then the pattern picks from it, then the level shortens that."""

    field: str | None = None  # None: as detected, or the whole header if there is a pattern
    pattern: str | None = None
    level: str | None = None  # a number of leading parts, or a SCOP or CATH level

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in vars(self).items() if value)


def listed(fields: Collection[str]) -> str:
    return ", ".join(f'"{name}"' for name in fields)


def find_field(wanted: str, fields: Collection[str]) -> str | None:
    """Case does not matter, OS stands for OS=, and 3 for word 3 or column 3."""
    by_spelling = {name.casefold(): name for name in fields}
    spelt = wanted.strip().casefold()
    forms = (spelt, f"{spelt}=", f"word {spelt}", f"column {spelt}")
    return next((by_spelling[form] for form in forms if form in by_spelling), None)


def _separator(labels: Collection[str]) -> str:
    return "." if 2 * sum(bool(_DOTTED.fullmatch(label)) for label in labels) > len(labels) else ", "


def levels_of(labels: Collection[str]) -> list[str]:
    """The names of the levels in these distinct labels: SCOP, CATH, or UniProt's "X superfamily, Y family"."""
    labels = [label for label in labels if label]
    separator = _separator(labels)
    depth = max((label.count(separator) + 1 for label in labels), default=0)
    names: tuple[str, ...] = ()
    if separator == "." and depth >= len(SCOP_LEVELS):
        names = SCOP_LEVELS if any(map(_SCOP.fullmatch, labels)) else CATH_LEVELS
    return [*names, *map(str, range(len(names) + 1, depth + 1))] if depth > 1 else []


def _each(values: np.ndarray, change: Callable[[str], str]) -> np.ndarray:
    return texts(map({value: change(value) for value in set(values)}.__getitem__, values))


def picked(values: np.ndarray, pattern: str | None) -> np.ndarray:
    """Names that look the same are the same, whatever their spaces and accents are made of."""
    values = _each(values, lambda value: unicodedata.normalize("NFC", " ".join(value.split())))
    if not pattern:
        return values
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"The pattern {pattern} is not a regular expression: {error}.") from None
    return _each(values, lambda value: captured(compiled, min(compiled.groups, 1), value).strip())


def at_level(labels: np.ndarray, level: str | None) -> np.ndarray:
    if not level:
        return labels
    distinct = set(labels) - {""}
    levels, separator, wanted = levels_of(distinct), _separator(distinct), level.strip().casefold()
    depth = levels.index(wanted) + 1 if wanted in levels else int(wanted) if wanted.isdecimal() else 0
    if not 0 < depth <= len(levels):
        raise InputError(f'The labels have no level "{level}". They have {listed(levels) or "no hierarchy"}.')
    return _each(labels, lambda label: separator.join(label.split(separator)[:depth]))
