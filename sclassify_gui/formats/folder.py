"""A folder with one file per family."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from sclassify_gui.formats.entries import FILE_NAME, SEQUENCE_SUFFIXES, Entries
from sclassify_gui.formats.headers import header_fields
from sclassify_gui.formats.stockholm import ID
from sclassify_gui.formats.text import plain_name, reading
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, Problem
from sclassify_gui.model.proteins import Proteins


def _families(part: Entries) -> np.ndarray:
    """A Stockholm file with many alignments is many families, wherever it lies."""
    many = part.form == "Stockholm" and len(set(part.fields[ID]())) > 1
    return part.fields[ID if many else FILE_NAME]()


def read_folder(folder: Path, read_file: Callable[[Path, Monitor], Entries], monitor: Monitor) -> Entries:
    with reading(folder):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    parts, ignored = [], []
    for done, path in enumerate(paths):
        monitor.report("Reading", done / len(paths))
        if not path.is_file():
            ignored.append(Problem(str(path), 0, "", "Ignored: only the files directly in the folder are read."))
            continue
        try:
            parts.append(read_file(path, monitor.quiet()))
        except InputError as error:
            # A stray README is passed over, but a damaged family must not just go missing.
            if plain_name(path).suffix.lower() in SEQUENCE_SUFFIXES and path.stat().st_size:
                raise
            ignored.append(Problem(str(path), 0, "", f"File ignored. {error.cause}"))
    if not parts:
        raise InputError.at(folder, "The folder holds no sequence files.")

    proteins = Proteins.join([part.proteins for part in parts])
    proteins = replace(proteins, problems=(*ignored, *proteins.problems))
    if len(parts) == 1 and parts[0].default:
        return replace(parts[0], proteins=proteins)
    names = np.concatenate([_families(part) for part in parts])
    return Entries(folder, "folder", proteins, {FILE_NAME: lambda: names, **header_fields(proteins)}, FILE_NAME)
