"""Judge the new families of a proteome by its Pfam domains, on the proteins that those cover well."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.proteins import Proteins

WELL_COVERED = 0.6


class Domains(NamedTuple):
    families: tuple[str, ...]  # in order along the protein
    clans: frozenset[str]


def read_domains(path: Path, proteins: Proteins) -> dict[int, Domains]:
    """By index, for the proteins that are well covered. The table has a row for each domain."""
    rows_of = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            rows_of[row["query"]].append(row)
    found = {}
    for index, id_ in enumerate(proteins.ids):
        rows = rows_of[id_]
        if (
            rows
            and sum(int(row["end"]) + 1 - int(row["start"]) for row in rows) >= WELL_COVERED * proteins.lengths[index]
        ):
            found[index] = Domains(tuple(row["family"] for row in rows), frozenset(row["clan"] for row in rows))
    return found


def mixed_and_together(domains: dict[int, Domains], clusters: np.ndarray, counted: np.ndarray) -> tuple[float, float]:
    """Mixed: of the proteins in clusters of two or more, those whose cluster has two with no clan in common.

    Together: of the other proteins with the same domains as one, the mean share that are in its cluster.
    """
    by_cluster, by_layout = defaultdict(list), defaultdict(list)
    for index, found in domains.items():
        if counted[index]:
            by_cluster[clusters[index]].append(found.clans)
            by_layout[found.families].append(clusters[index])
    is_mixed = []
    for clans in by_cluster.values():
        is_mixed += [any(one.isdisjoint(other) for one in clans for other in clans)] * len(clans) * (len(clans) > 1)
    shares = [(homes.count(home) - 1) / (len(homes) - 1) for homes in by_layout.values() if homes[1:] for home in homes]
    return float(np.mean(is_mixed)), float(np.mean(shares))
