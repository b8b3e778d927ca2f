"""Questions for the user: which file, and whether to go ahead."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from sclassify_gui.gui.widgets import named

Button = QMessageBox.StandardButton


class Asker:
    """Shows the dialogs. File dialogs start where the last one ended, and give an empty list if they are cancelled."""

    def __init__(self, window: QWidget) -> None:
        self._window = window
        self._folder = ""

    def _chosen(self, names: list[str]) -> list[Path]:
        paths = [Path(name) for name in names if name]
        if paths:
            self._folder = str(paths[0].parent)
        return paths

    def files(self, title: str) -> list[Path]:
        """Ask for any number of existing files."""
        return self._chosen(QFileDialog.getOpenFileNames(self._window, title, self._folder)[0])

    def file(self, title: str, kinds: str = "") -> list[Path]:
        """Ask for one existing file. `kinds` is a Qt file filter."""
        return self._chosen([QFileDialog.getOpenFileName(self._window, title, self._folder, kinds)[0]])

    def folder(self, title: str) -> list[Path]:
        """Ask for one folder."""
        return self._chosen([QFileDialog.getExistingDirectory(self._window, title, self._folder)])

    def new_file(self, title: str, suggested: str, kinds: str) -> list[Path]:
        """Ask where to save a file. A name that is typed with no suffix gets that of the chosen kind."""
        name, kind = QFileDialog.getSaveFileName(self._window, title, str(Path(self._folder, suggested)), kinds)
        if name and not Path(name).suffix:
            suffix = (kind or kinds).partition("*")[2].partition(")")[0]  # "PNG (*.png)" gives ".png"
            completed = name + suffix
            name = name if Path(completed).exists() else completed  # the dialog has not asked about replacing that
        return self._chosen([name])

    def text(self, title: str, prompt: str, present: str) -> str | None:
        """Ask for a line of text, starting from `present`. Return None if the dialog is cancelled."""
        text, accepted = QInputDialog.getText(self._window, title, prompt, text=present)
        return text if accepted else None

    def choice(self, title: str, prompt: str, offered: list[str]) -> str | None:
        """Ask for one of the offered texts, or a new one. Return None if the dialog is cancelled."""
        text, accepted = QInputDialog.getItem(self._window, title, prompt, offered, editable=True)
        return text if accepted else None

    def question(self, text: str, buttons: Button, default: Button, answered: Callable[[Button], object]) -> None:
        """Show a question without blocking, and call `answered` with the button that is pressed."""
        box = named(QMessageBox(QMessageBox.Icon.Question, "SClassify", text, buttons, self._window), "question")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setDefaultButton(default)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.finished.connect(lambda: answered(box.standardButton(box.clickedButton())))
        box.open()

    def confirm(self, text: str, then: Callable[[], object]) -> None:
        """Ask a question whose safe answer is Cancel, and go on if the answer is Yes."""
        self.question(text, Button.Yes | Button.Cancel, Button.Cancel, lambda answer: answer == Button.Yes and then())
