"""A large library's files are parsed once. After that their checksums find it in the cache."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.formats.archive import Record
from sclassify_gui.formats.cache import Cache
from sclassify_gui.formats.text import reading, source_of

WORTH_KEEPING = 10_000_000  # bytes


class _Files(NamedTuple):
    digest: bytes

    @classmethod
    def of(cls, paths: Sequence[Path]) -> "_Files":
        sources = []
        for path in paths:
            with reading(path):
                sources.append(source_of(path))
        return cls(repr(sources).encode())


def recalled(paths: Sequence[Path], about: object, read: Callable[[], Record], cached: bool) -> Record:
    """`about` is all that `read` depends on besides the files."""
    if not (cached and all(map(os.path.isfile, paths))) or sum(map(os.path.getsize, paths)) < WORTH_KEEPING:
        return read()
    store = Cache(files := _Files.of(paths))
    if (record := store.find(about, dict)) is None:
        record = read()
        if _Files.of(paths) == files:  # they did not change while they were read
            store.keep(about, record)
    return record
