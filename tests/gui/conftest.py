import pytest
from driver import Driver

from sclassify_gui.gui.app import open_window


@pytest.fixture
def start(qtbot):
    drivers = []

    def opened(*arguments):
        drivers.append(Driver(qtbot, open_window(list(map(str, arguments)))))
        return drivers[-1]

    yield opened
    for driver in drivers:
        driver.close()
