"""A family's members, each aligned to one of them."""

import numpy as np

from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import Chains, chain_at, pairs_by_letters
from sclassify_gui.runtime.jit import kernel


@kernel
def fill_rows(
    chains: Chains, width: Width, centre: int, members: np.ndarray, solved: np.ndarray, rows: np.ndarray
) -> None:
    """Put each member's letters under the centre's. Where both have a structure, that guides them."""
    one = chain_at(chains, np.int64(centre))
    for row, member in enumerate(members):
        other = chain_at(chains, np.int64(member))
        for pair in pairs_by_letters(one, other, np.bool_(solved[centre] and solved[member]), width, chains.stop):
            rows[row, pair[0]] = other.letters[pair[1]]
