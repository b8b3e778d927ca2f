"""Files as text, whatever their compression, encoding and line ends."""

import hashlib
import io
from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes
from xopen import xopen

from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Source

MAX_FILE_BYTES = 2 * 1024**3
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "utf_16_le", "cp1252"]
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


def plain_name(path: Path) -> Path:
    """The file's name without a suffix of compression."""
    return Path(path.stem if path.suffix.lower() in COMPRESSED else path.name)


def read_bytes(path: Path) -> bytes:
    too_large = InputError.at(path, f"It holds more than {MAX_FILE_BYTES >> 30} GiB, which is the limit. Split it.")
    unpacked = io.BytesIO()
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise too_large
        # Without its name, xopen goes by the content: browsers unpack downloads and keep the .gz.
        with path.open("rb") as named, open(named.fileno(), "rb", closefd=False) as raw:
            source = xopen(raw, "rb", threads=0)
            while block := source.read(1 << 22):
                if unpacked.tell() + unpacked.write(block) > MAX_FILE_BYTES:
                    raise too_large
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError.at(path, "There is no such file.") from None
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        reason = getattr(error, "strerror", None)
        cause = f"It cannot be read ({reason})." if reason else "The compressed file is cut short or damaged."
        raise InputError.at(path, cause) from None
    return unpacked.getvalue()


def decode(data: bytes, path: Path) -> str:
    """With \\n for every line end."""
    match = from_bytes(data, threshold=1.0, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    text = "\0" if match is None else str(match)
    del data, match  # a large file should not stand in memory three times
    if "\0" in text:
        raise InputError.at(path, "This is a binary file, not text. If it is a zip or tar archive, unpack it first.")
    text = tidy(text)
    if not text or text.isspace():
        raise InputError.at(path, "The file is empty.")
    return text


def tidy(text: str) -> str:
    # Joined files carry byte-order marks in the middle.
    for odd, plain in (("\r\n", "\n"), ("\r", "\n"), ("\ufeff", ""), ("\x1a", "")):
        if odd[0] in text:
            text = text.replace(odd, plain)
    return text


def source_of(path: Path) -> Source:
    """A pipe cannot be read twice, so it gets no checksum."""
    if not path.is_file():
        return Source(str(path), "")
    with path.open("rb") as file:
        return Source(str(path), hashlib.file_digest(file, "sha256").hexdigest())


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)


def blocks_of(text: str, size: int) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each with the number of its first."""
    start, line = 0, 1
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        block = text[start:end]
        yield line, block
        start, line = end, line + block.count("\n")


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    for first, block in blocks_of(text, 1 << 16):
        yield from enumerate(block.removesuffix("\n").split("\n"), first)
