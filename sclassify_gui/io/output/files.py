"""Writing a file so that a crash or a full disk never harms the earlier one.

The content goes into a draft, which is a hidden temporary file beside the target, and the draft is then renamed.
"""

import io
import os
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TextIO

from sclassify_gui.io.names import LONGEST_NAME
from sclassify_gui.runtime.problems import InputError

Writer = Callable[[IO[bytes]], object]
ABANDONED_SECONDS = 3_600
# These count as streams even when the shell has redirected them to an ordinary file.
_DESCRIPTOR_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_DRAFT = re.compile(r"\.(.+)\.[0-9a-f]{8}\.part", re.DOTALL)


def text_writer(write: Callable[[TextIO], object]) -> Writer:
    """Turn a function that writes text into one that writes UTF-8."""

    def encoded(file: IO[bytes]) -> None:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        try:
            write(text)
        finally:
            text.detach()

    return encoded


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn a failure to write into a sentence that names the file."""
    try:
        yield
    except OSError as error:
        cause = f"It cannot be written ({error.strerror})."
        if isinstance(error, PermissionError) and os.path.lexists(path):
            cause += " If another program has it open, close it there."
        raise InputError.at(path, cause) from None


def is_stream(path: Path) -> bool:
    """Tell whether this is a pipe or a device such as /dev/stdout, which is written to and never replaced."""
    redirected = str(path).startswith(_DESCRIPTOR_PATHS)
    return redirected or (path.exists() and not (path.is_file() or path.is_dir()))


def link_target(path: Path) -> Path:
    """Return the file to replace. For a symbolic link that is its target, so that the link itself stays."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def draft_path(path: Path, token: str | None = None) -> Path:
    """Return a hidden name beside the file. It is random, unless a token is given that lets it be found again."""
    tag = os.urandom(4).hex() if token is None else f"{zlib.crc32(os.fsencode(token + path.name)):08x}"
    return path.with_name(f".{path.name[:LONGEST_NAME]}.{tag}.part")


def drafts_in(folder: Path) -> dict[Path, str]:
    """Return the drafts in a folder, each with the start of the name of the file that it was to become."""
    with suppress(OSError):
        return {path: found[1] for path in folder.iterdir() if (found := _DRAFT.fullmatch(path.name))}
    return {}


def is_abandoned(draft: Path) -> bool:
    """Tell whether nothing has been added to a draft for so long that its job must have been killed."""
    with suppress(OSError):
        return time.time() - draft.stat().st_mtime > ABANDONED_SECONDS
    return False


def discard(path: Path) -> None:
    """Delete a file of our own if possible. One that stays is cleared away by a later write."""
    with suppress(OSError):
        path.unlink()


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be written, so that a long run does not end with nowhere to put its results."""
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if os.path.lexists(path))
    probe = draft_path(nearest / "probe")  # not a TemporaryFile: on Windows it retries for ever if access is denied
    with writing(folder):
        probe.touch(exist_ok=False)
    discard(probe)


def write_draft(draft: Path, target: Path, write: Writer) -> None:
    """Write the complete draft of a file, with the permissions of the one that it will replace."""
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open("xb") as file:
        write(file)
        file.flush()
        if target.exists():
            os.fsync(file.fileno())
            draft.chmod(target.stat().st_mode)


@contextmanager
def replacing(path: Path, write: Writer) -> Iterator[Path]:
    """Write a draft and yield it. It takes the file's place when the block ends without an error."""
    target = link_target(path)
    for old_draft, name in drafts_in(target.parent).items():
        if name == target.name[:LONGEST_NAME] and (name == target.name or is_abandoned(old_draft)):
            discard(old_draft)
    draft = draft_path(target)
    try:
        with writing(path):
            write_draft(draft, target, write)
            yield draft
            draft.replace(target)
    finally:
        discard(draft)


def write_file(path: Path, write: Writer) -> None:
    """Replace the file in one step, whoever wrote it. `overwriting` decides whether that is allowed."""
    with writing(path):
        if is_stream(path):
            with path.open("ab") as file:
                write(file)
        else:
            with replacing(path, write):
                pass
