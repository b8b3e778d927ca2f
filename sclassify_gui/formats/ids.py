"""Ids: as other programs shorten them, and when they repeat."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sclassify_gui.formats.tsv import as_text
from sclassify_gui.model.problems import place
from sclassify_gui.model.proteins import Proteins

CD_HIT_ID_LENGTH = 19
_ORTHOFINDER = str.maketrans(":,()", "____")


def short_forms(id_: str) -> Iterator[str]:
    if "|" in id_:  # MMseqs2, BLAST and CATH keep one part of sp|P69905|HBA_HUMAN
        yield from id_.split("|")[1:]
    if "/" in id_:
        yield id_.rpartition("|")[2].partition("/")[0]
    yield from (id_[:CD_HIT_ID_LENGTH], id_.translate(_ORTHOFINDER), as_text(id_), ">" + id_)


def spellings(ids: Iterable[str]) -> dict[str, str]:
    """Each id, and each short form that only one id has, mapped to that id."""
    exact = {id_: id_ for id_ in ids}
    short: dict[str, str] = {}
    for id_ in exact:
        for form in short_forms(id_):
            if form and form not in exact and short.setdefault(form, id_) != id_:
                short[form] = ""
    return {form: id_ for form, id_ in short.items() if id_} | exact


def repeated_ids(proteins: Proteins) -> list[tuple[int, str]]:
    """(record, note) for each use of an id after its first."""
    if proteins.names is proteins.ids:
        return []
    first = {id_: index for index, id_ in reversed(list(enumerate(proteins.ids)))}
    notes = []
    for index in np.flatnonzero(proteins.names != proteins.ids).tolist():
        original = first[proteins.ids[index]]
        where = place(Path(proteins.files[original]).name, proteins.lines[original])
        notes.append((index, f"Duplicate id, first used in {where}. Kept, as {proteins.names[index]}."))
    return notes
