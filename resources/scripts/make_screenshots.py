"""Makes docs/images/ from the examples. Run it on a display of at least 1366 by 768; xvfb-run will do."""

import tempfile
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QApplication, QWidget

from sclassify_gui.gui.main_window import MainWindow
from sclassify_gui.gui.tasks import Runner
from sclassify_gui.runtime.resource import resource

IMAGES = Path(__file__).parents[2] / "docs/images"


def settle(window: MainWindow) -> None:
    calm = 0
    while calm < 20:
        QApplication.processEvents()
        time.sleep(0.01)
        calm = 0 if any(runner.busy for runner in window.findChildren(Runner)) else calm + 1


def take_pictures(window: MainWindow) -> None:
    def part(name: str) -> QObject:
        return window.findChild(QObject, name)

    def picture(name: str, of: QWidget = window) -> None:
        settle(window)
        of.grab().save(str(IMAGES / f"{name}.png"))

    def select(view: str, column: str, value: str) -> None:
        settle(window)
        part(view).selectRow(int(np.argmax(part(view).shown()[column] == value)))

    window.loader.library([resource("example/enzymes.fasta")], review=True)
    settle(window)
    picture("import", part("import"))
    part("open").click()
    window.loader.queries(resource("example/queries.fasta"))
    window.session.classify()
    select("assignments", "status", "known")
    picture("window")

    for button in ("pin", "show_tradeoff"):
        part(button).click()
    window.session.tolerate(0.01)
    picture("tuning")

    part("tables").setCurrentIndex(1)
    select("new_families", "family", "new_1")
    window.inspector.setCurrentIndex(window.inspector.count() - 1)
    part("enlarge").trigger()
    picture("family")

    window.structure_work.example()
    select("placements", "query", "1oc4_A")
    picture("structures")


if __name__ == "__main__":
    app = QApplication([])
    with tempfile.TemporaryDirectory() as preferences:
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, preferences)
        main = MainWindow()
        main.resize(1366, 740)
        main.show()
        take_pictures(main)
        main.shut_down()
