"""Preview a library's ids and families, and choose where the families come from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, Slot
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QPushButton,
    QWidget,
)

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.table import Column, Table
from sclassify_gui.gui.table_view import TableView
from sclassify_gui.gui.tasks import Request, Runner
from sclassify_gui.gui.widgets import STRETCH, column, heading, named, plain_label, row
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.labels.levels import levels_of
from sclassify_gui.io.library import LibraryContents, label, labels_of
from sclassify_gui.pipeline.inputs import OpenLibrary, name_of
from sclassify_gui.report import tables
from sclassify_gui.runtime.problems import InputError, counted

RECORDS_SHOWN = 1_000
AS_QUERIES = 2  # a third way to close the dialog
WHOLE_LABEL = "the whole label"


@dataclass(frozen=True, eq=False)
class Preview:
    """What one way of labelling gives. If it fails there is no item, and the summary says why."""

    item: OpenLibrary | None
    levels: list[str]
    records: Table
    families: Table
    summary: str


def _records(proteins: Proteins, labels: np.ndarray) -> Table:
    columns = {"id": proteins.ids, "family": labels, "length": proteins.lengths, "description": proteins.descriptions}
    return Table("records", tuple(Column(name, values[:RECORDS_SHOWN]) for name, values in columns.items()))


def preview(contents: LibraryContents, how: Labelling) -> Preview:
    """Label the files in this way, and return what the dialog shows of the outcome."""
    try:
        library = label(contents, how)
    except InputError as error:
        proteins = contents.entries[0].proteins
        summary = (error.cause or str(error)).replace(" (--family-field)", "")
        return Preview(None, [], _records(proteins, np.full(len(proteins), "", object)), Table("families"), summary)
    item = OpenLibrary(contents.paths, library, True, contents, how)
    summary = f"{item.summary}; {np.count_nonzero(library.sizes == 1):,} of the families have one member."
    if problems := library.proteins.problems:
        summary += f" {counted(len(problems), 'problem')}, such as {problems[0].id}: {problems[0].cause}"
    levels = levels_of(set(labels_of(contents, how)[0]))
    return Preview(item, levels, _records(library.proteins, library.labels), tables.families(library), summary)


class ImportDialog(QDialog):
    """Lets the user choose the labelling. Once it is accepted, `item` is the library to add."""

    def __init__(self, parent: QWidget, contents: LibraryContents, how: Labelling) -> None:
        super().__init__(parent)
        named(self, "import").setWindowTitle("Open library")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.contents = contents
        self.item: OpenLibrary | None = None
        self._runner = Runner(self)
        self._table = plain_label(wrap=False)
        choose = named(QPushButton("Choose…"), "choose_labels")
        self._no_table = QPushButton("Remove")
        self._field = named(QComboBox(), "family_field", "The part of the header, or the column, with the family.")
        self._pattern = named(QLineEdit(how.pattern or ""), "family_pattern", "Its first group, or its match, is kept.")
        self._pattern.setPlaceholderText(r"Optional, such as (PF\d+)")
        self._level = named(QComboBox(), "level", "Group the families by a level of their hierarchy.")
        self._level.addItems([WHOLE_LABEL, *([how.level] if how.level else [])])
        self._level.setCurrentIndex(self._level.count() - 1)
        self._records = TableView("preview_records")
        self._families = TableView("preview_families")
        self._summary = named(plain_label(), "verdict")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Open | QDialogButtonBox.StandardButton.Cancel)
        self._open = named(buttons.button(QDialogButtonBox.StandardButton.Open), "open")
        queries = named(buttons.addButton("Use as queries", QDialogButtonBox.ButtonRole.ResetRole), "as_queries")
        for button in (choose, self._no_table, queries):
            button.setAutoDefault(False)

        form = QFormLayout()
        form.addRow("Label table", row(self._table, STRETCH, choose, self._no_table))
        form.addRow("&Family from", self._field)
        form.addRow("&Pattern", self._pattern)
        form.addRow("&Level", self._level)
        views = row(self._records, self._families)
        views.setStretchFactor(self._records, 2)
        views.setStretchFactor(self._families, 1)
        records = counted(sum(len(entries.proteins) for entries in contents.entries), "record")
        title = heading(f"{name_of(contents.paths)}: {contents.entries[0].form}, {records}")
        layout = column(title, form, views, self._summary, buttons)
        layout.setContentsMargins(12, 12, 12, 12)
        self.setLayout(layout)
        self.resize(860, 560)

        self._show_contents(contents, how.field)
        choose.clicked.connect(self._choose_table)
        self._no_table.clicked.connect(lambda: self._use_table(None))
        queries.clicked.connect(lambda: self.done(AS_QUERIES))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        for signal in (self._field.activated, self._pattern.textEdited, self._level.activated):
            signal.connect(self._request_preview)
        self._runner.failed.connect(self._summary.setText)
        self._runner.busy_changed.connect(self._enable_open)

    @property
    def busy(self) -> bool:
        """Whether a label table is being read or a preview is being made."""
        return self._runner.busy

    def _show_contents(self, contents: LibraryContents, field: str | None = None) -> None:
        self.contents = contents
        table = contents.table
        self._table.setText(f"{table.path.name} ({table.form})" if table else "None")
        self._no_table.setVisible(table is not None)
        self._field.clear()
        self._field.addItem(f"{contents.default} (detected)" if contents.default else "Choose a field")
        for name in contents.fields:
            self._field.addItem(name, name)
        self._field.setCurrentIndex(max(self._field.findData(field), 0) if field else 0)
        self._request_preview()

    @Slot()
    def _choose_table(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Open a label table", str(self.contents.paths[0].parent))[0]:
            self._use_table(Path(name))

    def _use_table(self, path: Path | None) -> None:
        contents = self.contents
        self._runner.submit(Request(lambda monitor, _: contents.with_table(path, monitor), self._show_contents))

    @Slot()
    def _request_preview(self) -> None:
        level = self._level.currentText() if self._level.currentIndex() > 0 else None
        contents = self.contents
        how = Labelling(self._field.currentData(), self._pattern.text() or None, level)
        self._runner.submit_latest(Request(lambda *_: preview(contents, how), self._show_preview))

    def _show_preview(self, shown: Preview) -> None:
        self.item = shown.item
        self._records.show_table(shown.records, refit=True)
        self._families.show_table(shown.families, refit=True)
        self._summary.setText(shown.summary)
        if shown.item:
            self._families.stretch_column(0)
            self._level.clear()
            self._level.addItems([WHOLE_LABEL, *shown.levels])
            self._level.setCurrentText(shown.item.how.level or WHOLE_LABEL)
        self._level.setEnabled(self._level.count() > 1)

    @Slot()
    def _enable_open(self) -> None:
        self._open.setEnabled(self.item is not None and not self.busy)
        self._open.setDefault(True)

    def done(self, result: int) -> None:
        """Wait for the dialog's worker, and close."""
        self._runner.shut_down()
        super().done(result)
