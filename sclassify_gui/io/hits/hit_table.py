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
    """The hits of an imported table, and the problems with its lines."""

    pairs: Pairs  # line by line, self-hits and repeats included; library proteins first, then queries
    problems: tuple[Problem, ...]


class _IdIndex:
    """The distinct ids that a table may use, numbered from 0, and the records behind each.

    `rows` holds each id's records for when it is a query, and `targets` those for when it is a target.
    """

    def __init__(self, library: Proteins, queries: Proteins, library_targets_only: bool) -> None:
        records: defaultdict[str, list[int]] = defaultdict(list)
        for index, id_ in enumerate([*library.ids, *queries.ids]):
            records[id_].append(index)

        first_query = len(library)

        def are_identical(indices: list[int]) -> bool:
            sequences = {library.letters(i) if i < first_query else queries.letters(i - first_query) for i in indices}
            return len(sequences - {b""}) < 2

        self.ids = list(records)
        self.ambiguous = np.zeros(len(records), bool)
        self.rows = list(records.values())
        self.targets = list(records.values())
        for number, indices in enumerate(records.values()):
            if len(indices) > 1 and not are_identical(indices):
                rows = [index for index in indices if index >= first_query]
                targets = [index for index in indices if index < first_query]
                self.rows[number] = rows
                self.targets[number] = targets
                self.ambiguous[number] = not (library_targets_only and are_identical(rows) and are_identical(targets))

        number_of = {id_: number for number, id_ in enumerate(records)}
        spelt = spellings(records)
        self.several_fit = {form for form, id_ in spelt.items() if id_ == SEVERAL_FIT}
        spelt = {form: id_ for form, id_ in spelt.items() if id_ != SEVERAL_FIT}
        hashes = hash_ids(list(spelt))
        order = np.argsort(hashes)
        self._hashes = hashes[order]
        self._numbers = np.array([number_of[id_] for id_ in spelt.values()], np.int32)[order]

    def find(self, hashes: np.ndarray) -> np.ndarray:
        """Return the number of the id that each hash stands for, or UNKNOWN."""
        at = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        return np.where(self._hashes[at] == hashes, self._numbers[at], np.int32(UNKNOWN))


def _to_records(pairs: Pairs, records: Sequence[list[int]]) -> Pairs:
    """Replace each pair's row, an id's number, with that id's records. Records with one id all get its hits."""
    counts = np.array([len(indices) for indices in records])
    flat = np.array([index for indices in records for index in indices], np.int32)
    if len(flat) == len(records) and counts.all():
        return pairs._replace(rows=flat[pairs.rows])
    copies = counts[pairs.rows]
    rows = flat[runs(offsets(counts)[pairs.rows], copies)]
    return pairs.where(np.repeat(np.arange(len(copies)), copies))._replace(rows=rows)


def _read_block(
    block: Block, layout: Layout, first_hit: int, id_index: _IdIndex, path: Path
) -> tuple[Pairs, list[tuple[str, int]]]:
    """Return the block's pairs, as numbers of ids, and each unknown id with its line.

    `first_hit` is the number of the table's first line with a hit.
    """
    lines = parse_lines(block.text, layout)
    line_numbers = lines.numbers + block.line
    rows = id_index.find(lines.queries)
    targets = id_index.find(lines.targets)
    in_preamble = line_numbers < first_hit
    unusable = np.isnan(lines.significances) | (rows == UNKNOWN) | (targets == UNKNOWN) | in_preamble
    text_lines = block.text.split("\n") if unusable.any() else []
    unknown = []
    for index in np.flatnonzero(unusable & ~in_preamble):
        number = int(line_numbers[index])
        line = text_lines[lines.numbers[index]]
        cells = split(line, chr(layout.separator))
        if not np.isnan(lines.significances[index]) and max(layout.query, layout.target) < len(cells):
            unknown.append((cells[layout.query if rows[index] == UNKNOWN else layout.target], number))
        elif is_remark(line, cells):
            continue
        elif max(layout.query, layout.target, layout.evalue, layout.bits) >= len(cells):
            raise InputError.at(path, f"The line is cut short: it has {counted(len(cells), 'column')}.", number)
        else:
            found = " and ".join(repr(cells[column]) for column in (layout.evalue, layout.bits) if column >= 0)
            raise InputError.at(path, f"The e-value and the bit score must be numbers; here: {found}.", number)
    for column in (rows, targets):
        clashes = np.flatnonzero(id_index.ambiguous[column] & ~unusable)
        if len(clashes):
            cause = f"The id {id_index.ids[column[clashes[0]]]} belongs to different sequences. Give each its own."
            raise InputError.at(path, cause, int(line_numbers[clashes[0]]))
    return Pairs(rows, targets, rounded_significances(lines.significances), lines.bits).where(~unusable), unknown


def _order_zeros(pairs: Pairs) -> None:
    """Give the hits with E = 0, in place, finite significances above all the others, in order of bit score."""
    zero = np.isinf(pairs.significances)
    if zero.any():
        floor = float(pairs.significances[~zero].max(initial=ZERO_BELOW)) + 1
        extra_bits = pairs.bits[zero] - pairs.bits[zero].min()
        pairs.significances[zero] = rounded_significances(floor + math.log10(2) * extra_bits)


def read_hit_table(
    path: Path, library: Proteins, queries: Proteins, library_targets_only: bool, monitor: Monitor
) -> HitTable:
    """Read a table of hits among the library's proteins and the queries.

    With `library_targets_only`, an id that a query and a different member share means the query in the query column,
    and the member in the target column.
    """
    head, blocks = peeked(read_blocks(path, MAX_TABLE_BYTES))
    layout, first_hit = find_layout(head, path)
    id_index = _IdIndex(library, queries, library_targets_only)
    parts: list[Pairs] = []
    unknown: defaultdict[str, list[int]] = defaultdict(list)

    def read(block: Block) -> tuple[float, Pairs, list[tuple[str, int]]]:
        return block.progress, *_read_block(block, layout, first_hit, id_index, path)

    for progress, part, unknown_in_block in monitor.map(read, blocks):
        parts.append(part)
        for id_, line in unknown_in_block:
            unknown[id_].append(line)
        if sum(len(part.rows) for part in parts) > MAX_HITS:
            raise InputError.at(path, f"It has over {MAX_HITS:,} hits, which is the limit.")
        monitor.report("Reading hits", progress)

    pairs = Pairs.join(parts)
    if not len(pairs.rows):
        id_, lines = next(iter(unknown.items()), ("", [first_hit]))
        cause = f"No line names two of the library's proteins and queries; {id_} "
        cause += "fits several of them." if id_ in id_index.several_fit else "is neither."
        if layout.query > layout.target and layout.separator == ord(" "):
            cause += " Of HMMER's programs, phmmer and jackhmmer compare proteins; hmmsearch and hmmscan name profiles."
        raise InputError.at(path, cause, lines[0])
    if pairs.significances.max() <= -1 or np.any((pairs.bits > 0) & (pairs.bits < 1e-4)):
        cause = f"Column {layout.evalue + 1} does not hold e-values. Add a header row that names the columns."
        raise InputError.at(path, cause, first_hit)
    _order_zeros(pairs)
    problems = []
    for id_, lines in unknown.items():
        cause = "Several records fit this id" if id_ in id_index.several_fit else "Not in the library or the queries"
        problems.append(Problem(str(path), lines[0], id_, f"{cause}: {counted(len(lines), 'line')} ignored."))
    pairs = _to_records(pairs, id_index.rows)
    pairs = _to_records(pairs.mirrored(), id_index.targets).mirrored()
    return HitTable(pairs, tuple(problems))
