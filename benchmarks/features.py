"""Each feature through the API, the command line and the window, on a tiny and a large input. Needs a display."""

import argparse
import os
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from common import SCLASSIFY, compile_kernels, part, scratch, tenth_and_rest, timed, write_library
from PySide6.QtCore import QObject, QSettings
from PySide6.QtWidgets import QApplication

from sclassify_gui import api
from sclassify_gui.data.library import Library
from sclassify_gui.gui.main_window import MainWindow
from sclassify_gui.gui.tasks import Runner
from sclassify_gui.runtime.resource import CACHE_VARIABLE, resource
from sclassify_gui.validate.sample import training_sample_size

RULES = ("calibrated", "average")  # the window always evaluates both


def seconds(act: Callable[[], object]) -> float:
    start = time.perf_counter()
    act()
    return time.perf_counter() - start


def through_api(library: Path, queries: Path, one: Path, sample: int, folder: Path) -> dict[str, float]:
    project, families = folder / "p.sclassify", api.read_library(library)
    return {
        "classify, cold": seconds(lambda: api.classify(library, queries)),
        "classify, warm": seconds(lambda: api.save_project(api.classify(families, queries), project)),
        "one query": seconds(lambda: api.classify(families, one)),
        "published rule": seconds(lambda: api.classify(families, queries, rule="average", cutoff=1e-3)),
        "search": seconds(lambda: api.write(api.search(families, queries), folder / "hits.tsv")),
        "export": seconds(lambda: api.export_project(project, folder / "exported")),
        "evaluate": seconds(lambda: api.evaluate(families, rules=RULES, sample=sample)),
    }


def through_commands(library: Path, queries: Path, one: Path, sample: int, folder: Path) -> dict[str, float]:
    project, job = folder / "p.sclassify", ("classify", "--library", library, "--out", folder, "--queries")
    commands = {
        "classify, cold": (*job, queries),
        "classify, warm": (*job, queries, "--project", project),
        "one query": (*job, one),
        "published rule": (*job, queries, "--rule", "average", "--cutoff", 1e-3),
        "search": ("search", "--library", library, "--queries", queries, "--out", folder / "hits.tsv"),
        "export": ("export", project, "--out", folder / "exported"),
        "evaluate": ("evaluate", *job[1:-1], "--sample", sample, *(f"--rule={rule}" for rule in RULES)),
        "--help": ("--help",),
    }
    return {name: timed(SCLASSIFY, *command).seconds for name, command in commands.items()}


def through_window(library: Path, queries: Path, one: Path, sample: int, folder: Path) -> dict[str, float]:
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(folder))
    window = MainWindow()
    session, loader = window.session, window.loader
    window.show()

    def until_shown(*acts: Callable[[], object]) -> float:
        start = time.perf_counter()
        for act in acts:
            act()
        while session.runner.busy or (session.project.is_current and not session.results):
            QApplication.processEvents()
            time.sleep(0.001)
        window.repaint()
        taken = time.perf_counter() - start
        while any(runner.busy for runner in window.findChildren(Runner)):
            QApplication.processEvents()
            time.sleep(0.001)
        return taken

    def ask(path: Path) -> float:
        until_shown(lambda: [loader.remove(item) for item in session.inputs.items[1:]])
        return until_shown(lambda: loader.queries(path), session.classify)

    found = {"classify, cold": until_shown(lambda: loader.library([library])) + ask(queries), "one query": ask(one)}
    found["classify, warm"] = ask(queries)
    analysis = session.results.analysis
    found["export"] = until_shown(lambda: session.write(lambda it: api.export(analysis, folder / "all", (), it), ""))
    found["published rule"] = until_shown(lambda: session.change_settings(rule="average"))
    found["evaluate"] = until_shown(window.findChild(QObject, "evaluate").trigger)
    window.shut_down()
    window.hide()
    return found


def compare(name: str, whole: Library) -> None:
    tenth, rest = tenth_and_rest(whole)
    print(f"{name}: {tenth.member_count:,} against {rest.member_count:,}, in seconds")
    for way in (through_api, through_commands, through_window):
        with scratch() as folder:
            os.environ[CACHE_VARIABLE] = str(folder / "cache")
            sets = {
                "library": rest,
                "queries": tenth,
                "one": part(tenth, np.argsort(tenth.proteins.lengths)[[tenth.member_count // 2]]),
            }
            files = (write_library(folder / f"{name}.fa", each) for name, each in sets.items())
            found = way(*files, training_sample_size(rest), folder)
        print(f"  {way.__name__}: " + "; ".join(f"{name} {taken:.2f}" for name, taken in found.items()), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="a large library")
    parser.add_argument("--labels", type=Path)
    given, app = parser.parse_args(), QApplication([])
    compile_kernels()
    compare("The example", api.read_library(resource("example/enzymes.fasta")))
    compare(given.library.name, api.read_library(given.library, labels=given.labels, cache=False))
