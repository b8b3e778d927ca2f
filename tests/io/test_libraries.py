import datetime
import gzip

import pytest
from support import contents, write_workbook

from sclassify_gui import api

A, B, C = "MKVLAAGIVEWHDSTMKVLAAGIV", "MSTNPQRYWHDSTMKVLAAGIVEK", "MEEKLLHHPPWYFDNQRSTVIACG"
EXPECTED = [("p1", "globin", A), ("p2", "globin", B), ("p3", "kinase", C)]


def fasta(*headers):
    return "".join(f">{header}\n{(A, B, C)[n % 3]}{'K' * (n // 3)}\n" for n, header in enumerate(headers))


def families(path, **how):
    return list(api.read_library(path, **how).labels)


SERIES = ["CYP10", "PIRSF00012", "cl0012", "MF_0012", "10"]
ASTRAL = ["d1dlwa_ a.1.1.1 (A:) Protozoan hemoglobin {Ciliate}", "d2a1b_ b.2.3.4 (B:) Other", "d3c__ b.2.3.0 (-) auto"]
PFAM = ["A0A7L1_SYLBO/154-189 A0A7L1.1 PF10417.14;1-cysPrx_C;", "Q9_HUMAN/1-40 Q9.2 PF00042.25;Globin;"]
UNIPROT = [
    "sp|P1|A_HUMAN Globin one OS=Homo sapiens OX=9606 GN=HBA",
    "sp|P2|B_MOUSE Globin two OS=Mus musculus OX=10090",
]


@pytest.mark.parametrize(
    ("headers", "how", "expected"),
    [
        (["p1 globin", "p2 globin", "p3 kinase"], {}, ["globin", "globin", "kinase"]),
        (["p1 ABC", "p2 DNA"], {}, ["ABC", "DNA"]),
        (["globin_1 globin", "kinase.1 kinase"], {}, ["globin", "kinase"]),
        ([f"p{n} PF0000{n}" for n in range(5)], {}, [f"PF0000{n}" for n in range(5)]),
        ([f"p{n} AGC:PKC" for n in range(2)], {}, ["AGC:PKC"] * 2),
        ([f"p{n} UMP_kinase Uridylate kinase OS=E. coli" for n in range(2)], {}, ["UMP_kinase"] * 2),
        ([f"p{n}\tglobin\tsome protein" for n in range(2)], {}, ["globin"] * 2),
        (["p1 globin", "p2 NA", "p3 -", "p4 #N/A", "p5 kinase"], {}, ["globin", "kinase"]),
        (
            ["p1 globin from whale", "p2 globin from horse", "p3 kinase x", "p4 kinase y"],
            {},
            ["globin"] * 2 + ["kinase"] * 2,
        ),
        (ASTRAL, {}, ["a.1.1.1", "b.2.3.4"]),
        (ASTRAL, {"level": "superfamily"}, ["a.1.1", "b.2.3", "b.2.3"]),
        (ASTRAL, {"level": 1}, ["a", "b", "b"]),
        (["d1dlwa_/a.1.1.1", "d2a1b_/b.2.3.4"], {}, ["a.1.1.1", "b.2.3.4"]),
        (PFAM, {}, ["1-cysPrx_C", "Globin"]),
        (PFAM, {"field": "pfam accession"}, ["PF10417", "PF00042"]),
        (PFAM, {"field": 2}, ["A0A7L1.1", "Q9.2"]),
        (UNIPROT, {"field": "OS"}, ["Homo sapiens", "Mus musculus"]),
        (UNIPROT, {"pattern": r"_(\w+) "}, ["HUMAN", "MOUSE"]),
        (
            ["p1 globin", "p2 CHR1", "p3 SCF1", "p4 type:I", "p5 kinase"],
            {},
            ["globin", "CHR1", "SCF1", "type:I", "kinase"],
        ),
        *(([f"p{n} {start}{n}" for n in range(4)], {}, [f"{start}{n}" for n in range(4)]) for start in SERIES),
        (["GH13_0 GH13", "GH20_0 GH20"], {}, ["GH13", "GH20"]),
        (["globin_p1 globin", "kinase_p1 kinase"], {}, ["globin", "kinase"]),
        ([f"sp|P{n}|X globin | reviewed" for n in range(2)], {}, ["globin"] * 2),
        ([f"p{n} PL1 [Homo sapiens]" for n in range(2)], {}, ["PL1"] * 2),
        (["p1 Conotoxin A", "p2 Conotoxin M"], {"field": "description"}, ["Conotoxin A", "Conotoxin M"]),
    ],
)
def test_families_in_headers(file, headers, how, expected):
    assert families(file(fasta(*headers)), **how) == expected


@pytest.mark.parametrize(
    "headers",
    [
        ["p1", "p2"],
        UNIPROT,
        ["WP_1 hypothetical protein", "WP_2 hypothetical protein", "WP_3 Putative kinase", "WP_4 Putative lyase"],
        ["WP_1 kinase A [Bacillus subtilis]", "WP_2 kinase B [Bacillus subtilis]"],
        ["ENSP1 pep chromosome:1", "ENSP2 pep chromosome:2"],
        ["contig_1 # 3 # 200 # 1", "contig_2 # 300 # 900 # -1"],
        ["p1 length=24", "p2 length=24"],
        ["p1 Conotoxin A", "p2 Conotoxin M"] * 2,
        [f"WP_{n} {name} kinase" for n, name in enumerate(["UMP", "adenylate"] * 4)],
        [f"WP_{n} ribosomal protein L{n}" for n in range(8)],
        [f"WP_{n} cytochrome c oxidase subunit {n}" for n in range(8)],
        *(
            [f"p{n} {words.replace('%', str(n))}" for n in range(8)]
            for words in (
                *("Homo sapiens", "Homo sapiens isolate %", "cytochrome P450 2C%", "Histone H3.%"),
                *("interleukin-6 isoform X% [Homo sapiens]", "Interleukin-1 alpha OS=Homo sapiens"),
                *("DUF100 domain-containing protein [Escherichia coli]", "CD4 antigen [Mus musculus]"),
                *(">contig_0", '{"organism":"x"}', "AED:0.01", "GeneID:5", "OX:9606", "k141_0", "NC_000910.3", "1-90"),
            )
        ),
        [f"{n}abc_A mol:protein length:24  Lysozyme" for n in range(8)],
        [f"DN{n}.p1 type:complete len:24 DN{n}:1-72(+)" for n in range(8)],
        [f"{n}ABC_1|Chain A|Lysozyme|Homo sapiens (9606)" for n in range(8)],
        [f"{n}ABC_1|Chains A, B|Lysozyme|Homo sapiens (9606)" for n in range(8)],
        [f"FUN_{n}-T1 FUN_{n}" for n in range(8)],
        [f"g{n // 4}.t{n} g{n // 4}" for n in range(8)],
        [f"AT1G010{n}0.1 AT1G010{n}0" for n in range(8)],
        [f"evm.model.chr1.{n} evm.TU.chr1.{n} EVM prediction" for n in range(8)],
        [f"NP_{n} b000{n}" for n in range(8)],
        [f"p{n} contig_1 {n}00 {n}99 +" for n in range(8)],
        [f"p{n} chr1:{n}00-{n}99" for n in range(8)],
        [f"p{n} {24 + n // 3}" for n in range(8)],
        [f"UniRef100_{n} Kinase n=1 Tax=Bacteria TaxID=2 RepID={n}" for n in range(8)],
    ],
)
def test_a_plain_proteome_is_no_library(file, headers):
    with pytest.raises(api.InputError, match="No family labels were found"):
        families(file(fasta(*headers)))


@pytest.mark.parametrize(
    ("how", "message"),
    [({"field": "nine"}, 'no field "nine".*"word 2"'), ({"pattern": "("}, "not a regular"), ({"level": 7}, '"fold"')],
)
def test_a_wrong_choice_lists_the_right_ones(file, how, message):
    with pytest.raises(api.InputError, match=message):
        families(file(fasta(*ASTRAL)), **how)


def test_libraries_join_and_what_is_odd_is_reported(file):
    one, two = file(fasta("p1 globin", "p2", "p3 a.1.1.0"), "1.fa"), file(fasta("p1 kinase", "p4 globin"), "2.fa")
    library = api.read_library([one, two])
    assert (list(library.families), list(library.sizes)) == (["globin", "kinase"], [2, 1])
    causes = ["no family label", "mark for no family", "Duplicate id", "the same sequence is p1 in globin"]
    found = [
        (p.file[-4:], p.line, cause in p.cause) for p, cause in zip(library.proteins.problems, causes, strict=True)
    ]
    assert found == [("1.fa", 3, True), ("1.fa", 5, True), ("2.fa", 1, True), ("2.fa", 1, True)]


CLUSTAL = "CLUSTAL W (1.83) multiple sequence alignment\n\n\n"
CLUSTAL += f"p1   {A[:9]}-\np2   -{B[:9]}\n     * :\n\np1   {A[9:]}\np2   {B[9:]}\n"
STOCKHOLM = f"""# STOCKHOLM 1.0
#=GF ID globin
#=GF AC PF00042.25
#=GF DE Oxygen carriers
p1 {A[:9]}.
p2 -{B[:9].lower()}
#=GC SS_cons HHHHHHHHHH

p1 {A[9:]}
p2 {B[9:]}
//
# STOCKHOLM 1.0
#=GF ID kinase
#=GF AC PF00069.1
#=GF DE Kinases
p3 {C}
//
"""


def test_a_folder_with_a_file_per_family_in_any_format(file):
    file(CLUSTAL, "families/globin.aln")
    file(gzip.compress(f">p3 anything here\n{C[:5]}..{C[5:].lower()}\n".encode()), "families/kinase.a3m.gz")
    file(b"\0\1", "families/.DS_Store")
    library = api.read_library(file("See the paper for details.", "families/README").parent)
    assert contents(library) == EXPECTED
    assert [problem.file[-6:] for problem in library.proteins.problems] == ["README"]
    with pytest.raises(api.InputError, match=r"cut.fa.gz: It is cut short"):
        api.read_library(file(gzip.compress(fasta("x").encode())[:-9], "families/cut.fa.gz").parent)


def test_an_alignment_alone_is_one_family(file):
    assert contents(api.read_library(file(CLUSTAL, "globin.txt"))) == EXPECTED[:2]
    assert contents(api.read_library(file(f">p1\n{A}-\n>p2\n-{B}\n", "globin.fa"))) == EXPECTED[:2]


def test_stockholm(file):
    path = file(STOCKHOLM.replace("\n", "\r\n"))
    library = api.read_library(path)
    assert (contents(library), list(library.proteins.lines)) == (EXPECTED, [5, 6, 16])
    assert families(path, field="AC") == ["PF00042", "PF00042", "PF00069"]
    assert families(path, field="DE")[0] == "Oxygen carriers"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (STOCKHOLM[:-3], "line 12: This Stockholm alignment is cut short"),
        (STOCKHOLM.replace("//\n#", "#"), "line 1: This Stockholm alignment is cut short"),
        (STOCKHOLM.replace(f"p2 {B[9:]}\n", ""), "line 1: This Stockholm alignment is malformed"),
        (STOCKHOLM + fasta("p4"), "line 18: This text is outside"),
        (CLUSTAL[:-8], "Clustal alignment is malformed"),
        (CLUSTAL.rpartition("p2")[0], "Clustal alignment is"),
    ],
    ids=range(6),
)
def test_damaged_alignments(file, content, message):
    with pytest.raises(api.InputError, match=message):
        api.read_library(file(content))


def test_mmseqs_cluster_fasta(file):
    library = api.read_library(file(f">P1\n>sp|P1|A_B x\n{A}\n>p2\n{B}\0\0>p3\n{C}\n\0>p3\n>p3\n{C}\n\0"))
    assert contents(library)[1:] == [("p2", "P1", B), ("p3", "p3", C)]
    assert [(problem.id, problem.line) for problem in library.proteins.problems] == [("p3", 5)]


ROWS = [["Entry", "Organism", "Protein families", "Sequence"], *([id_, "E. coli", *rest] for id_, *rest in EXPECTED)]


def joined(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


TABLES = {
    "tabs": joined(ROWS, "\t"),
    "commas": joined(ROWS, ","),
    "semicolons in UTF-16": joined(ROWS, ";").encode("utf-16"),
    "quoted": joined([[f'"{cell}"' for cell in row] for row in ROWS], ","),
    "title and empty rows": "Exported today,,,\n\n" + joined(ROWS, ",").replace("\np2", "\n,,,\np2"),
    "pandas index": joined([[str(n - 1) if n else "", *row] for n, row in enumerate(ROWS)], ","),
    "other order": joined([row[::-1] for row in ROWS], "\t"),
    "no header": joined(EXPECTED, "\t"),
    "spaces": "id family seq\n" + joined(EXPECTED, "  "),
}


@pytest.mark.parametrize("saved", TABLES)
def test_one_table_with_sequences(file, saved):
    assert contents(api.read_library(file(TABLES[saved]))) == EXPECTED


def test_a_workbook_with_sequences(tmp_path):
    assert (
        contents(api.read_library(write_workbook(tmp_path / "a.xlsx", [["Notes"]], [["Title"], [], *ROWS]))) == EXPECTED
    )
    rows = [["id", "family", "sequence"], [7, 12.0, A], ["001", datetime.datetime(2020, 9, 2), B]]
    library = api.read_library(write_workbook(tmp_path / "b.xlsx", rows))
    assert contents(library) == [("7", "12", A)] and "into a date" in library.proteins.problems[0].cause
    with pytest.raises(api.InputError, match="Several sheets"):
        api.read_library(write_workbook(tmp_path / "c.xlsx", ROWS, ROWS))


def test_a_table_with_no_plain_family_column(file):
    path = file(joined([[row[0], row[1], row[3]] for row in ROWS], "\t"))
    assert len(api.read_proteins(path)) == 3
    with pytest.raises(api.InputError, match='not clear which column holds them, of "Organism"'):
        api.read_library(path)
    assert families(path, field="organism") == ["E. coli"] * 3


RANKED = [
    "Kinase superfamily, Tyr kinase family, SRC subfamily",
    "S1 family, Venom subfamily",
    "2,3-BPG mutase superfamily",
    "Kinase superfamily, Tyr kinase family; Kinase superfamily, STE family",
    "Myosin family; Kinase superfamily, STE family",
]
SUPERFAMILIES = ["Kinase superfamily", "S1 family", RANKED[2], "Kinase superfamily"]
FAMILIES = ["Kinase superfamily, Tyr kinase family", "S1 family", RANKED[2]]


@pytest.mark.parametrize(
    ("level", "expected"),
    [(None, RANKED[:3]), ("superfamily", SUPERFAMILIES), (1, SUPERFAMILIES), ("family", FAMILIES), (2, FAMILIES)],
)
def test_uniprot_ranks_go_by_their_words(file, level, expected):
    rows = [("Entry", "Protein families", "Sequence"), *((f"P{n}", each, A + "K" * n) for n, each in enumerate(RANKED))]
    library = api.read_library(file(joined(rows, "\t")), level=level)
    assert list(library.labels) == expected
    assert ["more than one family" in p.cause for p in library.proteins.problems] == [True] * (5 - len(expected))


def test_annotation_rows_of_an_a3m_file_are_no_proteins(file):
    rows = {"ss_dssp": "CCHHEE", "ss_pred": "CCHHHE", "ss_conf": "987654", "x_consensus": A, "p1": A, "p2": B}
    library = api.read_library(
        file("".join(f">{id_} text\n{row}\n" for id_, row in rows.items()), "globin.a3m"), field="file name"
    )
    assert contents(library) == EXPECTED[:2]
    assert [problem.id for problem in library.proteins.problems] == list(rows)[:4]


@pytest.mark.parametrize("rest", ["Kinase n=1 Tax=E coli TaxID=562", "\t120\t0.5\t1e-30", "Kinase of some kind {}"])
def test_an_alignment_from_a_database_search_is_one_family(file, rest):
    assert families(file(fasta(*(f"UniRef100_{n} {rest.format(n)}" for n in range(6))), "pyrH.a3m")) == ["pyrH"] * 6


@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
@pytest.mark.parametrize("width", [10, 24])
@pytest.mark.parametrize("names", ["aa", "aab", "aba", "abab"])
def test_clustal_rows_whose_names_were_cut_alike(file, names, width, line_end):
    rows = list(zip(names, (A, B, C, A[::-1]), strict=False))
    blocks = ("".join(f"{name}  {row[at : at + width]}\n" for name, row in rows) for at in range(0, 24, width))
    text = "CLUSTAL format alignment by MAFFT (v7.505)\n\n" + "   *:.\n".join(blocks)
    found = api.read_proteins(file(text.replace("\n", line_end)))
    assert [(id_, found.sequence(n)) for n, id_ in enumerate(found.ids)] == rows


def test_a_table_whose_ids_start_like_fasta_headers(file):
    assert list(api.read_library(file(f"id\tfamily\tsequence\n>p1\ta\t{A}\np2\tb\t{B}\n")).proteins.ids) == [
        ">p1",
        "p2",
    ]


@pytest.mark.parametrize("remark", [" (strain {})", "\tstrain {}"])
def test_an_alignment_keeps_the_families_in_its_headers(file, remark):
    names = ["globin", "kinase"] * 2
    text = "".join(f">p{n} {name}{remark.format(n)}\n{A[:n]}-{A[n:]}\n" for n, name in enumerate(names))
    assert families(file(text, "all.afa")) == names


def test_clustal_blocks_of_equal_width(file):
    a, b = (A * 3)[:60], (B * 3)[:60]
    alone = file(f"CLUSTAL 2.1\n\np1  {a}\n    ***\n\np1  {b}\n    ***\n", "a.aln")
    assert contents(api.read_library(alone)) == [("p1", "a", a + b)]
    packed = file(f"CLUSTAL 2.1\np1  {a}\np2  {b}\np1  {b}\np2  {a}\n", "b.aln")
    assert contents(api.read_library(packed)) == [("p1", "b", a + b), ("p2", "b", b + a)]


@pytest.mark.parametrize("form", ["CLUSTAL 2.1\n\n{}", "# STOCKHOLM 1.0\n{}//\n"], ids=["Clustal", "Stockholm"])
def test_annotation_rows_of_other_alignments_are_no_proteins(file, form):
    path = file(form.format(f"ss_pred {'H' * len(A)}\np1      {A}\n"), "a.aln")
    assert contents(api.read_library(path)) == [("p1", "a", A)]


def test_a_sequence_column_of_short_peptides_and_placeholders(file):
    found = api.read_proteins(file("id\tsequence\na\tNA\nb\tNone\nc\t#N/A\nd\tyggfm\n"))
    assert [found.sequence(n) for n in range(4)] == ["", "", "", "YGGFM"]
