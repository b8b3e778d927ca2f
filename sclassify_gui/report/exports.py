"""Everything that can be exported, for the window and `sclassify export` alike."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from typing import TextIO

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.arrays import offsets, texts
from sclassify_gui.data.choices import EXPORTS, Export
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table
from sclassify_gui.io.entries import RUN
from sclassify_gui.io.labels.family_names import family_words, readable_name
from sclassify_gui.io.labels.headers import EXPORTED_HEADER
from sclassify_gui.io.names import distinct, file_names, one_line
from sclassify_gui.io.output.files import Writer, text_writer
from sclassify_gui.io.sequences.fasta import fasta_id, write_fasta
from sclassify_gui.io.sequences.stockholm import write_stockholm
from sclassify_gui.io.tsv import write_table
from sclassify_gui.io.workbook import write_workbook
from sclassify_gui.report import files, placements
from sclassify_gui.report.explain.alignment import MultipleAlignment, align_family, profile_text
from sclassify_gui.report.explain.proteins import gathered, has_sequence
from sclassify_gui.report.explain.tree import merge_tree
from sclassify_gui.report.explain.tuning import Annotator
from sclassify_gui.report.graphs import newick, tree_label, write_graphml
from sclassify_gui.report.page import page
from sclassify_gui.report.result_files import FAMILY_FOLDER, ResultFiles, result_id, table_writers
from sclassify_gui.report.sentences import PROVISIONAL
from sclassify_gui.report.tables import marked_provisional
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError


def _marks(result: Result, numbers: np.ndarray) -> np.ndarray:
    first = result.first_query
    return np.where(numbers < first, "", result.annotation.edited[np.maximum(numbers - first, 0)])


class _Exporter:
    """Each method named after an export gives its files."""

    def __init__(
        self, result: Result, monitor: Monitor, annotate: Annotator | None, families: np.ndarray | None
    ) -> None:
        self._result = result
        self._annotation = result.annotation
        self._monitor = monitor
        self._annotate = annotate
        self._chosen = families
        self._first = result.first_query
        self._of_structures = result.rule == "consensus"
        self._record = placements.placement_record(result) if self._of_structures else files.analysis_record(result)
        self.left_out: list[str] = []
        self.result_id = result_id(self._record, result.annotation.labels)
        self._family_of = family_of = result.family_of_everyone
        self._by_family = np.argsort(family_of, kind="stable")[np.count_nonzero(family_of == NO_FAMILY) :]
        self._starts = offsets(np.bincount(family_of[self._by_family], minlength=len(self._annotation.families)))

    def _members(self, family: int) -> np.ndarray:
        members = self._by_family[self._starts[family] : self._starts[family + 1]]
        return members[has_sequence(self._result, members)] if self._result.library.is_excerpt else members

    def _queries(self, family: int) -> np.ndarray:
        return self._members(family)[self._members(family) >= self._first]

    def _each(self, stage: str, from_family: int) -> Iterator[int]:
        """The chosen families, or else those from `from_family` on that have queries."""
        with_queries = from_family + np.flatnonzero(self._annotation.sizes[from_family:])
        families = with_queries if self._chosen is None else self._chosen
        for done, family in enumerate(families.tolist()):
            self._monitor.report(stage, done / len(families))
            yield family

    @cached_property
    def _alignments(self) -> dict[int, MultipleAlignment]:
        found = {}
        for family in self._each("Aligning families", self._annotation.known_families):
            try:
                found[family] = align_family(gathered(self._result, self._members(family)), self._monitor)
            except InputError as error:
                self.left_out.append(f"{self._annotation.families[family]} has no alignment or profile: {error}")
        return found

    @cached_property
    def _words(self) -> np.ndarray:
        """Each family's name as one word. The last entry, for no family, is empty."""
        return texts([*family_words(self._annotation.families), ""])

    @cached_property
    def _names(self) -> np.ndarray:
        """The members' names, then the queries'. Where both have one id, the query keeps it."""
        names = distinct(
            [*self._result.queries.names, *self._result.library.proteins.names],
            lambda name: one_line(name).strip() or "_",
        )
        return np.roll(texts(names), self._first)

    @cached_property
    def _ids(self) -> np.ndarray:
        """The same names, each as one word."""
        return texts(distinct(self._names, fasta_id))

    def _headers(self, numbers: np.ndarray, key: str, descriptions: np.ndarray) -> Iterator[str]:
        """`run=` also shows our readers where the family ends and the description starts."""
        words = self._words[self._family_of[numbers]]
        columns = self._ids[numbers], words, _marks(self._result, numbers), descriptions
        provisional = "provisional=yes" * self._result.is_provisional
        for id_, word, mark, description in zip(*columns, strict=True):
            family = word and f"{key}{word} run={self.result_id}"
            yield f"{id_} {family} {mark and f'edited={mark}'} {provisional} {description}"

    def write_proteins(self, numbers: np.ndarray, file: TextIO) -> None:
        """Write FASTA, with each protein's family and edit in its header."""
        proteins = gathered(self._result, numbers)
        write_fasta(self._headers(numbers, "family=", proteins.descriptions), proteins, file)

    @cached_property
    def _tables(self) -> list[Table]:
        tables = (placements.placement_tables if self._of_structures else files.analysis_tables)(self._result)
        return list(map(marked_provisional, tables)) if self._result.is_provisional else tables

    def tables(self) -> dict[str, Writer]:
        return table_writers(self._tables, self._record)

    def workbook(self) -> dict[str, Writer]:
        return {"results.xlsx": partial(write_workbook, self._tables, self._monitor)}

    def report(self) -> dict[str, Writer]:
        annotate = self._annotate
        assert annotate is not None
        return {"report.html": text_writer(lambda file: file.write(page(self._result, annotate, self._monitor)))}

    def fasta(self) -> dict[str, Writer]:
        """Structures have files only for their new families."""
        families = list(self._each("Listing families", self._annotation.known_families if self._of_structures else 0))
        groups = {
            f"{FAMILY_FOLDER}/{name}.fasta": self._queries(family)
            for name, family in zip(file_names(self._annotation.families[families]), families, strict=True)
        }
        if self._chosen is None and not self._of_structures:
            groups["unassigned.fasta"] = self._first + np.flatnonzero(self._annotation.status == Status.unassigned)
        return {name: text_writer(partial(self.write_proteins, numbers)) for name, numbers in groups.items()}

    def alignments(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for family, alignment in self._alignments.items():
                marks = _marks(self._result, self._members(family))
                ids = self._ids[self._members(family)]
                write_stockholm(
                    self._words[family],
                    self._annotation.families[family],
                    self.result_id,
                    ids,
                    alignment.rows,
                    marks,
                    file,
                )

        return {"alignments.sto": text_writer(write)}

    def profiles(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            for done, (family, alignment) in enumerate(self._alignments.items()):
                self._monitor.report("Building profiles", done / len(self._alignments))
                edited = _marks(self._result, self._members(family)).any()
                file.write(profile_text(alignment, self._words[family], "edited by hand" * bool(edited)))

        return {"profiles.hmm": text_writer(write)}

    def trees(self) -> dict[str, Writer]:
        def write(file: TextIO) -> None:
            names = texts(distinct(self._names[self._first :], tree_label))
            for family in self._each("Drawing trees", self._annotation.known_families):
                tree = merge_tree(self._result, family, self._queries(family) - self._first)
                file.write(newick(tree, self._annotation.families[family], names, self._annotation.edited) + "\n")

        return {"trees.nwk": text_writer(write)}

    def network(self) -> dict[str, Writer]:
        annotation = self._annotation
        wanted = (
            annotation.status != Status.skipped if self._chosen is None else np.isin(annotation.family_of, self._chosen)
        )
        return {"network.graphml": text_writer(partial(write_graphml, self._result, np.flatnonzero(wanted)))}

    def library(self) -> dict[str, Writer]:
        """The library and every assigned query. The table keeps names that have spaces."""
        if self._result.library.is_excerpt:
            self.left_out.append("The library was not exported, because the project holds only an excerpt of it.")
            return {}
        numbers = self._by_family
        proteins = gathered(self._result, numbers)
        # A header's family word is no part of the description, and would be repeated at each export.
        old_labels = np.append(self._result.library.labels, "")[np.minimum(numbers, self._first)]
        descriptions = texts(map(_without_label, proteins.descriptions, old_labels))
        columns = {
            "id": self._names[numbers],
            "family": texts(map(readable_name, self._annotation.families))[self._family_of[numbers]],
            "sequence": texts(map(proteins.sequence, range(len(proteins)))),
            "edited": _marks(self._result, numbers),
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


def write_proteins(result: Result, numbers: np.ndarray, file: TextIO) -> None:
    """Write some members and queries as FASTA, under the same headers as in a full export."""
    _Exporter(result, Monitor(), None, None).write_proteins(numbers, file)


def result_files(
    result: Result,
    annotate: Annotator,
    wanted: Collection[Export],
    monitor: Monitor,
    families: np.ndarray | None = None,
) -> ResultFiles:
    """Return the wanted exports, or else all that there are, of all the families or of the chosen ones.

    The report's figure of the counts at each cutoff comes from `annotate`.
    """
    possible = placements.EXPORTED if result.rule == "consensus" else list(EXPORTS)
    exporter = _Exporter(result, monitor, annotate, families)
    exporter.left_out += [PROVISIONAL] * result.is_provisional
    exporter.left_out += result.notices
    writers: dict[str, Writer] = {}
    for name in (wanted := wanted or possible):
        if name in possible:
            make: Callable[[], dict[str, Writer]] = getattr(exporter, name)
            writers |= make()
        else:
            exporter.left_out.append(f"Structures have no export of {name}.")
    has_every_family = "fasta" in wanted and families is None
    return ResultFiles(writers, exporter.result_id, result.sources, has_every_family, left_out=exporter.left_out)
