import itertools
import math

import numpy as np
import pytest
from support import protein, proteins, relative

from sclassify_gui import api
from sclassify_gui.align import fast, seeds
from sclassify_gui.align.block import SequenceBlock
from sclassify_gui.align.diverse import diverse_members
from sclassify_gui.align.scoring import ALPHABET, MATRIX, NATS
from sclassify_gui.align.simd import WIDTHS, width_of
from sclassify_gui.data import evidence as found
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource

GROUP = {ALPHABET.index(letter): group for group in seeds.GROUPS for letter in group}


def plain_mark(one, other, kind, space):
    """0, CANDIDATE or SURE."""

    def scores(i, j, steps):
        inside = [0 <= i + k < len(one) and 0 <= j + k < len(other) for k in steps]
        return [
            int(MATRIX[one[i + k], other[j + k]]) if is_in else -128 for k, is_in in zip(steps, inside, strict=True)
        ]

    def extension(values):
        total = best = 0
        for value in values:
            total += value
            best = max(best, total)
            if total <= best - seeds.X_DROP:
                return best

    def words(letters):
        starts = range(len(letters) - kind.pattern[-1])
        spelt = ((at, tuple(GROUP.get(letters[at + place]) for place in kind.pattern)) for at in starts)
        return [(at + kind.pattern[-1] // 2 + 1, word) for at, word in spelt if all(word)]

    best, half = 0, seeds.WINDOW // 2
    for (i, ours), (j, theirs) in itertools.product(words(one), words(other)):
        if ours == theirs:
            running = list(
                itertools.accumulate(scores(i, j, range(-half, half)), lambda a, b: max(a + b, 0), initial=0)
            )
            if max(running[half + 1 :]) >= kind.min_score:
                best = max(best, extension(scores(i, j, range(200))) + extension(scores(i, j, range(-1, -200, -1))))
    evalue = seeds.UNGAPPED_K * len(one) * len(other) * space * math.exp(-NATS * best) if best else math.inf
    return (evalue < seeds.CANDIDATE_EVALUE) + (evalue < seeds.SURE_EVALUE)


@pytest.mark.parametrize("kind", [seeds.THOROUGH, seeds.QUICK])
def test_the_prefilter_is_the_plain_one_at_every_lane_width(kind):
    rng = np.random.default_rng(0)
    ancestor = protein(rng, 70)
    sequences = [relative(rng, ancestor, rng.uniform(0.2, 0.55))[rng.integers(40) :] for _ in range(100)]
    block = SequenceBlock.of(proteins([*sequences, "MK", "AXAXAXAXAX", ancestor[:20] + "X" + ancestor[20:]]), Monitor())
    letters, numbers = np.split(block.encoded.letters, block.aligner.starts[1:-1]), np.arange(103, dtype=np.int32)
    rows, targets = numbers[-8:], numbers[:-2]
    marks = {(r, t): plain_mark(letters[r], letters[t], kind, 10**6) for r in rows for t in targets}
    assert min(np.bincount(list(marks.values()))) > 20
    for width in WIDTHS:
        pairs = seeds.PrefilterTask(rows, targets, targets, kind, 10**6, 1).run(block, width_of(width))
        assert {(r, t): mark for r, t, mark in zip(*pairs[:3], strict=True)} == {k: v for k, v in marks.items() if v}


@pytest.fixture(scope="module")
def enzymes():
    return api.read_library(resource("example/enzymes.fasta")), api.read_proteins(resource("example/queries.fasta"))


def significances(hits, first=0):
    return {(row, target): significance for row, target, significance in zip(*hits.pairs(first)[:3], strict=True)}


@pytest.mark.parametrize("most_thorough", [0, fast.MOST_THOROUGH])
def test_fast_search_finds_the_clear_hits_of_exact_search_with_their_evalues(enzymes, monkeypatch, most_thorough):
    monkeypatch.setattr(fast, "MOST_THOROUGH", most_thorough)
    quick, exact = (api.classify(*enzymes, rule="average", cutoff=1e-10, search=how) for how in ("fast", "exact"))
    ours, theirs = (significances(each.job.evidence.hits) for each in (quick, exact))
    assert ours.items() < theirs.items()
    for among_queries in (False, True):
        clear = [pair in ours for pair, it in theirs.items() if it > 5 and (pair[1] >= 624) == among_queries]
        assert len(clear) > 1000 and np.mean(clear) > 0.995
    assert list(quick.annotation.labels) == list(exact.annotation.labels)
    assert (str(quick.searches), str(exact.searches)) == ("fast", "exact")


def test_one_hit_opens_a_family_or_a_relative_leads_to_a_pair_that_has_no_seed():
    rng = np.random.default_rng(0)
    query = protein(rng, 300)
    nearest = {
        ALPHABET[a]: ALPHABET[max((b for b in GROUP if GROUP[b] != GROUP[a]), key=MATRIX[a].__getitem__)] for a in GROUP
    }
    seedless = "".join(a if at % 2 else nearest[a] for at, a in enumerate(query))
    between = "".join(rng.choice([a, b], p=[0.6, 0.4]) for a, b in zip(query, seedless, strict=True))
    members, asked = proteins([seedless, between]), proteins([query])

    def hit(library, search="fast"):
        return sorted(api.search(library, asked, cutoff=1e-5, search=search).hits.targets)

    assert hit(members, "exact") == hit(Library.of(members, "aa")) == [0, 1]
    assert hit(members) == hit(Library.of(members, "ab")) == [1]
    batch = api.classify(None, proteins([seedless, between, query]), search="fast")
    assert (0, 2) in significances(batch.job.evidence.hits)


def test_fast_results_depend_on_neither_batch_order_threads_nor_tiles(enzymes, monkeypatch):
    library, queries = enzymes

    def named(chosen, method, threads):
        some, monitor = queries.take(chosen), Monitor(threads=threads)
        job = api.classify(library, some, method=method, rule="average", cutoff=1, search="fast", monitor=monitor).job
        ids = np.concatenate([library.proteins.ids, some.ids])
        return {
            (ids[row], ids[target], it)
            for (row, target), it in significances(job.evidence.hits, library.member_count).items()
        }

    everyone = np.arange(0, len(queries), 2)
    together = named(everyone, "set", 2)
    alone = named(everyone[:1], "single", 1)
    assert alone == {hit for hit in together if hit[0] == queries.ids[0] and hit[1] in set(library.proteins.ids)}
    monkeypatch.setattr(fast, "MOST_SCREENED", 70)
    monkeypatch.setattr(fast, "MOST_AMONG", 30)
    assert named(everyone[::-1], "set", 3) == together


def test_diverse_members_leave_out_near_copies_and_fragments_but_not_a_new_domain():
    rng = np.random.default_rng(0)
    first, other = protein(rng, 400), protein(rng, 390)
    sequences = [first, relative(rng, first[:390], 0.1), first[:200], first[:250] + protein(rng, 130), other, first]
    block = SequenceBlock.of(proteins(sequences), Monitor())
    assert sorted(diverse_members(block, np.arange(6), np.array([0, 0, 0, 0, 0, 1]), Monitor())) == [0, 3, 4, 5]


def test_auto_goes_by_the_library_for_its_pairs_and_by_the_batch_for_the_others(world, monkeypatch):
    def used(**limits):
        for name, residues in limits.items():
            monkeypatch.setattr(found, name, residues)
        analysis = api.classify(world.library, world.queries)
        table = api.tables.assignments(analysis)
        world.check(table["query"], table["status"], table["family"])
        return str(analysis.searches)

    assert used() == "exact"
    assert used(LARGE_LIBRARY=5_000) == "fast in the library, exact among the queries"
    assert used(LARGE_BATCH=1_000) == "fast"
    assert used(LARGE_LIBRARY=50_000) == "exact in the library, fast among the queries"


@pytest.mark.parametrize("search", ["exact", "fast"])
def test_copies_get_the_hits_of_their_original(world, search):
    members, asked = [sequence for _, sequence in world.members], [sequence for _, sequence in world.asked]
    library = Library.of(proteins(members * 2), [header.split()[1] for header, _ in world.members] * 2)
    job = api.classify(library, proteins(asked * 3), rule="average", cutoff=1, search=search).job
    hits = significances(job.evidence.hits)
    assert len(hits) > 1000
    for (row, target), significance in hits.items():
        twins = [target % 64, target % 64 + 64] if target < 128 else range(128 + (target - 128) % 27, 209, 27)
        for pair in itertools.product(range(row % 27, 81, 27), twins):
            assert pair[1] == 128 + pair[0] or hits[pair] == significance
    assert all((row, 128 + (row + 27) % 81) in hits and (row, 128 + row) not in hits for row in range(81))


@pytest.mark.parametrize("asked", [["M"], ["X" * 40, "", "Q" * 50], ["MKV", "MKI"]])
def test_fast_search_of_next_to_nothing(world, asked):
    for library in (None, Library.of(proteins(["MW"]), "a"), world.library):
        assert not any(api.classify(library, proteins(asked), search="fast").annotation.labels)
