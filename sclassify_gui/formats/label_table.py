"""Tables that give each id its family."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import dataclass
from pathlib import Path

from sclassify_gui.formats.table import Row, column_names, family_column, plain_heading, readings
from sclassify_gui.formats.text import read_blocks
from sclassify_gui.model.problems import InputError

_HEADING = re.compile(
    r"((protein|sequence|seq|gene|domain|entry|query) ?)?(id|name|identifier|accession|acc)?"
    r"|members?|representative|label|cluster|group|orthogroup|class|(protein )?famil(y|ies)( (id|name))?"
)


@dataclass(frozen=True, eq=False)
class LabelTable:
    path: Path
    form: str
    ids: list[str]
    lines: list[int]
    fields: dict[str, list[str]]
    default: str | None


def _matches(rows: list[Row], known: Container[str]) -> list[tuple[int, int]]:
    """(column, distinct known ids in it), best first."""
    found = {
        (column, cell) for _, cells in rows if len(cells) > 1 for column, cell in enumerate(cells) if cell in known
    }
    return sorted(Counter(column for column, _ in found).items(), key=lambda item: (-item[1], item[0]))


def _from_columns(path: Path, choices: Iterable[list[Row]], known: Container[str]) -> LabelTable:
    rows, id_column, most = [], 0, 0
    for reading in choices:
        matches = _matches(reading, known)
        if matches and matches[0][1] > most:
            rows, (id_column, most) = reading, matches[0]
            if all(len(row.cells) > 1 for row in rows[len(rows) // 4 :]):
                break
    if not most:
        raise InputError.at(path, "No row of this label table holds one of the library's ids and a family.")

    first = next(index for index, row in enumerate(rows) if row.cell(id_column) in known and len(row.cells) > 1)
    headings = [
        index
        for index, row in enumerate(rows[:first])
        if len(row.cells) > 1 and any(word and _HEADING.fullmatch(word) for word in map(plain_heading, row.cells))
    ]
    header = rows[headings[-1]] if headings else None
    body = [
        row
        for row in rows[headings[-1] + 1 if headings else 0 :]
        if row.cell(id_column) in known or not (row.cells[0].startswith("#") or (header and row.cells == header.cells))
    ]
    used = [row for row in body if row.cell(id_column) in known]
    names = column_names(header, max(len(row.cells) for row in used))
    if header and (long := next((row for row in used if len(row.cells) > len(header.cells)), None)):
        cause = "This row has more cells than the header. Put quotation marks round a name that holds the separator."
        raise InputError.at(path, cause, long.line)
    fields = {
        name: [row.cell(column) for row in body]
        for column, name in enumerate(names)
        if column != id_column and any(row.cell(column) for row in used)
    }
    ids, lines = [row.cell(id_column) for row in body], [row.line for row in body]
    return LabelTable(path, "table", ids, lines, fields, family_column(list(fields)))


def read_label_table(path: Path, known: Container[str]) -> LabelTable:
    """The library's own ids show which column holds ids, and where the rows begin."""
    return _from_columns(path, readings(list(read_blocks(path)), path), known)
