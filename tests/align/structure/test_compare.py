import io
import itertools
from dataclasses import replace

import numpy as np
import pytest
from Bio.Align import PairwiseAligner, substitution_matrices
from Bio.PDB import CEAligner, PDBParser
from Bio.SVDSuperimposer import SVDSuperimposer
from support import example_atlas, trace_lines

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.scoring import ALPHABET, MATRIX
from sclassify_gui.align.simd import WIDTHS, native_width
from sclassify_gui.align.smith_waterman import local_scores, profile_scores, score_table, summed_scores
from sclassify_gui.align.structure.chain import AMINO_SCORES, HELIX, STATE_SCORES, STRAND, Chains
from sclassify_gui.data.structures import Structures
from sclassify_gui.report.explain.superposition import superpose
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.scorers.components.search import CANDIDATE_FEATURES, structure_scores

RELATIVES = [("1A0J_A", "1AU8_A"), ("1emd_A", "1ldm_A"), ("d1crj__", "d1m60a_")]


@pytest.fixture(scope="module")
def members():
    return example_atlas().structures


def pair(members, *names):
    return members.take(np.array([list(members.proteins.ids).index(name) for name in names]))


def scores(two):
    sight = np.zeros(1, CANDIDATE_FEATURES)
    sight["facts"], sight["lengths"] = superpose(two, Monitor()).facts, two.proteins.lengths
    return {name: float(value[0]) for name, value in structure_scores(sight).items()}


def moved(two, matrix):
    places = two.coordinates.copy()
    places[two.proteins.lengths[0] :] = places[two.proteins.lengths[0] :] @ matrix + (31, -7, 90)
    return replace(two, traces=two.traces._replace(coordinates=places))


@pytest.mark.parametrize("names", RELATIVES)
def test_no_score_changes_with_rotation_and_a_mirror_image_is_no_relative(members, names):
    two, turn = pair(members, *names), np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    turn *= np.linalg.det(turn)
    assert scores(moved(two, turn)) == pytest.approx(scores(two), rel=0.02)
    assert scores(moved(two, -turn))["tm"] < 0.45 < 0.75 < scores(two)["tm"]


def test_every_method_tells_relatives_from_strangers(members):
    related = [scores(pair(members, *names)) for names in RELATIVES]
    strangers = [scores(pair(members, one[0], other[1])) for one, other in itertools.permutations(RELATIVES, 2)]
    for name in related[0]:
        assert min(each[name] for each in related) > 1.3 * max(each[name] for each in strangers), name
    assert max(each["distances"] for each in strangers) < 2 < 10 < min(each["distances"] for each in related)


@pytest.mark.parametrize("names", RELATIVES)
def test_the_facts_are_those_of_the_plain_formulas(members, names):
    found = superpose(pair(members, *names), Monitor())
    ours, theirs, fitter = found.one[found.pairs[:, 0]], found.other[found.pairs[:, 1]], SVDSuperimposer()
    fitter.set(ours, theirs)
    fitter.run()
    assert (np.diff(found.pairs, axis=0) > 0).all() and found.facts["deviation"] == pytest.approx(
        fitter.get_rms(), abs=0.01
    )
    gaps = np.linalg.norm(ours - theirs, axis=1)
    tm = (1 / (1 + (gaps / (1.24 * (len(found.one) - 15) ** (1 / 3) - 1.8)) ** 2)).sum() / len(found.one)
    assert tm - 1e-4 <= found.facts["our_tm"] < tm + 0.01

    a, b = (np.linalg.norm(each[gaps <= 5, None] - each[gaps <= 5], axis=2) for each in (ours, theirs))
    mean, size = (a + b) / 2 + 1e-9, np.sqrt(len(found.one) * len(found.other))
    elastic = ((0.2 - abs(a - b) / mean) * np.exp(-((mean / 20) ** 2))).sum()
    usual = 7.95 + 0.71 * size + 2.59e-4 * size**2 - 1.92e-6 * size**3
    assert 0.97 < found.facts["z"] / ((elastic - usual) / (0.5 * usual)) < 1.15  # refining can only raise it


@pytest.mark.parametrize("names", RELATIVES)
def test_the_chain_of_fragments_superposes_as_biopythons_does(members, names):
    one, other = (PDBParser(QUIET=True).get_structure("", io.StringIO("\n".join(trace_lines(name)))) for name in names)
    aligner, found, fitter = CEAligner(), superpose(two := pair(members, *names), Monitor()), SVDSuperimposer()
    aligner.set_reference(one)
    aligner.align(other)
    first, second = np.split(two.coordinates, two.proteins.lengths[:1])
    fitter.set(first[found.chained[:, 0]], second[found.chained[:, 1]])
    fitter.run()
    rotation, shift = fitter.get_rotran()
    apart = second @ rotation + shift - aligner.get_guide_coord_from_structure(other)
    assert np.sqrt((apart**2).sum(axis=1).mean()) < 1.5


def test_a_structure_matches_itself_and_odd_shapes_break_nothing(members):
    itself = superpose(pair(members, "1A0J_A", "1A0J_A"), Monitor())
    assert itself.facts["our_tm"] == pytest.approx(1, abs=1e-3) and len(itself.pairs) == len(itself.one)
    two = pair(members, "d1crj__", "d1yeb__")
    size, rng = len(two.coordinates), np.random.default_rng(0)
    for places in (
        np.outer(np.arange(size), [3.8, 0, 0]),
        rng.normal(0, 300, (size, 3)),
        rng.normal(0, 1e-3, (size, 3)),
    ):
        places[: size // 3] = two.coordinates[: size // 3]
        assert np.isfinite(
            list(scores(replace(two, traces=two.traces._replace(coordinates=places.astype(np.float32)))).values())
        ).all()


def test_secondary_structure(members):
    def shares(name):
        kinds = Chains.of(Structures.join([pair(members, name)]), Monitor().stop).secondary
        return np.mean(kinds == HELIX), np.mean(kinds == STRAND)

    assert shares("d1crj__")[0] > 0.3 > 0.12 > shares("d1crj__")[1] and shares("1A0J_A")[1] > 0.2 > shares("1A0J_A")[0]


def test_two_alphabets_score_as_one_of_all_their_pairs(members):
    block, size = SequenceBlock.of(members.proteins, Monitor()), len(ALPHABET)
    both = np.add.outer(AMINO_SCORES, STATE_SCORES).transpose(0, 2, 1, 3).reshape(size**2, size**2)
    letters = "".join(chr(0x100 + code) for code in range(size**2))
    plain = PairwiseAligner(mode="local", open_gap_score=-14, extend_gap_score=-2)
    plain.substitution_matrix = substitution_matrices.Array(letters, 2, both.astype(float))
    codes = np.split(block.encoded.letters.astype(int) * size + members.states, block.aligner.starts[1:-1])
    texts = ["".join(letters[code] for code in each) for each in codes]
    first = block.aligner._replace(table=score_table(AMINO_SCORES))
    second, everyone = first._replace(letters=members.states, table=score_table(STATE_SCORES)), np.arange(len(members))
    assert len(everyone) > max(WIDTHS) / 2  # so that lanes of one byte are tried first
    found = summed_scores(first, second, native_width(), everyone[:2], everyone)
    assert found.tolist() == [[plain.score(one, other) for other in texts] for one in texts[:2]]


def test_a_streamed_profile_scores_as_its_sequence(members):
    block, everyone = SequenceBlock.of(members.proteins, Monitor()), np.arange(len(members))
    longest = everyone[[block.lengths.argmax()]]
    profile = MATRIX[block.encoded.letters[block.aligner.starts[longest[0]] :][: block.lengths.max()]]
    expected = local_scores(block.aligner, native_width(), longest, everyone, False)[0]
    assert len(profile) > 256 and list(profile_scores(block.aligner, native_width(), profile, everyone)) == list(
        expected
    )
