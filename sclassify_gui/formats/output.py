"""Writing files so that a crash or a full disk never harms the earlier ones."""

import io
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import IO, TextIO

from sclassify_gui.model.problems import InputError

Writer = Callable[[IO[bytes]], object]
LONGEST_NAME = 60
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def text_writer(write: Callable[[TextIO], object]) -> Writer:
    def encoded(file: IO[bytes]) -> None:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        try:
            write(text)
        finally:
            text.detach()

    return encoded


def file_names(names: Iterable[str]) -> list[str]:
    """Safe on any system, and distinct even where case is ignored."""
    taken: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^\w.()+-]", "_", name)[:LONGEST_NAME].strip(".")
        stem = f"_{stem}" if not stem or stem[0] == "-" or _RESERVED.fullmatch(stem) else stem
        candidate, number = stem, 1
        while candidate.casefold() in taken:
            number += 1
            candidate = f"{stem}_{number}"
        taken[candidate.casefold()] = candidate
    return list(taken.values())


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError.at(path, f"It cannot be written ({error.strerror}).")


def is_stream(path: Path) -> bool:
    """A pipe or a device such as /dev/stdout, which is written to and never replaced."""
    redirected = str(path).startswith(("/dev/stdout", "/dev/fd/"))  # these may lead to a file that the shell holds
    return redirected or (path.exists() and not (path.is_file() or path.is_dir()))


def check_writable(folder: Path) -> None:
    """So that a long run does not end with nowhere to put its results. Creates nothing."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise _unwritable(folder, error) from None


def write_files(writers: Mapping[Path, Writer]) -> None:
    """Earlier files are replaced only once every new one is complete and on the disk."""
    drafts: dict[Path, Path] = {}
    try:
        for path, write in writers.items():
            if path.is_dir():
                raise InputError.at(path, "It cannot be written (it is a folder).")
            if is_stream(path):
                with path.open("ab") as file:
                    write(file)
                continue
            path = path.resolve() if path.is_symlink() else path  # the link itself must stay
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".{path.name[:LONGEST_NAME]}.{os.urandom(4).hex()}.part")
            with draft.open("xb") as file:
                drafts[path] = draft
                write(file)
                file.flush()
                if path.exists():
                    os.fsync(file.fileno())
                    draft.chmod(path.stat().st_mode)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise _unwritable(path, error) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def printable(text: str) -> str:
    """XML, and so xlsx, cannot hold control characters."""
    return _UNPRINTABLE.sub(" ", text)


def one_word(name: str) -> str:
    """For formats in which a space ends a name."""
    return "_".join(name.split())
