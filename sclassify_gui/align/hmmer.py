"""Build a profile HMM from an alignment, with HMMER. pyhmmer is imported late, because that takes a moment."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyhmmer.easel import TextMSA
    from pyhmmer.plan7 import HMM


def alignment_of(rows: Iterable[str]) -> "TextMSA":
    """Return aligned rows as HMMER's type of alignment."""
    from pyhmmer.easel import TextMSA, TextSequence

    return TextMSA(sequences=[TextSequence(name=str(number), sequence=row) for number, row in enumerate(rows)])


def build_hmm(alignment: "TextMSA", name: str, least_occupancy: float = 0.5) -> "HMM":
    """Return a model with a match state for each column in which at least this share of the rows has a residue."""
    from pyhmmer.easel import Alphabet
    from pyhmmer.plan7 import Background, Builder

    amino = Alphabet.amino()
    alignment.name = name
    # With no row taken for a fragment, the tail of one long fusion cannot become part of the profile.
    builder = Builder(amino, symfrac=least_occupancy, fragthresh=0.0)
    return builder.build_msa(alignment.digitize(amino), Background(amino))[0]
