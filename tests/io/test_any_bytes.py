"""A reader gives the right records for a file however it was saved, and a sentence for one that it cannot read."""

import contextlib
import gzip
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import LETTERS, contents, genbank_text, proteins, uniprot_text, write_workbook

from sclassify_gui import api
from sclassify_gui.io.hits.hit_table import read_hit_table
from sclassify_gui.runtime.monitor import Monitor

SEQUENCE = "MKVLAAGIVEWHDSTMKVLAAGIV"
SAMPLES = [
    f">p1 a\n{SEQUENCE}\n>p2 b\nMSS-TT.\n",
    f"# STOCKHOLM 1.0\n#=GF ID a\n#=GS p1 AC x\np1 {SEQUENCE}\np2 {SEQUENCE}\n//\n",
    f"CLUSTAL W (1.8) alignment\n\np1  {SEQUENCE} 24\np2  {SEQUENCE} 24\n",
    f'id,family,sequence\np1,"a",{SEQUENCE}\np2,b,{SEQUENCE}\n',
    f"{SEQUENCE}\n",
    "id\tfamily\np1\ta\np2\tb\n",
    ">Cluster 0\n0\t40aa, >p1... *\n",
    "OG0000000: p1 p2\n",
    "p1\t1abc\tA:\ta.1.1.2\t10\tcl=4,cf=5\n",
    "1oaiA00 1 10 8 10 1 1 1 1 1 59 1.0\n",
    "# Fields: query id, subject id, evalue, bit score\np1\tp2\t1e-5\t40.5\n",
    "p1,p2,50,9,9,9,9,9,9,9,1e-50,200\n" * 2,
    "p2 - p1 - 1e-50 200 0.1 1e-50 200 0.1 1.0 1 0 0 1 1 1 1 -\n",
    genbank_text([("p1", "a", SEQUENCE)]),
    uniprot_text([("p1", "a family", SEQUENCE)]),
]
PIECES = st.sampled_from(
    [bytes([byte]) for byte in b'\n\r\t ,;|">#*-./e0\0\xff'] + ["é\u2028".encode(), b"//\n", b"9" * 400]
)


@st.composite
def damaged(draw):
    content = bytearray(draw(st.sampled_from(SAMPLES)).encode())
    for _ in range(draw(st.integers(0, 4))):
        at = draw(st.integers(0, len(content)))
        content[at : at + draw(st.sampled_from([0, 1, 5, 1000]))] = draw(PIECES | st.binary(max_size=3))
    return bytes(content)


CONTENT = st.one_of(
    damaged(),
    damaged(),
    damaged(),
    st.binary(max_size=200),
    damaged().map(lambda data: gzip.compress(data, mtime=0)[:40]),
)


@contextlib.contextmanager
def result_or_message(folder):
    try:
        yield
    except api.InputError as error:
        assert str(error).startswith(str(folder)) and str(error).endswith(".")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bytes")
    (folder / "library.fa").write_text(">p1\nMKV\n>p2\nMSS\n>1oaiA00\nMWW\n")
    return folder


@pytest.mark.parametrize("sample", SAMPLES, ids=range(len(SAMPLES)))
def test_each_sample_is_read_before_it_is_damaged(folder, sample):
    (path := folder / "input").write_text(sample)
    readers = (
        lambda: api.read_proteins(path).sequence(0) == SEQUENCE,
        lambda: api.read_library(folder / "library.fa", labels=path).member_count > 0,
        lambda: len(
            read_hit_table(path, proteins([("p2", "MSS")]), proteins([("p1", "MKV")]), True, Monitor()).pairs.rows
        ),
    )
    read = []
    for reader in readers:
        with contextlib.suppress(api.InputError):
            read.append(reader())
    assert any(read)


def as_table(separator):
    return lambda members: "".join(separator.join(row) + "\n" for row in [("id", "family", "sequence"), *members])


def as_stockholm(members):
    return "".join(f"# STOCKHOLM 1.0\n#=GF ID {family}\n{id_} {row}\n//\n" for id_, family, row in members)


def as_fasta(width):
    def wrapped(sequence):
        return "".join(sequence[at : at + width] + "\n" for at in range(0, len(sequence), width))

    return lambda members: "".join(f">{id_} {family}\n{wrapped(sequence)}" for id_, family, sequence in members)


WRITERS = [as_fasta(7), as_fasta(60), as_table("\t"), as_table(","), as_table(";"), as_stockholm]
MEMBERS = st.lists(
    st.tuples(
        st.from_regex(r"[A-Za-z0-9é][A-Za-z0-9é|_./-]{0,12}", fullmatch=True),
        st.sampled_from(["globin", "Kinase_1", "a.1.1.2", "Müller"]),
        st.text(list(LETTERS), max_size=70).map("MWE".__add__).map(lambda start: start + "FHIKLPQ" * 3),
    ),
    min_size=1,
    max_size=6,
    unique_by=(lambda member: member[0], lambda member: member[2]),
)


@settings(max_examples=400)
@given(
    MEMBERS,
    st.sampled_from(WRITERS),
    st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([bytes, gzip.compress, lzma.compress]),
    st.booleans(),
)
def test_a_sound_file_is_never_refused_or_misread(folder, members, write, line_end, encoding, compress, is_ended):
    text = write(members) if is_ended else write(members).rstrip()
    (path := folder / "input").write_bytes(compress(text.replace("\n", line_end).encode(encoding)))
    library = api.read_library(path)
    assert (contents(library), library.proteins.problems) == (members, ())


@settings(max_examples=300)
@given(MEMBERS, st.sampled_from(WRITERS[:5]), st.data())
def test_damage_to_one_sequence_costs_at_most_that_record(folder, members, write, data):
    hurt = data.draw(st.integers(0, len(members) - 1))
    id_, family, sequence = members[hurt]
    damaged_member = (id_, family, sequence[:2] + data.draw(st.sampled_from("%_(é*?")) + sequence[2:])
    whole = ("whole", "globin", SEQUENCE)
    (path := folder / "input").write_bytes(
        write([*members[:hurt], damaged_member, *members[hurt + 1 :], whole]).encode()
    )
    found = api.read_proteins(path)
    assert list(found.ids) == [member[0] for member in (*members, whole)]
    assert [problem.id for problem in found.problems] == [id_]
    assert all(found.sequence(n) == member[2] for n, member in enumerate(members) if n != hurt)


@settings(max_examples=1200)
@given(CONTENT)
def test_any_bytes_give_records_or_a_sentence(folder, content):
    (path := folder / "input").write_bytes(content)
    with result_or_message(folder):
        found = api.read_proteins(path)
        assert found.lengths.sum() == len(found.residues) > 0 and all(found.notes[found.lengths == 0])
    with result_or_message(folder):
        assert all(api.read_library(path).labels)
    with result_or_message(folder):
        assert all(api.read_library(folder / "library.fa", labels=path).labels)
    with result_or_message(folder):
        pairs, _ = read_hit_table(path, proteins([("p2", "MSS")]), proteins([("p1", "MKV")]), True, Monitor())
        assert (abs(pairs.significances) < 1e7).all()


@settings(max_examples=60)
@given(st.integers(0, 5000), st.binary(max_size=4))
def test_damaged_workbooks(folder, at, noise):
    path = write_workbook(folder / "input.xlsx", [["id", "family", "sequence"], ["p1", "a", SEQUENCE]])
    content = path.read_bytes()
    path.write_bytes(content[:at] + noise + content[at + 4 :])
    with result_or_message(folder):
        assert api.read_library(path).proteins.sequence(0) == SEQUENCE
