"""Proteins as records, for the project file and the cache."""

from collections.abc import Sequence

import numpy as np

from sclassify_gui.formats.lessons import Record
from sclassify_gui.model.problems import Problem
from sclassify_gui.model.proteins import Proteins, Source

_TEXTS = ("ids", "descriptions", "notes", "files")


def require(condition: object) -> None:
    """The kernels trust their indices."""
    if not condition:
        raise ValueError("inconsistent record")


def store_notes(problems: Sequence[Problem], sources: Sequence[Source]) -> Record:
    return {"problems": [[p.file, p.line, p.id, p.cause] for p in problems], "sources": sources}


def load_notes(record: Record) -> tuple[tuple[Problem, ...], tuple[Source, ...]]:
    return tuple(Problem(*each) for each in record["problems"]), tuple(Source(*each) for each in record["sources"])


def store_proteins(proteins: Proteins) -> Record:
    arrays = {name: getattr(proteins, name) for name in (*_TEXTS, "lines", "lengths", "residues")}
    return arrays | store_notes(proteins.problems, proteins.sources)


def load_proteins(record: Record) -> Proteins:
    ids, descriptions, notes, files = (record[name] for name in _TEXTS)
    lines, lengths, residues = (
        record["lines"],
        record["lengths"].astype(np.int64),
        record["residues"].astype(np.uint8, copy=False),
    )
    require(len({len(column) for column in (ids, descriptions, notes, files, lines, lengths)}) == 1)
    require((lengths >= 0).all() and lengths.sum() == len(residues))
    return Proteins(ids, descriptions, notes, files, lines, lengths, residues, *load_notes(record))
