"""Ten families against a proteome, with all defaults: how many of the assignments are true members?"""

from pathlib import Path

import numpy as np
from common import data_folder, part, scratch, timed, write_library

from sclassify_gui import api
from sclassify_gui.data.annotation import Status
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins

DRAWS = 5
LEAST_MEMBERS = 20
OTHER_DOMAINS = 15_000


def ten_families(source: Library, seed: int) -> tuple[Library, Library, np.ndarray]:
    """Four fifths of ten families, their other fifth, and the indices of all other proteins."""
    rng = np.random.default_rng(seed)
    inside = np.isin(source.family_of, rng.choice(np.flatnonzero(source.sizes >= LEAST_MEMBERS), 10, replace=False))
    kept = rng.random(source.member_count) < 0.8
    library, withheld = (part(source, np.flatnonzero(inside & side)) for side in (kept, ~kept))
    return library, withheld, rng.permutation(np.flatnonzero(~inside))


def hmmer_members(library: Library, proteome: Path, folder: Path) -> set[tuple[str, str]]:
    """(protein, family) where a profile HMM of the family finds the protein at E < 0.001."""
    found = set()
    for number, family in enumerate(library.families):
        members = write_library(folder / "family.fa", part(library, np.flatnonzero(library.family_of == number)))
        timed("clustalw", f"-INFILE={members}", "-OUTPUT=FASTA", f"-OUTFILE={folder / 'family.afa'}")
        timed("hmmbuild", "--amino", folder / "family.hmm", folder / "family.afa")
        timed("hmmsearch", "-E", 0.001, "--tblout", folder / "found", folder / "family.hmm", proteome)
        found |= {(line.split()[0], family) for line in (folder / "found").read_text().splitlines() if line[0] != "#"}
    return found


def score(library: Library, withheld: Library, others: Proteins, truth: set[tuple[str, str]]) -> np.ndarray:
    truth = truth | set(zip(withheld.proteins.ids, withheld.labels, strict=True))
    queries = Proteins.join([withheld.proteins, others])
    analysis = api.classify(library, queries)
    known = analysis.annotation.status == Status.known
    right = sum(pair in truth for pair in zip(queries.ids[known], analysis.annotation.labels[known], strict=True))
    print(f"  {right} of {known.sum()} assignments true; {len(truth)} members to find. {analysis.reason}")
    return np.array([right, known.sum(), len(truth)])


if __name__ == "__main__":
    data = data_folder(__doc__)
    pfam, ecoli = api.read_library(data / "pfam.fa.gz"), api.read_proteins(data / "ecoli.fa.gz")
    for name in ("the E. coli proteome, judged by HMMER", f"{OTHER_DOMAINS:,} domains of other Pfam families"):
        print(f"A withheld fifth of the members among {name}")
        counts = []
        for seed in range(DRAWS):
            library, withheld, others = ten_families(pfam, seed)
            if "coli" in name:
                with scratch() as folder:
                    counts.append(score(library, withheld, ecoli, hmmer_members(library, data / "ecoli.fa.gz", folder)))
            else:
                counts.append(score(library, withheld, pfam.proteins.take(others[:OTHER_DOMAINS]), set()))
        right, made, members = np.sum(counts, axis=0)
        print(f"  in all: {right / made:.1%} of assignments true, {right / members:.1%} of members found")
