import gzip

import pytest
from support import write_workbook

from sclassify_gui import api

PLAIN = "p1\tglobin\np2\tglobin\np3\tké nase\n"
EXPECTED = ["globin", "globin", "ké nase"]


@pytest.fixture
def read(file):
    def labelled(table, ids=("p1", "p2", "p3"), **how):
        sequences = file("".join(f">{id_} some protein {n}\nMKV{'L' * n}\n" for n, id_ in enumerate(ids)), "library.fa")
        return api.read_library(sequences, labels=table if hasattr(table, "stem") else file(table), **how)

    return labelled


SAVED = {
    "tabs": PLAIN,
    "commas": PLAIN.replace("\t", ","),
    "semicolons": PLAIN.replace("\t", ";").encode("cp1252"),
    "bars": PLAIN.replace("\t", "|"),
    "no-break space and a combining accent": PLAIN.replace("é ", "e\u0301\xa0"),
    "padded": PLAIN.replace("\t", " ,  "),
    "spaces": PLAIN.replace("\t", "   "),
    "tabs and spaces": PLAIN.replace("p2\t", "p2 "),
    "quoted": '"p1","globin"\n"p2","globin"\n"p3","ké nase"\n',
    "UTF-16 and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-16"),
    "compressed": gzip.compress(PLAIN.encode()),
    "header": "Protein ID\tFamily\n" + PLAIN,
    "header as a comment": "#id\tfamily\n" + PLAIN,
    "title and empty rows": "My families\t\n\t\nid\tfamily\n" + PLAIN.replace("p2", "\t\n\np2"),
    "empty columns": "\tp1\tglobin\t\n\tp2\tglobin\t\n\tp3\tké nase\t\n",
    "family first": "globin,p1\nglobin,p2\nké nase,p3\n",
    "more columns": ",id,score,family\n0,p1,9,globin\n1,p2,8,globin\n2,p3,7,ké nase\n",
    "rows repeated": ("id\tfamily\n" + PLAIN) * 2,
    "ids copied with their >": PLAIN.replace("p", ">p"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_gives_the_clean_result(read, saved):
    library = read(SAVED[saved])
    assert (list(library.labels), library.proteins.problems) == (EXPECTED, ())


def test_a_workbook(read, tmp_path):
    rows = [["Title"], [], ["id", "family"], *(line.split("\t") for line in PLAIN.splitlines())]
    assert list(read(write_workbook(tmp_path / "labels.xlsx", rows)).labels) == EXPECTED


def test_ids_and_names_stay_text(read):
    assert list(read("NA,0\n1,1e5\n1e5,007\n", ids=("1", "NA", "1e5")).labels) == ["1e5", "0", "007"]


def test_a_few_chinese_letters_are_not_taken_for_another_encoding(read):
    assert read("p1\tglobin\np2\t挤腊蠢幌挤腊\np3\tglobin\n").labels[1] == "挤腊蠢幌挤腊"


def test_what_does_not_pair_up_is_reported(read):
    library = read("p1\ta\np2\ta\nlost\ta\np2\tb\n")
    found = [(problem.id, problem.line, problem.cause[:26]) for problem in library.proteins.problems]
    assert list(library.proteins.ids) == ["p1"]
    assert found == [
        ("lost", 3, "A label with no sequence: "),
        ("p2", 4, "Listed under two families;"),
        ("p2", 3, "Skipped: the label table g"),
        ("p3", 5, "Skipped: a sequence with n"),
    ]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("p1\ta\t1\np2\tb\t2\n", 'not clear which column holds the family, of "column 2", "column 3"'),
        ("id,family\np1,a\np2,b, c\n", "line 3: This row has more cells"),
        ('p1,"a\np2,b\np3,c\n', "line 1: A quotation mark"),
        ("x\ta\ny\tb\n", "No row of this label table"),
        ("p1\np2\n", "No row of this label table"),
    ],
)
def test_ambiguity_is_named(read, table, message):
    with pytest.raises(api.InputError, match=message):
        read(table)


def test_a_column_can_be_chosen(read):
    assert list(read("p1\ta\t1\np2\tb\t2\n", field=3).labels) == ["1", "2"]


CATH = "# CathDomainList\n1oaiA00     1    10     8    10     1     1     1     1     1    59 1.000\n"
CATH += "3frhA01     2    40    50   140     2     1     1     1     1    58 999.000\n"
CATH_IDS = ["cath|4_1_0|1oaiA00/561-619", "cath|4_1_0|3frhA01/1-20_31-68"]
SCOP = "# dir.cla\n" + "".join(
    f"d{n}a_\t{n}abc\tA:\t{sccs}\t1{n}\tcl=4,cf=5,sf=6\n" for n, sccs in enumerate(["a.1.1.2", "b.3.4.5"])
)
CD_HIT = ">Cluster 0\n0\t40aa, >p1... at 91.00%\n1\t50aa, >a_very_long_identif... *\n>Cluster 1\n0\t9aa, >p3... *\n"
CD_HIT_IDS = ["p1", "a_very_long_identifier_2", "p3"]
GROUPS = ["OG0000000", "OG0000000", "OG0000001"]


@pytest.mark.parametrize(
    ("table", "ids", "how", "expected"),
    [
        (CATH, CATH_IDS, {}, ["1.10.8.10", "2.40.50.140"]),
        (CATH, CATH_IDS, {"level": "architecture"}, ["1.10", "2.40"]),
        (SCOP, ["d0a_", "d1a_"], {}, ["a.1.1.2", "b.3.4.5"]),
        (SCOP, ["d0a_", "d1a_"], {"level": "fold"}, ["a.1", "b.3"]),
        (CD_HIT, CD_HIT_IDS, {}, ["Cluster 0", "Cluster 0", "Cluster 1"]),
        (CD_HIT, CD_HIT_IDS, {"field": "representative"}, ["a_very_long_identif", "a_very_long_identif", "p3"]),
        ("OG0000000: gi|1| gi|2|\nOG0000001: gi|p_3|\n", ["gi|1|", "gi|2|", "gi|p:3|"], {}, GROUPS),
        ("Orthogroup\tone\ttwo\nOG0000000\tp1, p2\t\nOG0000001\t\tp3\n", ["p1", "p2", "p3"], {}, GROUPS),
        (',one,two\nOG0000000,"p1, p2",\nOG0000001,,p3\n', ["p1", "p2", "p3"], {}, GROUPS),
        ("HOG\tOG\tGene Tree Parent Clade\tone\nN0.HOG0000001\tOG0000000\tn3\tp1\n", ["p1"], {}, ["N0.HOG0000001"]),
        ("P1\tP1\nP1\tP2\nP3\tP3\n", ["sp|P1|A_B", "tr|P2|C_D", "sp|P3|E_F"], {}, ["P1", "P1", "P3"]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_other_programs_tables(read, table, ids, how, expected):
    library = read(table, ids, **how)
    assert (list(library.labels), library.proteins.problems) == (expected, ())
