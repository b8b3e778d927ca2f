"""Keep the best few of many items, inside a kernel."""

import numpy as np

from sclassify_gui.runtime.jit import helper


@helper
def keep(best: np.ndarray, keys: np.ndarray, item: int | np.int64, key: float) -> None:
    """Insert an item into the short list `best`, if its key is great enough. The last item drops out.

    The list is sorted by `keys`, greatest first. Of two with equal keys, the lower item comes first.
    """
    at = len(keys)
    while at and (key > keys[at - 1] or (key == keys[at - 1] and item < best[at - 1])):
        at -= 1
        if at + 1 < len(keys):
            best[at + 1] = best[at]
            keys[at + 1] = keys[at]
        best[at] = item
        keys[at] = key
