"""Prepared libraries, the notices of a project, and provisional results, as the window shows them."""

import shutil
import threading
from contextlib import contextmanager

import pytest
from PySide6.QtWidgets import QFileDialog, QInputDialog
from support import STRUCTURES, World

from sclassify_gui import api
from sclassify_gui.gui.tasks import Request
from sclassify_gui.pipeline import excerpts
from sclassify_gui.pipeline.prepare import Stages
from sclassify_gui.pipeline.project import Project

FEW_MEMBERS = sorted((STRUCTURES / "library").glob("d1*"))
FEW_QUERIES = sorted((STRUCTURES / "queries").iterdir())[-3:]
FEW_STRUCTURES = ("--library", *FEW_MEMBERS, "--labels", STRUCTURES / "labels.tsv", "--queries", *FEW_QUERIES)
PRESS_CLASSIFY = "Press Classify to finish them."


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The made-up world, and its library's prepared file."""
    folder = tmp_path_factory.mktemp("prepared")
    world = World(folder)
    api.prepare_library(world.library, cache=False).save(folder / "families.sclib")
    return world, folder / "families.sclib"


@pytest.fixture
def choose(monkeypatch):
    """A function that makes the dialogs for opening and saving one file answer with a path."""

    def chosen(path):
        for dialog in ("getOpenFileName", "getSaveFileName"):
            monkeypatch.setattr(QFileDialog, dialog, lambda *_: (str(path), ""))

    return chosen


@contextmanager
def fitting_held_back():
    """Keep every run from fitting its model until the block ends, so that its results stay provisional."""
    gate = threading.Event()
    fitted = Stages.fitted
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Stages, "fitted", lambda *given: gate.wait(60) and fitted(*given))
        try:
            yield
        finally:
            gate.set()


def classify_without_preparing(driver, monkeypatch):
    monkeypatch.delattr(Stages, "search_members")
    assert not driver.trigger("classify")["banner"].isVisible()
    assert not driver.says("rovisional")
    return driver


def check_assignments(driver, world):
    world.check(*(driver.column("assignments", name) for name in ("query", "status", "family")))


def test_a_library_is_prepared_and_saved_from_the_menu(start, world, choose, tmp_path, monkeypatch):
    driver = start().wait()
    assert not driver["prepare"].isEnabled()
    driver.window.loader.library([world.library])
    choose(tmp_path / "mine")
    assert driver.wait().trigger("prepare").says("Saved the prepared library as")

    monkeypatch.setenv("SCLASSIFY_CACHE", str(tmp_path / "empty cache"))
    again = start("--library", tmp_path / "mine.sclib", "--queries", world.queries).wait()
    check_assignments(classify_without_preparing(again, monkeypatch), world)


@pytest.mark.parametrize("way", ["menu", "menu among structures", "drop", "drop among structures", "argument"])
def test_a_prepared_file_is_opened_and_classifies_at_once(start, prepared, choose, monkeypatch, way):
    world, path = prepared
    driver = start("--queries", world.queries, *(["--library", path] if way == "argument" else [])).wait()
    if way.endswith("among structures"):
        driver.trigger("show_structures")
    if way.startswith("menu"):
        choose(path)
        driver.trigger("open_prepared")
    elif way.startswith("drop"):
        driver.drop(path)
    assert driver["families"].isVisible() and driver.column("families", "size") == ["8"] * 8
    check_assignments(classify_without_preparing(driver, monkeypatch), world)
    assert driver["curves"].listDataItems()


def test_structures_are_prepared_and_opened_in_every_way(start, choose, tmp_path, monkeypatch):
    driver = start(*FEW_STRUCTURES).wait()
    choose(path := tmp_path / "folds.sclib")
    assert driver.trigger("prepare").says("Saved the prepared library as")
    expected = driver.trigger("classify").column("placements", "confidence")

    monkeypatch.setenv("SCLASSIFY_CACHE", str(tmp_path / "empty cache"))
    by_menu = start("--queries", *FEW_QUERIES).wait().trigger("open_prepared")
    by_drop = start().wait().drop(path).drop(*FEW_QUERIES)
    by_argument = start("--library", path, "--queries", *FEW_QUERIES).wait()
    for each in (by_menu, by_drop, by_argument):
        with monkeypatch.context() as patch:
            assert classify_without_preparing(each, patch).column("placements", "confidence") == expected


def test_a_project_without_its_library_is_shown_inspected_and_edited(start, prepared, tmp_path, monkeypatch):
    world, original = prepared
    monkeypatch.setattr(excerpts, "LARGEST_COPIED", 1_000)
    library = tmp_path / original.name
    shutil.copy(original, library)
    api.save_project(api.classify(library, world.queries), tmp_path / "p.sclassify")
    library.unlink()

    driver = start(tmp_path / "p.sclassify").wait()
    assert "families.sclib was not found" in driver["notice"].text()
    assert driver["notice"].isVisible() and not driver["banner"].isVisible()
    check_assignments(driver, world)
    inspector = driver["inspector"]
    for query in ("fam3_1", "fam8_0"):
        driver.select("assignments", "query", query)
        for tab in range(inspector.count()):
            page = driver.inspect(inspector.tabText(tab))["inspector"].currentWidget()
            assert page.shown is not None, page.caption.text()

    monkeypatch.setattr(QInputDialog, "getItem", lambda *_, **__: ("fam5", True))
    driver.select("assignments", "query", "fam0_0").trigger("move").type("cutoff", "1e-6")
    assert driver.column("assignments", "family")[0] == "fam5" and not driver.trigger("save")["banner"].isVisible()
    for command in ("classify", "evaluate"):
        assert driver.trigger(command).says("only an excerpt") and driver.column("assignments", "family")[0] == "fam5"
    driver["method"].setCurrentText("single")
    driver.window.loader.queries(world.library)
    assert driver.wait().session.project.is_current and driver["method"].currentText() == "set"
    assert driver["notice"].isVisible() and not driver.trigger("new")["notice"].isVisible()


def test_every_notice_can_be_read_whatever_errors_follow(start, qtbot):
    driver = start().wait()
    notices = tuple(f"Notice {number}: {'it is long. ' * 25}" for number in range(5))
    driver.session.start_afresh(Project(notices=notices))
    for number in range(5):
        driver.session.failed.emit(f"Error {number}")
    label = driver["notice"]
    qtbot.waitUntil(lambda: label.height() >= label.heightForWidth(label.width()))
    assert all(map(driver.says, notices))


def test_cancelled_results_stay_marked_until_classify_finishes_them(start, world, choose, tmp_path, own_cache):
    driver = start("--library", world.library, "--queries", world.queries).wait()
    with fitting_held_back():
        driver["classify"].trigger()
        driver.wait(driver["provisional"].isVisible)
        assert driver.says("still coming") and not driver.says(PRESS_CLASSIFY)
        driver.trigger("cancel")
    choose(tmp_path / "p.sclassify")
    reopened = start(driver.trigger("save").window.documents.path).wait()
    for each in (driver, reopened):
        assert each["provisional"].isVisible() and each.says("Provisional: 16 known")
        assert each.says(PRESS_CLASSIFY) and not each.says("still coming")
        assert not each.trigger("classify").says("rovisional") and each["curves"].listDataItems()
        check_assignments(each, world)


def test_a_structure_run_is_provisional_and_then_final_in_one_undo_step(start, own_cache):
    driver = start(*FEW_STRUCTURES).wait()
    steps_before = len(driver.session.history.past)
    with fitting_held_back():
        driver["classify"].trigger()
        driver.wait(driver["structures_provisional"].isVisible)
        assert driver.says("Provisional: ") and driver.says("still being tested")
        driver["placements"].selectRow(2)
        inspected = driver.column("placements", "query")[2]
    assert driver.wait().says("Cross-validated on") and not driver.says("rovisional")
    assert driver.says(f"{inspected}: ")
    assert len(driver.session.history.past) == steps_before + 1
    assert driver.trigger("undo").session.project.structures.job is None
    assert driver.trigger("redo").says("Cross-validated on")


def test_provisional_structures_stay_marked_until_classify_finishes_them(start, choose, tmp_path, own_cache):
    driver = start(*FEW_STRUCTURES).wait()
    with fitting_held_back():
        driver["classify"].trigger()
        driver.wait(driver["structures_provisional"].isVisible)
        driver["decider"].setCurrentText("tree")
        driver.trigger("cancel")
    choose(tmp_path / "p.sclassify")
    reopened = start(driver.trigger("save").window.documents.path).wait()
    for each in (driver, reopened):
        assert each["structures_provisional"].isVisible() and each.says("Provisional: ")
        assert each.says(PRESS_CLASSIFY) and not each.says("still being tested")
        assert each.trigger("classify").says("Cross-validated on") and not each.says("rovisional")
    assert driver.trigger("undo")["decider"].currentText() == "blend" and not driver.says("rovisional")


def test_a_request_captures_on_the_gui_thread_what_earlier_requests_did(start, world):
    driver = start().wait()
    received = []

    def capture():
        return threading.current_thread(), len(driver.session.inputs.queries)

    driver.window.loader.queries(world.queries)
    driver.session.runner.submit(Request(lambda captured, *_: captured, received.append, capture=capture))
    driver.wait()
    assert received == [(threading.main_thread(), 27)]
