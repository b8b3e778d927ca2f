"""The structures' workbench: its parts, and where they go."""

from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt, Slot
from PySide6.QtWidgets import QCheckBox, QFormLayout, QPushButton, QTabWidget, QWidget

from sclassify_gui.data.choices import DECIDER_HELP, DECIDERS
from sclassify_gui.data.consensus import NOBODY
from sclassify_gui.data.structures import Structures
from sclassify_gui.data.table import Table, problem_table
from sclassify_gui.gui.figures import Figure
from sclassify_gui.gui.results_panel import NOTHING, count_of, filter_box
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.structures.browser import Browser
from sclassify_gui.gui.structures.charts import MethodsChart, ScoresChart
from sclassify_gui.gui.structures.viewer import Viewer
from sclassify_gui.gui.structures.work import StructureWork
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.tasks import Request, Runner
from sclassify_gui.gui.widgets import STRETCH, choice_box, column, heading, holding, named, plain_label, row, split
from sclassify_gui.pipeline.project import StructureProject
from sclassify_gui.report import placements
from sclassify_gui.report.explain.hierarchy import Outline, outline_of
from sclassify_gui.report.explain.superposition import Superposition, superpose
from sclassify_gui.report.sentences import PROVISIONAL
from sclassify_gui.runtime.problems import counted

TITLES = {"placements": "Assignments", "placed_families": "New families", "placed_merges": "Merges"}
TITLES |= {"scorecard": "Scorecard", "structure_problems": "Problems"}


class Shown(NamedTuple):
    placing: StructureProject
    outline: Outline | None
    tables: list[Table]

    @classmethod
    def of(cls, placing: StructureProject) -> "Shown":
        placed, inputs = placing.placed, (placing.library and placing.library.structures, placing.queries)
        tables = [NOTHING] * (len(TITLES) - 1)
        if placed:
            makers = (placements.assignments, placements.new_families, placements.merges)
            tables = [
                *(make(placed) for make in makers),
                placements.scorecard(placed.trials) if placed.trials else NOTHING,
            ]
        problems = problem_table([problem for each in inputs if each for problem in each.proteins.problems])
        return cls(placing, outline_of(placing.library, placed) if placing.library else None, [*tables, problems])


class StructuresPage(QWidget):
    def __init__(self, session: Session, work: StructureWork) -> None:
        super().__init__()
        self._session, self._work, self._shown, self._query = session, work, Shown.of(StructureProject()), NOBODY
        self._tabulator, self._superposer = Runner(self), Runner(self)
        across, down = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
        top = split("structures_top", across, {self._charts(): 660, self._picture(): 420})
        bottom = split("structures_bottom", across, {self._tables(): 520, self._inspector(): 580})
        whole = split(
            "structures", across, {self._side(): 250, split("structures_main", down, {top: 320, bottom: 320}): 1100}
        )
        whole.setStretchFactor(1, 1)
        self.setLayout(column(whole))
        for runner in (self._tabulator, self._superposer):
            runner.failed.connect(session.failed)
        session.project_changed.connect(self._changed)
        work.labels_wanted.connect(self._describe)
        self._show(self._shown)

    def _side(self) -> QWidget:
        self._library, self._queries, self._findings, self._browser = (
            plain_label(),
            plain_label(),
            plain_label(),
            Browser(),
        )
        self._labels, self._example = named(QPushButton("Label &table…"), "label_table"), QPushButton("Try the example")
        folder = named(QPushButton("F&older…"), "query_folder", "Open a whole folder of queries.")
        self._used = named(QCheckBox("Only categories with &queries"), "used_only")
        self._used.setChecked(True)
        self._decider, form = choice_box("decider", DECIDER_HELP), QFormLayout()
        form.addRow("&Decider", self._decider)
        self._labels.clicked.connect(self._work.choose_labels)
        named(self._example, "try_structures").clicked.connect(lambda: self._work.example())
        folder.clicked.connect(self._work.choose_query_folder)
        self._used.toggled.connect(lambda on: self._browser.show_outline(self._shown.outline, on))
        self._decider.currentIndexChanged.connect(lambda index: self._work.decide_by(DECIDERS[index]))
        self._browser.chosen.connect(self._narrow)
        library = (
            row(heading("Library"), STRETCH, self._labels),
            self._library,
            self._example,
            self._browser,
            self._used,
        )
        return holding(column(*library, row(heading("Queries"), STRETCH, folder), self._queries, form, self._findings))

    def _charts(self) -> QWidget:
        self._methods, self._scores = MethodsChart(), ScoresChart()
        self._chart_tabs = named(QTabWidget(documentMode=True), "charts")
        self._chart_tabs.addTab(self._methods, "Components against the consensus")
        self._chart_tabs.addTab(self._scores, "Score against score")
        return self._chart_tabs

    def _picture(self) -> QWidget:
        self.viewer, self._caption = Viewer(), plain_label()
        layout = column(heading("Superposition"), self.viewer, self._caption)
        layout.setStretchFactor(self.viewer, 1)
        return holding(layout)

    def _tables(self) -> QWidget:
        self._tabs, self._views = named(QTabWidget(documentMode=True), "structure_tables"), list(map(TableView, TITLES))
        self._tabs.setStyleSheet("QTabBar::tab { padding: 4px 5px }")  # so that all five show on a laptop
        for view in self._views:
            self._tabs.addTab(view, "")
            view.rows.modelReset.connect(self._name_tabs)
        self._views[0].rows_chosen.connect(lambda rows: self._inspect(int(rows[0])) if len(rows) else None)
        self._views[1].rows_chosen.connect(self._narrow_to_families)
        self.filter, everything = filter_box("structure_filter", *self._views), QPushButton("Show all")
        named(everything, "show_all", "Of the assignments, whatever is chosen in the hierarchy.")
        everything.clicked.connect(lambda: self._browser.clearSelection())
        everything.clicked.connect(lambda: self._narrow(None))
        return holding(column(self._tabs, row(self.filter, everything, STRETCH)))

    def _inspector(self) -> QWidget:
        self._verdict, self._votes, self._path = plain_label(), TableView("votes"), TableView("path")
        self._votes.rows_chosen.connect(self._superpose_voter)
        tabs = named(QTabWidget(documentMode=True), "structure_inspector")
        tabs.addTab(self._votes, "Votes")
        tabs.addTab(self._path, "Path through the tree")
        return holding(column(self._verdict, tabs))

    @property
    def view(self) -> TableView:
        return self._views[self._tabs.currentIndex()]

    def figure(self, of_the_query: bool) -> Figure:
        return self.viewer if of_the_query else (self._methods, self._scores)[self._chart_tabs.currentIndex()].plot

    @Slot()
    def _name_tabs(self) -> None:
        for number, (title, view) in enumerate(zip(TITLES.values(), self._views, strict=True)):
            self._tabs.setTabText(number, title + count_of(view) * (view.objectName() != "scorecard"))

    @Slot()
    def _changed(self) -> None:
        self._tabulator.cancel()
        if (placing := self._session.project.structures) is not self._shown.placing:
            self._tabulator.submit(Request(lambda *_: Shown.of(placing), self._show))

    def _show(self, shown: Shown) -> None:
        before, self._shown, placed = self._shown.placing, shown, shown.placing.placed
        for view, table in zip(self._views, shown.tables, strict=True):
            view.show_table(table)
        self._browser.show_outline(shown.outline, self._used.isChecked())
        for chart in (self._methods, self._scores):
            chart.show_trials(placed.trials if placed else None)
        with QSignalBlocker(self._decider):
            self._decider.setCurrentText(shown.placing.decider)
        findings = ""
        if placed:
            findings = placements.findings(placed.trials, placed.decider) if placed.trials else PROVISIONAL
        self._findings.setText(findings)
        self._describe()
        self._name_tabs()
        self._inspect(NOBODY if not placed else self._query if before.job is shown.placing.job else 0)

    @Slot()
    def _describe(self) -> None:
        library, queries = self._shown.placing.library, self._shown.placing.queries
        about = "Open a folder of PDB or mmCIF files, or drop it here with its label table."
        if library:
            families, superfamilies, folds = (f"{len(names):,}" for names in library.hierarchy.categories)
            members = counted(library.member_count, "member")
            about = f"{members}: {folds} folds, {superfamilies} superfamilies, {families} families"
        elif self._work.unlabelled:
            about = "The structures are read. Now choose their label table."
        self._library.setText(about)
        self._queries.setText(counted(len(queries), "chain") if queries else "Open the structures to place.")
        self._labels.setEnabled(self._work.unlabelled is not None)
        self._example.setVisible(not (library or queries or self._work.unlabelled))

    @Slot(object)
    def _narrow(self, queries: list[int] | None) -> None:
        view = self._views[0]
        view.show_marked(None, None if queries is None else np.isin(np.arange(len(view.rows.table)), queries))
        if queries:
            self._inspect(queries[0], reveal=False)

    def _narrow_to_families(self, rows: np.ndarray) -> None:
        if len(rows) and (placed := self._shown.placing.placed):
            chosen = set(self._shown.tables[1]["family"][rows])
            self._narrow([query for query, name in enumerate(placed.annotation.labels) if name in chosen])

    def _inspect(self, query: int, reveal: bool = True) -> None:
        self._query, placed = query, self._shown.placing.placed
        self._verdict.setText(placements.verdict(placed, query) if placed else "Press Classify, then select a query.")
        self._votes.show_table(placements.votes(placed, query) if placed else NOTHING, refit=True)
        self._path.show_table(placements.paths(placed, query) if placed else NOTHING, refit=True)
        self._scores.show_query(placed.consensus.decisions.votes.scores[query] if placed else np.zeros(0))
        if reveal:
            self._browser.reveal(query)
        self._superpose(placed.answers.best_members[query, -1] if placed else NOBODY)

    def _superpose_voter(self, rows: np.ndarray) -> None:
        if len(rows) and (placed := self._shown.placing.placed):
            neighbours = placed.consensus.decisions.votes.neighbours[self._query]
            self._superpose(neighbours[neighbours != NOBODY][rows[0]])

    def _superpose(self, member: int) -> None:
        self._superposer.cancel()
        placed, query = self._shown.placing.placed, self._query
        queries = self._shown.placing.queries
        if (
            placed
            and queries
            and member != NOBODY
            and queries.solved[query]
            and placed.library.structures.solved[member]
        ):
            two = Structures.join([queries.take(np.array([query])), placed.library.structures.take(np.array([member]))])
            self._superposer.submit(Request(lambda monitor, _: superpose(two, monitor), self._show_pair))
        else:
            self._show_pair(None)

    def _show_pair(self, pair: Superposition | None) -> None:
        self.viewer.show_pair(pair)
        self._caption.setText(pair.summary if pair else "This needs two structures." * (self._query != NOBODY))
