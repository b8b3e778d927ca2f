"""A prepared library and its file. docs/prepared-libraries.md describes the format."""

import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path, PurePath
from typing import Generic, TypeVar

from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.io.archive import FileFormat, archive_writer, open_archive
from sclassify_gui.io.labels.labelling import map_labels
from sclassify_gui.io.output.files import Writer
from sclassify_gui.io.output.overwriting import write_recorded_file
from sclassify_gui.io.serialise import Record, from_record, to_record
from sclassify_gui.io.text import source_of
from sclassify_gui.runtime.problems import InputError

SUFFIX = ".sclib"
# Raise the version whenever the same library would give other parts. The cache is keyed by it.
FORMAT = FileFormat("sclassify-library", 2, "prepared library")

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class PreparedLibrary(Library):
    """A library with the parts that take long to make: its indexes, profiles and fitted models.

    The parts are held by name, as records. Each scorer and classifier reads its own through a `Part`.
    """

    parts: Mapping[str, Record] = field(default_factory=dict, metadata={"stored": False})
    file: Source | None = field(default=None, metadata={"stored": False})  # that it was loaded from

    @classmethod
    def bare(cls, library: Library) -> "PreparedLibrary":
        """Return the library with no parts."""
        return cls(**{each.name: getattr(library, each.name) for each in fields(Library)})

    def with_parts(self, parts: Mapping[str, Record]) -> "PreparedLibrary":
        """Return the library with these parts as well."""
        return replace(self, parts={**self.parts, **parts}) if parts else self

    def writer(self) -> Writer:
        """Return a function that writes the library to an open file. It names its sources without their folders."""
        library = replace(self, proteins=_without_folders(self.proteins))
        return archive_writer(FORMAT, {"library": to_record(library), "parts": dict(sorted(self.parts.items()))})

    def save(self, path: Path, force: bool = False) -> None:
        """Write the file, unless that would replace an input or somebody else's file."""
        write_recorded_file(path, self.writer(), self.proteins.sources, force)

    @classmethod
    def load(cls, path: Path) -> "PreparedLibrary":
        """Read a prepared file, which from then on is the library's only source."""
        with open_archive(path, FORMAT) as archive, ThreadPoolExecutor(1) as pool:
            checksum = pool.submit(source_of, path)
            library = from_record(cls, archive.loaded(archive.manifest["library"]))
            is_current = archive.manifest["version"] == FORMAT.version
            parts = archive.loaded(archive.manifest["parts"]) if is_current else {}
            origins = ", ".join(dict.fromkeys(source.families_from for source in library.proteins.sources))
            file = checksum.result()._replace(families_from=origins)
        return replace(library, proteins=replace(library.proteins, sources=(file,)), parts=parts, file=file)


def _without_folders(proteins: Proteins) -> Proteins:
    def name(path: str) -> str:
        return PurePath(path).name

    return replace(
        proteins,
        files=map_labels(proteins.files, name),
        problems=tuple(replace(problem, file=name(problem.file)) for problem in proteins.problems),
        sources=tuple(source._replace(path=name(source.path), location="") for source in proteins.sources),
    )


def _manifest(path: Path) -> Record:
    """Return the manifest of a prepared file, and an empty one for any other file."""
    with suppress(InputError, OSError):
        if path.is_file():
            with open_archive(path, FORMAT._replace(version=sys.maxsize)) as archive:
                return archive.manifest
    return {}


def is_prepared_file(path: Path) -> bool:
    """Tell by its name, or else by its content, whether a file is a prepared library."""
    return (path.suffix.lower() == SUFFIX) or bool(_manifest(path))


def is_prepared_hierarchy(path: Path) -> bool:
    """Tell whether a file is a library that was prepared for the consensus."""
    library = _manifest(path).get("library")
    return isinstance(library, dict) and library.get("parents") is not None


@dataclass(frozen=True)
class Part(Generic[Value]):
    """The name and type of one part of a prepared library."""

    name: str
    kind: type[Value]
    fits: Callable[[Value, Library], object] = field(compare=False)  # whether a stored value suits this library

    def of(self, prepared: PreparedLibrary) -> Value:
        """Return the part, which must be there."""
        return from_record(self.kind, prepared.parts[self.name])

    def find(self, prepared: PreparedLibrary) -> Value | None:
        """Return the part, or None if it is missing or this version of SClassify cannot use it."""
        with suppress(LookupError, ValueError, TypeError, AttributeError, InputError):
            value = self.of(prepared)
            return value if self.fits(value, prepared) else None
        return None

    def added_to(self, prepared: PreparedLibrary, value: Value) -> PreparedLibrary:
        """Return the library with this value as the part."""
        return prepared.with_parts({self.name: to_record(value)})
