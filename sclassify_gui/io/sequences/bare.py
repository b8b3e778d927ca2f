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
NARROWEST_WRAP = 40
SHORTEST_IN_A_FILE = 20


def is_bare(head: Block, pasted: bool) -> bool:
    """A file must be in capitals, or any note in plain words would pass for a protein."""
    text = head.text.upper() if pasted else head.text
    enough = pasted or sum(map(str.isalpha, text[:1000])) >= SHORTEST_IN_A_FILE
    return enough and bool(_ONLY_SEQUENCE.fullmatch(text)) and not _ID_AND_SEQUENCE.search(text)


def read_bare(blocks: list[Block], records: Records, path: Path) -> None:
    """Blank lines part the sequences."""
    lines = [(number, line) for number, line in numbered_lines(blocks) if line.strip() not in _FLAT_FILE_MARKS]
    # UniProt's pages put a ruler of numbers above each line, and a blank line below.
    ruled = any(line.strip() and not _NO_RESIDUE.sub("", line) for _, line in lines)
    for filled, group in groupby(lines, lambda item: ruled or bool(item[1].strip())):
        rows = [(number, letters) for number, line in group if (letters := _NO_RESIDUE.sub("", line))]
        if not (filled and rows):
            continue
        *full, last = (len(letters) for _, letters in rows)
        wrapped = len(set(full)) == 1 and last <= full[0] + 1 and full[0] >= NARROWEST_WRAP
        if full and not (wrapped and (len(full) > 1 or full[0] % 10 == 0)):
            cause = "Is this one sequence, or one on each line? Put a line like >name above each sequence."
            raise InputError.at(path, cause, rows[0][0])
        records.add(f"sequence_{len(records) + 1}", "", "".join(letters for _, letters in rows), rows[0][0])
