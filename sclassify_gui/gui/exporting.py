"""Getting results out."""

from functools import partial
from pathlib import Path
from typing import IO

from PySide6.QtWidgets import QCheckBox, QWidget

from sclassify_gui.data.choices import EXPORTS, Export
from sclassify_gui.data.table import Table
from sclassify_gui.gui import figures
from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.saving import save_as_file, save_in_folder
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import named, show_dialog
from sclassify_gui.io.output.files import check_writable, text_writer, write_file
from sclassify_gui.io.output.overwriting import check_file
from sclassify_gui.io.prepared import SUFFIX
from sclassify_gui.io.tsv import write_table
from sclassify_gui.io.workbook import write_workbook
from sclassify_gui.pipeline.prepare import prepare
from sclassify_gui.report.exports import result_files, write_proteins
from sclassify_gui.report.tables import marked_provisional
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, counted

PREPARED_KINDS = f"Prepared libraries (*{SUFFIX})"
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
                make = partial(
                    result_files, results.analysis, results.analysis.annotation_at, self._wanted, families=scope
                )
                save_in_folder(self._session, self._ask, "Export to a folder", make)

        show_dialog(self._window, "exporting", "Export", [*boxes.values(), only], accepted)

    def table(self, table: Table) -> None:
        """Export one table as it is shown."""
        if self._session.shows_provisional:
            table = marked_provisional(table)
        for path in self._ask.new_file("Export table", f"{table.name}.tsv", "Tab-separated (*.tsv);;Excel (*.xlsx)"):
            excel = path.suffix.lower() == ".xlsx"
            save_as_file(
                self._session,
                path,
                partial(write_workbook, [table], Monitor()) if excel else text_writer(partial(write_table, table)),
            )

    def prepared_library(self) -> None:
        """Prepare the library in view for the present settings, and save it as one file."""
        session = self._session
        project = session.project
        library = project.structures.library if session.on_structures else project.inputs.library
        if library is None:
            return
        for path in self._ask.new_file("Save a prepared library", f"library{SUFFIX}", PREPARED_KINDS):

            def work(monitor: Monitor, path: Path = path) -> None:
                monitor.scheduler = session.scheduler
                check_file(path, project.sources, force=True)  # the dialog has asked about replacing it
                check_writable(path.parent)
                write_file(path, prepare(library, project.settings, monitor).writer())

            session.write(work, f"Saved the prepared library as {path}")

    def sequences(self) -> None:
        if results := self._session.results:
            numbers = results.analysis.first_query + self._session.selection.queries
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
