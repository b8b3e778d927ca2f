import itertools
from collections import Counter
from dataclasses import replace

import naive
import numpy as np
import pytest
import support

from sclassify_gui import api
from sclassify_gui.data.choices import RULES
from sclassify_gui.data.curves import CUTOFFS
from sclassify_gui.data.library import Library
from sclassify_gui.report import sentences
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.validate import cutoff as auto
from sclassify_gui.validate import sample
from sclassify_gui.validate.clusters import cluster_counts, cluster_scores
from sclassify_gui.validate.curves import draw_curves, published_placer
from sclassify_gui.validate.splits import Splitter


@pytest.fixture(scope="module")
def validation():
    rng = np.random.default_rng(0)
    library = support.library(
        [f"f{family}" for family, size in enumerate([1, 1, 2, 3, 5, 8, 8, 12, 20]) for _ in range(size)]
    )
    triples = []
    for one, other in itertools.combinations(range(library.member_count), 2):
        related = library.family_of[one] == library.family_of[other]
        if rng.random() < (0.5 if related else 0.03):
            significance = rng.integers(1, 2560 if related else 1280) / 256
            triples += [(one, other, significance), (other, one, significance)]
    return Splitter(library, support.hits(triples, 0, library.member_count), library.proteins.content_order()), triples


def curves_of(splitter, method):
    return draw_curves(
        splitter, method, "average", lambda _, split: published_placer(splitter, split, method), Monitor()
    )


def plain_round(validation, triples, method, cutoff, hidden, asked):
    """Each asked protein's final family, or None."""
    family_of, queries = validation.library.family_of, [p for p in validation.tested if asked[p]]
    group = {p: len(queries) + family_of[p] for p in np.flatnonzero(~hidden)} | {p: n for n, p in enumerate(queries)}
    links = [(group[a], group[b], s) for a, b, s in triples if asked[a] and b in group and 10**-s < cutoff * 0.999999]
    cluster_labels = naive.cluster_labels(method, len(queries), links)
    return {
        p: home - len(queries) if home >= len(queries) else None
        for p, home in zip(queries, cluster_labels, strict=True)
    }


@pytest.mark.parametrize("method", ["single", "sequential", "set"])
def test_rates_equal_a_plain_cross_validation(validation, method):
    validation, triples = validation
    family_of, sizes = validation.library.family_of, validation.library.sizes
    curves = curves_of(validation, method)
    assert (curves.tested, curves.singletons) == (60, 2)
    for at in (3, 12, 21):
        right, misplaced = [], []
        for fold, third in itertools.product(range(10), [None] if method == "single" else range(3)):
            novel = validation.thirds[family_of] == third
            hidden = novel | (validation.folds == fold)
            for p, found in plain_round(validation, triples, method, CUTOFFS[at], hidden, hidden).items():
                misplaced += [found is not None] if novel[p] else []
                right += [found == family_of[p]] if not novel[p] and sizes[family_of[p]] > 1 else []
        for family in range(len(sizes)) if method == "single" else []:
            left_out = plain_round(validation, triples, method, CUTOFFS[at], family_of == family, family_of == family)
            misplaced += [found is not None for found in left_out.values()]
        assert (curves.accuracy[at], curves.misclassification[at]) == pytest.approx(
            (np.mean(right), np.mean(misplaced))
        )


def test_cluster_scores_of_a_worked_example():
    scores = cluster_scores(cluster_counts(np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, 1]), np.ones(5, bool)))
    assert scores["bcubed_precision"] == pytest.approx((1 + 1 + 1 / 3 + 2 / 3 + 2 / 3) / 5)
    assert scores["bcubed_recall"] == pytest.approx((2 / 3 + 2 / 3 + 1 / 3 + 1 + 1) / 5)
    assert (scores["pairwise_precision"], scores["pairwise_recall"], scores["pairwise_f"]) == (0.5, 0.5, 0.5)


def test_a_sample_keeps_relatives_together_and_ignores_input_order():
    library = support.library([f"f{n // 30}" for n in range(900)])
    order = np.random.default_rng(0).permutation(900)
    shuffled = Library.of(library.proteins.take(order), library.labels[order])
    tested = sample.tested_proteins(library, 200, 0)
    assert 200 <= len(tested) < 212
    assert min(Counter(library.labels[tested]).values()) >= 6
    assert list(library.proteins.ids[tested]) == list(shuffled.proteins.ids[sample.tested_proteins(shuffled, 200, 0)])


def test_auto_takes_the_best_accuracy_within_the_limit_or_the_least_error(validation):
    validation, _ = validation
    curves, step = curves_of(validation, "single"), np.arange(len(CUTOFFS))

    def chosen(accuracy, misclassification):
        made = replace(curves, accuracy=accuracy, misclassification=misclassification)
        return auto.from_curves(validation.library, made).cutoff

    assert chosen(1 - step / 100, np.where(step < 9, 0.051, 0.05)) == CUTOFFS[9]
    assert (
        chosen(np.where(step < 30, 0.9 - step / 100, 0.1), np.select([step < 12, step < 30], [0.6, 0.3], 0))
        == CUTOFFS[12]
    )


@pytest.mark.parametrize("rule", RULES)
def test_a_redundant_library_is_named_and_its_near_copies_can_be_hidden(rule):
    rng = np.random.default_rng(0)
    twins = [twin for _ in range(30) for twin in [support.protein(rng, 90)] * 2]
    library = Library.of(support.proteins(twins), [f"f{n // 6}" for n in range(60)])
    flattered = api.evaluate(
        library, methods=["single"], rules=[rule], min_confidence=0 if rule == "calibrated" else None
    ).curves["single", rule]
    honest = api.evaluate(
        library, methods=["single"], rules=[rule], min_confidence=0 if rule == "calibrated" else None, max_identity=0.9
    ).curves["single", rule]
    assert flattered.at(1e-10)[0] > 0.7 and "redundant" in sentences.basis(flattered)
    assert honest.at(1e-10)[0] == 0 and "90% identical were hidden" in sentences.basis(honest)
