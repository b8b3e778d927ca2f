"""The members that stand for their families in the prefilter: each has something that those before it lack."""

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.smith_waterman import Aligner
from sclassify_gui.data.arrays import cuts, offsets
from sclassify_gui.runtime.jit import kernel
from sclassify_gui.runtime.monitor import Monitor

WORD = 5
WORDS = 1 << 22  # a word of five bits a letter is hashed into these
LEAST_SHARE, LEAST_WORDS = 0.1, 15  # a member is passed over if both of these together are known
LONGEST_UNKNOWN = 100  # unless this many in a row are not, which may be a domain of its own
MOST_REMEMBERED = 40_000  # beyond this, chance alone would make words look known
RESIDUES_AT_ONCE = 8_000_000


@kernel
def _choose(aligner: Aligner, members: np.ndarray, families: np.ndarray, chosen: np.ndarray) -> None:
    seen_in, era, remembered = np.zeros(WORDS, np.int32), 0, 0
    for at, member in enumerate(members):
        if at == 0 or families[at] != families[at - 1] or remembered > MOST_REMEMBERED:
            era, remembered = era + 1, 0
        letters = aligner.letters[aligner.starts[member] : aligner.starts[member + 1]]
        words, word, known, unknown, longest = np.empty(len(letters), np.uint32), 0, 0, 0, 0
        for i, letter in enumerate(letters):
            word = (word << 5 | letter) & ((1 << 5 * WORD) - 1)
            words[i] = (word * 0x9E3779B1 >> 10) & (WORDS - 1)
            is_known = seen_in[words[i]] == era
            known, unknown = known + is_known, (unknown + 1) * (not is_known)
            longest = max(longest, unknown)
        chosen[at] = known < LEAST_SHARE * len(letters) + LEAST_WORDS or longest > LONGEST_UNKNOWN
        if chosen[at]:
            remembered += len(letters) - known
            for hashed in words:
                seen_in[hashed] = era


def diverse_members(block: SequenceBlock, members: np.ndarray, family_of: np.ndarray, monitor: Monitor) -> np.ndarray:
    """Longest first within each family, so that fragments come after what they are part of."""
    members = members[np.lexsort((-block.ranks[members], family_of[members]))]
    families, chosen = family_of[members], np.empty(len(members), bool)
    starts = offsets(np.bincount(families))

    def some(cut: slice) -> None:
        part = slice(starts[cut.start], starts[cut.stop])
        _choose(block.aligner, members[part], families[part], chosen[part])

    residues = np.bincount(families, block.lengths[members]).astype(np.int64)
    monitor.collect("Choosing diverse members", some, list(cuts(residues, RESIDUES_AT_ONCE)))
    return members[chosen]
