"""What joins a new family under the calibrated rule, and what does not."""

import numpy as np
import pytest
from support import contents, protein, proteins, read_tsv, relative, write_fasta

from sclassify_gui import api
from sclassify_gui.classify.editing import Editor
from sclassify_gui.data.library import Library
from sclassify_gui.pipeline.inputs import Inputs
from sclassify_gui.scorers.executor import Executor

HIS_TAG = "MGSSHHHHHHSSGLVPRGSHM"
LEADER = "MKYLLPTAAAGLLLLAAQPAMA"


def kinds_by_family(analysis):
    """The kinds of query in each family, where an id is a kind and a number."""
    found = {}
    for id_, family in zip(analysis.queries.ids, analysis.annotation.labels, strict=True):
        if family:
            found.setdefault(family, []).append(id_.split("_")[0])
    return sorted(map(sorted, found.values()))


@pytest.mark.parametrize("method", ["set", "sequential"])
@pytest.mark.parametrize("change", [0, 0.03, 0.12])
def test_copies_of_unrelated_proteins_form_a_family_each(world, method, change):
    rng = np.random.default_rng(0)
    originals = [protein(rng, rng.integers(40, 90)) for _ in range(150)]
    batch = [
        (f"{k}_{n}", relative(rng, one, change) if change else one) for k, one in enumerate(originals) for n in "abc"
    ]
    found = kinds_by_family(api.classify(world.library, proteins(batch), method=method))
    assert found == sorted([str(kind)] * 3 for kind in range(150))


def test_identical_sequences_share_a_family_however_short_or_masked():
    batch = [(f"{kind}_{n}", kind) for kind in ("MKVLAAG", "Q" * 60, "W") for n in range(2)]
    analysis = api.classify(None, proteins(batch), cutoff=1e-30)
    assert kinds_by_family(analysis) == [["MKVLAAG"] * 2, ["Q" * 60] * 2, ["W"] * 2]
    assert set(analysis.annotation.confidences) == {1}


@pytest.mark.parametrize("method", ["set", "sequential", "single"])
def test_giving_a_query_twice_changes_no_other(world, method):
    rng = np.random.default_rng(0)
    domain = protein(rng, 100)
    asked = world.asked + [(f"far{n}", relative(rng, sequence, 0.55)) for n, (_, sequence) in enumerate(world.asked)]
    asked += [(f"fusion{n}", world.asked[n][1] + relative(rng, domain)) for n in range(3)]

    def answers(batch):
        table = api.tables.assignments(api.classify(world.library, proteins(batch), method=method))
        columns = (table[name].astype(str) for name in ("status", "family", "confidence", "route", "regions"))
        return dict(zip(table["query"], zip(*columns, strict=True), strict=True))

    once = answers(asked)
    for twice in (asked[:1], asked[20:21] * 5, asked[-1:], asked[24:40]):
        found = answers([(f"again{n}", sequence) for n, (_, sequence) in enumerate(twice)] + asked)
        assert {id_ for id_ in once if found[id_] != once[id_]} <= {id_ for id_, _ in twice}
        assert [found[f"again{n}"][:4] for n in range(len(twice))] == [found[id_][:4] for id_, _ in twice]


def test_copies_are_not_compared_with_each_other(world, monkeypatch):
    rng = np.random.default_rng(0)
    ancestor = protein(rng, 200)
    batch = [ancestor] * 2_000 + [relative(rng, ancestor, 0.02) for _ in range(300)]
    api.classify(world.library, proteins(batch[:1]))
    cells, run = [], Executor.run
    monkeypatch.setattr(Executor, "run", lambda *given: cells.extend(task.cells for task in given[-1]) or run(*given))
    analysis = api.classify(world.library, proteins(batch))
    assert set(analysis.annotation.labels) == {"new_1"} and len(analysis.hits) < 20 * len(batch)
    assert sum(cells) < 300 * 200 * (len(analysis.library.proteins.residues) + 20_000)


def test_excluding_a_representative_leaves_its_copies_in_their_family(world):
    twins = [("twin_0", world.asked[16][1]), ("twin_1", world.asked[16][1][1:])]
    analysis = api.classify(None, proteins(twins + world.asked[17:20]))
    edits = Editor(analysis.annotation, analysis.queries, ()).exclude(np.array([0]))
    assert list(analysis.job.at(analysis.requested, edits).annotation.labels) == ["", *["new_1"] * 4]


@pytest.mark.parametrize("library", [False, True])
@pytest.mark.parametrize("form", [HIS_TAG + "{}", "{}LEHHHHHH", LEADER + "{}WSHPQFEK", "long"])
def test_a_tag_joins_nothing_and_hides_no_relative(world, form, library):
    rng = np.random.default_rng(0)
    form = protein(rng, 230) + "{}" if form == "long" else form
    ancestor = protein(rng, 90)
    batch = [(f"stranger{n}_0", form.format(protein(rng, rng.integers(35, 120)))) for n in range(150)]
    batch += [("bare_0", form.format(""))]
    batch += [(f"kin_{n}", form.format(relative(rng, ancestor, 0.25))) for n in range(4)]
    assert kinds_by_family(api.classify(world.library if library else None, proteins(batch))) == [["kin"] * 4]


@pytest.mark.parametrize("method", ["set", "sequential"])
@pytest.mark.parametrize("shared", [50, 100])
def test_a_shared_accessory_domain_joins_nothing(world, method, shared):
    rng = np.random.default_rng(0)
    accessory = protein(rng, shared)
    kinds = {"a": accessory + protein(rng, 150), "b": accessory + protein(rng, 180), "c": protein(rng, 150) + accessory}
    batch = [(f"{kind}_{n}", relative(rng, each, 0.25)) for kind, each in kinds.items() for n in range(5)]
    for library in (None, world.library):
        assert kinds_by_family(api.classify(library, proteins(batch), method=method)) == [[kind] * 5 for kind in kinds]


def test_a_library_of_shared_domains_builds_such_families():
    rng = np.random.default_rng(0)

    def carriers(count):
        domain = protein(rng, 70)
        return [
            protein(rng, rng.integers(120, 200)) + relative(rng, domain, 0.2) + protein(rng, 80) for _ in range(count)
        ]

    library = Library.of(proteins([each for _ in range(15) for each in carriers(6)]), [f"f{n // 6}" for n in range(90)])
    batch = proteins([(f"kin_{n}", each) for n, each in enumerate(carriers(5))])
    assert (kinds_by_family(api.classify(library, batch)), kinds_by_family(api.classify(None, batch))) == (
        [["kin"] * 5],
        [],
    )


def test_a_chain_of_overlaps_is_broken_where_the_core_runs_out():
    rng = np.random.default_rng(0)
    whole = protein(rng, 600)
    analysis = api.classify(None, proteins([relative(rng, whole[at : at + 200], 0.1) for at in range(0, 401, 40)]))
    for family in range(analysis.annotation.new_families):
        assert np.ptp(analysis.annotation.members(family)) * 40 < 200
    assert analysis.annotation.new_families >= 2


def test_a_profile_regains_a_member_that_no_pair_could():
    rng = np.random.default_rng(2)
    ancestor = protein(rng, 150)
    batch = [relative(rng, ancestor, 0.45) for _ in range(20)] + [relative(rng, ancestor, 0.76) for _ in range(10)]
    analysis = api.classify(None, proteins(batch + [protein(rng, 150) for _ in range(50)]))
    has_no_clear_pair = analysis.hits.strongest()[20:30] < 2
    assert np.count_nonzero(has_no_clear_pair & (analysis.annotation.family_of[20:30] == 0)) >= 2
    assert not analysis.annotation.labels[30:].any()


@pytest.fixture
def fusions(world):
    """Three known domains, each beside the same unknown one; that one alone; and a known one beside a stranger."""
    rng = np.random.default_rng(0)
    domain = protein(rng, 110)
    known = [world.asked[2 * n][1] for n in range(4)]
    pieces = [(known[0], relative(rng, domain)), (relative(rng, domain), known[1]), (known[2], relative(rng, domain))]
    pieces += [(relative(rng, domain), ""), (known[3], protein(rng, 130))]
    batch = proteins([(f"q{n}", "".join(each)) for n, each in enumerate(pieces)])
    return api.classify(world.library, batch), [len(first) for first, _ in pieces]


def test_unknown_parts_form_a_domain_family(fusions):
    analysis, borders = fusions
    regions = api.tables.regions(analysis)
    assert list(regions["family"]) == ["fam0", "new_1", "new_1", "fam1", "fam2", "new_1", "new_1", "fam3"]
    assert list(regions["status"] == "new") == list(regions["family"] == "new_1")
    assert regions["start"][[1, 3, 5]] == pytest.approx(np.add(borders[:3], 1), abs=8)
    table = api.tables.assignments(analysis)
    assert list(table["family"]) == ["fam0", "fam1", "fam2", "new_1", "fam3"] and "new_1" in table["regions"][0]
    assert (
        table["note"][4].endswith(f"-{analysis.queries.lengths[4]} are in no family.") and not table["note"][:4].any()
    )
    [family] = api.tables.new_families(analysis).rows()
    members = set(family["members"].split())
    assert family["size"] == 4 and family["mean_length"] == pytest.approx(110, abs=6)
    assert {"q3", f"q1/1-{regions['end'][2]}"} < members
    steps = [row for row in api.tables.merges(analysis).rows() if row["family"] == "new_1"]
    assert {row[side] for row in steps for side in ("joined", "into")} == members


def test_exports_and_projects_hold_the_segments(fusions, world, tmp_path):
    analysis, _ = fusions
    edits = Editor(analysis.annotation, analysis.queries, ()).rename(analysis.annotation.known_families, "partner")
    api.save_project(analysis.job.at(analysis.requested, edits), tmp_path / "p.sclassify")
    api.export(api.open_project(tmp_path / "p.sclassify").at(cutoff=1e-4), tmp_path / "out")
    sequences = dict(zip(analysis.queries.ids, map(analysis.queries.sequence, range(5)), strict=True))
    regions = read_tsv(tmp_path / "out/regions.tsv")
    expected = [(row["family"], sequences[row["query"]][int(row["start"]) - 1 : int(row["end"])]) for row in regions]
    for name in ("library.fasta", "library.tsv"):
        added = [row[1:] for row in contents(api.read_library(tmp_path / "out" / name)) if row[0].startswith("q")]
        assert sorted(added) == sorted(expected)
    assert api.read_proteins(tmp_path / "out/families/partner.fasta").lengths == pytest.approx([110] * 4, abs=8)
    assert (tmp_path / "out/trees.nwk").read_text().count("/") == 3

    # A relative of a fusion still gets both of its domains from the grown library.
    relative_of_fusion = relative(np.random.default_rng(1), sequences["q0"], 0.1)
    grown = api.classify(tmp_path / "out/library.fasta", write_fasta(tmp_path / "r.fa", [("r", relative_of_fusion)]))
    assert list(api.tables.regions(grown)["family"]) == ["fam0", "partner"]


def test_a_part_is_split_off_and_goes_with_a_query_that_is_moved(fusions):
    analysis, _ = fusions
    editor = Editor(analysis.annotation, analysis.queries, ())

    def after(edits):
        return api.tables.regions(analysis.job.at(analysis.requested, edits))

    moved = after(editor.move(np.array([0]), "fam7"))
    assert list(moved["family"][moved["query"] == "q0"]) == ["fam7"] and list(moved["family"]).count("new_1") == 3
    edits = editor.move(np.array([len(analysis.queries)]), "")
    assert list(after(edits)["family"][:2]) == ["fam0", "new_1"] and len(after(edits)) == 7
    assert len(after((*edits, *editor.restore(np.array([0]))))) == 8


def test_a_nearest_family_is_named_only_for_a_hit_beyond_chance(world):
    rng = np.random.default_rng(0)
    analysis = api.classify(world.library, proteins([*world.asked[16:], world.asked[0], ("x", protein(rng, 90))]))
    table = api.tables.assignments(analysis)
    assert np.isfinite(analysis.annotation.nearest_significances).all()
    assert list(table["nearest_family"]) == [""] * 11 + ["fam0", ""] and np.isnan(table["nearest_evalue"][:11]).all()
    assert not api.tables.new_families(analysis)["nearest_family"].any()


@pytest.mark.parametrize("length", [12, 19])
def test_a_leader_does_not_join_short_peptides(length):
    rng = np.random.default_rng(0)
    assert not api.classify(None, proteins([LEADER + protein(rng, length) for _ in range(30)])).annotation.labels.any()


def test_isoforms_with_other_ends_are_one_family():
    rng = np.random.default_rng(0)
    common = protein(rng, 300)
    isoforms = [common + protein(rng, length) for length in (25, 40, 60)]
    orthologues = [relative(rng, each, 0.08) for each in isoforms for _ in range(4)]
    for batch in (isoforms[:2], isoforms + orthologues):
        assert set(api.classify(None, proteins(batch)).annotation.labels) == {"new_1"}


def test_runs_of_x_make_no_copies():
    rng = np.random.default_rng(0)
    assert not api.classify(None, proteins(["X" * 200 + protein(rng, 11) for _ in range(3)])).annotation.labels.any()


@pytest.mark.parametrize(
    ("shared", "before", "is_family"), [(7_000, 2_500, True), (11_000, 3_000, True), (2_000, 6_000, False)]
)
def test_very_long_proteins_are_judged_by_their_whole_length(shared, before, is_family):
    rng = np.random.default_rng(0)
    core = protein(rng, shared)
    pair = [protein(rng, before) + relative(rng, core), core + protein(rng, 0 if is_family else before)]
    assert api.classify(None, proteins(pair)).annotation.labels.all() == is_family


def test_a_library_that_has_grown_is_exported_with_each_part_once(fusions, tmp_path):
    analysis, _ = fusions
    grown = Inputs.of(analysis.library, analysis.queries).grown(analysis.annotation, np.array([8]))
    assert grown.library.proteins.lengths[-4:] == pytest.approx([110] * 4, abs=8) and len(grown.queries) == 4
    api.export(api.classify(grown.library, grown.queries), tmp_path / "out", only=["library"])
    assert list(api.read_library(tmp_path / "out/library.tsv").labels).count("new_1") == 4


def test_the_regions_of_many_repeat_proteins_are_not_all_compared(world):
    rng = np.random.default_rng(0)
    batch = ["".join(relative(rng, world.members[0][1], 0.2) for _ in range(12)) for _ in range(40)]
    analysis = api.classify(world.library, proteins(batch))
    assert len(analysis.annotation.regions.queries) == 480 and len(analysis.job.evidence.graph.links) < 4 * 40**2


def test_a_refused_region_beside_an_accepted_one_is_a_part(world):
    rng = np.random.default_rng(0)
    sister = relative(rng, world.members[8][1], 0.4)
    batch = proteins([world.members[0][1] + relative(rng, sister, 0.12) for _ in range(3)])
    analysis = api.classify(world.library, batch)
    assert list(api.tables.regions(analysis.at(cutoff=1e-40))["family"]) == ["fam0", "new_1"] * 3
