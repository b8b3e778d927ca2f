"""What the calibrated rule costs beside the published one: whole processes, and moving a limit."""

import os
import time
from pathlib import Path

import numpy as np
from common import SCLASSIFY, THREADS, compile_kernels, data_folder, part, scratch, tenth_and_rest, timed, write_library

from sclassify_gui import api
from sclassify_gui.data.settings import RequestedThresholds
from sclassify_gui.gui.results import Results
from sclassify_gui.pipeline.project import Project
from sclassify_gui.runtime.resource import CACHE_VARIABLE

MOVED_QUERIES = 5_000


def side_by_side(name: str, library: Path, queries: Path, method: str) -> None:
    job = (SCLASSIFY, "classify", "--library", library, "--queries", queries, "--method", method, "--threads", THREADS)
    first = timed(*job, "--out", library.parent / "out")
    again, published = (
        timed(*job, "--out", library.parent / "out", *how) for how in ((), ("--rule", "average", "--cutoff", 1e-3))
    )
    ratio = again.seconds / published.seconds
    print(f"{name}, {method}: first run {first}; prepared {again}; published {published}; {ratio:.2f}x")


def moves(data: Path) -> None:
    """From a new limit to the window's tables and lines."""
    pfam = api.read_library(data / "pfam.fa.gz")
    dense = np.flatnonzero(np.isin(pfam.family_of, np.argsort(-pfam.sizes)[:25]))
    order = np.random.default_rng(0).permutation(dense)
    library = part(pfam, np.setdiff1d(order[MOVED_QUERIES:], np.flatnonzero(pfam.family_of % 2)))
    analysis = api.classify(library, pfam.proteins.take(order[:MOVED_QUERIES]))
    print(f"{len(analysis.queries):,} queries with {len(analysis.job.evidence.hits) / MOVED_QUERIES:.0f} hits each")
    for name, values in (
        ("cutoff", [1, 1e-3, 1e-10]),
        ("min_confidence", [0.2, 0.6, 0.99]),
        ("tolerated", [0.01, 0.1]),
    ):
        spans = []
        for value in values:
            start = time.perf_counter()
            Results.of(Project.of(analysis.job.at(RequestedThresholds(**{name: value}))), None)
            spans.append(time.perf_counter() - start)
        print(f"  moving {name}: at most {1000 * max(spans):.0f} ms")


if __name__ == "__main__":
    data = data_folder(__doc__)
    with scratch() as folder:
        os.environ[CACHE_VARIABLE] = str(folder / "cache")
        compile_kernels()
        for name, method in (("scop95", "set"), ("scop95", "single"), ("pfam", "set"), ("toxins", "set")):
            tenth, rest = tenth_and_rest(api.read_library(data / f"{name}.fa.gz"))
            files = write_library(folder / "rest.fa", rest), write_library(folder / "tenth.fa", tenth)
            side_by_side(f"A tenth of {name} against the rest", *files, method)
        few = write_library(folder / "few.fa", part(tenth, np.arange(10)))
        side_by_side("Ten toxins", files[0], few, "set")
        moves(data)
