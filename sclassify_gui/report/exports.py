"""Everything that can be exported, for the window and `sclassify export` alike."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from typing import TextIO

import numpy as np

from sclassify_gui.data.annotation import Status
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.choices import EXPORTS, Export
from sclassify_gui.data.library import indices_by_family
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table
from sclassify_gui.io.entries import RUN
from sclassify_gui.io.labels.family_names import one_line_names, one_word_names
from sclassify_gui.io.labels.headers import EXPORTED_HEADER
from sclassify_gui.io.names import distinct, file_names, one_line
from sclassify_gui.io.output.files import Writer, text_writer
from sclassify_gui.io.sequences.fasta import fasta_id, write_fasta
from sclassify_gui.io.sequences.stockholm import write_stockholm
from sclassify_gui.io.tsv import write_table
from sclassify_gui.io.workbook import write_workbook
from sclassify_gui.report import files, placements
from sclassify_gui.report.explain.alignment import MultipleAlignment, align_family, profile_text
from sclassify_gui.report.explain.proteins import has_sequence, take_proteins
from sclassify_gui.report.explain.tree import merge_tree
from sclassify_gui.report.explain.tuning import Annotator
from sclassify_gui.report.graphs import newick, tree_label, write_graphml
from sclassify_gui.report.page import page
from sclassify_gui.report.result_files import FAMILY_FOLDER, ResultFiles, result_id, table_writers
from sclassify_gui.report.sentences import PROVISIONAL
from sclassify_gui.report.tables import marked_provisional
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError


def _edits(result: Result, numbers: np.ndarray) -> np.ndarray:
    """Return the kind of edit that last touched each of these members. One of the library has none."""
    first = result.first_query
    return np.where(numbers < first, "", result.members.edited[np.maximum(numbers - first, 0)])


class _Exporter:
    """Makes a result's exports. Each of EXPORTS has a method of that name, which returns its writers by file name.

    `numbers` are library members, queries and their pieces, numbered together as in a Result.
    """

    def __init__(
        self, result: Result, monitor: Monitor, annotate: Annotator | None, families: np.ndarray | None
    ) -> None:
        self._result = result
        self._annotation = result.annotation
        self._monitor = monitor
        self._annotate = annotate
        self._chosen_families = families
        self._first_query = result.first_query
        self._of_structures = result.rule == "consensus"
        self._record = placements.placement_record(result) if self._of_structures else files.analysis_record(result)
        self.left_out: list[str] = []
        self.result_id = result_id(self._record, result.annotation.labels)
        self._family_of = result.family_of_members

    @cached_property
    def _by_family(self) -> list[np.ndarray]:
        """The numbers of each family's members."""
        return indices_by_family(self._family_of, len(self._annotation.families))

    def _members(self, family: int) -> np.ndarray:
        """Return the numbers of the family's members, as far as their sequences are at hand."""
        members = self._by_family[family]
        return members[has_sequence(self._result, members)] if self._result.library.is_excerpt else members

    @cached_property
    def _segments(self) -> list[np.ndarray]:
        """Each family's segments. Here a query that was cut is whole, and in its strongest family."""
        return indices_by_family(self._annotation.segment_families, len(self._annotation.families))

    def _each_family(self, stage: str, from_family: int) -> Iterator[int]:
        """Yield the chosen families, or else those from `from_family` on that have queries, and report progress."""
        with_queries = from_family + np.flatnonzero(self._annotation.sizes[from_family:])
        families = with_queries if self._chosen_families is None else self._chosen_families
        for done, family in enumerate(families.tolist()):
            self._monitor.report(stage, done / len(families))
            yield family

    @cached_property
    def _alignments(self) -> dict[int, MultipleAlignment]:
        """The multiple alignment of each chosen or new family. One that cannot be aligned is noted in `left_out`."""
        found = {}
        for family in self._each_family("Aligning families", self._annotation.known_families):
            try:
                found[family] = align_family(take_proteins(self._result, self._members(family)), self._monitor)
            except InputError as error:
                self.left_out.append(f"{self._annotation.families[family]} has no alignment or profile: {error}")
        return found

    @cached_property
    def _one_word_names(self) -> np.ndarray:
        """Each family's name as one word. The last entry, for no family, is empty."""
        return texts([*one_word_names(self._annotation.families), ""])

    @cached_property
    def _names(self) -> np.ndarray:
        """The library's names, then those of the queries and their pieces. A query keeps an id that both have."""
        names = distinct(
            [*self._result.queries.names_of(self._result.members.segments), *self._result.library.proteins.names],
            lambda name: one_line(name).strip() or "_",
        )
        return np.roll(texts(names), self._result.library.member_count)

    @cached_property
    def _ids(self) -> np.ndarray:
        """The same names, each as one word."""
        return texts(distinct(self._names, fasta_id))

    def _headers(self, numbers: np.ndarray, families: np.ndarray, key: str, descriptions: np.ndarray) -> Iterator[str]:
        """Yield each protein's FASTA header, with `key` before its family.

        `run=` also shows our readers where the family ends and the description starts.
        """
        words = self._one_word_names[families]
        columns = (self._ids[numbers], words, _edits(self._result, numbers), descriptions)
        provisional = "provisional=yes" if self._result.is_provisional else ""
        for id_, word, edit, description in zip(*columns, strict=True):
            family = f"{key}{word} run={self.result_id}" if word else ""
            edited = f"edited={edit}" if edit else ""
            yield f"{id_} {family} {edited} {provisional} {description}"

    @cached_property
    def _shown_families(self) -> np.ndarray:
        return np.append(self._result.library.family_of, self._annotation.segment_families)

    def write_proteins(self, numbers: np.ndarray, file: TextIO) -> None:
        """Write FASTA, with each protein's family and edit in its header."""
        proteins = take_proteins(self._result, numbers)
        families = self._shown_families[numbers]
        write_fasta(self._headers(numbers, families, "family=", proteins.descriptions), proteins, file)

    @cached_property
    def _tables(self) -> list[Table]:
        make_tables = placements.placement_tables if self._of_structures else files.analysis_tables
        tables = make_tables(self._result)
        return list(map(marked_provisional, tables)) if self._result.is_provisional else tables

    def tables(self) -> dict[str, Writer]:
        """Return a TSV file for each table, and run.json."""
        return table_writers(self._tables, self._record)

    def workbook(self) -> dict[str, Writer]:
        """Return one workbook with all the tables."""
        return {"results.xlsx": partial(write_workbook, self._tables, self._monitor)}

    def report(self) -> dict[str, Writer]:
        """Return the HTML report."""
        annotate = self._annotate
        assert annotate is not None
        return {"report.html": text_writer(lambda file: file.write(page(self._result, annotate, self._monitor)))}

    def fasta(self) -> dict[str, Writer]:
        """Return a file of queries for each family, and one of the unassigned. Structures get only new families."""
        from_family = self._annotation.known_families if self._of_structures else 0
        families = list(self._each_family("Listing families", from_family))
        groups = {
            f"{FAMILY_FOLDER}/{name}.fasta": self._first_query + self._segments[family]
            for name, family in zip(file_names(self._annotation.families[families]), families, strict=True)
        }
        if self._chosen_families is None and not self._of_structures:
            unassigned = np.flatnonzero(self._annotation.status == Status.unassigned)
            groups["unassigned.fasta"] = self._first_query + unassigned
        return {name: text_writer(partial(self.write_proteins, numbers)) for name, numbers in groups.items()}

    def alignments(self) -> dict[str, Writer]:
        """Return one Stockholm file with the families' multiple alignments."""

        def write(file: TextIO) -> None:
            for family, alignment in self._alignments.items():
                members = self._members(family)
                word = self._one_word_names[family]
                name = self._annotation.families[family]
                edits = _edits(self._result, members)
                write_stockholm(word, name, self.result_id, self._ids[members], alignment.rows, edits, file)

        return {"alignments.sto": text_writer(write)}

    def profiles(self) -> dict[str, Writer]:
        """Return one HMMER file with the families' profile HMMs."""

        def write(file: TextIO) -> None:
            for done, (family, alignment) in enumerate(self._alignments.items()):
                self._monitor.report("Building profiles", done / len(self._alignments))
                is_edited = _edits(self._result, self._members(family)).any()
                description = "edited by hand" if is_edited else ""
                file.write(profile_text(alignment, self._one_word_names[family], description))

        return {"profiles.hmm": text_writer(write)}

    def trees(self) -> dict[str, Writer]:
        """Return one Newick file with a line for each family's merge tree."""

        def write(file: TextIO) -> None:
            names = texts(distinct(self._names[self._first_query :], tree_label))
            for family in self._each_family("Drawing trees", self._annotation.known_families):
                tree = merge_tree(self._result, family, self._segments[family])
                file.write(newick(tree, self._annotation.families[family], names, self._result.members.edited) + "\n")

        return {"trees.nwk": text_writer(write)}

    def network(self) -> dict[str, Writer]:
        """Return the network of hits as GraphML, for the chosen families or else for every query that was used."""
        if self._chosen_families is None:
            wanted = self._annotation.status != Status.skipped
        else:
            wanted = np.zeros(len(self._annotation.status), bool)
            is_chosen = np.isin(self._annotation.segment_families, self._chosen_families)
            wanted[self._annotation.segment_queries[is_chosen]] = True
        return {"network.graphml": text_writer(partial(write_graphml, self._result, np.flatnonzero(wanted)))}

    def library(self) -> dict[str, Writer]:
        """Return the library with every assigned query, as FASTA and as a table, which keeps names that have spaces.

        A query that was cut comes as its regions and parts, or else its relatives would match it as one domain.
        """
        if self._result.library.is_excerpt:
            self.left_out.append("The library was not exported, because the project holds only an excerpt of it.")
            return {}
        numbers = np.concatenate([np.zeros(0, np.int64), *self._by_family])
        # A part that was added to the library comes back as a region of its query.
        pieces = numbers[numbers >= self._first_query + len(self._result.queries)]
        added = set(self._result.library.proteins.ids) if len(pieces) else set()
        numbers = numbers[~np.isin(numbers, [piece for piece in pieces.tolist() if self._names[piece] in added])]
        families = self._family_of[numbers]
        proteins = take_proteins(self._result, numbers)
        # A header's family word is no part of the description, and would be repeated at each export.
        labels_then_blank = np.append(self._result.library.labels, "")  # every query gets the blank
        old_labels = labels_then_blank[np.minimum(numbers, self._first_query)]
        descriptions = texts(map(_without_label, proteins.descriptions, old_labels))
        columns = {
            "id": self._names[numbers],
            "family": texts(one_line_names(self._annotation.families))[families],
            "sequence": texts(map(proteins.sequence, range(len(proteins)))),
            "edited": _edits(self._result, numbers),
            RUN: np.full(len(numbers), self.result_id, object),
            "description": descriptions,
        }
        table = Table("library", tuple(Column(name, values) for name, values in columns.items()))
        if self._result.is_provisional:
            table = marked_provisional(table)
        return {
            "library.fasta": text_writer(
                lambda file: write_fasta(self._headers(numbers, families, "", descriptions), proteins, file)
            ),
            "library.tsv": text_writer(partial(write_table, table)),
        }


def _without_label(description: str, label: str) -> str:
    """Return the description without the fields of an earlier export, or without the label if that comes first."""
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
    if result.is_provisional:
        exporter.left_out.append(PROVISIONAL)
    exporter.left_out += result.notices
    writers: dict[str, Writer] = {}
    wanted = wanted or possible
    for name in wanted:
        if name in possible:
            make: Callable[[], dict[str, Writer]] = getattr(exporter, name)
            writers |= make()
        else:
            exporter.left_out.append(f"Structures have no export of {name}.")
    has_every_family = "fasta" in wanted and families is None
    return ResultFiles(writers, exporter.result_id, result.sources, has_every_family, left_out=exporter.left_out)
