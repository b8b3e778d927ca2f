"""Menu actions that are enabled only when they apply."""

from collections.abc import Callable
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from sclassify_gui.gui.session import Session


class _Command(NamedTuple):
    action: QAction
    when: Callable[[], object] | None
    for_structures_too: bool


class Commands(QObject):
    """The window's actions, by name."""

    starting = Signal()  # comes just before any command runs

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window = window
        self._session = session
        self._commands: dict[str, _Command] = {}
        for signal in (
            session.selection_changed,
            session.settings_changed,
            session.workbench_changed,
            session.runner.busy_changed,
        ):
            signal.connect(self.refresh)

    def __getitem__(self, name: str) -> QAction:
        return self._commands[name].action

    def add(
        self,
        menu: QMenu,
        name: str,
        text: str,
        command: Callable[[], object],
        shortcut: str = "",
        when: Callable[[], object] | None = None,
        for_structures_too: bool = False,
    ) -> QAction:
        """Add an action to a menu, and return it.

        It is enabled while `when()` is true, and only on the workbench for sequences unless `for_structures_too`.
        """
        action = QAction(text, self._window, shortcut=QKeySequence(shortcut))
        action.setObjectName(name)
        action.triggered.connect(self.starting)
        action.triggered.connect(lambda: command())
        menu.addAction(action)
        self._commands[name] = _Command(action, when, for_structures_too)
        return action

    @Slot()
    def refresh(self) -> None:
        """Enable the actions that apply, and disable the others."""
        for action, when, for_structures_too in self._commands.values():
            suits_workbench = for_structures_too or not self._session.on_structures
            action.setEnabled(suits_workbench and (when is None or bool(when())))
