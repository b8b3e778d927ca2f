"""One table with the sequences in it, such as a UniProt export."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from sclassify_gui.data.labels import is_placeholder
from sclassify_gui.io.records import Records
from sclassify_gui.io.table import HEAD_ROWS, TOO_MANY_CELLS, Row, column_names, family_column, plain_heading
from sclassify_gui.runtime.problems import InputError, Problem

_SEQUENCE_HEADINGS = (re.compile(r"((protein|aa|amino acid|peptide) ?)?seq(uence)?s?"), re.compile(r".*\bseq(uence)?"))
_ID_HEADINGS = (
    re.compile(r"entry|id|accession|acc|identifier"),
    re.compile(r"(protein|sequence|seq|gene|domain|uniprot|entry|query) ?(id|accession|identifier)"),
    re.compile(r"((protein|sequence|seq|entry) ?)?name|protein|header|query"),
)
_SEQUENCE = re.compile(r"[A-Z*.\s-]{20,}|[a-z*.-]{20,}")
_RESIDUES = re.compile(r"[A-Z][A-Z\d*.?\s-]*|[a-z*.-]{8,}|[A-Za-z*.-]{20,}")
_PEPTIDE = re.compile(r"[ac-ik-np-tvwy]+", re.IGNORECASE)
_DESCRIBES = ("protein names", "description")


def _headed(headings: list[str], patterns: Iterable[re.Pattern[str]]) -> list[int]:
    found = ([at for at, heading in enumerate(headings) if pattern.fullmatch(heading)] for pattern in patterns)
    return next(filter(None, found), [])


def has_heading_row(above: str, line: str) -> bool:
    """Tell whether a line that starts with > is a table's row, under a heading such as "sequence" above it."""
    return any(
        separator in heading and _headed(list(map(plain_heading, heading.split(separator))), _SEQUENCE_HEADINGS[:1])
        for separator in "\t,;"
        if separator in line
        for heading in above.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    )


def _holds_sequences(header: Row, rows: list[Row], column: int) -> bool:
    """The word "sequence" also stands in prose and in other programs' reports, above words that are no proteins."""
    cells = [row.cell(column) for row in rows if not is_placeholder(row.cell(column))]
    has_ids = bool(_headed(list(map(plain_heading, header.cells)), _ID_HEADINGS))
    residues = sum(bool(_RESIDUES.fullmatch(cell) or (has_ids and _PEPTIDE.fullmatch(cell))) for cell in cells)
    fitting = sum(len(row.cells) <= len(header.cells) for row in rows)
    return 2 * residues >= len(cells) and 2 * fitting >= len(rows)


def _locate(head: list[Row], path: Path) -> tuple[Row | None, int, int] | None:
    """The header, the index of the first record, and the sequence column."""
    for index, row in enumerate(head):
        columns = _headed(list(map(plain_heading, row.cells)), _SEQUENCE_HEADINGS)
        is_record = any(map(_SEQUENCE.fullmatch, row.cells))
        if columns and len(row.cells) > 1 and not is_record and _holds_sequences(row, head[index + 1 :], columns[0]):
            if len(columns) > 1:
                names = " and ".join(f'"{row.cells[column]}"' for column in columns)
                raise InputError.at(path, f'Both {names} may hold the sequences. Name one "sequence".', row.line)
            return row, index + 1, columns[0]
        if is_record and len(row.cells) > 1:
            column = max(
                range(len(row.cells)), key=lambda at: bool(_SEQUENCE.fullmatch(row.cells[at])) * len(row.cells[at])
            )
            if 2 * sum(bool(_SEQUENCE.fullmatch(later.cell(column))) for later in head[index:]) <= len(head) - index:
                return None
            # Short peptides may come first; what stands above them with a mixed-case cell is a title or header.
            while index and head[index - 1].cell(column).isupper() and len(head[index - 1].cells) == len(row.cells):
                index -= 1
            header = head[index - 1] if index and len(head[index - 1].cells) >= len(row.cells) else None
            return header, index, column
    return None


def read_sequence_table(
    readings: Iterable[Iterator[Row]], records: Records, path: Path
) -> tuple[dict[str, list[str]], str | None] | None:
    """The other columns, and the one that holds the families. None if no column holds sequences."""
    for rows in readings:
        head = list(islice(rows, HEAD_ROWS))
        if located := _locate(head, path):
            break
    else:
        return None
    header, first, sequence = located
    width = len(header.cells) if header else max(len(row.cells) for row in head[first:])
    names = column_names(header, width)
    headings, others = list(map(plain_heading, names)), [at for at in range(width) if at != sequence]
    unlabelled = [at for at in others if family_column([names[at]]) is None]
    named = [at for at in unlabelled if header and header.cell(at)]
    id_ = next(iter(_headed(headings, _ID_HEADINGS) or named or unlabelled), -1)
    description = next((at for at in others if headings[at] in _DESCRIBES), -1)

    fields: dict[str, list[str]] = {names[at]: [] for at in others if at != id_}
    for row in head[: first - bool(header)]:
        if len(row.cells) > 1 and not row.cells[0].startswith("#"):
            records.problems.append(Problem(records.file, row.line, "", "Ignored: a row above the table."))
    for row in chain(head[first:], rows):
        if (header and row.cells == header.cells) or (row.cells[0].startswith("#") and not row.cell(sequence)):
            continue
        if len(row.cells) > width:
            raise InputError.at(path, TOO_MANY_CELLS, row.line)
        letters = "" if is_placeholder(row.cell(sequence)) else row.cell(sequence)
        records.add(row.cell(id_), row.cell(description), letters, row.line)
        for at in others:
            if at != id_:
                fields[names[at]].append(row.cell(at))
    filled = {name: cells for name, cells in fields.items() if any(cells)}
    only = next(iter(filled)) if len(filled) == 1 and not header else None
    return filled, family_column(list(filled)) or only
