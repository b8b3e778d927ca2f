"""One tab of the inspector."""

from collections.abc import Hashable
from typing import Any

from PySide6.QtWidgets import QWidget

from sclassify_gui.gui.widgets import STRETCH, column, plain_label
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.runtime.monitor import Monitor


class Page(QWidget):
    """A caption above a body, about one subject: a query, or a family if `of_family` is set."""

    title = ""
    tip = ""
    of_family = False

    def __init__(self, body: QWidget) -> None:
        super().__init__()
        self.caption = plain_label()
        self.body = body
        self.caption.setMinimumWidth(1)
        self.shown: Hashable = None  # the key of what is on show
        layout = column(self.caption, body, STRETCH)
        layout.setContentsMargins(2, 4, 0, 0)
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)

    def key(self, analysis: Analysis, subject: int) -> Hashable:
        """Return a value that changes whenever the page must be computed again."""
        return analysis, subject

    def show_message(self, text: str) -> None:
        """Show this text in place of the body."""
        self.caption.setText(text)
        self.body.hide()

    def compute(self, analysis: Analysis, subject: int, monitor: Monitor) -> Any:
        """Return what the page will show. This runs in a worker, so it must not touch any widget."""
        raise NotImplementedError

    def display(self, analysis: Analysis, found: Any) -> str:
        """Fill the body with what `compute` returned, and return the caption. This runs on the GUI thread."""
        raise NotImplementedError


def sampling_note(shown: int, size: int) -> str:
    """Return a sentence that says that only some members are shown, or nothing if all are."""
    return f"A sample of {shown:,} of the {size:,} members. " if shown < size else ""
