import itertools

import numpy as np
import pytest
import support

from sclassify_gui.classify import logistic
from sclassify_gui.classify import prior_shift as shift
from sclassify_gui.classify.clustering import Tree, grow
from sclassify_gui.classify.clusters import Clusters
from sclassify_gui.classify.cutting import cut
from sclassify_gui.classify.graph import new_joins, new_tally
from sclassify_gui.classify.link_weights import as_graph
from sclassify_gui.classify.merging import merge_best_first
from sclassify_gui.classify.votes import Voters, count_votes
from sclassify_gui.data.copies import Copies
from sclassify_gui.data.links import END_TO_END, Links, SegmentGraph
from sclassify_gui.data.matches import FamilyProbabilities
from sclassify_gui.data.segments import Segments


def graph_of(count, triples):
    hits = support.hits([*triples, *((b, a, s) for a, b, s in triples)], 0, count)
    links = Links.of(hits, np.full(len(hits), END_TO_END, np.uint32))
    return SegmentGraph.unlinked(np.full(count, 100))._replace(links=links, self_bits=np.full(count, 200, np.float32))


def random_links(seed):
    rng = np.random.default_rng(seed)
    count, density = int(rng.integers(2, 25)), rng.choice([0.1, 0.3, 0.9])
    pairs = [pair for pair in itertools.combinations(range(count), 2) if rng.random() < density]
    return count, [(a, b, rng.integers(1, 2**20) / 2**14) for a, b in pairs], rng


def test_groups_merge_by_average_linkage_with_missing_hits_as_zero():
    for seed in range(100):
        count, triples, _ = random_links(seed)
        weights, expected = np.zeros((count, count)), []
        for a, b, significance in triples:
            weights[a, b] = weights[b, a] = significance
        start = Clusters.apart(count)
        by_name = {n: [n] for n in range(count)}
        if seed % 2:  # the first two segments are one group already
            start.group_of[1], start.next[0], start.last[0], start.sizes[0] = 0, 1, 1, 2
            by_name[0] += by_name.pop(1)
        groups = list(by_name.values())
        while len(groups) > 1:
            mean, one, other = max((weights[np.ix_(*pair)].mean(), *pair) for pair in itertools.combinations(groups, 2))
            if not mean:
                break
            groups = [*(group for group in groups if group not in (one, other)), sorted(one + other)]
            expected.append(groups[-1])
        graph, joins, found = graph_of(count, triples), new_joins(count), []
        merge_best_first(as_graph(graph, graph.links.significances), 0.0, new_tally(count), joins, start)
        for joined, into in zip(*joins.taken()[0][:2], strict=True):
            by_name[into] = sorted(by_name[into] + by_name[joined])
            found.append(by_name[into])
        assert found == expected


@pytest.mark.parametrize("method", ["set", "sequential"])
def test_a_cut_merges_only_free_segments_and_gives_each_its_confidence(method):
    taken = 0
    for seed in range(100):
        count, triples, rng = random_links(seed)
        tree, free = grow(graph := graph_of(count, triples), method, True), rng.random(count) < 0.8
        merges = cut(tree, graph, rng.random(len(tree.into)), 0.2, free, 1e-9)
        groups, together, weakest = np.arange(count), np.full((count, count), np.nan), np.ones(count)
        for joined, into, score, pairs, confidence in zip(*merges.joins, merges.confidences, strict=True):
            across = [s for a, b, s in triples if {groups[a], groups[b]} == {joined, into} and s > 9]
            assert free[joined] and free[into] and (score, pairs) == (pytest.approx(np.mean(across)), len(across))
            ours, theirs = groups == joined, groups == into
            together[np.ix_(ours, theirs)] = together[np.ix_(theirs, ours)] = confidence
            held = ours | (theirs & (theirs.sum() == ours.sum()))
            weakest[held] = np.minimum(weakest[held], confidence)
            groups[ours], taken = into, taken + 1
        merged = ~np.isnan(together).all(axis=1)
        expected = np.minimum(weakest[merged], np.nanmean(together[merged], axis=1))
        assert merges.member_confidences[merged] == pytest.approx(expected)
    assert taken > 300


def test_a_weak_step_caps_every_member_that_it_holds():
    graph = graph_of(5, [(a, b, 20) for a, b in itertools.combinations(range(5), 2)])
    tree = Tree(np.array([1, 2, 4, 3]), np.array([0, 0, 3, 0]), np.zeros((4, 0)))
    merges = cut(tree, graph, np.array([1, 1, 1, 0.5]), 0.4, np.ones(5, bool), 10)
    assert list(merges.member_confidences) == [0.75, 0.75, 0.75, 0.5, 0.5]


def test_one_strong_link_between_two_large_groups_is_not_enough():
    within = [(a, b, 40) for a, b in itertools.combinations(range(30), 2) if a // 15 == b // 15]
    supported = [(a, 15 + (a + n) % 15, 3.5) for a in range(15) for n in range(10)]
    steps = [len(grow(graph_of(30, within + across), "set", True).into) for across in ([(0, 29, 6)], supported)]
    assert steps == [28, 29]


def test_a_copy_takes_the_place_of_a_representative_that_is_left_out():
    graph = graph_of(4, [(0, 3, 30)])._replace(copies=Copies(np.array([0, 1, 1, 3]), np.array([0, 0, 0, 3])))
    taken = graph.take(np.array([3, 2, 1]))
    assert [list(column) for column in taken.copies] == [[0, 2, 2], [0, 1, 1]]
    assert (list(taken.links.rows), list(taken.links.targets)) == ([0, 1], [1, 0])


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
    links = Voters.of(graph_of(4, [(0, 1, 50), (1, 2, 12), (2, 3, 50)]), True)
    neighbour_votes = count_votes(predictions, links, "set")
    assert list(neighbour_votes.families) == [7, 7, 7, -1] and neighbour_votes.their_support[2] == 12
    assert 0.4 < neighbour_votes.theirs[1] < 0.6 and neighbour_votes.theirs[0] == pytest.approx(0.9)
    assert list(count_votes(predictions, links, "sequential").their_weight > 0) == [False, True, True, True]
    assert list(count_votes(predictions, links, "single").families) == [7, 7, -1, -1]


def test_nothing_joins_a_group_for_the_sake_of_a_chance_member():
    """Segment 10 is tied by chance to a family, and 11 has a strong link to 10 but only a chance one to that family."""
    within = [(a, b, 40) for a, b in itertools.combinations(range(10), 2)]
    graph = graph_of(300, [*within, *((a, 10, 1.5) for a in range(10)), (10, 11, 9), (0, 11, -0.5)])
    lengths = np.where(np.arange(300) == 11, 4_000, 100)  # so that the strong link has little weight, and comes last
    graph = graph._replace(segments=Segments.whole(np.arange(300), lengths))
    tree = grow(graph, "set", True)
    joins = cut(tree, graph, np.ones(len(tree.into)), 0.4, np.ones(300, bool), 10).joins
    assert [(joined < 10) == (into < 10) for joined, into in zip(joins.joined, joins.into, strict=True)] == [True] * 10
