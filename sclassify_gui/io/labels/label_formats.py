"""Label tables that particular programs and databases write."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

from sclassify_gui.io.table import Row
from sclassify_gui.io.text import Block, numbered_lines
from sclassify_gui.runtime.problems import InputError

Labelled = tuple[int, str, dict[str, str]]  # line, id, and its label under each field; the first is the default

CD_HIT_START = re.compile(r"\s*>Cluster \d+\s*\n\d+\s")
_CD_HIT_MEMBER = re.compile(r"\d+\s+\d+(?:aa|nt), >(\S+?)\.\.\.\s*(\*|at .*)")
_CATH_DOMAIN = re.compile(r"\d\w{6}")
_ORTHOGROUP = re.compile(r"((?:N\d+\.H)?OG\d+):?")
_NOT_MEMBERS = ("og", "gene tree parent clade")
CATH_COLUMNS = 12


def read_cd_hit(blocks: Iterable[Block], path: Path) -> Iterator[Labelled]:
    """Yield each member of a CD-HIT .clstr file, labelled with its cluster and that cluster's representative.

    A cluster's labels are complete only once all its members have been yielded.
    """
    labels: dict[str, str] = {}
    for number, line in numbered_lines(blocks):
        if line.startswith(">"):
            labels = {"cluster": line[1:].strip(), "representative": ""}  # shared, as the * may come last
        elif member := _CD_HIT_MEMBER.fullmatch(line.strip()):
            if member[2] == "*":
                labels["representative"] = member[1]
            yield number, member[1], labels
        elif line.strip():
            raise InputError.at(path, "This is not a line of a CD-HIT cluster file.", number)


def _without_comments(rows: list[Row]) -> Iterator[Row]:
    return (row for row in rows if not row.cells[0].startswith("#"))


def _is_cath(row: Row) -> bool:
    words = " ".join(row.cells).split()
    return len(words) == CATH_COLUMNS and bool(_CATH_DOMAIN.fullmatch(words[0])) and all(map(str.isdigit, words[1:11]))


def _read_cath(rows: list[Row], path: Path) -> Iterator[Labelled]:
    for row in _without_comments(rows):
        if not _is_cath(row):
            cause = f"A CATH domain list has {CATH_COLUMNS} columns, and this line has not."
            raise InputError.at(path, cause, row.line)
        id_, *numbers = " ".join(row.cells).split()
        yield row.line, id_, {"CATH superfamily": ".".join(numbers[:4]), "CATH S35 cluster": ".".join(numbers[:5])}


def _read_scop(rows: list[Row], path: Path) -> Iterator[Labelled]:
    from Bio.SCOP import Cla

    for row in _without_comments(rows):
        try:
            record = Cla.Record("\t".join(" ".join(row.cells).split()))
        except (ValueError, AssertionError):
            raise InputError.at(path, "This is not a line of a SCOP dir.cla file.", row.line) from None
        yield row.line, record.sid, {"SCOP family": record.sccs}


def _read_orthogroups(rows: list[Row], path: Path) -> Iterator[Labelled]:
    """Yield the members of orthogroups. Each group has a row, with its members in one cell or a cell per species."""
    header: list[str] = []
    started = False
    for row in _without_comments(rows):
        if group := _ORTHOGROUP.fullmatch(row.cells[0]):
            started = True
            cells = zip_longest(header[1:], row.cells[1:], fillvalue="")
            members = " ".join(cell for heading, cell in cells if heading.lower() not in _NOT_MEMBERS)
            yield from ((row.line, id_, {"orthogroup": group[1]}) for id_ in members.replace(",", " ").split())
        elif not started:
            header = row.cells
        elif row.cells != header:
            raise InputError.at(path, "This row does not start with an orthogroup.", row.line)


def read_known_format(rows: list[Row], path: Path) -> tuple[str, Iterator[Labelled]] | None:
    """Return the format's name and its entries if the rows are CATH's, SCOP's or orthogroups, and otherwise None."""
    head = list(islice(_without_comments(rows), 20))
    if head and _is_cath(head[0]):
        return "CATH domain list", _read_cath(rows, path)
    if head and re.search(r"\scl=\d+,cf=\d+", " ".join(head[0].cells)):
        return "SCOP classification", _read_scop(rows, path)
    if 2 * sum(bool(_ORTHOGROUP.fullmatch(row.cells[0])) for row in head) >= max(len(head), 1):
        return "orthogroups", _read_orthogroups(rows, path)
    return None
