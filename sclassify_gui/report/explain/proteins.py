"""Library members, queries and their pieces together, numbered as in a Result."""

from dataclasses import replace

import numpy as np

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Result
from sclassify_gui.runtime.problems import InputError

KMER_LENGTH = 3
REPRESENTATIVE_CANDIDATES = 500


def lengths_of(result: Result, numbers: np.ndarray) -> np.ndarray:
    """Return how many residues the result holds of each of these proteins."""
    return np.concatenate([result.library.proteins.lengths, result.members.segments.lengths])[numbers]


def has_sequence(result: Result, numbers: np.ndarray) -> np.ndarray:
    """Tell which of these proteins have their residues. In an excerpt of a library, most members do not."""
    return lengths_of(result, numbers) > 0


def take_proteins(result: Result, numbers: np.ndarray) -> Proteins:
    """Return these proteins in the order given, with ids that are unique among them."""
    is_query = numbers >= result.first_query
    library = result.library.proteins
    members = replace(library.take(numbers[~is_query]), ids=library.names[numbers[~is_query]])
    queries = result.queries.cut(result.members.segments.where(numbers[is_query] - result.first_query))
    both = Proteins.join([members, queries])
    members_first = np.argsort(is_query, kind="stable")  # the order of `both`, which is undone below
    return replace(both, ids=both.names, problems=(), sources=()).take(np.argsort(members_first))


def members_of(result: Result, family: int) -> np.ndarray:
    """Return the family's members, as far as their sequences are at hand. Of a cut query, only a piece is one."""
    members = np.flatnonzero(result.family_of_members == family)
    members = members[has_sequence(result, members)]
    if not len(members):
        raise InputError(f"The project holds no sequence of {result.annotation.families[family]}.")
    return members


def sample_proteins(result: Result, numbers: np.ndarray, most: int) -> np.ndarray:
    """Return at most so many of these proteins, in a sample that depends on their content and not on their order.

    Half of the sample is reserved for queries, since they are what the user came to see.
    """
    if len(numbers) <= most:
        return numbers
    first = result.first_query
    members = numbers[numbers < first]
    queries = numbers[numbers >= first]
    most_queries = max(most // 2, most - len(members))
    queries = queries[
        np.argsort(result.queries.keys[result.members.segments.proteins[queries - first]], kind="stable")
    ][:most_queries]
    members = members[np.argsort(take_proteins(result, members).keys)][: most - len(queries)]
    return np.sort(np.concatenate([members, queries]))


def representative(proteins: Proteins) -> int:
    """Return the index of the protein whose k-mers are the commonest among the others.

    The count is divided by its length, or by the median length if that is more, so fragments and fusions lose.
    """
    order = np.argsort(proteins.keys)[:REPRESENTATIVE_CANDIDATES]
    kmers = []
    for index in order:
        # Five bits tell the letters apart, so a k-mer is a number in base 32.
        letters = np.frombuffer(proteins.letters(index).ljust(KMER_LENGTH), np.uint8) % 32
        kmers.append(np.unique(np.convolve(letters, 32 ** np.arange(KMER_LENGTH), "valid")))
    counts = np.bincount(np.concatenate(kmers))
    median_length = np.median(proteins.lengths)
    scores = [
        (counts[own] - 1).sum() / max(length, median_length)
        for own, length in zip(kmers, proteins.lengths[order], strict=True)
    ]
    return int(order[np.argmax(scores)])
