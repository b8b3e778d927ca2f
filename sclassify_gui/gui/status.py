"""The status bar, the banners for errors and notices, and the marks of provisional results."""

from PySide6.QtCore import Slot
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QPushButton, QStatusBar

from sclassify_gui.gui.session import Session
from sclassify_gui.gui.widgets import faint, named, plain_label, row
from sclassify_gui.report import placements, sentences
from sclassify_gui.report.series import BLUE, ORANGE, VERMILION

PROGRESS_STEPS = 1000
MOST_ERRORS_SHOWN = 4


def provisional_note(is_being_finished: bool) -> str:
    """Return the sentences that say that results are provisional, and what will make them final."""
    if is_being_finished:
        return "These results are provisional: the library is still being tested, and they may change."
    return f"{sentences.PROVISIONAL} Press Classify to finish them."


def provisional_tag(name: str) -> QLabel:
    """Return a hidden label, to be shown beside tables whose results are provisional."""
    tag = named(plain_label("Provisional", wrap=False), name, sentences.PROVISIONAL)
    tag.setStyleSheet(f"QLabel {{ background: {ORANGE}; color: black; font-weight: bold; padding: 0 8px }}")
    tag.hide()
    return tag


class StatusBar(QStatusBar):
    """Shows the progress of the running request, and the counts of the results in view."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._latest_progress = ""
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumSize(160, 14)
        self._bar.hide()
        self._activity = plain_label(wrap=False)
        self._outcome = plain_label(wrap=False)
        self._activity.setObjectName("progress")
        self._activity.setMinimumWidth(1)  # a long path must not widen the window
        self.addWidget(self._bar)
        self.addWidget(self._activity, 1)
        self.addPermanentWidget(self._outcome)
        session.runner.progressed.connect(self._progressed)
        session.runner.idle.connect(self._idle)
        session.done.connect(self._activity.setText)
        for signal in (session.results_changed, session.project_changed, session.workbench_changed):
            signal.connect(self._refresh)

    @Slot(str, float)
    def _progressed(self, sentence: str, fraction: float) -> None:
        self._bar.setMaximum(PROGRESS_STEPS if fraction else 0)
        self._bar.setValue(int(PROGRESS_STEPS * fraction))
        self._bar.show()
        self._activity.setText(sentence)
        self._latest_progress = sentence

    @Slot()
    def _idle(self) -> None:
        self._bar.hide()
        if self._activity.text() == self._latest_progress:  # a message that work is done stays
            self._activity.clear()

    @Slot()
    def _refresh(self) -> None:
        results = self._session.results
        placed = self._session.project.structures.placed
        if self._session.on_structures:
            self._outcome.setText(placements.outcome(placed) if placed else "")
        else:
            self._outcome.setText(sentences.outcome(results.analysis) if results else "")


class Banner(QFrame):
    """A tinted strip of messages, which stays until it is dismissed and blocks nothing."""

    def __init__(self, name: str, label_name: str, colour: str, most_shown: int | None = None) -> None:
        super().__init__()
        named(self, name).hide()
        self._colour = colour
        self._most_shown = most_shown
        self._messages: list[str] = []
        self._label = plain_label()
        self._label.setObjectName(label_name)
        self._label.setMinimumWidth(1)
        dismiss = QPushButton("Dismiss")
        dismiss.clicked.connect(self.dismiss)
        layout = row(self._label, dismiss)
        layout.setStretchFactor(self._label, 1)
        layout.setContentsMargins(8, 4, 4, 4)
        self.setLayout(layout)

    @Slot(str)
    def add(self, message: str) -> None:
        """Show a message below the others. One that is there already moves to the end."""
        self._messages = [*(earlier for earlier in self._messages if earlier != message), message]
        shown = self._messages[-self._most_shown :] if self._most_shown else self._messages
        self._label.setText("\n".join(shown))
        self.show()

    @Slot()
    def dismiss(self) -> None:
        """Forget the messages, and hide."""
        self._messages.clear()
        self._label.clear()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), faint(self._colour, 60))


def error_banner(session: Session) -> Banner:
    """Return a banner for the session's latest errors."""
    banner = Banner("banner", "error", VERMILION, MOST_ERRORS_SHOWN)
    session.failed.connect(banner.add)
    return banner


def notice_banner(session: Session) -> Banner:
    """Return a banner for all the notices of the open project. Errors and commands do not displace them."""
    banner = Banner("notices", "notice", BLUE)
    session.notified.connect(banner.add)
    session.started_afresh.connect(banner.dismiss)
    return banner
