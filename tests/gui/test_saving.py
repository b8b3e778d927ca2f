"""The window asks before it replaces a file of the user's, and never replaces an input."""

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from sclassify_gui import api

Button = QMessageBox.StandardButton


@pytest.fixture
def choose(monkeypatch):
    def chosen(path):
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))

    return chosen


def test_a_strangers_file_is_replaced_only_after_a_yes(classified, choose, tmp_path):
    (report := tmp_path / "report.html").write_text("mine")
    choose(tmp_path)
    for answer, is_kept in ((Button.Cancel, True), (Button.Yes, False)):
        classified.trigger("export")["exporting"].accept()
        assert "report.html" in classified.wait()["question"].text()
        classified.answer(answer).wait()
        assert (report.read_text("utf-8") == "mine") == is_kept != (tmp_path / "run.json").exists()


@pytest.mark.parametrize("action", ["export_table", "save"])
def test_an_input_is_not_replaced_whatever_the_file_dialog_says(classified, choose, world, action):
    before = world.queries.read_bytes()
    choose(world.queries)
    assert classified.trigger(action).says("It is one of the inputs") and world.queries.read_bytes() == before


def test_a_project_that_has_changed_on_disk_is_not_saved_over_unasked(classified, choose, tmp_path):
    choose(path := tmp_path / "p.sclassify")
    assert classified.trigger("save").type("cutoff", "1e-7").trigger("save")["question"] is None
    api.save_project(api.open_project(path).at(1e-9), path)
    classified.type("cutoff", "1e-8").trigger("save").answer(Button.Cancel).wait()
    assert api.open_project(path).cutoff == 1e-9
    classified.trigger("save").answer(Button.Yes).wait()
    assert api.open_project(path).cutoff == 1e-8


def test_two_runs_new_families_stay_apart(start, world, tmp_path):
    for run, members in zip("ab", (world.members[:2], world.members[8:10]), strict=True):
        (tmp_path / run).write_text("".join(f">{run}{n} new_1\n{each[1]}\n" for n, each in enumerate(members)))
    driver = start("--library", tmp_path / "a", tmp_path / "b").wait()
    assert driver.column("families", "family") == ["new_1", "new_1#2"]
