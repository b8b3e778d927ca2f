import bz2
import gzip
import lzma

import pytest
from support import contents

from sclassify_gui import api
from sclassify_gui.io import records, text
from sclassify_gui.io.protein_files import read_pasted
from sclassify_gui.io.sequences import fasta
from sclassify_gui.runtime.monitor import Monitor

CLEAN = ">p1 café\nMKVLAAGIVE\nWHDST\n>p2 other\nMSTNPQRY\n"
EXPECTED = [("p1", "café", "MKVLAAGIVEWHDST"), ("p2", "other", "MSTNPQRY")]
SAVED = {
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "comments": "# made > by hand\n; old style\n" + CLEAN.replace("WHDST", "; a > b\nWHDST"),
    "lower case": CLEAN.lower(),
    "numbers and spaces": ">p1 café\n  1 MKVLA AGIVE 10\n 11 WHD\N{NO-BREAK SPACE}ST\n>p2\tother \nMSTNPQRY",
    "indented": " > p1 café\n MKVLAAGIVEWHDST\n >p2 other\n MSTNPQRY\n",
    "joined with cat": CLEAN.replace("\n>p2", "\ufeff>p2"),
    "stops and dots at the end": CLEAN.replace("DST", "DST*").replace("QRY", "QRY."),
    "gaps": ">p1 café\nMKVLA-AGIVE..WHDST\n>p2 other\n--MSTN...PQRY-----\n",
    "gaps as dots": ">p1 café\nMKVLAAGIVE-WHDST\n>p2 other\nMSTN........PQRY\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip in two members": gzip.compress(CLEAN[:9].encode()) + gzip.compress(CLEAN[9:].encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
def test_every_way_of_saving_gives_the_clean_result(file, saved):
    library = api.read_library(file(SAVED[saved], "a folder ü/named wrongly.fa.gz"))
    assert (contents(library), library.proteins.problems) == (EXPECTED, ())


@pytest.mark.parametrize("block", [12, 16, 28])
def test_records_and_lines_span_blocks(file, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK", block)
    library = api.read_library(file("\n" + CLEAN * 3))
    assert (contents(library), list(library.proteins.lines)) == (EXPECTED * 3, [2, 5, 7, 10, 12, 15])


@pytest.mark.parametrize("block", [12, text.BLOCK])
def test_a_windows_byte_anywhere_leaves_the_utf8_round_it_alone(file, monkeypatch, block):
    monkeypatch.setattr(text, "BLOCK", block)
    content = ">Álvarez\nMKVLAAGIVEWHDST\n>蛋白\nMKVLAAGIVEWHDST\n".encode() + b">M\xfcller\x92s\nMKV\n"
    assert list(api.read_proteins(file(content)).ids) == ["Álvarez", "蛋白", "Müller\u2019s"]


@pytest.mark.parametrize("longest_record", [fasta.LONGEST_RECORD, 1000])
def test_a_record_past_the_limit_is_skipped_and_the_rest_are_read(file, monkeypatch, longest_record):
    monkeypatch.setattr(text, "BLOCK", 500)
    monkeypatch.setattr(fasta, "LONGEST_RECORD", longest_record)
    giant = "MKVLWHDSTE\n" * 10_001
    found = api.read_proteins(file(f">a\nMKV\n>titanic\n{giant}>b\nMSS\n>last\n{giant}"))
    assert list(zip(found.ids, found.lengths, found.lines, strict=True)) == [
        ("a", 3, 1),
        ("titanic", 0, 3),
        ("b", 3, 10_005),
        ("last", 0, 10_007),
    ]
    assert "the limit is 100,000 residues" in found.notes[1] and len(found.problems) == 2


def test_a_file_of_one_record_past_the_limit_stops_no_job(file, world):
    giant = file(">titanic\n" + "MKVLWHDSTE" * 10_001)
    rows = api.tables.assignments(api.classify([world.library, giant], [world.queries, giant], rule="average"))
    assert (rows["status"][0], rows["query"][-1], rows["status"][-1]) == ("known", "titanic", "skipped")
    assert list(api.tables.assignments(api.classify(world.library, giant))["status"]) == ["skipped"]


@pytest.mark.parametrize("separator", ["\t", ",", ";", " "])
def test_sequences_on_their_header_lines(file, separator):
    rows = [("p1", "globin", "MKVLAAGIVE" * 3), ("p2", "globin", "MSTNPQRY" * 3), ("p3", "kinase", "MKW")]
    assert contents(api.read_library(file("".join(f">{separator.join(row)}\n" for row in rows)))) == rows


def test_a_label_in_capitals_is_no_sequence(file):
    found = api.read_proteins(file(">a\tKINASE\n>b\tKINASE\nMKVLAAGIVE\n"))
    assert (list(found.lengths), list(found.descriptions)) == ([0, 10], ["KINASE", "KINASE"])


def test_odd_residues_are_kept_and_inner_stops_are_noted(file):
    found = api.read_proteins(file(">a\nMUOJBZXK\n>b\nMKV*LAA*\n>c\nMKVL.AAGHH\n"))
    assert [found.sequence(n) for n in range(3)] == ["MUOJBZXK", "MKV*LAA", "MKVL.AAGHH"]
    assert [(problem.id, problem.line, "Scored as X" in problem.cause) for problem in found.problems] == [
        ("b", 3, True),
        ("c", 5, True),
    ]


def test_every_record_gets_a_row_and_ids_stay_text(file, world):
    ids = ["sp|P1|A_B", "12345", "001", "1e5", "NA", "蛋白质", "001", "empty", "bad", "m0_0"]
    bodies = {"empty": "", "bad": "MKV%LL"}
    path = file("".join(f">{id_}\n{bodies.get(id_, world.asked[0][1])}\n" for id_ in ids))
    analysis = api.classify(world.library, path, cutoff=1e-5)
    table = api.tables.assignments(analysis)
    assert list(table["query"]) == ids
    assert list(table["status"]) == ["known"] * 7 + ["skipped"] * 2 + ["known"]
    assert ["Kept, as 001#2" in table["note"][6], "no sequence" in table["note"][7], "'%'" in table["note"][8]] == [
        True
    ] * 3
    assert {(problem.id, problem.line) for problem in analysis.problems} == {
        ("001", 13),
        ("empty", 15),
        ("bad", 17),
        ("m0_0", 19),
    }
    assert len(set(api.tables.merges(analysis)["joined"])) == 8


def test_one_id_in_two_files_is_told_apart(file):
    found = api.read_proteins([file(">x\nMKV\n>x#2\nMKW\n", "a.fa"), file(">x\nMSS\n", "b.fa")])
    assert list(found.names) == ["x", "x#2", "x#3"]
    assert "first used in a.fa, line 1" in found.problems[0].cause and found.problems[0].file.endswith("b.fa")


def test_text_above_the_first_header_is_reported(file):
    assert [problem.line for problem in api.read_proteins(file("\nMKVLL\n" + CLEAN)).problems] == [2]


def test_a_short_peptide_of_acgt_passes(file):
    assert len(api.read_proteins(file(">a\nGATTACAGC\n"))) == 1
    assert len(api.read_proteins(file(">a\nGATTACAGC\n" + CLEAN))) == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (">a\n" + "ACGTN" * 20, "nucleotide"),
        (">a\nACGUA\n>b\nCGUC\n", "nucleotide"),
        (">chromosome\n" + "ACGT" * 30_000, "nucleotide"),
        (">P1;CCHU\ncytochrome c\nMKVLAAGIVE*\n", "PIR"),
        ("@read1\nMKVLAAGIVE\n+\n>IIIIIIIII\n", "FASTQ"),
        (" 2 20\np1        MKVLAAGIVE MKVLAAGIVE\np2        MKVLAAGIVE MKVLAAGIVW\n", "PHYLIP"),
        ("#NEXUS\nmatrix\np1 MKVLAAGIVEMKVLAAGIVE\n", "NEXUS"),
        ("PileUp\n\n MSF: 20 Type: P Check: 1 ..\n//\np1 MKVLAAGIVEMKVLAAGIVE\n", "MSF"),
        ("BLASTP 2.12.0+\n\n>p1 globin\nLength=10\nQuery MKVLAAGIVE\n", "BLAST report"),
        ("HMMER3/f [3.3]\nNAME x\n", "HMMER profiles"),
        ("HHsearch 1.5\nSEQ\n>Consensus\nMKVLAAGIVE\n", "HH-suite profiles"),
        ("{\\rtf1\\ansi\n>p1\nMKVLAAGIVE}", "rich text"),
        ("<!DOCTYPE html>\n<pre\n>p1\nMKV\n", "web page"),
        (
            "This archive holds the sequence data\nthat you asked for last week\nas one file for each genome\n",
            "No protein",
        ),
        (b"", "empty"),
        (" \n\n", "empty"),
        (gzip.compress(b""), "empty"),
        (gzip.compress(CLEAN.encode() * 50)[:-12], "cut short or damaged"),
        (bz2.compress(CLEAN.encode() * 50)[:-12], "cut short or damaged"),
        (lzma.compress(CLEAN.encode() * 50)[:-12], "cut short or damaged"),
        (b"PK\x03\x04\x00\x00" + bytes(range(256)), "binary"),
        ("Dear colleague, here are the proteins\n", "No protein sequences were found"),
        (">a\n>b\n", "line 1: No record has a usable sequence"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_file_and_the_cause(file, content, message):
    with pytest.raises(api.InputError, match=f"input.txt.*{message}"):
        api.read_proteins(file(content))


def test_limits_on_size(file, monkeypatch):
    with pytest.raises(api.InputError, match="which is the limit"):
        list(text.read_blocks(file(gzip.compress(b"A\n" * 1000)), most_bytes=100))
    monkeypatch.setattr(records, "MAX_RECORDS", 1)
    with pytest.raises(api.InputError, match="line 4: It has more than 1 records"):
        api.read_proteins(file(CLEAN))


@pytest.mark.parametrize(
    ("pasted", "sequences"),
    [
        ("mkvlaagive\r\n", ["MKVLAAGIVE"]),
        (CLEAN, [member[2] for member in EXPECTED]),
        ("MKVL\n\nWHDST", ["MKVL", "WHDST"]),
        ("MKVLAAGIVE" * 6 + "\nWHD*", ["MKVLAAGIVE" * 6 + "WHD"]),
        ("ORIGIN\n 1" + " mkvlaagive" * 6 + "\n61 whd\n//", ["MKVLAAGIVE" * 6 + "WHD"]),
        ("10 20 30 40 50\n" + "MKVLAAGIVE " * 5 + "\n\n60\nWHD", ["MKVLAAGIVE" * 5 + "WHD"]),
        ("p1\t" + "MKVLAAGIVE" * 3 + "\np2\t" + "WHDST" * 5, ["MKVLAAGIVE" * 3, "WHDST" * 5]),
    ],
)
def test_pasted_text(pasted, sequences):
    found = read_pasted(pasted, "Pasted", Monitor())
    assert [found.sequence(n) for n in range(len(found))] == sequences


def test_pasted_lines_that_may_be_one_sequence_or_several():
    with pytest.raises(api.InputError, match="one sequence, or one on each line"):
        read_pasted("MKVLAAG\nWHDSTMKVLA\nMSS", "Pasted", Monitor())
