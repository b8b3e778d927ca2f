import numpy as np
import pytest
from support import protein, proteins, relative

from sclassify_gui.align import forward
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.profiles import build_profiles
from sclassify_gui.align.scoring import CODES, GAP_EXTEND, GAP_OPEN, MATRIX, NATS
from sclassify_gui.align.simd import WIDTHS, width_of
from sclassify_gui.align.smith_waterman import local_scores
from sclassify_gui.align.trace import GAP, Gaps, best_alignment
from sclassify_gui.data.arrays import offsets
from sclassify_gui.runtime.monitor import Monitor


def coded(sequence):
    return CODES[np.frombuffer(sequence.encode(), np.uint8)]


def noisy_profile(rng, sequence):
    return (MATRIX[coded(sequence)] + rng.integers(-3, 4, (len(sequence), len(MATRIX)))).astype(np.int8)


def plain_score(scores, letters):
    best, above, down = 0, [0] * (len(scores) + 1), [0] * (len(scores) + 1)
    for letter in letters:
        row, across = [0], 0
        for j, gain in enumerate(scores[:, letter].tolist(), 1):
            down[j] = max(down[j], above[j] - GAP_OPEN) - GAP_EXTEND
            across = max(across, row[-1] - GAP_OPEN) - GAP_EXTEND
            row.append(max(0, above[j - 1] + gain, down[j], across))
        best, above = max(best, *row), row
    return best


@pytest.mark.parametrize("register", WIDTHS)
def test_profiles_in_lanes_and_traced_score_as_a_plain_alignment(register):
    rng, width = np.random.default_rng(0), width_of(register)
    ancestors = [protein(rng, length) for length in (1, 4, 17, 33, 90)]
    profiles = [noisy_profile(rng, each) for each in ancestors * 4]
    sequences = [relative(rng, each, 0.2) + "A" for each in ancestors] + [ancestors[4][:30] + ancestors[4][52:]]
    expected = [[plain_score(scores, coded(each)) for scores in profiles] for each in sequences]
    aligner = SequenceBlock.of(proteins(sequences), Monitor()).aligner
    aligner = aligner._replace(profiles=np.concatenate(profiles), profile_starts=offsets(list(map(len, profiles))))
    assert local_scores(aligner, width, np.arange(6), np.arange(20), False).tolist() == expected
    assert max(map(max, expected)) > 255

    for letters, row in zip(map(coded, sequences), expected, strict=True):
        for scores, wanted in zip(profiles, row, strict=True):
            score, path = best_alignment(scores, letters, Gaps(GAP_OPEN, GAP_EXTEND), width, aligner.stop)
            gapped = path == GAP
            paired, opened = path[~gapped.any(axis=1)], np.count_nonzero(gapped[1:] & ~gapped[:-1])
            along = scores[paired[:, 1], letters[paired[:, 0]]].sum() - opened * GAP_OPEN - gapped.sum() * GAP_EXTEND
            assert score == along == wanted


def plain_forward(scores, letters):
    odds, opens = np.exp(forward.SHARPNESS * NATS * scores), forward.OPEN * (1 - forward.EXTEND)
    rows, columns = (1 / (1 + forward.END_RATE * np.arange(len(side))) ** 2 for side in (letters, scores))
    matched, inserted, deleted = np.zeros((3, len(letters) + 1, len(scores) + 1))
    for i, j in np.ndindex(len(letters), len(scores)):
        before = matched[i, j] * (1 - 2 * forward.OPEN) + inserted[i, j] + deleted[i, j] + rows[i] * columns[j]
        matched[i + 1, j + 1] = before * odds[j, letters[i]]
        inserted[i + 1, j + 1] = matched[i, j + 1] * opens + inserted[i, j + 1] * forward.EXTEND
        deleted[i + 1, j + 1] = matched[i + 1, j] * opens + deleted[i + 1, j] * forward.EXTEND
    return np.log(rows[::-1] @ matched[1:, 1:] @ columns[::-1] / rows.sum() / columns.sum())


def test_forward_equals_the_plain_sum_and_never_overflows():
    rng = np.random.default_rng(0)
    for length in (1, 15, 16, 17, 50, 70):
        scores, sequence = noisy_profile(rng, ancestor := protein(rng, length)), relative(rng, ancestor, 0.6) + "AC"
        assert forward.log_odds(scores, coded(sequence)) == pytest.approx(
            plain_forward(scores, coded(sequence)), abs=1e-3
        )
    giant = coded(protein(rng, 3000))
    assert 60 < forward.log_odds(MATRIX[giant], giant) < 80


def test_a_profile_knows_the_conserved_columns_and_drops_a_private_insertion():
    rng = np.random.default_rng(0)
    ancestor, conserved = np.array(list(protein(rng, 100))), np.arange(100) % 3 == 0

    def member():
        return "".join(np.where(conserved | (rng.random(100) < 0.4), ancestor, list(protein(rng, 100))))

    members = [member() for _ in range(20)]
    members[3] = members[3][:50] + protein(rng, 15) + members[3][50:]
    found = build_profiles(
        SequenceBlock.of(proteins(members), Monitor()).aligner, [np.arange(20), np.arange(1)], Monitor()
    )
    profile, alone = np.split(found.scores, found.starts[1:-1])
    assert len(profile) == 100 and (alone == MATRIX[coded(members[0])]).all()
    assert (profile.argmax(axis=1) == coded("".join(ancestor)))[conserved].all()
    assert profile.max(axis=1)[conserved].mean() > profile.max(axis=1)[~conserved].mean() + 1
    newcomer = coded(member())
    assert plain_score(profile, newcomer) > plain_score(alone, newcomer) + 30
