import xml.etree.ElementTree as ET

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog, QMessageBox, QTextBrowser
from support import write_fasta

from sclassify_gui.gui import documents
from sclassify_gui.gui.preferences import recovery_folder

Button = QMessageBox.StandardButton


@pytest.fixture
def answering(monkeypatch):
    def answer(text):
        for dialog, name in ((QInputDialog, "getText"), (QInputDialog, "getItem"), (QFileDialog, "getSaveFileName")):
            monkeypatch.setattr(dialog, name, lambda *_, ok=(dialog is QInputDialog or ""), **__: (str(text), ok))

    return answer


def family_of(driver):
    return dict(zip(driver.column("assignments", "query"), driver.column("assignments", "family"), strict=True))


def test_the_whole_story(start, world, tmp_path, answering):
    first, second = (
        write_fasta(tmp_path / n, part)
        for n, part in (("a.fa", world.asked[:19] + world.asked[23:]), ("b.fa", world.asked[19:23]))
    )
    driver = start("--library", world.library, "--queries", first).trigger("classify").type("cutoff", "1e-8")
    assert driver.select("new_families", "family", "new_1").says("New family of 3 queries")
    answering("<i>toxins</i>")
    driver.trigger("rename").type("cutoff", "1e-6")
    assert driver.column("new_families", "family") == ["<i>toxins</i>"] and driver.says("<i>toxins</i>. New family")
    assert family_of(driver)["fam9_3"] == ""

    assert "<i>toxins</i>" in driver.trigger("add_selected").column("families", "family")
    driver.window.loader.queries(second)
    found = family_of(driver.trigger("classify"))
    assert (found["fam8_3"], found["fam9_3"], found["fam9_0"], "fam8_0" in found) == (
        "<i>toxins</i>",
        "new_1",
        "new_1",
        False,
    )
    assert driver.column("by_file", "b.fa")[-1] == "3" and driver.column("by_file", "a.fa")[-1] == "1"

    answering(tmp_path / "work")
    assert driver.window.isWindowModified() and not driver.trigger("save").window.isWindowModified()
    for path in (first, second, world.library):
        path.unlink()
    again = start(tmp_path / "work.sclassify").wait()
    assert family_of(again) == found and again["cutoff"].text() == "1e-6" and again["curves"].listDataItems()


def test_one_selection_runs_through_the_tables_and_plots(classified):
    classified.select("new_families", "family", "new_1")
    members = classified.marked("assignments", "query")
    assert len(members) == 4 and classified.column("merges", "family") == ["new_1"] * 3
    assert classified.marked("by_file", "family") == ["new_1"] and classified.says("shaded on the plots")
    step = classified.column("merges", "step")[0]
    assert len(classified.select("merges", "step", step).marked("assignments", "query")) == 2
    classified.inspect("Tree")["tree"].choose(0)
    assert classified.wait().marked("assignments", "query") == members
    assert classified.marked("merges", "step") == classified.column("merges", "step")[-1:]
    classified.inspect("Network")["network"].choose(1)
    assert classified.wait().marked("assignments", "query") == members[1:2]
    view = classified.inspect("MSA")["alignment"]
    classified.qtbot.mouseClick(
        view.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(5, int(3.5 * view._cell.height()))
    )
    assert classified.press("selection_only").column("assignments", "query") == members[:1]
    assert classified.inspect("Members").column("members", "member") == members
    assert len(classified.trigger("select_none").column("merges", "step")) == 22


def test_a_query_is_explained(classified):
    assert classified.select("assignments", "query", "fam3_1").says("fam3_1: In the known family fam3")
    assert classified.column("candidates", "candidate")[0] == "fam3"
    hit = classified.inspect("Hits").column("supporting_hits", "hit")[2]
    assert 35 < int(classified.column("supporting_hits", "identity")[0][:-1]) < 75
    assert f"against {hit}" in classified.select("supporting_hits", "hit", hit).inspect("Pair")["pair"].toPlainText()
    assert classified.inspect("Chain").column("chain", "into")[-1] == "fam3"
    assert classified.inspect("Why").select("assignments", "query", "loner_0").says("nearest miss")


def test_a_pinned_cutoff_shows_what_changed_and_hovering_reads_off_counts(classified):
    classified.type("cutoff", "1e-5").press("pin").type("cutoff", "1e-150").press("changed")
    assert len(classified.marked("assignments", "query")) == 24 and classified.column("assignments", "was")[0] == "fam0"
    classified["counts"].hovered.emit(1e-5)
    assert "Known <b>16</b>" in classified["counts_key"].text() and classified.says("At 1e-5: 100.0% right")


def test_edits_are_undone_and_redone(classified, answering):
    states = [family_of(classified)]
    answering("fam5")
    for view, heading, cells, command in (
        ("assignments", "query", ["loner_0"], "move"),
        ("assignments", "query", ["fam0_0"], "exclude"),
        ("new_families", "family", ["new_1", "new_2"], "merge"),
        ("merges", "step", ["1"], "split"),
    ):
        states.append(family_of(classified.trigger("select_none").select(view, heading, *cells).trigger(command)))
        assert states[-1] != states[-2]
    assert states[3].items() >= {"loner_0": "fam5", "fam0_0": "", "fam9_0": "curated_1"}.items()
    assert classified.trigger("add_all").session.results is None
    assert [family_of(classified.trigger("undo")) for _ in states] == states[::-1]
    assert [family_of(classified.trigger("redo")) for _ in states[1:]] == states[1:]
    assert classified.select("families", "family", "fam0").trigger("rename").says("fam5 is in use")


def test_closing_asks_about_unsaved_work(classified, answering, tmp_path):
    classified.select("assignments", "query", "fam0_0").trigger("exclude").window.close()
    assert classified.answer(Button.Cancel).window.isVisible()
    answering(tmp_path / "kept.sclassify")
    classified.window.close()
    classified.answer(Button.Save).wait(lambda: not classified.window.isVisible())
    assert (tmp_path / "kept.sclassify").exists()


def test_work_is_recovered_after_a_crash_but_not_from_a_live_window(classified, start, monkeypatch):
    monkeypatch.setattr(documents, "AUTOSAVE_MS", 1)
    classified.select("assignments", "query", "fam0_0").trigger("exclude")
    classified.wait(lambda: any(recovery_folder().glob("*.sclassify"))).wait()
    assert start().wait()["question"] is None
    classified.window.documents._lock.unlock()  # as the death of its process would
    recovered = start().answer(Button.Yes).wait()
    assert recovered.column("assignments", "edited")[0] == "excluded" and recovered.window.isWindowModified()
    recovered.close()
    assert not any(recovery_folder().glob("*.sclassify"))


@pytest.mark.parametrize("page", [None, "Tree", "Network", "MSA"])
def test_figures_are_exported(classified, answering, tmp_path, page):
    classified.select("new_families", "family", "new_1").inspect(page or "Family")
    for suffix in ("png", "svg", "pdf"):
        answering(tmp_path / f"figure.{suffix}")
        classified.trigger("export_inspected" if page else "export_curves")
    image = QImage(tmp_path / "figure.png")
    assert len({image.pixel(x, y) for x in range(0, image.width(), 3) for y in range(0, image.height(), 9)}) > 3
    assert len(list(ET.parse(tmp_path / "figure.svg").iter())) > 15
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")


def test_copying_themes_layout_and_help(classified, start):
    classified.select("assignments", "query", "fam1_0").trigger("copy")
    assert [line.split("\t")[:3] for line in QApplication.clipboard().text().splitlines()][1:] == [
        ["fam1_0", "known", "fam1"]
    ]
    classified.trigger("dark").qtbot.wait(10)
    assert classified["curves"].backgroundBrush().color().lightness() < 60
    classified.trigger("system").qtbot.wait(10)
    assert classified["curves"].backgroundBrush().color().lightness() > 200
    assert "Tolerate wrong" in classified.trigger("help")["guide"].findChild(QTextBrowser).toPlainText()
    before = classified["split_main"].sizes()
    classified["split_main"].setSizes([before[0] + 70, before[1] - 70])
    classified.close()
    assert start()["split_main"].sizes()[0] > before[0] + 40
