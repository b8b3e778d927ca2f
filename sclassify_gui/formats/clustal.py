"""Clustal alignments, as Clustal, MUSCLE, MAFFT, Kalign and T-Coffee write them."""

import io
import re
from collections.abc import Iterable
from pathlib import Path

from sclassify_gui.formats.records import Records
from sclassify_gui.formats.text import Block, numbered_lines
from sclassify_gui.model.problems import InputError

START = re.compile(r"\s*(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign|Biopython).*(alignment|format|\d\.\d)", re.IGNORECASE)
_ROW = re.compile(r"[^\s*:.]")


def read_clustal(blocks: Iterable[Block], records: Records, path: Path) -> None:
    from Bio import AlignIO

    # Editors trim the lines of * and : marks, and Biopython is strict about their width.
    header, *lines = [(number, line.rstrip()) for number, line in numbered_lines(blocks) if _ROW.search(line)]
    if not lines:  # Biopython would wait for them for ever
        raise InputError.at(path, "This Clustal alignment has no rows.", header[0])
    first_name = lines[0][1].split()[0]
    body = "".join("\n" * (line.split()[0] == first_name) + line + "\n" for _, line in lines)
    try:
        alignment = AlignIO.read(io.StringIO(f"CLUSTAL W\n\n{body}"), "clustal")
    except (ValueError, AssertionError, IndexError) as error:
        reason = " ".join(str(error).split())[:120].rstrip(".") or "its rows do not line up"
        raise InputError.at(path, f"This Clustal alignment is malformed ({reason}).", header[0]) from None
    if len(lines) % len(alignment):
        raise InputError.at(path, "This Clustal alignment is cut short.", lines[-1][0])
    for (number, _), record in zip(lines, alignment, strict=False):
        records.add(record.id, "", str(record.seq), number)
