"""Users' ids and family names, fitted to what each format allows without making two of them alike."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

LONGEST_NAME = 56  # this many four-byte characters fit in a file name, even with a draft's prefix and suffix
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def printable(text: str) -> str:
    """Replace control characters with spaces. XML, and so xlsx, cannot hold them."""
    return _UNPRINTABLE.sub(" ", text)


def one_line(text: str) -> str:
    """Replace tabs, line ends and other control characters with spaces."""
    return text if text.isprintable() else printable(text).replace("\t", " ").replace("\n", " ")


def one_word(name: str) -> str:
    """Replace spaces with underscores, for formats in which a space ends a name."""
    return "_".join(one_line(name).split()) or "_"


def distinct(names: Iterable[str], fit: Callable[[str], str], key: Callable[[str], str] = str) -> list[str]:
    """Apply `fit` to each name, and number those whose keys then clash: x, x#2.

    Among names that clash, one that `fit` left unchanged comes first, and so gets no number.
    """
    given = list(names)
    fitted = list(map(fit, given))
    reserved = set(map(key, fitted))
    if len(reserved) == len(fitted):
        return fitted
    uses = Counter[str]()
    for index in sorted(range(len(given)), key=lambda at: fitted[at] != given[at]):
        name = fitted[index]
        uses[key(name)] += 1
        if uses[key(name)] > 1:
            while key(numbered := f"{name}#{uses[key(name)]}") in reserved:
                uses[key(name)] += 1
            fitted[index] = numbered
    return fitted


def file_names(names: Iterable[str]) -> list[str]:
    """Return names that are safe on any system, and distinct even where case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^\w.()+-]", "_", name)[:LONGEST_NAME].strip(".")
        stem = f"_{stem}" if not stem or stem[0] == "-" or _RESERVED.fullmatch(stem) else stem
        candidate = stem
        number = 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{stem}_{number}"
        taken[candidate.casefold()] = candidate
    return list(taken.values())
