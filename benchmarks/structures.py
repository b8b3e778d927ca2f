"""The consensus on SCOP domains, and our comparisons beside TMalign and Biopython's CEAligner."""

import argparse
import csv
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
from Bio.PDB import CEAligner, PDBParser
from Bio.SVDSuperimposer import SVDSuperimposer
from common import SCLASSIFY, THREADS, scratch, timed

from sclassify_gui import api
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.consensus import IN_THE_PAPER
from sclassify_gui.data.hierarchy import LEVELS
from sclassify_gui.data.library import Library
from sclassify_gui.report.explain.superposition import superpose
from sclassify_gui.runtime.resource import CACHE_VARIABLE
from sclassify_gui.validate.sample import testable_members

PAIRS, CE_PAIRS = 200, 60  # at each level


def related_pairs(library: Library, level: int) -> np.ndarray:
    """In one category at this level, but not at the one below."""
    rng, (below, own) = np.random.default_rng(1), library.hierarchy.groups[level : level + 2]
    choices = (
        (one, np.flatnonzero((own == own[one]) & (below != below[one])))
        for one in rng.permutation(library.member_count)
    )
    return np.array([(one, rng.choice(others)) for one, others in choices if len(others)][:PAIRS])


def apart_from_biopython(files: list[str], one: np.ndarray, other: np.ndarray, chained: np.ndarray) -> float:
    """The RMSD between the other chain as our chain of fragments lays it on the one, and as Biopython's does."""
    (first, second), aligner, fitter = (
        (PDBParser(QUIET=True).get_structure("", f) for f in files),
        CEAligner(),
        SVDSuperimposer(),
    )
    aligner.set_reference(first)
    aligner.align(second)
    fitter.set(one[chained[:, 0]], other[chained[:, 1]])
    fitter.run()
    rotation, shift = fitter.get_rotran()
    return np.sqrt(
        ((other @ rotation + shift - aligner.get_guide_coord_from_structure(second)) ** 2).sum(axis=1).mean()
    )


def methods(library: Library, data: Path, folder: Path) -> None:
    superpose(library.structures.take(np.arange(2)), api.Monitor())
    for level, name in enumerate(LEVELS):
        ours, theirs, differences, apart = 0.0, 0.0, [], []
        for two in map(library.structures.take, related_pairs(library, level)):
            start, found = time.perf_counter(), superpose(two, api.Monitor())
            middle, said = time.perf_counter(), subprocess.check_output(["TMalign", *two.proteins.files], text=True)
            ours, theirs = ours + middle - start, theirs + time.perf_counter() - middle
            scores = np.array(re.findall(r"TM-score= *([\d.]+)", said), float)
            differences.append(max([found.facts["our_tm"], found.facts["their_tm"]] - scores, key=abs))
            if len(apart) < CE_PAIRS:
                chains = np.split(two.coordinates, two.proteins.lengths[:1])
                apart.append(apart_from_biopython(list(two.proteins.files), *chains, found.chained))
        higher, lower = (np.mean(sign * np.array(differences) > 0.03) for sign in (1, -1))
        print(f"One {name}: {1 - higher - lower:.1%} within 0.03 of TMalign, {higher:.1%} higher, {lower:.1%} lower")
        ours, theirs = 1000 * ours / PAIRS, 1000 * theirs / PAIRS
        print(f"  {ours:.2f} ms for all four methods, TMalign {theirs:.1f} ms: {theirs / ours:.0f}x")
        print(f"  From CEAligner: median {np.median(apart):.1f} A, {np.mean(np.array(apart) < 3):.0%} under 3 A")


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def levels(library: Library, data: Path, folder: Path) -> None:
    given = ("--library", data / "pdb", "--labels", data / "labels.tsv", "--threads", THREADS)
    print(f"Every member: {timed(SCLASSIFY, 'consensus', '--evaluate', *given, '--out', folder)}")
    print((folder / "scorecard.tsv").read_text())
    for name in LEVELS:
        errors = np.array(
            [1 - float(row["recognition"]) for row in rows_of(folder / "scorecard.tsv") if row["level"] == name]
        )
        for consensus, own in zip(("paper's five", "tree", "blend"), errors[-3:], strict=True):
            ratios = errors[:IN_THE_PAPER] / own
            print(
                f"{name}: the five make {ratios.min():.1f} to {ratios.max():.1f} times the errors of {consensus}",
                flush=True,
            )


def end_to_end(library: Library, data: Path, folder: Path) -> None:
    """A domain with no family has no right answer, so those stay in the library."""
    asked, files = np.zeros(library.member_count, bool), library.proteins.files
    asked[np.random.default_rng(0).choice(testable_members(library), library.member_count // 5, replace=False)] = True
    for name, chosen in (("library", ~asked), ("queries", asked)):
        (folder / name).mkdir()
        for file in map(Path, files[chosen]):
            (folder / name / file.name).symlink_to(file.resolve())
    job = (
        SCLASSIFY,
        "consensus",
        "--library",
        folder / "library",
        "--labels",
        data / "labels.tsv",
        "--threads",
        THREADS,
    )
    one = ("--queries", files[asked][0], "--out", folder)
    print(f"Preparing and training on {np.count_nonzero(~asked):,}: {timed(*job, *one)}")
    print(f"One query: {timed(*job, *one)}")
    cost = timed(*job, "--queries", folder / "queries", "--out", folder, "--project", folder / "p.sclassify")
    print(f"{np.count_nonzero(asked):,} queries: {cost}, {cost.seconds / np.count_nonzero(asked):.3f} s each")
    family_of = dict(zip(library.proteins.ids, library.hierarchy.names[:, 0], strict=True))
    known = [set(names) - {""} for names in library.hierarchy.names[~asked].T]
    truth = {
        id_: next(((at, name) for at, name in enumerate(names) if name in known[at]), (len(LEVELS), ""))
        for id_, names in zip(library.proteins.ids, library.hierarchy.names, strict=True)
    }
    for placed in map(api.open_placement(folder / "p.sclassify").by, ("blend", "tree")):
        answers = zip(placed.queries.ids, placed.annotation.levels, placed.labels, strict=True)
        right = np.array([truth[id_] == (level, label) for id_, level, label in answers])
        novel = np.array([truth[id_][0] > 0 for id_ in placed.queries.ids])
        real, built = (
            texts(map(family_of.get, placed.queries.ids)),
            placed.annotation.labels * (placed.annotation.levels > 0),
        )
        pairs = np.triu(np.ones((len(real), len(real)), bool), 1) & np.outer(novel, novel)
        made, true = pairs & (built[:, None] == built) & (built != ""), pairs & (real[:, None] == real)
        print(
            f"  New families by the {placed.decider}: {made.sum()} pairs, {(made & true).sum()} right, of {true.sum()}"
        )
        band = np.searchsorted([0.5, 0.7, 0.9], placed.confidences)
        bands = "; ".join(
            f"{placed.confidences[band == at].mean():.2f}, {right[band == at].mean():.2f}" for at in np.unique(band)
        )
        print(
            f"  {placed.decider}: {right.mean():.1%} get the right level and label. Stated and right: {bands}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {each.__name__: each for each in (methods, levels, end_to_end)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pdb/ and labels.tsv")
    parser.add_argument("--only", choices=parts, nargs="+", default=list(parts))
    given = parser.parse_args()
    example = Path(__file__).parent.parent / "resources/example/structures"
    api.consensus(
        api.read_hierarchy(example / "library", labels=example / "labels.tsv"), example / "queries", cache=False
    )
    whole = api.read_hierarchy(given.data / "pdb", labels=given.data / "labels.tsv", cache=False)
    for name in given.only:
        with scratch() as folder:
            os.environ[CACHE_VARIABLE] = str(folder / "cache")
            parts[name](whole, given.data, folder)
