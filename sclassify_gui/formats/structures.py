"""Files and folders of structures, among which some may hold sequences alone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui.formats.archive import Record
from sclassify_gui.formats.chains import NoAtoms, is_structure_file, read_chains, stem_of, unread
from sclassify_gui.formats.entries import FILE_NAME, SEQUENCE_SUFFIXES
from sclassify_gui.formats.queries import join_queries
from sclassify_gui.formats.recall import recalled
from sclassify_gui.formats.sequences import read_entries
from sclassify_gui.formats.stored import load_structures, store_structures
from sclassify_gui.formats.text import plain_name, reading
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import texts
from sclassify_gui.model.structures import LONGEST_CHAIN, Structures


class Found(NamedTuple):
    structures: Structures
    labels: np.ndarray  # that the files themselves give; empty where they give none


def _inside(folder: Path) -> Iterator[Path]:
    with reading(folder):
        paths = sorted(folder.rglob("*"))
    return (p for p in paths if not p.is_dir() and not any(part[0] == "." for part in p.relative_to(folder).parts))


def holds_structures(paths: Sequence[Path]) -> bool:
    """By the names of the first few files alone, so that it takes no time."""
    files = (each for path in paths for each in (islice(path.rglob("*"), 200) if path.is_dir() else [path]))
    return any(map(is_structure_file, files))


def _within_limit(found: Structures) -> Structures:
    proteins, cause = found.proteins, f"Skipped: it has over {LONGEST_CHAIN:,} residues, the limit. Give its domains."
    long = proteins.lengths > LONGEST_CHAIN
    if not long.any():
        return found
    kept, problems = found.take(np.flatnonzero(~long)), [proteins.problem(at, cause) for at in np.flatnonzero(long)]
    changes = {"lengths": proteins.lengths * ~long, "notes": np.where(long, cause, proteins.notes)}
    proteins = replace(proteins, **changes, residues=kept.proteins.residues, problems=(*proteins.problems, *problems))
    return replace(kept, proteins=proteins, solved=found.solved & ~long)


def _read_file(path: Path, monitor: Monitor) -> Found:
    if plain_name(path).suffix.lower() not in SEQUENCE_SUFFIXES:
        try:
            chains = read_chains(path)
            return Found(chains, chains.proteins.descriptions)
        except NoAtoms:
            if is_structure_file(path):
                raise
    entries = read_entries(path, monitor.quiet())
    labelled = entries.default and entries.default != FILE_NAME
    labels = entries.fields[str(entries.default)]() if labelled else texts([""] * len(entries.proteins))
    return Found(Structures.unsolved(entries.proteins), labels)


def read_structures(paths: Sequence[Path], monitor: Monitor, cached: bool = False) -> Found:
    """In a folder, a file that cannot be read is a skipped record, and the rest go on."""
    named, ignored = dict[Path, bool](), list[Problem]()
    for path in paths:
        for each in _inside(path) if path.is_dir() else [path]:
            if each == path or is_structure_file(each) or plain_name(each).suffix.lower() in SEQUENCE_SUFFIXES:
                named[each] = each == path
            else:
                ignored.append(Problem(str(each), 0, "", "File ignored: its name is not that of structures or FASTA."))
    if not named:
        raise InputError.at(paths[0], "The folder holds no PDB, mmCIF or FASTA files.")

    def read() -> Record:
        parts = []
        for done, (path, by_name) in enumerate(named.items()):
            monitor.report("Reading", done / len(named))
            try:
                parts.append(_read_file(path, monitor))
            except InputError as error:
                if by_name:
                    raise
                parts.append(Found(unread(stem_of(path), path, f"Skipped: {error.cause}"), texts([""])))
        structures = _within_limit(Structures.join([part.structures for part in parts]))
        return {"structures": store_structures(structures), "labels": np.concatenate([part.labels for part in parts])}

    record = recalled(list(named), "structures", read, cached)
    structures = load_structures(record["structures"])
    proteins = structures.proteins
    if not proteins.lengths.any():
        raise InputError.at(proteins.files[0], f"No chain can be used. {proteins.notes[0]}")
    return Found(structures.but(problems=(*ignored, *proteins.problems)), record["labels"])


def as_batch(parts: Sequence[Structures]) -> Structures:
    return replace(Structures.join(parts), proteins=join_queries([part.proteins for part in parts]))
