"""The tables of results."""

from PySide6.QtCore import Qt, Signal, Slot
from PySide6.QtWidgets import QLineEdit, QPushButton, QStackedWidget, QTabWidget, QToolButton, QWidget

from sclassify_gui.data.table import Table
from sclassify_gui.gui.linked_view import (
    EVERY_QUERY,
    EVERY_STEP,
    NEW_FAMILIES,
    USED_FAMILIES,
    LinkedView,
    OrthogroupView,
)
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.status import provisional_tag
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import STRETCH, column, heading, holding, named, plain_label, row

NOTHING = Table("")
TITLES = ("Assignments", "New families", "By file", "Orthogroups", "Problems")
WELCOME = (
    "Open a library of protein families and a file of queries, then press Classify.\n"
    "You can also drop files here, or paste sequences."
)


def filter_box(name: str, *views: TableView) -> QLineEdit:
    """Return a text box that filters the rows of these tables."""
    box = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
    named(box, name, "Show the rows that hold all of these words.").setFixedWidth(150)
    for view in views:
        box.textChanged.connect(view.rows.set_filter)
    return box


def _selection_only_button(name: str, tip: str, view: LinkedView, on: bool) -> QToolButton:
    button = named(QToolButton(), name, tip)
    button.setText("Selection only")
    button.setCheckable(True)
    button.toggled.connect(view.narrow)
    button.setChecked(on)
    return button


def count_of(view: TableView) -> str:
    """Return a suffix for a title, such as " (3 of 27)", that counts a table's rows. It is empty if there are none."""
    shown = view.rows.rowCount()
    total = len(view.rows.table)
    if not total:
        return ""
    return f" ({total:,})" if shown == total else f" ({shown:,} of {total:,})"


class MergesPanel(QWidget):
    """The table of merge steps, with its own filter."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.view = LinkedView("merges", session, EVERY_STEP)
        self._title = heading("Merge steps")
        selection_only = _selection_only_button(
            "merges_only", "Show only the steps of the selected families.", self.view, on=True
        )
        self.setLayout(
            column(row(self._title, STRETCH, selection_only, filter_box("merges_filter", self.view)), self.view)
        )
        self.view.rows.modelReset.connect(lambda: self._title.setText("Merge steps" + count_of(self.view)))
        session.results_changed.connect(self._refresh)

    @Slot()
    def _refresh(self) -> None:
        self.view.show_table(self._session.results.merges if self._session.results else NOTHING)


class ResultsPanel(QWidget):
    """The tabs of tables for sequences. Until there are results, the first tab says what to do next."""

    example_wanted = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._tabs = named(QTabWidget(documentMode=True), "tables")
        assignments = LinkedView("assignments", session, EVERY_QUERY)
        families = (LinkedView("new_families", session, NEW_FAMILIES), LinkedView("by_file", session, USED_FAMILIES))
        self._views = [assignments, *families, OrthogroupView(session), TableView("problems")]
        self._advice = plain_label()
        self._advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._example = named(QPushButton("Try the example"), "try_example", "Enzymes from Swiss-Prot.")
        self._example.clicked.connect(self.example_wanted)
        self._first_tab = QStackedWidget()
        self._first_tab.addWidget(holding(column(STRETCH, self._advice, row(STRETCH, self._example, STRETCH), STRETCH)))
        self._first_tab.addWidget(assignments)
        for page, view in zip((self._first_tab, *self._views[1:]), self._views, strict=True):
            self._tabs.addTab(page, "")
            view.rows.modelReset.connect(self._name_tabs)
        self.filter = filter_box("filter", *self._views)
        self.filter.setMaximumWidth(320)
        selection_only = _selection_only_button(
            "selection_only", "Show only the selected queries in Assignments.", assignments, on=False
        )
        self._provisional = provisional_tag("provisional")
        layout = column(self._tabs, row(self.filter, selection_only, STRETCH, self._provisional))
        layout.setSpacing(2)
        self.setLayout(layout)
        for signal in (session.results_changed, session.inputs_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()
        self._name_tabs()

    @property
    def view(self) -> TableView:
        """The table in front."""
        return self._views[self._tabs.currentIndex()]

    def _next_step(self) -> str:
        inputs = self._session.inputs
        if self._session.runner.busy or self._session.project.is_current:
            return "Working\N{HORIZONTAL ELLIPSIS}"
        if not len(inputs.queries):
            return WELCOME if inputs.library.is_empty else "Now open the queries: the proteins to classify."
        if inputs.library.is_empty:
            return "Open a library, or press Classify to build families with none."
        return "Open more queries if you like, then press Classify."

    @Slot()
    def _refresh(self) -> None:
        results = self._session.results
        inputs = self._session.inputs
        shown = [NOTHING, NOTHING, NOTHING, NOTHING, inputs.problems]
        if results:
            shown = [
                results.assignments,
                results.new_families,
                results.families_by_file,
                results.orthogroups,
                results.problems,
            ]
        was_provisional = not self._provisional.isHidden()
        for view, table in zip(self._views, shown, strict=True):
            view.show_table(table, refit=was_provisional)
        self._tabs.setTabVisible(TITLES.index("Orthogroups"), bool(results and len(results.orthogroups)))
        self._first_tab.setCurrentIndex(bool(results))
        self._provisional.setVisible(bool(results and results.analysis.is_provisional))
        self._advice.setText(self._next_step())
        self._example.setVisible(not inputs.items and not self._session.runner.busy)

    @Slot()
    def _name_tabs(self) -> None:
        for number, (title, view) in enumerate(zip(TITLES, self._views, strict=True)):
            self._tabs.setTabText(number, title + count_of(view))
