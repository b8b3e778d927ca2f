import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import protein, proteins, relative

from sclassify_gui import api
from sclassify_gui.align import exact, tiles
from sclassify_gui.align.block import EncodedSequences, SequenceBlock
from sclassify_gui.align.simd import WIDTHS, width_of
from sclassify_gui.data.arrays import offsets
from sclassify_gui.data.hits import PairLists
from sclassify_gui.data.library import Library
from sclassify_gui.runtime.monitor import Cancelled, Monitor
from sclassify_gui.runtime.resource import resource
from sclassify_gui.scorers import executor

LENGTHS = st.lists(st.integers(0, 300) | st.sampled_from([5_000, 90_000]), max_size=90)


def covered(planned):
    return sorted(
        tuple(sorted((one, other)))
        for tile in planned
        for s, one in enumerate(tile.streamed)
        for other in tile.in_lanes[tile.firsts[s] : tile.ends[s]]
    )


@settings(max_examples=60)
@given(LENGTHS, LENGTHS, st.sampled_from(WIDTHS))
def test_tiles_cover_each_pair_once(one, other, lanes):
    lengths = np.array(one + other, np.int64)
    block = SequenceBlock(EncodedSequences.of_letters(np.zeros(lengths.sum(), np.uint8), lengths), Monitor().stop)
    left, right = np.arange(len(one)), np.arange(len(one), len(lengths))
    real = [[index for index in side if lengths[index]] for side in (left, right)]
    assert covered(tiles.rectangle(block, left, right, lanes)) == list(itertools.product(*real))
    assert covered(tiles.triangle(block, left, lanes)) == list(itertools.combinations(real[0], 2))
    assert covered(tiles.whole_rows(block, left, right)) == list(itertools.product(*real))
    own = [real[1][: row % 5 * 7] for row in real[0]]
    lists = PairLists(
        np.array(real[0], int),
        offsets(np.array(list(map(len, own)), int)),
        np.concatenate([right[:0], *own]).astype(int),
    )
    assert covered(tiles.listed(block, lists)) == [
        (row, each) for row, its in zip(real[0], own, strict=True) for each in its
    ]


def listed(found):
    return sorted(zip(*(api.tables.hits(found)[name] for name in ("query", "target", "evalue", "bits")), strict=True))


def test_evalues_are_the_same_alone_in_a_batch_and_on_any_threads(world):
    library = api.read_proteins(world.library)
    together = listed(api.search(library, world.queries, monitor=Monitor(threads=3)))
    alone = [listed(api.search(library, proteins([query]), monitor=Monitor(threads=1))) for query in world.asked]
    assert len(together) > 200
    assert together == sorted(itertools.chain(*alone))


def test_a_tighter_search_gives_the_same_hits_as_a_filter(world):
    everything = listed(api.search(world.library, world.queries))
    assert listed(api.search(world.library, world.queries, cutoff=0.5)) == [hit for hit in everything if hit[2] < 0.5]


def test_pairs_are_symmetric_and_the_same_at_every_lane_width(world):
    members, found = api.read_proteins(world.library), []
    even, odd = np.arange(0, 64, 2), np.arange(1, 64, 2)
    for width, (streamed, in_lanes) in itertools.product(WIDTHS, [(even, odd), (odd, even)]):
        tile = tiles.Tile(streamed.astype(np.int32), in_lanes.astype(np.int32), np.zeros(32, int), np.full(32, 32), 1)
        pairs = exact.AlignmentTask(tile, 64).run(SequenceBlock.of(members, Monitor()), width_of(width))
        found.append({frozenset((row, target)): rest for row, target, *rest in zip(*pairs[:4], strict=True)})
    assert len(found[0]) > 200 and all(each == found[0] for each in found)


@pytest.mark.parametrize("kind", ["enzymes", "cysteine-rich"])
def test_shuffled_queries_get_e_chance_hits(kind):
    rng = np.random.default_rng(0)
    real = api.read_proteins(resource("example/enzymes.fasta"))
    sequences = [real.sequence(index)[: rng.integers(40, 250)] for index in range(0, len(real), 3)]
    if kind == "cysteine-rich":
        sequences = ["".join(rng.permutation(list(each[:120] + "C" * (len(each[:120]) // 8)))) for each in sequences]
    shuffled = ["".join(rng.permutation(list(each))) for each in sequences for _ in range(50)]
    evalues = api.tables.hits(api.search(proteins(sequences), proteins(shuffled)))["evalue"]
    for cutoff in (1, 0.1, 0.01):
        assert 0.5 < np.count_nonzero(evalues < cutoff) / len(shuffled) / cutoff < 2


def heptads(rng, count):
    choices = ["LIV", "EKQA", "EKQR", "LLA", "EKQ", "EKAS", "EKRQ"]
    return "".join(rng.choice(list(letters)) for _ in range(count) for letters in choices)


STRETCHES = {
    "poly-Q": lambda rng: "Q" * 40,
    "broken poly-Q": lambda rng: "".join(rng.choice(list("QQQQQQPHA"), 60)),
    "collagen": lambda rng: "".join(f"G{rng.choice(list('PPAEL'))}{rng.choice(list('PPAKRQ'))}" for _ in range(50)),
    "exact coiled coil": lambda rng: "LEALEKK" * 12,
    "coiled coil": lambda rng: heptads(rng, 20),
    "acidic patch": lambda rng: "".join(rng.choice(list("DDEEES"), 60)),
}


@pytest.mark.parametrize("segment", STRETCHES)
def test_a_shared_repeat_is_no_evidence_and_hides_none(segment):
    rng = np.random.default_rng(0)
    cores = [protein(rng, 160) for _ in range(40)]

    def with_stretch(core):
        return core[:80] + STRETCHES[segment](rng) + core[80:]

    library = proteins([(f"{n}", with_stretch(core)) for n, core in enumerate(cores[:20])])
    queries = proteins([(f"{n}", with_stretch(relative(rng, core))) for n, core in enumerate(cores)])
    significant = listed(api.search(library, queries, cutoff=1e-3))
    assert sorted(hit[:2] for hit in significant) == sorted((f"{n}", f"{n}") for n in range(20))
    families = api.classify(Library.of(library, library.ids), queries).annotation.labels
    assert list(families) == [*library.ids, *[""] * 20]


def test_cancel_stops_a_search_and_progress_reaches_the_end():
    rng, seen = np.random.default_rng(0), []
    many = proteins([protein(rng, 300) for _ in range(400)])
    api.search(many, many, monitor=Monitor(lambda stage, fraction: stage == "Searching" and seen.append(fraction)))
    assert seen == sorted(seen) and seen[-1] == 1 and len(seen) > 10

    monitor = Monitor(lambda stage, _: stage == "Searching" and monitor.cancel())
    with pytest.raises(Cancelled):
        api.search(many, many, monitor=monitor)


def test_too_many_hits_are_refused(world, monkeypatch):
    monkeypatch.setattr(executor, "MAX_HITS", 50)
    with pytest.raises(api.InputError, match="over 50 hits"):
        api.search(world.library, world.queries)
