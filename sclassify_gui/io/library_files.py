"""Open a library from any mix of sequence files, structure files and prepared files."""

from collections.abc import Sequence
from pathlib import Path

from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.cache import parsed_once
from sclassify_gui.io.hierarchy import library_in_hierarchy
from sclassify_gui.io.labels.family_names import with_names_reconciled
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.library import AS_DETECTED, join_libraries, label, label_if_possible, read_contents
from sclassify_gui.io.prepared import PreparedLibrary, is_prepared_file, is_prepared_hierarchy
from sclassify_gui.io.structure_files import holds_structures, read_structures
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError

_HAS_ITS_FAMILIES = "A prepared library has its families already. To choose others, prepare it again from its sources."
_OF_STRUCTURES = (
    "This library was prepared for structures. Use it with `sclassify consensus`, or under View > Structures."
)
_OF_SEQUENCES = "This library was prepared with no hierarchy. Use it with `sclassify classify`."


def is_for_consensus(paths: Sequence[Path]) -> bool:
    """Tell, in no time, whether these files are structures or a library that was prepared for the consensus."""
    if any(map(is_prepared_file, paths)):
        return any(map(is_prepared_hierarchy, paths))
    return holds_structures(paths)


def load_prepared(path: Path, with_hierarchy: bool, monitor: Monitor) -> PreparedLibrary:
    """Read a prepared file, and refuse one that was made for the other kind of job."""
    monitor.report("Reading", 0)
    library = PreparedLibrary.load(path)
    if library.has_hierarchy != with_hierarchy:
        raise InputError.at(path, _OF_STRUCTURES if library.has_hierarchy else _OF_SEQUENCES)
    return library


def open_library(paths: Sequence[Path], labels: Path | None, how: Labelling, cache: bool, monitor: Monitor) -> Library:
    """Return one library of the families in all these files."""
    prepared = list(filter(is_prepared_file, paths))
    sources = [path for path in paths if path not in prepared]
    if not sources and (labels or how != AS_DETECTED):
        raise InputError.at(prepared[0], _HAS_ITS_FAMILIES)

    def read() -> Library:
        return join_libraries([label(read_contents(sources, labels, monitor), how)])

    parts: list[Library] = []
    for path in prepared:
        library = load_prepared(path, with_hierarchy=False, monitor=monitor)
        parts.append(with_names_reconciled(library, parts) if parts else library)
    if sources:
        library_read = parsed_once([*sources, *filter(None, [labels])], (how, labels), Library, read, cache)
        parts.append(with_names_reconciled(library_read, parts) if parts else library_read)
    return parts[0] if len(parts) == 1 else join_libraries(parts)


def open_targets(paths: Sequence[Path], cache: bool, monitor: Monitor) -> Library:
    """Return proteins to search. They keep their families if they have any, because those help fast search."""
    if prepared := list(filter(is_prepared_file, paths)):
        library = open_library(prepared, None, AS_DETECTED, cache, monitor)
        others = [path for path in paths if path not in prepared]
        if not others:
            return library
        return Library.unlabelled(Proteins.join([library.proteins, open_targets(others, cache, monitor).proteins]))

    def read() -> Library:
        return label_if_possible(read_contents(paths, None, monitor))

    return parsed_once(paths, "labelled if possible", Library, read, cache)


def open_hierarchy(
    paths: Sequence[Path], labels: Path | None, levels: str | None, field: str | None, cache: bool, monitor: Monitor
) -> Library:
    """Return a library of structures or sequences, each with its family, superfamily and fold."""
    prepared = next(filter(is_prepared_file, paths), None)
    if not prepared:
        return library_in_hierarchy(read_structures(paths, monitor, cache), labels, levels, monitor, field)
    if labels or levels or field:
        raise InputError.at(prepared, _HAS_ITS_FAMILIES)
    if len(paths) > 1:
        raise InputError.at(prepared, "A prepared library of structures cannot be joined with other files.")
    return load_prepared(prepared, with_hierarchy=True, monitor=monitor)
