"""How every hot loop is compiled: GIL released, cached on disk."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _folder_digest(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


def kernel(function: Function) -> Function:
    """Compile `function`. It may call only kernels from its own folder."""
    # numba's cache misses edits to a callee in another file, so the name carries the folder's state.
    function.__qualname__ += f"_{_folder_digest(Path(function.__code__.co_filename).parent):08x}"
    return cast(Function, njit(nogil=True, cache=True, error_model="numpy")(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, without the wrapper that Python would need."""
    compile_ = njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")
    return cast(Function, compile_(function))
