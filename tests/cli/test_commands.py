import hashlib
import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from support import read_tsv, write_fasta

from sclassify_gui.cli.main import main


def sclassify(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert (result.exit_code, result.stdout) == (status, "")
    return result.stderr


def test_classify_writes_every_table(world, tmp_path):
    out = tmp_path / "résultats 1"
    said = sclassify("classify", "--library", world.library, "--queries", world.queries, "--out", out)
    rows = read_tsv(out / "assignments.tsv")
    world.check(*([row[name] for row in rows] for name in ("query", "status", "family")))
    assert all(float(row["confidence"]) > 0.9 if row["family"] else not row["confidence"] for row in rows)
    placed = [(row["query"], row["status"], row["family"]) for row in rows if row["family"]]
    assert [(row["query"], row["status"], row["family"]) for row in read_tsv(out / "regions.tsv")] == placed
    assert "16 known, 8 in 2 new families, 3 unassigned" in said
    merges = read_tsv(out / "merges.tsv")
    assert list(merges[0])[:6] == ["step", "joined", "into", "score", "pairs", "size"]
    assert len(merges) == 16 + 8 - 2
    assert list(read_tsv(out / "curves.tsv")[0])[:5] == ["method", "rule", "cutoff", "accuracy", "misclassification"]
    assert [row["size"] for row in read_tsv(out / "new_families.tsv")] == ["4", "4"]
    record = json.loads((out / "run.json").read_text())
    assert record["inputs"]["queries"][0]["sha256"] == hashlib.sha256(world.queries.read_bytes()).hexdigest()
    assert f"Cutoff {record['parameters']['cutoff']:g}, confidence {record['parameters']['min_confidence']:g}." in said


def test_several_paths_follow_one_option(world, tmp_path):
    halves = [write_fasta(tmp_path / f"{n}.fa", part) for n, part in enumerate((world.asked[:9], world.asked[9:]))]
    sclassify("classify", "--queries", *halves, "--library", world.library, "--cutoff=1e-5", "--out", tmp_path / "out")
    rows = read_tsv(tmp_path / "out/assignments.tsv")
    world.check(*([row[name] for row in rows] for name in ("query", "status", "family")))
    assert [row["file"] for row in rows[8:10]] == list(map(str, halves))


def test_evaluate_draws_each_method_asked_for(world, tmp_path):
    sclassify(
        "evaluate", "--library", world.library, "--method", "single", "--method", "set", "--out", tmp_path / "out"
    )
    rates = {
        row["method"]: (row["accuracy"], row["misclassification"], row["bcubed_f"])
        for row in read_tsv(tmp_path / "out/curves.tsv")
        if row["cutoff"] == "1e-05"
    }
    assert rates == {"single": ("1.0000", "0.0000", ""), "set": ("1.0000", "0.0000", "1.0000")}


def test_search_output_serves_as_hits(world, tmp_path):
    inputs, table = ("--library", world.library, "--queries", world.queries), tmp_path / "hits.tsv"
    sclassify("search", *inputs, "--out", table)
    lines = [line.split("\t") for line in table.read_text().splitlines()]
    assert {len(line) for line in lines} == {4} and 5 < max(float(line[2]) for line in lines) <= 10
    results = []
    for extra in ((), ("--hits", table)):
        sclassify("classify", *inputs, "--method", "single", "--cutoff", "1e-3", "--out", tmp_path / "out", *extra)
        results.append(
            [(row["family"], float(row["score"] or 0)) for row in read_tsv(tmp_path / "out/assignments.tsv")]
        )
    assert results[1] == [(family, pytest.approx(score, abs=1e-3)) for family, score in results[0]]


def test_bad_input_is_a_sentence_and_status_2(world, tmp_path):
    job = ("classify", "--queries", world.queries, "--out", tmp_path / "out")
    assert "missing.fa: There is no such file." in sclassify(*job, "--library", tmp_path / "missing.fa", status=2)
    assert "not a cutoff" in sclassify(*job, "--cutoff", "tight", status=2)
    assert "cannot be written" in sclassify(*job[:-1], world.queries / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_help_loads_no_heavy_library():
    code = "import sys, sclassify_gui.cli.main; print(*{'numpy', 'numba', 'PySide6'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_the_family_can_be_chosen(world, tmp_path):
    library = write_fasta(tmp_path / "odd.fa", [(f"{h.split()[0]} x OS=a.{h[-1]}.1.1 y", s) for h, s in world.members])
    choices = ("--family-field", "OS", "--family-pattern", r"\S+", "--level", "fold")
    sclassify("classify", "--library", library, "--queries", world.queries, "--out", tmp_path / "out", *choices)
    assert read_tsv(tmp_path / "out/assignments.tsv")[2]["family"] == "a.1"
    assert "level fold" in json.loads((tmp_path / "out/run.json").read_text())["inputs"]["library"][0]["families_from"]


def test_problems_are_listed_and_names_stay_text(world, tmp_path):
    library = write_fasta(tmp_path / "l.fa", [("m ../x", world.members[0][1]), ("n =SUM(A1)", world.members[8][1])])
    queries = write_fasta(tmp_path / "q.fa", [("@a", world.asked[0][1]), ('"b', world.asked[2][1]), ("empty", "")])
    said = sclassify("classify", "--library", library, "--queries", queries, "--out", tmp_path / "out")
    rows = read_tsv(tmp_path / "out/assignments.tsv")
    assert [(row["query"], row["family"]) for row in rows] == [("'@a", "../x"), ('"b', "'=SUM(A1)"), ("empty", "")]
    problem = {"file": str(queries), "line": "5", "id": "empty", "cause": "Skipped: it has no sequence."}
    assert read_tsv(tmp_path / "out/problems.tsv") == [problem]
    assert f"Warning: {queries}, line 5: empty: Skipped" in said


def test_a_failed_run_leaves_earlier_results_and_the_inputs_alone(world, tmp_path):
    out, inputs = tmp_path / "out", ("--library", world.library, "--queries", world.queries)
    sclassify("classify", *inputs, "--out", out)
    (out / "run.json").unlink()
    (out / "run.json").mkdir()
    files = [*out.glob("*.tsv"), world.queries]
    before = [path.read_bytes() for path in files]
    assert "run.json: It cannot be written" in sclassify("classify", *inputs, "--cutoff", 1e-99, "--out", out, status=2)
    assert "one of the inputs" in sclassify("search", *inputs, "--out", world.queries, status=2)
    assert [path.read_bytes() for path in files] == before and len(list(out.glob("[!.]*"))) == len(files)
    assert not list(out.glob("*.part"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs named pipes")
def test_a_pipe_or_a_link_as_output_is_written_through(world, tmp_path):
    search = ("search", "--library", world.library, "--queries", world.queries, "--cutoff", 1e-5, "--out")
    pipe, link, real = (tmp_path / name for name in ("pipe", "link", "real"))
    link.symlink_to(real)
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        for out in (link, pipe):
            sclassify(*search, out)
        assert reader.read() == real.read_text() != ""
    assert pipe.is_fifo() and link.is_symlink()
