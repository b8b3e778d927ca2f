"""Progress and counts at the foot of the window, and errors at its head."""

from PySide6.QtCore import Slot
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QProgressBar, QPushButton, QStatusBar

from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import faint, named, plain_label, row
from sclassify_gui.report import placements, sentences
from sclassify_gui.report.series import VERMILION

STEPS = 1000


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._latest = session, ""
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumSize(160, 14)
        self._bar.hide()
        self._doing, self._outcome = plain_label(wrap=False), plain_label(wrap=False)
        self._doing.setObjectName("progress")
        self._doing.setMinimumWidth(1)  # a long path must not widen the window
        self.addWidget(self._bar)
        self.addWidget(self._doing, 1)
        self.addPermanentWidget(self._outcome)
        session.runner.progressed.connect(self._progressed)
        session.runner.idle.connect(self._idle)
        session.done.connect(self._doing.setText)
        for signal in (session.results_changed, session.project_changed, session.workbench_changed):
            signal.connect(self._refresh)

    @Slot(str, float)
    def _progressed(self, sentence: str, fraction: float) -> None:
        self._bar.setMaximum(STEPS if fraction else 0)
        self._bar.setValue(int(STEPS * fraction))
        self._bar.show()
        self._doing.setText(sentence)
        self._latest = sentence

    @Slot()
    def _idle(self) -> None:
        self._bar.hide()
        if self._doing.text() == self._latest:  # a message that work is done stays
            self._doing.clear()

    @Slot()
    def _refresh(self) -> None:
        results, placed = self._session.results, self._session.project.structures.placed
        if self._session.on_structures:
            self._outcome.setText(placements.outcome(placed) if placed else "")
        else:
            self._outcome.setText(sentences.outcome(results.analysis) if results else "")


class ErrorBanner(QFrame):
    """Stays until dismissed, and blocks nothing."""

    MOST_SHOWN = 4

    def __init__(self, session: Session) -> None:
        super().__init__()
        named(self, "banner").hide()
        self._messages: list[str] = []
        self._label = plain_label()
        self._label.setObjectName("error")
        self._label.setMinimumWidth(1)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.dismiss)
        layout = row(self._label, dismiss)
        layout.setStretchFactor(self._label, 1)
        layout.setContentsMargins(8, 4, 4, 4)
        self.setLayout(layout)
        session.failed.connect(self._add)

    @Slot(str)
    def _add(self, message: str) -> None:
        self._messages = [*(earlier for earlier in self._messages if earlier != message), message]
        self._label.setText("\n".join(self._messages[-self.MOST_SHOWN :]))
        self.show()

    @Slot()
    def dismiss(self) -> None:
        self._messages.clear()
        self._label.clear()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), faint(VERMILION, 60))
