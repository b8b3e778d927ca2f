"""Each export is read back by a program that did not write it."""

import html

import networkx
import numpy as np
import openpyxl
import pyhmmer
import pytest
from Bio import AlignIO, Phylo, SeqIO
from support import World, read_tsv, write_fasta

from sclassify_gui import api
from sclassify_gui.classify.editing import Editor
from sclassify_gui.io.names import file_names

NAME = "=SUM(A1) <b>it's</b> ../x"
ODD_ID = "#a(b):c&d"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    world = World(folder := tmp_path_factory.mktemp("export"))
    second = write_fasta(folder / "second.fa", [(ODD_ID, world.asked[16][1].lower() + "U*")])
    analysis = api.classify(world.library, [world.queries, second])
    analysis = analysis.job.at(analysis.requested, Editor(analysis.annotation, analysis.queries, ()).rename(8, NAME))
    assert api.export(analysis, folder / "out") == []
    return world, analysis, folder / "out"


def test_workbook(exported):
    _, _, out = exported
    book = openpyxl.load_workbook(out / "results.xlsx")
    header, *rows = book["assignments"].iter_rows()
    last = {heading.value: cell for heading, cell in zip(header, rows[-1], strict=True)}
    assert (last["family"].value, last["family"].data_type, last["edited"].value) == (NAME, "s", "renamed")
    assert last["score"].value == float(read_tsv(out / "assignments.tsv")[-1]["score"])
    assert (NAME, "new", 5, 2, "core", "no", 4, 1) in book["families_by_file"].values


def test_fasta(exported):
    world, _, out = exported
    files = {path.name: list(SeqIO.parse(path, "fasta")) for path in (out / "families").iterdir()}
    (odd,) = (records for name, records in files.items() if "SUM" in name)
    assert (odd[-1].id, odd[-1].seq, "edited=renamed" in odd[-1].description) == (
        ODD_ID,
        world.asked[16][1] + "U",
        True,
    )
    assert len(files) == 10 and len(list(SeqIO.parse(out / "unassigned.fasta", "fasta"))) == 3


def test_file_names_are_safe_and_distinct():
    assert file_names(["../x", "a/b", "A_b", "CON", "..", "-rf"]) == ["_x", "a_b", "A_b_2", "_CON", "_", "_-rf"]


def test_alignments_and_profiles(exported):
    world, _, out = exported
    first, second = AlignIO.parse(out / "alignments.sto", "stockholm")
    assert [str(record.seq).replace("-", "").upper() for record in second] == [each for _, each in world.asked[20:24]]
    assert len(first) == 5 and first[0].description == "edited=renamed"
    assert set(api.read_library(out / "alignments.sto", field="DE").families) == {NAME, "new_2"}
    with (
        pyhmmer.plan7.HMMFile(out / "profiles.hmm") as file,
        pyhmmer.easel.SequenceFile(world.queries, digital=True) as fasta,
    ):
        found = [
            {hit.name[:4] for hit in hits} for hits in pyhmmer.hmmsearch(list(file), fasta.read_block(), E=1e-5, cpus=1)
        ]
    assert found == [{"fam8"}, {"fam9"}]


def test_trees(exported):
    _, analysis, out = exported
    first, second = Phylo.parse(out / "trees.nwk", "newick")
    assert {leaf.name for leaf in first.get_terminals()} == {ODD_ID, *(f"fam8_{n}" for n in range(4))}
    steps = api.tables.merges(analysis)
    scores = np.sort(steps["score"][steps["family"] == "new_2"])
    depths = sorted(depth for clade, depth in second.depths().items() if not clade.is_terminal())
    assert depths == pytest.approx(scores - scores[0], abs=1e-3)


def test_network(exported):
    graph = networkx.read_graphml(exported[2] / "network.graphml")
    assert {
        "name": ODD_ID,
        "family": NAME,
        "status": "new",
        "edited": "renamed",
        "confidence": pytest.approx(1, abs=0.1),
    } in [data for _, data in graph.nodes(data=True)]
    assert sorted(map(len, networkx.connected_components(graph))) == [1, 1, 1, 4, 5, *[10] * 8]
    assert graph.number_of_edges() == 8 * (2 * 8 + 1) + 6 + 6 + 1  # a near copy has one edge, to its representative


def test_the_updated_library_opens_again(exported):
    exact, fasta = (api.read_library(exported[2] / name) for name in ("library.tsv", "library.fasta"))
    assert dict(zip(exact.families, exact.sizes, strict=True)) == {NAME: 5, "new_2": 4} | {
        f"fam{n}": 10 for n in range(8)
    }
    assert list(fasta.sizes) == list(exact.sizes)


def test_report(exported):
    _, analysis, out = exported
    page = (out / "report.html").read_text("utf-8")
    assert html.escape(NAME) in page and "<b>" not in page and page.count("<svg") == 2
    assert f"E &lt; {analysis.cutoff:g}" in page and "edited by hand for 5 proteins" in page
