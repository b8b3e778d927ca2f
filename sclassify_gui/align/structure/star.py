"""A star alignment: each of a family's members is aligned to one of them, the centre."""

import numpy as np

from sclassify_gui.align.simd import Width
from sclassify_gui.align.structure.chain import Chains, chain_at, pairs_by_letters
from sclassify_gui.runtime.jit import kernel


@kernel
def star_alignment(
    chains: Chains, width: Width, centre: int, members: np.ndarray, solved: np.ndarray, rows: np.ndarray
) -> None:
    """Write each member's letters into the (members, centre's length) `rows`, under the residues that they align with.

    Where both have a structure, as `solved` tells, their 3Di states guide the alignment too.
    """
    one = chain_at(chains, np.int64(centre))
    for row, member in enumerate(members):
        other = chain_at(chains, np.int64(member))
        with_states = np.bool_(solved[centre] and solved[member])
        for pair in pairs_by_letters(one, other, with_states, width, chains.stop):
            rows[row, pair[0]] = other.letters[pair[1]]
