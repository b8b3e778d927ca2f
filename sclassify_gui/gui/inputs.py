"""The libraries and queries that are open: a frozen value, rebuilt in a worker."""

from dataclasses import dataclass, field
from pathlib import Path

from sclassify_gui.formats.labelling import Labelling
from sclassify_gui.formats.library import Contents, join_libraries
from sclassify_gui.formats.queries import join_queries
from sclassify_gui.model.problems import counted
from sclassify_gui.model.proteins import Library, Proteins
from sclassify_gui.model.table import Table
from sclassify_gui.report import tables


def name_of(paths: tuple[Path, ...]) -> str:
    return paths[0].absolute().name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")


@dataclass(frozen=True, eq=False)
class OpenLibrary:
    contents: Contents
    how: Labelling
    library: Library
    enabled: bool = True

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.contents.paths

    @property
    def summary(self) -> str:
        return f"{counted(len(self.library), 'protein')}, {counted(len(self.library.families), 'family', 'families')}"


@dataclass(frozen=True, eq=False)
class OpenQueries:
    paths: tuple[Path, ...]
    proteins: Proteins
    enabled: bool = True

    @property
    def summary(self) -> str:
        return counted(len(self.proteins), "protein")


Item = OpenLibrary | OpenQueries


@dataclass(frozen=True, eq=False)
class Inputs:
    items: tuple[Item, ...] = ()
    library: Library = field(default_factory=Library.empty)
    queries: Proteins = field(default_factory=Proteins.empty)
    problems: Table = field(default_factory=lambda: tables.problems(()))

    def with_item(self, item: Item) -> "Inputs":
        """Opening the same files again replaces them."""
        items = {_identity(each): each for each in (*self.items, item)}
        return self._rebuilt(tuple(items.values()), item)

    def without(self, item: Item) -> "Inputs":
        return self._rebuilt(tuple(each for each in self.items if _identity(each) != _identity(item)), item)

    def _rebuilt(self, items: tuple[Item, ...], changed: Item) -> "Inputs":
        """The other side stays the same object, so that its searches can be used again."""
        library, queries, enabled = self.library, self.queries, [item for item in items if item.enabled]
        if isinstance(changed, OpenLibrary):
            library = join_libraries([item.library for item in enabled if isinstance(item, OpenLibrary)])
        else:
            queries = join_queries([item.proteins for item in enabled if isinstance(item, OpenQueries)])
        return Inputs(items, library, queries, tables.problems((*library.proteins.problems, *queries.problems)))


def _identity(item: Item) -> tuple[type, tuple[Path, ...]]:
    return type(item), tuple(path.absolute() for path in item.paths)
