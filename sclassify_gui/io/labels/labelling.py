"""The user's choice of where a library's family labels are taken from."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.labels import tidy_label
from sclassify_gui.io.labels.headers import captured
from sclassify_gui.runtime.problems import InputError


@dataclass(frozen=True)
class Labelling:
    """How a record's label is found: take the field, pick from it with the pattern, and cut that to the level."""

    field: str | None = None  # None: as detected, or the whole header if there is a pattern
    pattern: str | None = None
    level: str | None = None  # a number of leading parts, or a level's name

    def __str__(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in vars(self).items() if value)


def listed(fields: Collection[str]) -> str:
    """Return the names in quotation marks and separated by commas, for a message."""
    return ", ".join(f'"{name}"' for name in fields)


def find_field(wanted: str, fields: Collection[str]) -> str | None:
    """Return the field that the user means, or None.

    Case does not matter, "OS" stands for "OS=", and "3" stands for "word 3" or "column 3".
    """
    by_spelling = {name.casefold(): name for name in fields}
    spelt = wanted.strip().casefold()
    forms = (spelt, f"{spelt}=", f"word {spelt}", f"column {spelt}")
    return next((by_spelling[form] for form in forms if form in by_spelling), None)


def map_labels(values: np.ndarray, change: Callable[[str], str]) -> np.ndarray:
    """Apply the change to every value, working it out once for each distinct one."""
    changed = {value: change(value) for value in set(values)}
    return texts(map(changed.__getitem__, values))


def picked(values: np.ndarray, pattern: str | None) -> np.ndarray:
    """Return the values tidied, or what the pattern picks from each."""
    values = map_labels(values, tidy_label)
    if not pattern:
        return values
    try:
        compiled = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"The pattern {pattern} is not a regular expression: {error}.") from None
    group = 1 if compiled.groups else 0  # a pattern with no group picks all that it matches
    return map_labels(values, lambda value: captured(compiled, group, value).strip())
