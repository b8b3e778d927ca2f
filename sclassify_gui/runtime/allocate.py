"""Space for arrays that may outgrow memory."""

import shutil
import tempfile

import numpy as np
from numpy.typing import DTypeLike

from sclassify_gui.runtime.problems import InputError

LARGEST_IN_MEMORY = 128 << 20
SPARE_BYTES = 1 << 30  # a mapped file that meets a full disk kills the process


def allocate_on_disk(size: int, dtype: DTypeLike) -> np.ndarray:
    """Return an array in a file with no name, which the system pages in and out, and frees even after a crash."""
    folder = tempfile.gettempdir()
    needed = size * np.dtype(dtype).itemsize + SPARE_BYTES
    if shutil.disk_usage(folder).free < needed:
        raise InputError.at(folder, "There is no room left here for this job's hits. Free some, or set TMPDIR.")
    with tempfile.TemporaryFile() as file:
        return np.asarray(np.memmap(file, dtype, "w+", shape=size))


def allocate(size: int, dtype: DTypeLike) -> np.ndarray:
    """Return an empty array, in memory if it is small enough and otherwise on disk."""
    return (
        allocate_on_disk(size, dtype) if size * np.dtype(dtype).itemsize > LARGEST_IN_MEMORY else np.empty(size, dtype)
    )
