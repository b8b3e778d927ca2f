"""Actions that know when they apply."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal, Slot
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QWidget

from sclassify_gui.gui.session import Session

# The others are for sequences alone.
FOR_STRUCTURES_TOO = {
    *("new", "open_project", "example", "structure_example", "save", "save_as", "open_queries", "export", "quit"),
    *(
        "export_table",
        "export_curves",
        "export_inspected",
        "undo",
        "redo",
        "copy",
        "open_library",
        "classify",
        "cancel",
    ),
    *("find", "show_sequences", "show_structures", "system", "light", "dark", "help", "about"),
}


class Commands(QObject):
    starting = Signal()

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        self._actions: dict[str, tuple[QAction, Callable[[], object] | None]] = {}
        for signal in (
            session.selection_changed,
            session.settings_changed,
            session.workbench_changed,
            session.runner.busy_changed,
        ):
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
        for name, (action, when) in self._actions.items():
            applies = name in FOR_STRUCTURES_TOO or not self._session.on_structures
            action.setEnabled(applies and (when is None or bool(when())))
