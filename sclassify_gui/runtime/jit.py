"""How every hot loop is compiled: GIL released, and cached on disk wherever that is possible."""

import hashlib
import pickle
import re
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.core import caching, serialize

from sclassify_gui.runtime.resource import cache_folder, make_cache_folder, resource

Function = TypeVar("Function", bound=Callable[..., Any])
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (sclassify_gui[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def _source(file: Path) -> tuple[bytes, list[Path]]:
    """Return a module's text, and the files of this package that it imports."""
    content = file.read_bytes()
    files = []
    for module, names in _IMPORT.findall(content.decode()):
        path = _ROOT.joinpath(*module.split("."))
        if path.is_dir():
            files += [path / "__init__.py", *(path / f"{name}.py" for name in re.findall(r"\w+", names))]
        else:
            files.append(path.with_suffix(".py"))
    return content, [each for each in files if each.is_file()]


@cache
def _digest(file: Path) -> str:
    """Identify all that may be compiled into a module's kernels: what it imports at any depth, and the shipped data.

    numba itself looks only at the kernel's own file, and so would keep another file's old constants and helpers.
    """
    files = [file, Path(__file__)]
    for each in files:
        files += [imported for imported in dict.fromkeys(_source(each)[1]) if imported not in files]
    contents = [_source(each)[0] for each in files] + [
        data.read_bytes() for data in sorted(resource("").glob("*.json"))
    ]
    return hashlib.sha256(b"".join(contents)).hexdigest()[:12]


def _folders(file: Path) -> list[Path]:
    """Return where a module's compiled kernels may be, in order of preference."""
    folders = [cache_folder() / "kernels" / file.parent.name]
    if not getattr(sys, "frozen", False):  # the archive may be moved, and its folder is not the user's
        folders.insert(0, file.parent / "__pycache__")
    if config.CACHE_DIR:
        folders.insert(0, Path(config.CACHE_DIR, "sclassify", file.parent.name))
    return folders


def _numba_cache(function: Callable[..., Any], file: Path, folder: Path) -> Any:
    """Return numba's cache of a function in this very folder."""

    class Locator(caching.InTreeCacheLocator):
        @classmethod
        def from_function(cls, function: object, source: str) -> "Locator":
            return cls(function, source)  # numba would try a TemporaryFile here, which can hang on Windows

        def get_cache_path(self) -> str:
            return str(folder)

        def ensure_cache_path(self) -> None:
            if folder.is_relative_to(cache_folder()):
                make_cache_folder()
            folder.mkdir(parents=True, exist_ok=True)

        def get_source_stamp(self) -> str:
            return _digest(file)

        def get_disambiguator(self) -> str:
            return _digest(file)  # in the file names, so that two installations can share a folder

    class Files(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

        def reduce(self, compiled: object) -> tuple[bytes, int]:
            content = serialize.dumps(super().reduce(compiled))
            return content, zlib.crc32(content)

        def rebuild(self, context: object, stored: tuple[bytes, int]) -> object:
            content, checksum = stored
            if zlib.crc32(content) != checksum:  # damaged machine code would crash the process
                raise ValueError("damaged kernel")
            return super().rebuild(context, pickle.loads(content))

    class Cache(caching.FunctionCache):
        _impl_class = Files

    return Cache(function)


class _KernelCache(caching.NullCache):
    """Loads from the first folder that has the kernel, and saves to the first that takes it.

    A cache is never needed: if its files are damaged or no folder can be written, the kernel is just compiled.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._file = Path(function.__code__.co_filename)
        _digest(self._file)  # now, while the files are still those that were imported

    def load_overload(self, signature: object, context: object) -> object:
        for folder in _folders(self._file):
            stored = _numba_cache(self._function, self._file, folder)
            try:
                if compiled := stored.load_overload(signature, context):
                    return compiled
            except Exception:  # a damaged pickle raises errors of every kind
                with suppress(OSError):
                    stored.flush()
        return None

    def save_overload(self, signature: object, compiled: object) -> None:
        for folder in _folders(self._file):
            with suppress(Exception):  # it may be read-only, full, or hold a damaged index
                _numba_cache(self._function, self._file, folder).save_overload(signature, compiled)
                return


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    dispatcher = njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


_inner = partial(njit, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, without the wrapper that Python would need."""
    return cast(Function, _inner()(function))


def float_helper(function: Function) -> Function:
    """A helper whose sums may be taken in any order, and so in vectors."""
    return cast(Function, _inner(fastmath={"reassoc", "contract", "nsz", "nnan"})(function))
