"""The number box for the cutoff. QDoubleSpinBox would round 1e-30 to 0."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit

from sclassify_gui.gui.widgets import named
from sclassify_gui.model.curves import CUTOFFS
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.settings import cutoff_text, parse_cutoff


class CutoffBox(QLineEdit):
    chosen = Signal(object)  # an e-value, or None for auto
    refused = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        typing = "Type a number such as 1e-30, or auto, domains or full-length. Up and Down step it."
        named(self, "cutoff", f"A pair counts when its e-value is below this.\n{typing}")
        self._cutoff: float | None = None
        self.returnPressed.connect(self._submit)
        self.editingFinished.connect(self._submit_if_edited)

    def show_cutoff(self, cutoff: float | None) -> None:
        self._cutoff = cutoff
        if not self.isModified():  # never under the user's fingers
            self.setText("auto" if cutoff is None else cutoff_text(cutoff))

    def _submit_if_edited(self) -> None:
        if self.isModified():
            self._submit()

    def _submit(self) -> None:
        self.setModified(False)
        try:
            cutoff = parse_cutoff(self.text().strip() or None)
        except InputError as error:
            self.refused.emit(str(error))
            self.show_cutoff(self._cutoff)
        else:
            self.chosen.emit(cutoff)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self._cutoff is not None:
            up = event.key() == Qt.Key.Key_Up
            further = CUTOFFS[self._cutoff < CUTOFFS][::-1] if up else CUTOFFS[self._cutoff > CUTOFFS]
            if len(further):
                self.setModified(False)
                self.chosen.emit(float(further[0]))
        else:
            super().keyPressEvent(event)
