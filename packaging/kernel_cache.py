"""Where the frozen program keeps its compiled kernels.

numba would go by the program's path and by each executable's content, and so compile again after a move, and
whenever the window and the command line take turns. A kernel's name already carries the state of its source.
"""

from pathlib import Path

from numba.core.caching import UserWideCacheLocator

from sclassify_gui import __version__
from sclassify_gui.formats.cache import cache_folder


class Locator(UserWideCacheLocator):
    def get_cache_path(self) -> str:
        return str(cache_folder() / "kernels" / __version__ / Path(self._py_file).parent.name)

    def get_source_stamp(self) -> str:
        return __version__

    def ensure_cache_path(self) -> None:
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        super().ensure_cache_path()

    @classmethod
    def from_function(cls, function: object, file: str) -> UserWideCacheLocator | None:
        return super().from_function(function, file) or UserWideCacheLocator.from_function(function, file)
