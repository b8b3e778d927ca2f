"""The components that are cheap enough to compare a query with every member."""

import io
import math
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.evalues import SLOPE, K
from sclassify_gui.align.hmmer import alignment_of, build_hmm
from sclassify_gui.align.profiles import MOST_MEMBERS, profile_around
from sclassify_gui.align.scoring import ALPHABET
from sclassify_gui.align.simd import native_width
from sclassify_gui.align.smith_waterman import profile_scores, score_table, summed_scores
from sclassify_gui.align.structure.chain import AMINO_SCORES, STATE_GAPS, STATE_SCORES, Chains
from sclassify_gui.align.structure.star import fill_rows
from sclassify_gui.data.arrays import offsets
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor

NO_SIGN = -3.0  # the significance where HMMER's filters pass nothing
ROUNDS, INCLUDED = 3, 3.0  # PSI-BLAST includes hits up to about E = 0.001
ENOUGH_FOR_A_MEDIAN, GUMBEL_MEDIAN = 200, 0.367
USUAL_LENGTH, LENGTH_POWER = 130, 0.35
HMMER_FILTERS = {"F1": 0.05, "F2": 0.01, "F3": 0.002}
_ROW_LETTERS = np.frombuffer(f"{ALPHABET}-".encode(), np.uint8)

Scan = Callable[[np.ndarray], np.ndarray]  # from the members in view to a score for every member


class Scanner(Protocol):
    """Members and queries are numbered straight through. A member may be a query, with some of the others hidden."""

    def scan(self, query: int) -> Scan: ...


class IteratedProfile:
    """After PSI-BLAST (Altschul et al. 1997): the query's clear hits make a profile, which searches again."""

    def __init__(self, block: SequenceBlock, members: int) -> None:
        self._block, self._members, self._in_order = block, members, block.in_order(np.arange(members)).astype(np.int64)

    def _significances(self, query: int, included: tuple[int, ...]) -> np.ndarray:
        aligner, scores = self._block.aligner, np.empty(self._members)
        profile, _ = profile_around(aligner, native_width(), query, np.array([query, *included]))
        scores[self._in_order] = profile_scores(aligner, native_width(), profile, self._in_order)
        neg_log_pvalues = SLOPE * scores - np.log(K * len(profile) * self._block.lengths[: self._members])
        if self._members >= ENOUGH_FOR_A_MEDIAN:  # a biased profile scores well with strangers too
            neg_log_pvalues -= min(np.median(neg_log_pvalues) - GUMBEL_MEDIAN, 5)
        return (neg_log_pvalues - math.log(self._members)) / math.log(10)

    def scan(self, query: int) -> Scan:
        found = dict[tuple[int, ...], np.ndarray]()

        def scores(visible: np.ndarray) -> np.ndarray:
            included: tuple[int, ...] = ()
            for _ in range(ROUNDS):
                significances = found[included] = (
                    found[included] if included in found else self._significances(query, included)
                )
                clear = np.flatnonzero(visible & (significances > INCLUDED))
                included = tuple(
                    np.sort(clear[np.argsort(-significances[clear], kind="stable")[:MOST_MEMBERS]]).tolist()
                )
            # A broad profile finds remote members, but forgets which of the near ones is nearest.
            return found[()] + INCLUDED * np.arcsinh((significances - found[()]) / INCLUDED)

        return scores


class LettersAndStates:
    """Amino acids plus 3Di, after Foldseek. The longer of the two pays for its length."""

    def __init__(self, block: SequenceBlock, chains: Chains, solved: np.ndarray) -> None:
        opening, extending = STATE_GAPS
        self._letters = block.aligner._replace(table=score_table(AMINO_SCORES), gap_open=opening, gap_extend=extending)
        self._states = self._letters._replace(letters=chains.states, table=score_table(STATE_SCORES))
        self._members, self._in_order = len(solved), block.in_order(np.flatnonzero(solved)).astype(np.int64)
        self._lengths = block.lengths

    def scan(self, query: int) -> Scan:
        scores = summed_scores(self._letters, self._states, native_width(), np.array([query]), self._in_order)[0]
        found, longer = np.full(self._members, -np.inf), np.maximum(self._lengths[self._in_order], self._lengths[query])
        found[self._in_order] = scores * (USUAL_LENGTH / longer) ** LENGTH_POWER
        return lambda _: found


class FamilyModels:
    """A profile HMM for each family, built and searched by HMMER. Its score stands for all the family's members."""

    def __init__(self, library: Library, chains: Chains) -> None:
        self._chains, self._solved, self._family_of = chains, library.structures.solved, library.hierarchy.groups[1]
        self._members = np.split(
            np.argsort(self._family_of, kind="stable"), offsets(np.bincount(self._family_of))[1:-1]
        )
        self._block: Any = None

    def _model(self, members: np.ndarray, name: int) -> Any:
        lengths = self._chains.starts[members + 1] - self._chains.starts[members]
        order = np.argsort(lengths, kind="stable")
        centre, members = members[order[len(order) // 2]], members[order[:: len(order) // MOST_MEMBERS + 1]]
        rows = np.full((len(members), lengths[order[len(order) // 2]]), len(ALPHABET), np.uint8)
        fill_rows(self._chains, native_width(), int(centre), members, self._solved, rows)
        own = self._chains.letters[self._chains.starts[centre] : self._chains.starts[centre + 1]]
        rows = _ROW_LETTERS[np.vstack([own, rows[members != centre]])]
        return build_hmm(alignment_of(row.tobytes().decode() for row in rows), str(name), least_occupancy=0.0)

    def build(self, monitor: Monitor) -> np.ndarray:
        """In HMMER's binary format."""
        file = io.BytesIO()
        families = range(len(self._members))
        for model in monitor.collect("Building profile HMMs", lambda at: self._model(self._members[at], at), families):
            model.write(file, binary=True)
        return np.frombuffer(file.getbuffer(), np.uint8)

    @staticmethod
    def _optimized(models: Any) -> Any:
        from pyhmmer.easel import Alphabet
        from pyhmmer.plan7 import OptimizedProfileBlock

        return OptimizedProfileBlock(Alphabet.amino(), (model.to_profile().to_optimized() for model in models))

    def load(self, stored: np.ndarray) -> None:
        from pyhmmer.plan7 import HMMFile

        with HMMFile(io.BytesIO(stored.data)) as file:
            self._block = self._optimized(file)

    def _search(self, query: int, block: Any, significances: np.ndarray) -> None:
        from pyhmmer.easel import TextSequence
        from pyhmmer.plan7 import Pipeline

        letters = self._chains.letters[self._chains.starts[query] : self._chains.starts[query + 1]]
        sequence = TextSequence(name="query", sequence=_ROW_LETTERS[letters].tobytes().decode()).digitize(
            block.alphabet
        )
        for hit in Pipeline(block.alphabet, Z=1, E=1.0, **HMMER_FILTERS).scan_seq(sequence, block):  # type: ignore[arg-type]
            significances[int(hit.name)] = max(-math.log10(max(hit.pvalue, 1e-300) * len(self._members)), NO_SIGN)

    def scan(self, query: int) -> Scan:
        significances = np.full(len(self._members), NO_SIGN)
        self._search(query, self._block, significances)
        if query < len(self._family_of):  # its own family's model must not have seen it
            family = self._family_of[query]
            significances[family], others = NO_SIGN, self._members[family][self._members[family] != query]
            if len(others):
                self._search(query, self._optimized([self._model(others, family)]), significances)
        return lambda _: significances[self._family_of]
