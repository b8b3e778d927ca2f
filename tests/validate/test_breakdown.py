import itertools

import numpy as np
import pytest
import support

from sclassify_gui import api
from sclassify_gui.classify.average import Batch, run
from sclassify_gui.data.library import Library
from sclassify_gui.report import evaluation as report
from sclassify_gui.validate.curves import published_placer
from sclassify_gui.validate.splits import Splitter


@pytest.mark.parametrize("method", ["set", "sequential"])
def test_batches_side_by_side_end_as_they_would_one_by_one(method):
    rng, library = np.random.default_rng(0), support.library([f"f{n % 7}" for n in range(80)])
    triples = [
        (a, b, rng.integers(1, 9999) / 256) for a, b in itertools.combinations(range(80), 2) if rng.random() < 0.08
    ]
    triples += [(b, a, significance) for a, b, significance in triples]
    splitter = Splitter(library, support.hits(triples, 0, 80), library.proteins.content_order())
    for split in (splitter.by_fold(3), splitter.by_family(5)):
        cluster_labels = published_placer(splitter, split, method)(1e-3)
        assert np.bincount(split.batch_of).max() == (5 if split.novel.all() else 3)
        for batch in np.unique(split.batch_of):
            asked = split.queries[split.batch_of == batch].tolist()
            number = {p: p for p in range(80) if split.sides[p] != split.sides[asked[0]]} | {
                p: 80 + asked.index(p) for p in asked
            }
            own = [(number[a], number[b], s) for a, b, s in triples if a in asked and b in number]
            alone = run(
                Batch.of(support.hits(own, 80, len(asked)), np.arange(len(asked)), library), method, 1e-3
            ).cluster_labels
            np.testing.assert_equal(
                np.maximum(alone - len(asked), -1), np.maximum(cluster_labels[split.batch_of == batch] - 80, -1)
            )


def test_the_tables_show_where_a_rule_goes_wrong():
    rng = np.random.default_rng(0)
    ancestors = [support.protein(rng, 120) for _ in range(6)]
    ancestors.append(support.relative(rng, ancestors[0], 0.2))
    members = [
        (f"f{n}", support.relative(rng, ancestors[n], 0.1 if n % 6 == 0 else 0.35))
        for n in range(7)
        for _ in range(12 if n % 6 else 6)
    ]
    members += [("scattered", support.protein(rng, 120)) for _ in range(3)]
    library = Library.of(support.proteins([sequence for _, sequence in members]), [family for family, _ in members])
    found = api.evaluate(library, methods=["single"], rules=["average"], cutoff=1e-5)
    by_size, by_identity, by_batch, pairwise, confused = report.breakdown_tables(found)

    def rates(table):
        return {
            row[table.columns[2].name]: (row["proteins"], row["accuracy"], row["misclassification"])
            for row in table.rows()
        }

    assert rates(by_size) == {"3-4": (3, 0, 0), "5-9": (12, 1, 1), "10-19": (60, 1, 0)}
    assert (rates(by_identity)["0-20%"], rates(by_identity)["70-100%"]) == ((3, 0, 0), (12, 1, 1))
    assert sorted(
        zip(*(confused[name] for name in ("family", "taken_for", "when_present", "when_withheld")), strict=True)
    ) == [
        ("f0", "f6", 0, 1),
        ("f6", "f0", 0, 1),
    ]
    assert (pairwise["precision"][0], pairwise["recall"][0]) == (1, pytest.approx(360 / 363))
    whole = {row["method"]: row["misclassification"] for row in by_batch.rows() if row["batch"] == 16}
    assert whole["set"] == pytest.approx((12 + 2) / 75) and set(by_batch["batch"]) == {1, 4, 16}
