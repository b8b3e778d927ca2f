"""One HTML page with the figures, and the parameters for a methods section. It needs no other file."""

from collections.abc import Iterable
from html import escape

import numpy as np

from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.result import Result
from sclassify_gui.data.settings import cutoff_text
from sclassify_gui.data.table import Column, Table, problem_table
from sclassify_gui.report import sentences, tables
from sclassify_gui.report.explain.tuning import Annotator, sweep
from sclassify_gui.report.methods import methods_paragraph
from sclassify_gui.report.series import TICKS, Series, count_series, position_of, rate_series, thin_lines
from sclassify_gui.runtime.monitor import Monitor

MOST_ROWS = 200
LEFT, RIGHT, TOP, BOTTOM = 60, 690, 34, 264
STYLE = """
body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-size: 13px }
td, th { border-bottom: 1px solid #ddd; padding: 2px 8px; text-align: left; overflow-wrap: anywhere }
svg { width: 100%; max-width: 720px; font-size: 13px }
figure { margin: 1em 0 }
"""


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


def page(result: Result, annotate: Annotator, monitor: Monitor) -> str:
    figures = []
    if curves := result.curves:
        there = sentences.rates(curves, result.cutoff)
        caption = f"At the cutoff: {there}. {sentences.basis(curves)} {thin_lines(result)}"
        figures.append(_figure(rate_series(result), 1, ".0%", result.cutoff, caption))
    counts, top = count_series(sweep(annotate, result.thresholds, monitor)), 4 * -(-len(result.queries) // 4)
    figures.append(_figure(counts, top, ",.0f", result.cutoff, "The queries at each cutoff."))
    assignments = tables.assignments(result)

    def those_with(name: str, *more: str) -> Table:
        columns = (column for column in assignments.columns if column.name in ("family", name, *more))
        return Table("", (Column("query", result.queries.names), *columns)).take(
            np.flatnonzero(assignments[name] != "")
        )

    inputs = [source.facts.values() for source in result.sources[:MOST_ROWS]]
    edits, cut = those_with("edited"), those_with("regions", "confidence")
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>SClassify report</title><style>{STYLE}</style></head><body>
<h1>SClassify report</h1>
<p>{escape(sentences.outcome(result))}. {escape(sentences.novelty(result))} {escape(sentences.doubt(result))}</p>
{"".join(figures)}
<h2>Methods</h2><p>{escape(methods_paragraph(result))}</p>
<table>{_rows([["input", "SHA-256", "families from"]], "th")}{_rows(inputs)}</table>
{_section("New families", tables.new_families(result))}
{_section("Queries with regions", cut)}
{_section("Families by query file", tables.families_by_file(result))}
{_section("Edited by hand", edits)}
{_section("Problems", problem_table(result.problems))}
</body></html>
"""
