"""SClassify for scripts. docs/api.md has examples."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from sclassify_gui import analysis as workflow
from sclassify_gui import placing, project
from sclassify_gui.analysis import Search
from sclassify_gui.evaluate.sample import FULL_SAMPLE
from sclassify_gui.formats import structures
from sclassify_gui.formats.archive import Record
from sclassify_gui.formats.hierarchy import atlas_of
from sclassify_gui.formats.labelling import Labelling
from sclassify_gui.formats.library import join_libraries, label, label_if_possible, read_contents
from sclassify_gui.formats.overwriting import FileConflict, write_recorded_file
from sclassify_gui.formats.queries import join_queries
from sclassify_gui.formats.recall import recalled
from sclassify_gui.formats.sequences import read_entries
from sclassify_gui.formats.stored import load_library, store_library
from sclassify_gui.formats.text import reading, source_of
from sclassify_gui.job import Analysis
from sclassify_gui.model.choices import EXPORTS, Decider, Export, Method, Rule, SearchChoice
from sclassify_gui.model.hits import LOOSEST_CUTOFF
from sclassify_gui.model.monitor import Cancelled, Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Given, Limits, Settings, parse_cutoff
from sclassify_gui.model.structures import Atlas, Structures
from sclassify_gui.placing import Examination, Placement
from sclassify_gui.report import exports, files, placements, tables
from sclassify_gui.report.result_files import STRUCTURES_FOLDER, ResultFiles, write_results
from sclassify_gui.study import Evaluation

__all__ = [
    "Cancelled",
    "FileConflict",
    "InputError",
    "Monitor",
    "classify",
    "consensus",
    "evaluate",
    "evaluate_consensus",
    "export",
    "export_project",
    "open_placement",
    "open_project",
    "placements",
    "read_hierarchy",
    "read_library",
    "read_proteins",
    "read_structures",
    "save_project",
    "search",
    "tables",
    "write",
]

LOOSEST_SEARCH_CUTOFF = 1e9
NO_RESULTS = "The project has no {} yet. Open it in the window and press Classify."

File = str | PathLike[str]
Files = File | Iterable[File]


def _paths(paths: Files) -> list[Path]:
    listed = [paths] if isinstance(paths, str | PathLike) else paths
    return list(dict.fromkeys(map(Path, listed)))


def _optional(path: File | None) -> Path | None:
    return None if path is None else Path(path)


def read_library(
    paths: Files,
    *,
    labels: File | None = None,
    field: str | int | None = None,
    pattern: str | None = None,
    level: str | int | None = None,
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Library:
    """Read files, folders or archives. Equal family names are one family, unless SClassify made them up."""
    if not (listed := _paths(paths)):
        if labels:
            raise InputError("A label table needs a library: the sequences that it labels.")
        return Library.empty()
    how = Labelling(None if field is None else str(field), pattern, None if level is None else str(level))

    def read() -> Record:
        return store_library(join_libraries([label(read_contents(listed, table, monitor or Monitor()), how)]))

    table = _optional(labels)
    return load_library(recalled([*listed, *filter(None, [table])], (how, table), read, cache))


def read_proteins(paths: Files, *, monitor: Monitor | None = None) -> Proteins:
    """Every record, in input order; one that cannot be used has no residues, and a note."""
    return join_queries([read_entries(path, monitor or Monitor()).proteins for path in _paths(paths)])


def _library(library: Library | Files | None, cache: bool, monitor: Monitor) -> Library:
    return library if isinstance(library, Library) else read_library(library or [], cache=cache, monitor=monitor)


def _targets(paths: list[Path], cache: bool, monitor: Monitor) -> Library:
    def read() -> Record:
        return store_library(label_if_possible(read_contents(paths, None, monitor)))

    return load_library(recalled(paths, "labelled if possible", read, cache))


def _proteins(proteins: Proteins | Files, monitor: Monitor) -> Proteins:
    return proteins if isinstance(proteins, Proteins) else read_proteins(proteins, monitor=monitor)


def _check_confidence(limits: Limits, rules: Sequence[Rule]) -> None:
    if limits.min_confidence is not None and "calibrated" not in rules:
        raise InputError("Only the calibrated rule has a minimum confidence, and a hit table implies the other rule.")


def classify(
    library: Library | Files | None,
    queries: Proteins | Files,
    *,
    method: Method = "set",
    rule: Rule = "calibrated",
    cutoff: Given = "auto",
    min_confidence: Given = "auto",
    tolerate: Given = "auto",
    novel_share: Given = "auto",
    hits: File | None = None,
    curves: bool = False,
    max_identity: float | None = None,
    seed: int = 0,
    search: SearchChoice = "auto",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Analysis:
    """Assign queries to known families and build new ones. `Analysis.at` tries other limits."""
    limits = Limits.parsed(cutoff, min_confidence, tolerate, novel_share)
    settings, monitor = (
        Settings(method, rule, limits, _optional(hits), seed, max_identity, search),
        monitor or Monitor(),
    )
    _check_confidence(limits, [settings.rule_in_use])
    inputs = _library(library, cache, monitor), _proteins(queries, monitor)
    return workflow.analyse(*inputs, settings, monitor, "always" if curves else "for auto", cached=cache).at(limits)


def evaluate(
    library: Library | Files,
    *,
    methods: Sequence[Method] = ("set",),
    rules: Sequence[Rule] = ("calibrated",),
    cutoff: Given = "auto",
    min_confidence: Given = "auto",
    tolerate: Given = "auto",
    hits: File | None = None,
    sample: int = FULL_SAMPLE,
    curves_only: bool = False,
    max_identity: float | None = None,
    seed: int = 0,
    search: SearchChoice = "auto",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Evaluation:
    """Curves for each method and rule, from one search, and a breakdown of the errors at the limits."""
    limits, monitor = Limits.parsed(cutoff, min_confidence, tolerate), monitor or Monitor()
    each = [
        Settings(method, rule, limits, _optional(hits), seed, max_identity, search)
        for method in methods
        for rule in rules
    ]
    _check_confidence(limits, [settings.rule_in_use for settings in each])
    families = _library(library, cache, monitor)
    return workflow.evaluate(families, methods, rules, each[0], monitor, sample, not curves_only, cached=cache)


def search(
    library: Library | Proteins | Files,
    queries: Proteins | Files,
    *,
    cutoff: str | float = LOOSEST_CUTOFF,
    search: SearchChoice = "auto",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Search:
    """Every query-library pair with an e-value below the cutoff. Families are not needed, but help fast search."""
    loosest, monitor = parse_cutoff(cutoff, LOOSEST_SEARCH_CUTOFF) or LOOSEST_CUTOFF, monitor or Monitor()
    if isinstance(library, Proteins):
        library = Library.unlabelled(library)
    elif not isinstance(library, Library):
        library = _targets(_paths(library), cache, monitor)
    return workflow.search(library, _proteins(queries, monitor), loosest, search, monitor, cache)


def read_hierarchy(
    paths: Files,
    *,
    labels: File | None = None,
    levels: str | None = None,
    field: str | int | None = None,
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Atlas:
    """A library of structures, or sequences, each with its family, superfamily and fold."""
    monitor = monitor or Monitor()
    found = structures.read_structures(_paths(paths), monitor, cache)
    return atlas_of(found, _optional(labels), levels, monitor, None if field is None else str(field))


def read_structures(paths: Files, *, monitor: Monitor | None = None) -> Structures:
    """A record for each chain of PDB and mmCIF files, and for each sequence of other files."""
    return structures.as_batch([structures.read_structures(_paths(paths), monitor or Monitor()).structures])


def _atlas(library: Atlas | Files, labels: File | None, cache: bool, monitor: Monitor | None) -> Atlas:
    if not isinstance(library, Atlas):
        return read_hierarchy(library, labels=labels, cache=cache, monitor=monitor)
    if labels:
        raise InputError("This library has its labels already. Give the label table to read_hierarchy instead.")
    return library


def consensus(
    library: Atlas | Files,
    queries: Structures | Files,
    *,
    labels: File | None = None,
    decider: Decider = "blend",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Placement:
    """Place each query in a family, a superfamily or a fold. `Placement.by` gives the other decider's answers."""
    atlas = _atlas(library, labels, cache, monitor)
    batch = queries if isinstance(queries, Structures) else read_structures(queries, monitor=monitor)
    return placing.place(atlas, batch, monitor or Monitor(), cache).by(decider)


def evaluate_consensus(
    library: Atlas | Files,
    *,
    labels: File | None = None,
    sample: int = FULL_SAMPLE,
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Examination:
    """Each component and each consensus, at each level with the ones below hidden."""
    return placing.examine(_atlas(library, labels, cache, monitor), sample, monitor or Monitor(), cache)


def write(
    result: Analysis | Evaluation | Search | Placement | Examination, out: File, *, force: bool = False
) -> list[str]:
    """Write what the command line writes: a folder of tables, or one file for a search.

    Returns a sentence if files of earlier results were removed. Raises FileConflict if a file is in the way that
    SClassify did not write or that has changed since, unless `force` is set. An input is never replaced.
    """
    if isinstance(result, Search):
        files.write_search(result, Path(out), force)
        return []
    if isinstance(result, Analysis | Placement):
        return export(result, out, ["tables"], force=force)
    found = files.evaluation_files(result) if isinstance(result, Evaluation) else placements.examination_files(result)
    return write_results(Path(out), [found], force)


class _Opened(NamedTuple):
    project: project.Project
    source: Source


def _opened(path: File) -> _Opened:
    with reading(Path(path)):
        source = source_of(Path(path))
    return _Opened(project.open_project(Path(path)), source)


def save_project(result: Analysis | Placement, path: File, *, force: bool = False) -> None:
    """Save a project for the window, `open_project` or `open_placement`.

    A result that was opened from a project is saved with all else that was in it, and may replace that file.
    """
    opened: _Opened | None = result.opened_from if isinstance(result, Placement) else result.job.opened_from
    if isinstance(result, Placement):
        whole = replace(opened.project if opened else project.Project(), placing=project.Placing.of(result))
    else:
        whole = project.Project.of(result)
        if opened:
            whole = replace(opened.project, settings=whole.settings, edits=whole.edits)
    opened_as = [opened.source.sha256] if opened else []
    write_recorded_file(Path(path), project.project_writer(whole), whole.sources, force, opened_as)


def open_project(path: File) -> Analysis:
    """Return a project's results for sequences, with their limits and edits."""
    opened = _opened(path)
    job = opened.project.job and replace(opened.project.job, opened_from=opened)
    if (analysis := replace(opened.project, job=job).analysis()) is None:
        raise InputError.at(path, NO_RESULTS.format("results for sequences"))
    return analysis


def open_placement(path: File) -> Placement:
    """Return a project's results for structures."""
    opened = _opened(path)
    if (placed := opened.project.placing.placed) is None:
        raise InputError.at(path, NO_RESULTS.format("results for structures"))
    return replace(placed, opened_from=opened)


def _exported(result: Analysis | Placement, only: Collection[Export], monitor: Monitor) -> ResultFiles:
    if unknown := set(only) - set(EXPORTS):
        raise InputError(f'"{unknown.pop()}" is not an export. Choose from {", ".join(EXPORTS)}.')
    if isinstance(result, Analysis):
        return exports.analysis_files(result, only or EXPORTS, monitor)
    missing = [f"Structures have no export of {name}." for name in only if name not in placements.EXPORTED]
    return replace(placements.placement_files(result, only or EXPORTS, monitor), left_out=missing)


def export(
    result: Analysis | Placement,
    out: File,
    only: Collection[Export] = (),
    monitor: Monitor | None = None,
    *,
    force: bool = False,
) -> list[str]:
    """Write every kind of export, or only some. Returns a sentence for each thing that was left out or removed."""
    monitor = monitor or Monitor()
    return write_results(Path(out), [_exported(result, only, monitor)], force, monitor)


def export_project(
    path: File, out: File, only: Collection[Export] = (), monitor: Monitor | None = None, *, force: bool = False
) -> list[str]:
    """Export a saved project. Where it has results of both kinds, those for structures go in a folder of that name."""
    monitor = monitor or Monitor()
    whole, source = _opened(path)
    if not (results := [result for result in (whole.analysis(), whole.placing.placed) if result]):
        raise InputError.at(path, NO_RESULTS.format("results"))
    parts = [
        replace(_exported(result, only, monitor), subfolder=subfolder, inputs=[source, *whole.sources])
        for result, subfolder in zip(results, ("", STRUCTURES_FOLDER), strict=False)
    ]
    return write_results(Path(out), parts, force, monitor)
