from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog
from support import STRUCTURES, read_tsv

from sclassify_gui import api
from sclassify_gui.gui import figures


def test_the_example_can_be_browsed_inspected_and_turned(start, qtbot):
    driver = start().trigger("structure_example")
    assert (
        driver["show_structures"].isChecked() and driver["placements"].isVisible() and not driver["rename"].isEnabled()
    )
    assert len(driver.column("placements", "query")) == 16 and driver.says("3 of a new fold")
    assert driver["placements"].columnWidth(1) > driver["placements"].fontMetrics().horizontalAdvance("superfamily") + 8
    driver.select("placements", "query", "1oc4_A")
    assert driver.says("1oc4_A: in the superfamily LDH and MDH") and driver.says("TM-score 0.9")
    assert len(driver.column("votes", "neighbour")) == 7 and driver.column("path", "level")[0] == "family"
    viewer = driver.select("votes", "component", "elements")["superposition"]
    assert viewer.shown.names == ("1oc4_A", driver.column("votes", "neighbour")[4])

    before = viewer.grab().toImage()
    rotation = viewer.rotation.copy()
    qtbot.mousePress(viewer, Qt.MouseButton.LeftButton, pos=QPoint(20, 20))
    qtbot.mouseMove(viewer, QPoint(90, 40))
    qtbot.mouseRelease(viewer, Qt.MouseButton.LeftButton)
    assert (
        not np.allclose(rotation, viewer.rotation)
        and np.linalg.det(viewer.rotation) > 0.99
        and viewer.grab().toImage() != before
    )

    [family] = driver["hierarchy"].findItems("LDH and MDH.new_1", Qt.MatchFlag.MatchRecursive)
    driver["hierarchy"].setCurrentItem(family)
    assert {"1ceq_A", "1oc4_A"} <= set(driver.wait().column("placements", "query")) <= {"1ceq_A", "1oc4_A", "1pze_A"}
    assert len(driver.press("show_all").column("placements", "query")) == 16

    driver["charts"].setCurrentIndex(1)
    driver["scores_y"].setCurrentText("3di")
    assert [len(item.data) for item in driver["scores"].getPlotItem().items] == [33, 0, 1]
    assert all(len(figures.rendered(driver.window.workbenches.figure(kind), ".svg")) > 5_000 for kind in (True, False))
    assert driver.trigger("show_sequences")["curves"].isVisible()


def test_opening_labelling_saving_exporting_and_undoing(start, monkeypatch, tmp_path):
    driver = start("--library", STRUCTURES / "library", "--queries", STRUCTURES / "queries/2v65_A.pdb.gz").wait()
    assert driver.says("Now choose their label table") and driver.trigger("classify").says("with its labels")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(STRUCTURES / "labels.tsv"), ""))
    assert driver.press("label_table").says("33 members: 3 folds")
    assert driver.trigger("classify").column("placements", "label") == ["Vertebrate LDH"]
    blend = driver.column("placements", "confidence")
    driver["decider"].setCurrentText("tree")
    assert driver.wait().column("placements", "confidence") != blend

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "p.sclassify"), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    driver.trigger("save").trigger("export")
    assert read_tsv(tmp_path / "out/assignments.tsv")[0]["label"] == "Vertebrate LDH"
    assert api.open_placement(tmp_path / "p.sclassify").decider == "tree"
    assert (
        driver.trigger("undo").column("placements", "confidence") == blend
        and driver["decider"].currentText() == "blend"
    )
    assert not driver.trigger("undo")["export"].isEnabled()
    reopened = start(Path(tmp_path / "p.sclassify")).wait()
    assert reopened["placements"].isVisible() and reopened.says("2v65_A: in the family Vertebrate LDH")


def test_a_new_project_forgets_the_structures_that_were_read(start):
    driver = start("--library", *sorted((STRUCTURES / "library").glob("d1*"))).wait()
    assert driver["label_table"].isEnabled()
    assert driver.trigger("new").window.structure_work.library_files is None
