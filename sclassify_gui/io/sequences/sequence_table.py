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


def _columns_headed(headings: list[str], patterns: Iterable[re.Pattern[str]]) -> list[int]:
    """Return the columns whose headings match the first of the patterns that matches any."""
    found = ([at for at, heading in enumerate(headings) if pattern.fullmatch(heading)] for pattern in patterns)
    return next(filter(None, found), [])


def has_heading_row(above: str, line: str) -> bool:
    """Tell whether a line that starts with > is a table's row, under a heading such as "sequence" above it."""
    return any(
        separator in heading
        and _columns_headed(list(map(plain_heading, heading.split(separator))), _SEQUENCE_HEADINGS[:1])
        for separator in "\t,;"
        if separator in line
        for heading in above.split("\n", HEAD_ROWS)[:HEAD_ROWS]
    )


def _holds_sequences(header: Row, rows: list[Row], column: int) -> bool:
    """Tell whether at least half of the cells under a heading such as "sequence" look like proteins.

    That word also stands in prose and in other programs' reports, above words that are no proteins.
    """
    cells = [row.cell(column) for row in rows if not is_placeholder(row.cell(column))]
    has_ids = bool(_columns_headed(list(map(plain_heading, header.cells)), _ID_HEADINGS))
    residues = sum(bool(_RESIDUES.fullmatch(cell) or (has_ids and _PEPTIDE.fullmatch(cell))) for cell in cells)
    fitting = sum(len(row.cells) <= len(header.cells) for row in rows)
    return 2 * residues >= len(cells) and 2 * fitting >= len(rows)


def _locate(head: list[Row], path: Path) -> tuple[Row | None, int, int] | None:
    """Return the header if there is one, the index of the first record and the sequence column, or else None."""
    for index, row in enumerate(head):
        columns = _columns_headed(list(map(plain_heading, row.cells)), _SEQUENCE_HEADINGS)
        is_record = any(map(_SEQUENCE.fullmatch, row.cells))
        if columns and len(row.cells) > 1 and not is_record and _holds_sequences(row, head[index + 1 :], columns[0]):
            if len(columns) > 1:
                names = " and ".join(f'"{row.cells[column]}"' for column in columns)
                raise InputError.at(path, f'Both {names} may hold the sequences. Name one "sequence".', row.line)
            return row, index + 1, columns[0]
        if is_record and len(row.cells) > 1:
            lengths = [len(cell) if _SEQUENCE.fullmatch(cell) else 0 for cell in row.cells]
            column = lengths.index(max(lengths))
            sequence_count = sum(bool(_SEQUENCE.fullmatch(later.cell(column))) for later in head[index:])
            if 2 * sequence_count <= len(head) - index:
                return None
            # Short peptides may come first; what stands above them with a mixed-case cell is a title or header.
            while index and head[index - 1].cell(column).isupper() and len(head[index - 1].cells) == len(row.cells):
                index -= 1
            header = head[index - 1] if index and len(head[index - 1].cells) >= len(row.cells) else None
            return header, index, column
    return None


def read_sequence_table(
    candidates: Iterable[Iterator[Row]], records: Records, path: Path
) -> tuple[dict[str, list[str]], str | None] | None:
    """Add a record for each row of the first candidate table that has a column of sequences.

    The candidates are one file's rows, split at different separators. Return the columns other than the ids and the
    sequences, and the name of the one that holds the families. Return None if no column holds sequences.
    """
    for rows in candidates:
        head = list(islice(rows, HEAD_ROWS))
        if located := _locate(head, path):
            break
    else:
        return None
    header, first, sequence_column = located
    width = len(header.cells) if header else max(len(row.cells) for row in head[first:])
    names = column_names(header, width)
    headings = list(map(plain_heading, names))
    others = [at for at in range(width) if at != sequence_column]
    not_families = [at for at in others if family_column([names[at]]) is None]
    named = [at for at in not_families if header and header.cell(at)]
    id_column = next(iter(_columns_headed(headings, _ID_HEADINGS) or named or not_families), -1)
    description_column = next((at for at in others if headings[at] in _DESCRIBES), -1)

    fields: dict[str, list[str]] = {names[at]: [] for at in others if at != id_column}
    above_table = head[: first - 1 if header else first]
    for row in above_table:
        if len(row.cells) > 1 and not row.cells[0].startswith("#"):
            records.problems.append(Problem(records.file, row.line, "", "Ignored: a row above the table."))
    for row in chain(head[first:], rows):
        is_comment = row.cells[0].startswith("#") and not row.cell(sequence_column)
        if is_comment or (header and row.cells == header.cells):
            continue
        if len(row.cells) > width:
            raise InputError.at(path, TOO_MANY_CELLS, row.line)
        letters = "" if is_placeholder(row.cell(sequence_column)) else row.cell(sequence_column)
        records.add(row.cell(id_column), row.cell(description_column), letters, row.line)
        for at in others:
            if at != id_column:
                fields[names[at]].append(row.cell(at))
    filled = {name: cells for name, cells in fields.items() if any(cells)}
    only = next(iter(filled)) if len(filled) == 1 and not header else None
    return filled, family_column(list(filled)) or only
