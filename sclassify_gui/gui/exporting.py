"""Asking for files to open and to write."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from sclassify_gui.formats.tsv import write_files, write_table
from sclassify_gui.gui.session import Session
from sclassify_gui.model.table import Table
from sclassify_gui.report.files import write_analysis


class FileCommands:
    def __init__(self, window: QWidget, session: Session) -> None:
        self._window, self._session = window, session
        self._folder = ""

    def _chosen(self, names: list[str]) -> list[Path]:
        paths = [Path(name) for name in names if name]
        if paths:
            self._folder = str(paths[0].parent)
        return paths

    def _files(self, title: str) -> list[Path]:
        return self._chosen(QFileDialog.getOpenFileNames(self._window, title, self._folder)[0])

    def _file(self, title: str) -> list[Path]:
        return self._chosen([QFileDialog.getOpenFileName(self._window, title, self._folder)[0]])

    def _directory(self, title: str) -> list[Path]:
        return self._chosen([QFileDialog.getExistingDirectory(self._window, title, self._folder)])

    def open_library(self) -> None:
        for path in self._files("Open library"):
            self._session.open_library([path])

    def open_library_folder(self) -> None:
        for path in self._directory("Open a folder with one file per family"):
            self._session.open_library([path])

    def open_library_with_labels(self) -> None:
        if (paths := self._files("Open the library's sequences")) and (labels := self._file("Open its label table")):
            self._session.open_library(paths, labels[0])

    def open_queries(self) -> None:
        for path in self._files("Open queries"):
            self._session.open_queries(path)

    def use_hit_table(self, wanted: bool) -> None:
        paths = self._file("Use a BLAST, SSEARCH, DIAMOND or MMseqs2 table") if wanted else []
        self._session.change_settings(hits=paths[0] if paths else None)

    def export_all(self) -> None:
        if results := self._session.results:
            for folder in self._directory("Export all tables to a folder"):
                if not (folder / "run.json").exists() or self._may_replace(folder):
                    self._session.write(partial(write_analysis, results.analysis, folder), f"Exported to {folder}")

    def _may_replace(self, folder: Path) -> bool:
        box = QMessageBox(QMessageBox.Icon.Question, "Export", "", parent=self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"{folder.name} holds the results of an earlier run. Replace them?")
        box.setStandardButtons(QMessageBox.StandardButton.Yes | QMessageBox.StandardButton.Cancel)
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
        return box.exec() == QMessageBox.StandardButton.Yes

    def export_table(self, table: Table) -> None:
        suggested = str(Path(self._folder, f"{table.name}.tsv"))
        for path in self._chosen([QFileDialog.getSaveFileName(self._window, "Export table", suggested)[0]]):
            self._session.write(partial(write_files, {path: partial(write_table, table)}), f"Exported to {path}")
