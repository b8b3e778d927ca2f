"""How quickly the window appears and answers. Needs a display; xvfb-run will do."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

STARTED = time.time()


def drive(arguments: list[str], script: Callable[..., Iterator[None]]) -> None:
    """Run the real entry point. The script yields whenever it wants the event loop to turn."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from sclassify_gui.gui.app import main

    app, state = QApplication([]), {"longest": 0.0}

    def tick() -> None:
        now = time.time()
        if "steps" not in state:
            window = next(widget for widget in app.topLevelWidgets() if hasattr(widget, "session"))
            if not window.windowHandle().isExposed():
                return
            print(f"  window shown after {now - float(os.environ['LAUNCHED']):.2f} s")
            state.update(steps=script(window), window=window, last=now)
        state.update(longest=max(state["longest"], now - state["last"]), last=now)
        if next(state["steps"], "done") == "done":
            print(f"  longest stall of the event loop: {1000 * state['longest']:.0f} ms")
            timer.stop()
            app.exit()  # closing would ask about unsaved work

    timer = QTimer(interval=2)
    timer.timeout.connect(tick)
    timer.start()
    main(arguments)


def until_idle(window: object) -> Iterator[None]:
    while window.session.busy:
        yield


def run(window: object) -> Iterator[None]:
    if not window.session.running:
        window.session.classify()
    while not window.session.results:
        yield
    print(f"  first assignments after {time.time() - STARTED:.1f} s")
    yield from until_idle(window)
    print(f"  done after {time.time() - STARTED:.1f} s")


def load(window: object) -> Iterator[None]:
    while window.session.runner.busy:
        yield
    print(f"  {window.session.inputs.library.member_count:,} proteins open after {time.time() - STARTED:.1f} s")


def tune(window: object) -> Iterator[None]:
    window.session.change_thresholds(cutoff=0.1)
    window.session.change_settings(hits=Path(sys.argv[-1]).with_name("hits.tsv"))
    yield from run(window)
    delays = []
    for exponent in [*range(0, 30, 2), *range(29, 0, -2)]:
        start = time.time()
        window.session.change_thresholds(cutoff=10.0**-exponent)
        while window.session.results.analysis.cutoff != 10.0**-exponent:
            yield
        window.repaint()
        delays.append(1000 * (time.time() - start))
    print(
        f"  a cutoff move is on screen after {sorted(delays)[len(delays) // 2]:.0f} ms; at worst {max(delays):.0f} ms"
    )


def workbench(window: object) -> Iterator[None]:
    from PySide6.QtCore import QObject, Qt

    from sclassify_gui.gui.results import Selection

    session, view = window.session, window.findChild(QObject, "assignments")

    def timing(title: str, act: Callable[[], object], busy: Callable[[], object] = bool) -> Iterator[None]:
        start = time.time()
        act()
        while busy():
            yield
        window.repaint()
        print(f"  {title}: {1000 * (time.time() - start):.0f} ms")
        yield

    yield from until_idle(window)
    path = window.documents.path
    yield from timing("save", window.documents.save, lambda: window.documents._saver.busy)
    earlier = session.results
    yield from timing("open", lambda: window.documents.open(path), lambda: session.results in (None, earlier))
    for column, name in ((0, "query"), (2, "family"), (3, "score")):
        yield from timing(f"sort by {name}", partial(view.sortByColumn, column, Qt.SortOrder.DescendingOrder))
    for text in ("q1", ""):
        yield from timing(f"filter {text!r}", partial(window.results.filter.setText, text))
    yield from timing("select a query", partial(view.selectRow, 5_000))
    yield from timing("select all", view.selectAll)
    family = Selection.of_families(session.results.analysis.annotation, session.selection.families[:1])
    yield from timing("select a family", partial(session.select, family))


def inspect(window: object) -> Iterator[None]:
    from PySide6.QtCore import QObject

    yield from run(window)
    window.findChild(QObject, "families").selectRow(0)
    for tab in range(window.inspector.count() - 3, window.inspector.count()):
        start = time.time()
        window.inspector.setCurrentIndex(tab)
        while window.inspector.currentWidget().shown is None:
            yield
        window.repaint()
        print(f"  {window.inspector.tabText(tab)}: {time.time() - start:.2f} s")


def launch(title: str, script: str, *arguments: object, **environment: str) -> None:
    print(title, flush=True)
    command = [sys.executable, __file__, script, *map(str, arguments)]
    with tempfile.TemporaryDirectory() as preferences:
        environment |= {"LAUNCHED": str(time.time()), "XDG_CONFIG_HOME": preferences, "SCLASSIFY_CACHE": preferences}
        subprocess.run(command, env=os.environ | environment, check=True)


def main() -> None:
    from common import compile_kernels, data_folder, scratch, tenth_and_rest, write_library
    from stored_hits import write_job

    from sclassify_gui import api

    data = data_folder(__doc__)
    compile_kernels()
    with scratch() as folder:
        launch("The example, first start, compiling", "run", "--example", NUMBA_CACHE_DIR=str(folder / "empty"))
        launch("The example", "run", "--example")
        library, queries, _ = write_job(folder, 5_000, 250)
        launch("5,000 queries with 200 hits each", "tune", "--library", library, "--queries", queries)
        tenth, rest = tenth_and_rest(api.read_library(data / "pfam.fa.gz"))
        job = ("--library", write_library(library, rest), "--queries", write_library(queries, tenth))
        launch("A tenth of pfam against the rest", "run", *job)


if __name__ == "__main__":
    SCRIPTS = {"run": run, "load": load, "tune": tune, "workbench": workbench, "inspect": inspect}
    if len(sys.argv) > 1 and sys.argv[1] in SCRIPTS:
        drive(sys.argv[2:], SCRIPTS[sys.argv[1]])
    else:
        main()
