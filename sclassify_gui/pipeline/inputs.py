"""The libraries and batches of queries that are open, each of which can be switched off."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from sclassify_gui.data.annotation import Annotation, Status
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.table import Table, problem_table
from sclassify_gui.io.labels.family_names import with_names_reconciled
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.library import AS_DETECTED, LibraryContents, join_libraries
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.io.sequences.queries import join_queries
from sclassify_gui.runtime.problems import counted


def name_of(paths: tuple[Path, ...]) -> str:
    """Return a short name for files that were opened together."""
    return paths[0].absolute().name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


@dataclass(frozen=True, eq=False)
class OpenLibrary:
    """A library in the list of inputs."""

    paths: tuple[Path, ...]  # or a name, where it has no file
    library: Library
    enabled: bool = True
    contents: LibraryContents | None = None  # while these are at hand, the families can be chosen again
    how: Labelling = AS_DETECTED

    @property
    def summary(self) -> str:
        """Its size in words."""
        families = counted(len(self.library.families), "family", "families")
        return f"{counted(self.library.member_count, 'protein')}, {families}"


@dataclass(frozen=True, eq=False)
class OpenQueries:
    """A batch of queries in the list of inputs."""

    paths: tuple[Path, ...]
    proteins: Proteins
    enabled: bool = True

    @property
    def summary(self) -> str:
        """Its size in words."""
        return counted(len(self.proteins), "protein")


Item = OpenLibrary | OpenQueries


def _identity(item: Item) -> tuple[type, tuple[Path, ...]]:
    return type(item), tuple(path.absolute() for path in item.paths)


@dataclass(frozen=True, eq=False)
class Inputs:
    """The open items, and the one library and one batch that those which are switched on make together."""

    items: tuple[Item, ...] = ()
    library: Library = field(default_factory=Library.empty)
    queries: Proteins = field(default_factory=Proteins.empty)
    problems: Table = field(default_factory=lambda: problem_table(()))

    @classmethod
    def of(cls, library: Library, queries: Proteins) -> "Inputs":
        """Return these two as the only inputs."""

        def paths(files: Iterable[str]) -> tuple[Path, ...]:
            return tuple(map(Path, dict.fromkeys(files)))

        def item_for(part: Library) -> OpenLibrary:
            is_one_file = part.is_excerpt or (isinstance(part, PreparedLibrary) and part.file)
            return OpenLibrary(paths([part.proteins.sources[0].path] if is_one_file else part.proteins.files), part)

        items: list[Item] = [
            *map(item_for, library.joined_from or [library]),
            OpenQueries(paths(queries.files), queries),
        ]
        return cls(tuple(item for item in items if item.paths), library, queries)

    @classmethod
    def of_items(cls, items: tuple[Item, ...]) -> "Inputs":
        """Return exactly these items as the inputs."""
        return cls()._rebuilt(items, items)

    def fresh_name(self, stem: str) -> tuple[Path]:
        """Return an unused name, such as "Pasted text 2", for an item that has no file."""
        taken = {item.paths for item in self.items}
        return next(name for name in ((Path(f"{stem} {number}"),) for number in count(1)) if name not in taken)

    def with_items(self, *added: Item) -> "Inputs":
        """Return the inputs with these items. Opening the same files again replaces them."""
        return self._rebuilt(tuple({_identity(item): item for item in (*self.items, *added)}.values()), added)

    def with_new(self, *added: Item) -> "Inputs":
        """Add items that were just read. A library's families are named to fit those of the libraries already here."""
        inputs = self
        for item in added:
            others = [each for each in inputs.items if _identity(each) != _identity(item)]
            libraries = [each.library for each in others if isinstance(each, OpenLibrary)]
            if isinstance(item, OpenLibrary) and libraries:
                item = replace(item, library=with_names_reconciled(item.library, libraries))
            inputs = inputs.with_items(item)
        return inputs

    def without(self, *removed: Item) -> "Inputs":
        """Return the inputs without these items."""
        gone = set(map(_identity, removed))
        return self._rebuilt(tuple(item for item in self.items if _identity(item) not in gone), removed)

    def _rebuilt(self, items: tuple[Item, ...], changed: tuple[Item, ...]) -> "Inputs":
        """A side that has not changed stays the same object, which spares looking for its pairs."""
        library = self.library
        queries = self.queries
        enabled = [item for item in items if item.enabled]
        if any(isinstance(item, OpenLibrary) for item in changed):
            library = join_libraries([item.library for item in enabled if isinstance(item, OpenLibrary)])
        if any(isinstance(item, OpenQueries) for item in changed):
            queries = join_queries([item.proteins for item in enabled if isinstance(item, OpenQueries)])
        return Inputs(items, library, queries, problem_table((*library.proteins.problems, *queries.problems)))

    def grown(self, annotation: Annotation, families: np.ndarray) -> "Inputs":
        """Return the inputs with these new families as a library. The other queries stay, sorted into two batches.

        Of a query that has only a part in one of the families, that part is added, and the query stays.
        """
        promoted = np.isin(annotation.family_of, families)
        unassigned = annotation.status == Status.unassigned

        def part(chosen: np.ndarray) -> Proteins:
            proteins = self.queries.take(np.flatnonzero(chosen))
            places = set(zip(proteins.files, proteins.lines.tolist(), strict=True))
            return replace(proteins, problems=tuple(p for p in proteins.problems if (p.file, p.line) in places))

        is_added = np.isin(annotation.segment_families, families)
        pieces = self.queries.cut(annotation.parts.segments.where(is_added[len(promoted) :]))
        members = Proteins.join([part(promoted), replace(pieces, problems=(), sources=())])
        labels = annotation.families[annotation.segment_families[is_added]]
        added: list[Item] = [OpenLibrary(self.fresh_name("Added families"), Library.of(members, labels))]
        for stem, chosen in (("Classified earlier", ~promoted & ~unassigned), ("Carried over", unassigned)):
            if chosen.any():
                added.append(OpenQueries(self.fresh_name(stem), part(chosen)))
        batches = [item for item in self.items if isinstance(item, OpenQueries) and item.enabled]
        return self.without(*batches).with_new(*added)
