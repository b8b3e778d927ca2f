"""Chance hits per shuffled query, over the number that the cutoff promises."""

from dataclasses import replace

import numpy as np
from common import data_folder

from sclassify_gui import api

CUTOFFS = (1, 0.1, 0.01)
QUERIES = {"scop95": 10_000, "toxins": 10_000, "pfam": 10_000, "ecoli": 5_000}

if __name__ == "__main__":
    data = data_folder(__doc__)
    for name, count in QUERIES.items():
        library, rng = api.read_proteins(data / f"{name}.fa.gz"), np.random.default_rng(0)
        queries = library.take(rng.choice(len(library), count))
        shuffled = np.concatenate([rng.permutation(each) for each in np.split(queries.residues, queries.starts[1:-1])])
        found = api.search(library, replace(queries, residues=shuffled), cutoff=1, search="exact")
        evalues = api.tables.hits(found)["evalue"]
        print(name, *(f"E = {e:g}: {np.count_nonzero(evalues < e) / count / e:.2f}" for e in CUTOFFS), sep="  ")
