"""Fast search beside DIAMOND and MMseqs2, and time and memory on large jobs."""

import argparse
import os
import sys
import time
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from common import (
    SCLASSIFY,
    THREADS,
    Cost,
    compile_kernels,
    part,
    sclassify,
    scratch,
    tenth_and_rest,
    timed,
    write_fasta,
    write_library,
)

from sclassify_gui import api
from sclassify_gui.classify.features import predictions
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.pipeline.classifiers.calibrated import weights_of
from sclassify_gui.pipeline.job import Job
from sclassify_gui.pipeline.prepare import open_stages
from sclassify_gui.runtime.resource import CACHE_VARIABLE

sys.path.append(str(Path(__file__).parent.parent / "resources/scripts"))
import swissprot

COMPARED = 400  # queries, for which exact search takes two minutes
JOBS = (("average", "single"), ("calibrated", "single"), ("calibrated", "set"))


def clustered_swissprot(work: Path) -> Path:
    """With MMseqs2's clusters for families. Making it takes six minutes, so it is kept."""
    if not (path := work / "swissprot.fa").exists():
        entries = swissprot.entries("BPO")
        with scratch() as folder:
            (folder / "all.fa").write_text("".join(f">{name}\n{sequence}\n" for name, _, sequence in entries))
            timed("mmseqs", "easy-cluster", folder / "all.fa", folder / "by", folder / "tmp", "--threads", THREADS)
            cluster_of = dict(line.split()[::-1] for line in (folder / "by_cluster.tsv").read_text().splitlines())
        path.write_text("".join(f">{name} c{cluster_of[name]}\n{sequence}\n" for name, _, sequence in entries))
    return path


def ours(library: Path, queries: Path, out: Path, rule: str, method: str, cutoff: float, *more: object) -> Cost:
    how = ("--rule", rule, "--method", method, "--cutoff", cutoff, "--threads", THREADS, *more)
    return timed(SCLASSIFY, "classify", "--library", library, "--queries", queries, "--out", out, *how)


def cold_and_warm(library: Path, queries: Path, out: Path, job: tuple[str, str], cutoff: float) -> list[Cost]:
    """With an empty cache, and then again."""
    os.environ[CACHE_VARIABLE] = str(out / "-".join(("cache", *job)))
    return [ours(library, queries, out, *job, cutoff) for _ in range(2)]


def diamond(library: Path, queries: Path, table: Path, cutoff: float, *mode: str) -> tuple[Cost, Cost]:
    """Preparing, and searching."""
    with scratch() as folder:
        common = ("--db", folder / "db", "--threads", THREADS)
        prepared = timed("diamond", "makedb", "--in", library, *common)
        return prepared, timed("diamond", "blastp", "-q", queries, "-o", table, "-e", cutoff, *common, *mode)


def mmseqs(library: Path, queries: Path, table: Path, cutoff: float, *mode: str) -> tuple[Cost, Cost]:
    with scratch() as folder:
        database, common = folder / "db", (folder / "tmp", "--threads", THREADS, *mode)
        made, indexed = (
            timed("mmseqs", "createdb", library, database),
            timed("mmseqs", "createindex", database, *common),
        )
        searched = timed("mmseqs", "easy-search", queries, database, table, *common, "-e", cutoff)
        return indexed._replace(seconds=made.seconds + indexed.seconds), searched


def families_in(folder: Path) -> np.ndarray:
    return np.loadtxt(folder / "assignments.tsv", object, delimiter="\t", skiprows=1, usecols=2, comments=None)


def show_peer(name: str, costs: tuple[Cost, Cost], first: list[float], again: list[float], note: str = "") -> None:
    prepared, searched = costs
    whole = prepared.seconds + searched.seconds
    ratios = [
        ", ".join(f"{theirs / each:.1f}x" for each in mine)
        for theirs, mine in ((whole, first), (searched.seconds, again))
    ]
    print(f"  {name}: {whole:.1f} s with preparing ({ratios[0]}); prepared {searched} ({ratios[1]}){note}", flush=True)


def pfam(data: Path, work: Path, folder: Path) -> None:
    tenth, rest = tenth_and_rest(api.read_library(data / "pfam.fa.gz"))
    files, cutoff = (write_library(folder / "rest.fa", rest), write_library(folder / "tenth.fa", tenth)), 1e-3

    def right() -> str:
        return f"; {np.mean(families_in(folder) == tenth.labels):.3f} right"

    print(f"A tenth of pfam against the rest, E = {cutoff:g}")
    first, again = [], []
    for job in JOBS:
        cold, warm = cold_and_warm(*files, folder, job, cutoff)
        first.append(cold.seconds)
        again.append(warm.seconds)
        print(f"  {job}: {cold} with preparing; prepared {warm}{right()}")
        print(
            f"    exact: {ours(*files, folder, *job, cutoff, '--search', 'exact', '--no-cache')}{right()}", flush=True
        )
    for peer, mode in ((diamond, ("--ultra-sensitive",)), (mmseqs, ("-s", "7.5"))):
        costs = peer(*files, folder / "hits.tsv", cutoff, *mode)
        ours(*files, folder, *JOBS[0], cutoff, "--hits", folder / "hits.tsv")
        show_peer(" ".join((peer.__name__, *mode)), costs, first, again, right())


def agreement(library_file: Path, queries_file: Path) -> None:
    """Exact search is too slow to learn the calibrated rule, so both use what fast search has learnt."""
    library, queries = api.read_library(library_file), api.read_proteins(queries_file)
    queries = queries.take(np.sort(np.random.default_rng(0).choice(len(queries), COMPARED, replace=False)))
    with open_stages(library, queries, Settings(search="exact"), api.Monitor(), cache=True) as stages:
        evidence = stages.search(stages.indexed(stages.start(), "calibrated"), "calibrated")
    for rule, method in (("average", "single"), ("average", "set"), ("calibrated", "set")):
        fast = api.classify(library, queries, rule=rule, method=method, cutoff=1e-10, search="fast")
        findings = replace(fast.job.findings, evidence=evidence)
        if rule == "calibrated":
            coefficients = weights_of(findings.model, method).direct
            findings = replace(findings, probabilities=predictions(evidence.matches, coefficients))
        exact = Job(library, queries, findings)
        for cutoff in (1e-3, 1e-10, 1e-30):
            same = fast.at(cutoff).annotation.labels == exact.at(RequestedThresholds(cutoff)).annotation.labels
            print(f"  {rule}, {method}, E = {cutoff:g}: {same.sum()} of {len(same)} as under exact search", flush=True)


def steps(library_file: Path, queries_file: Path) -> None:
    heard, spent = [("", time.perf_counter())], Counter()
    monitor = api.Monitor(lambda stage, _: heard.append((stage, time.perf_counter())))
    api.classify(library_file, queries_file, rule="average", method="single", cutoff=1e-10, monitor=monitor)
    for (_, before), (stage, after) in pairwise(heard):
        spent[stage] += after - before
    print("  " + "; ".join(f"{stage} {seconds:.1f} s" for stage, seconds in spent.items()))


def proteome(data: Path, work: Path, folder: Path) -> None:
    files, cutoff, jobs = (clustered_swissprot(work), data / "ecoli.fa.gz"), 1e-10, JOBS[::2]
    print(f"E. coli against Swiss-Prot, E = {cutoff:g}")
    first, again = [], []
    for job in jobs:
        cold, warm = cold_and_warm(*files, folder, job, cutoff)
        first.append(cold.seconds)
        again.append(warm.seconds)
        print(f"  {job}: {cold} with preparing; prepared {warm}", flush=True)
    for peer, mode in ((diamond, ()), (diamond, ("--sensitive",)), (mmseqs, ())):
        show_peer(" ".join((peer.__name__, *mode)), peer(*files, folder / "hits.tsv", cutoff, *mode), first, again)
    steps(*files)
    agreement(*files)


def prepared_file(data: Path, work: Path, folder: Path) -> None:
    """A job with all defaults: from the sources with the cache filled, and from a prepared file with no cache."""
    tenth, rest = tenth_and_rest(api.read_library(data / "pfam.fa.gz"))
    source, prepared = write_library(folder / "rest.fa", rest), folder / "rest.sclib"
    job = ("classify", "--queries", write_library(folder / "tenth.fa", tenth), "--out", folder, "--threads", THREADS)
    cost = timed(SCLASSIFY, "library", "prepare", source, "--out", prepared, "--threads", THREADS)
    print(f"Preparing nine tenths of pfam: {cost}; the file has {prepared.stat().st_size / 1e6:.0f} MB")
    for name, how in (("cached", (source,)), ("prepared file", (prepared, "--no-cache"))):
        print(f"  {name}: {min(timed(SCLASSIFY, *job, '--library', *how) for _ in range(3))}", flush=True)


def growth(data: Path, work: Path, folder: Path) -> None:
    whole, queries = (
        api.read_library(large := clustered_swissprot(work)),
        api.read_proteins(many := data / "ecoli.fa.gz"),
    )
    drawn = np.random.default_rng(0).random(len(whole.families)) < 0.1
    small = write_library(folder / "small.fa", part(whole, np.flatnonzero(drawn[whole.family_of])))
    tenth = queries.take(np.arange(0, len(queries), 10))
    few = write_fasta(folder / "few.fa", tenth.ids, tenth)
    print(f"Job, with a tenth of the queries, or of the families ({whole.sizes[drawn].sum():,} proteins)")
    for library in (small, large):
        ours(library, few, folder, *JOBS[0], 1e-10)
        for asked in (few, many):
            print(f"  {library.name}, {asked.name}: {ours(library, asked, folder, *JOBS[0], 1e-10)}", flush=True)


def dense(data: Path, work: Path, folder: Path) -> None:
    whole = api.read_library(data / "pfam.fa.gz")
    order = np.random.default_rng(0).permutation(whole.member_count)
    batch, rest = (
        write_library(folder / f"{n}.fa", part(whole, some)) for n, some in enumerate(np.split(order, [32_768]))
    )
    for name, library in (("the other 2,330", rest), ("all of pfam", data / "pfam.fa.gz")):
        print(f"set, 32,768 pfam queries against {name}: {ours(library, batch, folder, *JOBS[2], 1e-3, '--no-cache')}")
    print(
        f"evaluate on big-families: {sclassify('evaluate', '--library', data / 'big-families.fa.gz', '--out', folder)}"
    )
    tenth, rest = tenth_and_rest(api.read_library(data / "big-families.fa.gz"))
    files = write_library(folder / "rest.fa", rest), write_library(folder / "tenth.fa", tenth)
    for job in (JOBS[0], JOBS[2]):
        cost = ours(*files, folder, *job, 1e-3, "--no-cache")
        right = np.mean(families_in(folder) == tenth.labels)
        print(f"A tenth of big-families against the rest, {job}: {cost}; {right:.3f} right", flush=True)


if __name__ == "__main__":
    parts = {each.__name__: each for each in (pfam, prepared_file, proteome, growth, dense)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/benchmarks.md lists")
    parser.add_argument("work", type=Path, help="a folder that keeps the clustered Swiss-Prot")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    given = parser.parse_args()
    given.work.mkdir(exist_ok=True)
    compile_kernels()
    for name in given.only:
        with scratch() as folder:
            os.environ[CACHE_VARIABLE] = str(folder / "cache")
            parts[name](given.data, given.work, folder)
