"""Seeded runs of commands in any order, often without waiting for the last to finish."""

import errno
import random
from functools import partial

import pytest
from driver import Driver
from PySide6.QtCore import QThread
from PySide6.QtWidgets import QInputDialog, QMessageBox
from support import write_fasta

from sclassify_gui import api
from sclassify_gui.data.settings import RequestedThresholds
from sclassify_gui.gui.main_window import MainWindow

COMMANDS = [
    "classify",
    "cancel",
    "undo",
    "redo",
    "rename",
    "merge",
    "split",
    "move",
    "exclude",
    "restore",
    "add_selected",
    "select_none",
]
VIEWS = ("assignments", "merges", "new_families", "by_file", "families", "members")


@pytest.mark.parametrize("seed", range(4))
def test_nothing_breaks_and_nothing_stale_stays(classified, monkeypatch, seed):
    rng, session, failures = random.Random(seed), classified.session, []
    session.failed.connect(lambda message: failures.append(message))
    classified.window.inspector._runner.failed.connect(lambda message: failures.append(message))
    for dialog in ("getText", "getItem"):
        monkeypatch.setattr(QInputDialog, dialog, lambda *_, **__: (rng.choice(["", "x", "y", "fam1", "new_1"]), True))

    def select():
        view = classified[rng.choice(VIEWS)]
        view.selectAll() if rng.random() < 0.15 else view.selectRow(rng.randrange(max(view.model().rowCount(), 1)))

    moves = [
        *[select] * 3,
        *[lambda: classified[rng.choice(COMMANDS)].trigger()] * 4,
        *[lambda: classified["inspector"].setCurrentIndex(rng.randrange(classified["inspector"].count()))] * 2,
        lambda: session.change_thresholds(cutoff=rng.choice([None, 10, 1e-5, 1e-30, 1e-150])),
        lambda: session.change_thresholds(
            **{rng.choice(RequestedThresholds._fields[1:3]): rng.choice([None, 0, 0.3, 1])}
        ),
        lambda: rng.choice([classified["show_tradeoff"].click, lambda: classified["rule"].setCurrentIndex(seed % 2)])(),
        lambda: rng.choice([classified["pin"].click, lambda: classified["method"].setCurrentIndex(rng.randrange(3))])(),
        lambda: session.results or classified.trigger("classify"),
    ]
    for _ in range(150):
        rng.choice(moves)()
        rng.choice([classified.wait, lambda: classified.qtbot.wait(1), lambda: None])()
    expected = classified.wait().session.project.analysis()
    shown = classified.column("assignments", "family") if session.results else None
    assert shown == (list(expected.annotation.labels) if expected else None)
    assert not [message for message in failures if "went wrong" in message]


@pytest.mark.stress
def test_two_hundred_short_lives_leave_no_crash_thread_or_stale_result(qtbot, world, tmp_path):
    other = write_fasta(tmp_path / "other.fa", world.asked[::2])
    api.save_project(api.classify(world.library, other), saved := tmp_path / "saved.sclassify")
    checked = 0
    for seed in range(200):
        rng, window, failures = random.Random(seed), MainWindow(), []
        driver, session = Driver(qtbot, window), window.session
        session.failed.connect(failures.append)
        moves = [
            partial(window.loader.library, [world.library]),
            partial(window.loader.queries, world.queries),
            driver["classify"].trigger,
            partial(window.loader.queries, other),
            partial(window.documents.open, saved),
            *(driver[name].trigger for name in ("classify", "cancel", "undo", "redo")),
            *(partial(window.curves.rates.line.setValue, rng.uniform(-0.3, 4)) for _ in range(2)),
        ]
        for move in [*moves[: rng.randrange(4)], *rng.choices(moves, k=6)]:
            move()
            rng.choice([driver.wait, partial(qtbot.wait, rng.randrange(1, 9)), bool])()
            for question in window.findChildren(QMessageBox):
                question.button(QMessageBox.StandardButton.Discard).click()
        if seed % 2:  # the others are closed in the middle of things
            if not driver.wait().session.results:
                assert not session.project.is_current and not driver["assignments"].rows.rowCount(), seed
                driver.trigger("classify")
            if len((inputs := session.inputs).queries):
                fresh = api.classify(inputs.library, inputs.queries, cutoff=session.settings.requested.cutoff or "auto")
                assert driver.column("assignments", "family") == list(fresh.annotation.labels), seed
                checked += 1
        window.shut_down()
        assert not any(thread.isRunning() for thread in window.findChildren(QThread)), seed
        assert not [message for message in failures if "went wrong" in message], seed
        window.deleteLater()
    assert checked > 30


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOSPC, "No space left on device")])
def test_running_short_gives_a_message_and_keeps_the_work(classified, monkeypatch, error):
    def short(*_, **__):
        raise error

    before = classified.column("assignments", "family")
    with monkeypatch.context() as patched:
        patched.setattr("sclassify_gui.gui.session.run", short)
        classified["method"].setCurrentText("single")
        assert classified.wait().says("not enough memory" if isinstance(error, MemoryError) else "disk is full")
    classified["method"].setCurrentText("set")
    assert classified.wait().column("assignments", "family") == before
