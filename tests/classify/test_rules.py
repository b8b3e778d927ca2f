import naive
import numpy as np
import pytest
import support

from sclassify_gui.classify.average import Batch, classify, run
from sclassify_gui.data.annotation import Status
from sclassify_gui.data.library import Library


def random_job(seed):
    """Few distinct significances in half of the jobs, so that ties are common."""
    rng = np.random.default_rng(seed)
    size, queries, families = rng.integers(0, 15), rng.integers(1, 30), rng.integers(1, 5)
    family_of, density = rng.integers(families, size=size), rng.choice([0.03, 0.1, 0.3, 0.9])
    triples = []
    for query in range(size, size + queries):
        for other in np.flatnonzero(rng.random(query) < density):
            significance = rng.integers(0, 5 if seed % 2 else 4000) / (1 if seed % 2 else 256)
            triples += [(query, other, significance), (other, query, significance)]
    order = rng.permutation(queries)
    library = Library(support.library("x" * size).proteins, np.array(list("abcde")), family_of)
    batch = Batch.of(support.hits(triples, size, queries), order, library)
    group = np.concatenate([queries + family_of, np.argsort(order)]).tolist()
    return batch, int(queries), [(group[a], group[b], float(s)) for a, b, s in triples if a >= size and s > 1]


@pytest.mark.parametrize("method", ["single", "sequential"])
def test_placing_equals_the_plain_version(method):
    for seed in range(150):
        batch, queries, links = random_job(seed)
        expected_steps, expected_homes = naive.in_turn(queries, links, method == "sequential")
        steps, cluster_labels, *_ = run(batch, method, 0.1)
        assert sorted(zip(*steps[:4], strict=True)) == expected_steps
        assert cluster_labels.tolist() == expected_homes


def test_merging_equals_the_plain_version_step_by_step():
    for seed in range(400):
        batch, queries, links = random_job(seed)
        expected_steps, expected_homes = naive.best_first(queries, links)
        steps, cluster_labels, *_ = run(batch, "set", 0.1)
        last, found = {}, []
        for joined, into, score, pairs in zip(*steps[:4], strict=True):
            low, high = sorted((last.get(joined, joined), last.get(into, into)))
            last[into] = high
            found.append((low, high, score, pairs))
        assert found == expected_steps
        assert [last.get(home, home) for home in cluster_labels] == expected_homes


def classified(method, labels, queries, pairs, cutoff=0.1):
    library = support.library(labels)
    hits = support.hits(
        [*pairs, *((b, a, significance) for a, b, significance in pairs)], library.member_count, queries
    )
    batch = Batch.of(hits, np.arange(queries), library)
    return classify(batch, library, method, cutoff)


def test_pairs_that_do_not_count_are_left_out_of_the_mean():
    result = classified("single", ["a", "a", "b"], 1, [(3, 0, 9), (3, 1, 0.5), (3, 2, 8)])
    assert (list(result.labels), list(result.scores)) == (["a"], [9])


def test_an_evalue_equal_to_the_cutoff_does_not_count():
    assert list(classified("single", ["a"], 1, [(1, 0, -np.log10(0.003))], 0.003).status) == [Status.unassigned]


def test_a_worked_example_of_set():
    pairs = [(2, 3, 50), (3, 0, 20), (2, 0, 10), (2, 1, 12), (4, 5, 7), (6, 2, 5)]
    result = classified("set", ["a", "new_1"], 6, pairs)
    assert list(result.labels) == ["a", "a", "new_2", "new_2", "a", ""]
    assert list(result.steps.scores) == [50, 15, 7, 5]
    assert (list(result.steps.sizes), list(result.steps.joined_sizes)) == ([2, 3, 2, 4], [1, 2, 1, 1])
    assert list(result.indirect) == [False, False, False, False, True, False]
    np.testing.assert_array_equal(result.scores, [15, 15, 7, 7, 5, np.nan])


def test_a_hub_with_many_spokes_merges_them_all():
    spokes = np.arange(1, 60_000)
    result = classified("set", [], len(spokes) + 1, [(0, spoke, 2 + spoke / 64) for spoke in spokes])
    assert set(result.labels) == {"new_1"}
    assert np.all(np.diff(result.steps.scores) < 0)
