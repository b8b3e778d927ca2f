import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import read_tsv, write_fasta

from sclassify_gui import api
from sclassify_gui.classify.editing import Editor
from sclassify_gui.cli.main import main
from sclassify_gui.data.settings import Settings
from sclassify_gui.pipeline.project_file import FORMAT, open_project
from sclassify_gui.pipeline.run import run

FIXTURES = Path(__file__).parents[1] / "fixtures"
CURATED = FIXTURES / "version3-curated.sclassify"


@pytest.fixture
def saved(tmp_path):
    api.save_project(api.open_project(CURATED), path := tmp_path / "work.sclassify")
    return path


def test_a_project_exports_what_the_run_wrote_with_its_inputs_gone(world, tmp_path):
    odd = write_fasta(tmp_path / "odd.fa", [("fam0_0", world.asked[1][1]), ("empty", "")])
    job = ["classify", "--library", world.library, "--queries", world.queries, odd, "--out", tmp_path / "run"]
    assert CliRunner().invoke(main, list(map(str, [*job, "--project", tmp_path / "p.sclassify"]))).exit_code == 0
    for path in (world.library, world.queries, odd):
        path.unlink()
    export = ["export", tmp_path / "p.sclassify", "--out", tmp_path / "again", "--only", "tables"]
    assert CliRunner().invoke(main, list(map(str, export))).exit_code == 0
    run, again = (
        {path.name: path.read_text() for path in (tmp_path / name).glob("[!.]*")} for name in ("run", "again")
    )
    assert run == again and len(run) == 10


def test_a_project_from_1_0_0_opens_whole(tmp_path):
    """The JSON file holds what 1.0.0 showed for this project."""
    expected = json.loads((FIXTURES / "version3-curated.json").read_text())
    api.save_project(api.open_project(CURATED), tmp_path / "again.sclassify")
    for path in (CURATED, tmp_path / "again.sclassify"):
        project = open_project(path)
        analysis = project.analysis()
        rows = api.tables.assignments(analysis).rows()
        for row, (query, status, family, edited, confidence) in zip(rows, expected["queries"], strict=True):
            assert (row["query"], row["edited"], row["status"] == "known") == (query, edited, status == "known")
            assert (row["status"], row["family"]) == (status, family)
            if status == "known":
                assert row["confidence"] == pytest.approx(confidence, abs=1e-4)
        regions = [row for row in api.tables.regions(analysis).rows() if row["status"] == "known"]
        assert [[row[name] for name in ("query", "start", "end", "family")] for row in regions] == expected["regions"]
        assert [len(analysis.library.proteins.residues), len(analysis.queries.residues)] == expected["residues"]
        assert [(item.paths[0].name, item.enabled) for item in project.inputs.items] == [
            ("library.fasta", True),
            ("spare.fasta", False),
            ("queries.fasta", True),
        ]
        assert (project.settings.seed, project.settings.requested.tolerated, project.pinned[:2]) == (
            3,
            0.02,
            (1e-5, 0.9),
        )
        placed = project.structures.placed
        assert placed.decider == "tree" and placed.library.structures.solved.all()
        for decider, wanted in expected["placements"].items():
            rows = api.placements.assignments(placed.by(decider)).rows()
            assert [
                [r["query"], r["level"], r["label"], round(r["confidence"], 6), r["new_family"]] for r in rows
            ] == wanted
    said = api.export_project(CURATED, tmp_path / "out", ["tables"])
    assert len(said) == 1 and "new families were built again" in said[0] and not project.notices


def test_a_grown_library_from_1_0_0_keeps_its_families_and_its_search():
    project = open_project(FIXTURES / "version3-grown.sclassify")
    assert "my family" in project.inputs.library.families and not project.is_current
    assert project.job.library.member_count == 54 and len(project.job.findings.self_search.hits)


def test_saved_results_stand_under_another_rule_until_a_threshold_is_moved(world, tmp_path, monkeypatch):
    saved = api.classify(world.library, world.queries)
    api.save_project(saved, path := tmp_path / "p.sclassify")
    monkeypatch.setattr("sclassify_gui.validate.confidence.LEAST_MERGE_CONFIDENCE", 2.0)
    opened = api.open_project(path)
    assert list(opened.annotation.labels) == list(saved.annotation.labels) and opened.annotation.new_families == 2
    assert opened.thresholds == saved.thresholds
    edits = Editor(opened.annotation, opened.queries, ()).rename(opened.annotation.known_families, "mine")
    assert set(opened.job.at(opened.requested, edits).annotation.families[-2:]) == {"mine", "new_2"}
    assert opened.at(1e-5).annotation.new_families == 0


def test_a_provisional_result_is_marked_in_its_exports_and_its_project(world, tmp_path, own_cache):
    provisional, _ = run(api.read_library(world.library), api.read_proteins(world.queries), Settings(), api.Monitor())
    api.save_project(provisional, tmp_path / "p.sclassify")
    said = api.export_project(tmp_path / "p.sclassify", out := tmp_path / "out")
    assert "provisional" in said[0] and json.loads((out / "run.json").read_text())["provisional"]
    assert {row["provisional"] for name in ("assignments", "regions") for row in read_tsv(out / f"{name}.tsv")} == {
        "yes"
    }
    assert "Provisional: " in (out / "report.html").read_text()
    assert "provisional=yes" in (out / "families/new_1.fasta").read_text()
    assert "new_1" in api.read_library(out / "library.fasta").families


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members["manifest.json"])
    change(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)
    return path


def test_newer_foreign_and_inconsistent_files_are_refused(saved, world):
    with pytest.raises(api.InputError, match="not an SClassify project"):
        api.open_project(world.library)
    with pytest.raises(api.InputError, match="damaged"):
        api.open_project(rewritten(saved, lambda manifest: manifest["project"]["items"].pop(0)))
    with pytest.raises(api.InputError, match="Open and save it with"):
        api.open_project(rewritten(saved, lambda manifest: manifest.update(version=2)))
    with pytest.raises(api.InputError, match="A newer SClassify"):
        api.open_project(rewritten(saved, lambda manifest: manifest.update(version=FORMAT.version + 1)))


def test_damage_is_refused_or_harmless(saved):
    content, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    expected = api.open_project(saved).annotation
    for at in rng.integers(len(content), size=80):
        saved.write_bytes(content[:at] + (bytes([content[at] ^ 4]) + content[at + 1 :] if at % 4 else b""))
        try:
            result = api.open_project(saved).annotation
        except api.InputError:
            refused += 1
        else:
            np.testing.assert_equal((result.labels, result.scores), (expected.labels, expected.scores))
    assert refused > 60


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
@pytest.mark.parametrize("on_full", ["SIG_IGN", "SIG_DFL"], ids=["the disk is full", "the process is killed"])
def test_a_failed_save_leaves_the_previous_file(saved, on_full):
    script = f"""
import resource, signal, sys
from sclassify_gui import api
analysis = api.open_project(sys.argv[1]).at(1e-9)
signal.signal(signal.SIGXFSZ, signal.{on_full})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
api.save_project(analysis, sys.argv[1])
"""
    before = saved.read_bytes()
    done = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, text=True)
    assert done.returncode < 0 if on_full == "SIG_DFL" else "cannot be written" in done.stderr
    assert saved.read_bytes() == before
    assert on_full == "SIG_DFL" or not list(saved.parent.glob("*.part"))


def test_version_3_opens_whole():
    project = open_project(FIXTURES / "version3.sclassify")
    analysis, placed = project.analysis(), project.structures.placed
    assert (str(analysis.searches), analysis.job.evidence.has_bundles, analysis.cutoff) == ("fast", True, 2.5e-3)
    assert list(analysis.annotation.labels) == ["fam0", "fam0", "fam1"] and sorted(analysis.annotation.steps.pairs) == [
        8,
        40,
        40,
    ]
    assert (placed.decider, placed.library.member_count, placed.library.hierarchy.names[0, 2]) == (
        "tree",
        2,
        "Cytochrome c",
    )
    assert list(placed.by("blend").labels) == ["Mitochondrial", ""] and len(api.placements.votes(placed)) > 10


def test_saving_one_kind_of_result_keeps_the_other_kind(tmp_path):
    (path := tmp_path / "both.sclassify").write_bytes((FIXTURES / "version3.sclassify").read_bytes())
    analysis = api.open_project(path)
    for cutoff in (1e-8, 1e-9):
        api.save_project(analysis.at(cutoff), path)
    api.save_project(api.open_placement(path).by("blend"), path)
    assert (api.open_project(path).cutoff, api.open_placement(path).decider) == (1e-9, "blend")
