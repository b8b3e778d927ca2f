"""How quickly the window appears and answers. Needs a display; xvfb-run will do."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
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
            state["window"].close()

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
    print(f"  {len(window.session.inputs.library):,} proteins open after {time.time() - STARTED:.1f} s")


def tune(window: object) -> Iterator[None]:
    window.session.change_settings(cutoff=0.1, hits=Path(sys.argv[-1]).with_name("hits.tsv"))
    yield from run(window)
    delays = []
    for exponent in [*range(0, 30, 2), *range(29, 0, -2)]:
        start = time.time()
        window.session.change_settings(cutoff=10.0**-exponent)
        while window.session.results.analysis.cutoff != 10.0**-exponent:
            yield
        window.repaint()
        delays.append(1000 * (time.time() - start))
    print(
        f"  a cutoff move is on screen after {sorted(delays)[len(delays) // 2]:.0f} ms; at worst {max(delays):.0f} ms"
    )


def launch(title: str, script: str, *arguments: object, **environment: str) -> None:
    print(title, flush=True)
    command = [sys.executable, __file__, script, *map(str, arguments)]
    subprocess.run(command, env=os.environ | environment | {"LAUNCHED": str(time.time())}, check=True)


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
    SCRIPTS = {"run": run, "load": load, "tune": tune}
    if len(sys.argv) > 1 and sys.argv[1] in SCRIPTS:
        drive(sys.argv[2:], SCRIPTS[sys.argv[1]])
    else:
        main()
