"""How every hot loop is compiled: GIL released, cached on disk."""

import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
USES = {"matching": ("search",), "structure": ("search", "matching")}


@cache
def _folder_digest(folder: Path) -> int:
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py"))))


def kernel(function: Function) -> Function:
    """Compile `function`. It may call only kernels from its own folder, and from those that USES names."""
    # numba's cache misses edits to a callee in another file, so the name carries the folder's state.
    folder = Path(function.__code__.co_filename).parent
    for name in (folder.name, *USES.get(folder.name, ())):
        function.__qualname__ += f"_{_folder_digest(folder.with_name(name)):08x}"
    return cast(Function, njit(nogil=True, cache=True, error_model="numpy")(function))


_inner = partial(njit, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, without the wrapper that Python would need."""
    return cast(Function, _inner()(function))


def float_helper(function: Function) -> Function:
    """A helper whose sums may be taken in any order, and so in vectors."""
    return cast(Function, _inner(fastmath={"reassoc", "contract", "nsz", "nnan"})(function))
