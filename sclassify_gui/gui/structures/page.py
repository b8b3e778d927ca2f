"""The workbench for structures: the hierarchy, the charts, the tables and the inspected query."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Slot
from PySide6.QtWidgets import QCheckBox, QFormLayout, QPushButton, QTabWidget, QWidget

from sclassify_gui.data.choices import DECIDER_HELP, DECIDERS
from sclassify_gui.data.consensus import NOBODY
from sclassify_gui.data.structures import Structures
from sclassify_gui.data.table import Table, problem_table
from sclassify_gui.gui.figures import Figure
from sclassify_gui.gui.results_panel import NOTHING, count_of, filter_box
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.status import provisional_note, provisional_tag
from sclassify_gui.gui.structures.browser import Browser
from sclassify_gui.gui.structures.charts import MethodsChart, ScoresChart
from sclassify_gui.gui.structures.viewer import Viewer
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.tasks import Request, Runner
from sclassify_gui.gui.widgets import (
    ACROSS,
    DOWN,
    STRETCH,
    choice_box,
    column,
    heading,
    holding,
    named,
    plain_label,
    row,
    split,
)
from sclassify_gui.pipeline.project import StructureProject
from sclassify_gui.report import placements
from sclassify_gui.report.explain.hierarchy import Outline, outline_of
from sclassify_gui.report.explain.superposition import Superposition, superpose
from sclassify_gui.runtime.problems import counted

# The tabs of the tables, by their object names.
TITLES = {
    "placements": "Assignments",
    "placed_families": "New families",
    "placed_merges": "Merges",
    "scorecard": "Scorecard",
    "structure_problems": "Problems",
}
ASSIGNMENTS_TAB = 0
NEW_FAMILIES_TAB = 1


class LibraryContents(NamedTuple):
    """What the page shows of a project's structures. The tables are in the order of TITLES."""

    structures: StructureProject
    outline: Outline | None
    tables: list[Table]

    @classmethod
    def of(cls, structures: StructureProject) -> "LibraryContents":
        """Return the outline and the tables. This can be slow, so it is for a worker."""
        placed = structures.placed
        library = structures.library
        tables = [NOTHING] * (len(TITLES) - 1)
        if placed:
            tables = [
                placements.assignments(placed),
                placements.new_families(placed),
                placements.merges(placed),
                placements.scorecard(placed.trials) if placed.trials else NOTHING,
            ]
        inputs = (library and library.structures, structures.queries)
        problems = problem_table([problem for each in inputs if each for problem in each.proteins.problems])
        return cls(structures, outline_of(library, placed) if library else None, [*tables, problems])


class StructuresPage(QWidget):
    """The workbench for structures. It follows the session's project, and inspects one query at a time."""

    def __init__(self, session: Session, work: StructureWork) -> None:
        super().__init__()
        self._session = session
        self._work = work
        self._contents = LibraryContents.of(StructureProject())
        self._query = NOBODY
        self._tabulator = Runner(self)
        self._superposer = Runner(self)
        top = split("structures_top", ACROSS, {self._build_charts(): 660, self._build_viewer(): 420})
        bottom = split("structures_bottom", ACROSS, {self._build_tables(): 520, self._build_inspector(): 580})
        side = self._build_side()
        main = split("structures_main", DOWN, {top: 320, bottom: 320})
        whole = split("structures", ACROSS, {side: 250, main: 1100})
        whole.setStretchFactor(1, 1)
        self.setLayout(column(whole))
        for runner in (self._tabulator, self._superposer):
            runner.failed.connect(session.failed)
        session.project_changed.connect(self._changed)
        session.runner.busy_changed.connect(self._describe_results)
        work.labels_wanted.connect(self._describe_inputs)
        self._show(self._contents)

    def _build_side(self) -> QWidget:
        self._library = plain_label()
        self._queries = plain_label()
        self._findings = plain_label()
        self._browser = Browser()
        self._labels = named(QPushButton("Label &table…"), "label_table")
        self._example = QPushButton("Try the example")
        folder = named(QPushButton("F&older…"), "query_folder", "Open a whole folder of queries.")
        self._used_only = named(QCheckBox("Only categories with &queries"), "used_only")
        self._used_only.setChecked(True)
        self._decider = choice_box("decider", DECIDER_HELP)
        form = QFormLayout()
        form.addRow("&Decider", self._decider)
        self._labels.clicked.connect(self._work.choose_labels)
        named(self._example, "try_structures").clicked.connect(lambda: self._work.example())
        folder.clicked.connect(self._work.choose_query_folder)
        self._used_only.toggled.connect(lambda on: self._browser.show_outline(self._contents.outline, on))
        self._decider.currentIndexChanged.connect(lambda index: self._work.decide_by(DECIDERS[index]))
        self._browser.chosen.connect(self._narrow)
        library_heading = row(heading("Library"), STRETCH, self._labels)
        library_parts = (library_heading, self._library, self._example, self._browser, self._used_only)
        query_parts = (row(heading("Queries"), STRETCH, folder), self._queries)
        return holding(column(*library_parts, *query_parts, form, self._findings))

    def _build_charts(self) -> QWidget:
        self._methods = MethodsChart()
        self._scores = ScoresChart()
        self._chart_tabs = named(QTabWidget(documentMode=True), "charts")
        self._chart_tabs.addTab(self._methods, "Components against the consensus")
        self._chart_tabs.addTab(self._scores, "Score against score")
        return self._chart_tabs

    def _build_viewer(self) -> QWidget:
        self.viewer = Viewer()
        self._caption = plain_label()
        layout = column(heading("Superposition"), self.viewer, self._caption)
        layout.setStretchFactor(self.viewer, 1)
        return holding(layout)

    def _build_tables(self) -> QWidget:
        self._tabs = named(QTabWidget(documentMode=True), "structure_tables")
        self._views = list(map(TableView, TITLES))
        self._tabs.setStyleSheet("QTabBar::tab { padding: 4px 5px }")  # so that all five show on a laptop
        for view in self._views:
            self._tabs.addTab(view, "")
            view.rows.modelReset.connect(self._name_tabs)
        self._views[ASSIGNMENTS_TAB].rows_chosen.connect(
            lambda rows: self._inspect(int(rows[0])) if len(rows) else None
        )
        self._views[NEW_FAMILIES_TAB].rows_chosen.connect(self._narrow_to_families)
        self.filter = filter_box("structure_filter", *self._views)
        show_all = QPushButton("Show all")
        named(show_all, "show_all", "Of the assignments, whatever is chosen in the hierarchy.")
        show_all.clicked.connect(lambda: self._browser.clearSelection())
        show_all.clicked.connect(lambda: self._narrow(None))
        self._provisional = provisional_tag("structures_provisional")
        return holding(column(self._tabs, row(self.filter, show_all, STRETCH, self._provisional)))

    def _build_inspector(self) -> QWidget:
        self._placement_text = plain_label()
        self._votes = TableView("votes")
        self._path = TableView("path")
        self._votes.rows_chosen.connect(self._superpose_neighbour)
        tabs = named(QTabWidget(documentMode=True), "structure_inspector")
        tabs.addTab(self._votes, "Votes")
        tabs.addTab(self._path, "Path through the tree")
        return holding(column(self._placement_text, tabs))

    @property
    def view(self) -> TableView:
        """The table in front."""
        return self._views[self._tabs.currentIndex()]

    def figure(self, inspected: bool) -> Figure:
        """Return the inspected query's superposition, or else the chart in front."""
        return self.viewer if inspected else (self._methods, self._scores)[self._chart_tabs.currentIndex()].plot

    @Slot()
    def _name_tabs(self) -> None:
        for number, (title, view) in enumerate(zip(TITLES.values(), self._views, strict=True)):
            count = "" if view.objectName() == "scorecard" else count_of(view)
            self._tabs.setTabText(number, title + count)

    @Slot()
    def _changed(self) -> None:
        self._tabulator.cancel()
        if (structures := self._session.project.structures) is not self._contents.structures:
            self._tabulator.submit(Request(lambda *_: LibraryContents.of(structures), self._show))

    def _show(self, contents: LibraryContents) -> None:
        before = self._contents.structures
        self._contents = contents
        placed = contents.structures.placed
        was_provisional = bool(before.placed and before.placed.is_provisional)
        for view, table in zip(self._views, contents.tables, strict=True):
            view.show_table(table, refit=was_provisional)
        self._browser.show_outline(contents.outline, self._used_only.isChecked())
        for chart in (self._methods, self._scores):
            chart.show_evaluation(placed.trials if placed else None)
        with QSignalBlocker(self._decider):
            self._decider.setCurrentText(contents.structures.decider)
        self._describe_results()
        self._describe_inputs()
        self._name_tabs()
        if not placed:
            self._inspect(NOBODY)
        elif before.job and before.queries is contents.structures.queries:
            self._inspect(self._query)  # final results, or another decider's, are about the same queries
        else:
            self._inspect(0)

    @Slot()
    def _describe_results(self) -> None:
        structures = self._contents.structures
        placed = structures.placed
        findings = ""
        if placed and placed.trials:
            findings = placements.findings(placed.trials, placed.decider)
        elif placed:
            is_superseded = structures.job is not self._session.project.structures.job
            findings = provisional_note(self._work.running or is_superseded)
        self._findings.setText(findings)
        self._provisional.setVisible(bool(placed and placed.is_provisional))

    @Slot()
    def _describe_inputs(self) -> None:
        library = self._contents.structures.library
        queries = self._contents.structures.queries
        about = "Open a folder of PDB or mmCIF files, or drop it here with its label table."
        if library:
            families, superfamilies, folds = (f"{len(names):,}" for names in library.hierarchy.categories)
            members = counted(library.member_count, "member")
            about = f"{members}: {folds} folds, {superfamilies} superfamilies, {families} families"
        elif self._work.library_files:
            about = "The structures are read. Now choose their label table."
        self._library.setText(about)
        self._queries.setText(counted(len(queries), "chain") if queries else "Open the structures to place.")
        self._labels.setEnabled(self._work.library_files is not None)
        self._example.setVisible(not (library or queries or self._work.library_files))

    @Slot(object)
    def _narrow(self, queries: list[int] | None) -> None:
        """Show only these queries under Assignments, and inspect the first. None shows them all."""
        view = self._views[ASSIGNMENTS_TAB]
        view.show_marked(None, None if queries is None else np.isin(np.arange(len(view.rows.table)), queries))
        if queries:
            self._inspect(queries[0], reveal=False)

    def _narrow_to_families(self, rows: np.ndarray) -> None:
        if len(rows) and (placed := self._contents.structures.placed):
            chosen = set(self._contents.tables[NEW_FAMILIES_TAB]["family"][rows])
            self._narrow([query for query, name in enumerate(placed.annotation.labels) if name in chosen])

    def _inspect(self, query: int, reveal: bool = True) -> None:
        self._query = query
        placed = self._contents.structures.placed
        self._placement_text.setText(
            placements.verdict(placed, query) if placed else "Press Classify, then select a query."
        )
        self._votes.show_table(placements.votes(placed, query) if placed else NOTHING, refit=True)
        self._path.show_table(placements.paths(placed, query) if placed else NOTHING, refit=True)
        self._scores.show_query(placed.consensus.decisions.votes.scores[query] if placed else np.zeros(0))
        if reveal:
            self._browser.reveal(query)
        self._superpose(placed.answers.best_members[query, -1] if placed else NOBODY)

    def _superpose_neighbour(self, rows: np.ndarray) -> None:
        if len(rows) and (placed := self._contents.structures.placed):
            neighbours = placed.consensus.decisions.votes.neighbours[self._query]
            self._superpose(neighbours[neighbours != NOBODY][rows[0]])

    def _superpose(self, member: int) -> None:
        """Show the inspected query on a library member, if both have coordinates."""
        self._superposer.cancel()
        placed = self._contents.structures.placed
        queries = self._contents.structures.queries
        query = self._query
        if placed and queries and member != NOBODY:
            members = placed.library.structures
            if queries.solved[query] and members.solved[member]:
                pair = Structures.join([queries.take(np.array([query])), members.take(np.array([member]))])
                self._superposer.submit(Request(lambda monitor, _: superpose(pair, monitor), self._show_pair))
                return
        self._show_pair(None)

    def _show_pair(self, pair: Superposition | None) -> None:
        self.viewer.show_pair(pair)
        why_not = "" if self._query == NOBODY else "This needs two structures."
        self._caption.setText(pair.summary if pair else why_not)
