import pytest
from driver import Driver
from PySide6.QtCore import QSettings

from sclassify_gui.gui.app import open_window


@pytest.fixture(autouse=True)
def own_preferences(tmp_path):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "preferences"))


@pytest.fixture
def start(qtbot):
    drivers = []

    def opened(*arguments):
        drivers.append(Driver(qtbot, open_window(list(map(str, arguments)))))
        return drivers[-1]

    yield opened
    for driver in drivers:
        driver.close()
        driver.window.deleteLater()


@pytest.fixture
def classified(start, world):
    return start("--library", world.library, "--queries", world.queries).trigger("classify")
