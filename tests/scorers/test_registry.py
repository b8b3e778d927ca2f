"""A new scorer needs its own module and a place in the list, and nothing else."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from support import hits

from sclassify_gui import api
from sclassify_gui.io.prepared import Part
from sclassify_gui.scorers.base import Scorer
from sclassify_gui.scorers.registry import SCORERS


class Lengths(NamedTuple):
    values: np.ndarray


LENGTHS = Part("lengths", Lengths, lambda found, library: len(found.values) == library.member_count)


def test_a_scorer_with_an_index_of_its_own(world, tmp_path):
    built = []

    class NearestLength(Scorer):
        def applies(self, rule):
            return rule == "average"

        def indexes(self):
            return {LENGTHS: lambda library: built.append(1) or Lengths(library.proteins.lengths)}

        def search(self, prepared, evidence):
            lengths = self.request.queries.lengths
            nearest = abs(LENGTHS.of(prepared).values - lengths[:, None]).argmin(axis=1)
            return replace(evidence, hits=hits([(row, at, 9.0) for row, at in enumerate(nearest)], 0, len(lengths)))

    SCORERS.append(NearestLength)
    try:
        api.write(api.prepare_library(world.library, rules=["average"], methods=["single"]), tmp_path / "a.sclib")
        analysis = api.classify(
            tmp_path / "a.sclib", world.queries, rule="average", method="single", cutoff=1, cache=False
        )
    finally:
        SCORERS.remove(NearestLength)
    assert built == [1] and set(api.tables.assignments(analysis)["score"]) == {9.0}
