"""A folder or an archive of sequence files. As a library, it has one file per family."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.entries import FILE_NAME, SEQUENCE_SUFFIXES, Entries, Field, name_of_file
from sclassify_gui.io.labels.headers import EXPORTED_FAMILY, header_fields
from sclassify_gui.io.records import Nucleotides
from sclassify_gui.io.sequences import flat_files
from sclassify_gui.io.sequences.stockholm import ID
from sclassify_gui.io.text import EmptyFile, InputFile, plain_name, source_of
from sclassify_gui.io.walk import OWN_RESULTS, files_in
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem

FOLDER_NAME = "folder name"
_NAMES_NO_FAMILY = re.compile(r"prote(ins?|ome)|genomic|seq(uence)?s?", re.IGNORECASE)
_UNCLEAR = (
    "No family labels were found: the names of the files, such as {}, do not tell the families apart. "
    f'The field "{FOLDER_NAME}" makes each subfolder a family, and "{FILE_NAME}" joins the files of one name.'
)


def _own_family_field(part: Entries) -> str | None:
    """Return the field that holds a file's families if its name does not, as in a Stockholm file of many."""
    if part.form == "Stockholm":
        return ID if len(set(part.fields[ID]())) > 1 else None
    return part.default if part.default == EXPORTED_FAMILY or part.form == "table" else None


def _families(part: Entries) -> np.ndarray:
    return part.fields[_own_family_field(part) or FILE_NAME]()


def _unclear_name(parts: list[Entries]) -> Path | None:
    """Return a file whose name is also in another subfolder, or any file if no name says more than protein.faa."""
    paths = [part.path for part in parts if not _own_family_field(part)]
    if paths and all(_NAMES_NO_FAMILY.fullmatch(name_of_file(path)) for path in paths):
        return paths[0]
    folder_of: dict[str, Path] = {}
    return next((path for path in paths if folder_of.setdefault(name_of_file(path), path.parent) != path.parent), None)


def _sequences(proteins: Proteins) -> set[bytes]:
    return set(map(proteins.letters, np.flatnonzero(proteins.lengths).tolist()))


def _without_repeats(parts: list[Entries], ignored: list[Problem]) -> list[Entries]:
    """Leave out each GenBank, EMBL or UniProt file whose proteins are all in a file of another format beside it.

    NCBI, Prokka and Bakta write a genome's proteins both as FASTA and as GenBank or EMBL, side by side.
    """
    annotated = [part for part in parts if part.form in flat_files.FORMS]
    folders = {part.path.parent for part in annotated}
    earlier = defaultdict[Path, list[tuple[Entries, set[bytes]]]](list)
    for part in parts:
        if part.path.parent in folders and part.form not in flat_files.FORMS:
            earlier[part.path.parent].append((part, _sequences(part.proteins)))
    repeats = set()
    for part in annotated:
        own = _sequences(part.proteins)
        beside = earlier[part.path.parent]
        supersets = (other for other, sequences in beside if other.form != part.form and own and own <= sequences)
        if superset := next(supersets, None):
            cause = f"File ignored. Its proteins are in {superset.path.name} too."
            ignored.append(Problem(str(part.path), 0, "", cause))
            repeats.add(part)
        else:
            beside.append((part, own))
    return [part for part in parts if part not in repeats]


def _joined_field(parts: list[Entries], name: str) -> Field:
    """Return one field for all the files, which is empty for the proteins of a file that lacks it."""

    def values(part: Entries) -> np.ndarray:
        return part.fields[name]() if name in part.fields else texts([""] * len(part.proteins))

    return lambda: np.concatenate(list(map(values, parts)))


def read_folder(folder: Path, read_file: Callable[[InputFile, Monitor], Entries], monitor: Monitor) -> Entries:
    """Read every sequence file at any depth. The other files are listed among the problems."""
    parts: list[Entries] = []
    ignored: list[Problem] = []
    for file in files_in(folder, ignored, monitor):
        try:
            parts.append(read_file(file, monitor.quiet()))
        except InputError as error:
            # A stray README or the genome's DNA is passed over, but a damaged family must not just go missing.
            is_harmless = isinstance(error, EmptyFile | Nucleotides)
            if plain_name(file.path).suffix.lower() in SEQUENCE_SUFFIXES and not is_harmless:
                raise
            ignored.append(Problem(str(file.path), 0, "", f"File ignored. {error.cause}"))
    if not parts:
        reasons = [problem for problem in ignored if OWN_RESULTS in problem.cause] or ignored
        example = f" {reasons[0]}" if reasons else ""
        raise InputError.at(folder, f"The folder holds no sequence files with proteins.{example}")

    proteins = Proteins.join([part.proteins for part in parts])
    sources = proteins.sources if folder.is_dir() else (source_of(folder),)
    parts = _without_repeats(parts, ignored)
    if sum(len(part.proteins) for part in parts) < len(proteins):
        proteins = Proteins.join([part.proteins for part in parts])
    proteins = replace(proteins, problems=(*ignored, *proteins.problems), sources=sources)
    if len(parts) == 1 and parts[0].default:
        return replace(parts[0], path=folder, proteins=proteins)

    sizes = [len(part.proteins) for part in parts]
    in_headers = header_fields(proteins)
    fields: dict[str, Field] = {
        FILE_NAME: lambda: np.concatenate(list(map(_families, parts))),
        FOLDER_NAME: lambda: np.repeat(texts(part.path.absolute().parent.name for part in parts), sizes),
        **in_headers,
    }
    for name in dict.fromkeys(name for part in parts for name in part.fields):
        fields.setdefault(name, _joined_field(parts, name))
    if unclear := _unclear_name(parts):
        return Entries(folder, "folder", proteins, fields, None, _UNCLEAR.format(unclear.relative_to(folder)))
    return Entries(folder, "folder", proteins, fields, FILE_NAME)
