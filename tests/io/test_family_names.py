"""What is no label, and which labels are one family."""

import pytest

from sclassify_gui import api
from sclassify_gui.pipeline.inputs import Inputs, OpenLibrary

SEQUENCES = ["MKVLAAGIVEWHDSTMKVLAAGIV" + "K" * n for n in range(12)]


@pytest.fixture
def labelled(file):
    def read(*labels, ids=None):
        ids = ids or [f"p{n}" for n in range(len(labels))]
        sequences = file("".join(f">{id_}\n{SEQUENCES[n]}\n" for n, id_ in enumerate(dict.fromkeys(ids))), "seqs.fa")
        rows = "".join(f"{id_}\t{label}\n" for id_, label in zip(ids, labels, strict=True))
        return api.read_library(sequences, labels=file("id\tfamily\n" + rows))

    return read


@pytest.mark.parametrize(
    "mark",
    [
        "NA",
        "n/a",
        "N.A.",
        "#N/A",
        "<NA>",
        "NaN",
        "None",
        "NULL",
        "-",
        "--",
        "—",
        ".",
        "?",
        "#REF!",
        "\\N",
        "-1",
        "unknown",
        "Unclassified",
        "no hit",
        "nd",
        "#WERT!",
        "#N/B",
        "Unknown function",
        "hypothetical protein",
    ],
)
def test_a_placeholder_is_no_family(labelled, mark):
    library = labelled("globin", mark, mark)
    assert list(library.labels) == ["globin"]
    named, *left_out = library.proteins.problems
    assert f'"{mark}" is read as no label' in named.cause and [problem.id for problem in left_out] == ["p1", "p2"]


def test_short_names_that_are_real_families(labelled, file):
    assert len(labelled("NIL", "TBD", "0", "Other", "NAD", "Na_Ca_ex").families) == 6
    file(f">p1\n{SEQUENCES[0]}\n", "flu/HA.fa")
    file(f">p3\n{SEQUENCES[2]}\n", "flu/unassigned.fa")
    assert list(api.read_library(file(f">p2\n{SEQUENCES[1]}\n", "flu/NA.fa").parent).labels) == ["HA", "NA"]


def test_a_placeholder_or_another_spelling_is_no_second_family_for_an_id(labelled):
    assert list(labelled("NA", "globin", "Globin", ids=["p", "p", "p"]).labels) == ["globin"]


def test_labels_that_differ_only_in_case_or_spacing_take_the_commonest_spelling(labelled):
    library = labelled("ump kinase", "UMP kinase", "UMP  kinase ", "UMPkinase", "UMP\u200b kinase", "GH 1 1", "GH 11")
    assert list(library.labels) == ["UMP kinase"] * 5 + ["GH 1 1", "GH 11"]
    assert [problem.id for problem in library.proteins.problems] == ["p0", "p3"]


def test_clusters_named_after_chains_keep_their_case(labelled):
    assert list(labelled("1abc_A", "1abc_a", ids=["1abc_A", "1abc_a"]).labels) == ["1abc_A", "1abc_a"]


def together(paths):
    return api.read_library(paths)


def one_by_one(paths):
    """As the window opens them."""
    return Inputs().with_new(*(OpenLibrary((path,), api.read_library(path)) for path in paths)).library


@pytest.mark.parametrize("load", [together, one_by_one])
def test_made_up_names_of_two_runs_are_two_families(file, load):
    def run(name, *members):
        return file("".join(f">{name}{n} {family}\n{SEQUENCES[n]}\n" for n, family in members), f"{name}.fa")

    first = run("a", (0, "globin"), (1, "globin"), (2, "new_1"), (3, "new_1"), (4, "curated_1"))
    other = run("b", (5, "Globin"), (6, "new_1"), (7, "new_2"), (8, "curated_1"))
    grown = run("c", (2, "new_1"), (3, "new_1"), (9, "new_1"), (6, "new_1#2"), (10, "new_2"))
    assert list(load([first, other, grown]).labels) == [
        *("globin", "globin", "new_1", "new_1", "curated_1"),
        *("globin", "new_1#2", "new_2", "curated_1#2"),
        *("new_1", "new_1", "new_1", "new_1#2", "new_2#2"),
    ]
