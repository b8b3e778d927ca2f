"""The number box for a threshold. QDoubleSpinBox would round 1e-30 to 0."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from sclassify_gui.gui.widgets import named
from sclassify_gui.runtime.problems import InputError


class ThresholdBox(QLineEdit):
    """A box for a number or "auto". The Up and Down keys go to the next of its `steps`."""

    chosen = Signal(object)  # a number, or None for auto
    refused = Signal(str)

    def __init__(
        self,
        name: str,
        tip: str,
        parse: Callable[[str | None], float | None],
        text: Callable[[float], str],
        steps: np.ndarray,
    ) -> None:
        super().__init__()
        named(self, name, f"{tip} Up and Down step it.")
        self._parse = parse
        self._text = text
        self._steps = np.sort(steps)
        self._value: float | None = None
        self.returnPressed.connect(self._submit)
        self.editingFinished.connect(self._submit_if_edited)

    def show_value(self, value: float | None) -> None:
        """Show the value in use, or "auto" for None, unless the user is typing."""
        self._value = value
        if not self.isModified():
            self.setText("auto" if value is None else self._text(value))

    def _submit_if_edited(self) -> None:
        if self.isModified():
            self._submit()

    def _submit(self) -> None:
        self.setModified(False)
        try:
            value = self._parse(self.text().strip() or None)
        except InputError as error:
            self.refused.emit(str(error))
            self.show_value(self._value)
        else:
            self.chosen.emit(value)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._value is not None:
            steps = self._steps
            up = event.key() == Qt.Key.Key_Up
            further = steps[self._value < steps] if up else steps[self._value > steps][::-1]
            if len(further):
                self.setModified(False)
                self.chosen.emit(float(further[0]))
        else:
            super().keyPressEvent(event)
