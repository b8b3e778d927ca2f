"""Which columns of a hit table hold the query, the target, the e-value and the bit score."""

import csv
import re
from pathlib import Path

from sclassify_gui.formats.hit_lines import Layout
from sclassify_gui.formats.text import Block, numbered_lines
from sclassify_gui.model.problems import InputError

MOST_TITLE_LINES = 20
BLAST_COLUMNS = 12

# As BLAST, FASTA, DIAMOND and MMseqs2 name them, without case or punctuation; the fullest id first.
_NAMES = (
    ("queryid", "qseqid", "query", "queryaccver", "qaccver", "queryacc", "qacc"),
    ("subjectid", "sseqid", "target", "targetid", "subject", "subjectaccver", "saccver", "subjectacc", "sacc", "hit"),
    ("evalue", "e", "expect", "eval"),
    ("bitscore", "bits"),
)
_NUMBER = re.compile(r"(?=.*\d)\d*[.,]?\d*(e[+-]?\d+)?", re.IGNORECASE)


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])]


def named_columns(cells: list[str]) -> list[int] | None:
    plain = [re.sub("[^a-z]", "", cell.lower()) for cell in cells]
    columns = [next((plain.index(name) for name in names if name in plain), -1) for names in _NAMES]
    return columns if min(columns[:3]) >= 0 else None


def _usual_columns(cells: list[str]) -> list[int] | None:
    count = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
    return [0, 1, 10, 11] if count >= BLAST_COLUMNS else {4: [0, 1, 2, 3], 3: [0, 1, 2, -1]}.get(count)


def find_layout(head: Block, path: Path) -> tuple[Layout, int]:
    """The layout, and the number of the first line with a hit."""
    named, others = None, []
    for number, line in numbered_lines([head]):
        if line.lstrip(' "').startswith("#"):
            listed = line.lstrip('# "').removeprefix("Fields:")
            named = named_columns(listed.split(",")) or named_columns(listed.split()) or named
            continue
        for separator in "\t;, ":
            cells = split(line, separator)
            if header := named_columns(cells):
                named = header
                break
            columns = named or _usual_columns(cells)
            if columns and max(columns) < len(cells) and _NUMBER.fullmatch(cells[columns[2]]):
                return Layout(ord(separator), *columns), number
        else:
            others += [number] if line.strip('\t;, "') else []
            if len(others) > MOST_TITLE_LINES:
                break
    if not others:
        raise InputError.at(path, "The hit table has no hits.")
    cause = "This is not a hit table. It needs BLAST's 12 columns, or query, target and e-value, or a header row."
    raise InputError.at(path, cause, others[0])
