"""Why one query is where it is."""

from dataclasses import dataclass

import numpy as np

from sclassify_gui.align.pairwise import LONGEST, Alignment, align
from sclassify_gui.align.scoring import CODES, MATRIX
from sclassify_gui.align.trace import GAP
from sclassify_gui.data.annotation import Status
from sclassify_gui.data.hits import evalue_text
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Result
from sclassify_gui.report.explain.candidates import Candidates, candidates
from sclassify_gui.report.explain.proteins import gathered, has_sequence
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import counted

OWN_HITS, OTHER_HITS = 25, 8
MOST_CELLS = 400_000_000


@dataclass(frozen=True, eq=False)
class QueryReport:
    query: int
    name: str
    sequence: str
    verdict: str
    candidates: Candidates
    chain: np.ndarray  # merge steps
    # The supporting hits, then the best from each other family.
    targets: np.ndarray
    proteins: Proteins
    families: np.ndarray
    significances: np.ndarray
    alignments: list[Alignment]


def _chain(result: Result, query: int) -> np.ndarray:
    """The query's first step, and each later one in which its group joined another."""
    steps = result.annotation.steps
    step_of = np.full(len(result.queries) + result.annotation.known_families, -1)
    step_of[steps.joined] = np.arange(len(steps.joined))
    chain, group = np.flatnonzero(steps.into == query)[:1].tolist(), query
    while step_of[group] >= 0:
        chain.append(step_of[group])
        group = steps.into[step_of[group]]
    return np.array(chain, np.int64)


def _passed_over(result: Result, query: int) -> str:
    annotation = result.annotation
    if annotation.likeliest[query] == NO_FAMILY:
        return ""
    confidence, name = annotation.likeliest_confidences[query], annotation.families[annotation.likeliest[query]]
    why = "is too little" if confidence < (result.min_confidence or 0) else "lacks a hit below the cutoff"
    return f"Its likeliest known family is {name}, but a confidence of {confidence:.2g} {why}. "


def _verdict(result: Result, query: int, found: Candidates, nearest: str) -> str:
    annotation, family = result.annotation, result.annotation.family_of[query]
    name, edit = annotation.labels[query], annotation.edited[query]
    if annotation.status[query] == Status.skipped:
        return result.queries.notes[query] if edit != "excluded" else "Excluded by hand."
    by_hand = f" It was {edit} by hand." if edit else ""
    if family == NO_FAMILY:
        return f"Unassigned.{by_hand} {_passed_over(result, query)}{nearest}"
    counting = found.pairs > 0
    own, rivals = (
        np.flatnonzero(counting & (found.families == family)),
        np.flatnonzero(counting & (found.families != family)),
    )
    support = "with no pair of its own below the cutoff"
    if len(own):
        support = f"scoring {found.scores[own[0]]:.1f} over {counted(found.pairs[own[0]], 'pair')}"
    if not np.isnan(annotation.confidences[query]):
        support += f", confidence {annotation.confidences[query]:.3f}"
    if annotation.indirect[query]:
        support += ", but only thanks to other queries"
    runner_up = "No other family has a hit below the cutoff."
    if len(rivals):
        runner_up = (
            f"Runner-up: {annotation.families[found.families[rivals[0]]]}, scoring {found.scores[rivals[0]]:.1f}."
        )
    return f"In the {Status(annotation.status[query]).name} family {name}, {support}.{by_hand} {runner_up}"


def explain_query(result: Result, query: int, monitor: Monitor) -> QueryReport:
    family = result.annotation.family_of[query]
    row = result.hits.row(query)
    targets, significances = result.hits.targets[row], result.hits.significances[row]
    order = np.lexsort((targets, -significances))
    order = order[(targets[order] < result.first_query) | (result.settings.method != "single")]
    order = order[has_sequence(result, targets[order])]
    families = result.family_of_everyone[targets[order]]
    is_own = (families == family) & (family != NO_FAMILY)
    leads_its_family = np.isin(np.arange(len(order)), np.unique(families, return_index=True)[1])
    others = ~is_own & (leads_its_family | (families == NO_FAMILY))
    shown = np.concatenate([np.flatnonzero(is_own)[:OWN_HITS], np.flatnonzero(others)[:OTHER_HITS]])
    proteins, letters = gathered(result, targets[order[shown]]), result.queries.letters(query)
    cells = np.cumsum(np.minimum(proteins.lengths, LONGEST)) * min(len(letters), LONGEST)
    shown = shown[cells <= MOST_CELLS]
    alignments = list(monitor.map(lambda at: align(letters, proteins.letters(at), monitor), range(len(shown))))
    names, significances = np.append(result.annotation.families, "")[families[shown]], significances[order[shown]]

    nearest = "It has no hit, even at E = 10."
    if len(shown):
        where = f"in {names[0]}" if names[0] else "an unassigned query"
        nearest = f"Its nearest miss is {proteins.ids[0]}, {where}, at E = {evalue_text(significances[0], 0)}."
    found = candidates(result, np.array([query]))
    return QueryReport(
        query=query,
        name=result.queries.names[query],
        sequence=letters.decode(),
        verdict=_verdict(result, query, found, nearest),
        candidates=found,
        chain=_chain(result, query),
        targets=targets[order[shown]],
        proteins=proteins.take(np.arange(len(shown))),
        families=names,
        significances=significances,
        alignments=alignments,
    )


def alignment_text(report: QueryReport, hit: int, width: int) -> str:
    """As BLAST prints it, with + for similar residues."""
    columns, sequences = report.alignments[hit].columns, (report.sequence, report.proteins.sequence(hit))
    upper, lower = (
        "".join("-" if at == GAP else sequence[at] for at in side)
        for sequence, side in zip(sequences, columns.T, strict=True)
    )
    middle = "".join(
        a if a == b else "+" if MATRIX[CODES[ord(a)], CODES[ord(b)]] > 0 else " "
        for a, b in zip(upper, lower, strict=True)
    )
    lines = [f"{report.name} (query) against {report.proteins.ids[hit]} (hit)"]
    if max(map(len, sequences)) > LONGEST:
        lines.append(f"Only the first {LONGEST:,} residues of each are aligned here.")

    def numbered(name: str, row: str, side: int, start: int) -> str:
        before, last = (
            int(columns[:end, side].max(initial=columns[0, side] - 1)) + 1 for end in (start, start + width)
        )
        return f"{name:<5} {before + 1:>5} {row[start : start + width]} {last}"

    for start in range(0, len(columns), width):
        lines += [
            "",
            numbered("query", upper, 0, start),
            " " * 12 + middle[start : start + width],
            numbered("hit", lower, 1, start),
        ]
    return "\n".join(lines)
