"""The levels of labels that form a hierarchy: SCOP, CATH, other dotted labels, and UniProt's ranks."""

import re
from collections.abc import Collection

import numpy as np

from sclassify_gui.io.labels.labelling import listed, map_labels
from sclassify_gui.runtime.problems import InputError

SCOP_LEVELS = ("class", "fold", "superfamily", "family")
CATH_LEVELS = ("class", "architecture", "topology", "superfamily")
UNIPROT_RANKS = ("superfamily", "family", "subfamily", "sub-subfamily")
_SCOP = re.compile(r"[a-l](\.\d+)+")
_DOTTED = re.compile(r"\w+(\.(\d+|-))+")
_RANK = re.compile(rf".* ({'|'.join(UNIPROT_RANKS)})\.?", re.IGNORECASE)
_NEXT_RANK = re.compile(r"(?<=family)[,.] ", re.IGNORECASE)
_NEXT_FAMILY = re.compile(r"(?<=family)\.? ?; ?", re.IGNORECASE)


def families_in(label: str) -> list[str]:
    """Split UniProt's "X family; Y family", the label of a protein with parts in several families."""
    parts = [part for part in _NEXT_FAMILY.split(label) if part]
    return list(dict.fromkeys(parts)) if len(parts) > 1 and all(map(_RANK.fullmatch, parts)) else [label]


def _ranked(family: str) -> list[tuple[str, int]]:
    """Return the parts of "X superfamily, Y family", each with its rank. One with no such word is the lowest."""
    ranks = ((part, _RANK.fullmatch(part)) for part in _NEXT_RANK.split(family))
    return [(part, UNIPROT_RANKS.index(found[1].lower() if found else UNIPROT_RANKS[-1])) for part, found in ranks]


def _at_rank(label: str, rank: int) -> str:
    """Cut a UniProt label down to a rank. Its first part always stays.

    So a family in no superfamily is its own superfamily, and a superfamily that is not divided is one family.
    """
    cut = []
    for parts in map(_ranked, families_in(label)):
        kept = (part for position, (part, part_rank) in enumerate(parts) if position == 0 or part_rank <= rank)
        cut.append(", ".join(kept))
    return "; ".join(dict.fromkeys(cut))


def _mostly(pattern: re.Pattern[str], labels: Collection[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(label)) for label in labels) > len(labels)


def _separator(labels: Collection[str]) -> str:
    return "." if _mostly(_DOTTED, labels) else ", "


def levels_of(labels: Collection[str]) -> list[str]:
    """Return the names of the levels in these distinct labels, from the highest."""
    labels = [label for label in labels if label]
    if _mostly(_RANK, labels):
        parts = (part for label in labels for family in families_in(label) for part in _ranked(family))
        return [UNIPROT_RANKS[rank] for rank in sorted({rank for part, rank in parts if _RANK.fullmatch(part)})]
    separator = _separator(labels)
    depth = max((label.count(separator) + 1 for label in labels), default=0)
    names: tuple[str, ...] = ()
    if separator == "." and depth >= len(SCOP_LEVELS):
        names = SCOP_LEVELS if any(map(_SCOP.fullmatch, labels)) else CATH_LEVELS
    return [*names, *map(str, range(len(names) + 1, depth + 1))] if depth > 1 else []


def at_level(labels: np.ndarray, level: str | None) -> np.ndarray:
    """Cut each label to a level, which is given by its name or by its number in `levels_of`."""
    if not level:
        return labels
    distinct = set(labels) - {""}
    levels = levels_of(distinct)
    wanted = level.strip().casefold()
    if wanted in levels:
        depth = levels.index(wanted) + 1
    elif wanted.isdecimal():
        depth = int(wanted)
    else:
        depth = 0
    if not 0 < depth <= len(levels):
        raise InputError(f'The labels have no level "{level}". They have {listed(levels) or "no hierarchy"}.')
    if _mostly(_RANK, distinct):
        rank = UNIPROT_RANKS.index(levels[depth - 1])
        return map_labels(labels, lambda label: _at_rank(label, rank))
    separator = _separator(distinct)
    return map_labels(labels, lambda label: separator.join(label.split(separator)[:depth]))
