"""Everything that can be exported, for the window and `sclassify export` alike."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import TextIO

import numpy as np

from sclassify_gui.explain.alignment import MultipleAlignment, align_family, profile_text
from sclassify_gui.explain.proteins import family_of_everyone, gathered
from sclassify_gui.explain.tree import merge_tree
from sclassify_gui.formats.fasta import write_fasta
from sclassify_gui.formats.output import Writer, file_names, one_word, text_writer
from sclassify_gui.formats.stockholm import write_stockholm
from sclassify_gui.formats.tsv import write_table
from sclassify_gui.formats.workbook import write_workbook
from sclassify_gui.job import Analysis
from sclassify_gui.model.choices import Export
from sclassify_gui.model.classification import NO_FAMILY, Status
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import offsets, texts
from sclassify_gui.model.table import Column, Table
from sclassify_gui.report import files
from sclassify_gui.report.graphs import newick, write_graphml
from sclassify_gui.report.page import page


def _marks(analysis: Analysis, numbers: np.ndarray) -> np.ndarray:
    first = len(analysis.job.library)
    return np.where(numbers < first, "", analysis.result.edited[np.maximum(numbers - first, 0)])


def write_proteins(analysis: Analysis, numbers: np.ndarray, file: TextIO) -> None:
    """FASTA, with each protein's family and edit in its header."""
    proteins, first, result = gathered(analysis, numbers), len(analysis.job.library), analysis.result
    names, headers = np.append(result.families, ""), []
    for number, id_, mark, about in zip(
        numbers, proteins.ids, _marks(analysis, numbers), proteins.descriptions, strict=True
    ):
        family = names[analysis.job.library.family_of[number] if number < first else result.family_of[number - first]]
        words = (one_word(id_), family and f"family={one_word(family)}", mark and f"edited={mark}", about)
        headers.append(" ".join(filter(None, words)))
    write_fasta(headers, proteins, file)


class _Exporter:
    """Each method named after an export gives its files."""

    def __init__(self, analysis: Analysis, families: np.ndarray | None, monitor: Monitor) -> None:
        self._analysis, self._result, self._monitor, self._chosen = analysis, analysis.result, monitor, families
        self._first, self.left_out = len(analysis.job.library), list[str]()
        family_of = family_of_everyone(analysis)
        self._by_family = np.argsort(family_of, kind="stable")[np.count_nonzero(family_of == NO_FAMILY) :]
        self._starts = offsets(np.bincount(family_of[self._by_family], minlength=len(self._result.families)))

    def _members(self, family: int) -> np.ndarray:
        return self._by_family[self._starts[family] : self._starts[family + 1]]

    def _queries(self, family: int) -> np.ndarray:
        return self._members(family)[self._members(family) >= self._first]

    def _each(self, stage: str, from_family: int) -> Iterator[int]:
        """The chosen families, or else those from `from_family` on that have queries."""
        with_queries = from_family + np.flatnonzero(self._result.sizes[from_family:])
        families = with_queries if self._chosen is None else self._chosen
        for done, family in enumerate(families.tolist()):
            self._monitor.report(stage, done / len(families))
            yield family

    @cached_property
    def _alignments(self) -> dict[int, MultipleAlignment]:
        found = {}
        for family in self._each("Aligning families", self._result.known_families):
            try:
                found[family] = align_family(gathered(self._analysis, self._members(family)), self._monitor)
            except InputError as error:
                self.left_out.append(f"{self._result.families[family]} has no alignment or profile: {error}")
        return found

    def tables(self) -> dict[str, Writer]:
        return files.analysis_files(self._analysis)

    def workbook(self) -> dict[str, Writer]:
        return {"results.xlsx": partial(write_workbook, files.analysis_tables(self._analysis), self._monitor)}

    def report(self) -> dict[str, Writer]:
        return {"report.html": text_writer(lambda file: file.write(page(self._analysis, self._monitor)))}

    def fasta(self) -> dict[str, Writer]:
        families = list(self._each("Listing families", 0))
        groups = {
            f"families/{name}.fasta": self._queries(family)
            for name, family in zip(file_names(self._result.families[families]), families, strict=True)
        }
        if self._chosen is None:
            groups["unassigned.fasta"] = self._first + np.flatnonzero(self._result.status == Status.unassigned)
        return {name: text_writer(partial(write_proteins, self._analysis, numbers)) for name, numbers in groups.items()}

    def alignments(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for family, alignment in self._alignments.items():
                marks = _marks(self._analysis, self._members(family))
                write_stockholm(self._result.families[family], alignment.proteins.ids, alignment.rows, marks, file)

        return {"alignments.sto": text_writer(write)}

    def profiles(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for done, (family, alignment) in enumerate(self._alignments.items()):
                self._monitor.report("Building profiles", done / len(self._alignments))
                edited = _marks(self._analysis, self._members(family)).any()
                file.write(
                    profile_text(alignment, one_word(self._result.families[family]), "edited by hand" * bool(edited))
                )

        return {"profiles.hmm": text_writer(write)}

    def trees(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for family in self._each("Drawing trees", self._result.known_families):
                tree = merge_tree(self._analysis, family, self._queries(family) - self._first)
                file.write(newick(tree, self._result.families[family], self._result.edited) + "\n")

        return {"trees.nwk": text_writer(write)}

    def network(self) -> dict[str, Writer]:
        result = self._result
        wanted = result.status != Status.skipped if self._chosen is None else np.isin(result.family_of, self._chosen)
        return {"network.graphml": text_writer(partial(write_graphml, self._analysis, np.flatnonzero(wanted)))}

    def library(self) -> dict[str, Writer]:
        """The library and every assigned query. The table keeps names that have spaces."""
        proteins, marks = gathered(self._analysis, self._by_family), _marks(self._analysis, self._by_family)
        families = np.repeat(self._result.families, np.diff(self._starts))
        sequences = texts(map(proteins.sequence, range(len(proteins))))
        columns = {"id": proteins.ids, "family": families, "sequence": sequences, "edited": marks}
        table = Table("library", tuple(Column(name, values) for name, values in columns.items()))
        headers = (
            f"{one_word(id_)} {one_word(family)}{mark and f' edited={mark}'}"
            for id_, family, mark in zip(proteins.ids, families, marks, strict=True)
        )
        return {
            "library.fasta": text_writer(partial(write_fasta, headers, proteins)),
            "library.tsv": text_writer(partial(write_table, table)),
        }


def remove_stale(folder: Path, written: Collection[str]) -> None:
    """An earlier export's families would pass for today's. Only files with our own headers are touched."""
    for path in (folder / "families").glob("*.fasta"):
        if f"families/{path.name}" not in written:
            with contextlib.suppress(OSError, IndexError):
                if path.read_bytes().split(None, 2)[1].startswith(b"family="):
                    path.unlink()


def export(
    analysis: Analysis, folder: Path, wanted: Collection[Export], monitor: Monitor, families: np.ndarray | None = None
) -> list[str]:
    """Returns a sentence for each thing that had to be left out."""
    exporter, writers = _Exporter(analysis, families, monitor), dict[str, Writer]()
    for name in wanted:
        make: Callable[[], dict[str, Writer]] = getattr(exporter, name)
        writers |= make()
    files.write_into(folder, writers, analysis.job.sources)
    if "fasta" in wanted and families is None:
        remove_stale(folder, writers)
    return exporter.left_out
