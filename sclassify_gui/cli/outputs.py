"""The check that a command makes of its outputs, so that a long job does not end in a refusal to write."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from sclassify_gui.runtime.problems import InputError

if TYPE_CHECKING:
    from sclassify_gui.report.result_files import Command


def check_outputs(
    inputs: Iterable[Path | None], force: bool, folder: tuple[Path, "Command"] | None, file: Path | None
) -> None:
    """Refuse, before the work starts, a folder of tables or a single file that could not be written.

    `folder` comes with the command whose tables it is to hold.
    """
    from sclassify_gui.data.proteins import Source
    from sclassify_gui.io.output.files import check_writable, is_stream
    from sclassify_gui.io.output.overwriting import check_file
    from sclassify_gui.report.result_files import check_results_folder, is_result_file

    sources = [Source(str(path), "") for path in inputs if path]
    if folder and file and is_result_file(folder[0], file):
        raise InputError.at(file, "The results need this name. Choose another for the project.")
    if folder:
        check_results_folder(*folder, sources, force)
    if file:
        check_file(file, sources, force)
        if not is_stream(file):
            check_writable(file.parent)
