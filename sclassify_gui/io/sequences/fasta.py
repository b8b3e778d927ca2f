"""FASTA, aligned FASTA and A2M/A3M. Read here, not by Biopython, because messages need line numbers."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.names import one_line, one_word
from sclassify_gui.io.records import ANNOTATION_ROW, Records
from sclassify_gui.io.text import OVERRUN, Block
from sclassify_gui.runtime.problems import Problem

_COMMENT_MARKS = (";", "#", "!", "//")
_COMMENT = re.compile(r"^[ \t]*(?:[;#!]|//).*|[ \t][;#].*", re.MULTILINE)
_FIRST_HEADER = re.compile(r"^[^\S\n]*>", re.MULTILINE)
_CONSENSUS_ROW = re.compile(r"(?:\S+_)?consensus", re.IGNORECASE)
_SEQUENCE_LINE = re.compile(r"^[^\S\n]*[^\s>;#!]", re.MULTILINE)
_LAST_CELL = re.compile(r"(?<=[\t,; ])([A-Za-z*.-]+)[\t,; ]*$")
_PLAINLY_A_SEQUENCE = re.compile(r"[A-Z*.-]{20,}|[a-z*.-]{30,}")
LINE_WIDTH = 60
LONGEST_RECORD = 10_000_000


def first_header(head: Block) -> int | None:
    """Return where the first > header stands, if there is one."""
    found = _FIRST_HEADER.search(head.text)
    return found.end() - 1 if found else None


def _next_header(text: str, start: int) -> int:
    """Return where the next header starts, or the length of the text if there is none.

    A > in mid-line counts, except in a comment, since `cat` puts one there after a file with no final newline.
    """
    at = text.find(">", start)
    while at > 0 and text[at - 1] != "\n":
        line_start = max(text.rfind("\n", start, at) + 1, start)
        if not text[line_start:at].lstrip().startswith(_COMMENT_MARKS):
            break
        at = text.find(">", text.find("\n", at) + 1 or len(text))
    return at if at >= 0 else len(text)


def _sequence_on_header(header: str, all_on_headers: bool) -> tuple[str, str]:
    """Split "id<TAB>sequence", as a spreadsheet saves FASTA, into the header and the sequence.

    A short last word is a sequence only if `all_on_headers` says that the whole file is written in this way.
    """
    found = _LAST_CELL.search(header)
    if not (found and (all_on_headers or _PLAINLY_A_SEQUENCE.fullmatch(found[1]))):
        return header, ""
    separator = header[found.start() - 1]
    return header[: found.start()].replace(separator, " "), found[1]


def _has_sequences_on_headers(text: str) -> bool:
    """Tell whether the text has no lines of sequence, and most of its first headers end in one."""
    if _SEQUENCE_LINE.search(text):
        return False
    headers = [line for line in text.split("\n", 200)[:200] if line.lstrip().startswith(">")]
    cells = [found for found in map(_LAST_CELL.search, headers) if found]
    plain = sum(_PLAINLY_A_SEQUENCE.fullmatch(cell[1]) is not None for cell in cells)
    after_tabs = sum(cell[1].isupper() and cell.string[cell.start() - 1] == "\t" for cell in cells)
    return 2 * max(plain, after_tabs) > len(headers)


def _raw_records(text: str, at: int, line: int, blocks: Iterator[Block]) -> Iterator[tuple[int, str, str, bool]]:
    """Yield each record's line, its header, its body, and whether that is whole."""
    while at < len(text):
        body_start = text.find("\n", at) + 1
        end = _next_header(text, body_start)
        if end == len(text) and end - at <= LONGEST_RECORD and (block := next(blocks, None)):
            text = text[at:] + block.text
            at = 0
            continue
        body = text[body_start:end]
        yield line, text[at + 1 : body_start - 1], body, len(body) <= LONGEST_RECORD
        line += body.count("\n") + 1
        while end == len(text) and (block := next(blocks, None)):  # pass over the rest of one that is too long
            text = block.text
            end = _next_header(text, 0)
            line = block.line + text.count("\n", 0, end)
        at = end


def read_fasta(blocks: Iterator[Block], at: int, records: Records) -> None:
    """Add the file's records. `at` is the first header, in the first block."""
    first_line, text, _ = next(blocks)
    for number, content in enumerate(text[:at].split("\n"), first_line):
        if content.strip() and not content.lstrip().startswith(_COMMENT_MARKS):
            records.problems.append(Problem(records.file, number, "", "Ignored: text before the first > header."))
    all_on_headers = _has_sequences_on_headers(text[at:])
    is_hh_suite = text.lstrip().startswith("#A3M#") or ".a3m" in records.file.lower()[-8:]
    header_line = first_line + text.count("\n", 0, at)
    for line, header, body, is_whole in _raw_records(text, at, header_line, blocks):
        if ";" in body or "#" in body or "!" in body or "/" in body:
            body = _COMMENT.sub("", body)
        if not body or body.isspace():
            header, body = _sequence_on_header(header, all_on_headers)
        words = header.split(None, 1)
        id_ = words[0] if words else ""
        description = words[1] if len(words) > 1 else ""
        if header.startswith(OVERRUN):
            cause = "Ignored: a stray copy after the end of an entry."
            records.problems.append(Problem(records.file, line, id_, cause))
        elif ANNOTATION_ROW.fullmatch(id_) or (is_hh_suite and _CONSENSUS_ROW.fullmatch(id_)):
            records.ignore_annotation(id_, line)
        else:
            records.add(id_, description.rstrip(), body, line, is_whole)


def fasta_id(name: str) -> str:
    """Return the name as one word that reads back as a protein's id."""
    word = one_word(name)
    return f"_{word}" if ANNOTATION_ROW.fullmatch(word) else word


def write_fasta(headers: Iterable[str], proteins: Proteins, file: TextIO) -> None:
    """Write the proteins under these headers, which must start with distinct one-word ids."""
    for index, header in enumerate(headers):
        sequence = proteins.sequence(index)
        file.write(f">{' '.join(one_line(header).split())}\n")
        file.writelines(sequence[at : at + LINE_WIDTH] + "\n" for at in range(0, len(sequence), LINE_WIDTH))
