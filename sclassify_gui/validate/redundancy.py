"""Near copies flatter cross-validation: measure how common they are, and hide them."""

import numpy as np

from sclassify_gui.align.pairwise import identities
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor

NEAR_COPY = 0.9
REDUNDANT_SHARE = 0.3
SAMPLE = 200
SAMPLE_CELLS = 50_000_000


def near_copy_share(library: Library, hits: Hits, tested: np.ndarray, monitor: Monitor) -> float:
    """The share of a sample whose closest relative is over NEAR_COPY identical."""
    sample = tested[:SAMPLE]
    cells = np.cumsum(library.proteins.lengths[sample] ** 2)
    sample = sample[cells <= SAMPLE_CELLS]
    pairs = []
    for protein in sample:
        targets, significances = hits.targets[hits.row(protein)], hits.significances[hits.row(protein)]
        related = library.family_of[targets] == library.family_of[protein]
        if related.any():
            pairs.append((protein, targets[related][significances[related].argmax()]))
    ones, others = np.array(pairs, np.int64).reshape(-1, 2).T
    near = identities(library.proteins, ones, others, monitor.quiet()) > NEAR_COPY
    return np.count_nonzero(near) / max(len(sample), 1)


def without_close_relatives(library: Library, hits: Hits, max_identity: float, monitor: Monitor) -> Hits:
    pairs, lengths = hits.pairs(), library.proteins.lengths
    one, other = lengths[pairs.rows], lengths[pairs.targets]
    related = library.family_of[pairs.rows] == library.family_of[pairs.targets]
    possible = np.flatnonzero(related & (2 * np.minimum(one, other) > max_identity * (one + other)))
    ends = np.sort(np.stack([pairs.rows[possible], pairs.targets[possible]]).astype(np.int64), axis=0)
    distinct, pair_of = np.unique(ends[0] * library.member_count + ends[1], return_inverse=True)
    close = identities(library.proteins, *np.divmod(distinct, library.member_count), monitor) > max_identity
    kept = np.ones(len(hits), bool)
    kept[possible[close[pair_of]]] = False
    return hits.where(kept)
