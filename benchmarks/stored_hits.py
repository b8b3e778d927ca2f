"""Made-up jobs with about 200 hits a query, as BLAST tables."""

from pathlib import Path

import numpy as np

HITS_EACH, FAMILIES, MEMBERS = 200, 200, 20


def write_job(folder: Path, queries: int, family_size: int) -> tuple[Path, Path, Path]:
    """Library, queries and hits. Pairs are drawn within query families; half of those are known to the library."""
    rng, paths = np.random.default_rng(0), tuple(folder / name for name in ("library.fa", "queries.fa", "hits.tsv"))
    letters = np.array(list("ACDEFGHIKLMNPQRSTVWY"))
    members = (f"m{n} family{n // MEMBERS}" for n in range(FAMILIES * MEMBERS))
    for path, headers in zip(paths, (members, (f"q{n}" for n in range(queries))), strict=False):
        path.write_text("".join(f">{header}\n{''.join(rng.choice(letters, 100))}\n" for header in headers))
    with paths[2].open("w") as table:
        for query in range(queries):
            family, first = query // family_size, query - query % family_size
            known = [f"m{family % FAMILIES * MEMBERS + n}" for n in range(MEMBERS if family % 2 == 0 else 0)]
            others = first + rng.choice(min(family_size, queries - first), HITS_EACH - len(known), replace=False)
            targets = known + [f"q{other}" for other in others]
            for target, significance in zip(targets, rng.exponential(20, HITS_EACH), strict=True):
                scores = f"{10**-significance:.2e}\t{significance * 3.3 + 20:.1f}"
                table.write(f"q{query}\t{target}\t40.0\t100\t60\t0\t1\t100\t1\t100\t{scores}\n")
    return paths
