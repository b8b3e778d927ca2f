"""One tab of the inspector."""

from collections.abc import Hashable
from typing import Any

from PySide6.QtWidgets import QWidget

from sclassify_gui.gui.widgets import column, plain_label
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.runtime.monitor import Monitor


class Page(QWidget):
    """A caption above a body. `work_out` runs in a worker, and `show_found` on the GUI thread."""

    title, tip = "", ""
    of_family = False

    def __init__(self, body: QWidget) -> None:
        super().__init__()
        self.caption, self.body = plain_label(), body
        self.caption.setMinimumWidth(1)
        self.shown: Hashable = None
        layout = column(self.caption, body, None)
        layout.setContentsMargins(2, 4, 0, 0)
        layout.setStretchFactor(body, 1)
        self.setLayout(layout)

    def key(self, analysis: Analysis, subject: int) -> Hashable:
        """The page is worked out again when this changes."""
        return analysis, subject

    def say_only(self, text: str) -> None:
        self.caption.setText(text)
        self.body.hide()

    def work_out(self, analysis: Analysis, subject: int, monitor: Monitor) -> Any:
        raise NotImplementedError

    def show_found(self, analysis: Analysis, found: Any) -> str:
        """Returns the caption."""
        raise NotImplementedError


def sampling_note(shown: int, size: int) -> str:
    return f"A sample of {shown:,} of the {size:,} members. " if shown < size else ""
