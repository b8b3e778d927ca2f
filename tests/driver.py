"""Works the window as a user would, through its object names."""

from PySide6.QtCore import QItemSelection, QObject, Qt, QThread
from PySide6.QtWidgets import QLabel, QMessageBox

from sclassify_gui.gui.tasks import Runner

PATIENCE_MS = 120_000  # the first run compiles the kernels


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session

    def __getitem__(self, name):
        return self.window.findChild(QObject, name)

    def wait(self, condition=None):
        self.qtbot.waitUntil(condition or self._idle, timeout=PATIENCE_MS)
        return self

    def _idle(self):
        return not any(runner.busy for runner in self.window.findChildren(Runner))

    def press(self, name):
        assert self[name].isEnabled()
        self[name].click()
        self.qtbot.wait(1)  # a closed dialog is deleted
        return self.wait()

    def answer(self, button):
        self.window.findChildren(QMessageBox)[-1].button(button).click()
        self.qtbot.wait(1)
        return self

    def select(self, view, heading, *cells):
        values, model = self.column(view, heading), self[view].selectionModel()
        chosen = QItemSelection()
        for cell in cells:
            chosen.select(*[self[view].model().index(values.index(cell), 0)] * 2)
        model.select(chosen, model.SelectionFlag.ClearAndSelect | model.SelectionFlag.Rows)
        return self.wait()

    def inspect(self, title):
        tabs = self["inspector"]
        tabs.setCurrentIndex([tabs.tabText(number) for number in range(tabs.count())].index(title))
        return self.wait()

    def marked(self, view, heading):
        model, cells = self[view].model(), self.column(view, heading)
        return [cell for row, cell in enumerate(cells) if model.index(row, 0).data(Qt.ItemDataRole.BackgroundRole)]

    def trigger(self, name):
        self[name].trigger()
        return self.wait()

    def type(self, name, text):
        self[name].selectAll()
        self.qtbot.keyClicks(self[name], text)
        self.qtbot.keyClick(self[name], Qt.Key.Key_Return)
        return self.wait()

    def column(self, view, heading):
        model = self[view].model()
        headings = [model.headerData(number, Qt.Orientation.Horizontal) for number in range(model.columnCount())]
        return [model.index(row, headings.index(heading)).data() for row in range(model.rowCount())]

    def says(self, text):
        return any(text in label.text() for label in self.window.findChildren(QLabel) if label.isVisible())

    def close(self):
        self.window.close()
        if self.window.isVisible():
            self.answer(QMessageBox.StandardButton.Discard)
        assert not self.window.isVisible()
        assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))
