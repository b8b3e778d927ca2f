"""The best few of many, inside a kernel."""

import numpy as np

from sclassify_gui.runtime.jit import helper


@helper
def keep(best: np.ndarray, keys: np.ndarray, item: int | np.int64, key: float) -> None:
    """Insert into a short list that is sorted by key, greatest first. Of equals, the lower item leads."""
    at = len(keys)
    while at and (key > keys[at - 1] or (key == keys[at - 1] and item < best[at - 1])):
        at -= 1
        if at + 1 < len(keys):
            best[at + 1], keys[at + 1] = best[at], keys[at]
        best[at], keys[at] = item, key
