"""A record as a zip file: a JSON manifest, with each array in a member of its own. Nothing is pickled."""

import json
import struct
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
WORTH_MAPPING = 1 << 20  # bytes
_LOCAL_HEADER = struct.Struct("<26xHH")  # of a zip member: it ends in the lengths of the two fields that follow it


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

    def __init__(self, members: zipfile.ZipFile, file_to_map: IO[bytes] | None) -> None:
        self._members = members
        self._file_to_map = file_to_map
        self.manifest: Record = json.loads(members.read(MANIFEST)) if MANIFEST in members.namelist() else {}

    def _mapped(self, name: str) -> np.ndarray | None:
        """Map a large array of single bytes, such as residues. Wider numbers need not be aligned in a zip file."""
        file = self._file_to_map
        info = self._members.getinfo(name)
        if file is None or info.file_size < WORTH_MAPPING or not name.endswith(".npy"):
            return None
        with self._members.open(name) as member:
            np.lib.format.read_magic(member)
            shape, by_columns, dtype = np.lib.format.read_array_header_1_0(member)
            if dtype.itemsize > 1 or by_columns:
                return None
            start = member.tell()
            while member.read(WORTH_MAPPING):  # this tests the checksum
                pass
        file.seek(info.header_offset)
        start += info.header_offset + _LOCAL_HEADER.size + sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size)))
        # Copy-on-write, because numba would compile each kernel again for a read-only array.
        return np.asarray(np.memmap(file, dtype, "c", start, shape))

    def _array(self, name: str) -> np.ndarray:
        if (mapped := self._mapped(name)) is not None:
            return mapped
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
def open_archive(path: Path, form: FileFormat, mapped: bool = False) -> Iterator[Archive]:
    """Open a file of this format, at this version or an earlier one. An error in the block is reported as damage.

    Mapping is quicker than reading, but is only for the cache: a user may write over a file of their own at any time.
    """
    foreign = InputError.at(path, f"This is not an SClassify {form.noun}.")
    with reading(path), path.open("rb") as file:
        if file.read(2) != b"PK":
            raise foreign
        with zipfile.ZipFile(file) as members:
            archive = Archive(members, file if mapped else None)
            if archive.manifest.get("format") != form.name:
                raise foreign
            if archive.manifest["version"] > form.version:
                writer = archive.manifest.get("written_by")
                raise InputError.at(path, f"A newer SClassify ({writer}) saved this {form.noun}. Upgrade to open it.")
            yield archive
