"""Whatever a file holds, a reader gives records or a sentence that names the file."""

import contextlib
import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import proteins, write_workbook

from sclassify_gui import api
from sclassify_gui.formats.hit_table import read_hit_table
from sclassify_gui.model.monitor import Monitor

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


@settings(max_examples=1200)
@given(CONTENT)
def test_every_reader(folder, content):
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
        assert (abs(pairs.strengths) < 1e7).all()


@settings(max_examples=60)
@given(st.integers(0, 5000), st.binary(max_size=4))
def test_damaged_workbooks(folder, at, noise):
    path = write_workbook(folder / "input.xlsx", [["id", "family", "sequence"], ["p1", "a", SEQUENCE]])
    content = path.read_bytes()
    path.write_bytes(content[:at] + noise + content[at + 4 :])
    with result_or_message(folder):
        assert api.read_library(path).proteins.sequence(0) == SEQUENCE
