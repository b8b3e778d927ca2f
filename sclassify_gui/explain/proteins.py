"""Library members and queries together, numbered as the targets of hits are."""

from dataclasses import replace

import numpy as np

from sclassify_gui.job import Analysis
from sclassify_gui.model.proteins import Proteins

WORD = 3
REPRESENTATIVE_CANDIDATES = 500


def family_of_everyone(analysis: Analysis) -> np.ndarray:
    return np.concatenate([analysis.job.library.family_of, analysis.result.family_of])


def gathered(analysis: Analysis, numbers: np.ndarray) -> Proteins:
    """In the order given, with ids that are unique among them."""
    library, queries = analysis.job.library.proteins, analysis.job.queries
    in_library = numbers < len(library)
    sides = ((library, numbers[in_library]), (queries, numbers[~in_library] - len(library)))
    both = Proteins.join([replace(side.take(at), ids=side.names[at], problems=(), sources=()) for side, at in sides])
    return replace(both, ids=both.names).take(np.argsort(np.argsort(~in_library, kind="stable")))


def members_of(analysis: Analysis, family: int) -> np.ndarray:
    return np.flatnonzero(family_of_everyone(analysis) == family)


def sampled(analysis: Analysis, numbers: np.ndarray, most: int) -> np.ndarray:
    """Seeded by content. Queries get at least half of the places, since they are what the user came to see."""
    if len(numbers) <= most:
        return numbers
    first, queries = len(analysis.job.library), analysis.job.queries
    members, asked = numbers[numbers < first], numbers[numbers >= first]
    asked = asked[np.argsort(queries.keys[asked - first])][: max(most // 2, most - len(members))]
    members = members[np.argsort(gathered(analysis, members).keys)][: most - len(asked)]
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
