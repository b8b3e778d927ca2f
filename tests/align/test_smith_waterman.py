import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from support import protein, proteins, relative

from sclassify_gui.align.pairwise import identities
from sclassify_gui.align.scoring import ALPHABET, CODES, GAP_EXTEND, GAP_OPEN, MATRIX
from sclassify_gui.align.simd import WIDTHS, native_width, width_of
from sclassify_gui.align.smith_waterman import Aligner, local_scores, score_table
from sclassify_gui.runtime.monitor import Monitor


def oracle(gap_open=GAP_OPEN, gap_extend=GAP_EXTEND):
    matrix = substitution_matrices.Array(ALPHABET, 2, MATRIX.astype(float))
    gaps = {"open_gap_score": -gap_open - gap_extend, "extend_gap_score": -gap_extend}
    return PairwiseAligner(mode="local", substitution_matrix=matrix, **gaps)


def ours(streamed, in_lanes, width, gap_open=GAP_OPEN, gap_extend=GAP_EXTEND, reverse=False):
    both = proteins([*streamed, *in_lanes])
    stop = np.zeros(1, np.uint8)
    aligner = Aligner(CODES[both.residues], both.starts, score_table(MATRIX), gap_open, gap_extend, stop)
    return local_scores(aligner, width, np.arange(len(streamed)), np.arange(len(streamed), len(both)), reverse).tolist()


@pytest.fixture(params=WIDTHS)
def width(request):
    return width_of(request.param)


@pytest.mark.parametrize("gaps", [(GAP_OPEN, GAP_EXTEND), (1, 1), (0, 3)])
def test_scores_equal_biopython(width, gaps):
    rng = np.random.default_rng(gaps)
    streamed = [protein(rng, length) for length in (1, 2, 5, 6, 33, 90, 260)] + ["W", "XXXX", "P" * 40]
    in_lanes = [protein(rng, rng.integers(1, 120)) for _ in range(70)] + streamed
    in_lanes += [relative(rng, sequence, change) for sequence in streamed[4:7] for change in np.linspace(0, 0.7, 15)]
    expected = [[oracle(*gaps).score(one, other) for other in in_lanes] for one in streamed]
    assert max(map(max, expected)) > 1000
    assert ours(streamed, in_lanes, width, *gaps) == expected


@pytest.mark.parametrize("limit", [2**8 - 1, 2**16 - 1])
def test_scores_on_either_side_of_saturation(width, limit):
    tryptophan, alanine, glutamate = (int(MATRIX[ALPHABET.index(a), ALPHABET.index(a)]) for a in "WAE")
    stem = "W" * (limit // tryptophan - 3)
    tails = {alanine * a + glutamate * e: "A" * a + "E" * e for a in range(12) for e in range(12)}
    for wanted in (limit - 1, limit, limit + 1):
        sequence = stem + tails[wanted - tryptophan * len(stem)]
        assert ours([sequence], ["MK", sequence], width)[0][1] == wanted


def test_reverse_reads_the_streamed_sequence_backwards():
    rng = np.random.default_rng(0)
    one, others = protein(rng, 80), [protein(rng, 70) for _ in range(5)]
    assert ours([one], [one[::-1], *others], native_width(), reverse=True) == ours(
        [one[::-1]], [one[::-1], *others], native_width()
    )


def test_a_giant_against_itself():
    giant = protein(np.random.default_rng(0), 36_000)
    letters = CODES[np.frombuffer(giant.encode(), np.uint8)]
    assert ours([giant], [giant], native_width()) == [[MATRIX[letters, letters].sum(dtype=int)]]


def test_identity_is_that_of_an_optimal_alignment():
    rng = np.random.default_rng(0)
    for change in (0, 0.2, 0.4, 0.6):
        one = protein(rng, 70)
        other = relative(rng, one, change)[5:]
        matches = {alignment.counts().identities for alignment in oracle().align(one, other)}
        [found] = identities(proteins([one, other]), np.array([0]), np.array([1]), Monitor())
        assert round(found * (len(one) + len(other)) / 2, 6) in matches
