"""Stockholm, with one alignment or thousands. Easel, the format's own parser, reads each."""

import io
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from sclassify_gui.io.entries import RUN, name_of_file
from sclassify_gui.io.names import distinct, one_line
from sclassify_gui.io.records import ANNOTATION_ROW, Records
from sclassify_gui.io.sequences.fasta import fasta_id
from sclassify_gui.io.text import Block, numbered_lines
from sclassify_gui.runtime.problems import InputError

START = "# STOCKHOLM"
ID = "ID"
ACCESSION = "AC"
DESCRIPTION = "DE"
_RUN_COMMENT = "#=GF CC run="
_UNUSED_MARKUP = ("#=GR", "#=GC")

Lines = list[tuple[int, str]]


def _alignments(blocks: Iterable[Block], path: Path) -> Iterator[Lines]:
    """Yield the numbered lines of each alignment, without the #=GR and #=GC lines."""
    lines: Lines = []
    for number, raw in numbered_lines(blocks):
        line = raw.strip()
        if line.startswith(START) and lines:
            break
        if line.startswith(START) or (lines and not line.startswith(_UNUSED_MARKUP)):
            lines.append((number, line))
        elif line and not line.startswith("#"):
            raise InputError.at(path, f"This text is outside any alignment; one starts with {START} 1.0.", number)
        if line == "//":
            yield lines
            lines = []
    if lines:
        raise InputError.at(path, "This Stockholm alignment is cut short: no // ends it.", lines[0][0])


def read_stockholm(blocks: Iterable[Block], records: Records, path: Path) -> dict[str, list[str]]:
    """Add a record for each row of each alignment.

    Return the fields ID, AC and DE, and the run if the file is an export. A record has the values of its alignment.
    """
    from pyhmmer.easel import MSAFile

    fields: dict[str, list[str]] = {ID: [], ACCESSION: [], DESCRIPTION: [], RUN: []}
    for count, lines in enumerate(_alignments(blocks, path)):
        text = "".join(f"{line}\n" for _, line in lines)
        try:
            with MSAFile(io.BytesIO(text.encode()), format="stockholm") as file:
                alignment = file.read()
        except (ValueError, EOFError) as error:
            reason = str(error).removeprefix("Could not parse file: ").rstrip(".")
            raise InputError.at(path, f"This Stockholm alignment is malformed ({reason}).", lines[0][0]) from None
        assert alignment is not None
        first_line = {line.split(None, 1)[0]: number for number, line in reversed(lines) if line}
        for name, row in zip(alignment.names, alignment.alignment, strict=True):
            line = first_line.get(name, lines[0][0])
            if ANNOTATION_ROW.fullmatch(name):
                records.ignore_annotation(name, line)
            else:
                records.add(name, "", str(row), line)
        accession = alignment.accession or ""
        accession = accession.partition(".")[0] if accession.startswith("PF") else accession
        name = alignment.name or accession or name_of_file(path) + (f"_{count + 1}" if count else "")
        run = next((line.removeprefix(_RUN_COMMENT) for _, line in lines if line.startswith(_RUN_COMMENT)), "")
        for field, value in zip(fields.values(), (name, accession, alignment.description or "", run), strict=True):
            field += [value] * (len(records) - len(field))
    if not any(fields[RUN]):
        del fields[RUN]
    return fields


def _row_name(id_: str) -> str:
    name = fasta_id(id_)
    return f"_{name}" if name.startswith(("#", "//")) else name  # or it would be markup


def write_stockholm(
    name: str, description: str, run: str, ids: Iterable[str], rows: list[str], marks: Iterable[str], file: TextIO
) -> None:
    """Write one alignment. `name` is one word, and `marks` holds each row's edit, if it has one."""
    names = distinct(ids, _row_name)
    file.write(f"{START} 1.0\n#=GF ID {name}\n#=GF DE {one_line(description)}\n")
    file.write(f"{_RUN_COMMENT}{run}\n#=GF SQ {len(rows)}\n")
    marks = list(marks)
    if any(marks):
        file.writelines(f"#=GS {id_} DE edited={mark or 'no'}\n" for id_, mark in zip(names, marks, strict=True))
    width = max(map(len, names))
    file.writelines(f"{id_:<{width}} {row}\n" for id_, row in zip(names, rows, strict=True))
    file.write("//\n")
