"""The tables that compare the query files, each of which is taken to be a genome."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import texts
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Column, Table, file_name

NO_GROUP = -1


class Orthogroups(NamedTuple):
    """The orthologue-like groups of two or more queries, by family and then from the largest down."""

    names: np.ndarray
    families: np.ndarray
    group_of: np.ndarray  # per query, or NO_GROUP

    @classmethod
    def of(cls, result: Result) -> "Orthogroups":
        """Return the groups: the orthologues that are in one family as the result stands."""
        # Orthologues may differ in which of their regions is the strongest, so each goes by the first of its families.
        family_of = result.annotation.family_of.copy()
        np.minimum.at(family_of, result.annotation.regions.queries, result.annotation.regions.families)
        group_of = np.full(len(family_of), NO_GROUP)
        if result.orthologues is None:
            return cls(texts([]), group_of[:0], group_of)
        queries = result.queries.content_order(result.settings.seed)
        queries = queries[family_of[queries] != NO_FAMILY]
        keys = family_of[queries] * len(family_of) + result.orthologues[queries]
        _, firsts, key_of, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        families = family_of[queries[firsts]]
        order = np.lexsort((firsts, -sizes, families))
        order = order[sizes[order] > 1]
        numbers = np.full(len(sizes), NO_GROUP)
        numbers[order] = np.arange(len(order))
        group_of[queries] = numbers[key_of]
        families = families[order]
        ranks = 1 + np.arange(len(order)) - np.searchsorted(families, families)
        names = map("{}.og{}".format, result.annotation.families[families], ranks.tolist())
        return cls(texts(names), families, group_of)

    @property
    def labels(self) -> np.ndarray:
        """The name of each query's group, empty where it has none."""
        return np.append(self.names, "")[self.group_of]


def _column_names(files: list[str], taken: list[str]) -> list[str]:
    """Return a heading for each file: its name, or "file" and its path where the name is ambiguous or taken."""
    names = list(map(file_name, files))
    return [
        name if names.count(name) == 1 and name not in taken else f"file {path}"
        for name, path in zip(names, files, strict=True)
    ]


def _by_file(result: Result, name: str, first: tuple[Column, ...], rows: np.ndarray, queries: np.ndarray) -> Table:
    """Return a table that starts with these columns, and counts each of the queries in its row and its file."""
    files, file_of = result.queries.file_numbers
    counts = np.zeros((len(first[0].values), len(files)), np.int32)
    np.add.at(counts, (rows, file_of[queries]), 1)
    present = np.count_nonzero(counts, axis=1)
    has_several = len(files) > 1
    presence = texts(["", "accessory", "core"])[has_several * (1 + (present == len(files)))]
    single_copy = texts(["", "no", "yes"])[has_several * (1 + (counts == 1).all(axis=1))]
    fixed = (
        *first,
        Column("queries", counts.sum(axis=1), "From all files."),
        Column("files", present, "Query files with a member."),
        Column("presence", presence, "core: every file has a member. accessory: only some do."),
        Column("single_copy", single_copy, "Whether every file has exactly one member."),
    )
    names = _column_names(files, [column.name for column in fixed])
    per_file = (Column(name, values, help=path) for name, values, path in zip(names, counts.T, files, strict=True))
    return Table(name, (*fixed, *per_file))


def families_by_file(result: Result) -> Table:
    """Return how many queries of each file are in each family, and which families are core or single-copy."""
    annotation = result.annotation
    used = annotation.used_families
    first = (
        Column("family", annotation.families[used], "Each family that has a query or a region of one."),
        Column("status", texts(["new", "known"])[(used < annotation.known_families).astype(int)], "Known or new."),
    )
    families, queries = annotation.memberships
    return _by_file(result, "families_by_file", first, np.searchsorted(used, families), queries)


def orthogroups(result: Result) -> Table:
    """Return the same for the orthologue-like groups within the families. With one query file there are none."""
    groups = Orthogroups.of(result)
    first = (
        Column("orthogroup", groups.names, "Queries of one family that are each other's closest across the files."),
        Column("family", result.annotation.families[groups.families], "The family that they are in."),
    )
    members = np.flatnonzero(groups.group_of != NO_GROUP)
    return _by_file(result, "orthogroups", first, groups.group_of[members], members)
