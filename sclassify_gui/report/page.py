"""One HTML page with the figures, and the parameters for a methods section. It needs no other file."""

from collections.abc import Iterable
from html import escape

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.explain.tuning import sweep
from sclassify_gui.job import Analysis
from sclassify_gui.model.curves import CUTOFFS
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import counted
from sclassify_gui.model.settings import confidence_text, cutoff_text
from sclassify_gui.model.table import Table, problem_table
from sclassify_gui.report import sentences, tables
from sclassify_gui.report.series import TICKS, Series, count_series, position_of, rate_series, thin_lines
from sclassify_gui.search.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME

MOST_ROWS = 200
LEFT, RIGHT, TOP, BOTTOM = 60, 690, 34, 264
STYLE = """
body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-size: 13px }
td, th { border-bottom: 1px solid #ddd; padding: 2px 8px; text-align: left; overflow-wrap: anywhere }
svg { width: 100%; max-width: 720px; font-size: 13px }
figure { margin: 1em 0 }
"""
_METHODS = {
    "set": "Groups of queries were merged with each other and with known families, best mean -log10 E first",
    "single": "Each query was assigned to the family with the best mean -log10 E",
    "sequential": "Queries were assigned one after another to the family with the best mean -log10 E",
}
_PREFILTERED = {  # by whether library pairs were, and query pairs
    (False, False): "",
    (True, False): " A prefilter chose which library proteins to align with each query.",
    (False, True): " A prefilter chose which pairs of queries to align.",
    (True, True): " A prefilter chose which pairs to align.",
}
_CALIBRATED = (
    "Each protein, or each of its regions, was also compared with profiles of the families. Logistic models, fitted "
    "to the library by cross-validation, gave the probability that an assignment or a merge is right."
)


def _figure(series: list[Series], top: float, unit: str, cutoff: float, caption: str) -> str:
    def x(cutoffs: np.ndarray | float) -> np.ndarray:
        return np.interp(position_of(cutoffs), position_of(CUTOFFS[[0, -1]]), [LEFT, RIGHT])

    def points(values: np.ndarray) -> list[str]:
        return [f"{a:.1f},{b:.1f}" for a, b in zip(x(CUTOFFS), np.interp(values, [0, top], [BOTTOM, TOP]), strict=True)]

    parts = [
        f'<text x="{x(tick):.0f}" y="{BOTTOM + 18}" text-anchor="middle">{cutoff_text(tick)}</text>' for tick in TICKS
    ]
    for value in np.linspace(0, top, 5):
        y = np.interp(value, [0, top], [BOTTOM, TOP])
        parts.append(f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{y + 4}" text-anchor="end">{value:{unit}}</text>')
    for number, each in enumerate(series):
        if band := each.band():
            outline = " ".join(points(band[0]) + points(band[1])[::-1])
            parts.append(f'<polygon points="{outline}" fill="{each.colour}" opacity="0.18"/>')
        dashes = " ".join(str(2 * dash) for dash in each.dashes) or "none"
        pen = f'fill="none" stroke="{each.colour}" stroke-width="{2 - each.thin}" stroke-dasharray="{dashes}"'
        parts.append(f'<polyline points="{" ".join(points(each.values))}" {pen}/>')
        if not each.thin:
            left = LEFT + 180 * number
            parts.append(f'<path d="M{left} 12h28" {pen}/><text x="{left + 34}" y="16">{each.name}</text>')
    parts.append(f'<path d="M{x(cutoff):.1f} {TOP}V{BOTTOM}" stroke="#222" stroke-width="2"/>')
    parts.append(f'<text x="{(LEFT + RIGHT) // 2}" y="{BOTTOM + 38}" text-anchor="middle">E-value cutoff</text>')
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 310" role="img">{"".join(parts)}</svg>'
    return f"<figure>{drawing}<figcaption>{escape(caption)}</figcaption></figure>"


def _rows(rows: Iterable[Iterable[str]], tag: str = "td") -> str:
    return "".join(f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>\n" for row in rows)


def _section(title: str, table: Table) -> str:
    if not len(table):
        return ""
    columns = [column for column in table.columns if column.name != "members"]
    cells = zip(*(map(column.brief_cell, column.values[:MOST_ROWS]) for column in columns), strict=True)
    more = f"<p>The first {MOST_ROWS} of {len(table):,} rows.</p>" if len(table) > MOST_ROWS else ""
    header = _rows([[column.name.replace("_", " ") for column in columns]], "th")
    return f"<h2>{title}</h2><table>{header}{_rows(cells)}</table>{more}"


def methods_paragraph(analysis: Analysis) -> str:
    job = analysis.job
    families = counted(len(job.library.families), "family", "families")
    library = f"a library of {counted(len(job.library), 'protein')} in {families}"
    search = (
        f"Pairs were compared by exact Smith-Waterman alignment ({MATRIX_NAME}; a gap of k residues costs "
        f"{GAP_OPEN} + {GAP_EXTEND}k), with e-values corrected for length, composition and repeats."
        + _PREFILTERED[
            job.evidence.fast.library and bool(len(job.library)),
            job.evidence.fast.batch and job.evidence.has_query_pairs,
        ]
    )
    how = f"{_METHODS[job.settings.method]}, counting the pairs with E < {analysis.cutoff:g}"
    if analysis.min_confidence is not None:
        how = (
            f"{_CALIBRATED} Assignments needed a hit with E < {analysis.cutoff:g} and a confidence of "
            f"{confidence_text(analysis.min_confidence)}, and merges a confidence of "
            f"{confidence_text(analysis.choice.merge_confidence)}"
        )
    edited = int(np.count_nonzero(analysis.result.edited != ""))
    parts = (
        f"{counted(len(job.queries), 'protein was', 'proteins were')} classified with SClassify {__version__}",
        f" against {library}. " if len(job.library) else ", with no library. ",
        f"E-values were taken from {job.settings.hits.name}." if job.settings.hits else search,
        f" {how} (method {job.settings.method}, rule {analysis.rule}, seed {job.settings.seed}). ",
        f"The limits were chosen automatically. {analysis.reason}"
        if analysis.reason
        else "The limits were set by hand.",
        f" The result was then edited by hand for {counted(edited, 'protein')}." if edited else "",
    )
    return "".join(parts)


def page(analysis: Analysis, monitor: Monitor) -> str:
    job, figures = analysis.job, []
    if curves := analysis.curves:
        there = sentences.rates(curves, analysis.cutoff)
        caption = f"At the cutoff: {there}. {sentences.basis(curves)} {thin_lines(analysis)}"
        figures.append(_figure(rate_series(analysis), 1, ".0%", analysis.cutoff, caption))
    counts, top = count_series(sweep(analysis, monitor)), 4 * -(-len(job.queries) // 4)
    figures.append(_figure(counts, top, ",.0f", analysis.cutoff, "The queries at each cutoff."))
    assignments = tables.assignments(analysis)

    def those_with(name: str, *more: str) -> Table:
        columns = tuple(column for column in assignments.columns if column.name in ("query", "family", name, *more))
        return Table("", columns).take(np.flatnonzero(assignments[name] != ""))

    edits, cut = those_with("edited"), those_with("regions", "confidence")
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>SClassify report</title><style>{STYLE}</style></head><body>
<h1>SClassify report</h1>
<p>{escape(sentences.outcome(analysis))}. {escape(sentences.novelty(analysis))} {escape(sentences.doubt(analysis))}</p>
{"".join(figures)}
<h2>Methods</h2><p>{escape(methods_paragraph(analysis))}</p>
<table>{_rows([["input", "SHA-256", "families from"]], "th")}{_rows(job.sources[:MOST_ROWS])}</table>
{_section("New families", tables.new_families(analysis))}
{_section("Queries with regions", cut)}
{_section("Families by query file", tables.families_by_file(analysis))}
{_section("Edited by hand", edits)}
{_section("Problems", problem_table(job.problems))}
</body></html>
"""
