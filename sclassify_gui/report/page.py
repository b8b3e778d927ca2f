"""One HTML page with the figures, and the parameters for a methods section. It needs no other file."""

import math
from collections.abc import Iterable
from html import escape

import numpy as np

from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.result import Result
from sclassify_gui.data.settings import cutoff_text
from sclassify_gui.data.table import Column, Table, problem_table
from sclassify_gui.report import genomes, sentences, tables
from sclassify_gui.report.explain.tuning import Annotator, sweep
from sclassify_gui.report.methods import methods_paragraph
from sclassify_gui.report.series import TICKS, Series, count_series, position_of, rate_series, thin_line_caption
from sclassify_gui.runtime.monitor import Monitor

MOST_ROWS = 200
# The edges of a figure's plot area, in the units of its viewBox.
LEFT = 60
RIGHT = 690
TOP = 34
BOTTOM = 264
STYLE = """
body { font: 15px/1.5 sans-serif; color: #222; background: #fff; max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-size: 13px }
td, th { border-bottom: 1px solid #ddd; padding: 2px 8px; text-align: left; overflow-wrap: anywhere }
svg { width: 100%; max-width: 720px; font-size: 13px }
figure { margin: 1em 0 }
"""


def _figure(series: list[Series], y_max: float, y_format: str, cutoff: float, caption: str) -> str:
    """Return an SVG plot of the series against CUTOFFS, with an upright line at the cutoff in use."""

    def x(cutoffs: np.ndarray | float) -> np.ndarray:
        return np.interp(position_of(cutoffs), position_of(CUTOFFS[[0, -1]]), [LEFT, RIGHT])

    def y(values: np.ndarray) -> np.ndarray:
        return np.interp(values, [0, y_max], [BOTTOM, TOP])

    def points(values: np.ndarray) -> list[str]:
        return [f"{across:.1f},{down:.1f}" for across, down in zip(x(CUTOFFS), y(values), strict=True)]

    parts = [
        f'<text x="{x(tick):.0f}" y="{BOTTOM + 18}" text-anchor="middle">{cutoff_text(tick)}</text>' for tick in TICKS
    ]
    grid = np.linspace(0, y_max, 5)
    for value, down in zip(grid, y(grid), strict=True):
        parts.append(f'<path d="M{LEFT} {down}H{RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{LEFT - 6}" y="{down + 4}" text-anchor="end">{value:{y_format}}</text>')
    for number, each in enumerate(series):
        if band := each.band():
            outline = " ".join(points(band[0]) + points(band[1])[::-1])
            parts.append(f'<polygon points="{outline}" fill="{each.colour}" opacity="0.18"/>')
        dashes = " ".join(str(2 * dash) for dash in each.dashes) or "none"
        width = 1 if each.thin else 2
        pen = f'fill="none" stroke="{each.colour}" stroke-width="{width}" stroke-dasharray="{dashes}"'
        parts.append(f'<polyline points="{" ".join(points(each.values))}" {pen}/>')
        if not each.thin:  # the legend leaves thin lines to the caption
            left = LEFT + 180 * number
            parts.append(f'<path d="M{left} 12h28" {pen}/><text x="{left + 34}" y="16">{each.name}</text>')
    parts.append(f'<path d="M{x(cutoff):.1f} {TOP}V{BOTTOM}" stroke="#222" stroke-width="2"/>')
    parts.append(f'<text x="{(LEFT + RIGHT) // 2}" y="{BOTTOM + 38}" text-anchor="middle">E-value cutoff</text>')
    drawing = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 310" role="img">{"".join(parts)}</svg>'
    return f"<figure>{drawing}<figcaption>{escape(caption)}</figcaption></figure>"


def _rows(rows: Iterable[Iterable[str]], tag: str = "td") -> str:
    """Return the rows as HTML, with each cell escaped."""
    lines = []
    for row in rows:
        cells = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        lines.append(f"<tr>{cells}</tr>\n")
    return "".join(lines)


def _section(title: str, table: Table) -> str:
    """Return a heading and the table's first rows as HTML, or nothing for an empty table."""
    if not len(table):
        return ""
    columns = [column for column in table.columns if column.name != "members"]
    cells = zip(*(map(column.brief_cell, column.values[:MOST_ROWS]) for column in columns), strict=True)
    more = f"<p>The first {MOST_ROWS} of {len(table):,} rows.</p>" if len(table) > MOST_ROWS else ""
    header = _rows([[column.name.replace("_", " ") for column in columns]], "th")
    return f"<h2>{title}</h2><table>{header}{_rows(cells)}</table>{more}"


def page(result: Result, annotate: Annotator, monitor: Monitor) -> str:
    """Return the report as HTML. `annotate` gives the annotation at each cutoff, for the figure of the counts."""
    figures = []
    if curves := result.curves:
        at_cutoff = sentences.rates(curves, result.cutoff)
        caption = f"At the cutoff: {at_cutoff}. {sentences.basis(curves)} {thin_line_caption(result)}"
        figures.append(_figure(rate_series(result), 1, ".0%", result.cutoff, caption))
    counts = count_series(sweep(annotate, result.thresholds, monitor))
    y_max = 4 * math.ceil(len(result.queries) / 4)  # so that the grid lines fall on whole numbers
    figures.append(_figure(counts, y_max, ",.0f", result.cutoff, "The queries at each cutoff."))
    assignments = tables.assignments(result)

    def queries_with(name: str, *more: str) -> Table:
        """Return the queries that have something in the named column, with their families and any more columns."""
        columns = (column for column in assignments.columns if column.name in ("family", name, *more))
        table = Table("", (Column("query", result.queries.names), *columns))
        return table.take(np.flatnonzero(assignments[name] != ""))

    inputs = [source.facts.values() for source in result.sources[:MOST_ROWS]]
    edited = queries_with("edited")
    with_regions = queries_with("regions", "confidence")
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><title>SClassify report</title><style>{STYLE}</style></head><body>
<h1>SClassify report</h1>
<p>{escape(sentences.outcome(result))}. {escape(sentences.novelty(result))} {escape(sentences.doubt(result))}</p>
{"".join(figures)}
<h2>Methods</h2><p>{escape(methods_paragraph(result))}</p>
<table>{_rows([["input", "SHA-256", "families from"]], "th")}{_rows(inputs)}</table>
{_section("New families", tables.new_families(result))}
{_section("Queries with regions", with_regions)}
{_section("Families by query file", genomes.families_by_file(result))}
{_section("Orthologue-like groups", genomes.orthogroups(result))}
{_section("Edited by hand", edited)}
{_section("Problems", problem_table(result.problems))}
</body></html>
"""
