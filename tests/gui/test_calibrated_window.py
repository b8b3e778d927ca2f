import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog
from support import protein, read_tsv, relative, write_fasta

from sclassify_gui.runtime.problems import InputError
from sclassify_gui.scorers.executor import Executor


def test_confidence_and_tolerance_move_with_no_new_search(start, monkeypatch, qtbot):
    driver = start("--example").wait()
    monkeypatch.delattr(Executor, "run")

    def known():
        return driver.column("assignments", "status").count("known")

    usual = known()
    automatic = driver["confidence"].text()
    driver.press("pin").type("confidence", "0.999")
    assert known() < usual and not driver["auto_confidence"].isChecked()
    assert min(map(float, filter(None, driver.column("assignments", "confidence")))) >= 0.999
    assert len(driver.session.results.changed) >= usual - known()
    driver.type("tolerate", "30%")
    assert known() >= usual and float(driver["confidence"].text()) < float(automatic) and driver.says("under 30%")

    plot = driver.press("show_tradeoff")["tradeoff"]
    assert [line.name() for line in plot.listDataItems() if line.name()] == ["Calibrated rule", "Published rule"]
    assert plot.isVisible() and plot.line.value() == pytest.approx(0.3)
    qtbot.wait(50)
    qtbot.mouseClick(plot.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(plot.width() // 3, plot.height() // 3))
    tolerated = driver.wait().session.settings.requested.tolerated
    assert 0.02 < tolerated < 0.2 and driver["tolerate"].text() == f"{100 * tolerated:.3g}%"
    assert driver.type("confidence", "1.5").says('"1.5" is not a confidence')

    driver["rule"].setCurrentText("average")
    assert not any(driver.wait().column("assignments", "confidence")) and not driver["confidence"].isEnabled()
    assert driver.press("show_tradeoff").says("Thin: calibrated rule")


def test_regions_are_drawn_along_the_query(start, world, tmp_path):
    queries = write_fasta(tmp_path / "fusion.fa", [("fusion", world.asked[0][1] + world.asked[2][1])])
    driver = start("--library", world.library, "--queries", queries).trigger("classify")
    driver.select("assignments", "query", "fusion").inspect("Regions")
    assert driver.column("query_regions", "family") == ["fam0", "fam1"] and driver.says("2 regions")
    image = driver["track"].grab().toImage()
    assert image.pixel(10, 4) != image.pixel(image.width() - 10, 4) != image.pixel(1, 4)
    assert float(driver.inspect("Why").column("candidates", "probability")[1]) > 0.9


def test_the_library_is_evaluated_with_no_queries_and_saved(start, world, tmp_path, monkeypatch):
    driver = start("--library", world.library).wait().trigger("evaluate")
    assert driver.column("by_size", "rule") == ["calibrated", "average"]
    assert driver.column("by_size", "accuracy") == ["100.0%"] * 2 and len(driver["by_batch_plot"].listDataItems()) == 8
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    driver.press("save_evaluation")
    assert [row["f"] for row in read_tsv(tmp_path / "out/pairwise.tsv")] == ["1.0000"] * 2


def test_the_window_says_which_search_it_will_use_and_where(start, world, monkeypatch, tmp_path):
    driver = start("--library", world.library, "--queries", world.queries).wait()
    assert driver.says("Search: exact. Expect about ")
    driver["search"].setCurrentText("fast")
    assert driver.wait().says("Search: fast. Expect about ")
    driver.trigger("classify")
    assert driver.says("Search: fast.") and not driver.says("Expect")
    world.check(*(driver.column("assignments", name) for name in ("query", "status", "family")))

    asked = []

    def no_cluster(address, *_):
        asked.append(address)
        raise InputError("No Dask scheduler answers.")

    monkeypatch.setattr("sclassify_gui.scorers.executor.Cluster", no_cluster)
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: (" tcp://127.0.0.1:1 ", True))
    assert driver.trigger("cluster")["cluster"].isChecked()
    driver["search"].setCurrentText("exact")
    assert driver.wait().says("No Dask scheduler answers.") and asked == ["tcp://127.0.0.1:1"]
    assert driver.says("Search: exact, on the cluster at tcp://127.0.0.1:1.")
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("", True))
    assert not driver.trigger("cluster")["cluster"].isChecked()
    assert driver.trigger("classify").says("Search: exact.") and len(asked) == 1


def test_a_domain_family_is_inspected_edited_and_added_to_the_library(start, world, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    domain = protein(rng, 120)
    fusions = [(f"fusion{n}", world.asked[2 * n][1] + relative(rng, domain, 0.2)) for n in range(4)]
    genomes = [write_fasta(tmp_path / f"{n}.fa", [*fusions[n::2], world.asked[10 + n]]) for n in range(2)]
    driver = start("--library", world.library, "--queries", genomes[0], "--queries", genomes[1]).trigger("classify")
    assert driver.select("orthogroups", "orthogroup", "fam5.og1").marked("assignments", "query") == ["fam5_0", "fam5_1"]
    assert driver.select("new_families", "family", "new_1").says("New family of 4 parts of queries")
    for page in ("Tree", "Network", "MSA", "Members"):
        assert not driver.inspect(page).says("Working")
    members = driver.column("members", "member")
    assert sorted(member.split("/")[0] for member in members) == [id_ for id_, _ in fusions]

    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("", True))
    driver.select("members", "member", members[0]).trigger("move").type("cutoff", "1e-5")
    assert driver.column("new_families", "size") == ["3"] and driver.column("assignments", "family")[0] == "fam0"
    driver.select("new_families", "family", "new_1").trigger("add_selected").trigger("classify")
    assert all("new_1" in regions for regions in driver.column("assignments", "regions") if regions)
    assert driver.column("new_families", "family") == []
