"""Work the window as a user would, through its object names."""

from PySide6.QtCore import QItemSelection, QMimeData, QObject, QPoint, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLabel, QMessageBox

from sclassify_gui.gui.tasks import Runner

PATIENCE_MS = 120_000  # the first run compiles the kernels


class Driver:
    """Indexing finds a widget or an action by name. Methods that act return the driver, so they can be chained."""

    def __init__(self, qtbot, window):
        self.qtbot = qtbot
        self.window = window
        self.session = window.session

    def __getitem__(self, name):
        return self.window.findChild(QObject, name)

    def wait(self, condition=None):
        """Process events until the condition holds, or else until no worker is busy."""
        self.qtbot.waitUntil(condition or self._idle, timeout=PATIENCE_MS)
        return self

    def _idle(self):
        return not any(runner.busy for runner in self.window.findChildren(Runner))

    def press(self, name):
        """Click a button, and wait for the work that it starts."""
        assert self[name].isEnabled()
        self[name].click()
        self.qtbot.wait(1)  # a closed dialog is deleted
        return self.wait()

    def answer(self, button):
        """Press a standard button of the latest question, without waiting for workers."""
        self.window.findChildren(QMessageBox)[-1].button(button).click()
        self.qtbot.wait(1)
        return self

    def select(self, view, heading, *cells):
        """Choose the rows of a table that have these cells under a heading."""
        values = self.column(view, heading)
        model = self[view].selectionModel()
        chosen = QItemSelection()
        for cell in cells:
            chosen.select(*[self[view].model().index(values.index(cell), 0)] * 2)
        model.select(chosen, model.SelectionFlag.ClearAndSelect | model.SelectionFlag.Rows)
        return self.wait()

    def inspect(self, title):
        """Turn to a tab of the inspector."""
        tabs = self["inspector"]
        tabs.setCurrentIndex([tabs.tabText(number) for number in range(tabs.count())].index(title))
        return self.wait()

    def marked(self, view, heading):
        """Return the cells under a heading in the rows that are tinted by a selection made elsewhere."""
        model = self[view].model()
        cells = self.column(view, heading)
        return [cell for row, cell in enumerate(cells) if model.index(row, 0).data(Qt.ItemDataRole.BackgroundRole)]

    def trigger(self, name):
        """Run a menu command, and wait for the work that it starts."""
        self[name].trigger()
        return self.wait()

    def type(self, name, text):
        """Replace the text of a box, and press Return."""
        self[name].selectAll()
        self.qtbot.keyClicks(self[name], text)
        self.qtbot.keyClick(self[name], Qt.Key.Key_Return)
        return self.wait()

    def drop(self, *paths, on=None):
        """Drop files on a named widget, or in the middle of the window. They must be copied, and never moved."""
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        at = self[on].mapTo(self.window, QPoint(9, 9)) if on else self.window.rect().center()
        actions = Qt.DropAction.MoveAction | Qt.DropAction.CopyAction
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(at), actions, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier)
            QApplication.sendEvent(self.window, event)
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
        return self.wait()

    def column(self, view, heading):
        """Return the cells under a heading, as they are shown."""
        model = self[view].model()
        headings = [model.headerData(number, Qt.Orientation.Horizontal) for number in range(model.columnCount())]
        return [model.index(row, headings.index(heading)).data() for row in range(model.rowCount())]

    def says(self, text):
        """Tell whether any visible label holds this text."""
        return any(text in label.text() for label in self.window.findChildren(QLabel) if label.isVisible())

    def close(self):
        """Close the window, giving up unsaved work, and check that no thread is left."""
        self.window.close()
        if self.window.isVisible():
            self.answer(QMessageBox.StandardButton.Discard)
        assert not self.window.isVisible()
        assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))
