"""Near copies flatter cross-validation: measure how common they are, and hide them."""

import numpy as np

from sclassify_gui.align.pairwise import identities
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor

NEAR_COPY = 0.9  # identity
REDUNDANT_SHARE = 0.3
SAMPLE = 200  # proteins
SAMPLE_CELLS = 50_000_000  # about the most cells of alignment that the sample may cost


def near_copy_share(library: Library, hits: Hits, tested: np.ndarray, monitor: Monitor) -> float:
    """Return the share of a sample whose best hit in its own family is over NEAR_COPY identical."""
    sample = tested[:SAMPLE]
    cells = np.cumsum(library.proteins.lengths[sample] ** 2)
    sample = sample[cells <= SAMPLE_CELLS]
    pairs = []
    for protein in sample:
        targets = hits.targets[hits.row(protein)]
        significances = hits.significances[hits.row(protein)]
        related = library.family_of[targets] == library.family_of[protein]
        if related.any():
            pairs.append((protein, targets[related][significances[related].argmax()]))
    ones, others = np.array(pairs, np.int64).reshape(-1, 2).T
    near = identities(library.proteins, ones, others, monitor.quiet()) > NEAR_COPY
    return np.count_nonzero(near) / max(len(sample), 1)


def without_close_relatives(library: Library, hits: Hits, max_identity: float, monitor: Monitor) -> Hits:
    """Return the hits less those between members of one family that are over `max_identity` identical."""
    pairs = hits.pairs()
    lengths = library.proteins.lengths
    row_lengths = lengths[pairs.rows]
    target_lengths = lengths[pairs.targets]
    related = library.family_of[pairs.rows] == library.family_of[pairs.targets]
    # Proteins of very different lengths cannot be that identical, so they need no alignment.
    shorter = np.minimum(row_lengths, target_lengths)
    possible = np.flatnonzero(related & (2 * shorter > max_identity * (row_lengths + target_lengths)))
    ends = np.sort(np.stack([pairs.rows[possible], pairs.targets[possible]]).astype(np.int64), axis=0)
    distinct, pair_of = np.unique(ends[0] * library.member_count + ends[1], return_inverse=True)
    close = identities(library.proteins, *np.divmod(distinct, library.member_count), monitor) > max_identity
    kept = np.ones(len(hits), bool)
    kept[possible[close[pair_of]]] = False
    return hits.where(kept)
