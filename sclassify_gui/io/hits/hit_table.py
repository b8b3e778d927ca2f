"""Hits from another program's table: BLAST, SSEARCH, DIAMOND, MMseqs2 or HMMER."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import offsets, runs
from sclassify_gui.data.hits import MAX_HITS, Pairs, rounded_significances
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.hits.layout import find_layout, is_remark, split
from sclassify_gui.io.hits.lines import Layout, hash_ids, parse_lines
from sclassify_gui.io.labels.ids import SEVERAL_FIT, spellings
from sclassify_gui.io.text import Block, peeked, read_blocks
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, Problem, counted

MAX_TABLE_BYTES = 32 * 1024**3
ZERO_BELOW = 180.0  # BLAST prints 0.0 for e-values under 1e-180
UNKNOWN = -1


class HitTable(NamedTuple):
    pairs: Pairs  # line by line, self-hits and repeats included; library proteins first, then queries
    problems: tuple[Problem, ...]


class _Names:
    """The ids that a table may use, and the records behind each, as a query and as a target."""

    def __init__(self, library: Proteins, queries: Proteins, library_targets_only: bool) -> None:
        records: defaultdict[str, list[int]] = defaultdict(list)
        for index, id_ in enumerate([*library.ids, *queries.ids]):
            records[id_].append(index)

        def alike(indices: list[int]) -> bool:
            first = len(library)
            return len({library.letters(i) if i < first else queries.letters(i - first) for i in indices} - {b""}) < 2

        self.ids = list(records)
        self.ambiguous = np.zeros(len(records), bool)
        self.rows, self.targets = list(records.values()), list(records.values())
        for name, indices in enumerate(records.values()):
            if len(indices) > 1 and not alike(indices):
                rows, targets = [i for i in indices if i >= len(library)], [i for i in indices if i < len(library)]
                self.rows[name], self.targets[name] = rows, targets
                self.ambiguous[name] = not (library_targets_only and alike(rows) and alike(targets))

        number = {id_: name for name, id_ in enumerate(records)}
        spelt = spellings(records)
        self.several_fit = {form for form, id_ in spelt.items() if id_ == SEVERAL_FIT}
        spelt = {form: id_ for form, id_ in spelt.items() if id_ != SEVERAL_FIT}
        hashes = hash_ids(list(spelt))
        order = np.argsort(hashes)
        self._hashes, self._names = hashes[order], np.array([number[id_] for id_ in spelt.values()], np.int32)[order]

    def find(self, hashes: np.ndarray) -> np.ndarray:
        at = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        return np.where(self._hashes[at] == hashes, self._names[at], np.int32(UNKNOWN))


def _to_records(pairs: Pairs, records: Sequence[list[int]]) -> Pairs:
    """Turn each row's name into its records; identical records with one id share its hits."""
    counts = np.array([len(indices) for indices in records])
    flat = np.array([index for indices in records for index in indices], np.int32)
    if len(flat) == len(records) and counts.all():
        return pairs._replace(rows=flat[pairs.rows])
    copies = counts[pairs.rows]
    rows = flat[runs(offsets(counts)[pairs.rows], copies)]
    return pairs.where(np.repeat(np.arange(len(copies)), copies))._replace(rows=rows)


def _read_block(
    first: int, block: str, layout: Layout, first_hit: int, names: _Names, path: Path
) -> tuple[Pairs, list[tuple[str, int]]]:
    """Its pairs by name, and the unknown ids with their lines."""
    lines = parse_lines(block, layout)
    rows, targets = names.find(lines.queries), names.find(lines.targets)
    odd = np.isnan(lines.significances) | (rows == UNKNOWN) | (targets == UNKNOWN) | (lines.numbers + first < first_hit)
    unknown, content = [], block.split("\n") if odd.any() else []
    for index in np.flatnonzero(odd & (lines.numbers + first >= first_hit)):
        number, cells = int(lines.numbers[index]) + first, split(content[lines.numbers[index]], chr(layout.separator))
        if not np.isnan(lines.significances[index]) and max(layout.query, layout.target) < len(cells):
            unknown.append((cells[layout.query if rows[index] == UNKNOWN else layout.target], number))
        elif is_remark(content[lines.numbers[index]], cells):
            continue
        elif max(layout[1:]) >= len(cells):
            raise InputError.at(path, f"The line is cut short: it has {counted(len(cells), 'column')}.", number)
        else:
            wanted = " and ".join(repr(cells[column]) for column in layout[3:] if column >= 0)
            raise InputError.at(path, f"The e-value and the bit score must be numbers; here: {wanted}.", number)
    for column in (rows, targets):
        if len(clashes := np.flatnonzero(names.ambiguous[column] & ~odd)):
            cause = f"The id {names.ids[column[clashes[0]]]} belongs to different sequences. Give each its own."
            raise InputError.at(path, cause, int(lines.numbers[clashes[0]]) + first)
    return Pairs(rows, targets, rounded_significances(lines.significances), lines.bits).where(~odd), unknown


def _order_zeros(pairs: Pairs) -> None:
    """E = 0 becomes stronger than any other e-value in the table, and follows the bit score."""
    zero = np.isinf(pairs.significances)
    if zero.any():
        floor = float(pairs.significances[~zero].max(initial=ZERO_BELOW)) + 1
        pairs.significances[zero] = rounded_significances(
            floor + math.log10(2) * (pairs.bits[zero] - pairs.bits[zero].min())
        )


def read_hit_table(
    path: Path, library: Proteins, queries: Proteins, library_targets_only: bool, monitor: Monitor
) -> HitTable:
    """If `library_targets_only`, an id that both sides use means the query in one column, the member in the other."""
    head, blocks = peeked(read_blocks(path, MAX_TABLE_BYTES))
    layout, first_hit = find_layout(head, path)
    names = _Names(library, queries, library_targets_only)
    parts: list[Pairs] = []
    unknown: defaultdict[str, list[int]] = defaultdict(list)

    def read(block: Block) -> tuple[float, Pairs, list[tuple[str, int]]]:
        return block.progress, *_read_block(block.line, block.text, layout, first_hit, names, path)

    for progress, part, strangers in monitor.map(read, blocks):
        parts.append(part)
        for id_, line in strangers:
            unknown[id_].append(line)
        if sum(len(part.rows) for part in parts) > MAX_HITS:
            raise InputError.at(path, f"It has over {MAX_HITS:,} hits, which is the limit.")
        monitor.report("Reading hits", progress)

    pairs = Pairs.join(parts)
    if not len(pairs.rows):
        id_, lines = next(iter(unknown.items()), ("", [first_hit]))
        cause = f"No line names two of the library's proteins and queries; {id_} "
        cause += "fits several of them." if id_ in names.several_fit else "is neither."
        if layout.query > layout.target and layout.separator == ord(" "):
            cause += " Of HMMER's programs, phmmer and jackhmmer compare proteins; hmmsearch and hmmscan name profiles."
        raise InputError.at(path, cause, lines[0])
    if pairs.significances.max() <= -1 or np.any((pairs.bits > 0) & (pairs.bits < 1e-4)):
        cause = f"Column {layout.evalue + 1} does not hold e-values. Add a header row that names the columns."
        raise InputError.at(path, cause, first_hit)
    _order_zeros(pairs)
    problems = []
    for id_, lines in unknown.items():
        cause = "Several records fit this id" if id_ in names.several_fit else "Not in the library or the queries"
        problems.append(Problem(str(path), lines[0], id_, f"{cause}: {counted(len(lines), 'line')} ignored."))
    return HitTable(_to_records(_to_records(pairs, names.rows).mirrored(), names.targets).mirrored(), tuple(problems))
