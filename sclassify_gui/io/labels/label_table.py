"""Tables that give each id its family."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from sclassify_gui.io.labels.ids import SEVERAL_FIT
from sclassify_gui.io.labels.label_formats import CD_HIT_START, Labelled, read_cd_hit, read_known_format
from sclassify_gui.io.records import MAX_RECORDS
from sclassify_gui.io.table import TOO_MANY_CELLS, Row, candidate_tables, column_names, family_column, plain_heading
from sclassify_gui.io.text import InputFile, peeked, read_blocks
from sclassify_gui.io.workbook import is_workbook, read_workbook
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem

ECOD = "ECOD domain list"
_ECOD_ID = re.compile(r"e\d[a-z\d]{3}[\w.]{1,4}\d+")
_ECOD_GROUP = re.compile(r"\d+(\.\d+){2,3}")
_NO_MATCH = "No row of this label table holds one of the library's ids and a family."
_HEADING = re.compile(
    r"((protein|sequence|seq|gene|domain|entry|query) ?)?(id|name|identifier|accession|acc)?"
    r"|\w+( \w+)? id|members?|representative|label|cluster|group|orthogroup|class|(protein )?famil(y|ies)( (id|name))?"
)


@dataclass(frozen=True, eq=False)
class LabelTable:
    """A label table as read. `ids`, `lines` and each of the `fields` have an element for each row."""

    path: Path
    form: str  # the format's name as the user sees it
    ids: list[str]  # as the table spells them
    lines: list[int]
    fields: dict[str, list[str]]
    default: str | None  # the field that holds the families, where that is clear

    def problem(self, row: int, cause: str) -> Problem:
        """Return a problem with one of the rows."""
        return Problem(str(self.path), self.lines[row], self.ids[row], cause)


def _id_columns(rows: list[Row], known: Container[str]) -> list[tuple[int, int]]:
    """Return each column that holds known ids with how many distinct ones it has, best first."""
    found = {
        (column, cell) for _, cells in rows if len(cells) > 1 for column, cell in enumerate(cells) if cell in known
    }
    return sorted(Counter(column for column, _ in found).items(), key=lambda item: (-item[1], item[0]))


def _names_with_spaces(rows: list[Row], id_column: int, known: Container[str]) -> list[Row]:
    """Rejoin the words of family names in a table that is separated by spaces.

    The names are taken to have several words if the ids come first and the rows differ in their number of words.
    """
    if id_column != 0:
        return rows
    widths = {len(row.cells) for row in rows if row.cells[0] in known and len(row.cells) > 1}
    if len(widths) < 2:
        return rows
    return [Row(line, [cells[0], " ".join(cells[1:])][: len(cells)]) for line, cells in rows]


def _from_columns(path: Path, rows: list[Row], id_column: int, known: Container[str]) -> LabelTable:
    """Return the table whose ids are in this column. Its header is the last likely row above the first known id."""
    first = next(index for index, row in enumerate(rows) if row.cell(id_column) in known and len(row.cells) > 1)
    header_rows = [
        index
        for index, row in enumerate(rows[:first])
        if len(row.cells) > 1 and any(word and _HEADING.fullmatch(word) for word in map(plain_heading, row.cells))
    ]
    header = rows[header_rows[-1]] if header_rows else None
    body = [
        row
        for row in rows[header_rows[-1] + 1 if header_rows else 0 :]
        if row.cell(id_column) in known or not (row.cells[0].startswith("#") or (header and row.cells == header.cells))
    ]
    used = [row for row in body if row.cell(id_column) in known]
    names = column_names(header, max(len(row.cells) for row in used))
    if header and (too_wide := next((row for row in used if len(row.cells) > len(header.cells)), None)):
        raise InputError.at(path, TOO_MANY_CELLS, too_wide.line)
    fields = {
        name: [row.cell(column) for row in body]
        for column, name in enumerate(names)
        if column != id_column and any(row.cell(column) for row in used)
    }
    ids = [row.cell(id_column) for row in body]
    lines = [row.line for row in body]
    if any(map(_ECOD_ID.fullmatch, used[0].cells)) or "ecod domain id" in map(plain_heading, names):
        named = [name for name in fields if plain_heading(name) in ("f id", "t id")]
        dotted = [name for name, cells in fields.items() if not header and _ECOD_GROUP.fullmatch(cells[0])]
        if hierarchy := named or dotted:
            return LabelTable(path, ECOD, ids, lines, fields, hierarchy[0])
    default = next(iter(fields)) if len(fields) == 1 else family_column(list(fields))
    return LabelTable(path, "table", ids, lines, fields, default)


def _from_entries(path: Path, form: str, entries: Iterable[Labelled], known: Container[str]) -> LabelTable:
    found = list(entries)
    if not any(id_ in known for _, id_, _ in found):
        raise InputError.at(path, _NO_MATCH)
    fields = {name: [labels[name] for _, _, labels in found] for name in found[0][2]}
    ids = [id_ for _, id_, _ in found]
    lines = [line for line, _, _ in found]
    return LabelTable(path, form, ids, lines, fields, next(iter(fields)))


def read_label_table(path: Path, spelt: Mapping[str, str], monitor: Monitor) -> LabelTable:
    """Read a label table in any of the formats. `spelt` gives the library's id for each spelling of it.

    Those ids show which separator is meant, which column holds ids, and where the rows begin.
    """
    known = {form for form, id_ in spelt.items() if id_ != SEVERAL_FIT}
    candidates: Iterable[tuple[str, Iterable[Row]]]
    if is_workbook(path):
        candidates = [("", read_workbook(InputFile(path), monitor))]
    else:
        head, blocks = peeked(read_blocks(path))
        if CD_HIT_START.match(head.text):
            return _from_entries(path, "CD-HIT clusters", read_cd_hit(blocks, path), known)
        candidates = candidate_tables(blocks, path)

    best_rows = []
    id_column = 0
    most_ids = 0
    for separator, candidate in candidates:
        monitor.check()
        rows = list(islice(candidate, MAX_RECORDS + 1))
        if len(rows) > MAX_RECORDS:
            raise InputError.at(path, f"It has more than {MAX_RECORDS:,} rows, which is the limit.")
        if in_known_format := read_known_format(rows, path):
            return _from_entries(path, *in_known_format, known)
        matches = _id_columns(rows, known)
        if matches and matches[0][1] > most_ids:
            id_column, most_ids = matches[0]
            best_rows = _names_with_spaces(rows, id_column, known) if separator == " " else rows
            if all(len(row.cells) > 1 for row in rows[len(rows) // 4 :]):
                break
    if not most_ids:
        raise InputError.at(path, _NO_MATCH)
    return _from_columns(path, best_rows, id_column, known)
