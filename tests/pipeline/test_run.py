from pathlib import Path

import numpy as np
import pytest
from support import protein, proteins, relative

from sclassify_gui import api
from sclassify_gui.data.choices import RULES
from sclassify_gui.data.library import Library
from sclassify_gui.data.settings import RequestedThresholds, Settings, parse_cutoff
from sclassify_gui.pipeline.inputs import Inputs, OpenQueries
from sclassify_gui.pipeline.run import final_result, run
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource
from sclassify_gui.scorers.executor import Executor


def families(analysis):
    return dict(zip(analysis.queries.ids, analysis.annotation.labels, strict=True))


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("method", ["set", "sequential"])
def test_known_new_and_unassigned(world, method, rule):
    table = api.tables.assignments(api.classify(world.library, world.queries, method=method, rule=rule))
    world.check(table["query"], table["status"], table["family"])


@pytest.mark.parametrize(("rule", "cautious"), [("average", 1e-5), ("calibrated", 0.01)])
def test_with_no_library_families_come_from_the_queries(world, rule, cautious):
    analysis = api.classify(None, world.queries, rule=rule)
    assert analysis.annotation.new_families == 10
    assert (analysis.cutoff, "no library" in analysis.reason) == (cautious, True)
    assert len({(id_.split("_")[0], family) for id_, family in families(analysis).items()}) == 11


@pytest.mark.parametrize("members", [1, 4])
@pytest.mark.parametrize(("rule", "cautious"), [("average", 1e-5), ("calibrated", 0.01)])
def test_a_small_library_gets_a_cautious_cutoff_and_says_so(world, rule, cautious, members):
    analysis = api.classify(Library.of(proteins(world.members[:members]), "a" * members), world.queries, rule=rule)
    assert [id_ for id_, family in families(analysis).items() if family == "a"] == ["fam0_0", "fam0_1"]
    assert (analysis.cutoff, "too small" in analysis.reason) == (cautious, True)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("method", ["set", "single", "sequential"])
def test_results_do_not_depend_on_input_order_or_threads(method, rule):
    library = api.read_library(resource("example/enzymes.fasta"))
    queries = api.read_proteins(resource("example/queries.fasta"))
    queries = proteins([(f"q{n}", queries.sequence(n % 90)) for n in range(120)])  # copies, for ties
    rng, outcomes = np.random.default_rng(0), []
    for threads in (1, 3):
        order = rng.permutation(library.member_count // 3) * 3
        shuffled = Library.of(library.proteins.take(order), library.labels[order])
        batch = queries.take(rng.permutation(len(queries)))
        analysis = api.classify(shuffled, batch, method=method, rule=rule, monitor=Monitor(threads=threads))
        steps = [list(api.tables.merges(each).rows()) for each in (analysis, analysis.at(1))]
        outcomes.append((analysis.cutoff, families(analysis), steps, list(api.tables.new_families(analysis).rows())))
    np.testing.assert_equal(*outcomes)


@pytest.mark.parametrize("rule", RULES)
def test_auto_tightens_for_a_large_batch_of_strangers(world, rule):
    rng = np.random.default_rng(0)
    batch = proteins([*world.asked, *((f"stranger_{n}", protein(rng, 100)) for n in range(1500))])
    analysis = api.classify(world.library, batch, method="single", rule=rule)
    assert rule == "calibrated" or "Tightened" in analysis.reason
    assert analysis.summary.doubt.by_chance <= 0.02 * analysis.summary.doubt.assigned
    assert {id_.split("_")[0] for id_, family in families(analysis).items() if family} == {f"fam{n}" for n in range(8)}


def test_auto_does_not_let_a_two_domain_protein_chain_strangers_in(world):
    rng = np.random.default_rng(0)
    other = protein(rng, 90)
    bridge = ("bridge", world.members[0][1] + relative(rng, other, 0.4))
    batch = proteins([*world.asked, bridge, *((f"other_{n}", relative(rng, other)) for n in range(12))])
    analysis = api.classify(world.library, batch, rule="average")
    assert families(analysis.at(1e-3))["other_0"] == "fam0" and analysis.at(1e-3).summary.doubt.chained == 12
    assert not any(id_.startswith("other") and family == "fam0" for id_, family in families(analysis).items())
    assert families(analysis)["bridge"] == "fam0"


@pytest.fixture
def aligned(monkeypatch):
    """The number of pairs aligned, search by search."""
    counts, run_tasks = [], Executor.run

    def counting(self, stage, block, tasks):
        counts.append(sum((task.tile.ends - task.tile.firsts).sum() for task in tasks))
        return run_tasks(self, stage, block, tasks)

    monkeypatch.setattr(Executor, "run", counting)
    return counts


def test_provisional_results_come_first_and_nothing_is_searched_twice(world, aligned):
    library, queries = api.read_library(world.library), api.read_proteins(world.queries)

    def go(method, earlier=None):
        settings = Settings(method, "average")
        for analysis in run(library, queries, settings, Monitor(), curves="always", earlier=earlier, cache=False):
            aligned.extend(["early"] * analysis.is_provisional)
        return analysis.at(1)

    single = go("single")
    grown = go("set", single.job)
    assert families(go("single", grown.job)) == families(single)
    assert [count for count in aligned if count] == [27 * 64, "early", 64 * 63 // 2, 27 * 26 // 2, "early", "early"]
    assert families(grown) == families(go("set"))


def test_a_grown_library_searches_only_new_pairs_and_gets_the_same_hits(world, aligned, own_cache):
    inputs = Inputs.of(api.read_library(world.library), proteins(world.asked[:19] + world.asked[24:]))
    first = final_result(inputs.library, inputs.queries, Settings(rule="average"), Monitor())
    inputs = inputs.grown(first.annotation, np.array([8])).with_items(
        OpenQueries((Path("2"),), proteins(world.asked[19:24]))
    )
    assert [len(item.library.proteins if hasattr(item, "library") else item.proteins) for item in inputs.items] == [
        64,
        3,
        16,
        3,
        5,
    ]
    aligned.clear()
    second, fresh = (
        final_result(inputs.library, inputs.queries, first.job.settings, Monitor(), earlier=e, cache=False).job
        for e in (first.job, None)
    )
    assert aligned[:4] == [5 * 67, 5 * 19 + 5 * 4 // 2, 0, 0]
    assert list(second.at(RequestedThresholds()).annotation.labels[-5:]) == ["new_1", *["new_2"] * 4]

    def strong(hits):
        return {(r, t): pytest.approx(s, abs=1e-4) for r, t, s in zip(*hits.pairs()[:3], strict=True) if s > 0}

    assert strong(second.evidence.hits) == {pair: s.expected for pair, s in strong(fresh.evidence.hits).items()}
    assert strong(second.findings.self_search.hits) == {
        pair: s.expected for pair, s in strong(fresh.findings.self_search.hits).items()
    }


def test_a_query_of_repeats_says_why_it_is_alone(world):
    table = api.tables.assignments(api.classify(world.library, proteins(["Q" * 60, "X" * 30, "M"]), cutoff=1e-3))
    assert list(table["status"]) == ["unassigned"] * 3
    assert ["Mostly repeats" in note for note in table["note"]] == [True, True, False]


def test_cutoffs_as_people_type_them():
    typed = {"auto": None, " Domains ": 0.1, "full-length": 1e-30, "1E-5": 1e-5, "e-5": 1e-5, "0,01": 0.01, 2: 2}
    assert {text: parse_cutoff(text) for text in typed} == typed
    for wrong in ("0", "-1", "nan", "inf", "11", "1e-400", "tight", ""):
        with pytest.raises(api.InputError, match="not a cutoff"):
            parse_cutoff(wrong)
