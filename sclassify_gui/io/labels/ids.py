"""Recognise ids that other programs have shortened, and report ids that are used twice."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.tsv import as_text
from sclassify_gui.runtime.problems import place

CD_HIT_ID_LENGTH = 19
SSEARCH_ID_LENGTH = 60
SEVERAL_FIT = ""  # stands for the id of a short form that several ids share
_ORTHOFINDER = str.maketrans(":,()", "____")
_ACCESSION = re.compile(r"([A-Za-z]{1,6}_?[A-Za-z]{0,4}\d{5,}|[A-Za-z]\d[A-Za-z\d]{3}\d)(\.\d+)?")
_PDB_CHAIN = re.compile(r"(\d[A-Za-z\d]{3})_(\w{1,4})")
_ASTRAL_JOINED_CHAINS = re.compile(r"g\d\w{3}\.\w")


def _between_bars(id_: str) -> Iterator[str]:
    """Yield the short forms of an id with bars in it.

    MMseqs2, BLAST and CATH keep one part of sp|P69905|HBA_HUMAN, and BLAST joins two parts of pdb| and gnl| ids.
    """
    parts = id_.split("|")
    yield from parts[1:]
    for kind, first, second in zip(parts, parts[1:], parts[2:], strict=False):
        if kind == "pdb":
            yield from (f"{first}_{second}", f"{first.upper()}_{second}")
        elif kind == "gnl":
            yield f"{first}:{second}"


def short_forms(id_: str) -> Iterator[str]:
    """Yield the ways in which other programs and databases write this id."""
    parts = list(_between_bars(id_)) if "|" in id_ else [id_]
    yield from parts
    for accession in filter(None, map(_ACCESSION.fullmatch, parts)):  # BLAST writes them in capitals
        yield from (accession[0].upper(), accession[1])
    if "/" in id_:
        yield id_.rpartition("|")[2].partition("/")[0]
    if id_.startswith(("consensus_", "uc")):  # MMseqs2 takes these for the names of databases
        yield id_.removeprefix("consensus_").removeprefix("uc")
    if _ASTRAL_JOINED_CHAINS.fullmatch(id_):  # SCOP's own tables have d1dy9.1 for g1dy9.1
        yield "d" + id_[1:]
    if chain := _PDB_CHAIN.fullmatch(id_):  # BLAST writes them out in full
        yield from (f"pdb|{chain[1]}|{chain[2]}", f"pdb|{chain[1].upper()}|{chain[2]}")
    if "|" in id_:
        yield id_.removeprefix("lcl|")
    yield from (id_[:CD_HIT_ID_LENGTH], id_[:SSEARCH_ID_LENGTH], id_.rstrip(",.;"))
    yield from (id_.translate(_ORTHOFINDER), as_text(id_), ">" + id_)


def spellings(ids: Iterable[str]) -> dict[str, str]:
    """Map each id to itself, and each short form to the one id that has it, or else to SEVERAL_FIT."""
    exact = {id_: id_ for id_ in ids}
    short: dict[str, str] = {}
    for id_ in exact:
        for form in short_forms(id_):
            if form and form not in exact and short.setdefault(form, id_) != id_:
                short[form] = SEVERAL_FIT
    return short | exact


def repeated_ids(proteins: Proteins) -> list[tuple[int, str]]:
    """Return the record's index and a note for each use of an id after its first."""
    if proteins.names is proteins.ids:
        return []
    first = {id_: index for index, id_ in reversed(list(enumerate(proteins.ids)))}
    notes = []
    for index in np.flatnonzero(proteins.names != proteins.ids).tolist():
        original = first[proteins.ids[index]]
        first_file = Path(proteins.files[original])
        own_file = Path(proteins.files[index])
        needs_folder = first_file != own_file and first_file.name == own_file.name
        where = place(first_file if needs_folder else first_file.name, proteins.lines[original])
        notes.append((index, f"Duplicate id, first used in {where}. Kept, as {proteins.names[index]}."))
    return notes
