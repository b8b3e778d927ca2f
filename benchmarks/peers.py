"""The published rule on our search, beside SSEARCH and BLAST. The peers' time is their search alone."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import THREADS, Cost, compile_kernels, data_folder, sclassify, scratch, tenth_and_rest, timed, write_library

from sclassify_gui import api

CUTOFF = 1e-3


def peer_searches(library: Path, queries: Path) -> Iterator[tuple[str, Cost, Path]]:
    table = library.with_name("hits.tsv")
    yield (
        "ssearch36",
        timed("ssearch36", "-q", "-m", 8, "-d", 0, "-E", "10 0", "-T", THREADS, queries, library, output=table),
        table,
    )
    index = timed("makeblastdb", "-dbtype", "prot", "-in", library)
    search = timed("blastp", "-query", queries, "-db", library, "-outfmt", 6, "-num_threads", THREADS, output=table)
    yield "blastp", search._replace(seconds=index.seconds + search.seconds), table


def rates(curves_file: Path) -> str:
    cutoffs, accuracy, misclassification = np.loadtxt(curves_file, skiprows=1, usecols=(2, 3, 4), unpack=True)
    at, limited = cutoffs == 0.1, np.interp(0.05, misclassification[::-1], accuracy[::-1])
    return f"at E = 0.1 {accuracy[at][0]:.3f} right, {misclassification[at][0]:.3f} mis-classified; at 5% {limited:.3f}"


def all_against_all(data: Path, folder: Path) -> None:
    library = write_library(folder / "scop95.fa", api.read_library(data / "scop95.fa.gz"))
    job = (
        "evaluate",
        "--library",
        library,
        "--method",
        "single",
        "--rule",
        "average",
        "--curves-only",
        "--out",
        folder,
    )
    ours = sclassify(*job)
    print(f"evaluate on scop95\n  SClassify: {ours}; {rates(folder / 'curves.tsv')}")
    for name, cost, table in peer_searches(library, library):
        sclassify(*job, "--hits", table)
        print(f"  {name}: {cost}, {cost.seconds / ours.seconds:.1f}x; {rates(folder / 'curves.tsv')}")


def tenth_against_rest(data: Path, folder: Path) -> None:
    tenth, rest = tenth_and_rest(api.read_library(data / "pfam.fa.gz"))
    library, queries = write_library(folder / "rest.fa", rest), write_library(folder / "tenth.fa", tenth)
    job = ("classify", "--library", library, "--queries", queries, "--out", folder)
    given = (*job, "--method", "single", "--rule", "average", "--cutoff", CUTOFF)

    def right() -> str:
        families = np.loadtxt(folder / "assignments.tsv", object, delimiter="\t", skiprows=1, usecols=2)
        return f"{np.mean(families == tenth.labels):.3f} right"

    ours = sclassify(*given, "--search", "exact")
    print(f"A tenth of pfam against the rest, single, E = {CUTOFF:g}\n  SClassify: {ours}; {right()}")
    for name, cost, table in peer_searches(library, queries):
        sclassify(*given, "--hits", table)
        print(f"  {name}: {cost}, {cost.seconds / ours.seconds:.1f}x; {right()}")


if __name__ == "__main__":
    data = data_folder(__doc__)
    compile_kernels()
    for benchmark in (all_against_all, tenth_against_rest):
        with scratch() as folder:
            benchmark(data, folder)
