"""Which columns of a hit table hold the query, the target, the e-value and the bit score."""

import csv
import re
from pathlib import Path

from sclassify_gui.io.hits.lines import Layout
from sclassify_gui.io.text import Block, numbered_lines
from sclassify_gui.runtime.problems import InputError

MAX_TITLE_LINES = 20
BLAST_COLUMNS = 12

# The headings that BLAST, FASTA, DIAMOND and MMseqs2 give the four columns, without case or punctuation.
# Where a table has several, the earliest here is used, so the fullest form of an id comes first.
_NAMES = (
    ("queryid", "qseqid", "query", "queryaccver", "qaccver", "queryacc", "qacc"),
    ("subjectid", "sseqid", "target", "targetid", "subject", "subjectaccver", "saccver", "subjectacc", "sacc", "hit"),
    ("evalue", "e", "expect", "eval", "expectedvalue"),
    ("bitscore", "bits"),
)
_LENGTH_NAMES = ("query length", "subject length")
# HMMER puts the target first. These are the whole sequence's e-value and score, in --tblout and in --domtblout.
_HMMER_ROWS = {
    re.compile(r"\S+ +\S+ +\S+ +\S+( +[\d.e+-]+){7}( +\d+){7}( .*)?"): [2, 0, 4, 5],
    re.compile(r"(\S+ +\S+ +\d+ +){2}([\d.e+-]+ +){3}(\d+ +){2}([\d.e+-]+ +){4}(\d+ +){6}[\d.]+( .*)?"): [3, 0, 6, 7],
}
_UNALIGNED = re.compile(r"[^\t]+\t(.*\t)?\*\t(.*\t)?-1\b")  # DIAMOND's --unal 1
_NUMBER = re.compile(r"(?=.*\d)\d*[.,]?\d*(e[+-]?\d+)?", re.IGNORECASE)


def split(line: str, separator: str) -> list[str]:
    """Return the line's cells. A space as the separator stands for any run of blanks."""
    if separator == " ":
        return [cell.strip('"') for cell in line.split()]
    return [cell.strip() for cell in next(csv.reader([line[:100_000]], delimiter=separator), [])]


def named_columns(cells: list[str]) -> list[int] | None:
    """Return the columns of the query, target, e-value and bit score, or None if the cells are no header row.

    The bit score's column is -1 if there is none.
    """
    plain = [re.sub("[^a-z]", "", cell.lower()) for cell in cells]
    columns = [next((plain.index(name) for name in names if name in plain), -1) for names in _NAMES]
    return columns if min(columns[:3]) >= 0 else None


def _usual_columns(cells: list[str]) -> list[int] | None:
    """Return the four columns of a table with no header row, going by how many cells this row has."""
    count = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
    return [0, 1, 10, 11] if count >= BLAST_COLUMNS else {4: [0, 1, 2, 3], 3: [0, 1, 2, -1]}.get(count)


def _columns_under(headings: list[str], cells: list[str]) -> list[int] | None:
    """Return the four columns of a row, going by the headings above it.

    SSEARCH's -m 8C names the two sequences' lengths, and then writes BLAST's columns, which have neither.
    """
    written = [heading for heading in headings if heading.strip() not in _LENGTH_NAMES]
    return named_columns(written if len(cells) == len(written) >= BLAST_COLUMNS else headings)


def _hmmer_columns(line: str) -> list[int] | None:
    line = line.strip().replace("\t", " ")[:2000]
    return next((columns for row, columns in _HMMER_ROWS.items() if row.fullmatch(line)), None)


def is_remark(line: str, cells: list[str]) -> bool:
    """Tell whether a line is a repeated header row, PSI-BLAST's note of convergence, or a query with no hit."""
    return "Search has CONVERGED" in line or bool(named_columns(cells)) or bool(_UNALIGNED.match(line[:2000]))


def find_layout(head: Block, path: Path) -> tuple[Layout, int]:
    """Return the table's layout, and the number of its first line with a hit."""
    headings: list[str] = []
    title_lines = []
    for number, line in numbered_lines([head]):
        if line.lstrip(' "').startswith("#"):
            listed = line.lstrip('# "').removeprefix("Fields:")
            headings = next(filter(named_columns, (listed.split(","), listed.split())), headings)
            continue
        if _UNALIGNED.match(line[:2000]):
            continue
        if columns := _hmmer_columns(line):
            return Layout(ord(" "), *columns), number
        for separator in "\t;, ":
            cells = split(line, separator)
            if named_columns(cells):
                headings = cells
                break
            columns = _columns_under(headings, cells) if headings else _usual_columns(cells)
            if columns and max(columns) < len(cells) and _NUMBER.fullmatch(cells[columns[2]]):
                return Layout(ord(separator), *columns), number
        else:
            if line.strip('\t;, "'):
                title_lines.append(number)
            if len(title_lines) > MAX_TITLE_LINES:
                break
    if not title_lines:
        raise InputError.at(path, "The hit table has no hits.")
    needs = "BLAST's 12 columns, or those of HMMER's --tblout, or query, target and e-value, or a header row"
    raise InputError.at(path, f"This is not a hit table. It needs {needs}.", title_lines[0])
