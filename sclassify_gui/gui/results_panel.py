"""The tables of results."""

from PySide6.QtCore import Qt, Slot
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QPushButton, QStackedWidget, QTabWidget, QWidget

from sclassify_gui.gui.session import Session
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.widgets import STRETCH, column, heading, holding, named, plain_label, row
from sclassify_gui.model.table import Table

ALSO = "You can also drop files here, or paste sequences."
NOTHING = Table("")


def _filter_box(name: str, *views: TableView) -> QLineEdit:
    box = QLineEdit(placeholderText="Filter", clearButtonEnabled=True)
    named(box, name, "Show the rows that hold all of these words.")
    box.setFixedWidth(200)
    for view in views:
        box.textChanged.connect(view.rows.set_filter)
    return box


class MergesPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self.view = session, TableView("merges")
        self.setLayout(column(row(heading("Merge steps"), STRETCH, _filter_box("merges_filter", self.view)), self.view))
        session.results_changed.connect(self._refresh)

    @Slot()
    def _refresh(self) -> None:
        self.view.show_table(self._session.results.merges if self._session.results else NOTHING)


class ResultsPanel(QTabWidget):
    """Until there are results, the first tab says what to do next."""

    def __init__(self, session: Session, example: QAction) -> None:
        super().__init__()
        self._session = session
        self._views = [TableView(name) for name in ("assignments", "new_families", "problems")]
        self._advice = plain_label(wrap=False)
        self._advice.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._example = named(QPushButton("Try the example"), "try_example", example.toolTip())
        self._example.clicked.connect(example.trigger)
        self._first = QStackedWidget()
        self._first.addWidget(holding(column(STRETCH, self._advice, row(STRETCH, self._example, STRETCH), STRETCH)))
        self._first.addWidget(self._views[0])
        for page in (self._first, *self._views[1:]):
            self.addTab(page, "")
        self.filter = _filter_box("filter", *self._views)
        self.setCornerWidget(holding(row(self.filter)))
        self.filter.textChanged.connect(self._name_tabs)
        for signal in (session.results_changed, session.inputs_changed, session.runner.busy_changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def view(self) -> TableView:
        return self._views[self.currentIndex()]

    def _next_step(self) -> str:
        inputs = self._session.inputs
        if self._session.runner.busy:
            return "Working\N{HORIZONTAL ELLIPSIS}"
        if len(inputs.queries):
            return (
                "Press Classify."
                if len(inputs.library)
                else "Open a library, or press Classify to build families with none."
            )
        if len(inputs.library):
            return "Now open the queries: the proteins to classify."
        return "Open a library of protein families and a FASTA file of queries, then press Classify.\n" + ALSO

    @Slot()
    def _refresh(self) -> None:
        results, inputs = self._session.results, self._session.inputs
        shown = (
            (results.assignments, results.new_families, results.problems)
            if results
            else (NOTHING, NOTHING, inputs.problems)
        )
        for view, table in zip(self._views, shown, strict=True):
            view.show_table(table)
        self._first.setCurrentIndex(bool(results))
        self._advice.setText(self._next_step())
        self._example.setVisible(not inputs.items and not self._session.runner.busy)
        self._name_tabs()

    @Slot()
    def _name_tabs(self) -> None:
        for number, view in enumerate(self._views):
            shown, total = view.rows.rowCount(), len(view.rows.table)
            count = "" if not total else f" ({total:,})" if shown == total else f" ({shown:,} of {total:,})"
            self.setTabText(number, view.accessibleName().capitalize() + count)
