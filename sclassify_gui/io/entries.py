"""What one file or folder holds: proteins, and the fields that might name their families."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.text import plain_name
from sclassify_gui.runtime.problems import InputError

FILE_NAME = "file name"
# Every run calls its first new family new_1, so an export carries a tag that says which run wrote it.
RUN = "run"
ALIGNMENT_SUFFIXES = (".afa", ".a2m", ".a3m", ".aln", ".clustal", ".clw", ".mfa", ".sto", ".sth", ".stk", ".stockholm")
FLAT_FILE_SUFFIXES = (".gb", ".gbk", ".gbf", ".gbff", ".genbank", ".gp", ".gpff", ".embl")
FASTA_SUFFIXES = (".fa", ".faa", ".fasta", ".fas", ".fsa", ".fst", ".pep", ".pro", ".aa")
SEQUENCE_SUFFIXES = (*FASTA_SUFFIXES, *ALIGNMENT_SUFFIXES, *FLAT_FILE_SUFFIXES)

Field = Callable[[], np.ndarray]  # returns a text for each protein, so that none is worked out until it is wanted


class NoSequences(InputError):
    """The file is readable, but not as proteins. It may be a label table."""


@dataclass(frozen=True, eq=False)
class Entries:
    """The proteins of one file or folder, with the fields from which their families may be taken."""

    path: Path
    form: str  # the format's name as the user sees it, such as "FASTA" or "folder"
    proteins: Proteins
    fields: Mapping[str, Field]
    default: str | None  # the field that holds the families, where that is clear
    no_default: str = "No family labels were found."  # what to tell the user if there is no default


def name_of_file(path: Path) -> str:
    """Return the file's name without the suffixes of formats and of compression."""
    name = plain_name(path)
    while name.suffix.lower() in (*SEQUENCE_SUFFIXES, ".txt", ".ali", ".dat"):
        name = Path(name.stem)
    return name.name
