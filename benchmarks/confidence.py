"""Does confidence mean what it says? Real runs on withheld proteins, with a tenth or nine tenths of them novel."""

import numpy as np
from common import data_folder, part

from sclassify_gui import api
from sclassify_gui.data.library import Library

LIBRARIES = ("scop95", "pfam", "toxins", "swissprot-pfam")
MOST_RESIDUES = 2_100_000  # larger sets are cut down to this, by whole families
EDGES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01])
KNOWN_SHARE = 0.25
NOVEL_SHARES = (0.1, 0.9)


def cut_down(library: Library, rng: np.random.Generator) -> Library:
    order = rng.permutation(len(library.families))
    residues = np.cumsum(np.bincount(library.family_of, library.proteins.lengths)[order])
    return part(library, np.flatnonzero(np.isin(library.family_of, order[residues <= MOST_RESIDUES])))


def outcomes(whole: Library, method: str, rng: np.random.Generator) -> dict[float, np.ndarray]:
    """Per share: the confidence of each assignment, and whether it was right. Each third is withheld in turn."""
    found, thirds = {share: [] for share in NOVEL_SHARES}, rng.permutation(len(whole.families))[whole.family_of] % 3
    for third in range(3):
        asked = rng.random(whole.member_count) < KNOWN_SHARE
        library = part(whole, np.flatnonzero((thirds != third) & ~asked))
        is_known = np.isin(whole.labels, library.families)
        known, novel = (
            rng.permutation(np.flatnonzero(is_known & asked)),
            rng.permutation(np.flatnonzero(thirds == third)),
        )
        for share in NOVEL_SHARES:
            size = min(len(known) / (1 - share), len(novel) / share)
            batch = part(whole, np.concatenate([known[: int(size * (1 - share))], novel[: int(size * share)]]))
            table = api.tables.assignments(api.classify(library, batch.proteins, method=method, min_confidence=0))
            found[share].append(
                np.stack([table["confidence"], table["family"] == batch.labels])[:, table["status"] == "known"]
            )
    return {share: np.concatenate(parts, axis=1) for share, parts in found.items()}


def show(name: str, found: np.ndarray) -> None:
    bins = [found[:, np.digitize(found[0], EDGES) == number] for number in range(1, len(EDGES))]
    cells = (f"{each[0].mean():.2f}/{each[1].mean():.2f} ({each.shape[1]})" if each.size else "-" for each in bins)
    print(f"{name}: stated/observed (cases) {'  '.join(cells)}", flush=True)


if __name__ == "__main__":
    data, rng, pooled = data_folder(__doc__), np.random.default_rng(0), {share: [] for share in NOVEL_SHARES}
    for name in LIBRARIES:
        for share, found in outcomes(cut_down(api.read_library(data / f"{name}.fa.gz"), rng), "set", rng).items():
            show(f"{name}, {share:.0%} novel", found)
            pooled[share].append(found)
    for share, parts in pooled.items():
        show(f"All, {share:.0%} novel", np.concatenate(parts, axis=1))
