import numpy as np
from Bio.Align import PairwiseAligner
from support import protein, proteins, relative

from sclassify_gui.align.copies import find_copies
from sclassify_gui.runtime.monitor import Monitor

EDITS = PairwiseAligner(mode="global", match_score=0, mismatch_score=-1, gap_score=-1)


def copies_of(sequences, near=True):
    batch = proteins(sequences)
    return find_copies(batch.residues, batch.lengths, batch.content_order(), near, Monitor())


def test_near_copies_are_those_within_the_edit_distance():
    rng, found = np.random.default_rng(0), []
    for _ in range(400):
        one = protein(rng, rng.integers(40, 300))
        other = relative(rng, one, rng.uniform(0, 0.2))
        is_within = -EDITS.score(one, other) <= int(0.1 * max(len(one), len(other)))
        is_copy = len(set(copies_of([one, other]).representatives)) == 1
        assert is_within or not is_copy
        found += [is_copy] * is_within
    assert len(found) > 100 and np.mean(found) > 0.95


def test_the_longest_stands_for_the_rest_in_any_order():
    rng = np.random.default_rng(0)
    longest = protein(rng, 200)
    batch = [("a", longest[3:]), ("b", protein(rng, 200)), ("c", longest), ("d", longest[3:]), ("e", ""), ("f", "")]
    copies = copies_of(batch)
    assert list(copies.representatives) == [2, 1, 2, 2, 4, 5] and copies.originals[0] == copies.originals[3] != 2
    assert list(5 - copies_of(batch[::-1]).originals[::-1]) == list(copies.originals)
    assert list(copies_of(batch, near=False).representatives) == list(copies.originals)


def test_a_long_tag_makes_no_copies():
    rng = np.random.default_rng(0)
    tag = protein(rng, 400)
    assert copies_of([tag + protein(rng, 30) for _ in range(20)]).is_representative.all()
