"""FASTA, aligned FASTA and A2M/A3M. Read here, not by Biopython, because messages need line numbers."""

import re

from sclassify_gui.formats.records import Records
from sclassify_gui.formats.text import numbered_lines
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import Problem

_COMMENT_MARKS = (";", "#", "!", "//")
_COMMENT = re.compile(r"^[ \t]*(?:[;#!]|//).*|[ \t][;#].*", re.MULTILINE)
_FIRST_HEADER = re.compile(r"^[^\S\n]*>", re.MULTILINE)
HEAD_CHARACTERS = 1 << 20


def first_header(text: str) -> int | None:
    found = _FIRST_HEADER.search(text, 0, HEAD_CHARACTERS)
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


def read_fasta(text: str, at: int, records: Records, monitor: Monitor) -> None:
    """`at` is the first header."""
    for line, content in numbered_lines(text[:at]):
        if content.strip() and not content.lstrip().startswith(_COMMENT_MARKS):
            records.problems.append(Problem(records.file, line, "", "Ignored: text before the first > header."))
    line = text.count("\n", 0, at) + 1
    while at < len(text):
        body_start = text.find("\n", at) + 1 or len(text)
        end = _next_header(text, body_start)
        id_, description, *_ = *text[at + 1 : body_start].split(None, 1), "", ""
        body = text[body_start:end]
        lines = body.count("\n") + 1
        if ";" in body or "#" in body or "!" in body or "/" in body:
            body = _COMMENT.sub("", body)
        records.add(id_, description.rstrip(), body, line)
        at, line = end, line + lines
        if len(records) % 4096 == 0:
            monitor.report("Reading", at / len(text))
