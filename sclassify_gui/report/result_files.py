"""The files of one result, and which earlier files in their folder they outdate."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from sclassify_gui.data.proteins import Source
from sclassify_gui.data.table import Table
from sclassify_gui.io.output import result_folder
from sclassify_gui.io.output.files import Writer, check_writable, text_writer, writing
from sclassify_gui.io.output.manifest import STANDS_ALONE, read_manifest
from sclassify_gui.io.output.result_folder import FolderPlan
from sclassify_gui.io.tsv import write_table
from sclassify_gui.runtime.monitor import Monitor

RUN_FILE = "run.json"
FAMILY_FOLDER = "families"
STRUCTURES_FOLDER = "structures"  # for a project with results of both kinds
LIBRARY_FILES = ("library.fasta", "library.tsv")  # they serve as later jobs' library, so no result outdates them
EXPORT_FILES = (
    *("results.xlsx", "report.html", "unassigned.fasta", f"{FAMILY_FOLDER}/*.fasta"),
    *("alignments.sto", "profiles.hmm", "trees.nwk", "network.graphml"),
)

Command = Literal["classify", "evaluate", "consensus", "consensus --evaluate"]
TABLES: dict[Command, str] = {
    "classify": "assignments regions merges new_families families_by_file orthogroups curves tradeoff problems",
    "evaluate": "curves tradeoff by_size by_identity by_batch pairwise confused problems",
    "consensus": "assignments votes paths new_families merges scorecard agreement problems",
    "consensus --evaluate": "scorecard agreement problems",
}


@dataclass(frozen=True)
class ResultFiles:
    """The files of one result, ready to be written. `writers` has them by their path in the folder."""

    writers: Mapping[str, Writer]
    result: str  # its `result_id`, which is the same for all the exports of one result
    inputs: Sequence[Source]
    has_every_family: bool = False  # each family has its FASTA file, so any earlier one is outdated
    subfolder: str = ""
    left_out: Sequence[str] = ()  # sentences, complete once the files are written


def _json(record: Mapping[str, Any]) -> str:
    return json.dumps(record, indent=2, ensure_ascii=False, default=str) + "\n"


def result_id(record: Mapping[str, Any], labels: Iterable[str] = ()) -> str:
    """Identify a result by its inputs, its parameters and the family of each query."""
    return hashlib.sha256(ascii((_json(record), list(labels))).encode()).hexdigest()[:8]


def table_writers(tables: Iterable[Table], record: Mapping[str, Any]) -> dict[str, Writer]:
    """Return a TSV file for each table, and run.json."""
    writers = {f"{table.name}.tsv": text_writer(partial(write_table, table)) for table in tables}
    return writers | {RUN_FILE: text_writer(lambda file: file.write(_json(record)))}


def _table_files(commands: Iterable[Command]) -> list[str]:
    return [f"{table}.tsv" for command in commands for table in TABLES[command].split()]


def _usual_files() -> list[str]:
    """Return patterns for every file that any result may write."""
    names = dict.fromkeys([RUN_FILE, *_table_files(TABLES), *EXPORT_FILES, *LIBRARY_FILES])
    return [*names, *(f"{STRUCTURES_FOLDER}/{name}" for name in names)]


def is_result_file(folder: Path, path: Path) -> bool:
    """Tell whether the path is the folder itself, a folder above it, or a name that results in it may take."""
    folder = Path(os.path.realpath(folder))
    path = Path(os.path.realpath(path))
    has_result_name = any(path.match(name) and path.parents[name.count("/")] == folder for name in _usual_files())
    return has_result_name or path in (folder, *folder.parents)


def _plan(folder: Path, results: Mapping[str, str], complete_folders: tuple[str, ...] = ()) -> FolderPlan:
    """Return what writing these files will do to the folder. `results` gives each file's result id.

    A new run.json outdates the files of every other result, so that the folder shows the run that it describes.
    """
    has_run = RUN_FILE in results

    def outdates(name: str, result: str) -> bool:
        is_foreign = result != STANDS_ALONE and result not in results.values()
        return (has_run and is_foreign) or name.startswith(complete_folders)

    # With its manifest lost, an earlier run is known only by the names of its tables.
    with writing(folder):
        is_unrecorded = has_run and (folder / RUN_FILE).is_file() and RUN_FILE not in read_manifest(folder).files
    return FolderPlan(results, outdates, _table_files(TABLES) if is_unrecorded else (), LIBRARY_FILES, _usual_files())


def check_results_folder(folder: Path, command: Command, inputs: Sequence[Source], force: bool) -> None:
    """Refuse, before a command starts its work, a folder that could not take its tables."""
    check_writable(folder)
    results = dict.fromkeys([*_table_files([command]), RUN_FILE], command)
    result_folder.check_folder(folder, _plan(folder, results), inputs, force)


def write_results(
    folder: Path, parts: Sequence[ResultFiles], force: bool = False, monitor: Monitor | None = None
) -> list[str]:
    """Write the parts as one set. Return a sentence for each thing that was left out, removed or left behind."""
    writers: dict[str, Writer] = {}
    results: dict[str, str] = {}
    for part in parts:
        for name, write in part.writers.items():
            path = Path(part.subfolder, name).as_posix()
            writers[path] = write
            results[path] = STANDS_ALONE if name in LIBRARY_FILES else part.result
    # run.json is written last, so that a folder with a run.json is complete even after a kill.
    writers = dict(sorted(writers.items(), key=lambda item: item[0] == RUN_FILE))
    complete = tuple(f"{Path(part.subfolder, FAMILY_FOLDER).as_posix()}/" for part in parts if part.has_every_family)
    inputs = [source for part in parts for source in part.inputs]
    check_writable(folder)
    plan = _plan(folder, results, complete)
    sentences = result_folder.write_folder(folder, plan, writers, inputs, force, monitor or Monitor())
    return [*(sentence for part in parts for sentence in part.left_out), *sentences]
