"""A family's multiple alignment and profile HMM, built with HMMER outwards from its representative."""

import io
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sclassify_gui.align.hmmer import alignment_of, build_hmm
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.report.explain.proteins import representative
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError

if TYPE_CHECKING:
    from pyhmmer.easel import DigitalSequence, TextMSA
    from pyhmmer.plan7 import HMM

TRAINING_ROUNDS = (25, 50)  # sequences that refine the profile, round by round
MOST_CELLS = 40_000_000  # HMMER keeps about 24 bytes for each
SEQUENCES_AT_ONCE = 25
GAP = ord("-")


@dataclass(frozen=True, eq=False)
class MultipleAlignment:
    """Proteins aligned to a profile HMM, with a row for each."""

    proteins: Proteins
    rows: list[str]  # insertions in lower case, padded with dots
    in_profile: np.ndarray  # bool per column: it is a match state, and not an insertion

    @cached_property
    def core(self) -> np.ndarray:
        """The rows without their insertions, as ASCII codes: uint8 (proteins, match states)."""
        letters = np.frombuffer("".join(self.rows).encode(), np.uint8).reshape(len(self.rows), -1)
        return letters[:, self.in_profile]

    @cached_property
    def consensus(self) -> tuple[np.ndarray, np.ndarray]:
        """Each core column's commonest residue (a gap where most rows have one), and that residue's share of rows."""
        letters = np.arange(ord("A"), ord("Z") + 1, dtype=np.uint8)
        counts = np.array([np.count_nonzero(self.core == letter, axis=0) for letter in letters])
        half_filled = 2 * counts.sum(axis=0) >= len(self.rows)
        commonest = np.where(half_filled, letters[counts.argmax(axis=0)], GAP)
        conservation = counts.max(axis=0) / len(self.rows)
        return commonest, conservation


def _digital(proteins: Proteins) -> list["DigitalSequence"]:
    """Return the sequences in HMMER's encoding, each named by its index."""
    from pyhmmer.easel import Alphabet, TextSequence

    to_unknown = str.maketrans("*.?", "XXX")
    amino = Alphabet.amino()
    return [
        TextSequence(name=str(index), sequence=proteins.sequence(index).translate(to_unknown)).digitize(amino)
        for index in range(len(proteins))
    ]


def _aligned(profile: "HMM", sequences: list["DigitalSequence"], monitor: Monitor) -> "TextMSA":
    """Return the sequences aligned to the profile. They are traced a few at a time, on the monitor's threads."""
    from pyhmmer.easel import DigitalSequenceBlock, TextMSA
    from pyhmmer.plan7 import TraceAligner, Traces

    def trace(start: int) -> Traces:
        block = DigitalSequenceBlock(profile.alphabet, sequences[start : start + SEQUENCES_AT_ONCE])
        return TraceAligner().compute_traces(profile.copy(), block)

    traces = Traces()
    for some in monitor.map(trace, range(0, len(sequences), SEQUENCES_AT_ONCE)):
        traces.extend(some)
    block = DigitalSequenceBlock(profile.alphabet, sequences)
    aligned = TraceAligner().align_traces(profile, block, traces, all_consensus_cols=True)
    assert isinstance(aligned, TextMSA)
    return aligned


def _align_all(proteins: Proteins, monitor: Monitor) -> "TextMSA":
    """Build a profile from the representative, refine it on growing samples, and align all the proteins to it."""
    from pyhmmer.plan7 import Background, Builder

    seed = representative(proteins)
    if proteins.lengths[seed] * proteins.lengths.max() > MOST_CELLS:
        raise InputError(f"Proteins of {proteins.lengths.max():,} residues are too long for a multiple alignment.")
    sequences = _digital(proteins)
    order = np.argsort(proteins.keys)
    amino = sequences[seed].alphabet
    profile = Builder(amino).build(sequences[seed], Background(amino))[0]
    if len(proteins) > 1:
        for size in TRAINING_ROUNDS:
            sample = [sequences[at] for at in order[:size]]
            profile = build_hmm(_aligned(profile, sample, monitor), "family")
    return _aligned(profile, sequences, monitor)


def align_family(proteins: Proteins, monitor: Monitor) -> MultipleAlignment:
    """Return a multiple alignment of the proteins. Raise InputError if they are too long for one."""
    aligned = _align_all(proteins, monitor)
    rows = list(map(str, aligned.alignment))
    in_profile = np.array(list(aligned.reference or "")) == "x"
    return MultipleAlignment(proteins, rows, in_profile)


def profile_text(alignment: MultipleAlignment, name: str, description: str) -> str:
    """Return the alignment's profile HMM in HMMER 3's format. `name` must be one word."""
    profile = build_hmm(alignment_of(alignment.rows), name)
    file = io.BytesIO()
    profile.command_line = None
    profile.description = description or None
    profile.write(file)
    return file.getvalue().decode()
