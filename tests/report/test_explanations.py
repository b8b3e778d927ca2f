import numpy as np
import pytest
from support import protein, proteins, relative

from sclassify_gui import api
from sclassify_gui.align.pairwise import align
from sclassify_gui.align.scoring import CODES, GAP_EXTEND, GAP_OPEN, MATRIX
from sclassify_gui.align.trace import GAP
from sclassify_gui.report.explain import network
from sclassify_gui.report.explain.alignment import align_family
from sclassify_gui.report.explain.family import explain_family
from sclassify_gui.report.explain.proteins import representative
from sclassify_gui.report.explain.query import alignment_text, explain_query
from sclassify_gui.runtime.monitor import Monitor


@pytest.fixture
def analysis(world):
    return api.classify(world.library, world.queries, cutoff=1e-5)


def test_a_traced_alignment_earns_its_score():
    rng = np.random.default_rng(0)
    for _ in range(40):
        one = protein(rng, 90)
        other = relative(rng, relative(rng, one[:40] + protein(rng, rng.integers(9)) + one[45:], 0.2), 0.1)
        found, score, previous = align(one.encode(), other.encode(), Monitor()), 0, None
        for a, b in found.columns:
            gap = (a == GAP, b == GAP)
            score += (
                -GAP_EXTEND - GAP_OPEN * (gap != previous)
                if any(gap)
                else int(MATRIX[CODES[ord(one[a])], CODES[ord(other[b])]])
            )
            previous = gap
        assert score == found.score > 100
        assert all(np.all(np.diff(side[side != GAP]) == 1) for side in found.columns.T)


def test_why_a_query_is_in_its_family(analysis):
    report = explain_query(analysis, 0, Monitor())
    assert "In the known family fam0" in report.verdict and "over 9 pairs" in report.verdict
    assert report.candidates.scores[0] == pytest.approx(report.significances[:9].mean())
    assert list(report.families[:9]) == ["fam0"] * 9 and "fam0" not in report.families[9:]
    assert analysis.annotation.steps.into[report.chain[-1]] == len(analysis.queries)
    rows = [line.split() for line in alignment_text(report, 0, 40).splitlines() if line.startswith("query")]
    assert all(report.sequence[int(start) - 1 : int(end)] == row.replace("-", "") for _, start, row, end in rows)
    assert len(rows) > 1


def test_an_unassigned_query_names_its_nearest_miss(analysis):
    report = explain_query(analysis.at(1e-150), 0, Monitor())
    assert f"nearest miss is {report.proteins.ids[0]}" in report.verdict and "0_" in report.proteins.ids[0]
    assert len(report.chain) == 0 and np.isnan(report.candidates.scores).all()


def test_a_family_with_its_network_and_a_sample_of_it(analysis, monkeypatch):
    report = explain_family(analysis, 0)
    assert "8 members and 2 queries" in report.summary and 0 not in report.nearest.families
    whole = network.network_of(analysis, 0, Monitor())
    assert (len(whole.members), whole.pairs, np.isfinite(whole.positions).all()) == (10, 45, True)
    monkeypatch.setattr(network, "MOST_NODES", 4)
    sample = network.network_of(analysis, 0, Monitor())
    assert (len(sample.members), sample.family_size, list(sample.names[2:])) == (4, 10, ["fam0_0", "fam0_1"])


def test_the_alignment_recovers_the_ancestor_and_keeps_every_residue():
    rng = np.random.default_rng(0)
    ancestor = protein(rng, 120)
    sequences = [ancestor[:30], ancestor + protein(rng, 300), ancestor[:50] + "UBZ" + ancestor[50:]]
    family = proteins(sequences + [relative(rng, ancestor) for _ in range(40)])
    alignment = align_family(family, Monitor())
    assert representative(family) > 1
    assert [row.upper().replace("-", "").replace(".", "") for row in alignment.rows] == [
        family.sequence(n) for n in range(43)
    ]
    letters, conservation = alignment.consensus
    assert letters.tobytes().decode().replace("-", "") == ancestor and 0.6 < conservation.mean() < 0.85
