"""Choose the members that represent their families in the prefilter: each has something that earlier ones lack."""

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.data.arrays import cuts, offsets
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor

WORD = 5
WORDS = 1 << 22  # a word of five bits a letter is hashed into this many buckets
# A member is left out if this share of its words, and this many more, occur in the members already chosen.
LEAST_SHARE = 0.1
LEAST_WORDS = 15
LONGEST_UNKNOWN = 100  # but it is kept if more than this many in a row are new, which may be a domain of its own
MOST_REMEMBERED = 40_000  # words; beyond this, chance alone would make words look known
RESIDUES_AT_ONCE = 8_000_000


@kernel
def _choose(aligner: Aligner, members: np.ndarray, families: np.ndarray, chosen: np.ndarray) -> None:
    """Mark in `chosen` the members that add new words to their family. The members are sorted by family."""
    # A word is known if it was seen in this generation, so a new generation forgets them all at no cost.
    seen_in = np.zeros(WORDS, np.int32)
    generation = remembered = 0
    for at, member in enumerate(members):
        if at == 0 or families[at] != families[at - 1] or remembered > MOST_REMEMBERED:
            generation += 1
            remembered = 0
        letters = aligner.letters[aligner.starts[member] : aligner.starts[member + 1]]
        words = np.empty(len(letters), np.uint32)
        word = known = unknown_run = longest_run = 0
        for i, letter in enumerate(letters):
            word = (word << 5 | letter) & ((1 << 5 * WORD) - 1)
            words[i] = (word * 0x9E3779B1 >> 10) & (WORDS - 1)
            is_known = seen_in[words[i]] == generation
            known += is_known
            unknown_run = (unknown_run + 1) * (not is_known)
            longest_run = max(longest_run, unknown_run)
        chosen[at] = known < LEAST_SHARE * len(letters) + LEAST_WORDS or longest_run > LONGEST_UNKNOWN
        if chosen[at]:
            remembered += len(letters) - known
            for hashed in words:
                seen_in[hashed] = generation


def diverse_members(block: SequenceBlock, members: np.ndarray, family_of: np.ndarray, monitor: Monitor) -> np.ndarray:
    """Return the members that represent their families, sorted by family."""
    # The longest come first within each family, so that fragments come after what they are part of.
    members = members[np.lexsort((-block.ranks[members], family_of[members]))]
    families = family_of[members]
    chosen = np.empty(len(members), bool)
    starts = offsets(np.bincount(families))

    def choose(cut: slice) -> None:
        part = slice(starts[cut.start], starts[cut.stop])
        _choose(block.aligner, members[part], families[part], chosen[part])

    residues = np.bincount(families, block.lengths[members]).astype(np.int64)
    monitor.collect("Choosing diverse members", choose, list(cuts(residues, RESIDUES_AT_ONCE)))
    return members[chosen]
