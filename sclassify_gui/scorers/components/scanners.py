"""The components that are cheap enough to compare a query with every member."""

import io
import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.evalues import GAPPED_LAMBDA, K
from sclassify_gui.align.hmmer import alignment_of, build_hmm
from sclassify_gui.align.profiles import MOST_MEMBERS, profile_around
from sclassify_gui.align.scoring import ALPHABET
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.smith_waterman import profile_scores, score_table, summed_scores
from sclassify_gui.align.structure.chain import AMINO_SCORES, STATE_GAPS, STATE_SCORES, Chains
from sclassify_gui.align.structure.star import star_alignment
from sclassify_gui.data.arrays import offsets
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor

LEAST_SIGNIFICANCE = -3.0  # the significance where HMMER's filters pass nothing
ROUNDS = 3
INCLUDED = 3.0  # a significance; PSI-BLAST includes hits up to about E = 0.001
ENOUGH_FOR_A_MEDIAN = 200  # members
GUMBEL_MEDIAN = 0.367  # of the standard Gumbel distribution, which chance scores follow
USUAL_LENGTH = 130  # residues; a 3Di score is scaled by (USUAL_LENGTH / length) ** LENGTH_POWER
LENGTH_POWER = 0.35
HMMER_FILTERS = {"F1": 0.05, "F2": 0.01, "F3": 0.002}
_ROW_LETTERS = np.frombuffer(f"{ALPHABET}-".encode(), np.uint8)

Scan = Callable[[np.ndarray], np.ndarray]  # from the members in view to a score for every member


class Scanner(Protocol):
    """A component that scores a query against every member.

    The members are numbered first, and then the queries. A member may be a query, with some of the others hidden.
    """

    def scan(self, query: int) -> Scan:
        """Return a function that gives the query's score against each member, given which members are in view."""


class IteratedProfile:
    """After PSI-BLAST (Altschul et al. 1997): the query's clear hits make a profile, which searches again."""

    def __init__(self, block: SequenceBlock, members: int) -> None:
        self._block = block
        self._members = members
        self._in_order = block.in_order(np.arange(members)).astype(np.int64)

    def _significances(self, query: int, included: tuple[int, ...]) -> np.ndarray:
        """Return each member's significance against the profile of the query and the included members."""
        aligner = self._block.aligner
        scores = np.empty(self._members)
        profile, _ = profile_around(aligner, native_width(), query, np.array([query, *included]))
        scores[self._in_order] = profile_scores(aligner, native_width(), profile, self._in_order)
        neg_log_pvalues = GAPPED_LAMBDA * scores - np.log(K * len(profile) * self._block.lengths[: self._members])
        if self._members >= ENOUGH_FOR_A_MEDIAN:  # a biased profile scores well with strangers too
            neg_log_pvalues -= min(np.median(neg_log_pvalues) - GUMBEL_MEDIAN, 5)
        return (neg_log_pvalues - math.log(self._members)) / math.log(10)

    def scan(self, query: int) -> Scan:
        """Return the query's scan. Only members in view go into its profiles, and no profile is searched twice."""
        by_included: dict[tuple[int, ...], np.ndarray] = {}

        def scores(visible: np.ndarray) -> np.ndarray:
            included: tuple[int, ...] = ()
            for _ in range(ROUNDS):
                if included not in by_included:
                    by_included[included] = self._significances(query, included)
                significances = by_included[included]
                clear = np.flatnonzero(visible & (significances > INCLUDED))
                best = clear[np.argsort(-significances[clear], kind="stable")[:MOST_MEMBERS]]
                included = tuple(np.sort(best).tolist())
            # A broad profile finds remote members, but forgets which of the near ones is nearest.
            first_round = by_included[()]
            return first_round + INCLUDED * np.arcsinh((significances - first_round) / INCLUDED)

        return scores


class AminoAnd3DiScanner:
    """Aligns amino acids plus 3Di states, after Foldseek. A score is scaled down by the longer chain's length."""

    def __init__(self, block: SequenceBlock, chains: Chains, solved: np.ndarray) -> None:
        opening, extending = STATE_GAPS
        self._letters = block.aligner._replace(table=score_table(AMINO_SCORES), gap_open=opening, gap_extend=extending)
        self._states = self._letters._replace(letters=chains.states, table=score_table(STATE_SCORES))
        self._members = len(solved)
        self._in_order = block.in_order(np.flatnonzero(solved)).astype(np.int64)
        self._lengths = block.lengths

    def scan(self, query: int) -> Scan:
        """Return the query's scan, which is the same in any view. A member with no structure scores minus infinity."""
        scores = summed_scores(self._letters, self._states, native_width(), np.array([query]), self._in_order)[0]
        scaled = np.full(self._members, -np.inf)
        longer = np.maximum(self._lengths[self._in_order], self._lengths[query])
        scaled[self._in_order] = scores * (USUAL_LENGTH / longer) ** LENGTH_POWER
        return lambda _: scaled


class FamilyModels:
    """A profile HMM for each family, built and searched by HMMER. Its score stands for all the family's members."""

    def __init__(self, library: Library, chains: Chains) -> None:
        self._chains = chains
        self._solved = library.structures.solved
        self._family_of = library.hierarchy.groups[1]
        self._members = np.split(
            np.argsort(self._family_of, kind="stable"), offsets(np.bincount(self._family_of))[1:-1]
        )
        self._models: Any = None

    def _model(self, members: np.ndarray, name: int) -> Any:
        """Return an HMM of these members, from their star alignment around the one of median length."""
        lengths = self._chains.starts[members + 1] - self._chains.starts[members]
        by_length = np.argsort(lengths, kind="stable")
        median = by_length[len(by_length) // 2]
        centre = members[median]
        sampled = members[by_length[:: len(by_length) // MOST_MEMBERS + 1]]
        rows = np.full((len(sampled), lengths[median]), len(ALPHABET), np.uint8)
        star_alignment(self._chains, native_width(), int(centre), sampled, self._solved, rows)
        centre_row = self._chains.letters[self._chains.starts[centre] : self._chains.starts[centre + 1]]
        rows = _ROW_LETTERS[np.vstack([centre_row, rows[sampled != centre]])]
        return build_hmm(alignment_of(row.tobytes().decode() for row in rows), str(name), least_occupancy=0.0)

    def build(self, monitor: Monitor) -> np.ndarray:
        """Return the HMMs of all the families, as bytes in HMMER's binary format."""
        file = io.BytesIO()
        families = range(len(self._members))
        for model in monitor.collect("Building profile HMMs", lambda at: self._model(self._members[at], at), families):
            model.write(file, binary=True)
        return np.frombuffer(file.getbuffer(), np.uint8)

    @staticmethod
    def _optimized(models: Any) -> Any:
        """Return the HMMs in the form that HMMER searches."""
        from pyhmmer.easel import Alphabet
        from pyhmmer.plan7 import OptimizedProfileBlock

        return OptimizedProfileBlock(Alphabet.amino(), (model.to_profile().to_optimized() for model in models))

    def load(self, stored: np.ndarray) -> None:
        """Read the HMMs that `build` returned. This must come before any scan."""
        from pyhmmer.plan7 import HMMFile

        with HMMFile(io.BytesIO(stored.data)) as file:
            self._models = self._optimized(file)

    def _search(self, query: int, models: Any, significances: np.ndarray) -> None:
        """Write the query's significance for each of these HMMs that it hits, at the index of the HMM's family."""
        from pyhmmer.easel import TextSequence
        from pyhmmer.plan7 import Pipeline

        letters = self._chains.letters[self._chains.starts[query] : self._chains.starts[query + 1]]
        text = _ROW_LETTERS[letters].tobytes().decode()
        sequence = TextSequence(name="query", sequence=text).digitize(models.alphabet)
        for hit in Pipeline(models.alphabet, Z=1, E=1.0, **HMMER_FILTERS).scan_seq(sequence, models):  # type: ignore[arg-type]
            significances[int(hit.name)] = max(
                -math.log10(max(hit.pvalue, 1e-300) * len(self._members)), LEAST_SIGNIFICANCE
            )

    def scan(self, query: int) -> Scan:
        """Return the query's scan, which gives each member the significance of its family's HMM in any view."""
        significances = np.full(len(self._members), LEAST_SIGNIFICANCE)
        self._search(query, self._models, significances)
        if query < len(self._family_of):  # its own family's model must not have seen it
            family = self._family_of[query]
            significances[family] = LEAST_SIGNIFICANCE
            others = self._members[family][self._members[family] != query]
            if len(others):
                self._search(query, self._optimized([self._model(others, family)]), significances)
        return lambda _: significances[self._family_of]
