"""What has been worked out about a library, kept on disk by content. Nothing here is ever needed."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from sclassify_gui import __version__
from sclassify_gui.formats.archive import read_archive, write_archive
from sclassify_gui.formats.lessons import Record
from sclassify_gui.formats.text import reading
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Library
from sclassify_gui.resource import resource

FOLDER_VARIABLE = "SCLASSIFY_CACHE"
MOST_BYTES = 500_000_000
SUFFIX = ".sclassify-cache"

Value = TypeVar("Value")


def cache_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or user_cache_path("SClassify", appauthor=False))


@cache
def _program() -> bytes:
    """Any change to the code or its coefficients makes earlier entries stale."""
    files = [*sorted(Path(__file__).parents[1].rglob("*.py")), *sorted(resource("").glob("*.json"))]
    return hashlib.sha256(b"".join([__version__.encode(), *(path.read_bytes() for path in files)])).digest()


def _make_room(folder: Path) -> None:
    """The least recently used go first."""
    entries, total = [(path.stat(), path) for path in folder.glob(f"*{SUFFIX}")], 0
    for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        total += facts.st_size
        if total > MOST_BYTES:
            path.unlink(missing_ok=True)


class Cache:
    def __init__(self, library: Library, enabled: bool) -> None:
        self._digest = None
        if enabled:
            proteins, self._digest = library.proteins, hashlib.sha256(_program())
            for names in (proteins.ids, library.families):
                self._digest.update(repr(names.tolist()).encode())
            for array in (proteins.lengths, proteins.residues, library.family_of):
                self._digest.update(array.tobytes())

    def _path(self, about: object) -> Path | None:
        if self._digest is None:
            return None
        return cache_folder() / (hashlib.sha256(self._digest.digest() + repr(about).encode()).hexdigest() + SUFFIX)

    def find(self, about: object, load: Callable[[Record], Value]) -> Value | None:
        """Nothing, where an entry is missing or damaged."""
        if path := self._path(about):
            with contextlib.suppress(InputError), reading(path):
                record = read_archive(path, lambda _: None)
                with contextlib.suppress(OSError):
                    path.touch()
                return load(record["value"]) if record["name"] == path.name else None
        return None

    def keep(self, about: object, record: Record) -> None:
        if path := self._path(about):
            with contextlib.suppress(InputError, OSError):
                path.parent.mkdir(0o700, parents=True, exist_ok=True)  # a profile gives away its family's sequences
                write_archive(path, {"name": path.name, "value": record})
                _make_room(path.parent)
