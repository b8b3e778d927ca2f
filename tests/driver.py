"""Works the window as a user would, through its object names."""

from PySide6.QtCore import QObject, Qt, QThread
from PySide6.QtWidgets import QLabel

from sclassify_gui.gui.tasks import Runner

PATIENCE_MS = 60_000  # the first run compiles the kernels


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.session = qtbot, window, window.session
        qtbot.addWidget(window)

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
        assert not any(thread.isRunning() for thread in self.window.findChildren(QThread))
