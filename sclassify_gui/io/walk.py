"""The files in a folder at any depth, or in a tar or zip archive. Archives are read in place, never unpacked."""

import os
import re
import tarfile
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

from sclassify_gui.io.output.manifest import read_manifest
from sclassify_gui.io.text import InputFile, checksum, reading, unpacked
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem, counted

_TAR_MAGIC = slice(257, 262)
# Notes, logs and scripts are ignored, because a quoted line in them starts with >, like a FASTA header.
_PROSE = re.compile(r"(readme|licen[cs]e|changelog)(\.txt)?|.*\.(md|rmd|rst|log|sh|py|r)", re.IGNORECASE)
OWN_RESULTS = "that SClassify wrote. To use its results, name library.tsv or the families folder."


def _is_tar(path: Path) -> bool:
    try:
        with reading(path), unpacked(InputFile(path)) as (stream, _):
            return stream.read(_TAR_MAGIC.stop)[_TAR_MAGIC] == b"ustar"
    except InputError:  # its reader will say what is wrong
        return False


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"  # by name, because a workbook is a zip too


def holds_files(path: Path) -> bool:
    """Tell whether this is a folder or an archive."""
    with reading(path):
        return path.is_dir() or (path.is_file() and (_is_zip(path) or _is_tar(path)))


def _unchanged_results(folder: Path) -> list[Path]:
    """Return the files that SClassify wrote in this folder and that nobody has changed since."""
    unchanged = []
    for name, written in read_manifest(folder).files.items():
        with suppress(OSError):
            if (path := folder / name).is_file() and checksum(path) == written.sha256:
                unchanged.append(path)
    return unchanged


def walk_folder(folder: Path, ignored: list[Problem]) -> Iterator[Path]:
    """Yield the files in order of their paths. Hidden ones, and the results of earlier runs, are passed over."""
    visited: set[str] = set()  # a link may lead back up
    results: set[Path] = set()

    def visit(here: Path) -> Iterator[Path]:
        visited.add(os.path.realpath(here))
        with reading(here):
            paths = sorted(path for path in here.iterdir() if not path.name.startswith("."))
        if written := _unchanged_results(here):
            results.update(written)
            ignored.append(Problem(str(here), 0, "", f"Ignored: {counted(len(written), 'file')} {OWN_RESULTS}"))
        for path in paths:
            with reading(path):
                is_folder = path.is_dir()
                is_file = path.is_file()
            if is_folder and os.path.realpath(path) not in visited:
                try:
                    yield from visit(path)
                except InputError as error:
                    ignored.append(Problem(str(path), 0, "", f"Folder ignored. {error.cause}"))
            elif not (is_folder or is_file or path.is_symlink()):
                ignored.append(Problem(str(path), 0, "", "Ignored: it is not an ordinary file."))
            elif not is_folder and path not in results:
                yield path

    return visit(folder)


def _member_path(archive: Path, name: str) -> Path | None:
    """Return a path for an archive's member that stays under the archive's own, or None if the member is hidden."""
    parts = [part for part in PurePosixPath(name).parts if part not in ("/", "..")]
    return None if any(part.startswith(".") for part in parts) else archive.joinpath(*parts)


def _zip_members(path: Path, monitor: Monitor) -> Iterator[InputFile]:
    with zipfile.ZipFile(path) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        for done, member in enumerate(members):
            monitor.report("Reading", done / len(members))
            if not member.is_dir() and (name := _member_path(path, member.filename)):
                with archive.open(member) as content:
                    yield InputFile(name, content)


def _tar_members(path: Path, ignored: list[Problem], monitor: Monitor) -> Iterator[InputFile]:
    size = path.stat().st_size
    with unpacked(InputFile(path)) as (stream, raw), tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            monitor.report("Reading", raw.tell() / size)
            if member.isdir() or not (name := _member_path(path, member.name)):
                continue
            if member.isfile():
                yield InputFile(name, archive.extractfile(member))
            else:
                ignored.append(Problem(str(name), 0, "", "Ignored: it is a link, not a file."))
        # tarfile takes a damaged or missing header for the end, but a whole archive ends in a block of zeros.
        end = archive.fileobj.read(tarfile.BLOCKSIZE)
        if not end or any(end):
            raise EOFError


def _all_files(path: Path, ignored: list[Problem], monitor: Monitor) -> Generator[InputFile]:
    if path.is_dir():
        paths = list(walk_folder(path, ignored))
        for done, each in enumerate(paths):
            monitor.report("Reading", done / len(paths))
            yield InputFile(each)
    else:
        with reading(path):
            yield from _zip_members(path, monitor) if _is_zip(path) else _tar_members(path, ignored, monitor)


def files_in(path: Path, ignored: list[Problem], monitor: Monitor) -> Generator[InputFile]:
    """Yield each file of a folder or an archive. An archive's member must be read before the next is asked for."""
    with closing(_all_files(path, ignored, monitor)) as files:
        for file in files:
            if _PROSE.fullmatch(file.path.name):
                ignored.append(Problem(str(file.path), 0, "", "File ignored. It is named as a note, log or script."))
            else:
                yield file
