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
from sclassify_gui.report.explain.proteins import has_sequence, take_proteins
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import counted

OWN_HITS = 25  # the most hits that are shown from the query's own family
OTHER_HITS = 8  # and from outside it
MOST_CELLS = 400_000_000  # of dynamic programming, for all of one query's alignments


@dataclass(frozen=True, eq=False)
class QueryReport:
    """The evidence for one query's assignment, as the inspector shows it."""

    query: int
    name: str
    sequence: str
    verdict: str  # sentences that say where it is, and why
    candidates: Candidates
    chain: np.ndarray  # the merge steps that took it to its family
    # The rest have an item for each hit shown: those in its own family, then the best from each other family.
    targets: np.ndarray
    proteins: Proteins
    families: np.ndarray  # names, empty for an unassigned query
    significances: np.ndarray
    alignments: list[Alignment]


def _chain(result: Result, query: int) -> np.ndarray:
    """Return the query's first merge step, and each later one in which its group joined another."""
    steps = result.annotation.steps
    step_of = np.full(result.annotation.segment_count + result.annotation.known_families, -1)
    step_of[steps.joined] = np.arange(len(steps.joined))
    chain = np.flatnonzero(steps.into == query)[:1].tolist()
    group = query
    while step_of[group] >= 0:
        chain.append(step_of[group])
        group = steps.into[step_of[group]]
    return np.array(chain, np.int64)


def _why_not_likeliest(result: Result, query: int) -> str:
    """Return a sentence on why an unassigned query is not in its likeliest known family, if it has one."""
    annotation = result.annotation
    if annotation.likeliest[query] == NO_FAMILY:
        return ""
    confidence = annotation.likeliest_confidences[query]
    name = annotation.families[annotation.likeliest[query]]
    why = "is too little" if confidence < (result.min_confidence or 0) else "lacks a hit below the cutoff"
    return f"Its likeliest known family is {name}, but a confidence of {confidence:.2g} {why}. "


def _verdict(result: Result, query: int, found: Candidates, nearest: str) -> str:
    """Return sentences that say where the query is, and why. `nearest` is added for an unassigned one."""
    annotation = result.annotation
    family = annotation.family_of[query]
    name = annotation.labels[query]
    edit = annotation.edited[query]
    if annotation.status[query] == Status.skipped:
        return result.queries.notes[query] if edit != "excluded" else "Excluded by hand."
    by_hand = f" It was {edit} by hand." if edit else ""
    if family == NO_FAMILY:
        return f"Unassigned.{by_hand} {_why_not_likeliest(result, query)}{nearest}"
    has_pairs = found.pairs > 0
    own = np.flatnonzero(has_pairs & (found.families == family))
    rivals = np.flatnonzero(has_pairs & (found.families != family))
    support = "with no pair of its own below the cutoff"
    if len(own):
        support = f"scoring {found.scores[own[0]]:.1f} over {counted(found.pairs[own[0]], 'pair')}"
    if not np.isnan(annotation.confidences[query]):
        support += f", confidence {annotation.confidences[query]:.3f}"
    if annotation.indirect[query]:
        support += ", but only thanks to other queries"
    runner_up = "No other family has a hit below the cutoff."
    if len(rivals):
        best = rivals[0]
        runner_up = f"Runner-up: {annotation.families[found.families[best]]}, scoring {found.scores[best]:.1f}."
    return f"In the {Status(annotation.status[query]).name} family {name}, {support}.{by_hand} {runner_up}"


def _hits_to_show(result: Result, query: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the targets, significances and families of the query's best hits in its family, and then outside it.

    Each other family is shown by its best hit, and each unassigned query stands for itself.
    """
    own_family = result.annotation.family_of[query]
    row = result.hits.row(query)
    targets = result.hits.targets[row]
    significances = result.hits.significances[row]
    order = np.lexsort((targets, -significances))
    if result.settings.method == "single":  # other queries play no part
        order = order[targets[order] < result.first_query]
    order = order[has_sequence(result, targets[order])]
    families = result.family_of_everyone[targets[order]]
    is_own = (families == own_family) & (own_family != NO_FAMILY)
    _, best_of_each_family = np.unique(families, return_index=True)
    is_best_of_family = np.isin(np.arange(len(order)), best_of_each_family)
    is_other = ~is_own & (is_best_of_family | (families == NO_FAMILY))
    shown = np.concatenate([np.flatnonzero(is_own)[:OWN_HITS], np.flatnonzero(is_other)[:OTHER_HITS]])
    return targets[order[shown]], significances[order[shown]], families[shown]


def explain_query(result: Result, query: int, monitor: Monitor) -> QueryReport:
    """Return the evidence for a query's assignment. Its best hits are aligned, as many as MOST_CELLS allows."""
    targets, significances, families = _hits_to_show(result, query)
    proteins = take_proteins(result, targets)
    letters = result.queries.letters(query)
    cells_so_far = np.cumsum(np.minimum(proteins.lengths, LONGEST)) * min(len(letters), LONGEST)
    shown = np.flatnonzero(cells_so_far <= MOST_CELLS)
    alignments = list(monitor.map(lambda at: align(letters, proteins.letters(at), monitor), shown.tolist()))
    names = result.annotation.names_of(families[shown])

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
        targets=targets[shown],
        proteins=proteins.take(shown),
        families=names,
        significances=significances[shown],
        alignments=alignments,
    )


def _gapped(sequence: str, positions: np.ndarray) -> str:
    """Return one row of an alignment, given the position in the sequence, or GAP, of each column."""
    return "".join("-" if at == GAP else sequence[at] for at in positions)


def _match_symbol(one: str, other: str) -> str:
    """Return what stands between two aligned residues: the residue if they are identical, and + if similar."""
    if one == other:
        return one
    return "+" if MATRIX[CODES[ord(one)], CODES[ord(other)]] > 0 else " "


def alignment_text(report: QueryReport, hit: int, width: int) -> str:
    """Return the alignment with one of the report's hits as BLAST prints it, with `width` columns to a line."""
    columns = report.alignments[hit].columns
    hit_sequence = report.proteins.sequence(hit)
    upper = _gapped(report.sequence, columns[:, 0])
    lower = _gapped(hit_sequence, columns[:, 1])
    middle = "".join(map(_match_symbol, upper, lower))
    lines = [f"{report.name} (query) against {report.proteins.ids[hit]} (hit)"]
    if max(len(report.sequence), len(hit_sequence)) > LONGEST:
        lines.append(f"Only the first {LONGEST:,} residues of each are aligned here.")

    def residues_before(column: int, side: int) -> int:
        return int(columns[:column, side].max(initial=columns[0, side] - 1)) + 1

    def numbered(name: str, row: str, side: int, start: int) -> str:
        first = residues_before(start, side) + 1
        last = residues_before(start + width, side)
        return f"{name:<5} {first:>5} {row[start : start + width]} {last}"

    for start in range(0, len(columns), width):
        lines += [
            "",
            numbered("query", upper, 0, start),
            " " * 12 + middle[start : start + width],
            numbered("hit", lower, 1, start),
        ]
    return "\n".join(lines)
