"""Actions that know when they apply."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from sclassify_gui.gui.session import Session


class Commands(QObject):
    starting = Signal()

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._actions: dict[str, tuple[QAction, Callable[[], object] | None]] = {}
        for signal in (session.selection_changed, session.settings_changed, session.runner.busy_changed):
            signal.connect(self.refresh)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name][0]

    def add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        command: Callable[[], object],
        shortcut: str = "",
        when: Callable[[], object] | None = None,
    ) -> QAction:
        action = QAction(text, self._window, shortcut=QKeySequence(shortcut))
        action.setObjectName(name)
        action.triggered.connect(self.starting)
        action.triggered.connect(lambda: command())
        menu.addAction(action)
        self._actions[name] = action, when
        return action

    @Slot()
    def refresh(self) -> None:
        for action, when in self._actions.values():
            action.setEnabled(when is None or bool(when()))
