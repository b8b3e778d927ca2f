"""Files as text, whatever their compression, encoding and line ends."""

import hashlib
import io
import math
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from charset_normalizer import from_bytes
from xopen import xopen

from sclassify_gui.model.monitor import Cancelled
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Source

MAX_FILE_BYTES = 2 * 1024**3
MAX_LINE_CHARACTERS = 1 << 26
BLOCK = 1 << 21
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
OVERRUN = "\x1f"  # marks a header that MMseqs2 copied by running past the end of an entry
BINARY = "This is a binary file, not text. If it is a zip or tar archive, unpack it first."


class Block(NamedTuple):
    """Whole lines, each ending in \\n. Reading by blocks keeps memory small and the window alive."""

    line: int  # the number of the first
    text: str
    progress: float = 1.0


def plain_name(path: Path) -> Path:
    """The file's name without a suffix of compression."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name)


def tidy(text: str) -> str:
    """Joined files carry byte-order marks in the middle, DOS files end in Ctrl-Z, and MMseqs2 ends entries in NUL."""
    text = text.replace("\ufeff", "").replace("\x1a", "")
    if "\0" in text:
        text = re.sub(r"(?<=[^\n\0])\0+>", f">{OVERRUN}", text)
        text = re.sub(r"\0+(?=>|\n?\Z)", "", text)
    return text if text.endswith("\n") else text + "\n"


def _as_text(stream: BinaryIO, path: Path) -> io.TextIOWrapper:
    buffered = io.BufferedReader(cast(io.RawIOBase, stream), 2 * BLOCK)
    head = buffered.peek()
    whole_characters = next((at for at in range(BLOCK, len(head), 4) if head[at] < 0x80), None)
    matches = from_bytes(
        head[:whole_characters], threshold=math.inf, cp_isolation=ENCODINGS, preemptive_behaviour=False
    )
    if not matches:
        raise InputError.at(path, BINARY)
    # Ids look like noise in any encoding, so the first that fits is a better guess than the least noisy.
    return io.TextIOWrapper(
        buffered, min((match.encoding for match in matches), key=ENCODINGS.index), "surrogateescape"
    )


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns the many ways in which reading can fail into one sentence."""
    try:
        yield
    except (InputError, Cancelled, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError.at(path, "There is no such file.") from None
    except Exception as error:  # each decompressor has errors of its own
        reason = getattr(error, "strerror", None)
        raise InputError.at(
            path, f"It cannot be read ({reason})." if reason else "It is cut short or damaged."
        ) from None


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[BinaryIO, BinaryIO]]:
    """The content, and the file itself."""
    # Without its name, xopen goes by the content: browsers unpack downloads and keep the .gz.
    with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as raw:
        yield xopen(raw, "rb", threads=0), raw


def read_blocks(path: Path, most_bytes: int = MAX_FILE_BYTES) -> Iterator[Block]:
    total, line, blank = 0, 1, True
    with reading(path), unpacked(path) as (stream, raw):
        size, file = path.stat().st_size, _as_text(stream, path)
        while text := file.read(BLOCK):
            text = tidy(text + file.readline(MAX_LINE_CHARACTERS))
            total += len(text)
            if "\0" in text:
                raise InputError.at(path, BINARY)
            if max(size, total) > most_bytes:
                raise InputError.at(path, f"It holds more than {most_bytes >> 30} GiB, which is the limit. Split it.")
            if len(text) > MAX_LINE_CHARACTERS:
                raise InputError.at(path, f"A line has over {MAX_LINE_CHARACTERS:,} characters, which is the limit.")
            try:
                text.isascii() or text.encode()
            except UnicodeEncodeError as error:
                cause = "The text changes its encoding here. Save the file as UTF-8."
                raise InputError.at(path, cause, line + text.count("\n", 0, error.start)) from None
            blank = blank and text.isspace()
            if not blank:
                yield Block(line, text, raw.tell() / size if size else 0.0)
            line += text.count("\n")
    if blank:
        raise InputError.at(path, "The file is empty.")


def source_of(path: Path) -> Source:
    """A pipe cannot be read twice, so it gets no checksum."""
    if not path.is_file():
        return Source(str(path), "")
    with path.open("rb") as file:
        return Source(str(path), hashlib.file_digest(file, "sha256").hexdigest())


def numbered_lines(blocks: Iterable[Block]) -> Iterator[tuple[int, str]]:
    for block in blocks:
        yield from enumerate(block.text.removesuffix("\n").split("\n"), block.line)


def peeked(blocks: Iterator[Block]) -> tuple[Block, Iterator[Block]]:
    """The first block, and all of them."""
    first = next(blocks)
    return first, chain([first], blocks)
