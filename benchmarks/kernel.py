"""Cells a second on one core: our kernel beside pyopal, with the same scores."""

import time

import numpy as np
import pyopal
from common import data_folder
from scoring_matrices import ScoringMatrix

from sclassify_gui import api
from sclassify_gui.align import scoring, tiles
from sclassify_gui.align.block import EncodedSequences, SequenceBlock
from sclassify_gui.align.simd import WIDTHS, native_width, width_of
from sclassify_gui.align.smith_waterman import local_scores
from sclassify_gui.runtime.monitor import Monitor

QUERIES, TARGETS = 200, 4_000


def compare(name: str, path: object) -> None:
    everything = api.read_proteins(path)
    proteins = everything.take(np.random.default_rng(0).choice(len(everything), QUERIES + TARGETS, replace=False))
    letters = scoring.CODES[proteins.residues]
    cells = int(proteins.lengths[:QUERIES].sum()) * int(proteins.lengths[QUERIES:].sum())

    sequences = [
        "".join(scoring.ALPHABET[code] for code in piece) for piece in np.split(letters, proteins.starts[1:-1])
    ]
    matrix = ScoringMatrix(scoring.MATRIX.tolist(), alphabet=scoring.ALPHABET)
    opal = pyopal.Aligner(matrix, gap_open=scoring.GAP_OPEN + scoring.GAP_EXTEND, gap_extend=scoring.GAP_EXTEND)
    database = pyopal.Database(sequences[QUERIES:], alphabet=opal.alphabet)
    start = time.perf_counter()
    results = [opal.align(query, database, mode="score", algorithm="sw") for query in sequences[:QUERIES]]
    theirs = cells / (time.perf_counter() - start) / 1e9
    expected = np.array([[result.score for result in row] for row in results])
    print(f"{name}: pyopal {theirs:.1f} billion cells a second")

    block = SequenceBlock(EncodedSequences.of_letters(letters, proteins.lengths), Monitor().stop)
    aligner = block.aligner
    for lanes in (lanes for lanes in WIDTHS if lanes <= len(native_width())):
        local_scores(aligner, width_of(lanes), block.order[:1], block.order[:1], False)
        start = time.perf_counter()
        planned = tiles.rectangle(block, np.arange(QUERIES), np.arange(QUERIES, len(proteins)), lanes)
        found = [local_scores(aligner, width_of(lanes), tile.streamed, tile.in_lanes, False) for tile in planned]
        ours = cells / (time.perf_counter() - start) / 1e9
        scores = np.zeros((len(proteins), len(proteins)), np.int32)
        for tile, block in zip(planned, found, strict=True):
            scores[np.ix_(tile.streamed, tile.in_lanes)] = block
        same = np.array_equal((scores + scores.T)[:QUERIES, QUERIES:], expected)
        print(f"  {lanes} lanes: {ours:.1f}, {ours / theirs:.1f}x, scores {'equal' if same else 'DIFFER'}")


if __name__ == "__main__":
    data = data_folder(__doc__)
    compare("Domains (scop95)", data / "scop95.fa.gz")
    compare("Whole proteins (E. coli)", data / "ecoli.fa.gz")
