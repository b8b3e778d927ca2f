"""Orthologue-like groups across query files, each of which is taken to be a genome.

Hits are followed from the strongest down. Two groups that both have proteins of one genome arose by duplication, and
stay apart (the species-overlap rule of Huerta-Cepas et al. 2007). Proteins of one genome go together only if they
are closer to each other than to any of another.
"""

import numpy as np

from sclassify_gui.classify.clusters import Clusters, unite
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.hits import Hits, Pairs
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.runtime.jit import kernel

CLEAR_HIT = 3.0
LIKE_LENGTHS = 0.5  # the shorter of two orthologues, over the longer
MOST_GENOMES = 5_000  # more files are hardly a genome each, and their table would be huge
SEVERAL = -1  # in place of the one genome that a group and all its closer hits are from


@kernel
def _group(
    ones: np.ndarray, others: np.ndarray, genomes: np.ndarray, only_genome: np.ndarray, clusters: Clusters
) -> None:
    """Unite the groups at the ends of each hit in turn, where that makes no paralogues orthologues.

    `genomes` has a row of bits for each group, which mark the genomes that it has proteins of.
    """
    # A group takes nothing from a genome that it is in, or in which it has had a better hit.
    closed = genomes.copy()
    for hit in range(len(ones)):
        one = clusters.group_of[ones[hit]]
        other = clusters.group_of[others[hit]]
        if clusters.sizes[one] > clusters.sizes[other]:
            one, other = other, one
        is_open = one != other
        are_duplicates = is_open and only_genome[one] == only_genome[other] != SEVERAL
        for word in range(genomes.shape[1]):
            is_open &= not (genomes[one, word] & closed[other, word] or genomes[other, word] & closed[one, word])
        for word in range(genomes.shape[1]):
            closed[one, word] |= genomes[other, word]
            closed[other, word] |= genomes[one, word]
            if is_open or are_duplicates:
                genomes[other, word] |= genomes[one, word]
                closed[other, word] |= closed[one, word]
        if is_open or are_duplicates:
            unite(clusters, one, other)
        if one != other and not are_duplicates:
            only_genome[one] = only_genome[other] = SEVERAL


def orthologue_labels(queries: Proteins, hits: Hits, first_query: int, copies: Copies, seed: int) -> np.ndarray:
    """Return a label for each query, which its orthologues share. Near copies always do.

    Query q is row q of the hits, and target `first_query` + q.
    """
    count = len(queries)
    files, file_of = queries.file_numbers
    representatives = copies.representatives
    genomes = np.zeros((count, len(files) // 64 + 1), np.int64)
    np.bitwise_or.at(genomes, (representatives, file_of // 64), 1 << file_of % 64)
    only_genome = file_of.copy()
    only_genome[representatives[file_of != file_of[representatives]]] = SEVERAL

    # The numbers here are ranks in content order, so that ties do not depend on the order of the input.
    order = queries.content_order(seed)
    ranks = np.full(first_query + count, -1)
    ranks[first_query + order] = np.where(copies.is_representative[order], np.arange(len(order)), -1)
    lengths = queries.lengths[order]

    def is_used(pairs: Pairs) -> np.ndarray:
        targets = ranks[pairs.targets]
        return (targets >= 0) & (targets < ranks[first_query + pairs.rows]) & (pairs.significances > CLEAR_HIT)

    pairs = hits.where(hits.per_hit(is_used, bool)).pairs(first_query)
    ones = ranks[pairs.rows]
    others = ranks[pairs.targets]
    longer = np.maximum(lengths[ones], lengths[others])
    strongest_first = np.lexsort((ones * count + others, -pairs.significances / longer))
    is_alike = np.minimum(lengths[ones], lengths[others]) >= LIKE_LENGTHS * longer
    strongest_first = strongest_first[is_alike[strongest_first]]
    clusters = Clusters.apart(len(order))
    _group(ones[strongest_first], others[strongest_first], genomes[order], only_genome[order], clusters)
    labels = np.arange(count)
    labels[order] = order[clusters.group_of]
    return labels[representatives]
