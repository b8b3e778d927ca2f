"""Everything that can be exported, for the window and `sclassify export` alike."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from typing import TextIO

import numpy as np

from sclassify_gui.explain.alignment import MultipleAlignment, align_family, profile_text
from sclassify_gui.explain.proteins import family_of_everyone, gathered
from sclassify_gui.explain.tree import merge_tree
from sclassify_gui.formats.entries import RUN
from sclassify_gui.formats.family_names import family_words, readable_name
from sclassify_gui.formats.fasta import fasta_id, write_fasta
from sclassify_gui.formats.headers import EXPORTED_HEADER
from sclassify_gui.formats.names import distinct, file_names, one_line
from sclassify_gui.formats.output import Writer, text_writer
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
from sclassify_gui.report.graphs import newick, tree_label, write_graphml
from sclassify_gui.report.page import page
from sclassify_gui.report.result_files import FAMILY_FOLDER, ResultFiles, result_id, table_writers


def _marks(analysis: Analysis, numbers: np.ndarray) -> np.ndarray:
    first = len(analysis.job.library)
    return np.where(numbers < first, "", analysis.result.edited[np.maximum(numbers - first, 0)])


class _Exporter:
    """Each method named after an export gives its files."""

    def __init__(self, analysis: Analysis, families: np.ndarray | None, monitor: Monitor) -> None:
        self._analysis, self._result, self._monitor, self._chosen = analysis, analysis.result, monitor, families
        self._first, self.left_out = len(analysis.job.library), list[str]()
        self.result_id = result_id(files.analysis_record(analysis), analysis.result.labels)
        self._family_of = family_of = family_of_everyone(analysis)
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

    @cached_property
    def _words(self) -> np.ndarray:
        """Each family's name as one word. The last entry, for no family, is empty."""
        return texts([*family_words(self._result.families), ""])

    @cached_property
    def _names(self) -> np.ndarray:
        """The members' names, then the queries'. Where both have one id, the query keeps it."""
        job = self._analysis.job
        names = distinct([*job.queries.names, *job.library.proteins.names], lambda name: one_line(name).strip() or "_")
        return np.roll(texts(names), self._first)

    @cached_property
    def _ids(self) -> np.ndarray:
        """The same names, each as one word."""
        return texts(distinct(self._names, fasta_id))

    def _headers(self, numbers: np.ndarray, key: str, descriptions: np.ndarray) -> Iterator[str]:
        """`run=` also shows our readers where the family ends and the description starts."""
        words = self._words[self._family_of[numbers]]
        columns = self._ids[numbers], words, _marks(self._analysis, numbers), descriptions
        for id_, word, mark, description in zip(*columns, strict=True):
            yield f"{id_} {word and f'{key}{word} run={self.result_id}'} {mark and f'edited={mark}'} {description}"

    def write_proteins(self, numbers: np.ndarray, file: TextIO) -> None:
        """Write FASTA, with each protein's family and edit in its header."""
        proteins = gathered(self._analysis, numbers)
        write_fasta(self._headers(numbers, "family=", proteins.descriptions), proteins, file)

    def tables(self) -> dict[str, Writer]:
        return table_writers(files.analysis_tables(self._analysis), files.analysis_record(self._analysis))

    def workbook(self) -> dict[str, Writer]:
        return {"results.xlsx": partial(write_workbook, files.analysis_tables(self._analysis), self._monitor)}

    def report(self) -> dict[str, Writer]:
        return {"report.html": text_writer(lambda file: file.write(page(self._analysis, self._monitor)))}

    def fasta(self) -> dict[str, Writer]:
        families = list(self._each("Listing families", 0))
        groups = {
            f"{FAMILY_FOLDER}/{name}.fasta": self._queries(family)
            for name, family in zip(file_names(self._result.families[families]), families, strict=True)
        }
        if self._chosen is None:
            groups["unassigned.fasta"] = self._first + np.flatnonzero(self._result.status == Status.unassigned)
        return {name: text_writer(partial(self.write_proteins, numbers)) for name, numbers in groups.items()}

    def alignments(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for family, alignment in self._alignments.items():
                marks = _marks(self._analysis, self._members(family))
                ids = self._ids[self._members(family)]
                write_stockholm(
                    self._words[family], self._result.families[family], self.result_id, ids, alignment.rows, marks, file
                )

        return {"alignments.sto": text_writer(write)}

    def profiles(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for done, (family, alignment) in enumerate(self._alignments.items()):
                self._monitor.report("Building profiles", done / len(self._alignments))
                edited = _marks(self._analysis, self._members(family)).any()
                file.write(profile_text(alignment, self._words[family], "edited by hand" * bool(edited)))

        return {"profiles.hmm": text_writer(write)}

    def trees(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            names = texts(distinct(self._names[self._first :], tree_label))
            for family in self._each("Drawing trees", self._result.known_families):
                tree = merge_tree(self._analysis, family, self._queries(family) - self._first)
                file.write(newick(tree, self._result.families[family], names, self._result.edited) + "\n")

        return {"trees.nwk": text_writer(write)}

    def network(self) -> dict[str, Writer]:
        result = self._result
        wanted = result.status != Status.skipped if self._chosen is None else np.isin(result.family_of, self._chosen)
        return {"network.graphml": text_writer(partial(write_graphml, self._analysis, np.flatnonzero(wanted)))}

    def library(self) -> dict[str, Writer]:
        """The library and every assigned query. The table keeps names that have spaces."""
        numbers = self._by_family
        proteins = gathered(self._analysis, numbers)
        # A header's family word is no part of the description, and would be repeated at each export.
        old_labels = np.append(self._analysis.job.library.labels, "")[np.minimum(numbers, self._first)]
        descriptions = texts(map(_without_label, proteins.descriptions, old_labels))
        columns = {
            "id": self._names[numbers],
            "family": texts(map(readable_name, self._result.families))[self._family_of[numbers]],
            "sequence": texts(map(proteins.sequence, range(len(proteins)))),
            "edited": _marks(self._analysis, numbers),
            RUN: np.full(len(numbers), self.result_id, object),
            "description": descriptions,
        }
        table = Table("library", tuple(Column(name, values) for name, values in columns.items()))
        return {
            "library.fasta": text_writer(
                lambda file: write_fasta(self._headers(numbers, "", descriptions), proteins, file)
            ),
            "library.tsv": text_writer(partial(write_table, table)),
        }


def _without_label(description: str, label: str) -> str:
    if exported := EXPORTED_HEADER.match(description):
        return description[exported.end() :].lstrip()
    first, _, rest = description.partition(" ")
    return rest if first == label else description


def write_proteins(analysis: Analysis, numbers: np.ndarray, file: TextIO) -> None:
    """Write some members and queries as FASTA, under the same headers as in a full export."""
    _Exporter(analysis, None, Monitor()).write_proteins(numbers, file)


def analysis_files(
    analysis: Analysis, wanted: Collection[Export], monitor: Monitor, families: np.ndarray | None = None
) -> ResultFiles:
    """Return the wanted exports, of all the families or of the chosen ones."""
    exporter = _Exporter(analysis, families, monitor)
    writers: dict[str, Writer] = {}
    for name in wanted:
        make: Callable[[], dict[str, Writer]] = getattr(exporter, name)
        writers |= make()
    has_every_family = "fasta" in wanted and families is None
    return ResultFiles(writers, exporter.result_id, analysis.job.sources, has_every_family, left_out=exporter.left_out)
