"""The other programs, as the accuracy benchmark runs them. Their outputs are kept in `folder` and reused."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from Bio import AlignIO
from common import THREADS, part, scratch, timed, write_library
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.svm import SVC

from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library

MOST_HITS = 1000
STRONGEST = 200
EDGE_STRENGTHS = (1, 2, 5, 10, 20, 30)
INFLATIONS = (1.2, 1.5, 2, 3, 5, 8)
LINKAGE_STRENGTHS = (2, 3, 4, 5, 7, 10, 15, 20, 30)


def _once(path: Path, make: Callable[[Path], object]) -> Path:
    if not path.exists():
        make(unfinished := path.with_suffix(".part"))
        unfinished.rename(path)
    return path


def hit_tables(library: Library, folder: Path) -> Iterator[tuple[str, Path]]:
    """All against all, at each program's most sensitive setting."""
    fasta = write_library(folder / "library.fa", library)

    def ssearch(table: Path) -> None:
        timed("ssearch36", "-q", "-m", 8, "-d", 0, "-E", "10 0", "-T", THREADS, fasta, fasta, output=table)

    def blastp(table: Path) -> None:
        timed("makeblastdb", "-dbtype", "prot", "-in", fasta)
        options = ("-outfmt", 6, "-max_target_seqs", MOST_HITS, "-num_threads", THREADS)
        timed("blastp", "-query", fasta, "-db", fasta, *options, output=table)

    def mmseqs(table: Path) -> None:
        options = ("-s", 7.5, "-e", 10, "--max-seqs", MOST_HITS, "--threads", THREADS)
        timed("mmseqs", "easy-search", fasta, fasta, table, folder / "mmseqs", *options)

    def diamond(table: Path) -> None:
        options = ("--ultra-sensitive", "-e", 10, "-k", MOST_HITS, "-p", THREADS)
        with scratch() as apart:  # DIAMOND stops if it sees BLAST's index
            own = write_library(apart / "library.fa", library)
            timed("diamond", "blastp", "-q", own, "-d", own, *options, output=table)

    for name, search in (("SSEARCH", ssearch), ("blastp", blastp), ("MMseqs2", mmseqs), ("DIAMOND", diamond)):
        yield name, _once(folder / f"{name}.tsv", search)


def write_models(library: Library, path: Path) -> None:
    """A profile HMM of each family's ClustalW alignment, named by its number."""

    def model(family: int) -> str:
        with scratch() as folder:
            members = aligned = write_library(folder / "family.fa", part(library, library.members[family]))
            if library.sizes[family] > 1:
                timed("clustalw", f"-INFILE={members}", "-OUTPUT=FASTA", f"-OUTFILE={(aligned := folder / 'aligned')}")
            AlignIO.convert(aligned, "fasta", folder / "family.sto", "stockholm")
            timed("hmmbuild", "--amino", "--cpu", 0, "-n", family, folder / "family.hmm", folder / "family.sto")
            return (folder / "family.hmm").read_text()

    with ThreadPoolExecutor(THREADS) as pool:
        path.write_text("".join(pool.map(model, range(len(library.families)))))


def hmmer_strengths(library: Library, queries: Library, folder: Path) -> np.ndarray:
    """(queries, families), with HMMER's filters off."""
    models = _once(folder / "models.hmm", lambda path: write_models(library, path))
    fasta, options = write_library(folder / "queries.fa", queries), ("--max", "--cpu", THREADS)
    table = _once(folder / "hmmer.tsv", lambda path: timed("hmmsearch", *options, "--tblout", path, models, fasta))
    row_of = {id_: row for row, id_ in enumerate(queries.proteins.ids)}
    significances = np.full((queries.member_count, len(library.families)), -np.inf)
    for words in (line.split() for line in table.read_text().splitlines() if line[0] != "#"):
        significances[row_of[words[0]], int(words[2])] = -np.log10(max(float(words[4]), 1e-300))
    return significances


def svm_families(library: Library, hits: Hits, trained: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """LIBSVM with an RBF kernel on -log E to each training protein; C and gamma come from the training set."""
    scores = np.clip(hits.significances + 1, 0, STRONGEST).astype(float)
    table = csr_array(
        (scores, hits.targets, hits.starts.astype(np.int32)), (library.member_count, library.member_count)
    ).toarray()
    table = table[:, trained]
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-9)
    grid = GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": [0.1, 1]}, cv=KFold(3, shuffle=True, random_state=0))
    return grid.fit(csr_array(table[trained]), library.family_of[trained]).predict(csr_array(table[asked]))


def mcl_clusterings(hits: Hits, folder: Path) -> Iterator[tuple[str, np.ndarray]]:
    pairs = hits.pairs()
    for least in EDGE_STRENGTHS:
        edges = pairs.where((pairs.significances > least) & (pairs.rows < pairs.targets))
        columns = np.stack([edges.rows, edges.targets, np.minimum(edges.significances, STRONGEST)], axis=1)
        graph = _once(folder / f"{least}.abc", lambda path, columns=columns: np.savetxt(path, columns, "%d %d %.2f"))
        for inflation in INFLATIONS:
            options, clusters = (graph, "--abc", "-I", inflation, "-te", THREADS), np.arange(len(hits.starts) - 1)
            found = _once(folder / f"{least}-{inflation}.mcl", lambda path, o=options: timed("mcl", *o, "-o", path))
            for members in (list(map(int, line.split())) for line in found.read_text().splitlines()):
                clusters[members] = members[0]
            yield f"E < 1e-{least}, inflation {inflation}", clusters


def single_linkages(hits: Hits) -> Iterator[tuple[str, np.ndarray]]:
    pairs, size = hits.pairs(), len(hits.starts) - 1
    for least in LINKAGE_STRENGTHS:
        edges = pairs.where(pairs.significances > least)
        graph = coo_array((edges.significances, (edges.rows, edges.targets)), (size, size))
        yield f"E < 1e-{least}", connected_components(graph)[1]
