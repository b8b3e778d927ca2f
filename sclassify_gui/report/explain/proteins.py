"""Library members and queries together, numbered as the targets of hits are."""

from dataclasses import replace

import numpy as np

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Result
from sclassify_gui.runtime.problems import InputError

WORD = 3
REPRESENTATIVE_CANDIDATES = 500


def has_sequence(result: Result, numbers: np.ndarray) -> np.ndarray:
    """Tell which of these proteins have their residues. In an excerpt of a library, most members do not."""
    return np.concatenate([result.library.proteins.lengths, result.queries.lengths])[numbers] > 0


def gathered(result: Result, numbers: np.ndarray) -> Proteins:
    """In the order given, with ids that are unique among them."""
    library, queries = result.library.proteins, result.queries
    in_library = numbers < len(library)
    sides = ((library, numbers[in_library]), (queries, numbers[~in_library] - len(library)))
    both = Proteins.join([replace(side.take(at), ids=side.names[at], problems=(), sources=()) for side, at in sides])
    return replace(both, ids=both.names).take(np.argsort(np.argsort(~in_library, kind="stable")))


def members_of(result: Result, family: int) -> np.ndarray:
    """Return the family's library members and queries, as far as their sequences are at hand."""
    members = np.flatnonzero(result.family_of_everyone == family)
    members = members[has_sequence(result, members)]
    if not len(members):
        raise InputError(f"The project holds no sequence of {result.annotation.families[family]}.")
    return members


def sampled(result: Result, numbers: np.ndarray, most: int) -> np.ndarray:
    """Seeded by content. Queries get at least half of the places, since they are what the user came to see."""
    if len(numbers) <= most:
        return numbers
    first, queries = result.first_query, result.queries
    members, asked = numbers[numbers < first], numbers[numbers >= first]
    asked = asked[np.argsort(queries.keys[asked - first])][: max(most // 2, most - len(members))]
    members = members[np.argsort(gathered(result, members).keys)][: most - len(asked)]
    return np.sort(np.concatenate([members, asked]))


def representative(proteins: Proteins) -> int:
    """The one whose three-letter words are the commonest in the family; fragments and fusions lose."""
    order = np.argsort(proteins.keys)[:REPRESENTATIVE_CANDIDATES]
    words = []
    for index in order:
        letters = np.frombuffer(proteins.letters(index).ljust(WORD), np.uint8) % 32
        words.append(np.unique(np.convolve(letters, 32 ** np.arange(WORD), "valid")))
    counts = np.bincount(np.concatenate(words))
    usual = np.median(proteins.lengths)
    fit = [
        (counts[own] - 1).sum() / max(length, usual) for own, length in zip(words, proteins.lengths[order], strict=True)
    ]
    return int(order[np.argmax(fit)])
