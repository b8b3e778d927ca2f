"""Questions for the user: which file, and whether to go ahead."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

Button = QMessageBox.StandardButton


class Asker:
    """File dialogs start where the last one ended. Each gives an empty list if it is cancelled."""

    def __init__(self, window: QWidget) -> None:
        self._window, self._folder = window, ""

    def _chosen(self, names: list[str]) -> list[Path]:
        paths = [Path(name) for name in names if name]
        if paths:
            self._folder = str(paths[0].parent)
        return paths

    def files(self, title: str) -> list[Path]:
        return self._chosen(QFileDialog.getOpenFileNames(self._window, title, self._folder)[0])

    def file(self, title: str, kinds: str = "") -> list[Path]:
        return self._chosen([QFileDialog.getOpenFileName(self._window, title, self._folder, kinds)[0]])

    def folder(self, title: str) -> list[Path]:
        return self._chosen([QFileDialog.getExistingDirectory(self._window, title, self._folder)])

    def new_file(self, title: str, suggested: str, kinds: str = "") -> list[Path]:
        return self._chosen(
            [QFileDialog.getSaveFileName(self._window, title, str(Path(self._folder, suggested)), kinds)[0]]
        )

    def question(self, text: str, buttons: Button, default: Button) -> int:
        box = QMessageBox(QMessageBox.Icon.Question, "SClassify", text, buttons, self._window)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(default)
        return box.exec()
