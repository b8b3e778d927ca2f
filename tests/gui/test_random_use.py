"""Seeded runs of commands in any order, often without waiting for the last to finish."""

import random

import pytest
from PySide6.QtWidgets import QInputDialog

from sclassify_gui.model.settings import Limits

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
        lambda: session.change_limits(cutoff=rng.choice([None, 10, 1e-5, 1e-30, 1e-150])),
        lambda: session.change_limits(**{rng.choice(Limits._fields[1:3]): rng.choice([None, 0, 0.3, 1])}),
        lambda: rng.choice([classified["show_tradeoff"].click, lambda: classified["rule"].setCurrentIndex(seed % 2)])(),
        lambda: rng.choice([classified["pin"].click, lambda: classified["method"].setCurrentIndex(rng.randrange(3))])(),
        lambda: session.results or classified.trigger("classify"),
    ]
    for _ in range(150):
        rng.choice(moves)()
        rng.choice([classified.wait, lambda: classified.qtbot.wait(1), lambda: None])()
    expected = classified.wait().session.project.analysis()
    shown = classified.column("assignments", "family") if session.results else None
    assert shown == (list(expected.result.labels) if expected else None)
    assert not [message for message in failures if "went wrong" in message]
