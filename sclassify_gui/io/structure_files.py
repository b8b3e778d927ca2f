"""Files, folders and archives of structures, among which some files may hold sequences alone."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Source
from sclassify_gui.data.structures import LONGEST_CHAIN, Structures
from sclassify_gui.io.cache import parsed_once
from sclassify_gui.io.entries import FILE_NAME, SEQUENCE_SUFFIXES, Entries
from sclassify_gui.io.protein_files import read_file, read_text
from sclassify_gui.io.sequences.queries import join_queries
from sclassify_gui.io.structures.chains import (
    is_structure_file,
    looks_like_structure,
    read_chains,
    skipped_record,
    stem_of,
)
from sclassify_gui.io.text import InputFile, peeked, plain_name, read_blocks, reading, source_of
from sclassify_gui.io.walk import files_in, holds_files, walk_folder
from sclassify_gui.io.workbook import is_workbook
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem

MSA_SUFFIXES = (".a3m", ".sto")  # AlphaFold and ColabFold leave the alignments that they searched beside their models
COORDINATE_TOLERANCE = 0.02  # angstroms: PDB and mmCIF may round differently
# How many files `holds_structures` looks at.
MAX_NAMES_CHECKED = 200
MAX_FILES_OPENED = 5


class LabelledStructures(NamedTuple):
    """The structures that were read, with a label for each record."""

    structures: Structures
    labels: np.ndarray  # as the files themselves give them; empty where they give none


def _suffix(file: InputFile) -> str:
    return plain_name(file.path).suffix.lower()


def _first_files(path: Path) -> Iterator[InputFile]:
    """Yield the first few files of a folder or an archive, or else the file itself."""
    if path.is_dir():
        yield from map(InputFile, islice(walk_folder(path, []), MAX_NAMES_CHECKED))
    elif holds_files(path):
        with closing(files_in(path, [], Monitor())) as members:
            for member in islice(members, MAX_FILES_OPENED):
                yield member
                if _suffix(member) in SEQUENCE_SUFFIXES:  # reaching the next member means unpacking this one
                    return
    elif path.is_file():
        yield InputFile(path)


def holds_structures(paths: Sequence[Path]) -> bool:
    """Tell whether these paths hold structures. Only the first few files are looked at, so this is quick."""
    opened = 0
    for path in paths:
        with suppress(InputError), reading(path):
            for file in _first_files(path):
                if is_structure_file(file.path):
                    return True
                if _suffix(file) not in SEQUENCE_SUFFIXES and (opened := opened + 1) <= MAX_FILES_OPENED:
                    with suppress(InputError), closing(read_blocks(file)) as blocks:
                        if looks_like_structure(next(blocks)):
                            return True
    return False


def _within_limit(structures: Structures) -> Structures:
    """Turn each chain that is too long into an empty record with a note."""
    proteins = structures.proteins
    too_long = proteins.lengths > LONGEST_CHAIN
    if not too_long.any():
        return structures
    cause = f"Skipped: it has over {LONGEST_CHAIN:,} residues, the limit. Give its domains."
    kept = structures.take(np.flatnonzero(~too_long))
    problems = [proteins.problem(index, cause) for index in np.flatnonzero(too_long)]
    proteins = replace(
        proteins,
        lengths=proteins.lengths * ~too_long,
        notes=np.where(too_long, cause, proteins.notes),
        residues=kept.proteins.residues,
        problems=(*proteins.problems, *problems),
    )
    return Structures(proteins, kept.traces._replace(solved=structures.solved & ~too_long))


def _of_sequences(entries: Entries) -> LabelledStructures:
    labelled = entries.default and entries.default != FILE_NAME
    labels = entries.fields[str(entries.default)]() if labelled else texts([""] * len(entries.proteins))
    return LabelledStructures(Structures.unsolved(entries.proteins), labels)


def _skipped(path: Path, error: InputError) -> LabelledStructures:
    return LabelledStructures(skipped_record(stem_of(path), path, f"Skipped: {error.cause}"), texts([""]))


def _read_file(file: InputFile, is_named: bool, monitor: Monitor) -> LabelledStructures | None:
    """Read one file. `is_named` says that the user named it, and not just its folder or archive.

    Return None for an unrelated file in a folder. A damaged structure becomes a skipped record.
    """
    path = file.path
    suffix = _suffix(file)
    is_structure = is_structure_file(path)
    try:
        if suffix in SEQUENCE_SUFFIXES or is_workbook(path):
            is_wanted = is_named or (suffix in SEQUENCE_SUFFIXES and suffix not in MSA_SUFFIXES)
            return _of_sequences(read_file(file, monitor.quiet())) if is_wanted else None
        head, blocks = peeked(read_blocks(file))
        is_structure = is_structure or looks_like_structure(head)
        if is_structure:
            chains = read_chains(path, blocks, monitor)
            return LabelledStructures(chains, chains.proteins.descriptions)
        return _of_sequences(read_text(path, blocks, monitor.quiet())) if is_named else None
    except InputError as error:
        if is_named and not (is_structure and path.exists()):
            raise
        return _skipped(path, error) if is_structure or suffix in SEQUENCE_SUFFIXES else None


def _is_same_model(one: Structures, other: Structures) -> bool:
    return (
        bool(one.solved.any())
        and np.array_equal(one.proteins.lengths, other.proteins.lengths)
        and np.array_equal(one.proteins.residues, other.proteins.residues)
        and np.allclose(one.coordinates, other.coordinates, rtol=0, atol=COORDINATE_TOLERANCE)
    )


def _read_all(paths: Sequence[Path], monitor: Monitor) -> LabelledStructures:
    parts: list[LabelledStructures] = []
    problems: list[Problem] = []
    sources: list[Source] = []
    by_stem = defaultdict[str, dict[str, Structures]](dict)  # by stem, then by file name; the first of each name

    def add(file: InputFile, is_named: bool) -> None:
        path = file.path
        if (found := _read_file(file, is_named, monitor)) is None:
            what = "an alignment" if _suffix(file) in MSA_SUFFIXES else "not a structure, nor named as FASTA"
            problems.append(Problem(str(path), 0, "", f"File ignored: it is {what}."))
            return
        with suppress(OSError):  # a file that cannot be read is reported as a skipped record
            sources.extend(found.structures.proteins.sources or ([] if file.content else [source_of(path)]))
        # The databases ship each model both as PDB and as mmCIF.
        same_stem = by_stem[stem_of(path).casefold()]
        duplicates = (
            name for name, other in same_stem.items() if name != path.name and _is_same_model(other, found.structures)
        )
        if duplicate := next(duplicates, None):
            problems.append(Problem(str(path), 0, "", f"File ignored: it holds the same model as {duplicate}."))
        else:
            same_stem.setdefault(path.name, found.structures)
            parts.append(found)

    for done, path in enumerate(paths):
        if holds_files(path):
            for file in files_in(path, problems, monitor):
                add(file, is_named=False)
            sources.extend([] if path.is_dir() else [source_of(path)])
        else:
            monitor.report("Reading", done / len(paths))
            add(InputFile(path), is_named=True)
    if not parts:
        raise InputError.at(paths[0], "The folder holds no PDB, mmCIF or FASTA files.")
    structures = _within_limit(Structures.join([part.structures for part in parts]))
    structures = structures.but(problems=(*problems, *structures.proteins.problems), sources=tuple(sources))
    return LabelledStructures(structures, np.concatenate([part.labels for part in parts]))


def read_structures(paths: Sequence[Path], monitor: Monitor, cached: bool = False) -> LabelledStructures:
    """Read a record for each chain. A structure file that cannot be read is a skipped record, and the rest go on."""
    files = [each for path in paths for each in (walk_folder(path, []) if path.is_dir() else [path])] if cached else []
    found = parsed_once(files, ("structures", paths), LabelledStructures, lambda: _read_all(paths, monitor), cached)
    proteins = found.structures.proteins
    if not proteins.lengths.any():
        raise InputError.at(proteins.files[0], f"No chain can be used. {proteins.notes[0].removeprefix('Skipped: ')}")
    return found


def join_structures(parts: Sequence[Structures]) -> Structures:
    """Join the parts, with a note on each id that is used twice."""
    return replace(Structures.join(parts), proteins=join_queries([part.proteins for part in parts]))
