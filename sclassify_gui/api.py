"""SClassify for scripts. docs/api.md has examples."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from sclassify_gui.data.choices import EXPORTS, FULL_SAMPLE, METHODS, RULES, Decider, Export, Method, Rule, SearchChoice
from sclassify_gui.data.evidence import Search
from sclassify_gui.data.hits import LOOSEST_CUTOFF
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.data.settings import Given, RequestedThresholds, Settings, parse_cutoff
from sclassify_gui.data.structures import Structures
from sclassify_gui.io import library_files, structure_files
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.output.overwriting import FileConflict, write_recorded_file
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.io.protein_files import read_entries
from sclassify_gui.io.sequences.queries import join_queries
from sclassify_gui.io.text import reading, source_of
from sclassify_gui.pipeline import evaluate as evaluation_jobs
from sclassify_gui.pipeline import project_file
from sclassify_gui.pipeline.job import Analysis, Placement
from sclassify_gui.pipeline.prepare import prepare
from sclassify_gui.pipeline.project import Project, StructureProject
from sclassify_gui.pipeline.run import final_result
from sclassify_gui.report import exports, files, genomes, placements, tables
from sclassify_gui.report.result_files import STRUCTURES_FOLDER, ResultFiles, write_results
from sclassify_gui.runtime.monitor import Cancelled, Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.validate.consensus import Examination
from sclassify_gui.validate.cross_validation import Evaluation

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
    "genomes",
    "open_placement",
    "open_project",
    "placements",
    "prepare_library",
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
    return library_files.open_library(listed, _optional(labels), how, cache, monitor or Monitor())


def read_proteins(paths: Files, *, monitor: Monitor | None = None) -> Proteins:
    """Return every record, in input order. One that cannot be used has no residues, and a note that says why."""
    return join_queries([read_entries(path, monitor or Monitor()).proteins for path in _paths(paths)])


def _library(library: Library | Files | None, cache: bool, monitor: Monitor) -> Library:
    return library if isinstance(library, Library) else read_library(library or [], cache=cache, monitor=monitor)


def prepare_library(
    library: Library | Files,
    *,
    methods: Sequence[Method] = METHODS,
    rules: Sequence[Rule] = RULES,
    max_identity: float | None = None,
    seed: int = 0,
    search: SearchChoice = "auto",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> PreparedLibrary:
    """Index a library and fit its models, so that jobs with these settings start at once. `write` saves it.

    A library from `read_hierarchy` is prepared for `consensus`, which has none of these settings.
    """
    monitor = monitor or Monitor()
    if not (methods and rules):
        raise InputError("Give at least one method and one rule to prepare the library for.")
    for method in methods:
        for rule in _sequence_rules(rules):
            Settings(method, rule)  # this refuses a name that is not known
    if not isinstance(library, Library):
        paths = _paths(library)
        read = read_hierarchy if library_files.is_for_consensus(paths) else read_library
        library = read(paths, cache=cache, monitor=monitor)
    settings = Settings(seed=seed, max_identity=max_identity, search=search)
    return prepare(library, settings, monitor, rules, methods, cache)


def _sequence_rules(rules: Sequence[Rule]) -> Sequence[Rule]:
    if unknown := set(rules) - set(RULES):
        raise InputError(f'"{unknown.pop()}" is not a rule. Choose from {", ".join(RULES)}.')
    return rules


def _proteins(proteins: Proteins | Files, monitor: Monitor) -> Proteins:
    return proteins if isinstance(proteins, Proteins) else read_proteins(proteins, monitor=monitor)


def _check_confidence(requested: RequestedThresholds, rules: Sequence[Rule]) -> None:
    if requested.min_confidence is not None and "calibrated" not in rules:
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
    """Assign queries to known families and build new ones. `Analysis.at` tries other thresholds."""
    monitor = monitor or Monitor()
    requested = RequestedThresholds.parsed(cutoff, min_confidence, tolerate, novel_share)
    _sequence_rules([rule])
    settings = Settings(method, rule, requested, _optional(hits), seed, max_identity, search)
    _check_confidence(requested, [settings.rule_in_use])
    families = _library(library, cache, monitor)
    batch = _proteins(queries, monitor)
    return final_result(families, batch, settings, monitor, curves="always" if curves else "for auto", cache=cache)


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
    """Cross-validate each method and rule on the library, and break down their errors at the thresholds."""
    requested = RequestedThresholds.parsed(cutoff, min_confidence, tolerate)
    monitor = monitor or Monitor()
    each = [
        Settings(method, rule, requested, _optional(hits), seed, max_identity, search)
        for method in methods
        for rule in _sequence_rules(rules)
    ]
    _check_confidence(requested, [settings.rule_in_use for settings in each])
    families = _library(library, cache, monitor)
    return evaluation_jobs.evaluate(families, methods, rules, each[0], monitor, sample, not curves_only, cache=cache)


def search(
    library: Library | Proteins | Files,
    queries: Proteins | Files,
    *,
    cutoff: str | float = LOOSEST_CUTOFF,
    search: SearchChoice = "auto",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Search:
    """Return every pair of a query and a member below the cutoff. Families are not needed, but help fast search."""
    loosest = parse_cutoff(cutoff, LOOSEST_SEARCH_CUTOFF) or LOOSEST_CUTOFF
    monitor = monitor or Monitor()
    if isinstance(library, Proteins):
        library = Library.unlabelled(library)
    elif not isinstance(library, Library):
        library = library_files.open_targets(_paths(library), cache, monitor)
    return evaluation_jobs.search(library, _proteins(queries, monitor), loosest, search, monitor, cache)


def read_hierarchy(
    paths: Files,
    *,
    labels: File | None = None,
    levels: str | None = None,
    field: str | int | None = None,
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Library:
    """Return a library of structures or sequences, each with its family, superfamily and fold."""
    name = None if field is None else str(field)
    return library_files.open_hierarchy(_paths(paths), _optional(labels), levels, name, cache, monitor or Monitor())


def read_structures(paths: Files, *, monitor: Monitor | None = None) -> Structures:
    """Return a record for each chain of PDB and mmCIF files, and for each sequence of other files."""
    return structure_files.join_structures(
        [structure_files.read_structures(_paths(paths), monitor or Monitor()).structures]
    )


def _hierarchy(library: Library | Files, labels: File | None, cache: bool, monitor: Monitor | None) -> Library:
    if not isinstance(library, Library):
        return read_hierarchy(library, labels=labels, cache=cache, monitor=monitor)
    if labels:
        raise InputError("This library has its labels already. Give the label table to read_hierarchy instead.")
    return library


def consensus(
    library: Library | Files,
    queries: Structures | Files,
    *,
    labels: File | None = None,
    decider: Decider = "blend",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Placement:
    """Place each query in a family, a superfamily or a fold. `Placement.by` gives the other decider's answers."""
    monitor = monitor or Monitor()
    library = _hierarchy(library, labels, cache, monitor)
    batch = queries if isinstance(queries, Structures) else read_structures(queries, monitor=monitor)
    placed = final_result(library, batch, Settings(rule="consensus"), monitor, cache=cache)
    assert isinstance(placed, Placement)
    return placed.by(decider)


def evaluate_consensus(
    library: Library | Files,
    *,
    labels: File | None = None,
    sample: int = FULL_SAMPLE,
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Examination:
    """Cross-validate each component and each decider, at each level with the ones below hidden."""
    return evaluation_jobs.examine(_hierarchy(library, labels, cache, monitor), sample, monitor or Monitor(), cache)


def write(
    result: Analysis | Evaluation | Search | Examination | PreparedLibrary, out: File, *, force: bool = False
) -> list[str]:
    """Write what the command line writes: a folder of tables, or one file for a search or a prepared library.

    Returns a sentence if files of earlier results were removed. Raises FileConflict if a file is in the way that
    SClassify did not write or that has changed since, unless `force` is set. An input is never replaced.
    """
    if isinstance(result, PreparedLibrary):
        result.save(Path(out), force)
        return []
    if isinstance(result, Search):
        files.write_search(result, Path(out), force)
        return []
    if isinstance(result, Analysis):
        return export(result, out, ["tables"], force=force)
    found = files.evaluation_files(result) if isinstance(result, Evaluation) else placements.examination_files(result)
    return write_results(Path(out), [found], force)


class _Opened(NamedTuple):
    project: Project
    source: Source


def _opened(path: File) -> _Opened:
    with reading(Path(path)):
        source = source_of(Path(path))
    return _Opened(project_file.open_project(Path(path)), source)


def save_project(result: Analysis, path: File, *, force: bool = False) -> None:
    """Save a project for the window, `open_project` or `open_placement`.

    A result that was opened from a project is saved with all else that was in it, and may replace that file.
    """
    opened: _Opened | None = result.job.opened_from
    if isinstance(result, Placement):
        whole = replace(opened.project if opened else Project(), structures=StructureProject.of(result))
    elif opened:
        whole = replace(opened.project, settings=result.settings, edits=result.edits)
    else:
        whole = Project.of(result)
    opened_as = [opened.source.sha256] if opened else []
    write_recorded_file(Path(path), project_file.project_writer(whole), whole.sources, force, opened_as)


def open_project(path: File) -> Analysis:
    """Return a project's results for sequences as they were saved, with their thresholds and edits."""
    opened = _opened(path)
    job = opened.project.job and replace(opened.project.job, opened_from=opened)
    if (analysis := replace(opened.project, job=job).analysis()) is None:
        raise InputError.at(path, NO_RESULTS.format("results for sequences"))
    return analysis


def open_placement(path: File) -> Placement:
    """Return a project's results for structures as they were saved."""
    opened = _opened(path)
    structures = opened.project.structures
    job = structures.job and replace(structures.job, opened_from=opened)
    if (placed := replace(structures, job=job).placed) is None:
        raise InputError.at(path, NO_RESULTS.format("results for structures"))
    return placed


def _exported(result: Analysis, only: Collection[Export], monitor: Monitor) -> ResultFiles:
    if unknown := set(only) - set(EXPORTS):
        raise InputError(f'"{unknown.pop()}" is not an export. Choose from {", ".join(EXPORTS)}.')
    return exports.result_files(result, result.annotation_at, only, monitor)


def export(
    result: Analysis,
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
    if not (results := [result for result in (whole.analysis(), whole.structures.placed) if result]):
        raise InputError.at(path, NO_RESULTS.format("results"))
    parts = [
        replace(_exported(result, only, monitor), subfolder=subfolder, inputs=[source, *whole.sources])
        for result, subfolder in zip(results, ("", STRUCTURES_FOLDER), strict=False)
    ]
    return write_results(Path(out), parts, force, monitor)
