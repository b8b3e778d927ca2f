import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import write_fasta

from sclassify_gui import api
from sclassify_gui.cli.main import main
from sclassify_gui.project import VERSION, open_project

VERSION_1 = Path(__file__).parent / "fixtures/version1.sclassify"


@pytest.fixture
def saved(tmp_path):
    (path := tmp_path / "work.sclassify").write_bytes(VERSION_1.read_bytes())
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
    assert run == again and len(run) == 9


def test_version_1_opens_whole():
    project = open_project(VERSION_1)
    analysis = project.analysis()
    assert (project.pinned.cutoff, analysis.cutoff, analysis.curves.at(1e-5)) == (1e-20, 1e-6, (1, 0))
    assert list(analysis.result.labels[[0, 1, 16, 20, 24]]) == ["fam0", "", "toxins", "new_2", "fam1"]
    assert list(analysis.result.edited[[1, 16, 24]]) == ["excluded", "renamed", "moved"]
    assert analysis.at(1e-150).result.labels[0] == "" and len(analysis.job.library) == 64


def test_version_2_opens_whole():
    project = open_project(VERSION_1.with_name("version2.sclassify"))
    analysis, regions = project.analysis(), api.tables.regions(project.analysis())
    assert (analysis.rule, analysis.limits.tolerated, project.pinned[:2]) == ("calibrated", 0.02, (1e-3, 0.9))
    assert list(analysis.result.labels[[0, 1, 16, 24]]) == ["fam0", "", "new_1", ""] and analysis.curves.at(1e-3) == (
        1,
        0,
    )
    assert list(regions["family"][-2:]) == ["fam0", "fam1"]
    assert analysis.result.confidences[[0, 16]] == pytest.approx([0.99992, 0.99713], abs=1e-4)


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
        api.open_project(rewritten(saved, lambda manifest: manifest["items"].pop(0)))
    with pytest.raises(api.InputError, match="A newer SClassify"):
        api.open_project(rewritten(saved, lambda manifest: manifest.update(version=VERSION + 1)))


def test_damage_is_refused_or_harmless(saved):
    content, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    expected = api.open_project(saved).result
    for at in rng.integers(len(content), size=80):
        saved.write_bytes(content[:at] + (bytes([content[at] ^ 4]) + content[at + 1 :] if at % 4 else b""))
        try:
            result = api.open_project(saved).result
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
    done = subprocess.run([sys.executable, "-c", script, saved], capture_output=True, text=True)
    assert done.returncode < 0 if on_full == "SIG_DFL" else "cannot be written" in done.stderr
    assert saved.read_bytes() == VERSION_1.read_bytes()
    assert on_full == "SIG_DFL" or list(saved.parent.iterdir()) == [saved]


def test_version_3_opens_whole():
    project = open_project(VERSION_1.with_name("version3.sclassify"))
    analysis, placed = project.analysis(), project.placing.placed
    assert (analysis.job.evidence.search, analysis.job.evidence.has_bundles, analysis.cutoff) == ("fast", True, 2.5e-3)
    assert list(analysis.result.labels) == ["fam0", "fam0", "fam1"] and sorted(analysis.result.steps.pairs) == [
        8,
        40,
        40,
    ]
    assert (placed.decider, len(placed.atlas), placed.atlas.names[0, 2]) == ("tree", 2, "Cytochrome c")
    assert list(placed.by("blend").labels) == ["Mitochondrial", ""] and len(api.placements.votes(placed)) > 10


def test_saving_one_kind_of_result_keeps_the_other_kind(tmp_path):
    (path := tmp_path / "both.sclassify").write_bytes(VERSION_1.with_name("version3.sclassify").read_bytes())
    analysis = api.open_project(path)
    for cutoff in (1e-8, 1e-9):
        api.save_project(analysis.at(cutoff), path)
    api.save_project(api.open_placement(path).by("blend"), path)
    assert (api.open_project(path).cutoff, api.open_placement(path).decider) == (1e-9, "blend")
