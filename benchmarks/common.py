"""What the benchmarks share: the data folder, timing of whole processes, and FASTA files."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui import api
from sclassify_gui.data.choices import METHODS
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.resource import resource

THREADS = 2
SCLASSIFY = Path(sys.executable).with_name("sclassify")


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder with the data sets that docs/benchmarks.md lists")
    return parser.parse_args().data


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def timed(*command: object, output: Path | None = None) -> Cost:
    """Through GNU time, because a child of this process would count our memory as its own."""
    with scratch() as folder, (output or Path(os.devnull)).open("w") as file:
        start = time.perf_counter()
        measured = ["/usr/bin/time", "-f", "%M", "-o", folder / "peak", *command]
        done = subprocess.run(list(map(str, measured)), stdout=file, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return Cost(time.perf_counter() - start, int((folder / "peak").read_text()) / 1024)


def sclassify(*arguments: object) -> Cost:
    return timed(SCLASSIFY, *arguments, "--threads", THREADS, "--no-cache")


def compile_kernels() -> None:
    library, queries = resource("example/enzymes.fasta"), resource("example/queries.fasta")
    with scratch() as folder:
        api.write(api.search(library, queries), folder / "hits.tsv")
        api.classify(library, queries, method="single", cutoff=1e-3, hits=folder / "hits.tsv")
    for method in METHODS:
        api.classify(library, queries, method=method, cache=False, search="fast" if method == "set" else "exact")


def write_fasta(path: Path, headers: Iterable[str], proteins: Proteins) -> Path:
    path.write_text("".join(f">{header}\n{proteins.sequence(index)}\n" for index, header in enumerate(headers)))
    return path


def part(library: Library, indices: np.ndarray) -> Library:
    return Library.of(library.proteins.take(indices), library.labels[indices])


def write_library(path: Path, library: Library) -> Path:
    return write_fasta(path, library.proteins.ids + " " + library.labels, library.proteins)


def tenth_and_rest(library: Library) -> tuple[Library, Library]:
    order = np.random.default_rng(0).permutation(library.member_count)
    return part(library, np.sort(order[::10])), part(library, np.sort(np.delete(order, np.s_[::10])))
