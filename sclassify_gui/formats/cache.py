"""What has been worked out about a library, kept on disk by content. Nothing here is ever needed."""

import contextlib
import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

from sclassify_gui import __version__
from sclassify_gui.formats.archive import Record, archive_writer, read_archive
from sclassify_gui.formats.output import is_abandoned, write_file
from sclassify_gui.formats.text import reading
from sclassify_gui.model.problems import InputError
from sclassify_gui.resource import cache_folder, make_cache_folder, resource

SIZE_VARIABLE = "SCLASSIFY_CACHE_GB"
USUAL_GIGABYTES = 4
SUFFIX = ".sclassify-cache"

Value = TypeVar("Value")


def _most_bytes() -> float:
    try:
        return float(os.environ.get(SIZE_VARIABLE) or USUAL_GIGABYTES) * 1e9
    except ValueError:
        raise InputError(f"{SIZE_VARIABLE} must be a number of gigabytes, such as 10 or 0.5.") from None


@cache
def program_digest() -> bytes:
    """Any change to the code or its coefficients makes earlier entries stale."""
    files = [*sorted(Path(__file__).parents[1].rglob("*.py")), *sorted(resource("").glob("*.json"))]
    return hashlib.sha256("".join([__version__, *(path.read_text("utf-8") for path in files)]).encode()).digest()


def _make_room(folder: Path, most_bytes: float) -> None:
    """The least recently used go first, and so do the drafts of a process that was killed."""
    entries, total = [(path.stat(), path) for path in folder.iterdir() if SUFFIX in path.name], 0
    for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        is_draft = path.suffix != SUFFIX
        if is_abandoned(path) if is_draft else total + facts.st_size > most_bytes:
            with contextlib.suppress(OSError):  # Windows keeps a file that another process has mapped
                path.unlink()
        else:
            total += facts.st_size


class Subject(Protocol):
    @property
    def digest(self) -> bytes: ...


_held = WeakKeyDictionary[Subject, dict[Path | None, Record]]()


class Cache:
    """The entries about one subject, such as a library. With none, it holds nothing."""

    def __init__(self, subject: Subject | None) -> None:
        self._subject, self.enabled = subject, subject is not None

    def _path(self, about: object) -> Path | None:
        if self._subject is None:
            return None
        key = program_digest() + self._subject.digest + repr(about).encode()
        return cache_folder() / (hashlib.sha256(key).hexdigest()[:40] + SUFFIX)

    def has(self, about: object) -> bool:
        """Only `find` tells whether it is sound."""
        return os.path.isfile(self._path(about) or "")  # noqa: PTH113 - Path.is_file raises where access is denied

    def find(self, about: object, load: Callable[[Record], Value]) -> Value | None:
        """Nothing, where an entry is missing or damaged. Large arrays are mapped, not read."""
        if path := self._path(about):
            with contextlib.suppress(InputError), reading(path):
                record = read_archive(path, lambda _: None, mapped=True)
                with contextlib.suppress(OSError):
                    path.touch()
                return load(record["value"]) if record["name"] == path.name else None
        return None

    def keep(self, about: object, record: Record) -> None:
        if path := self._path(about):
            most_bytes = _most_bytes()
            with contextlib.suppress(InputError, OSError):
                make_cache_folder()
                write_file(path, archive_writer({"name": path.name, "value": record}))
                _make_room(path.parent, most_bytes)

    def fetch(self, about: object, make: Callable[[], Record]) -> Record:
        """While the subject lives, an entry is tested only once."""
        if self._subject is None:
            return make()
        held, path = _held.setdefault(self._subject, {}), self._path(about)
        if path not in held:
            if (record := self.find(about, dict)) is None:
                self.keep(about, made := make())
                record = self.find(about, dict) or made  # once it is mapped, its memory is free again
            held[path] = record
        return held[path]

    def forget(self, about: object) -> None:
        if path := self._path(about):
            with contextlib.suppress(OSError):
                path.unlink()
