import numpy as np
import pytest
from click.testing import CliRunner
from support import STRUCTURES, example_atlas, protein, proteins, read_tsv, write_fasta

from sclassify_gui import api
from sclassify_gui.cli.main import main
from sclassify_gui.data.consensus import COMPONENTS, NOBODY
from sclassify_gui.data.library import Library
from sclassify_gui.data.settings import Settings
from sclassify_gui.data.structures import Structures
from sclassify_gui.pipeline.prepare import open_stages
from sclassify_gui.pipeline.run import run
from sclassify_gui.runtime.monitor import Cancelled, Monitor
from sclassify_gui.validate import sample

EXPECTED = {
    "2v65_A": ("family", "Vertebrate LDH"),
    "2dfd_A": ("family", "Mitochondrial-type MDH"),
    "3d5t_A": ("family", "Cytosolic-type MDH"),
    "1F7Z_A": ("family", "Trypsins"),
    "d1lfma_": ("family", "Mitochondrial"),
    "1oc4_A": ("superfamily", "LDH and MDH"),
    "1OS8_A": ("superfamily", "Trypsin-like"),
    **dict.fromkeys(("1adz", "2sdf", "1s40"), ("new-fold", "")),
}
LIBRARY = ["--library", STRUCTURES / "library", "--labels", STRUCTURES / "labels.tsv"]


def sclassify(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status
    return result.stderr


@pytest.fixture(scope="module")
def library():
    return example_atlas()


@pytest.fixture(scope="module")
def queries():
    return api.read_structures(STRUCTURES / "queries")


def test_the_command_places_the_example_and_its_project_exports_the_same(tmp_path, queries):
    trypsin = queries.proteins.sequence(list(queries.proteins.ids).index("1F7Z_A"))
    odd = write_fasta(
        tmp_path / "odd.fa", [("=bare", trypsin), ("noise", protein(np.random.default_rng(0), 150)), ("none", "")]
    )
    job = ["consensus", *LIBRARY, "--queries", STRUCTURES / "queries", odd, "--out", tmp_path / "run"]
    assert "1 skipped" in sclassify(*job, "--project", tmp_path / "p.sclassify")
    rows = {row["query"]: row for row in read_tsv(tmp_path / "run/assignments.tsv")}
    assert list(rows) == [*queries.proteins.ids, "'=bare", "noise", "none"]
    expected = EXPECTED | {"'=bare": ("family", "Trypsins"), "noise": ("new-fold", ""), "none": ("skipped", "")}
    assert {name: (rows[name]["level"], rows[name]["label"]) for name in expected} == expected
    assert "no structure" in rows["'=bare"]["note"] and rows["none"]["confidence"] == rows["none"]["best_fold"] == ""
    assert all(rows["1adz"][f"best_{level}"] for level in ("family", "superfamily", "fold"))
    assert [rows[name]["new_family"] for name in ("1ceq_A", "1oc4_A", "1OS8_A")] == ["LDH and MDH.new_1"] * 2 + [""]
    voters = [row["component"] for row in read_tsv(tmp_path / "run/votes.tsv") if row["query"] in ("2v65_A", "'=bare")]
    assert voters == [*(each.name for each in COMPONENTS), "hmm", "profile"]

    sclassify("export", tmp_path / "p.sclassify", "--out", tmp_path / "again")
    for path in (tmp_path / "run").glob("[!.]*"):
        assert path.read_text("utf-8") == (tmp_path / "again" / path.name).read_text("utf-8")
    assert ">1oc4_A" in (tmp_path / "again/families/LDH_and_MDH.new_1.fasta").read_text()
    by_tree = api.open_placement(tmp_path / "p.sclassify").by("tree")
    assert [by_tree.labels[list(rows).index(name)] for name in ("2v65_A", "1adz", "noise")] == [
        "Vertebrate LDH",
        "",
        "",
    ]
    assert "--evaluate" in sclassify("consensus", *LIBRARY, "--out", tmp_path, status=2)


def test_evaluation_keeps_the_levels_apart(tmp_path):
    sclassify("consensus", *LIBRARY, "--evaluate", "--out", tmp_path)
    rows = {(row["level"], row["method"]): row for row in read_tsv(tmp_path / "scorecard.tsv")}
    assert [rows[level, "tm"]["existing"] for level in ("family", "superfamily", "fold")] == ["33", "30", "0"]
    assert float(rows["family", "blend"]["labelling"]) > 0.9 and rows["superfamily", "tm"]["labelling"] == "1.0000"
    assert rows["fold", "blend"]["labelling"] == "" and float(rows["fold", "blend"]["recognition"]) > 0.9


def structure_search(library, queries):
    with open_stages(library, queries, Settings(rule="consensus"), Monitor(), cache=False) as stages:
        return stages, stages.indexed(stages.start(), "consensus")


def test_a_tested_member_is_seen_as_by_a_library_without_it(library):
    member = list(library.proteins.ids).index("1ABI_H")
    stages, prepared = structure_search(library, library.structures.take(np.arange(0)))
    [views] = stages.search_members(prepared, "consensus", np.array([member])).candidate_features
    for view, hidden in zip(views, library.hierarchy.groups == library.hierarchy.groups[:, member, None], strict=False):
        view, rest = view[view["member"] != NOBODY], np.flatnonzero(~hidden)
        smaller = Library.in_hierarchy(library.structures.take(rest), library.hierarchy.names[rest])
        stages, prepared = structure_search(smaller, library.structures.take(np.array([member])))
        [plain] = stages.search(prepared, "consensus").candidate_features
        plain = plain[plain["member"] != NOBODY]
        assert list(view["member"]) == list(rest[plain["member"]]) and len(view) > 5
        assert view["sizes"].tolist() == plain["sizes"].tolist()
        for name in ("kin", "outsider", "crowd"):
            assert view["nearness"][name] == pytest.approx(plain["nearness"][name])
        assert view["scores"] == pytest.approx(plain["scores"], abs=0.3)  # e-values go by the library's size


def test_results_depend_on_neither_the_batch_the_threads_nor_the_cache(library, queries, own_cache):
    stages = []

    def placed(chosen, threads):
        stages.clear()
        found = api.consensus(
            library, queries.take(chosen), monitor=Monitor(lambda stage, _: stages.append(stage), threads)
        )
        return list(zip(found.labels, found.confidences, strict=True))

    together = placed(np.arange(6), 2)
    assert "Testing the library" in stages
    assert placed(np.array([4, 1]), 1) == [together[4], together[1]] and "Testing the library" not in stages
    monitor = Monitor(lambda stage, _: stage == "Comparing" and monitor.cancel())
    with pytest.raises(Cancelled):
        api.consensus(library, queries, monitor=monitor)


def test_members_with_no_structure_or_no_family(library, queries):
    bare = library.hierarchy.names[:, 0] == "Vertebrate LDH"
    names = np.where(library.hierarchy.names == "Trypsins", "", library.hierarchy.names)
    placed = api.consensus(
        Library.in_hierarchy(Structures(library.proteins, library.traces._replace(solved=~bare)), names), queries
    )
    rows = {row["query"]: row for row in api.placements.assignments(placed).rows()}
    assert rows["2v65_A"]["label"] == "Vertebrate LDH" and "nearest relative has no structure" in rows["2v65_A"]["note"]
    assert rows["2dfd_A"]["label"] == "Mitochondrial-type MDH" and not rows["2dfd_A"]["note"]
    assert rows["1F7Z_A"]["best_superfamily"] == "Trypsin-like" and rows["1F7Z_A"]["label"]


def test_tiny_libraries(library, queries):
    one = np.flatnonzero(library.hierarchy.names[:, 0] == "Mitochondrial")[:1]
    asked = Structures.join(
        [queries.take(np.array([0, -1]) % len(queries)), Structures.unsolved(proteins(["M", "XXXX"]))]
    )
    for structures in (library.structures.take(one), Structures.unsolved(library.structures.take(one).proteins)):
        placed = api.consensus(Library.in_hierarchy(structures, library.hierarchy.names[one]), asked)
        assert list(placed.labels) == ["", "Mitochondrial", "", ""] and len(placed.by("tree").labels) == 4


def test_a_member_with_no_family_is_neither_tested_nor_a_help_with_a_hidden_one():
    names = np.array([["f", "s", "x"], ["f", "s", "x"], ["", "s", "x"], ["", "t", "x"], ["g", "t", "x"]], object)
    library = Library.in_hierarchy(Structures.unsolved(proteins(["MK" * n for n in range(1, 6)])), names)
    assert sorted(sample.testable_members(library)) == [0, 1, 4]
    assert library.hierarchy.views(0).astype(int).tolist() == [[0, 1, 1, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 1, 1]]


def test_provisional_placements_come_first(library, queries, own_cache):
    few = Library.in_hierarchy(library.structures.take(np.arange(0, 33, 3)), library.hierarchy.names[:33:3])
    provisional, final = run(few, queries, Settings(rule="consensus"), Monitor())
    assert (provisional.is_provisional, final.is_provisional) == (True, False)
    assert np.mean(provisional.best[:, 1] == final.best[:, 1]) > 0.7 and provisional.trials is None
    assert list(provisional.by("tree").labels) == list(provisional.labels)
    assert not any(api.placements.votes(provisional)["alone"]) and not len(api.placements.paths(provisional))
    assert [each.is_provisional for each in run(few, queries, Settings(rule="consensus"), Monitor())] == [False]
