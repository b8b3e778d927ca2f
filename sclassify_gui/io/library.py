"""Give the proteins of a library's files their families."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.labels import spelling_key
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.entries import FILE_NAME, RUN, Entries, NoSequences
from sclassify_gui.io.labels.family_names import with_one_spelling, with_runs_apart, without_placeholders
from sclassify_gui.io.labels.ids import SEVERAL_FIT, repeated_ids, spellings
from sclassify_gui.io.labels.label_table import LabelTable, read_label_table
from sclassify_gui.io.labels.labelling import Labelling, find_field, listed, picked
from sclassify_gui.io.labels.levels import at_level, families_in
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.io.protein_files import read_entries
from sclassify_gui.io.sequences.queries import join_queries
from sclassify_gui.io.sequences.stockholm import DESCRIPTION, ID
from sclassify_gui.io.text import source_of
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem

_NO_SCOP_FAMILY = re.compile(r"[a-l]\.\d+\.\d+\.0")
_DATE = re.compile(r"\d{4}-\d\d-\d\d 00:00:00")
HEADER = "whole header"
AS_DETECTED = Labelling()
CONFLICT = "\x1f"  # stands for the label of an id that a table puts in two families


@dataclass(frozen=True, eq=False)
class LibraryContents:
    """A library's files as read, before its families are chosen."""

    entries: tuple[Entries, ...]
    table: LabelTable | None = None
    spelt: dict[str, str] = field(default_factory=dict)  # the id for each spelling that the table may use

    @property
    def paths(self) -> tuple[Path, ...]:
        """The files and folders that hold the sequences."""
        return tuple(entries.path for entries in self.entries)

    @property
    def fields(self) -> list[str]:
        """The names of the fields that may hold the families: the label table's, or else those of the files."""
        if self.table:
            return list(self.table.fields)
        return [*dict.fromkeys(name for entries in self.entries for name in entries.fields), HEADER]

    @property
    def default(self) -> str | None:
        """The field that the label table, or else the first file, suggests for the families."""
        return (self.table or self.entries[0]).default

    def with_table(self, path: Path | None, monitor: Monitor) -> "LibraryContents":
        """Return the same sequences with this label table, or with none."""
        if path is None:
            return LibraryContents(self.entries)
        spelt = spellings(id_ for entries in self.entries for id_ in entries.proteins.ids)
        return LibraryContents(self.entries, read_label_table(path, spelt, monitor), spelt)


def read_contents(paths: Sequence[Path], labels: Path | None, monitor: Monitor) -> LibraryContents:
    """Read a library's sequence files, and its label table if it has one."""
    return LibraryContents(tuple(read_entries(path, monitor) for path in paths)).with_table(labels, monitor)


def read_mixed(paths: Sequence[Path], monitor: Monitor) -> LibraryContents:
    """Read several files, of which one that holds no sequences is taken for the others' label table."""
    entries = []
    tables: list[Path] = []
    for path in paths:
        try:
            entries.append(read_entries(path, monitor))
        except NoSequences:
            if tables or len(paths) == 1:
                raise
            tables.append(path)
    return LibraryContents(tuple(entries)).with_table(tables[0] if tables else None, monitor)


def _required_field(wanted: str, fields: Collection[str], path: Path) -> str:
    if (found := find_field(wanted, fields)) is None:
        raise InputError.at(path, f'It has no field "{wanted}". It has {listed(fields)}.')
    return found


def _is_same_family(one: str, other: str) -> bool:
    return one == other or spelling_key(one) == spelling_key(other)


def table_labels(table: LabelTable, spelt: dict[str, str], how: Labelling) -> tuple[dict[str, str], list[Problem]]:
    """Return the label that the table gives each id, and the problems.

    A placeholder such as NA gives no label, and an id that is listed under two families gets CONFLICT.
    """
    name = _required_field(how.field, table.fields, table.path) if how.field else table.default
    if name is None:
        cause = (
            f"It is not clear which column holds the family, of {listed(table.fields)}. Choose one (--family-field)."
        )
        raise InputError.at(table.path, cause)
    label_of: dict[str, str] = {}
    labels, problems = without_placeholders(picked(texts(table.fields[name]), how.pattern), table.problem)
    for row, (spelling, label) in enumerate(zip(table.ids, labels, strict=True)):
        if spelling not in spelt:
            problems.append(table.problem(row, "A label with no sequence: no record has this id."))
        elif spelt[spelling] == SEVERAL_FIT:
            problems.append(table.problem(row, "Ignored: several records fit this id."))
        elif label and not _is_same_family(label_of.setdefault(spelt[spelling], label), label):
            label_of[spelt[spelling]] = CONFLICT
            problems.append(table.problem(row, f"Listed under two families; here under {label}."))
    return label_of, problems


def _own_labels(entries: Entries, how: Labelling) -> tuple[np.ndarray, list[Problem]]:
    """Return the labels that a file gives its own records, and the problems."""
    proteins = entries.proteins
    fields = {**entries.fields, HEADER: lambda: proteins.ids + " " + proteins.descriptions}
    if how.field:
        name = _required_field(how.field, fields, entries.path)
    elif how.pattern and entries.form != "table":
        name = HEADER
    elif entries.default:
        name = entries.default
    elif not proteins.lengths.any():
        name = HEADER
    else:
        advice = "Use headers like >id family, a label table, or a folder with one file per family."
        raise InputError.at(
            entries.path, f"{entries.no_default} {advice} Or choose the field (--family-field).", int(proteins.lines[0])
        )
    # As the name of a file or an alignment, NA is no placeholder: it is influenza's neuraminidase.
    meant = ["NA"] if name in (FILE_NAME, ID) else []
    return without_placeholders(picked(fields[name](), how.pattern), proteins.problem, meant)


def labels_of(contents: LibraryContents, how: Labelling) -> tuple[np.ndarray, list[Problem]]:
    """Return each record's label before any level is applied, or an empty one where it has none, and the problems."""
    label_of, problems = table_labels(contents.table, contents.spelt, how) if contents.table else ({}, [])
    columns = []
    for entries in contents.entries:
        column = texts(label_of.get(id_, "") for id_ in entries.proteins.ids) if contents.table else None
        # A table may be meant for only some of the files.
        if column is None or (entries.default and not column.any()):
            column, found = _own_labels(entries, AS_DETECTED if contents.table else how)
            problems += found
        columns.append(column)
    return np.concatenate(columns), problems


def _origins(contents: LibraryContents) -> np.ndarray:
    """Return where each record's label comes from: the label table, the run that exported it, or else its file."""
    origins = []
    for entries in contents.entries:
        files = entries.proteins.files
        if contents.table:
            origins.append(np.full(len(files), "", object))
        elif RUN in entries.fields:
            runs = entries.fields[RUN]()
            origins.append(np.where(runs == "", files, runs))
        else:
            origins.append(files)
    return np.concatenate(origins)


def _why_not_a_family(label: str) -> str | None:
    """Return the note for a record whose label cannot be a family, or None if the label can."""
    if label == CONFLICT:
        return "Skipped: the label table gives it more than one family."
    if _NO_SCOP_FAMILY.fullmatch(label):
        return f"Skipped: {label} is SCOPe's mark for no family."
    if _DATE.fullmatch(label):
        return f"Skipped: the spreadsheet has turned its family into a date, {label[:10]}."
    if len(families_in(label)) > 1:
        return f"Skipped: its label names more than one family: {label}."
    return None if label else "Skipped: a sequence with no family label."


def _descriptions(contents: LibraryContents, how: Labelling, labels: np.ndarray, kept: np.ndarray) -> dict[str, str]:
    """Return what Stockholm files say of their families, if the families are indeed their alignments."""
    is_by_alignment = not (contents.table or how.level or how.pattern)
    if not (is_by_alignment and all(entries.form == "Stockholm" for entries in contents.entries)):
        return {}
    described = np.concatenate([entries.fields[DESCRIPTION]() for entries in contents.entries])
    return dict(zip(labels.tolist(), described[kept].tolist(), strict=True))


def label(contents: LibraryContents, how: Labelling = AS_DETECTED) -> Library:
    """Return the library, with its families chosen as `how` says.

    Records with no sequence or no family are left out, and listed among the problems.
    """
    labels, problems = labels_of(contents, how)
    labels = at_level(labels, how.level)
    proteins = Proteins.join([entries.proteins for entries in contents.entries])
    causes = {name: cause for name in set(labels) if (cause := _why_not_a_family(name))}
    unlabelled = np.fromiter((name in causes for name in labels), bool) & (proteins.lengths > 0)
    problems += [proteins.problem(index, causes[labels[index]]) for index in np.flatnonzero(unlabelled)]
    kept = np.flatnonzero(~unlabelled & (proteins.lengths > 0))
    if not len(kept):
        raise InputError.at(contents.entries[0].path, "No family labels were found: no protein has one.")
    if len(kept) < len(proteins):
        proteins = proteins.take(kept)
    labels, respelt = with_one_spelling(proteins, labels[kept], ids=contents.spelt or set(proteins.ids))
    labels, renamed = with_runs_apart(proteins, labels, _origins(contents)[kept])
    problems += [*respelt, *renamed]
    sources = (*proteins.sources, *([source_of(contents.table.path)] if contents.table else []))
    used_field = how.field or (HEADER if how.pattern and not contents.table else contents.default)
    families_from = str(replace(how, field=used_field))
    sources = tuple(source._replace(families_from=families_from) for source in sources)
    proteins = replace(proteins, problems=(*proteins.problems, *problems), sources=sources)
    return Library.of(proteins, labels, _descriptions(contents, how, labels, kept))


def label_if_possible(contents: LibraryContents) -> Library:
    """Return the proteins as a library, which has families only if the files clearly give one to every protein."""
    proteins = join_queries([entries.proteins for entries in contents.entries])
    library = Library.unlabelled(proteins)
    if all(entries.default for entries in contents.entries):
        labels = labels_of(contents, AS_DETECTED)[0][proteins.lengths > 0]
        return Library.of(library.proteins, labels) if labels.all() else library
    return library


def _under_two_families(library: Library) -> list[Problem]:
    """Return a problem for each member whose sequence occurs earlier in another family."""
    proteins = library.proteins
    hashes = np.fromiter((hash(proteins.letters(index)) for index in range(len(proteins))), np.int64)
    _, firsts, copy_of = np.unique(hashes, return_index=True, return_inverse=True)
    originals = firsts[copy_of]
    labels = library.labels
    return [
        proteins.problem(
            index,
            f"Kept in {labels[index]}, but the same sequence is {proteins.ids[originals[index]]} "
            f"in {labels[originals[index]]}.",
        )
        for index in np.flatnonzero(library.family_of != library.family_of[originals])
    ]


def join_libraries(parts: Sequence[Library]) -> Library:
    """Join libraries whose families have been named together. Equal names are one family."""
    library = parts[0] if len(parts) == 1 else Library.empty()
    if len(parts) > 1:
        labels = np.concatenate([part.labels for part in parts])
        descriptions = {name: text for part in reversed(parts) for name, text in part.description_of.items()}
        library = Library.of(Proteins.join([part.proteins for part in parts]), labels, descriptions)
        if any(part.is_excerpt or isinstance(part, PreparedLibrary) for part in parts):
            library = replace(library, joined_from=tuple(parts))
    if library.is_excerpt or isinstance(library, PreparedLibrary):  # these were checked when they were first read
        return library
    proteins = library.proteins
    repeats = (proteins.problem(index, note) for index, note in repeated_ids(proteins))
    problems = tuple(dict.fromkeys((*proteins.problems, *repeats, *_under_two_families(library))))
    return replace(library, proteins=replace(proteins, problems=problems))
