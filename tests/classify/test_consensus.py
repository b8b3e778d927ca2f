import itertools

import numpy as np
import pytest

from sclassify_gui.classify.consensus import trees
from sclassify_gui.classify.consensus.bins import Bins, best_cutoff
from sclassify_gui.classify.consensus.published import TreeConsensus
from sclassify_gui.data.consensus import NOBODY, Trees, Votes
from sclassify_gui.runtime.monitor import Monitor


@pytest.mark.parametrize("seed", range(5))
def test_a_cutoff_makes_the_most_answers_right(seed):
    rng = np.random.default_rng(seed)
    existing = rng.random(60) < seed / 4
    scores = np.where(rng.random(60) < 0.1, -np.inf, (rng.normal(size=60) + existing).round(1))
    best = max(np.sum((scores > cutoff) == existing) for cutoff in [-np.inf, *scores])
    assert np.sum((scores > best_cutoff(scores, existing)) == existing) == best


def test_bins_give_the_share_that_is_existing():
    rng = np.random.default_rng(0)
    scores = rng.uniform(-5, 5, 20_000)
    bins, asked = Bins.stack([Bins.fit(scores, rng.random(20_000) < 1 / (1 + np.exp(-scores)))]), np.array([-4, 0.3, 4])
    assert bins.read(asked[:, None])[:, 0] == pytest.approx(1 / (1 + np.exp(-asked)), abs=0.12)
    assert np.isnan(bins.read(np.array([[-np.inf]]))).all()


def test_there_are_as_many_trees_as_the_paper_says():
    assert [len(trees.node_choices(np.arange(7) < count)) ** 3 for count in (5, 7)] == [15_625, 250_047]


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_a_tree_as_good_as_the_best_of_all(seed):
    rng, allowed = np.random.default_rng(seed), np.array([True, False, True])
    existing = rng.random(80) < 0.5
    confidences = (0.25 * existing[:, None] + 0.75 * rng.random((80, 3))).round(2)
    nodes = np.floor(np.round([confidences[:, 0], confidences[:, 2], confidences[:, ::2].mean(axis=1)], 9) * 10 + 1e-6)
    lows, highs = np.array(list(itertools.combinations_with_replacement(range(11), 2))).T[..., None]
    best = 0
    for a, b, c in itertools.product(np.minimum(nodes, 9), repeat=3):
        second = (b >= highs) | ((b >= lows) & (c >= np.arange(11)[:, None, None]))
        says = (a >= highs) | ((a >= lows) & second[:, :, None])
        best = max(best, (says == existing).sum(axis=-1).max())
    found = trees.best_tree(confidences, existing, allowed, Monitor())
    assert np.sum(trees.descend(found, confidences)[0] == existing) == best and not found.components[:, 1].any()


def test_the_climb_and_the_vote():
    def flat(*by_component):
        return Bins(np.zeros((3, 3, 1)), np.array(by_component)[..., None].repeat(2, axis=-1).transpose(1, 0, 2))

    nodes = np.tile(np.eye(3, dtype=bool), (3, 1, 1))
    tree = Trees(nodes, np.tile([0.2, 0.5, 0.5], (3, 1)), np.tile([0.8, 0.5, 0.5], (3, 1)))
    existing, labels = (
        flat([0.1, 0.5, 0.9], [0.9, 0.7, 0.9], [0.9, 0.1, 0.9]),
        np.array([[0, 1, 2], [0, 1, 1], [0, 0, 0]]),
    )
    published = TreeConsensus(np.zeros((3, 3)), existing, flat([0.8] * 3, [0.6] * 3, [0.5] * 3), tree)
    votes = Votes(np.array([[0, 1, 2], [NOBODY] * 3]), np.array([[1.0] * 3, [-np.inf] * 3]))
    answers, readings = published.decide(votes, labels, np.ones(3, bool))
    assert list(answers.levels) == [1, 3] and answers.members.tolist() == [[0, 1, 0], [NOBODY] * 3]
    assert np.nan_to_num(readings.path[0]).tolist() == [[0.1, 0, 0], [0.5, 0.7, 0], [0.9, 0, 0]]
    assert list(answers.best_members[0]) == [0, 1, 1]
