import threading

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication, QFileDialog
from support import protein, read_tsv, write_fasta

from sclassify_gui.gui import app
from sclassify_gui.report.series import position_of
from sclassify_gui.scorers.executor import Executor
from sclassify_gui.scorers.pairwise import PairwiseScorer


@pytest.fixture
def long_job(start, tmp_path):
    rng = np.random.default_rng(0)
    giants = write_fasta(tmp_path / "giants.fa", [(f"g{n}", protein(rng, 30_000)) for n in range(60)])
    driver = start("--queries", giants)
    driver["classify"].trigger()
    return driver.wait(lambda: driver.says("Searching"))


def test_the_whole_job_by_point_and_click(start, world, tmp_path, monkeypatch):
    driver = start()
    assert driver.says("Open a library") and driver["try_example"].isVisible() and not driver["export"].isEnabled()
    for action, path in (("open_library", world.library), ("open_queries", world.queries)):
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_, path=path: ([str(path)], ""))
        driver.trigger(action)
        if action == "open_library":
            driver.press("open")
    assert driver.column("families", "size") == ["8"] * 8
    driver.trigger("classify")
    world.check(*(driver.column("assignments", name) for name in ("query", "status", "family")))
    assert driver.column("new_families", "family") == ["new_1", "new_2"]
    assert len(driver.column("merges", "step")) == 22
    assert len(driver["curves"].listDataItems()) == 3 + 2
    assert driver.says("100.0% right") and driver.says("16 known, 8 in 2 new families")

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    driver.trigger("export")["exporting"].accept()
    driver.wait()
    assert [row["family"] for row in read_tsv(tmp_path / "out/assignments.tsv")] == driver.column(
        "assignments", "family"
    )


def test_typing_a_cutoff_updates_everything_with_no_new_search(classified, monkeypatch):
    monkeypatch.delattr(Executor, "run")
    automatic = classified["cutoff"].text()
    classified.type("cutoff", "1e-150")
    assert set(classified.column("assignments", "status")) == {"unassigned"}
    assert classified.column("merges", "step") == classified.column("new_families", "family") == []
    assert classified["curves"].line.value() == pytest.approx(position_of(1e-150))
    assert classified.says("0.0% right") and not classified["auto"].isChecked()
    classified.type("cutoff", "auto")
    assert classified["cutoff"].text() == automatic and classified["auto"].isChecked()


def test_dragging_the_line_moves_the_cutoff(classified, qtbot):
    plot = classified["curves"]

    def pixel(position):
        return plot.mapFromScene(plot.getViewBox().mapViewToScene(QPointF(position, 0.5)))

    qtbot.wait(50)
    qtbot.mouseMove(plot.viewport(), pixel(plot.line.value()))
    qtbot.mousePress(plot.viewport(), Qt.MouseButton.LeftButton, pos=pixel(plot.line.value()))
    for cutoff in (1e-10, 1e-40, 1e-100):
        qtbot.wait(20)
        qtbot.mouseMove(plot.viewport(), pixel(position_of(cutoff)))
    qtbot.mouseRelease(plot.viewport(), Qt.MouseButton.LeftButton, pos=pixel(position_of(1e-100)))
    classified.wait()
    assert 1e-105 < float(classified["cutoff"].text()) == classified.session.results.analysis.cutoff < 1e-95


def test_a_wrong_cutoff_is_explained_and_changes_nothing(classified, qtbot):
    classified.type("cutoff", "1e-7").type("cutoff", "<b>x</b>")
    assert classified.says('"<b>x</b>" is not a cutoff') and classified["cutoff"].text() == "1e-7"
    assert classified["error"].textFormat() == Qt.TextFormat.PlainText
    qtbot.keyClick(classified["cutoff"], Qt.Key.Key_Down)
    assert classified.wait().session.results.analysis.cutoff == 1e-8


def test_sorting_and_filtering_survive_a_cutoff_move_and_reach_the_export(classified, tmp_path, monkeypatch):
    classified["assignments"].sortByColumn(3, Qt.SortOrder.DescendingOrder)
    scores = classified.type("cutoff", "1e-6").column("assignments", "score")
    assert scores[-3:] == [""] * 3 and scores[:-3] == sorted(scores[:-3], key=float, reverse=True)
    classified.type("filter", "NEW fam9")
    assert sorted(classified.column("assignments", "query")) == [f"fam9_{n}" for n in range(4)]
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "some.tsv"), ""))
    classified.trigger("export_table")
    assert [row["query"] for row in read_tsv(tmp_path / "some.tsv")] == classified.column("assignments", "query")


def test_another_method_redraws_the_results(classified):
    classified["method"].setCurrentText("single")
    assert "new" not in classified.wait().column("assignments", "status")
    assert classified.session.results.analysis.curves.method == "single"


def test_provisional_results_show_and_a_cutoff_typed_meanwhile_holds(start, world, monkeypatch, own_cache):
    driver = start("--library", world.library, "--queries", world.queries).wait()
    gate = threading.Event()
    search_members = PairwiseScorer.search_members
    monkeypatch.setattr(PairwiseScorer, "search_members", lambda *given: gate.wait(60) and search_members(*given))
    driver["classify"].trigger()
    driver.wait(lambda: driver.says("provisional"))
    assert "known" in driver.column("assignments", "status") and not driver["curves"].listDataItems()
    driver.session.change_thresholds(cutoff=1e-20)
    gate.set()
    assert driver.wait().session.results.analysis.cutoff == 1e-20 and driver["curves"].listDataItems()


def test_a_bad_file_is_a_sentence_and_leaves_the_results(classified, tmp_path):
    classified.window.loader.queries(tmp_path / "gone.fa")
    assert classified.wait().says("gone.fa: There is no such file.")
    assert len(classified.column("assignments", "query")) == 27


def test_a_run_does_not_go_ahead_without_its_library(start, world):
    driver = start("--library", world.queries, "--queries", world.queries).trigger("classify")
    assert driver.says("No family labels were found") and driver.session.results is None


def test_cancel_frees_the_window_at_once(long_job):
    long_job["cancel"].trigger()
    assert long_job["classify"].isEnabled() and not long_job["cancel"].isEnabled()
    assert long_job.wait().session.results is None


def test_closing_mid_run_is_clean(long_job):
    long_job.close()
    assert long_job.session.results is None


def test_the_entry_point_runs_the_example_in_the_existing_application(qapp):
    seen = []

    def look():
        window = next(w for w in QApplication.topLevelWidgets() if w.isVisible() and hasattr(w, "session"))
        if not window.session.busy:
            seen.append(window.session.results)
            timer.stop()
            window.close()

    timer = QTimer(interval=50)
    timer.timeout.connect(look)
    timer.start()
    assert app.main(["--example"]) == 0
    table = seen[0].assignments
    curves = seen[0].analysis.summary.curves["average"]
    known = table["status"] == "known"
    right = [text.endswith(f" {family}") for text, family in zip(table["description"], table["family"], strict=True)]
    assert known.sum() > 100 and np.mean(np.array(right)[known]) > 0.95 and len(seen[0].new_families) >= 6
    assert curves.at(1e-10)[1] > 0.1 > curves.at(1e-80)[1] and curves.at(1e-10)[0] > 0.9 > curves.at(1e-80)[0]
