"""SClassify for scripts. docs/api.md has examples."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path

from sclassify_gui import analysis as workflow
from sclassify_gui import placing, project
from sclassify_gui.analysis import Search
from sclassify_gui.evaluate.sample import FULL_SAMPLE
from sclassify_gui.formats import structures
from sclassify_gui.formats.archive import Record
from sclassify_gui.formats.hierarchy import atlas_of
from sclassify_gui.formats.labelling import Labelling
from sclassify_gui.formats.library import join_libraries, label, label_if_possible, read_contents
from sclassify_gui.formats.queries import join_queries
from sclassify_gui.formats.recall import recalled
from sclassify_gui.formats.sequences import read_entries
from sclassify_gui.formats.stored import load_library, store_library
from sclassify_gui.job import Analysis
from sclassify_gui.model.choices import EXPORTS, Decider, Export, Method, Rule, SearchChoice
from sclassify_gui.model.hits import LOOSEST_CUTOFF
from sclassify_gui.model.monitor import Cancelled, Monitor
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Library, Proteins
from sclassify_gui.model.settings import Given, Limits, Settings, parse_cutoff
from sclassify_gui.model.structures import Atlas, Structures
from sclassify_gui.placing import Examination, Placement
from sclassify_gui.report import exports, files, placements, tables
from sclassify_gui.study import Evaluation

__all__ = [
    "Cancelled",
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
    """Files or folders. Equal family names are one family."""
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
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Atlas:
    """A library of structures, or sequences, each with its family, superfamily and fold."""
    monitor = monitor or Monitor()
    return atlas_of(structures.read_structures(_paths(paths), monitor, cache), _optional(labels), levels, monitor)


def read_structures(paths: Files, *, monitor: Monitor | None = None) -> Structures:
    """A record for each chain of PDB and mmCIF files, and for each sequence of other files."""
    return structures.as_batch([structures.read_structures(_paths(paths), monitor or Monitor()).structures])


def consensus(
    library: Atlas,
    queries: Structures | Files,
    *,
    decider: Decider = "blend",
    cache: bool = True,
    monitor: Monitor | None = None,
) -> Placement:
    """Place each query in a family, a superfamily or a fold. `Placement.by` gives the other decider's answers."""
    batch = queries if isinstance(queries, Structures) else read_structures(queries, monitor=monitor)
    return placing.place(library, batch, monitor or Monitor(), cache).by(decider)


def evaluate_consensus(
    library: Atlas, *, sample: int = FULL_SAMPLE, cache: bool = True, monitor: Monitor | None = None
) -> Examination:
    """Each component and each consensus, at each level with the ones below hidden."""
    return placing.examine(library, sample, monitor or Monitor(), cache)


def write(result: Analysis | Evaluation | Search | Placement | Examination, out: File) -> None:
    """What the command line writes: a folder of tables, or one file for a search."""
    if isinstance(result, Analysis):
        files.write_analysis(result, Path(out))
    elif isinstance(result, Evaluation):
        files.write_evaluation(result, Path(out))
    elif isinstance(result, Placement):
        placements.write_placement(result, Path(out))
    elif isinstance(result, Examination):
        placements.write_examination(result, Path(out))
    else:
        files.write_search(result, Path(out))


def save_project(result: Analysis | Placement, path: File) -> None:
    """For the window, or for `open_project` or `open_placement`."""
    if isinstance(result, Placement):
        whole, sources = project.Project(placing=project.Placing.of(result)), result.sources
    else:
        whole, sources = project.Project.of(result), result.job.sources
    files.spare_inputs([Path(path)], sources)
    project.save_project(whole, Path(path))


def open_project(path: File) -> Analysis:
    """With its cutoff and its edits."""
    if (analysis := project.open_project(Path(path)).analysis()) is None:
        raise InputError.at(path, NO_RESULTS.format("results for sequences"))
    return analysis


def open_placement(path: File) -> Placement:
    if (placed := project.open_project(Path(path)).placing.placed) is None:
        raise InputError.at(path, NO_RESULTS.format("results for structures"))
    return placed


def export(
    result: Analysis | Placement, out: File, only: Collection[Export] = (), monitor: Monitor | None = None
) -> list[str]:
    """Every kind of export, or only some. Returns a sentence for each thing that had to be left out."""
    if unknown := set(only) - set(EXPORTS):
        raise InputError(f'"{unknown.pop()}" is not an export. Choose from {", ".join(EXPORTS)}.')
    if isinstance(result, Analysis):
        return exports.export(result, Path(out), only or EXPORTS, monitor or Monitor())
    placements.write_placement(result, Path(out), only or EXPORTS)
    return [f"Structures have no export of {name}." for name in only if name not in placements.EXPORTED]


def export_project(path: File, out: File, only: Collection[Export] = (), monitor: Monitor | None = None) -> list[str]:
    """Where it has results of both kinds, those for structures go in a folder of that name."""
    whole = project.open_project(Path(path))
    if not (results := [result for result in (whole.analysis(), whole.placing.placed) if result]):
        raise InputError.at(path, NO_RESULTS.format("results"))
    folders = (Path(out), Path(out, "structures"))
    return [
        each for result, folder in zip(results, folders, strict=False) for each in export(result, folder, only, monitor)
    ]
