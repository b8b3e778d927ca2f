import itertools

import numpy as np
import pytest
import support

from sclassify_gui.classify import clustering as grouping
from sclassify_gui.classify import logistic
from sclassify_gui.classify import prior_shift as shift
from sclassify_gui.classify.features import asinh_scale
from sclassify_gui.classify.votes import count_votes
from sclassify_gui.data.hits import rounded_significances
from sclassify_gui.data.matches import FamilyProbabilities, Links
from sclassify_gui.data.segments import Segments


def links_of(count, triples):
    hits = support.hits([*triples, *((b, a, s) for a, b, s in triples)], 0, count)
    return Links(hits, np.full(count, 100), np.full(count, 200, np.float32))


def random_links(seed):
    rng = np.random.default_rng(seed)
    count, density = int(rng.integers(2, 25)), rng.choice([0.1, 0.3, 0.9])
    pairs = [pair for pair in itertools.combinations(range(count), 2) if rng.random() < density]
    return count, [(a, b, rng.integers(1, 2**20) / 2**14) for a, b in pairs], rng


def test_the_tree_is_average_linkage_with_missing_hits_as_zero():
    for seed in range(100):
        count, triples, _ = random_links(seed)
        weights, expected = np.zeros((count, count)), []
        for a, b, significance in triples:
            weights[a, b] = weights[b, a] = rounded_significances(asinh_scale(np.float32(significance) + 1) ** 1.5)
        groups = [[query] for query in range(count)]
        while len(groups) > 1:
            mean, one, other = max((weights[np.ix_(*pair)].mean(), *pair) for pair in itertools.combinations(groups, 2))
            if not mean:
                break
            groups = [*(group for group in groups if group not in (one, other)), sorted(one + other)]
            expected.append(groups[-1])
        tree, groups, found = grouping.grow(links_of(count, triples), "set", 1), [[n] for n in range(count)], []
        for joined, into in zip(tree.joined, tree.into, strict=True):
            groups[into] = sorted(groups[into] + groups[joined])
            found.append(groups[into])
        assert found == expected


@pytest.mark.parametrize("method", ["set", "sequential"])
def test_a_cut_merges_only_free_queries_and_counts_their_pairs(method):
    taken = 0
    for seed in range(100):
        count, triples, rng = random_links(seed)
        tree, free = grouping.grow(links := links_of(count, triples), method, 1), rng.random(count) < 0.8
        joins, groups = (
            grouping.cut(tree, links, rng.random(len(tree.into)) < 0.8, free, 1e-9),
            dict(enumerate(range(count))),
        )
        for joined, into, score, pairs in zip(*(column[joins.pairs > 0] for column in joins), strict=True):
            across = [s for a, b, s in triples if {groups[a], groups[b]} == {joined, into} and s > 9]
            assert free[joined] and free[into] and (score, pairs) == (pytest.approx(np.mean(across)), len(across))
            groups, taken = {query: into if group == joined else group for query, group in groups.items()}, taken + 1
    assert taken > 300


def test_a_fit_recovers_the_coefficients_and_leans_on_its_prior_with_few_cases():
    rng, true = np.random.default_rng(0), np.array([-1, 2, -0.5])
    table = logistic.feature_table({"a": rng.normal(size=(20_000, 3)), "b": rng.normal(size=(20_000, 3))})
    table[::2, 2] = 0
    utilities = np.where(table[..., 0], table @ true, -np.inf) + rng.gumbel(size=(20_000, 3))
    truth = (utilities == utilities.max(axis=1, keepdims=True)) & (utilities > rng.gumbel(size=(20_000, 1)))
    cases, prior = logistic.Cases(table, truth.astype(float), np.ones(20_000)), np.array([0.0, 0, 3])
    assert logistic.fit(cases, prior, 1) == pytest.approx(true, abs=0.06)
    assert logistic.fit(cases.where(np.arange(5)), prior, 500) == pytest.approx(prior, abs=0.3)
    assert not logistic.predict(table, true)[::2, 2].any()


@pytest.mark.parametrize("novel_share", [0.1, 0.9])
def test_confidence_follows_the_share_of_novel_queries(novel_share):
    rng = np.random.default_rng(0)
    novel = rng.random(40_000) < novel_share
    right = 1 / (1 + np.exp(-2 * rng.normal(np.where(novel, -1, 1))))  # exact at even odds
    odds = shift.Odds(right, np.ones(len(right)), np.zeros(len(right)))
    trained = np.array([1, shift.relatedness(0), 1 - shift.relatedness(0)]) / 2
    confidences = odds.confidences(shift.estimated_factors(odds, trained))
    for low in np.arange(0, 1, 0.2):
        inside = (confidences >= low) & (confidences < low + 0.2)
        assert np.mean(~novel[inside]) == pytest.approx(confidences[inside].mean(), abs=0.04)
    assert abs(right.mean() - np.mean(~novel)) > 0.15


def test_votes_are_averaged_heard_once_and_in_order_under_sequential():
    own = np.array([[0.9], [0.9], [0.0], [0.0]], np.float32)
    whole = Segments(np.arange(4), np.zeros(4, int), np.full(4, 100))
    predictions = FamilyProbabilities(
        whole, np.array([[7], [7], [-1], [-1]], np.int32), own, np.full((4, 1), 20, np.float32), own < 0
    )
    links = links_of(4, [(0, 1, 50), (1, 2, 12), (2, 3, 50)])
    neighbour_votes = count_votes(predictions, links, "set")
    assert list(neighbour_votes.families) == [7, 7, 7, -1] and neighbour_votes.their_support[2] == 12
    assert 0.4 < neighbour_votes.theirs[1] < 0.6 and neighbour_votes.theirs[0] == pytest.approx(0.9)
    assert list(count_votes(predictions, links, "sequential").their_weight > 0) == [False, True, True, True]
    assert list(count_votes(predictions, links, "single").families) == [7, 7, -1, -1]
