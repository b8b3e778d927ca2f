"""Writing results from the window, with a question before anything of the user's is replaced."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from sclassify_gui.gui.ask import Asker
from sclassify_gui.gui.session import Session
from sclassify_gui.io.output.files import Writer, write_file
from sclassify_gui.io.output.manifest import MANIFEST_NAME
from sclassify_gui.io.output.overwriting import FileConflict, check_file
from sclassify_gui.report.result_files import ResultFiles, write_results
from sclassify_gui.runtime.monitor import Monitor


def save_in_folder(session: Session, ask: Asker, title: str, make: Callable[[Monitor], ResultFiles]) -> None:
    """Ask for a folder, and write the files that `make` gives in a worker."""
    project = session.project

    def write(folder: Path, force: bool) -> None:
        def work(monitor: Monitor) -> list[str]:
            files = make(monitor)
            return write_results(folder, [replace(files, inputs=[*files.inputs, *project.sources])], force, monitor)

        def ask_to_force(conflict: FileConflict) -> None:
            question = f"{conflict.cause} If you go on, what is there now will be lost. Go on?"
            ask.confirm(question, partial(write, folder, True))

        session.write(work, f"Exported to {folder}", ask_to_force)

    for folder in ask.folder(title):
        if (folder / MANIFEST_NAME).is_file():
            question = f"{folder.name} holds earlier results from SClassify, which may be replaced or removed. Go on?"
            ask.confirm(question, partial(write, folder, False))
        else:
            write(folder, False)


def save_as_file(session: Session, path: Path, writer: Writer) -> None:
    """Write one file in a worker. The file dialog has asked about replacing it, but an input is still refused."""
    project = session.project

    def work(_: Monitor) -> None:
        check_file(path, project.sources, force=True)
        write_file(path, writer)

    session.write(work, f"Exported {path}")
