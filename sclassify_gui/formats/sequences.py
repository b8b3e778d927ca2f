"""Read a file, a folder or pasted text of proteins, in whichever form it has."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sclassify_gui.formats import clustal, stockholm
from sclassify_gui.formats.bare import is_bare, read_bare
from sclassify_gui.formats.chains import is_structure_file
from sclassify_gui.formats.entries import ALIGNMENT_SUFFIXES, FILE_NAME, Entries, Field, NoSequences, name_of_file
from sclassify_gui.formats.fasta import first_header, read_fasta
from sclassify_gui.formats.folder import read_folder
from sclassify_gui.formats.headers import family_field, header_fields
from sclassify_gui.formats.ids import short_forms
from sclassify_gui.formats.label_formats import CD_HIT_START
from sclassify_gui.formats.labelling import listed
from sclassify_gui.formats.records import Records
from sclassify_gui.formats.sequence_table import read_sequence_table
from sclassify_gui.formats.table import Row, readings
from sclassify_gui.formats.text import Block, peeked, plain_name, read_blocks, reading, source_of, tidy
from sclassify_gui.formats.workbook import is_workbook, read_workbook
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Proteins, texts

_STOCKHOLM = re.compile(rf"(\s*#.*\n)*?\s*{stockholm.START}")
_NOT_SEQUENCES = (
    "No protein sequences were found: this is not FASTA, Stockholm, Clustal or a table with a sequence column. "
    "If it is a label table, open it together with its sequences (--labels)."
)


def _fixed(columns: dict[str, list[str]]) -> dict[str, Field]:
    return {name: partial(texts, cells) for name, cells in columns.items()}


def _mmseqs_clusters(path: Path, proteins: Proteins) -> Entries | None:
    """MMseqs2 heads each cluster with an empty record that names the next one."""
    heads, ids = np.flatnonzero(proteins.lengths == 0), proteins.ids
    if not len(heads) or heads[0] or heads[-1] + 1 == len(ids):
        return None
    if not all(ids[head] in (ids[head + 1], *short_forms(ids[head + 1])) for head in heads):
        return None
    members, head_lines = np.flatnonzero(proteins.lengths), set(proteins.lines[heads].tolist())
    clusters = ids[heads[np.searchsorted(heads, members) - 1]]
    proteins = replace(proteins.take(members), problems=tuple(p for p in proteins.problems if p.line not in head_lines))
    return Entries(
        path, "MMseqs2 clusters", proteins, {"cluster": lambda: clusters, **header_fields(proteins)}, "cluster"
    )


def _from_table(path: Path, choices: Iterator[Iterator[Row]]) -> Entries:
    records = Records(str(path))
    found = read_sequence_table(choices, records, path)
    if found is None:
        raise NoSequences.at(path, _NOT_SEQUENCES, 1)
    columns, default = found
    unclear = f"No family labels were found: it is not clear which column holds them, of {listed(columns)}."
    entries = Entries(path, "table", records.finish(), _fixed(columns), default)
    return replace(entries, no_default=unclear) if columns else entries


def _from_text(path: Path, blocks: Iterator[Block], monitor: Monitor, pasted: bool = False) -> Entries:
    head, blocks = peeked(_watched(blocks, monitor))
    records = Records(str(path), aligned=plain_name(path).suffix.lower() in ALIGNMENT_SUFFIXES)
    if _STOCKHOLM.match(head.text[:10_000]):
        records.aligned = True
        fields = _fixed(stockholm.read_stockholm(blocks, records, path))
        return Entries(path, "Stockholm", records.finish(), fields, stockholm.ID)
    if clustal.START.match(head.text[:10_000]):
        records.aligned = True
        clustal.read_clustal(blocks, records, path)
        return Entries(path, "Clustal", records.finish(), {}, FILE_NAME)
    if CD_HIT_START.match(head.text):
        raise NoSequences.at(path, _NOT_SEQUENCES, 1)
    if (start := first_header(head)) is not None:
        read_fasta(blocks, start, records)
        proteins = records.finish()
        default = family_field(proteins) or (FILE_NAME if records.aligned else None)
        form = "aligned FASTA" if records.aligned else "FASTA"
        return _mmseqs_clusters(path, proteins) or Entries(path, form, proteins, header_fields(proteins), default)
    if is_bare(head, pasted):
        read_bare(list(blocks), records, path)
        return Entries(path, "sequence", records.finish(), {}, None)
    return _from_table(path, (rows for _, rows in readings(blocks, path)))


def _watched(blocks: Iterator[Block], monitor: Monitor) -> Iterator[Block]:
    for block in blocks:
        monitor.report("Reading", block.progress)
        yield block


def _read_file(path: Path, monitor: Monitor) -> Entries:
    if is_structure_file(path):
        raise InputError.at(
            path, "This is a structure. Place it with `sclassify consensus`, or under View > Structures."
        )
    if is_workbook(path):
        entries = _from_table(path, iter([iter(read_workbook(path, monitor))]))
    else:
        entries = _from_text(path, read_blocks(path), monitor)
    proteins = replace(entries.proteins, sources=(source_of(path),))
    fields = {**entries.fields, FILE_NAME: lambda: texts([name_of_file(path)] * len(proteins))}
    return replace(entries, proteins=proteins, fields=fields)


def _usable(entries: Entries) -> Entries:
    proteins = entries.proteins
    if not len(proteins):
        raise InputError.at(entries.path, "It holds no records.")
    if not proteins.lengths.any():
        cause = f"No record has a usable sequence; here, {proteins.notes[0].removeprefix('Skipped: ')}"
        raise InputError.at(proteins.files[0], cause, int(proteins.lines[0]))
    return entries


def read_entries(path: Path, monitor: Monitor) -> Entries:
    with reading(path):
        is_folder = path.is_dir()
    return _usable(read_folder(path, _read_file, monitor) if is_folder else _read_file(path, monitor))


def read_pasted(text: str, name: str, monitor: Monitor) -> Proteins:
    if not text.strip():
        raise InputError("There is no text to paste.")
    block = Block(1, tidy("\n".join(text.splitlines())))
    return _usable(_from_text(Path(name), iter([block]), monitor, pasted=True)).proteins
