"""The calibrated rule, from sequences to tables."""

import numpy as np
import pytest
from support import protein, proteins, relative

from sclassify_gui import api
from sclassify_gui.classify.editing import Editor
from sclassify_gui.data.library import Library
from sclassify_gui.io import cache
from sclassify_gui.runtime.resource import resource
from sclassify_gui.scorers.executor import Executor


def rows(analysis):
    return {row["query"]: row for row in api.tables.assignments(analysis).rows()}


def test_each_domain_gets_its_region_and_the_strongest_names_the_protein(world):
    rng, asked = np.random.default_rng(0), dict(world.asked)
    pieces = [asked["fam0_0"], protein(rng, 70), world.members[8][1], asked["fam0_1"], asked["fam9_0"]]
    batch = proteins([("fusion", "".join(pieces)), ("tailed", asked["fam2_0"] + protein(rng, 300)), *world.asked[6:8]])
    analysis, ends = api.classify(world.library, batch), np.cumsum(list(map(len, pieces)))
    regions = api.tables.regions(analysis)
    assert list(regions["query"]) == ["fusion"] * 3 + ["tailed", "fam3_0", "fam3_1"]
    assert list(regions["family"]) == ["fam0", "fam1", "fam0", "fam2", "fam3", "fam3"]
    assert regions["start"] == pytest.approx([1, ends[1] + 1, ends[2] + 1, 1, 1, 1], abs=8)
    assert regions["end"] == pytest.approx([*ends[[0, 2, 3]], len(asked["fam2_0"]), *batch.lengths[2:]], abs=8)
    assert (regions["confidence"] > 0.9).all()
    assert rows(analysis)["fusion"]["family"] == "fam1" and rows(analysis)["fusion"]["regions"].count(";") == 2

    moved = analysis.job.at(analysis.requested, Editor(analysis.annotation, batch, ()).move(np.array([0]), "fam5"))
    first = next(api.tables.regions(moved).rows())
    assert (first["family"], first["end"], np.isnan(first["confidence"])) == ("fam5", ends[-1], True)


def test_a_long_run_of_one_domain_is_cut_into_its_copies(world):
    unit = dict(world.asked)["fam4_0"]
    regions = api.tables.regions(api.classify(world.library, proteins([unit * 150]), method="single"))
    assert set(regions["family"]) == {"fam4"} and 140 <= len(regions) <= 160
    assert (regions["start"][1:] > regions["end"][:-1]).all()


def test_a_fragment_is_placed_and_flagged(world):
    whole = max(world.asked[:16], key=lambda record: len(record[1]))
    found = rows(api.classify(world.library, proteins([("half", whole[1][: len(whole[1]) // 2]), whole])))
    assert found["half"]["family"] == found[whole[0]]["family"] == whole[0][:4]
    assert ("Fragment" in found["half"]["note"], found[whole[0]]["note"]) == (True, "")


@pytest.mark.parametrize("method", ["set", "sequential"])
@pytest.mark.parametrize("known", [True, False], ids=["a known and a new family", "two new families"])
def test_fusions_do_not_bridge(world, method, known):
    rng = np.random.default_rng(0)
    one, other = world.members[0][1] if known else protein(rng, 110), protein(rng, 100)
    kinds = {"one": one, "other": other, "both": one + other}
    batch = [(f"{kind}_{n}", relative(rng, each, 0.25)) for kind, each in kinds.items() for n in range(8)]
    found = rows(api.classify(world.library, proteins(batch), method=method))
    ones, others = ({found[f"{kind}_{n}"]["family"] for n in range(8)} for kind in ("one", "other"))
    assert len(ones) == len(others) == 1 and ones != others and "" not in ones | others
    assert (ones == {"fam0"}) == known and found["other_0"]["status"] == "new"


def test_one_stray_hit_does_not_drag_a_new_family_in(world):
    rng = np.random.default_rng(0)
    ancestor = protein(rng, 150)
    batch = [(f"q{n}", relative(rng, ancestor, 0.2)) for n in range(15)]
    batch[0] = ("q0", batch[0][1][:125] + world.members[0][1][30:55])
    chained, calibrated = (
        api.classify(world.library, proteins(batch), rule=rule, cutoff=0.1) for rule in ("average", "calibrated")
    )
    assert set(chained.annotation.labels) == {"fam0"} and set(calibrated.annotation.labels) == {"new_1"}


def test_a_query_that_only_its_relatives_vouch_for_is_marked(world):
    rng = np.random.default_rng(3)
    between = relative(rng, world.members[0][1], 0.3)
    batch = proteins(
        [*((f"near{n}", relative(rng, between, 0.1)) for n in range(4)), ("far", relative(rng, between, 0.5))]
    )
    together, alone = (
        rows(api.classify(world.library, batch, method=method, cutoff=1e-15)) for method in ("set", "single")
    )
    assert (together["far"]["family"], together["far"]["route"], together["near0"]["route"]) == (
        "fam0",
        "indirect",
        "direct",
    )
    assert (alone["far"]["status"], alone["far"]["likeliest"], alone["near0"]["route"]) == (
        "unassigned",
        "fam0",
        "direct",
    )


@pytest.fixture(scope="module")
def enzymes():
    library = api.read_library(resource("example/enzymes.fasta"))
    return library, api.read_proteins(resource("example/queries.fasta"))


def test_limits_are_kept_and_single_ignores_the_batch_at_a_given_confidence(enzymes):
    library, queries = enzymes
    analysis = api.classify(library, queries, method="single")
    counts = []
    for least in (0, 0.5, 0.999):
        result = analysis.at(min_confidence=least).annotation
        counts.append(np.count_nonzero(result.confidences >= least))
        assert counts[-1] == np.count_nonzero(result.labels)
    assert counts[0] > counts[1] > counts[2]
    loose, strict = analysis.at(tolerate="30%"), analysis.at(tolerate=0.001)
    assert loose.min_confidence < strict.min_confidence
    assert strict.curves.at(strict.cutoff)[1] <= 0.001 < loose.curves.at(loose.cutoff)[1] <= 0.3

    few = np.arange(0, len(queries), 9)
    alone, together = (
        api.classify(library, queries.take(few), method="single", min_confidence=0.5),
        analysis.at(min_confidence=0.5),
    )
    np.testing.assert_equal(alone.annotation.labels, together.annotation.labels[few])
    np.testing.assert_allclose(alone.annotation.confidences, together.annotation.confidences[few], atol=1e-4)
    for wrong in ({"min_confidence": 2}, {"tolerate": "few"}, {"min_confidence": 0.5, "rule": "average"}):
        with pytest.raises(api.InputError, match=r"is not a|Only the calibrated"):
            api.classify(library, queries, **wrong)


def test_labels_that_mean_nothing_cannot_be_learnt():
    """Any leak of a tested protein into its own family's profile or coefficients would show as accuracy."""
    rng = np.random.default_rng(0)
    library = Library.of(proteins([protein(rng, 100) for _ in range(300)]), [f"f{n % 100}" for n in range(300)])
    curves = api.evaluate(library, methods=["single"], min_confidence=0, curves_only=True).curves[
        "single", "calibrated"
    ]
    assert curves.accuracy.max() < 0.04 and curves.misclassification.max() > 0.3


def test_lessons_are_cached_by_content_and_damage_is_harmless(world, own_cache, monkeypatch):
    stages, run = [], Executor.run
    monkeypatch.setattr(Executor, "run", lambda self, stage, *rest: stages.append(stage) or run(self, stage, *rest))

    def learns(library=world.library, **how):
        stages.clear()
        found = api.classify(library, world.queries, **how).annotation.confidences
        return "Testing the library" in stages, np.nan_to_num(found).tolist()

    assert (first := learns(cache=False))[0] and not list(own_cache.iterdir())
    assert learns() == first and learns(cutoff=1) == learns() == (False, first[1])
    for path in own_cache.iterdir():
        content = path.read_bytes()
        path.write_bytes(content[:-300] + bytes(byte ^ 1 for byte in content[-300:]))
    assert learns() == first and not learns()[0]
    relabelled = api.read_library(world.library)
    assert learns(Library.of(relabelled.proteins, ["fam1", *relabelled.labels[1:]]))[0]

    monkeypatch.setenv(cache.SIZE_VARIABLE, "0.00004")
    assert learns(method="single")[0] and sum(path.stat().st_size for path in own_cache.iterdir()) <= 40_000
    monkeypatch.setenv("SCLASSIFY_CACHE", str(world.library / "no folder"))
    assert learns() == first


def test_a_tie_between_families_is_not_confident():
    sequence = protein(np.random.default_rng(0), 100)
    library = Library.of(proteins([sequence] * 60), "abcdef" * 10)
    for share in (0, "auto", 1):
        analysis = api.classify(library, proteins([sequence]), min_confidence=0, novel_share=share)
        assert 0 <= analysis.annotation.confidences[0] < 0.17


def test_queries_of_a_sister_family_cost_no_confidence(enzymes):
    table = api.tables.assignments(api.classify(*enzymes))
    valine = np.array([text.endswith("valine-tRNA_ligase") for text in table["description"]])
    assert set(table["family"][valine]) == {"valine-tRNA_ligase"} and table["confidence"][valine].min() > 0.95


def test_a_copy_of_a_member_joins_its_family_however_finely_the_library_is_split():
    rng = np.random.default_rng(0)
    ancestors = [protein(rng, 120) for _ in range(10)]
    members = [relative(rng, ancestors[n % 10], 0.15) for n in range(200)]
    library = Library.of(proteins(members), [f"f{n % 70}" for n in range(200)])
    result = api.classify(library, proteins([*members[:40], *(each[:-1] for each in members[40:50])])).annotation
    assert list(result.labels) == list(library.labels[:50])
