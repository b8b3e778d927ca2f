"""Folders at any depth, and archives."""

import shutil
import sys

import pytest
from support import genbank_text

from sclassify_gui import api

A, B, C = "MKVLAAGIVEWHDSTMKVLAAGIV", "MSTNPQRYWHDSTMKVLAAGIVEK", "MEEKLLHHPPWYFDNQRSTVIACG"


@pytest.fixture
def genomes(file, tmp_path):
    """As NCBI Datasets lays them out."""
    file("This archive holds the sequence data\nof the genomes that you chose\n", "data/README.md")
    file(f">p1\n{A}\n>p2\n{B}\n", "data/GCF_1/protein.faa")
    file(genbank_text([("b1", "x", A), ("b2", "y", B)]), "data/GCF_1/genomic.gbff")
    file(">contig\n" + "ACGT" * 20, "data/GCF_1/genomic.fasta")
    file(genbank_text([("c1", "x", A), ("c2", "z", C)]), "data/GCF_2/deeper/genomic.gbff")
    file(f">hidden\n{C}\n", "data/.snapshot/protein.faa")
    return tmp_path / "data"


@pytest.mark.parametrize("kind", ["folder", "zip", "gztar"])
def test_each_genome_is_read_once(genomes, tmp_path, kind):
    given = genomes if kind == "folder" else shutil.make_archive(tmp_path / "download", kind, genomes)
    found = api.read_proteins(given)
    assert sorted(found.ids) == ["c1", "c2", "p1", "p2"]
    ignored = sorted(problem.file.rpartition("genomic")[2][-5:] for problem in found.problems)
    assert ignored == [".gbff", "ME.md", "fasta"]
    with pytest.raises(api.InputError, match="No family labels were found"):
        api.read_library(given)


def test_families_in_subfolders(file, tmp_path):
    file(f">p1\n{A}\n", "library/enzymes/kinase.fa")
    file(f">p2\n{B}\n", "library/others/globin.fa")
    assert list(api.read_library(tmp_path / "library").labels) == ["kinase", "globin"]
    file(f">p3\n{C}\n", "library/others/kinase.fa")
    with pytest.raises(api.InputError, match="do not tell the families apart"):
        api.read_library(tmp_path / "library")
    assert list(api.read_library(tmp_path / "library", field="file name").labels) == ["kinase", "globin", "kinase"]
    assert list(api.read_library(tmp_path / "library", field="folder name").labels) == ["enzymes", "others", "others"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_links_are_followed_but_not_in_circles(file, tmp_path):
    file(f">p1\n{A}\n", "in/a.fa")
    (tmp_path / "in/linked").symlink_to(file(f">p2\n{B}\n", "elsewhere/b.fa").parent)
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "in")
    assert list(api.read_proteins(tmp_path / "in").ids) == ["p1", "p2"]


def test_results_inside_a_folder_of_segments_are_not_read_as_queries(world, tmp_path):
    (folder := tmp_path / "queries").mkdir()
    shutil.move(world.queries, folder)
    api.export(api.classify(world.library, folder, rule="average"), folder / "results", ["fasta", "library"])
    assert len(api.read_proteins(folder)) == len(world.asked)
    with pytest.raises(api.InputError, match=r"name library\.tsv or the families folder"):
        api.read_library(folder / "results")
    (folder / "results/unassigned.fasta").write_text(f">mine\n{A}\n")
    assert "mine" in api.read_proteins(folder).ids


def test_notes_and_feature_tables_are_no_families(file, tmp_path):
    file(f">p1\n{A}\n", "library/kinase.fa")
    file(f">p2\n{B}\n", "library/protein.fa")
    file("# Families\n> Note\nThese are drafts\n", "library/README.md")
    file(">Feature contig1\n1\t90\tCDS\n\t\t\tproduct\tkinase\n", "library/prokka.tbl")
    library = api.read_library(tmp_path / "library")
    assert list(library.labels) == ["kinase", "protein"] and len(library.proteins.problems) == 2
