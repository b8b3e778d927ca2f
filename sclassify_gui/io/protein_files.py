"""Read a file, a folder or pasted text of proteins, in whichever form it has."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io import prepared
from sclassify_gui.io.entries import ALIGNMENT_SUFFIXES, FILE_NAME, Entries, Field, NoSequences, name_of_file
from sclassify_gui.io.labels.header_labels import family_field
from sclassify_gui.io.labels.headers import header_fields
from sclassify_gui.io.labels.ids import short_forms
from sclassify_gui.io.labels.label_formats import CD_HIT_START
from sclassify_gui.io.labels.labelling import listed
from sclassify_gui.io.records import TOO_LONG, Records
from sclassify_gui.io.sequences import clustal, flat_files, stockholm
from sclassify_gui.io.sequences.bare import is_bare, read_bare
from sclassify_gui.io.sequences.fasta import first_header, read_fasta
from sclassify_gui.io.sequences.folder import read_folder
from sclassify_gui.io.sequences.other_formats import refusal_of
from sclassify_gui.io.sequences.sequence_table import has_heading_row, read_sequence_table
from sclassify_gui.io.structures.chains import is_structure_file, looks_like_structure
from sclassify_gui.io.table import Row, candidate_tables
from sclassify_gui.io.text import Block, InputFile, peeked, plain_name, read_blocks, source_of, tidy
from sclassify_gui.io.walk import holds_files
from sclassify_gui.io.workbook import is_workbook, read_workbook
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError

_STOCKHOLM = re.compile(rf"(\s*#.*\n)*?\s*{stockholm.START}")
_NOT_SEQUENCES = (
    "No protein sequences were found: this is not FASTA, Stockholm, Clustal, GenBank, EMBL, UniProt text "
    "or a table with a sequence column. "
    "If it is a label table, open it together with its sequences (--labels)."
)
_IS_STRUCTURE = "This is a structure. Place it with `sclassify consensus`, or under View > Structures."
_NAMES_ONLY = (
    'No family labels were found: the headers hold text such as "{}", whose first word is not plainly a family.'
)
START_CHARACTERS = 10_000


def _as_fields(columns: dict[str, list[str]]) -> dict[str, Field]:
    return {name: partial(texts, cells) for name, cells in columns.items()}


def _mmseqs_clusters(path: Path, proteins: Proteins) -> Entries | None:
    """Return the proteins with their clusters if this is MMseqs2's FASTA file of clusters, and otherwise None.

    MMseqs2 starts each cluster with an empty record that has the id of the record after it.
    """
    heads = np.flatnonzero(proteins.lengths == 0)
    ids = proteins.ids
    if not len(heads) or heads[0] != 0 or heads[-1] + 1 == len(ids):
        return None
    if not all(ids[head] in (ids[head + 1], *short_forms(ids[head + 1])) for head in heads):
        return None
    members = np.flatnonzero(proteins.lengths)
    clusters = ids[heads[np.searchsorted(heads, members) - 1]]
    head_lines = set(proteins.lines[heads].tolist())
    problems = tuple(problem for problem in proteins.problems if problem.line not in head_lines)
    proteins = replace(proteins.take(members), problems=problems)
    fields: dict[str, Field] = {"cluster": lambda: clusters, **header_fields(proteins)}
    return Entries(path, "MMseqs2 clusters", proteins, fields, "cluster")


def _from_table(path: Path, candidates: Iterator[Iterator[Row]]) -> Entries:
    records = Records(str(path))
    found = read_sequence_table(candidates, records, path)
    if found is None:
        raise NoSequences.at(path, _NOT_SEQUENCES, 1)
    columns, default = found
    unclear = f"No family labels were found: it is not clear which column holds them, of {listed(columns)}."
    entries = Entries(path, "table", records.finish(), _as_fields(columns), default)
    return replace(entries, no_default=unclear) if columns else entries


def _from_fasta(path: Path, blocks: Iterator[Block], start: int, records: Records) -> Entries:
    read_fasta(blocks, start, records)
    proteins = records.finish()
    if clusters := _mmseqs_clusters(path, proteins):
        return clusters
    default = family_field(proteins, records.aligned) or (FILE_NAME if records.aligned else None)
    entries = Entries(path, "aligned FASTA" if records.aligned else "FASTA", proteins, header_fields(proteins), default)
    example = next(filter(None, proteins.descriptions[:100]), "")
    return replace(entries, no_default=_NAMES_ONLY.format(example[:60])) if example else entries


def read_text(path: Path, blocks: Iterator[Block], monitor: Monitor, pasted: bool = False) -> Entries:
    """Read proteins from text, in the format that its start shows."""
    head, blocks = peeked(_with_progress(blocks, monitor))
    start = head.text[:START_CHARACTERS]
    records = Records(str(path), aligned=plain_name(path).suffix.lower() in ALIGNMENT_SUFFIXES)
    if _STOCKHOLM.match(start):
        records.aligned = True
        fields = _as_fields(stockholm.read_stockholm(blocks, records, path))
        return Entries(path, "Stockholm", records.finish(), fields, stockholm.ID)
    if clustal.START.match(start):
        records.aligned = True
        clustal.read_clustal(blocks, records, path)
        return Entries(path, "Clustal", records.finish(), {}, FILE_NAME)
    if CD_HIT_START.match(head.text):
        raise NoSequences.at(path, _NOT_SEQUENCES, 1)
    if refusal := refusal_of(start):
        raise InputError.at(path, refusal)
    if looks_like_structure(head):
        raise InputError.at(path, _IS_STRUCTURE)
    header_at = first_header(head)
    if flat_files.START.search(start[:header_at]):
        form, columns = flat_files.read_flat_file(blocks, records, path)
        default = flat_files.FAMILY if flat_files.FAMILY in columns else None
        return Entries(path, form, records.finish(), _as_fields(columns), default)
    if header_at is not None:
        header_line = head.text[header_at : head.text.find("\n", header_at)]
        if not has_heading_row(head.text[:header_at], header_line):
            return _from_fasta(path, blocks, header_at, records)
    if is_bare(head, pasted):
        read_bare(list(blocks), records, path)
        return Entries(path, "sequence", records.finish(), {}, None)
    return _from_table(path, (rows for _, rows in candidate_tables(blocks, path)))


def _with_progress(blocks: Iterator[Block], monitor: Monitor) -> Iterator[Block]:
    for block in blocks:
        monitor.report("Reading", block.progress)
        yield block


def read_file(file: InputFile, monitor: Monitor) -> Entries:
    """Read one file of proteins, which may be a member of an archive."""
    path = file.path
    if is_structure_file(path):
        raise InputError.at(path, _IS_STRUCTURE)
    if path.suffix.lower() == prepared.SUFFIX:
        raise InputError.at(path, "This is a prepared library. Give it by itself as the library.")
    if is_workbook(path):
        entries = _from_table(path, iter([iter(read_workbook(file, monitor))]))
    else:
        entries = read_text(path, read_blocks(file), monitor)
    proteins = replace(entries.proteins, sources=() if file.content else (source_of(path),))
    fields = {**entries.fields, FILE_NAME: lambda: texts([name_of_file(path)] * len(proteins))}
    return replace(entries, proteins=proteins, fields=fields)


def _usable(entries: Entries) -> Entries:
    """Return the entries, or refuse them if none has a sequence, unless some were skipped only for their length."""
    proteins = entries.proteins
    if not len(proteins):
        raise InputError.at(entries.path, "It holds no records.")
    if not (proteins.lengths.any() or any(TOO_LONG in note for note in proteins.notes)):
        cause = f"No record has a usable sequence; here, {proteins.notes[0].removeprefix('Skipped: ')}"
        raise InputError.at(proteins.files[0], cause, int(proteins.lines[0]))
    return entries


def read_entries(path: Path, monitor: Monitor) -> Entries:
    """Read a file, a folder or an archive of proteins."""
    return _usable(read_folder(path, read_file, monitor) if holds_files(path) else read_file(InputFile(path), monitor))


def read_pasted(text: str, name: str, monitor: Monitor) -> Proteins:
    """Read proteins from pasted text, which may also be sequences with no headers."""
    if not text.strip():
        raise InputError("There is no text to paste.")
    block = Block(1, tidy("\n".join(text.splitlines())))
    return _usable(read_text(Path(name), iter([block]), monitor, pasted=True)).proteins
