"""Array types, and helpers for variable-length pieces that lie end to end in one array."""

from collections.abc import Iterable, Iterator
from hashlib import blake2b, sha256
from typing import Annotated

import numpy as np

# A stored array is converted to the type that its field names, because the kernels are compiled for that type.
Texts = Annotated[np.ndarray, object]
Bools = Annotated[np.ndarray, np.bool_]
Bytes = Annotated[np.ndarray, np.uint8]
Int8s = Annotated[np.ndarray, np.int8]
Int32s = Annotated[np.ndarray, np.int32]
Int64s = Annotated[np.ndarray, np.int64]
Hashes = Annotated[np.ndarray, np.uint64]
Float32s = Annotated[np.ndarray, np.float32]
Float64s = Annotated[np.ndarray, np.float64]


def texts(items: Iterable[str]) -> np.ndarray:
    """Return the strings as an array of objects, so that each keeps its own length."""
    return np.fromiter(items, object)


def offsets(lengths: np.ndarray) -> np.ndarray:
    """Return where each piece starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def runs(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Return all the indices that these ranges cover, one range after another."""
    return np.arange(lengths.sum()) + np.repeat(starts - offsets(lengths)[:-1], lengths)


def cuts(lengths: np.ndarray, enough: int, most: int = 1 << 62, multiple: int = 1) -> Iterator[slice]:
    """Divide the items into slices of at most `most`, each of which ends once its lengths add up to `enough`."""
    ends = offsets(lengths)
    start = 0
    while start < len(lengths):
        count = int(np.searchsorted(ends, ends[start] + enough)) - start
        count = min(most, -(-count // multiple) * multiple)
        yield slice(start, min(start + count, len(lengths)))
        start += count


def first_true(table: np.ndarray) -> np.ndarray:
    """Return the first column that is true in each row, or the number of columns where none is."""
    return np.argmax(np.pad(table, ((0, 0), (0, 1)), constant_values=True), axis=1)


def within(indices: np.ndarray, low: int, high: int) -> bool:
    """Tell whether every value is at least `low` and less than `high`."""
    return not indices.size or bool(indices.min() >= low and indices.max() < high)


def require(condition: object) -> None:
    """Refuse a stored value that contradicts itself. The kernels do not check their indices."""
    if not condition:
        raise ValueError("inconsistent record")


def stable_hashes(items: Iterable[bytes], seed: int = 0) -> np.ndarray:
    """Return uint64 keys for orders and samples that depend on content, not on position in a file."""
    salt = f"{seed}:".encode()
    digests = b"".join(blake2b(salt + item, digest_size=8).digest() for item in items)
    return np.frombuffer(digests, "<u8")


def digest_of(*arrays: np.ndarray) -> bytes:
    """Return the SHA-256 of these arrays of numbers or of text."""
    digest = sha256()
    for array in arrays:
        digest.update(
            repr(array.tolist()).encode() if array.dtype == object else np.ascontiguousarray(array.ravel()).data
        )
    return digest.digest()
