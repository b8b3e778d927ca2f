"""What has been worked out before, kept on disk by content. Nothing here is ever needed."""

import hashlib
import os
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Source
from sclassify_gui.io import prepared
from sclassify_gui.io.archive import FileFormat, archive_writer, open_archive
from sclassify_gui.io.output.files import Writer, discard, is_abandoned, write_file
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.io.serialise import Record, from_record, to_record
from sclassify_gui.io.text import reading, source_of
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.runtime.resource import cache_folder, code_digest, make_cache_folder

SIZE_VARIABLE = "SCLASSIFY_CACHE_GB"
USUAL_GIGABYTES = 4
SUFFIX = ".sclassify-cache"
FORMAT = FileFormat("sclassify-cache", 1, "cache entry")
WORTH_KEEPING = 10_000_000  # bytes; smaller files are parsed as quickly as they are read back

_CAN_REPLACE_MAPPED = os.name != "nt"  # a library's file is replaced whenever it gains a part
_IN_MEMORY = WeakKeyDictionary[Library, dict[Path, dict[str, Record]]]()  # so that a second job reads nothing

Value = TypeVar("Value")


def _most_bytes() -> float:
    try:
        return float(os.environ.get(SIZE_VARIABLE) or USUAL_GIGABYTES) * 1e9
    except ValueError:
        raise InputError(f"{SIZE_VARIABLE} must be a number of gigabytes, such as 10 or 0.5.") from None


def _trim(folder: Path, most_bytes: float) -> None:
    """Delete the least recently used entries beyond the limit, and the drafts of a process that was killed."""
    entries = [(path.stat(), path) for path in folder.iterdir() if SUFFIX in path.name]
    total = 0
    for facts, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        is_draft = path.suffix != SUFFIX
        if is_abandoned(path) if is_draft else total + facts.st_size > most_bytes:
            discard(path)
        else:
            total += facts.st_size


def _entry_path(key: bytes) -> Path:
    return cache_folder() / (hashlib.sha256(key).hexdigest()[:32] + SUFFIX)


def _write(path: Path, write: Writer) -> None:
    most_bytes = _most_bytes()
    with suppress(InputError, OSError):
        make_cache_folder()
        write_file(path, write)
        _trim(path.parent, most_bytes)


def _mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)


class LibraryCache:
    """The prepared file of one library. Its key is the library's content and the version of that format."""

    def __init__(self, library: Library, enabled: bool) -> None:
        self._library = library
        self._enabled = enabled and not library.is_empty

    @property
    def path(self) -> Path:
        """Where the file is, if it exists."""
        return _entry_path(f"{prepared.FORMAT.version}:".encode() + self._library.digest)

    @property
    def _held(self) -> dict[str, Record]:
        return _IN_MEMORY.setdefault(self._library, {}).setdefault(self.path, {})

    def names(self) -> set[str]:
        """Return the names of the parts that the file has."""
        with suppress(InputError):
            if self._enabled:
                with open_archive(self.path, prepared.FORMAT) as archive:
                    return set(archive.manifest["parts"])
        return set()

    def find(self, names: Collection[str]) -> dict[str, Record]:
        """Return as many of these parts as are there and undamaged."""
        if not (self._enabled and names):
            return {}
        held = self._held
        if missing := set(names) - set(held):
            with suppress(InputError), open_archive(self.path, prepared.FORMAT, _CAN_REPLACE_MAPPED) as archive:
                for name in missing.intersection(archive.manifest["parts"]):
                    held[name] = archive.loaded(archive.manifest["parts"][name])
        _mark_used(self.path)
        return {name: held[name] for name in names if name in held}

    def keep(self, library: PreparedLibrary) -> None:
        """Write the library's parts, together with any others that the file already has."""
        if self._enabled:
            self._held.update(library.parts)
            _write(self.path, library.with_parts(self.find(self.names())).writer())


class WorkCache:
    """Parsed files and a search's checkpoints. These are quick to make again, so any change to the code drops them."""

    def __init__(self, enabled: bool) -> None:
        self.enabled = enabled

    @staticmethod
    def _path(key: object) -> Path:
        return _entry_path(code_digest() + repr(key).encode())

    def find(self, key: object, kind: type[Value]) -> Value | None:
        """Return the value under this key, or None if it is missing or damaged."""
        if self.enabled:
            path = self._path(key)
            with suppress(InputError), open_archive(path, FORMAT, mapped=True) as archive:
                _mark_used(path)
                return from_record(kind, archive.loaded(archive.manifest[path.name]))
        return None

    def keep(self, key: object, value: object) -> None:
        """Store the value under this key."""
        if self.enabled:
            path = self._path(key)
            _write(path, archive_writer(FORMAT, {path.name: to_record(value)}))

    def forget(self, key: object) -> None:
        """Delete the value under this key."""
        if self.enabled:
            discard(self._path(key))


def _sources(paths: Sequence[Path]) -> list[Source]:
    sources = []
    for path in paths:
        with reading(path):
            sources.append(source_of(path))
    return sources


def parsed_once(
    paths: Sequence[Path], options: object, kind: type[Value], read: Callable[[], Value], cache: bool
) -> Value:
    """Call `read`, unless these are large files that were read before. `options` is all else that it depends on."""
    if not (cache and all(map(os.path.isfile, paths))) or sum(map(os.path.getsize, paths)) < WORTH_KEEPING:
        return read()
    store = WorkCache(enabled=True)
    sources = _sources(paths)
    value = store.find((sources, options), kind)
    if value is None:
        value = read()
        if _sources(paths) == sources:  # they did not change while they were read
            store.keep((sources, options), value)
    return value
