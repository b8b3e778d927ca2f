"""No file is lost: what may be replaced, and that a set of results is replaced whole or not at all."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from support import STRUCTURES, World

from sclassify_gui import api
from sclassify_gui.cli.main import main
from sclassify_gui.io.output.manifest import MANIFEST_NAME
from sclassify_gui.report.result_files import TABLES, is_result_file

QUICK = {"rule": "average", "cutoff": 1e-5}
LIGHT = ["tables", "fasta", "trees", "library"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    world = World(tmp_path_factory.mktemp("inputs"))
    analysis = api.classify(world.library, world.queries, **QUICK)
    queries = sorted((STRUCTURES / "queries").iterdir())[:2]
    library = sorted((STRUCTURES / "library").glob("d1*"))
    return {
        "classify": analysis,
        "strict": analysis.at(1e-200),
        "evaluate": api.evaluate(world.library, rules=["average"], curves_only=True),
        "search": api.search(world.library, world.queries),
        "consensus": api.consensus(library, queries, labels=STRUCTURES / "labels.tsv"),
        "consensus --evaluate": api.evaluate_consensus(library, labels=STRUCTURES / "labels.tsv"),
    }


def visible(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def sclassify(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.stderr


NAMES = st.sampled_from(
    [
        *("assignments.tsv", "by_size.tsv", "run.json", "library.fasta", "trees.nwk", "hits.tsv", "p.sclassify"),
        *("families/fam0.fasta", "families/new_1.fasta", "families/mine.fasta", "notes.txt", "download.part"),
    ]
)
STEPS = st.one_of(
    st.tuples(st.sampled_from(["create", "edit"]), NAMES),
    st.tuples(st.just("write"), st.sampled_from([*TABLES, "strict"])),
    st.tuples(st.sampled_from(["classify", "strict", "consensus"]), st.sets(st.sampled_from(LIGHT), min_size=1)),
    st.tuples(st.sampled_from(["search", "project"]), NAMES),
)


@settings(max_examples=120)
@given(steps=st.lists(STEPS, min_size=2, max_size=7))
def test_nothing_changes_a_file_that_it_did_not_write(results, tmp_path_factory, steps):
    out, theirs = tmp_path_factory.mktemp("out"), {}
    for number, (action, what) in enumerate(steps):
        before = visible(out)
        if action in ("create", "edit"):
            earlier = before.get(what, b"") if action == "edit" else b""
            theirs[what] = earlier + f">mine{number} family=fam0\nMKV\n".encode()
            (out / what).parent.mkdir(exist_ok=True)
            (out / what).write_bytes(theirs[what])
            continue
        try:
            if action == "write":
                api.write(results[what], out)
            elif action == "search":
                api.write(results["search"], out / what)
            elif action == "project":
                api.save_project(results["classify"], out / what)
            else:
                api.export(results[action], out, sorted(what))
        except api.FileConflict as conflict:
            alone = [step[1] for step in steps[: number + 1] if step[0] in ("search", "project")]
            assert any(str(out / name) in str(conflict) for name in (*theirs, *alone)) or " more" in str(conflict)
            assert visible(out) == before
        after = visible(out)
        assert {name: after.get(name) for name in theirs} == theirs


@pytest.mark.parametrize("first", TABLES)
@pytest.mark.parametrize("second", TABLES)
def test_a_folder_holds_the_tables_of_one_run(results, tmp_path, first, second):
    api.write(results[first], tmp_path)
    api.write(results[second], tmp_path)
    assert set(visible(tmp_path)) == {"run.json", *(f"{name}.tsv" for name in TABLES[second].split())}


def test_exports_of_one_result_add_up_and_those_of_another_replace_them(results, tmp_path):
    for kind in ("trees", "library", "fasta", "tables"):
        assert api.export(results["classify"], tmp_path, [kind]) == []
    assert {"trees.nwk", "families/new_1.fasta", "run.json"} <= set(visible(tmp_path))
    removed, others = api.export(results["strict"], tmp_path, ["fasta"])
    assert "families/fam0.fasta" in removed and "not of these results: assignments.tsv" in others
    assert api.write(results["strict"], tmp_path) == [
        f"Files of earlier results were removed from {tmp_path}: trees.nwk."
    ]
    assert {"library.tsv", "unassigned.fasta"} <= set(visible(tmp_path))


def test_an_earlier_run_with_no_manifest_is_replaced_whole_but_only_by_force(results, tmp_path):
    api.write(results["classify"], tmp_path)
    (tmp_path / MANIFEST_NAME).unlink()
    with pytest.raises(api.FileConflict, match="no record of writing"):
        api.write(results["evaluate"], tmp_path)
    (tmp_path / "report.html").write_text("of the earlier run")
    said = api.write(results["evaluate"], tmp_path, force=True)
    assert "assignments.tsv" not in visible(tmp_path) and "not of these results: report.html" in said[-1]


def test_a_conflict_is_named_before_the_work_starts_and_force_overrides_it(world, tmp_path, monkeypatch):
    (out := tmp_path / "out").mkdir()
    (out / "merges.tsv").write_text("mine")
    job = ("classify", "--library", world.library, "--queries", world.queries, "--rule", "average", "--out", out)
    with monkeypatch.context() as patch:
        patch.delattr(api, "read_library")
        status, said = sclassify(*job)
    assert status == 2 and "merges.tsv" in said and "--force" in said and [*out.iterdir()] == [out / "merges.tsv"]
    assert sclassify(*job, "--force")[0] == sclassify(*job)[0] == 0


@pytest.mark.parametrize("since", ["unchanged", "edited", "moved", "saved with no locations"])
def test_an_input_is_never_replaced_from_any_folder(world, tmp_path, monkeypatch, since):
    (work := tmp_path / "work").mkdir()
    world.library.rename(work / "library.fasta")
    monkeypatch.chdir(work)
    with monkeypatch.context() as patch:
        if since == "saved with no locations":
            patch.setattr(Path, "resolve", lambda _: "")
        analysis = api.classify("library.fasta", world.queries, **QUICK)
    api.save_project(analysis, tmp_path / "p.sclassify")
    monkeypatch.chdir(tmp_path)
    if since == "edited":
        (work / "library.fasta").write_text(">added later\nMKV\n")
    elif since == "moved":
        work = work.rename(tmp_path / "elsewhere")
    before = visible(work)
    status, said = sclassify("export", "p.sclassify", "--out", work, "--force")
    assert status == 2 and "library.fasta: It is one of the inputs" in said and visible(work) == before


def test_an_input_that_moved_with_its_project_and_was_edited_stays(world, tmp_path, monkeypatch):
    (work := tmp_path / "work").mkdir()
    world.library.rename(work / "library.fasta")
    monkeypatch.chdir(work)
    api.save_project(api.classify("library.fasta", world.queries, **QUICK), "p.sclassify")
    monkeypatch.chdir(tmp_path)
    work = work.rename(tmp_path / "elsewhere")
    (work / "library.fasta").write_text(">added later\nMKV\n")
    status, said = sclassify("export", work / "p.sclassify", "--out", work, "--force")
    assert status == 2 and "It is one of the inputs" in said


@pytest.mark.parametrize("project", ["out", "out/assignments.tsv"])
def test_a_project_cannot_take_the_place_of_the_results(world, tmp_path, project):
    job = ("classify", "--library", world.library, "--queries", world.queries, "--out", tmp_path / "out")
    assert sclassify(*job, "--project", tmp_path / project)[0] == 2 and not (tmp_path / "out").exists()


def test_every_export_has_a_name_that_is_known_as_a_result(results, tmp_path):
    api.export(results["classify"], tmp_path)
    assert all(is_result_file(tmp_path, tmp_path / name) for name in visible(tmp_path))
    assert not is_result_file(tmp_path, tmp_path / "notes.txt")


def test_an_exported_family_that_is_now_an_input_stays(results, world, tmp_path):
    api.export(results["classify"], out := tmp_path / "out", ["fasta"])
    shutil.copy(queries := out / "families/new_2.fasta", tmp_path / "kept")
    api.export(api.classify(world.library, queries, **QUICK), out, ["fasta"], force=True)
    assert sorted(visible(out / "families")) == ["new_1.fasta", "new_2.fasta"]
    assert queries.read_bytes() == (tmp_path / "kept").read_bytes()


def test_single_files(results, tmp_path):
    (path := tmp_path / "made by mktemp").touch()
    for _ in range(2):
        api.write(results["search"], path)
    api.save_project(results["classify"], project := tmp_path / "p.sclassify")
    copy = shutil.copy(project, tmp_path / "from a colleague.sclassify")
    with pytest.raises(api.FileConflict):
        api.save_project(results["strict"], copy)
    api.save_project(api.open_project(copy).at(1e-9), copy)
    assert api.open_project(copy).cutoff == 1e-9


def test_a_long_name_in_another_script(results, tmp_path):
    for _ in range(2):
        api.write(results["search"], path := tmp_path / ("é" * 120 + ".tsv"))
    assert path.stat().st_size


def test_a_manifest_cannot_reach_outside_its_folder(results, tmp_path):
    api.export(results["classify"], out := tmp_path / "out", ["trees"])
    (out / "trees.nwk").rename(tmp_path / "trees.nwk")
    manifest = json.loads((out / MANIFEST_NAME).read_text())
    manifest["files"] = {"../trees.nwk": manifest["files"]["trees.nwk"]}
    (out / MANIFEST_NAME).write_text(json.dumps(manifest))
    api.write(results["strict"], out, force=True)
    assert (tmp_path / "trees.nwk").exists()


@pytest.mark.parametrize("locked", ["assignments.tsv", "run.json", "families/fam3.fasta", "library.tsv"])
def test_a_locked_file_leaves_the_earlier_results_whole(results, tmp_path, monkeypatch, locked):
    api.export(results["classify"], tmp_path, LIGHT)
    before, replace = visible(tmp_path), os.replace

    def as_on_windows(source, target):
        if tmp_path / locked in (Path(source), Path(target)):
            raise PermissionError(13, "The file is being used by another process")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(api.InputError, match=f"{Path(locked).name}.*close it there"):
        patch.setattr(os, "replace", as_on_windows)
        api.export(results["strict"], tmp_path, LIGHT)
    assert visible(tmp_path) == before and not list(tmp_path.rglob("*.part"))
    api.export(results["strict"], tmp_path, LIGHT)


def test_a_kill_at_any_step_mixes_nothing_and_the_next_write_mends_it(results, tmp_path, monkeypatch):
    kinds, replace = ["tables", "fasta"], os.replace
    api.export(results["classify"], tmp_path / "old", kinds)
    api.export(results["strict"], tmp_path / "new", kinds)
    sets = visible(tmp_path / "old"), visible(tmp_path / "new")
    out, steps = shutil.copytree(tmp_path / "old", tmp_path / "out"), count()

    def keep_what_a_kill_would_leave(source, target):
        replace(source, target)
        shutil.copytree(out, tmp_path / f"killed {next(steps)}")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", keep_what_a_kill_would_leave)
        api.export(results["strict"], out, kinds)
    assert next(steps) > 30
    for folder in tmp_path.glob("killed *"):
        left = visible(folder)
        assert any(left.items() <= whole.items() for whole in sets)
        assert "run.json" not in left or left in sets
        api.export(results["classify"], folder, ["trees"])
        (folder / "trees.nwk").unlink()
        assert visible(folder) in sets and not list(folder.rglob("*.part"))


def test_drafts_of_a_killed_save_are_cleared_away(results, tmp_path):
    drafts = [tmp_path / name for name in (".p.sclassify.0123abcd.part", ".other.tsv.0123abcd.part", "movie.part")]
    for draft in drafts:
        draft.write_text("half")
    api.save_project(results["classify"], tmp_path / "p.sclassify")
    assert [draft.exists() for draft in drafts] == [False, True, True]


def test_drafts_of_other_jobs_stay_until_they_are_old(results, tmp_path):
    new, old = tmp_path / ".a.tsv.0123abcd.part", tmp_path / ".b.tsv.0123abcd.part"
    new.touch()
    old.touch()
    os.utime(old, (0, 0))
    api.write(results["classify"], tmp_path)
    assert new.exists() and not old.exists()


def test_jobs_that_share_a_folder_take_turns(results, tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda kind: api.export(results["classify"], tmp_path, [kind]), LIGHT))
    assert set(json.loads((tmp_path / MANIFEST_NAME).read_text())["files"]) == set(visible(tmp_path))
    assert {"run.json", "trees.nwk", "library.tsv", "unassigned.fasta"} <= set(visible(tmp_path))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
def test_a_full_disk_during_a_workbook_is_one_sentence(results, tmp_path):
    api.save_project(results["classify"], project := tmp_path / "p.sclassify")
    script = """
import gc, io, resource, signal, sys
from sclassify_gui import api
from sclassify_gui.io.workbook import write_workbook
from sclassify_gui.report.files import analysis_tables

class Full(io.BytesIO):
    def write(self, data):
        if self.tell() > 2000:
            raise OSError(28, "No space left on device")
        return super().write(data)

analysis = api.open_project(sys.argv[1])
try:
    write_workbook(analysis_tables(analysis), api.Monitor(), Full())
except OSError as error:
    print(error)
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
try:
    api.export(analysis, sys.argv[2], ["workbook"])
except api.InputError as error:
    print(error)
gc.collect()
"""
    done = subprocess.run([sys.executable, "-c", script, project, tmp_path / "out"], capture_output=True, text=True)
    assert "No space left" in done.stdout and "cannot be written" in done.stdout and done.stderr == ""
    assert visible(tmp_path / "out") == {}
