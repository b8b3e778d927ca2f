"""Sequences with no header, as people paste them."""

import re
from itertools import groupby
from pathlib import Path

from sclassify_gui.io.records import Records
from sclassify_gui.io.text import Block, numbered_lines
from sclassify_gui.runtime.problems import InputError

_ONLY_SEQUENCE = re.compile(r"[A-Z\d\s*./-]+")
_ID_AND_SEQUENCE = re.compile(r"^ *\w*[A-Z][\w.]*(\t| +(?=[A-Z]{20}))", re.MULTILINE)
_NO_RESIDUE = re.compile(r"[\s\d]")
_FLAT_FILE_MARKS = ("ORIGIN", "//")
NARROWEST_WRAP = 40  # lines shorter than this are not taken for parts of one sequence
SHORTEST_IN_A_FILE = 20  # letters


def is_bare(head: Block, pasted: bool) -> bool:
    """Tell whether the text holds nothing but sequences.

    A file must be in capitals, or any note in plain words would pass for a protein. Pasted text need not be.
    """
    text = head.text.upper() if pasted else head.text
    enough = pasted or sum(map(str.isalpha, text[:1000])) >= SHORTEST_IN_A_FILE
    return enough and bool(_ONLY_SEQUENCE.fullmatch(text)) and not _ID_AND_SEQUENCE.search(text)


def read_bare(blocks: list[Block], records: Records, path: Path) -> None:
    """Add a record for each sequence. Blank lines separate them, unless the text has rulers of numbers."""
    lines = [(number, line) for number, line in numbered_lines(blocks) if line.strip() not in _FLAT_FILE_MARKS]
    # UniProt's pages put a ruler of numbers above each line, and a blank line below.
    has_rulers = any(line.strip() and not _NO_RESIDUE.sub("", line) for _, line in lines)
    for filled, group in groupby(lines, lambda item: has_rulers or bool(item[1].strip())):
        rows = [(number, letters) for number, line in group if (letters := _NO_RESIDUE.sub("", line))]
        if not (filled and rows):
            continue
        *widths, last_width = (len(letters) for _, letters in rows)
        is_wrapped = len(set(widths)) == 1 and last_width <= widths[0] + 1 and widths[0] >= NARROWEST_WRAP
        if widths and not (is_wrapped and (len(widths) > 1 or widths[0] % 10 == 0)):
            cause = "Is this one sequence, or one on each line? Put a line like >name above each sequence."
            raise InputError.at(path, cause, rows[0][0])
        records.add(f"sequence_{len(records) + 1}", "", "".join(letters for _, letters in rows), rows[0][0])
