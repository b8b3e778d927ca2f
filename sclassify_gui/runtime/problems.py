"""What can be wrong with a user's input."""

import errno
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike


def place(file: str | PathLike[str], line: int = 0) -> str:
    """Return a file and a line as a message names them. Line 0 means the whole file."""
    return f"{file}, line {line}" if line else str(file)


class InputError(Exception):
    """The job cannot go on. The message is a sentence for the user."""

    cause = ""  # the message without the file and line

    @classmethod
    def at(cls, file: str | PathLike[str], cause: str, line: int = 0) -> "InputError":
        """Return an error whose message starts with the file and line."""
        error = cls(f"{place(file, line)}: {cause}")
        error.cause = cause
        return error


@dataclass(frozen=True, slots=True)
class Problem:
    """A record that was skipped or altered, or that deserves a look. Line 0 means the whole file."""

    file: str
    line: int
    id: str
    cause: str

    def __str__(self) -> str:
        return f"{place(self.file, self.line)}: {self.id + ': ' if self.id else ''}{self.cause}"


def shortage(error: BaseException) -> str | None:
    """Return a sentence if the error means that the machine ran out of memory or disk space."""
    if isinstance(error, MemoryError) or getattr(error, "errno", 0) == errno.ENOMEM or "start new thread" in str(error):
        return "There is not enough memory for this job."
    if getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk is full. Free some room and try again."
    return None


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return a count with its noun, such as "1 protein" or "1,200 proteins"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def some_of(names: Sequence[str], most: int = 8) -> str:
    """List the first few names in words: "a, b and 3 more"."""
    shown = list(names) if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
