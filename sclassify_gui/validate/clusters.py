"""How well clusters reproduce true families."""

import numpy as np

SCORES = tuple(f"{kind}_{part}" for kind in ("bcubed", "pairwise") for part in ("precision", "recall", "f"))


def cluster_counts(families: np.ndarray, clusters: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """Return the sums that `cluster_scores` needs, which can be added up across runs.

    Each argument has a value for each protein. The sums are over the scored proteins, and the others only count towards
    the sizes of their clusters and families.
    """
    _, cell_of, cell_sizes = np.unique(
        families.astype(np.int64) * (clusters.max(initial=0) + 1) + clusters,
        return_inverse=True,
        return_counts=True,
    )
    shared = cell_sizes[cell_of][scored]
    in_cluster = np.bincount(clusters)[clusters[scored]]
    in_family = np.bincount(families)[families[scored]]
    sums = (shared / in_cluster, shared / in_family, shared - 1, in_cluster - 1, in_family - 1)
    return np.array([len(shared), *(values.sum() for values in sums)])


def cluster_scores(counts: np.ndarray) -> dict[str, np.ndarray]:
    """Return the B-cubed and pairwise SCORES by name, given `cluster_counts` along the last axis."""
    proteins, precisions, recalls, right_pairs, made_pairs, true_pairs = np.moveaxis(counts, -1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        precision = precisions / proteins
        recall = recalls / proteins
        bcubed = (precision, recall, 2 * precision * recall / (precision + recall))
        pairwise = (right_pairs / made_pairs, right_pairs / true_pairs, 2 * right_pairs / (made_pairs + true_pairs))
    return dict(zip(SCORES, bcubed + pairwise, strict=True))
