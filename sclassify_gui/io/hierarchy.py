"""Give a library's structures their family, superfamily and fold."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.labels import is_placeholder
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.labels.family_names import with_one_spelling, without_placeholders
from sclassify_gui.io.labels.ids import SEVERAL_FIT, spellings
from sclassify_gui.io.labels.label_table import ECOD, LabelTable, read_label_table
from sclassify_gui.io.labels.labelling import Labelling, find_field, listed, picked
from sclassify_gui.io.library import CONFLICT, table_labels
from sclassify_gui.io.structure_files import LabelledStructures, join_structures
from sclassify_gui.io.structures.chains import stem_of
from sclassify_gui.io.text import source_of
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem, counted

SEPARATORS = (".", ",", "/", ";", ">", "|", ":")
CATH_FAMILY = "CATH S35 cluster"
_SCOP = re.compile(r"[a-l](\.\d+){1,3}")
_CATH = re.compile(r"[1-6](\.\d+){3,}")
_DOTTED = re.compile(r"(\d+|[a-l])(\.\d+){2,}")
_PATH = re.compile(r"[^/>;|]+([/>;|][^/>;|]+){2,}")
# How many leading parts of a label make the family, the superfamily and the fold.
SCOP_DEPTHS = (4, 3, 2)
CATH_DEPTHS = (5, 4, 3)
ECOD_DEPTHS = (4, 2, 1)  # of X.H.T.F: the F-group, the homology group and the possible-homology group


class NoLabels(InputError):
    """The library's members have no usable labels for a hierarchy, so a label table is needed."""


def _by_depth(labels: np.ndarray, depths: Sequence[int] | None) -> np.ndarray:
    """Cut labels such as a.1.1.2 into a family, a superfamily and a fold. The result has shape (labels, 3).

    `depths` says how many leading parts make each of the three names; None has them detected. A label with too few
    parts has no family, as with a CATH superfamily that lacks its cluster. Nor has a SCOPe label that ends in .0.
    """
    distinct = set(labels) - {"", CONFLICT}
    separator = max(SEPARATORS, key=lambda each: sum(each in label for label in distinct))
    depth_counts = Counter(label.count(separator) + 1 for label in distinct)
    usual_depth = max(depth_counts, key=lambda depth: (depth_counts[depth], depth))
    is_scop = 2 * sum(map(bool, map(_SCOP.fullmatch, distinct))) > len(distinct)
    if depths is None and usual_depth == 1:
        advice = "Use labels such as a.1.1.2 or fold/superfamily/family, or columns with those three names."
        raise InputError(f'The labels, such as "{min(distinct)}", have no hierarchy. {advice}')
    if not depths:
        if is_scop:
            depths = SCOP_DEPTHS
        elif all(map(_CATH.fullmatch, distinct)):
            depths = CATH_DEPTHS
        else:
            depths = (usual_depth, usual_depth - 1, max(usual_depth - 2, 1))
    family_depth, *higher_depths = depths

    def names(label: str) -> list[str]:
        parts = label.split(separator)
        has_family = len(parts) >= family_depth and not (is_scop and parts[family_depth - 1] == "0")
        paths = (parts[:depth] for depth in (family_depth if has_family else 0, *higher_depths))
        return [separator.join(path).strip() if path and not is_placeholder(path[-1].strip()) else "" for path in paths]

    names_of = {label: names(label) for label in set(labels)}
    return np.array([names_of[label] for label in labels], object)


def _by_column(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Combine a column for each level into names of shape (members, 3).

    If any name occurs under two parents, all the names of its level get their parent's name as a prefix.
    """
    names = np.stack(columns, axis=1)
    for level in reversed(range(len(LEVELS) - 1)):
        named = names[:, level] != ""
        name_and_parent = set(map(tuple, names[named, level : level + 2]))
        if len(name_and_parent) > len(set(names[named, level])):
            names[named, level] = names[named, level + 1] + "." + names[named, level]
    has_conflict = (np.stack(columns) == CONFLICT).any(axis=0)
    return np.where(has_conflict[:, None], CONFLICT, names)


def _hierarchy_column(table: LabelTable) -> str:
    """Return the column that holds the hierarchy: the format's usual one, or the only one with such labels."""
    if CATH_FAMILY in table.fields:
        return CATH_FAMILY

    def columns_like(pattern: re.Pattern[str]) -> list[str]:
        cells = {name: set(filter(None, column)) for name, column in table.fields.items()}
        return [name for name, own in cells.items() if 2 * sum(bool(pattern.fullmatch(c)) for c in own) > len(own)]

    dotted = columns_like(_DOTTED)
    if table.default and (table.default in dotted or len(dotted) != 1):
        return table.default
    found = dotted or columns_like(_PATH)
    if len(found) != 1:
        cause = f"It is not clear which column holds the hierarchy, of {listed(found or table.fields)}."
        raise InputError.at(table.path, f"{cause} Choose one (--family-field), or one for each level (--levels).")
    return found[0]


def _structure_spellings(proteins: Proteins, stems: Sequence[str]) -> dict[str, str]:
    """Map each way in which a table may name a file or a chain to that file's stem or that chain's id."""
    spelt: dict[str, str] = {}
    for id_, stem, file, line in zip(proteins.ids, stems, proteins.files, proteins.lines, strict=True):
        if not line:  # a chain of a structure file has no line number
            spelt |= {stem: stem, Path(file).name: stem}
            chain = id_[len(stem) + 1 :]
            spelt |= {stem + mark + chain: id_ for mark in ("", ":", ".") if id_ != stem}
    spelt |= {form: id_ for form, id_ in spellings(proteins.ids).items() if id_ != SEVERAL_FIT or form not in spelt}
    return spelt


def _from_table(
    proteins: Proteins, path: Path, levels: Sequence[str] | None, monitor: Monitor
) -> tuple[list[np.ndarray], Sequence[int] | None, list[Problem]]:
    """Return one column or one for each level, the depths that the table's format implies, and the problems.

    A row may name a whole file, or one chain as 1abc_A, 1abcA or 1abc:A.
    """
    stems = [stem_of(Path(file)) for file in proteins.files]
    spelt = _structure_spellings(proteins, stems)
    table = read_label_table(path, spelt, monitor)
    if levels is None and all(find_field(level, table.fields) for level in LEVELS):
        levels = LEVELS
    columns = []
    problems: list[Problem] = []
    for field in levels or [_hierarchy_column(table)]:
        label_of, column_problems = table_labels(table, spelt, Labelling(field))
        columns.append(
            texts(label_of.get(id_) or label_of.get(stem, "") for id_, stem in zip(proteins.ids, stems, strict=True))
        )
        problems += column_problems
    is_ecod = table.form == ECOD and find_field(field, table.fields) == table.default
    return columns, ECOD_DEPTHS if is_ecod else None, list(dict.fromkeys(problems))


def _parsed_levels(levels: str | None) -> tuple[list[int] | None, list[str] | None]:
    """Parse the --levels option. Return either three depths or three column names, with None for the other."""
    if not levels:
        return None, None
    given = [part.strip() for part in levels.split(",")]
    depths = [int(part) for part in given if part.isdecimal()]
    are_depths = len(depths) == len(given)
    if len(given) != len(LEVELS) or (are_depths and not depths[0] >= depths[1] >= depths[2] > 0):
        raise InputError(
            f'"{levels}" does not give the family, superfamily and fold. Give depths, as 4,3,2, or columns.'
        )
    return (depths, None) if are_depths else (None, given)


def library_in_hierarchy(
    found: LabelledStructures, table: Path | None, levels: str | None, monitor: Monitor, field: str | None = None
) -> Library:
    """Return the structures as a library whose members have a family, a superfamily and a fold.

    The labels come from the table, or else from the files themselves. Records with no sequence, superfamily or fold are
    left out, and listed among the problems.
    """
    structures = found.structures
    proteins = structures.proteins
    depths, fields = _parsed_levels(levels)
    fields = fields or ([field] if field else None)
    if table:
        columns, usual_depths, problems = _from_table(proteins, table, fields, monitor)
    else:
        own_labels, problems = without_placeholders(picked(found.labels, None), proteins.problem)
        columns = [own_labels]
        usual_depths = None
    if not set(columns[-1]) - {"", CONFLICT} or (fields and not table):
        raise NoLabels.at(proteins.files[0], "The library's files give no hierarchy. Give a label table (--labels).")
    level_columns = list(_by_depth(columns[0], depths or usual_depths).T) if len(columns) == 1 else columns
    for level, column in enumerate(level_columns):
        level_columns[level], respelt = with_one_spelling(proteins, column, ids={"", CONFLICT})
        problems += respelt
    names = np.stack(level_columns, axis=1) if len(columns) == 1 else _by_column(level_columns)

    usable = proteins.lengths > 0
    has_structure_id = np.isin(proteins.ids.astype(str), proteins.ids[structures.solved].astype(str))
    redundant = usable & ~structures.solved & has_structure_id
    if redundant.any():
        cause = f"Left out: {counted(int(redundant.sum()), 'sequence')} with the id of a structure, which is used."
        problems.append(proteins.problem(np.argmax(redundant), cause))
    has_levels = (names[:, 1:] != "").all(axis=1) & (names != CONFLICT).all(axis=1)
    cause = "Skipped: it has no label, or more than one, for its superfamily and fold."
    problems += [proteins.problem(index, cause) for index in np.flatnonzero(usable & ~redundant & ~has_levels)]
    kept = np.flatnonzero(usable & ~redundant & has_levels)
    if not len(kept):
        raise NoLabels.at(table or proteins.files[0], "No usable member has a superfamily and a fold.")
    kept = kept[np.argsort(proteins.ids[kept], kind="stable")]  # ties then break alike in any order of files
    sources = (*proteins.sources, *([source_of(table)] if table else []))
    members = structures.take(kept).but(problems=(*proteins.problems, *problems), sources=sources)
    return Library.in_hierarchy(join_structures([members]), names[kept])
