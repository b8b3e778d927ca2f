"""A record as a zip file: a JSON manifest, with each array in a member of its own. Nothing is pickled."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.io.output.files import Writer
from sclassify_gui.io.serialise import Record
from sclassify_gui.io.text import reading
from sclassify_gui.runtime.problems import InputError

MANIFEST = "manifest.json"
ARRAY = "$array"


class FileFormat(NamedTuple):
    """One kind of archive, at the version that this program writes."""

    name: str
    version: int
    noun: str  # what a message calls such a file


def archive_writer(form: FileFormat, record: Record) -> Writer:
    """Return a function that writes the record to an open file."""

    def write(file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:

            def stored(array: np.ndarray) -> Record:
                is_text = array.dtype == object
                name = f"arrays/{len(archive.filelist)}.{'json' if is_text else 'npy'}"
                with archive.open(name, "w", force_zip64=True) as member:
                    if is_text:
                        member.write(json.dumps(array.tolist()).encode())
                    else:
                        np.lib.format.write_array(member, array, allow_pickle=False)
                return {ARRAY: name}

            manifest = {"format": form.name, "version": form.version, "written_by": __version__, **record}
            # The fixed date of a bare ZipInfo makes equal records give equal files.
            archive.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest, default=stored), zipfile.ZIP_DEFLATED)

    return write


class Archive:
    """An open archive. Its arrays are read only when they are asked for."""

    def __init__(self, members: zipfile.ZipFile) -> None:
        self._members = members
        self.manifest: Record = json.loads(members.read(MANIFEST)) if MANIFEST in members.namelist() else {}

    def _array(self, name: str) -> np.ndarray:
        with self._members.open(name) as member:
            if name.endswith(".json"):
                strings = np.array(json.load(member), object)
                if set(map(type, strings.ravel().tolist())) - {str}:
                    raise ValueError("not an array of text")
                return strings
            array = np.lib.format.read_array(member, allow_pickle=False)
            member.read()  # the checksum is tested only at the end
            return array

    def loaded(self, part: Any) -> Any:
        """Return a part of the manifest with its arrays read in."""
        if isinstance(part, list):
            return list(map(self.loaded, part))
        if not isinstance(part, dict):
            return part
        return self._array(part[ARRAY]) if ARRAY in part else {key: self.loaded(each) for key, each in part.items()}


@contextmanager
def open_archive(path: Path, form: FileFormat) -> Iterator[Archive]:
    """Open a file of this format, at this version or an earlier one. An error in the block is reported as damage."""
    foreign = InputError.at(path, f"This is not an SClassify {form.noun}.")
    with reading(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise foreign
        with zipfile.ZipFile(file) as members:
            archive = Archive(members)
            if archive.manifest.get("format") != form.name:
                raise foreign
            if archive.manifest["version"] > form.version:
                writer = archive.manifest.get("written_by")
                raise InputError.at(path, f"A newer SClassify ({writer}) saved this {form.noun}. Upgrade to open it.")
            yield archive
