"""FASTA, aligned FASTA and A2M/A3M. Read here, not by Biopython, because messages need line numbers."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from sclassify_gui.formats.records import Records
from sclassify_gui.formats.text import OVERRUN, Block
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Proteins

_COMMENT_MARKS = (";", "#", "!", "//")
_COMMENT = re.compile(r"^[ \t]*(?:[;#!]|//).*|[ \t][;#].*", re.MULTILINE)
_FIRST_HEADER = re.compile(r"^[^\S\n]*>", re.MULTILINE)
LINE_WIDTH = 60
LONGEST_RECORD = 10_000_000


def first_header(head: Block) -> int | None:
    found = _FIRST_HEADER.search(head.text)
    return found.end() - 1 if found else None


def _next_header(text: str, start: int) -> int:
    """A > in mid-line counts, since `cat` puts one there after a file with no final newline."""
    at = text.find(">", start)
    while at > 0 and text[at - 1] != "\n":
        line_start = max(text.rfind("\n", start, at) + 1, start)
        if not text[line_start:at].lstrip().startswith(_COMMENT_MARKS):
            break
        at = text.find(">", text.find("\n", at) + 1 or len(text))
    return at if at >= 0 else len(text)


def _add(text: str, at: int, body_start: int, end: int, line: int, records: Records) -> int:
    """Returns the line of the next record."""
    id_, description, *_ = *text[at + 1 : body_start].split(None, 1), "", ""
    body = text[body_start:end]
    next_line = line + body.count("\n") + 1
    if ";" in body or "#" in body or "!" in body or "/" in body:
        body = _COMMENT.sub("", body)
    if text.startswith(OVERRUN, at + 1):
        records.problems.append(Problem(records.file, line, id_, "Ignored: a stray copy after the end of an entry."))
    else:
        records.add(id_, description.rstrip(), body, line)
    return next_line


def read_fasta(blocks: Iterator[Block], at: int, records: Records) -> None:
    """`at` is the first header, in the first block."""
    line, text, _ = next(blocks)
    for number, content in enumerate(text[:at].split("\n"), line):
        if content.strip() and not content.lstrip().startswith(_COMMENT_MARKS):
            records.problems.append(Problem(records.file, number, "", "Ignored: text before the first > header."))
    line += text.count("\n", 0, at)
    while True:
        body_start = text.find("\n", at) + 1
        end = _next_header(text, body_start)
        if end < len(text):
            at, line = end, _add(text, at, body_start, end, line, records)
        elif end - at > LONGEST_RECORD:
            _add(text, at, body_start, end, line, records)  # names the limit on residues, if that is the cause
            raise InputError.at(records.file, f"A record has over {LONGEST_RECORD:,} characters, the limit.", line)
        elif block := next(blocks, None):
            text, at = text[at:] + block.text, 0
        else:
            _add(text, at, body_start, end, line, records)
            return


def write_fasta(headers: Iterable[str], proteins: Proteins, file: TextIO) -> None:
    for index, header in enumerate(headers):
        sequence = proteins.sequence(index)
        file.write(f">{' '.join(header.split())}\n")
        file.writelines(sequence[at : at + LINE_WIDTH] + "\n" for at in range(0, len(sequence), LINE_WIDTH))
