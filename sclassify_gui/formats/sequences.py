"""Read a file or a folder of proteins, in whichever form it has."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sclassify_gui.formats.entries import ALIGNMENT_SUFFIXES, FILE_NAME, SEQUENCE_SUFFIXES, Entries, name_of_file
from sclassify_gui.formats.fasta import first_header, read_fasta
from sclassify_gui.formats.headers import family_field, header_fields
from sclassify_gui.formats.records import Records
from sclassify_gui.formats.text import peeked, plain_name, read_blocks, source_of
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem, place
from sclassify_gui.model.proteins import Proteins, texts


def _read_file(path: Path, monitor: Monitor) -> Entries:
    head, blocks = peeked(read_blocks(path))
    if (start := first_header(head)) is None:
        raise InputError.at(path, "This is not FASTA: no line starts with >.", 1)
    records = Records(str(path), aligned=plain_name(path).suffix.lower() in ALIGNMENT_SUFFIXES)
    read_fasta(blocks, start, records, monitor)
    proteins = replace(records.finish(), sources=(source_of(path),))
    default = family_field(proteins) or (FILE_NAME if records.aligned else None)
    fields = {**header_fields(proteins), FILE_NAME: lambda: texts([name_of_file(path)] * len(proteins))}
    return Entries(path, "aligned FASTA" if records.aligned else "FASTA", proteins, fields, default)


def _read_folder(folder: Path, monitor: Monitor) -> Entries:
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError.at(folder, f"It cannot be read ({error.strerror}).") from None
    parts, ignored = [], []
    for done, path in enumerate(paths):
        monitor.report("Reading", done / len(paths))
        try:
            parts.append(_read_file(path, monitor.quiet()))
        except InputError as error:
            # A stray README is passed over, but a damaged family must not just go missing.
            if plain_name(path).suffix.lower() in SEQUENCE_SUFFIXES and path.is_file() and path.stat().st_size:
                raise
            ignored.append(Problem(str(path), 0, "", f"File ignored. {error.cause}"))
    if not parts:
        raise InputError.at(folder, "The folder holds no sequence files.")

    proteins = Proteins.join([part.proteins for part in parts])
    proteins = replace(proteins, problems=(*ignored, *proteins.problems))
    if len(parts) == 1 and parts[0].default:
        return replace(parts[0], proteins=proteins)
    fields = {
        FILE_NAME: lambda: np.concatenate([part.fields[FILE_NAME]() for part in parts]),
        **header_fields(proteins),
    }
    return Entries(folder, "folder", proteins, fields, FILE_NAME)


def read_entries(path: Path, monitor: Monitor) -> Entries:
    entries = _read_folder(path, monitor) if path.is_dir() else _read_file(path, monitor)
    if not entries.proteins.lengths.any():
        cause = entries.proteins.notes[0].removeprefix("Skipped: ") if len(entries.proteins) else "it has no records."
        line = int(entries.proteins.lines[0]) if len(entries.proteins) else 0
        raise InputError.at(path, f"No record has a usable sequence; here, {cause}", line)
    return entries


def repeated_ids(proteins: Proteins) -> list[tuple[int, str]]:
    """(record, note) for each use of an id after its first."""
    if proteins.names is proteins.ids:
        return []
    first = {id_: index for index, id_ in reversed(list(enumerate(proteins.ids)))}
    notes = []
    for index in np.flatnonzero(proteins.names != proteins.ids).tolist():
        original = first[proteins.ids[index]]
        where = place(Path(proteins.files[original]).name, proteins.lines[original])
        notes.append((index, f"Duplicate id, first used in {where}. Kept, as {proteins.names[index]}."))
    return notes


def join_queries(parts: Sequence[Proteins]) -> Proteins:
    queries = Proteins.join(parts)
    notes, problems = queries.notes.copy(), list(queries.problems)
    for index, note in repeated_ids(queries):
        notes[index] = f"{notes[index]} {note}".lstrip()
        problems.append(queries.problem(index, note))
    return replace(queries, notes=notes, problems=tuple(problems))
