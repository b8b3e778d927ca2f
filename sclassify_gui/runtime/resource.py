"""Where the program's own files are: those that ship with it, and its cache."""

import hashlib
import os
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

CACHE_VARIABLE = "SCLASSIFY_CACHE"
_PACKAGE = Path(__file__).parents[1]


def resource(name: str) -> Path:
    """Return a shipped file. The wheel holds resources/ inside the package; a checkout holds it alongside."""
    folder = _PACKAGE / "resources"
    return (folder if folder.is_dir() else _PACKAGE.parent / "resources") / name


def cache_folder() -> Path:
    """Return the folder for prepared libraries, checkpoints and compiled kernels. It may be impossible to create."""
    if given := os.environ.get(CACHE_VARIABLE):
        return Path(given)
    try:
        usual = user_cache_path("SClassify", appauthor=False)
    except RuntimeError:
        usual = Path()
    # A container's user may have no home at all. Nothing can be made under the null device, so nothing is cached.
    return usual if usual.is_absolute() else Path(os.devnull, "SClassify")


def make_cache_folder() -> None:
    """Create the cache folder for its owner alone, because it gives away the libraries' sequences."""
    cache_folder().mkdir(0o700, parents=True, exist_ok=True)


@cache
def code_digest() -> bytes:
    """Return a checksum of the code that reads files and searches, and of its shipped data."""
    modules = [path for name in ("runtime", "data", "io", "align") for path in sorted((_PACKAGE / name).rglob("*.py"))]
    files = [*modules, *sorted(resource("").glob("*.json"))]
    return hashlib.sha256("".join(path.read_text("utf-8") for path in files).encode()).digest()
