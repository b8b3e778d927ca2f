"""A record of plain values and arrays as a zip: JSON, with each array in a file of its own. Nothing is pickled."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import numpy as np

from sclassify_gui.formats.output import write_files
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import texts

MANIFEST = "manifest.json"
ARRAY = "$array"


def write_archive(path: Path, record: dict[str, Any]) -> None:
    def write(file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:

            def stored(value: object) -> object:
                if isinstance(value, np.generic):
                    return value.item()
                assert isinstance(value, np.ndarray)
                name = f"arrays/{len(archive.filelist)}.{'json' if value.dtype == object else 'npy'}"
                with archive.open(name, "w", force_zip64=True) as member:
                    if value.dtype == object:
                        member.write(json.dumps(value.tolist()).encode())
                    else:
                        np.lib.format.write_array(member, value, allow_pickle=False)
                return {ARRAY: name}

            archive.writestr(MANIFEST, json.dumps(record, default=stored), zipfile.ZIP_DEFLATED)

    write_files({path: write})


def read_archive(path: Path, check: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """`check` sees the manifest before any array is read."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise InputError.at(path, "This is not an SClassify project.")
        with zipfile.ZipFile(file) as archive:

            def loaded(value: dict[str, Any]) -> object:
                if ARRAY not in value:
                    return value
                with archive.open(value[ARRAY]) as member:
                    if value[ARRAY].endswith(".json"):
                        return texts(map(str, json.load(member)))
                    array = np.lib.format.read_array(member, allow_pickle=False)
                    member.read()  # the checksum is tested only at the end
                    return array

            manifest = archive.read(MANIFEST) if MANIFEST in archive.namelist() else b"{}"
            check(json.loads(manifest))
            return dict(json.loads(manifest, object_hook=loaded))
