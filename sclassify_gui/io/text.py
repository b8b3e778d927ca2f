"""Files as text, whatever their compression, encoding and line ends."""

import codecs
import hashlib
import io
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import webencodings
from xopen import xopen

from sclassify_gui.data.proteins import Source
from sclassify_gui.runtime.monitor import Cancelled
from sclassify_gui.runtime.problems import InputError

MAX_FILE_BYTES = 2 * 1024**3
MAX_LINE_CHARACTERS = 1 << 26
BLOCK = 1 << 21  # about how many characters a Block holds
CHUNK = 1 << 16  # how many bytes are read at once
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
OVERRUN = "\x1f"  # marks a header that MMseqs2 copied by running past the end of an entry
BINARY = "This is a binary file, not text."
_STRAY_NUL = re.compile(r"\0[^\0>\n]")


def _as_windows_1252(error: Any) -> tuple[str, int]:
    """Decode the bytes that are not UTF-8 as Windows-1252. This is an error handler for `codecs`."""
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


WINDOWS_1252 = "sclassify-windows-1252"
codecs.register_error(WINDOWS_1252, _as_windows_1252)


class EmptyFile(InputError):
    """The file holds nothing, or only blank lines."""


class InputFile(NamedTuple):
    """A file on disk, or a member of an archive."""

    path: Path  # for a member: the archive's path, then its own
    content: IO[bytes] | None = None  # a member's, which can be read once


class Block(NamedTuple):
    """Whole lines, each ending in \\n. Reading by blocks keeps memory small and the window responsive."""

    line: int  # the number of the first line
    text: str
    progress: float = 1.0  # the share of the file that has been read


def plain_name(path: Path) -> Path:
    """Return the file's name without a compression suffix such as .gz."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name)


def tidy(text: str) -> str:
    """Return the text without stray control characters, and ending in a newline.

    Joined files carry byte-order marks in the middle, DOS files end in Ctrl-Z, and MMseqs2 ends entries in NUL.
    """
    text = text.replace("\ufeff", "").replace("\x1a", "")
    if "\0" in text:
        text = re.sub(r"(?<=[^\n\0])\0+>", f">{OVERRUN}", text)
        text = re.sub(r"\0+(?=>|\n?\Z)", "", text)
    return text if text.endswith("\n") else text + "\n"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn any failure to read into an InputError that names the file."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError.at(path, "There is no such file.") from None
    except Exception as error:  # each decompressor has errors of its own
        reason = getattr(error, "strerror", None)
        cause = f"It cannot be read ({reason})." if reason else "It is cut short or damaged."
        raise InputError.at(path, cause) from None


@contextmanager
def unpacked(file: InputFile) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield the content with any compression undone, and the file itself."""
    # Browsers unpack downloads and keep the .gz. So xopen is not told the name, and goes by the content.
    if file.content:
        yield xopen(file.content, "rb", threads=0), file.content
        return
    with file.path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as raw:
        yield xopen(raw, "rb", threads=0), raw


def _whole_lines(stream: IO[bytes], path: Path) -> Iterator[str]:
    """Yield the text in pieces of about BLOCK characters, each of which ends where a line does."""
    chunks = iter(partial(stream.read, min(CHUNK, BLOCK)), b"")
    decoded, _ = webencodings.iter_decode(chunks, "utf-8", WINDOWS_1252)
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    held: list[str] = []
    size = 0
    for text in map(line_ends.decode, decoded):
        if "\0" in text and _STRAY_NUL.search(text):
            raise InputError.at(path, BINARY)
        size += len(text)
        if size >= BLOCK and (end := text.rfind("\n") + 1):
            yield "".join([*held, text[:end]])
            held = []
            text = text[end:]
            size = len(text)
        if size > MAX_LINE_CHARACTERS:
            raise InputError.at(path, f"A line has over {MAX_LINE_CHARACTERS:,} characters, which is the limit.")
        held.append(text)
    if size:
        yield "".join(held)


def read_blocks(file: Path | InputFile, most_bytes: int = MAX_FILE_BYTES) -> Generator[Block]:
    """Yield the file's text, from its first block that is not blank."""
    file = InputFile(file) if isinstance(file, Path) else file
    path = file.path
    characters = 0
    line = 1
    all_blank = True
    with reading(path), unpacked(file) as (stream, raw):
        file_size = 0 if file.content else path.stat().st_size
        for text in map(tidy, _whole_lines(stream, path)):
            characters += len(text)
            if "\0" in text:
                raise InputError.at(path, BINARY)
            if max(file_size, characters) > most_bytes:
                raise InputError.at(path, f"It holds more than {most_bytes >> 30} GiB, which is the limit. Split it.")
            all_blank = all_blank and text.isspace()
            if not all_blank:
                yield Block(line, text, raw.tell() / file_size if file_size else 0.0)
            line += text.count("\n")
    if all_blank:
        raise EmptyFile.at(path, "The file is empty.")


def checksum(path: Path) -> str:
    """Return the file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def source_of(path: Path) -> Source:
    """Return the record of which file was read. A pipe cannot be read twice, so it gets no checksum."""
    if not path.is_file():
        return Source(str(path), "")
    return Source(str(path), checksum(path), location=str(path.resolve()))


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    """Yield each line's number and its text, without the newline."""
    for block in blocks:
        yield from enumerate(block.text.removesuffix("\n").split("\n"), block.line)


def peeked(blocks: Iterator[Block]) -> tuple[Block, Iterator[Block]]:
    """Return the first block, and an iterator over all the blocks that still includes it."""
    first = next(blocks)
    return first, chain([first], blocks)
