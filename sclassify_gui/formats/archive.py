"""A record of plain values and arrays as a zip: JSON, with each array in a file of its own. Nothing is pickled."""

import json
import struct
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from sclassify_gui.formats.output import Writer
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import texts

Record = dict[str, Any]
MANIFEST = "manifest.json"
ARRAY = "$array"
WORTH_MAPPING = 1 << 20
ALIGNMENT = 64
_HEADER = struct.Struct("<26xHH")  # of a member: it ends in the lengths of the name and the extra field that follow
_ZIP64_EXTRA, _PADDING_ID = 20, 0xD935


def _aligned(name: str, at: int) -> zipfile.ZipInfo:
    """Padded so that its array can be mapped."""
    info, padding = zipfile.ZipInfo(name), -(at + _HEADER.size + len(name) + _ZIP64_EXTRA + 4) % ALIGNMENT
    info.extra = struct.pack(f"<HH{padding}x", _PADDING_ID, padding)
    return info


def _mapped(file: IO[bytes], info: zipfile.ZipInfo, member: IO[bytes]) -> np.ndarray:
    np.lib.format.read_magic(member)
    (shape, by_columns, dtype), skipped = np.lib.format.read_array_header_1_0(member), member.tell()
    while member.read(WORTH_MAPPING):  # this tests the checksum
        pass
    if dtype.hasobject:
        raise ValueError("not a plain array")
    file.seek(info.header_offset)
    skipped += info.header_offset + _HEADER.size + sum(_HEADER.unpack(file.read(_HEADER.size)))
    # Copy-on-write, because numba would compile each kernel again for a read-only array.
    return np.asarray(np.memmap(file, dtype, "c", skipped, shape, "F" if by_columns else "C"))


def archive_writer(record: Record) -> Writer:
    """Return a function that writes the record to an open file."""

    def write(file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:

            def stored(value: object) -> object:
                if isinstance(value, np.generic):
                    return value.item()
                assert isinstance(value, np.ndarray)
                name = f"arrays/{len(archive.filelist)}.{'json' if value.dtype == object else 'npy'}"
                with archive.open(
                    _aligned(name, file.tell() if file.seekable() else 0), "w", force_zip64=True
                ) as member:
                    if value.dtype == object:
                        member.write(json.dumps(value.tolist()).encode())
                    else:
                        np.lib.format.write_array(member, value, allow_pickle=False)
                return {ARRAY: name}

            archive.writestr(MANIFEST, json.dumps(record, default=stored), zipfile.ZIP_DEFLATED)

    return write


def read_archive(path: Path, check: Callable[[Record], None], mapped: bool = False) -> Record:
    """`check` sees the manifest before any array is read."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError.at(path, "This is not an SClassify project.")
        with zipfile.ZipFile(file) as archive:

            def loaded(value: Record) -> object:
                if ARRAY not in value:
                    return value
                with archive.open(value[ARRAY]) as member:
                    if value[ARRAY].endswith(".json"):
                        return texts(map(str, json.load(member)))
                    if mapped and (info := archive.getinfo(value[ARRAY])).file_size > WORTH_MAPPING:
                        return _mapped(file, info, member)
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    member.read()  # the checksum is tested only at the end
                    return array

            manifest = archive.read(MANIFEST) if MANIFEST in archive.namelist() else b"{}"
            check(json.loads(manifest))
            return dict(json.loads(manifest, object_hook=loaded))
