"""Getting results out."""

from functools import partial
from typing import IO

from PySide6.QtWidgets import QCheckBox, QWidget

from sclassify_gui.formats.output import text_writer
from sclassify_gui.formats.tsv import write_table
from sclassify_gui.formats.workbook import write_workbook
from sclassify_gui.gui import figures
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.saving import save_as_file, save_in_folder
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import named, show_dialog
from sclassify_gui.model.choices import EXPORTS, Export
from sclassify_gui.model.monitor import Monitor
from sclassify_gui.model.problems import InputError, counted
from sclassify_gui.model.table import Table
from sclassify_gui.report.exports import analysis_files, write_proteins

TICKED_AT_FIRST = ("tables", "report", "fasta")


class Exporter:
    def __init__(self, window: QWidget, session: Session, ask: Asker) -> None:
        self._window, self._session, self._ask = window, session, ask
        self._wanted: list[Export] = [name for name in EXPORTS if name in TICKED_AT_FIRST]

    def choose(self) -> None:
        if not (results := self._session.results):
            return
        families = self._session.selection.families
        boxes = {name: named(QCheckBox(text), f"export_{name}") for name, text in EXPORTS.items()}
        for name, box in boxes.items():
            box.setChecked(name in self._wanted)
        chosen = counted(len(families), "selected family", "selected families")
        only = named(
            QCheckBox(f"Sequences, alignments, profiles, trees and network of the {chosen} only"), "only_selected"
        )
        only.setEnabled(len(families) > 0)

        def accepted() -> None:
            self._wanted = [name for name, box in boxes.items() if box.isChecked()]
            scope = families if only.isChecked() else None
            if self._wanted:
                make = partial(analysis_files, results.analysis, self._wanted, families=scope)
                save_in_folder(self._session, self._ask, "Export to a folder", make)

        show_dialog(self._window, "exporting", "Export", [*boxes.values(), only], accepted)

    def table(self, table: Table) -> None:
        for path in self._ask.new_file("Export table", f"{table.name}.tsv", "Tab-separated (*.tsv);;Excel (*.xlsx)"):
            excel = path.suffix.lower() == ".xlsx"
            save_as_file(
                self._session,
                path,
                partial(write_workbook, [table], Monitor()) if excel else text_writer(partial(write_table, table)),
            )

    def sequences(self) -> None:
        if results := self._session.results:
            numbers = len(results.analysis.job.library) + self._session.selection.queries
            for path in self._ask.new_file("Export the selected sequences", "selection.fasta", "FASTA (*.fasta)"):
                save_as_file(self._session, path, text_writer(partial(write_proteins, results.analysis, numbers)))

    def figure(self, figure: figures.Figure | None, name: str) -> None:
        if figure is None:
            self._session.failed.emit("Show a tree, a network or an alignment in the inspector first.")
            return
        for path in self._ask.new_file("Export figure", f"{name}.png", figures.KINDS):
            try:
                save_as_file(self._session, path, partial(_put, figures.rendered(figure, path.suffix)))
            except InputError as error:
                self._session.failed.emit(str(error))


def _put(content: bytes, file: IO[bytes]) -> None:
    file.write(content)
