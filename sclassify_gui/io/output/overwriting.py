"""Which files may be replaced or deleted: those that SClassify wrote and nobody has changed, and never an input."""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from sclassify_gui.data.proteins import Source
from sclassify_gui.io.names import LONGEST_NAME
from sclassify_gui.io.output.files import Writer, is_stream, replacing, write_file, writing
from sclassify_gui.io.text import checksum
from sclassify_gui.runtime.problems import InputError, some_of

IS_INPUT = "It is one of the inputs, so it is never replaced. Choose another place for the results."


class FileConflict(InputError):
    """Files are in the way, and only the user can allow them to be replaced. `cause` names them."""


def _identity(path: str | Path) -> tuple[int, int | str] | None:
    """Return what is equal for all the paths and links that lead to one file, or None if there is no file."""
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino or os.path.realpath(path)  # some network drives number no files


class OverwriteGuard:
    """Looks at each file that is about to be replaced or deleted, and then refuses all that must not be."""

    def __init__(self, inputs: Iterable[Source], force: bool) -> None:
        self._force = force
        self._unknown: list[str] = []
        self._changed: list[str] = []
        self._input_files: set[object] = set()
        self._input_checksums: set[str] = set()
        self._moved_checksums: set[str] = set()
        for source in inputs:
            identity = _identity(source.location) if source.location else None
            self._input_files.add(identity or _identity(source.path))
            self._input_checksums.add(source.sha256)
            if not identity:
                self._moved_checksums.add(source.sha256)

    def admit(self, path: Path, written: Collection[str]) -> bool:
        """Check a file that is about to be replaced or deleted. Return False if it is an input, and otherwise True.

        `written` holds the checksums of what SClassify wrote under this name. A file with none of them is noted for
        `refuse_conflicts`.
        """
        with writing(path):
            if path.is_dir():
                raise InputError.at(path, "It cannot be written (it is a folder).")
            if not path.is_file():
                return True
            if _identity(path) in self._input_files:
                return False
            if is_stream(path):
                return True
            sha256 = checksum(path)
        # An input that has been moved or copied is known by its content. Our own output may be equal to one
        # that is safe elsewhere, as when an exported library was copied and then used.
        protected = self._moved_checksums if sha256 in written else self._input_checksums
        if sha256 in protected:
            return False
        if sha256 not in written:
            (self._changed if written else self._unknown).append(str(path))
        return True

    def refuse_conflicts(self) -> None:
        """Raise FileConflict if any admitted file is unknown or changed, unless the user has allowed that."""
        if self._force or not (self._unknown or self._changed):
            return
        sentences = []
        if self._unknown:
            sentences.append(f"SClassify has no record of writing {some_of(self._unknown)}.")
        if self._changed:
            sentences.append(f"Something has changed {some_of(self._changed)} since SClassify wrote there.")
        cause = " ".join(sentences)
        them = "it" if len(self._unknown + self._changed) == 1 else "them"
        error = FileConflict(f"{cause} Nothing was written. Choose another place, or use --force to give {them} up.")
        error.cause = cause
        raise error


def _checksum_file(path: Path) -> Path:
    """Return the hidden file that records this one's checksum.

    A file that stands alone has its own record, so that jobs and users who share a folder share no file.
    """
    start = os.fsencode(path.name)[: 4 * LONGEST_NAME].decode(errors="ignore")  # the limit on a name is in bytes
    return path.with_name(f".{start}.sclassify-sha256")


def _recorded(path: Path) -> list[str]:
    with suppress(OSError, ValueError):
        return _checksum_file(path).read_text("ascii").split()
    return []


def check_file(path: Path, inputs: Iterable[Source], force: bool, opened_as: Sequence[str] = ()) -> None:
    """Refuse to replace a single file that is not ours. `opened_as` holds its checksum if the user has it open."""
    with writing(path):
        is_empty = path.is_file() and not path.stat().st_size  # mktemp and workflow managers make these for us
    guard = OverwriteGuard(inputs, force or is_empty)
    if not guard.admit(path, [*_recorded(path), *opened_as]):
        raise InputError.at(path, IS_INPUT)
    guard.refuse_conflicts()


def write_recorded_file(
    path: Path, write: Writer, inputs: Sequence[Source], force: bool, opened_as: Sequence[str] = ()
) -> None:
    """Write a single file if `check_file` allows it, and record its checksum for the next time."""
    check_file(path, inputs, force, opened_as)
    if is_stream(path):
        write_file(path, write)
        return

    def record(*checksums: str) -> None:
        write_file(_checksum_file(path), lambda file: file.write("\n".join([*checksums, ""]).encode()))

    with replacing(path, write) as draft:
        check_file(path, inputs, force, opened_as)  # again, because writing may have taken minutes
        sha256 = checksum(draft)
        record(sha256, *_recorded(path))  # both, in case of a kill before the draft is in place
    record(sha256)
