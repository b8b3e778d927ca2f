"""A large library's files are parsed once. After that their checksums find it in the cache."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.formats.cache import Cache
from sclassify_gui.formats.lessons import Record
from sclassify_gui.formats.stored import load_proteins, store_proteins
from sclassify_gui.formats.text import reading, source_of
from sclassify_gui.model.proteins import Library

WORTH_KEEPING = 10_000_000  # bytes


class _Files(NamedTuple):
    digest: bytes

    @classmethod
    def of(cls, paths: Sequence[Path], labels: Path | None) -> "_Files":
        sources = []
        for path in (*paths, labels):
            with reading(path or Path()):
                sources.append(path and source_of(path))
        return cls(repr(sources).encode())


def _load(record: Record) -> Library:
    return Library(load_proteins(record["proteins"]), record["families"], record["family_of"])


def recalled(paths: Sequence[Path], labels: Path | None, how: object, read: Callable[[], Library]) -> Library:
    if not all(map(os.path.isfile, filter(None, (*paths, labels)))) or sum(map(os.path.getsize, paths)) < WORTH_KEEPING:
        return read()
    store = Cache(files := _Files.of(paths, labels))
    if (library := store.find(how, _load)) is None:
        library = read()
        if _Files.of(paths, labels) == files:  # they did not change while they were read
            record = {"families": library.families, "family_of": library.family_of}
            store.keep(how, record | {"proteins": store_proteins(library.proteins)})
    return library
