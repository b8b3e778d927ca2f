"""New families on real batches: proteomes, copies, tags, several genomes, and the confidence of members."""

import itertools
from pathlib import Path

import numpy as np
from common import SCLASSIFY, THREADS, compile_kernels, data_folder, part, scratch, timed, write_fasta
from confidence import cut_down, show
from pfam_truth import mixed_and_together, read_domains

from sclassify_gui import api
from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.table import Table
from sclassify_gui.io.records import Records
from sclassify_gui.runtime.resource import resource

PROTEOMES = {"ecoli": "ecoli.fa.gz", "methanosarcina": "proteomes/methanosarcina.fa.gz"}
EXAMPLE = resource("example/enzymes.fasta")
AMINO_ACIDS = list("ACDEFGHIKLMNPQRSTVWY")
TAGS = {
    "pET28's His tag": "MGSSHHHHHHSSGLVPRGSHM{}",
    "a C-terminal His tag": "{}LEHHHHHH",
    "the PelB leader": "MKYLLPTAAAGLLLLAAQPAMA{}",
    "the Ig kappa leader and a triple FLAG tag": "METDTLLLWVLLLWVPGSTGD{}DYKDHDGDYKDHDIDYKDDDDK",
}


def batch_of(sequences: list[str]) -> Proteins:
    records = Records("batch")
    for number, sequence in enumerate(sequences):
        records.add(f"q{number}", "", sequence, number)
    return records.finish()


def mutated(sequence: str, share: float, rng: np.random.Generator) -> str:
    return "".join(np.where(rng.random(len(sequence)) < share, rng.choice(AMINO_ACIDS, len(sequence)), list(sequence)))


def clusters_of(annotation: Annotation) -> np.ndarray:
    """An unassigned query is a cluster of its own."""
    return np.where(annotation.family_of == NO_FAMILY, -1 - np.arange(len(annotation.status)), annotation.family_of)


def diamond_and_mcl(proteins: Proteins, folder: Path) -> tuple[np.ndarray, float]:
    """The clusters of MCL on DIAMOND's hits that cover half of both proteins, and the seconds that both took."""
    fasta = write_fasta(folder / "numbered.fa", map(str, range(len(proteins))), proteins)
    search = ("--ultra-sensitive", "--query-cover", 50, "--subject-cover", 50, "-k", 0, "-p", THREADS)
    columns = ("--outfmt", 6, "qseqid", "sseqid", "bitscore")
    seconds = timed("diamond", "blastp", "-q", fasta, "-d", fasta, *search, *columns, output=folder / "abc").seconds
    seconds += timed("mcl", folder / "abc", "--abc", "-I", 1.2, "-te", THREADS, "-o", folder / "clusters").seconds
    clusters = -1 - np.arange(len(proteins))
    for number, line in enumerate((folder / "clusters").read_text().splitlines()):
        clusters[list(map(int, line.split()))] = number
    return clusters, seconds


def command(queries: Path, folder: Path, *library: object) -> str:
    job = ("--queries", queries, *library, "--out", folder / "out", "--threads", THREADS, "--force")
    return str(timed(SCLASSIFY, "classify", *job))


def proteomes(data: Path, pfam: Library) -> None:
    for name, path in PROTEOMES.items():
        proteins = api.read_proteins(data / path)
        domains = read_domains(data / f"proteomes/{name}.pfam.tsv", proteins)
        for which, library in (("no library", None), ("pfam", pfam)):
            found = api.classify(library, proteins).annotation
            scores = mixed_and_together(domains, clusters_of(found), found.status != Status.known)
            print("{}, {}: mixed {:.4f}, together {:.3f}".format(name, which, *scores), flush=True)
        with scratch() as folder:
            clusters, seconds = diamond_and_mcl(proteins, folder)
            scores = mixed_and_together(domains, clusters, proteins.lengths > 0)
            print("{}, DIAMOND and MCL: mixed {:.4f}, together {:.3f}".format(name, *scores), end="")
            print(f"; {seconds:.1f} s, and SClassify with no library {command(data / path, folder)}", flush=True)


def unrelated(scop: Library, libraries: dict[str, Library | None], rng: np.random.Generator) -> None:
    """One short domain of each SCOP fold, so every family of two different ones is wrong."""
    is_short = (scop.proteins.lengths >= 30) & (scop.proteins.lengths <= 150)
    by_fold = {label.rsplit(".", 2)[0]: index for index, label in enumerate(scop.labels) if is_short[index]}
    domains = [scop.proteins.sequence(index) for index in by_fold.values()]
    kinds = {"once": (1, 0.0, "{}")}
    for copies, change in itertools.product((2, 4), (0.0, 0.03, 0.1)):
        kinds[f"{copies} copies with {change:.0%} changed"] = (copies, change, "{}")
    kinds |= {f"with {name}": (1, 0.0, form) for name, form in TAGS.items()}
    longest = scop.proteins.sequence(int(np.argmin(abs(scop.proteins.lengths - 370))))
    kinds["fused to one protein of 370 residues"] = (1, 0.0, longest + "{}")
    for kind, (copies, change, form) in kinds.items():
        batch = batch_of([form.format(mutated(each, change, rng)) for each in domains for _ in range(copies)])
        folds = np.repeat(np.arange(len(domains)), copies)
        shares = []
        for name, library in libraries.items():
            found = api.classify(library, batch).annotation
            clusters = clusters_of(found)
            is_mixed = np.array([np.ptp(folds[clusters == cluster]) > 0 for cluster in clusters])
            in_new = np.mean(is_mixed & (found.status == Status.new))
            shares.append(f"{name} {in_new:.2%} new, {np.mean(is_mixed) - in_new:.2%} known")
        print(f"{len(domains)} folds, {kind}: in mixed families with {'; '.join(shares)}", flush=True)


def given_twice(proteins: Proteins, library: Library, rng: np.random.Generator) -> None:
    chosen = rng.choice(len(proteins), len(proteins) // 10, replace=False)
    batches = (proteins, Proteins.join([proteins, proteins.take(chosen)]))
    once, twice = (api.tables.assignments(api.classify(library, batch)) for batch in batches)

    def answers(table: Table) -> np.ndarray:
        # The copy of an unassigned query makes a family, which may renumber the other families of one sequence.
        _, firsts, family_of = np.unique(table["family"][: len(once)], return_index=True, return_inverse=True)
        columns = (firsts[family_of] * (once["family"] != ""), table["status"], table["confidence"])
        return np.stack([column[: len(once)].astype(str) for column in columns])

    differs = answers(once) != answers(twice)
    print(f"With {len(chosen)} queries given twice, {np.delete(np.any(differs, axis=0), chosen).sum()} others change.")


def many_copies(sequence: str, rng: np.random.Generator) -> None:
    batches = {"30,000 identical": [sequence] * 30_000}
    batches["5,000 with 3% changed"] = [mutated(sequence, 0.03, rng) for _ in range(5_000)]
    for name, sequences in batches.items():
        with scratch() as folder:
            proteins = batch_of(sequences)
            queries = write_fasta(folder / "copies.fa", proteins.ids, proteins)
            costs = command(queries, folder), command(queries, folder, "--library", EXAMPLE)
            print("{} of {} residues: no library {}; the example {}".format(name, len(sequence), *costs), flush=True)


def genomes(folder: Path) -> None:
    analysis = api.classify(None, sorted(folder.glob("*.faa")))
    families, groups = api.genomes.families_by_file(analysis), api.genomes.orthogroups(analysis)
    names = api.tables.assignments(analysis)["orthogroup"]
    single_copy = groups["orthogroup"][groups["single_copy"] == "yes"]
    ours = {frozenset(analysis.queries.ids[names == name]) for name in single_copy}
    rows = [line.split("\t")[1:] for line in (folder / "Orthogroups.csv").read_text().splitlines()[1:]]
    theirs = {frozenset(row) for row in rows if all(cell and "," not in cell for cell in row)}
    print(
        f"Single-copy: {np.count_nonzero(families['single_copy'] == 'yes')} families and {len(ours)} orthogroups; ",
        end="",
    )
    print(f"OrthoFinder has {len(theirs)}, and {len(ours & theirs)} of those are the same.", flush=True)


def member_confidences(name: str, whole: Library, rng: np.random.Generator) -> None:
    """Each third of the families is a batch against the rest. A member is right by its share of true fellows."""
    thirds = rng.permutation(len(whole.families))[whole.family_of] % 3
    found = []
    for third in range(3):
        batch = part(whole, np.flatnonzero(thirds == third))
        result = api.classify(part(whole, np.flatnonzero(thirds != third)), batch.proteins).annotation
        for query in np.flatnonzero(result.status == Status.new):
            fellows = batch.family_of[result.family_of == result.family_of[query]]
            if len(fellows) > 1:
                right = (np.count_nonzero(fellows == batch.family_of[query]) - 1) / (len(fellows) - 1)
                found.append((result.confidences[query], right))
    show(f"Members of new families, {name}", np.array(found).T)


if __name__ == "__main__":
    data = data_folder(__doc__)
    compile_kernels()
    pfam, scop = (api.read_library(data / f"{name}.fa.gz") for name in ("pfam", "scop95"))
    example = api.read_library(EXAMPLE)
    proteomes(data, pfam)
    unrelated(scop, {"no library": None, "the example": example, "pfam": pfam}, np.random.default_rng(0))
    given_twice(api.read_proteins(data / PROTEOMES["ecoli"]), pfam, np.random.default_rng(0))
    many_copies(
        example.proteins.sequence(int(np.argsort(example.proteins.lengths)[example.member_count // 2])),
        np.random.default_rng(0),
    )
    genomes(data / "formats/orthofinder")
    for name in ("scop95", "pfam", "toxins", "swissprot-pfam"):
        rng = np.random.default_rng(0)
        member_confidences(name, cut_down(api.read_library(data / f"{name}.fa.gz"), rng), rng)
