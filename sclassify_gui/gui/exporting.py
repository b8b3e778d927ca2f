"""The commands that export results, tables, figures and prepared libraries."""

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
    """Asks what to export and where, and has the session write it in a worker."""

    def __init__(self, window: QWidget, session: Session, ask: Asker) -> None:
        self._window = window
        self._session = session
        self._ask = ask
        self._wanted: list[Export] = [name for name in EXPORTS if name in TICKED_AT_FIRST]

    def choose(self) -> None:
        """Ask which kinds of file to export for sequences, and write them to a folder."""
        if not (results := self._session.results):
            return
        families = self._session.selection.families
        boxes = {name: named(QCheckBox(text), f"export_{name}") for name, text in EXPORTS.items()}
        for name, box in boxes.items():
            box.setChecked(name in self._wanted)
        selected = counted(len(families), "selected family", "selected families")
        only_text = f"Sequences, alignments, profiles, trees and network of the {selected} only"
        only_selected = named(QCheckBox(only_text), "only_selected")
        only_selected.setEnabled(len(families) > 0)

        def accepted() -> None:
            self._wanted = [name for name, box in boxes.items() if box.isChecked()]
            scope = families if only_selected.isChecked() else None
            if self._wanted:
                analysis = results.analysis
                make = partial(result_files, analysis, analysis.annotation_at, self._wanted, families=scope)
                save_in_folder(self._session, self._ask, "Export to a folder", make)

        show_dialog(self._window, "exporting", "Export", [*boxes.values(), only_selected], accepted)

    def table(self, table: Table) -> None:
        """Export one table as it is shown."""
        if self._session.shows_provisional:
            table = marked_provisional(table)
        for path in self._ask.new_file("Export table", f"{table.name}.tsv", "Tab-separated (*.tsv);;Excel (*.xlsx)"):
            if path.suffix.lower() == ".xlsx":
                save_as_file(self._session, path, partial(write_workbook, [table], Monitor()))
            else:
                save_as_file(self._session, path, text_writer(partial(write_table, table)))

    def prepared_library(self) -> None:
        """Prepare the library in view for the present settings, and save it as one file."""
        session = self._session
        project = session.project
        scheduler = session.scheduler
        library = project.structures.library if session.on_structures else project.inputs.library
        if library is None:
            return

        def work(path: Path, monitor: Monitor) -> None:
            monitor.scheduler = scheduler
            check_file(path, project.sources, force=True)  # the dialog has asked about replacing it
            check_writable(path.parent)
            write_file(path, prepare(library, project.settings, monitor).writer())

        for path in self._ask.new_file("Save a prepared library", f"library{SUFFIX}", PREPARED_KINDS):
            session.write(partial(work, path), f"Saved the prepared library as {path}")

    def sequences(self) -> None:
        """Export the selected queries as FASTA."""
        if results := self._session.results:
            numbers = results.analysis.first_query + self._session.selection.segments
            for path in self._ask.new_file("Export the selected sequences", "selection.fasta", "FASTA (*.fasta)"):
                save_as_file(self._session, path, text_writer(partial(write_proteins, results.analysis, numbers)))

    def figure(self, figure: figures.Figure | None, name: str) -> None:
        """Export a figure in the format that the chosen file's suffix names. `name` is the suggested file name."""
        if figure is None:
            self._session.failed.emit("Show a tree, a network or an alignment in the inspector first.")
            return
        if self._session.shows_provisional:
            name += "-provisional"
        for path in self._ask.new_file("Export figure", f"{name}.png", figures.KINDS):
            try:
                save_as_file(self._session, path, partial(_write_bytes, figures.rendered(figure, path.suffix)))
            except InputError as error:
                self._session.failed.emit(str(error))


def _write_bytes(content: bytes, file: IO[bytes]) -> None:
    file.write(content)
