"""Give the proteins of a library's files their families."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sclassify_gui.formats.entries import Entries
from sclassify_gui.formats.ids import spellings
from sclassify_gui.formats.label_table import LabelTable, read_label_table
from sclassify_gui.formats.sequences import read_entries, repeated_ids
from sclassify_gui.formats.text import source_of
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Library, Proteins, texts

_NO_SCOP_FAMILY = re.compile(r"[a-l]\.\d+\.\d+\.0")
CONFLICT = "\0"  # stands for the label of an id that a table puts in two families


@dataclass(frozen=True, eq=False)
class Contents:
    """A library's files as read, before its families are chosen."""

    entries: list[Entries]
    table: LabelTable | None
    spelt: dict[str, str]


def read_contents(paths: Sequence[Path], labels: Path | None, monitor: Monitor) -> Contents:
    entries = [read_entries(path, monitor) for path in paths]
    if labels is None:
        return Contents(entries, None, {})
    spelt = spellings(id_ for part in entries for id_ in part.proteins.ids)
    return Contents(entries, read_label_table(labels, spelt), spelt)


def _listed(fields: Collection[str]) -> str:
    return ", ".join(f'"{name}"' for name in fields)


def _table_labels(table: LabelTable, spelt: dict[str, str]) -> tuple[dict[str, str], list[Problem]]:
    if table.default is None:
        raise InputError.at(table.path, f"It is not clear which column holds the family: {_listed(table.fields)}.")
    label_of: dict[str, str] = {}
    problems = []
    for spelling, line, label in zip(table.ids, table.lines, table.fields[table.default], strict=True):
        if spelling not in spelt:
            problems.append(Problem(str(table.path), line, spelling, "Row ignored: no sequence has this id."))
        elif label and label_of.setdefault(spelt[spelling], label) != label:
            label_of[spelt[spelling]] = CONFLICT
            cause = f"Listed under more than one family; here under {label}."
            problems.append(Problem(str(table.path), line, spelling, cause))
    return label_of, problems


def _own_labels(entries: Entries) -> np.ndarray:
    if entries.default is None:
        advice = "Use headers like >id family, a label table, or a folder with one file per family."
        raise InputError.at(entries.path, f"{entries.no_default} {advice}", int(entries.proteins.lines[0]))
    return entries.fields[entries.default]()


def _why_not_a_family(label: str) -> str | None:
    if label == CONFLICT:
        return "Skipped: the label table gives it more than one family."
    if _NO_SCOP_FAMILY.fullmatch(label):
        return f"Skipped: {label} is SCOPe's mark for no family."
    return None if label else "Skipped: it has no family label."


def label(contents: Contents) -> Library:
    """Records with no sequence or no family are left out, and listed among the problems."""
    label_of, problems = _table_labels(contents.table, contents.spelt) if contents.table else ({}, [])
    columns = []
    for entries in contents.entries:
        column = texts(label_of.get(id_, "") for id_ in entries.proteins.ids)
        own = contents.table is None or (entries.default and not column.any())
        columns.append(_own_labels(entries) if own else column)
    proteins, labels = Proteins.join([entries.proteins for entries in contents.entries]), np.concatenate(columns)

    causes = {name: cause for name in set(labels) if (cause := _why_not_a_family(name))}
    unlabelled = np.fromiter((name in causes for name in labels), bool) & (proteins.lengths > 0)
    problems += [proteins.problem(index, causes[labels[index]]) for index in np.flatnonzero(unlabelled)]
    kept = np.flatnonzero(~unlabelled & (proteins.lengths > 0))
    if not len(kept):
        raise InputError.at(contents.entries[0].path, "No family labels were found: no protein has one.")
    if len(kept) < len(proteins):
        proteins = proteins.take(kept)
    sources = (*proteins.sources, *([source_of(contents.table.path)] if contents.table else []))
    return Library.of(replace(proteins, problems=(*proteins.problems, *problems), sources=sources), labels[kept])


def _under_two_families(library: Library) -> list[Problem]:
    proteins = library.proteins
    hashes = np.fromiter((hash(proteins.letters(index)) for index in range(len(proteins))), np.int64)
    _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    originals, labels = firsts[copy_of], library.labels
    return [
        proteins.problem(
            index,
            f"Kept in {labels[index]}, but the same sequence is {proteins.ids[originals[index]]} "
            f"in {labels[originals[index]]}.",
        )
        for index in np.flatnonzero(library.family_of != library.family_of[originals])
    ]


def join_libraries(parts: Sequence[Library]) -> Library:
    """Equal family names are one family."""
    library = parts[0] if len(parts) == 1 else Library.empty()
    if len(parts) > 1:
        library = Library.of(
            Proteins.join([part.proteins for part in parts]), np.concatenate([part.labels for part in parts])
        )
    proteins = library.proteins
    repeats = (proteins.problem(index, note) for index, note in repeated_ids(proteins))
    problems = (*proteins.problems, *repeats, *_under_two_families(library))
    return replace(library, proteins=replace(proteins, problems=problems))
