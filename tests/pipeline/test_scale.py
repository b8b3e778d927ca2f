"""Bundles, hits on disk, the prepared library, checkpoints and clusters: none may change a result."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support import protein, proteins, read_tsv, relative, write_fasta

from sclassify_gui import api
from sclassify_gui.align import families, tiles
from sclassify_gui.align.block import EncodedSequences
from sclassify_gui.align.exact import AlignmentTask
from sclassify_gui.data import hits
from sclassify_gui.data.library import Library
from sclassify_gui.io import archive, cache, library_files
from sclassify_gui.pipeline import forecast
from sclassify_gui.runtime import allocate
from sclassify_gui.runtime.monitor import Cancelled, Monitor
from sclassify_gui.scorers import executor
from sclassify_gui.validate.sample import affordable_sample_size


@pytest.fixture(scope="module")
def crowded():
    """Two large sister families and five small ones. One query has two domains."""
    rng = np.random.default_rng(0)
    first = protein(rng, 50)
    ancestors, sizes = [first, relative(rng, first, 0.4), *(protein(rng, 50) for _ in range(6))], [900, 400, *[12] * 5]
    labels = np.repeat(np.arange(7), sizes)
    library = Library.of(proteins([relative(rng, ancestors[family]) for family in labels]), list(map(str, labels)))
    asked = [relative(rng, ancestor, 0.4) for ancestor in ancestors * 5]
    return library, proteins([*asked, asked[0] + protein(rng, 30) + asked[2]])


def table_of(result):
    table = api.tables.assignments(result)
    return [*table["family"], *table["regions"], *result.annotation.steps.pairs], table["score"], table["confidence"]


def assert_same(one, other, confidences=1e-3):
    (ours, *our_numbers), (theirs, *their_numbers) = table_of(one), table_of(other)
    assert ours == theirs
    assert our_numbers[0] == pytest.approx(their_numbers[0], abs=1e-4, nan_ok=True)
    assert our_numbers[1] == pytest.approx(their_numbers[1], abs=confidences, nan_ok=True)


@pytest.mark.parametrize(
    ("method", "rule", "search"),
    [("set", "average", "exact"), ("sequential", "average", "fast"), ("set", "calibrated", "fast")],
)
def test_bundles_change_no_result(crowded, monkeypatch, tmp_path, method, rule, search):
    monkeypatch.setattr("sclassify_gui.pipeline.classifiers.calibrated.training_sample_size", lambda _: 150)
    monkeypatch.setattr("sclassify_gui.pipeline.classifiers.average.QUICK_SAMPLE", 150)
    how = {"method": method, "rule": rule, "search": search, "cutoff": 2.5e-7, "curves": True, "cache": False}
    plain = api.classify(*crowded, **how)
    monkeypatch.setattr(families, "LARGE_FAMILY", 100)
    bundled = api.classify(*crowded, **how)
    ours, theirs = bundled.job.evidence.hits, plain.job.evidence.hits
    assert len(ours) < len(theirs) / 2 and ours.counts.sum() == len(theirs)
    assert_same(bundled, plain)
    assert bundled.curves.accuracy == pytest.approx(plain.curves.accuracy)
    assert bundled.curves.misclassification == pytest.approx(plain.curves.misclassification)
    api.save_project(bundled, tmp_path / "p.sclassify")
    reopened = api.open_project(tmp_path / "p.sclassify")
    assert str(reopened.searches) == search
    for cutoff in (10, 3e-4, 2.5e-7, 1e-12):
        assert_same(reopened.at(cutoff), plain.at(cutoff))
    assert reopened.at(3.1e-4).cutoff == 3e-4 and "rounded to 3e-4" in reopened.at(3.1e-4).reason


def test_a_sample_shrinks_only_where_families_are_huge():
    def of(*sizes):
        family_of = np.repeat(np.arange(len(sizes)), sizes)
        return affordable_sample_size(Library(family_of, np.arange(len(sizes)), family_of), 15_000, bundled=True)

    assert of(*[200] * 500) == 15_000 and 1_500 < of(90_000, 30_000) < 3_000


@pytest.mark.parametrize("rule", ["average", "calibrated"])
def test_hits_on_disk_and_in_blocks_give_the_same_result(world, monkeypatch, tmp_path, rule):
    def run(name):
        api.write(api.search(world.library, world.queries), tmp_path / name)
        return api.classify(world.library, world.queries, rule=rule, search="fast", cache=False)

    plain = run("plain")
    for module, name, value in (
        (allocate, "LARGEST_IN_MEMORY", 200),
        (executor, "MOST_IN_MEMORY", 9),
        (hits, "HITS_AT_ONCE", 20),
    ):
        monkeypatch.setattr(module, name, value)
    spilt = run("spilt")
    assert isinstance(spilt.job.evidence.hits.targets.base, np.memmap)
    assert_same(spilt, plain, 0)
    assert (tmp_path / "spilt").read_text() == (tmp_path / "plain").read_text()
    monkeypatch.setattr(allocate, "SPARE_BYTES", 1 << 60)
    with pytest.raises(api.InputError, match="no room left"):
        run("full")


def test_a_prepared_library_is_cached_and_rebuilt_when_damaged_or_stale(world, own_cache, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_KEEPING", 1_000)
    monkeypatch.setattr(archive, "WORTH_MAPPING", 1_000)
    work, code, read = [], EncodedSequences.of, library_files.read_contents
    monkeypatch.setattr(EncodedSequences, "of", lambda it, monitor: work.append(len(it)) or code(it, monitor))
    monkeypatch.setattr(library_files, "read_contents", lambda *given: work.append("read") or read(*given))

    def run():
        work.clear()
        return api.classify(world.library, world.queries)

    first = run()
    assert work == ["read", 64, 27]
    assert_same(again := run(), first, 0)
    assert work == [27] and isinstance(again.library.proteins.residues.base, np.memmap)
    for path in own_cache.iterdir():
        content = bytearray(path.read_bytes())
        for at in range(100, len(content) - 100, 500):
            content[at] ^= 1
        path.unlink()
        path.write_bytes(content)
    assert_same(run(), first, 0)
    assert work == ["read", 64, 27]
    facts = world.library.stat()
    world.library.write_text(world.library.read_text().replace("fam0", "famZ"))
    os.utime(world.library, ns=(facts.st_atime_ns, facts.st_mtime_ns))
    assert run().annotation.labels[0] == "famZ"


@pytest.mark.parametrize("search", ["exact", "fast"])
def test_a_cancelled_search_resumes_and_leaves_nothing_behind(world, own_cache, monkeypatch, search):
    for module, name, value in (
        (executor, "WORTH_RESUMING", 0),
        (tiles, "MOST_STREAMED", 1),
        (tiles, "LISTED_CELLS", 1),
    ):
        monkeypatch.setattr(module, name, value)
    done, align = [], AlignmentTask.run
    monkeypatch.setattr(AlignmentTask, "run", lambda *given: done.append(1) or align(*given))

    def run(cancel_after=None, **how):
        heard = []
        monitor = Monitor(lambda *_: heard.append(len(done)) or (len(heard) == cancel_after and monitor.cancel()), 1)
        done.clear()
        inputs = api.read_library(world.library), api.read_proteins(world.queries)
        return api.classify(*inputs, rule="average", cutoff=1, search=search, monitor=monitor, **how)

    whole, tasks = run(), len(done)
    prepared = list(own_cache.iterdir())
    with pytest.raises(Cancelled):
        run(25, cache=False)
    assert list(own_cache.iterdir()) == prepared
    with pytest.raises(Cancelled):
        run(25)
    assert_same(run(), whole)
    assert 0 < len(done) < tasks - 18 and list(own_cache.iterdir()) == prepared


KILLED = """
import os, signal, sys
from sclassify_gui import api
from sclassify_gui.scorers import executor
executor.WORTH_RESUMING = executor.CHECKPOINT_SECONDS = 0
def stop(stage, fraction):
    if stage == "Searching" and fraction > 0.5:
        os.kill(os.getpid(), signal.SIGKILL)
api.search(sys.argv[1], sys.argv[1], monitor=api.Monitor(stop))
"""


@pytest.fixture
def many(tmp_path):
    rng = np.random.default_rng(0)
    ancestors = [protein(rng, 300) for _ in range(50)]
    return write_fasta(
        tmp_path / "many.fa", [(f"p{n} f{n % 50}", relative(rng, ancestors[n % 50])) for n in range(500)]
    )


def rows_of(found):
    return list(api.tables.hits(found).rows())


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_search_resumes(many, monkeypatch):
    whole, seen = rows_of(api.search(many, many)), []
    assert subprocess.run([sys.executable, "-c", KILLED, many]).returncode == -signal.SIGKILL
    monkeypatch.setattr(executor, "WORTH_RESUMING", 0)
    monitor = Monitor(lambda stage, fraction: stage == "Searching" and seen.append(fraction))
    assert rows_of(api.search(many, many, monitor=monitor)) == whole and min(seen) > 0.5


def test_a_long_job_is_announced_before_it_starts(many, monkeypatch):
    heard = []

    def run(**how):
        heard.clear()
        monitor = Monitor(lambda stage, _: stage == "Searching" and heard.append(stage), on_forecast=heard.append)
        api.classify(many, many, rule="average", cutoff=1, monitor=monitor, **how)

    run()
    assert set(heard) == {"Searching"}
    monkeypatch.setattr(forecast, "LONG_SECONDS", 0)
    run()
    assert heard[0].startswith("Search: exact. Expect about ") and heard[1] == "Searching"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, each a process of its own on loopback."""
    from distributed import Client

    def start(*words):
        command = [sys.executable, "-m", "distributed.cli.dask_" + words[0], *words[1:], "--no-dashboard"]
        own = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", tmp_path / "at.json"]
        return subprocess.Popen([*command, *own], stderr=subprocess.DEVNULL, cwd=tmp_path)

    processes = [start("scheduler", "--port", "0"), *(start("worker", "--nthreads", "1", "--no-nanny") for _ in "12")]
    try:
        deadline = time.monotonic() + 60
        while not (tmp_path / "at.json").exists():
            assert time.monotonic() < deadline and processes[0].poll() is None
            time.sleep(0.1)
        with Client(scheduler_file=str(tmp_path / "at.json"), set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1:], processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_result_even_when_a_worker_is_killed(many, cluster, tmp_path, monkeypatch):
    from click.testing import CliRunner

    from sclassify_gui.cli.main import main

    (address, workers, _), local = cluster, rows_of(api.search(many, many))
    job = [
        "classify",
        "--library",
        many,
        "--queries",
        many,
        "--rule",
        "average",
        "--cutoff",
        "1e-3",
        "--search",
        "fast",
    ]
    assert CliRunner().invoke(main, list(map(str, [*job, "--out", tmp_path / "here"]))).exit_code == 0
    monkeypatch.setattr(AlignmentTask, "run", None)  # so nothing is aligned in this process
    there = CliRunner().invoke(main, list(map(str, [*job, "--out", tmp_path / "there", "--scheduler", address])))
    assert there.exit_code == 0, there.output
    for name in ("assignments.tsv", "merges.tsv"):
        assert read_tsv(tmp_path / "there" / name) == read_tsv(tmp_path / "here" / name)

    def killing(worker):
        return Monitor(lambda stage, share: stage == "Searching" and share > 0.2 and worker.kill(), scheduler=address)

    assert rows_of(api.search(many, many, monitor=killing(workers[0]))) == local
    assert workers[0].poll() is not None
    with monkeypatch.context() as other:
        other.setattr("sclassify_gui.runtime.cluster.code_digest", lambda: b"older")
        with pytest.raises(api.InputError, match="another version"):
            api.search(many, many, monitor=Monitor(scheduler=address))
    with pytest.raises(api.InputError, match="will resume"):
        api.search(many, many, monitor=killing(workers[1]))
    waiting = Monitor(lambda stage, _: stage.startswith("Waiting") and waiting.cancel(), scheduler=address)
    with pytest.raises(Cancelled):
        api.search(many, many, monitor=waiting)


def test_losing_the_only_copy_of_the_sequences_does_not_fail_the_job(many, cluster):
    from distributed import Client

    address, workers, _ = cluster
    with Client(address, set_as_default=False) as observer:
        pids = observer.run(os.getpid)
        killed = []

        def keep_one_copy_and_kill_it(stage, share):
            if stage == "Searching" and share > 0.1 and not killed:
                # While a client waits, the memory manager leaves one copy, as it does in any idle spell.
                while len(holders := next(at for key, at in observer.who_has().items() if "SequenceBlock" in key)) > 1:
                    observer.amm.run_once()
                    time.sleep(0.1)
                killed.extend(worker for worker in workers if worker.pid == pids[holders[0]])
                killed[0].kill()
                killed[0].wait()

        found = api.search(many, many, monitor=Monitor(keep_one_copy_and_kill_it, scheduler=address))
    assert killed and rows_of(found) == rows_of(api.search(many, many))


def test_a_lost_scheduler_is_one_sentence(many, cluster):
    address, _, scheduler = cluster
    script = f"""
import os, sys
from sclassify_gui import api
def kill(stage, share):
    if stage == "Searching" and share > 0.1:
        os.kill({scheduler.pid}, {int(signal.SIGTERM)})
try:
    api.search(sys.argv[1], sys.argv[1], monitor=api.Monitor(kill, scheduler="{address}"))
except api.InputError as error:
    print(error)
"""
    done = subprocess.run([sys.executable, "-c", script, many], capture_output=True, text=True, timeout=100)
    assert "The search will resume" in done.stdout and done.stderr == ""


def test_a_scheduler_that_is_not_there_is_named(world, monkeypatch):
    import socket

    monkeypatch.setattr("sclassify_gui.runtime.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # held, but not listening
        for address in (f"tcp://127.0.0.1:{ours.getsockname()[1]}", "nonsense://127.0.0.1"):
            with pytest.raises(api.InputError, match="No Dask scheduler answers"):
                api.search(world.library, world.queries, monitor=Monitor(scheduler=address))


def test_two_instances_share_a_cache_that_is_too_small_for_them(world, tmp_path, own_cache, monkeypatch):
    script = """
import sys
from sclassify_gui import api
for turn in range(6):
    result = api.classify(sys.argv[1], sys.argv[2], seed=turn % 2).annotation
    print(list(result.labels), result.confidences.tolist())
"""
    results = [api.classify(world.library, world.queries, seed=seed, cache=False).annotation for seed in (0, 1)]
    monkeypatch.setenv("SCLASSIFY_CACHE_GB", "0.0001")  # enough for the library with one seed's model, but not two
    api.classify(world.library, world.queries)
    assert list(own_cache.iterdir())
    command = [sys.executable, "-c", script, world.library, world.queries]
    for process in [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]:
        assert process.communicate()[0] == 3 * "".join(f"{list(r.labels)} {r.confidences.tolist()}\n" for r in results)
    assert sum(path.stat().st_size for path in own_cache.iterdir()) <= 100_000
