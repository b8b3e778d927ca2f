"""The record, in a folder of results, of the files that SClassify wrote there."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from sclassify_gui.io.output.files import discard, write_file

MANIFEST_NAME = ".sclassify-files.json"
STANDS_ALONE = ""  # the `result` of a file that belongs to no set of results


@dataclass(frozen=True)
class WrittenFile:
    """The manifest's record of one file."""

    sha256: str
    result: str  # identifies the result that the file shows, or STANDS_ALONE


@dataclass(frozen=True)
class Change:
    """A replacement that has begun. It is recorded first, so that one that is cut short can be undone."""

    token: str  # names the backups
    added: dict[str, WrittenFile]
    displaced: list[str]  # the files that were there, and are replaced or deleted


@dataclass(frozen=True)
class Manifest:
    """The files that SClassify wrote in a folder, by their paths in it, with forward slashes."""

    files: dict[str, WrittenFile] = field(default_factory=dict)
    pending: Change | None = None  # a replacement that has begun and not ended


def _inside(name: str) -> str:
    """Return the name, or raise ValueError if it leads outside the folder, which may have come from somebody else."""
    path = PureWindowsPath(name)  # this knows the roots and separators of every system
    if path.anchor or ".." in path.parts or "\0" in name:
        raise ValueError(name)
    return name


def _entries(stored: dict[str, Any]) -> dict[str, WrittenFile]:
    return {_inside(name): WrittenFile(str(each["sha256"]), str(each["result"])) for name, each in stored.items()}


def read_manifest(folder: Path) -> Manifest:
    """Return the folder's manifest. If that is missing or damaged, no file counts as ours."""
    try:
        stored = json.loads((folder / MANIFEST_NAME).read_bytes())
        if change := stored["pending"]:
            change = Change(str(change["token"]), _entries(change["added"]), list(map(_inside, change["displaced"])))
        return Manifest(_entries(stored["files"]), change or None)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return Manifest()


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Replace the folder's manifest, or remove it if there is nothing to record."""
    if manifest == Manifest():
        discard(folder / MANIFEST_NAME)
    else:
        text = json.dumps(asdict(manifest), indent=1, sort_keys=True) + "\n"
        write_file(folder / MANIFEST_NAME, lambda file: file.write(text.encode()))
