"""Whole proteins against a library of domains: made-up fusions and fragments of Pfam domains, and E. coli."""

import numpy as np
from common import data_folder, part, tenth_and_rest

from sclassify_gui import api
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.result import Result
from sclassify_gui.data.table import Table
from sclassify_gui.io.records import Records

FRAGMENTS = 500
OVERLAP = 0.5  # of the domain and of the region, each


def known_regions(result: Result) -> Table:
    regions = api.tables.regions(result)
    return regions.take(np.flatnonzero(regions["status"] == "known"))


def made_of(sequences: list[str]) -> Proteins:
    records = Records("made up")
    for number, sequence in enumerate(sequences):
        records.add(str(number), "", sequence, 0)
    return records.finish()


def fusions(library: Library, domains: Library, name: str, **how: object) -> None:
    """A region is right if it lies on a domain of its family. Domains of families not in the library count only so."""
    rng = np.random.default_rng(0)
    cuts = np.cumsum(rng.integers(2, 4, domains.member_count))
    groups = np.split(rng.permutation(domains.member_count), cuts[cuts < domains.member_count - 1])
    queries = made_of(["".join(map(domains.proteins.sequence, group)) for group in groups])
    regions, found, right = known_regions(api.classify(library, queries, **how)), set(), 0
    for query, start, end, family in zip(*(regions[name] for name in ("query", "start", "end", "family")), strict=True):
        group = groups[int(query)]
        ends, lengths = np.cumsum(domains.proteins.lengths[group]), domains.proteins.lengths[group]
        shared = np.minimum(ends, end) - np.maximum(ends - lengths, start - 1)
        matched = group[(shared >= OVERLAP * np.maximum(lengths, end - start + 1)) & (domains.labels[group] == family)]
        found, right = found.union(matched), right + bool(len(matched))
    known = np.count_nonzero(np.isin(domains.labels, library.families))
    print(f"{name}: {len(found) / known:.1%} of {known:,} domains found; {right / len(regions):.1%} of regions right")


def fragments(library: Library, domains: Library) -> None:
    chosen = np.flatnonzero(domains.proteins.lengths >= 120)[:: domains.member_count // FRAGMENTS // 2]
    halves = [sequence[: len(sequence) // 2] for sequence in map(domains.proteins.sequence, chosen)]
    for name, queries in (("Halves", made_of(halves)), ("The same, whole", domains.proteins.take(chosen))):
        table = api.tables.assignments(api.classify(library, queries, method="single"))
        right = table["family"] == domains.labels[chosen]
        flagged = np.mean(["Fragment" in note for note in table["note"][right]])
        print(f"{name}: {right.mean():.1%} of {len(chosen)} right; {flagged:.1%} of those flagged as fragments")


if __name__ == "__main__":
    data = data_folder(__doc__)
    tenth, rest = tenth_and_rest(pfam := api.read_library(data / "pfam.fa.gz"))
    fusions(rest, tenth, "Two or three withheld domains joined")
    fusions(part(rest, np.flatnonzero(rest.family_of % 3)), tenth, "The same, with a third of the families unknown")
    fragments(rest, tenth)
    analysis = api.classify(pfam, data / "ecoli.fa.gz")
    regions, result = known_regions(analysis), analysis.annotation
    several = np.count_nonzero(np.bincount(result.regions.queries) > 1)
    print(
        f"E. coli: {len(regions):,} regions in {len(set(regions['query'])):,} proteins, {several} with several; ",
        end="",
    )
    print(f"{result.new_families} new families, the largest of {result.sizes[result.known_families]}")
