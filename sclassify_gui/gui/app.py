"""The `sclassify-gui` command."""

import argparse
import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from sclassify_gui import __version__
from sclassify_gui.gui.main_window import MainWindow
from sclassify_gui.gui.preferences import current_theme, use_theme
from sclassify_gui.io.library_files import is_for_consensus

SWITCH_INTERVAL = 0.001  # seconds
COLLECT_INTERVAL_MS = 100
TICKS_PER_FULL_COLLECTION = 600


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sclassify-gui", description="Classify proteins into families.")
    parser.add_argument("project", type=Path, nargs="?", metavar="PROJECT", help="a .sclassify file to open")
    for name, holds in (("--library", "proteins in known families"), ("--queries", "proteins to classify")):
        help_ = f"files or folders of {holds}"
        parser.add_argument(name, type=Path, action="extend", nargs="+", default=[], metavar="PATH", help=help_)
    parser.add_argument("--labels", type=Path, metavar="TABLE", help="families, where the headers do not give them")
    parser.add_argument("--example", action="store_true", help="open the example and classify it")
    parser.add_argument("--version", action="version", version=f"SClassify {__version__}")
    return parser.parse_args(arguments)


@contextmanager
def _responsive_interpreter(window: MainWindow) -> Iterator[None]:
    """Make workers hand over the GIL promptly, and collect garbage only on the GUI thread.

    A collection in a worker would halt every thread for a tenth of a second, and could destroy Qt objects outside their
    thread.
    """
    ticks = 0

    def collect() -> None:
        nonlocal ticks
        ticks += 1
        is_full = ticks >= TICKS_PER_FULL_COLLECTION and not window.session.busy
        gc.collect(2 if is_full else 0)
        if is_full:
            ticks = 0

    timer = QTimer(window, interval=COLLECT_INTERVAL_MS)
    interval = sys.getswitchinterval()
    timer.timeout.connect(collect)
    timer.start()
    sys.setswitchinterval(SWITCH_INTERVAL)
    gc.disable()
    try:
        yield
    finally:
        timer.stop()
        sys.setswitchinterval(interval)
        gc.enable()


def open_window(arguments: Sequence[str] | None = None) -> MainWindow:
    """Show a window, and start opening what the command-line arguments name."""
    options = _parse(arguments)
    if current_theme() != "System":
        use_theme(current_theme())
    window = MainWindow()
    window.show()
    if options.example:
        window.loader.example()
    else:
        window.session.warm_up()
    if options.project:
        window.documents.open(options.project)
    if is_for_consensus([*options.library, *options.queries]):
        if options.library:
            window.structure_work.library(options.library, options.labels)
        if options.queries:
            window.structure_work.queries(options.queries)
        return window
    if options.labels and options.library:  # one table labels all the files, so they are one library
        window.loader.library(options.library, options.labels)
    else:
        for path in options.library:
            window.loader.library([path])
    for path in options.queries:
        window.loader.queries(path)
    if not (options.project or options.library or options.queries):
        window.documents.offer_recovery()
    return window


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the window until it is closed, and return the exit status."""
    _parse(arguments)  # --help needs no display
    app = QApplication.instance() or QApplication(sys.argv[:1])
    app.setApplicationName("SClassify")
    QApplication.setDesktopFileName("sclassify")
    window = open_window(arguments)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    with _responsive_interpreter(window):
        status = app.exec()
    window.shut_down()
    return status
