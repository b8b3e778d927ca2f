"""Every export reads back, whatever the ids, names and descriptions."""

import re
from dataclasses import replace

import networkx
import numpy as np
import openpyxl
import pyhmmer
import pytest
from Bio import AlignIO, Phylo, SeqIO
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import protein, proteins, read_tsv, relative, write_fasta

from sclassify_gui import api
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.labels import spelling_key, tidy_label
from sclassify_gui.data.library import Library

RNG = np.random.default_rng(3)
ANCESTORS = [protein(RNG, 60) for _ in range(4)]
MEMBERS = [relative(RNG, ANCESTORS[family], 0.1) for family in (0, 1)]
QUERIES = [relative(RNG, ANCESTORS[family], 0.1) for family in (0, 1, 2, 2, 2, 3)]
GROUPS = {frozenset(each) for each in ([MEMBERS[0], QUERIES[0]], [MEMBERS[1], QUERIES[1]], QUERIES[2:5])}

PIECES = [
    *"xy_ >#=-'\"\t\n\r,;:()[]<&/|\\é蛋\x00\x1a\x1f\x85\u2028\ufeff",
    "//",
    "NA",
    "ss_pred",
    "OS=",
    "P1;",
    "family=",
    "#2",
    "id",
]
TEXT = st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join)
FAMILIES = st.lists(TEXT.map(tidy_label).filter(bool), min_size=2, max_size=2, unique_by=spelling_key)


def named(sequences, ids, descriptions):
    return replace(proteins(sequences), ids=texts(ids), descriptions=texts(descriptions))


def groups(library):
    return {frozenset(map(library.proteins.sequence, members)) for members in library.members}


@settings(max_examples=40)
@given(ids=st.lists(TEXT, min_size=8, max_size=8), families=FAMILIES, description=TEXT)
@example(
    ids=["a", ">b", ">c", "a", "x y", "x_y", "x\ny", "'=z"], families=["x y", "x_y"], description="OS=Homo sapiens"
)
@example(ids=["x"] * 8, families=["x", "x\x00"], description="x")
def test_every_export_reads_back(tmp_path_factory, ids, families, description):
    out = tmp_path_factory.mktemp("out")
    library = Library.of(named(MEMBERS, ids[:2], [""] * 2), families)
    queries = named(QUERIES, ids[2:], [f"UMP kinase {description} end"] * 6)
    assert api.export(api.classify(library, queries, rule="average", cutoff=1e-5, cache=False), out) == []

    for name in ("library.tsv", "library.fasta"):
        again = api.read_library(out / name)
        assert groups(again) == GROUPS and again.proteins.problems == ()
        assert sum("UMP kinase" in each and each.endswith("end") for each in again.proteins.descriptions) == 5
    assert groups(api.read_library(out / "families")) == {group - set(MEMBERS) for group in GROUPS}
    assert groups(api.read_library(out / "alignments.sto")) == {frozenset(QUERIES[2:5])}
    assert api.read_proteins(out / "unassigned.fasta").sequence(0) == QUERIES[5]

    with (out / "library.fasta").open(encoding="utf-8") as file:
        assert len(SeqIO.to_dict(SeqIO.parse(file, "fasta"))) == 7
    with (out / "alignments.sto").open(encoding="utf-8") as file:
        assert len(AlignIO.read(file, "stockholm")) == 3
    with pyhmmer.plan7.HMMFile(out / "profiles.hmm") as file:
        assert [profile.name for profile in file] == ["new_1"]
    with (out / "trees.nwk").open(encoding="utf-8") as file:
        assert len({leaf.name for leaf in Phylo.read(file, "newick").get_terminals()}) == 3
    assert len((out / "trees.nwk").read_text("utf-8").splitlines()) == 1
    assert len(networkx.read_graphml(out / "network.graphml")) == 8
    assert openpyxl.load_workbook(out / "results.xlsx")["assignments"].max_row == 7
    assert (
        len(read_tsv(out / "assignments.tsv"))
        == len((out / "assignments.tsv").read_text("utf-8").splitlines()) - 1
        == 6
    )
    assert [row["status"] for row in read_tsv(out / "regions.tsv")] == ["known"] * 2 + ["new"] * 3


def test_the_table_gives_back_ids_names_and_descriptions_unchanged(tmp_path):
    ids = ["x y", "x_y", ">z", "'=a", "=a", '"q"', "#b", "id"]
    library = Library.of(named(MEMBERS, ids[:2], ["", 'from, a "whale"']), ["x y", "x_y"])
    api.export(
        api.classify(library, named(QUERIES, ids[2:], "abcdef"), rule="average", cutoff=1e-5), tmp_path, ["library"]
    )
    again = api.read_library(tmp_path / "library.tsv")
    assert sorted(zip(again.proteins.ids, again.labels, again.proteins.descriptions, strict=True)) == sorted(
        zip(ids, ["x y", "x_y"] * 2 + ["new_1"] * 3, ["", 'from, a "whale"', *"abcde"], strict=False)
    )


@pytest.mark.parametrize("name", ["library.fasta", "library.tsv", "families", "alignments.sto"])
def test_new_families_of_two_runs_stay_apart(tmp_path, name):
    batches = QUERIES[2:5], [MEMBERS[0], QUERIES[0]]
    for run, batch in enumerate(batches):
        api.export(
            api.classify(None, proteins(batch), rule="average"), tmp_path / str(run), ["library", "fasta", "alignments"]
        )
    assert groups(api.read_library([tmp_path / run / name for run in "01"])) == set(map(frozenset, batches))
    if name != "families":
        (joined := tmp_path / name).write_bytes(b"".join((tmp_path / run / name).read_bytes() for run in "01"))
        assert groups(api.read_library(joined)) == set(map(frozenset, batches))


def test_headers_do_not_grow_from_one_export_to_the_next(tmp_path):
    library = write_fasta(tmp_path / "start.fa", [("a fam0 Whale myoglobin", MEMBERS[0])])
    for run in "12":
        api.export(api.classify(library, proteins(QUERIES[5:]), rule="average"), tmp_path / run, ["library"])
        library = tmp_path / run / "library.fasta"
        assert re.match(r">a fam0 run=\w{8} Whale myoglobin\n", library.read_text())
