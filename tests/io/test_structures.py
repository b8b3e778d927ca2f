import bz2
import gzip
import shutil
import tarfile
from pathlib import Path

import gemmi
import numpy as np
import pytest
from support import STRUCTURES, trace_lines, write_fasta

from sclassify_gui import api
from sclassify_gui.io.structure_files import holds_structures

LINES = trace_lines("d1crj__")


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def in_chain(name, lines=LINES):
    return [line[:21] + name + line[22:] for line in lines]


def shifted(line):
    return f"{line[:30]}{float(line[30:38]) + 9:8.3f}{line[38:]}"


def as_mmcif(lines):
    structure = gemmi.read_pdb_string("\n".join([*lines, "END"]))
    structure.setup_entities()
    return structure.make_mmcif_document().as_string()


LIGANDS = [
    "HETATM 9001 CA    CA   301      10.000  10.000  10.000",
    "HETATM 9002  O   HOH   302      12.000  10.000  10.000",
    "HETATM 9003  CA  GLY   303      14.000  10.000  10.000",
]
DNA = [f"ATOM   90{n:02}  P    DA Z{n:4}      {n:6.3f}  10.000  10.000" for n in range(1, 9)]
VARIANTS = {
    "models": ["MODEL        1", *LINES, "ENDMDL", "MODEL        2", *map(shifted, LINES[5:]), "ENDMDL"],
    "frames of a trajectory": [*LINES, "END", *map(shifted, LINES), "END"],
    "alternates": [
        each for line in LINES for each in (f"{line[:16]}A{line[17:]}", shifted(f"{line[:16]}B{line[17:]}"))
    ],
    "two residues in one place": [
        f"{LINES[0][:16]}A{LINES[0][17:]}",
        f"{LINES[0][:16]}BTRP{LINES[0][20:]}",
        *LINES[1:],
    ],
    "MSE": [f"HETATM{line[6:]}".replace("MET", "MSE") if "MET" in line else line for line in LINES],
    "insertion codes": [f"{line[:22]}{n // 3:4}{' AB'[n % 3]}{line[27:]}" for n, line in enumerate(LINES)],
    "ligands and DNA": [*LINES, "TER", *in_chain(LINES[0][21], LIGANDS), *DNA],
    "ligands with no TER": [*LINES, *in_chain(LINES[0][21], LIGANDS)],
    "old line numbers": [f"{line}  1.00 20.00      1CRJ{n:4}" for n, line in enumerate(LINES)],
    "copied from a web page": [line.replace(" ", "\xa0") for line in LINES],
    "a simulation's names": [line.replace("HIS", "HSD") for line in LINES],
    "no C-alpha in a residue": [*LINES, f"{LINES[-1][:12]} N   GLY{LINES[-1][20:22]} 999{LINES[-1][26:]}"],
}


@pytest.fixture(scope="module")
def clean():
    return api.read_structures(STRUCTURES / "library/d1crj__.pdb.gz")


def assert_same(found, clean):
    assert len(found) == 1 and found.proteins.sequence(0) == clean.proteins.sequence(0) and found.solved[0]
    assert found.coordinates == pytest.approx(clean.coordinates) and list(found.states) == list(clean.states)


@pytest.mark.parametrize("variant", VARIANTS)
def test_awkward_files_give_the_clean_chain(tmp_path, clean, variant):
    assert_same(api.read_structures(write(tmp_path / "x.pdb", VARIANTS[variant])), clean)
    if variant not in ("old line numbers", "copied from a web page"):
        assert_same(api.read_structures(write(tmp_path / "x.cif", [as_mmcif(VARIANTS[variant])])), clean)


def test_any_name_compression_and_line_end(tmp_path, clean):
    text, cif = "\r\n".join(LINES), as_mmcif(LINES).encode()
    files = {
        "pdb1crj.ent.gz": gzip.compress(text.encode()),
        "é 1.CIF.bz2": bz2.compress(cif),
        "bare": text.encode("utf-16"),
        "wrong.pdb": cif,
    }
    for (name, content), id_ in zip(files.items(), ("1crj", "é 1", "bare", "wrong"), strict=True):
        (tmp_path / name).write_bytes(content)
        assert_same(found := api.read_structures(tmp_path / name), clean)
        assert list(found.proteins.ids) == [id_]
    assert clean.proteins.sequence(0).startswith("TEFKAGSAKKG")


def test_every_record_of_a_folder_has_a_row_or_a_problem(tmp_path):
    write(tmp_path / "a.pdb", [*in_chain("A"), "TER", *in_chain("B", LINES[:40]), "TER", *in_chain("C", LINES[:5])])
    write(tmp_path / "deep/b.pdb", ["not atoms"])
    write(tmp_path / "c.pdb", DNA)
    write(tmp_path / "e.cif", ["data_x", "loop_", "_atom_site.id", "_atom_site.Cartn_x", "1"])
    write(tmp_path / "notes.txt", ["hello"])
    write_fasta(tmp_path / "f.fa", [("giant", "MKW" * 2000), ("plain", "MKWVTFISLLLLFSSAYS")])
    found = api.read_structures(tmp_path)
    rows = list(zip(found.proteins.ids, found.proteins.lengths, found.solved, strict=True))
    assert rows[:4] == [("a_A", len(LINES), True), ("a_B", 40, True), ("a_C", 5, False), ("c", 0, False)]
    assert rows[4:] == [("b", 0, False), ("e", 0, False), ("giant", 0, False), ("plain", 18, False)]
    assert all(found.proteins.notes[2:-1]) and len(found.proteins.problems) == 6
    assert found.proteins.sequence(7).startswith("MKWV") and len(found.coordinates) == len(found.proteins.residues)
    with pytest.raises(api.InputError, match="holds no atoms"):
        api.read_structures(tmp_path / "deep/b.pdb")
    with pytest.raises(api.InputError, match="sclassify consensus"):
        api.read_proteins(tmp_path / "a.pdb")


def test_only_a_predicted_model_loses_its_doubtful_residues(tmp_path):
    lines = [f"{line}  1.00{30 if n < 20 else 90:6.2f}" for n, line in enumerate(LINES)]
    found = api.read_structures([write(tmp_path / name, lines) for name in ("AF-P1-F1-model_v4.pdb", "xray.pdb")])
    assert list(found.proteins.lengths) == [len(LINES) - 20, len(LINES)] and "20 residues" in found.proteins.notes[0]


CATH = "{} 1 10 490 10 {} 1 1 1 1 100 2.0"
HIERARCHIES = {
    "SCOP": (["a\ta.1.1.2", "b\ta.1.1.0"], None, [["a.1.1.2", "a.1.1", "a.1"], ["", "a.1.1", "a.1"]]),
    "CATH": (
        ["a 1.10.490.10", "b 3.40.50.300"],
        None,
        [["", "1.10.490.10", "1.10.490"], ["", "3.40.50.300", "3.40.50"]],
    ),
    "depths": (["a 1.2.3.4", "b 1.2.3.5"], "4,3,1", [["1.2.3.4", "1.2.3", "1"], ["1.2.3.5", "1.2.3", "1"]]),
    "own": (["a,x y/s/f", "b.pdb,x y/s"], None, [["x y/s/f", "x y/s", "x y"], ["", "x y/s", "x y"]]),
    "no family in a path": (["a,x/s/f", "b,x/s/NA"], None, [["x/s/f", "x/s", "x"], ["", "x/s", "x"]]),
    "ECOD with no header": (
        ["a\te1udzA1\t1.2.3.4", "b\te1ileA4\t1.2.5.1"],
        None,
        [["1.2.3.4", "1.2", "1"], ["1.2.5.1", "1.2", "1"]],
    ),
    "two levels": (["a\ts.f", "b\ts.g"], None, [["s.f", "s", "s"], ["s.g", "s", "s"]]),
    "columns": (["ID;Fold;Superfamily;Family", "a;x;s;1", "b;x;t;1"], None, [["s.1", "s", "x"], ["t.1", "t", "x"]]),
    "named columns": (["id,A,B,C", "a,f,s,x", "b,,s,x"], "a,b,c", [["f", "s", "x"], ["", "s", "x"]]),
}


@pytest.mark.parametrize("kind", HIERARCHIES)
def test_hierarchies(tmp_path, kind):
    (rows, levels, expected), files = HIERARCHIES[kind], [write(tmp_path / f"{name}.pdb", LINES) for name in "abc"]
    library = api.read_hierarchy(files, labels=write(tmp_path / "labels.txt", rows), levels=levels)
    assert library.hierarchy.names.tolist() == expected and [problem.id for problem in library.proteins.problems] == [
        "c"
    ]


def test_labels_of_chains_in_remarks_and_in_headers(tmp_path):
    two = write(tmp_path / "1abc.pdb", [*in_chain("A"), "TER", *in_chain("B")])
    assert list(
        api.read_hierarchy(two, labels=write(tmp_path / "t", ["1abc a.1.1.1", "1abcB b.1.1.1"])).hierarchy.names[:, 2]
    ) == ["a.1", "b.1"]
    cath = write(tmp_path / "list", [CATH.format("1abcA00", 3)])
    assert api.read_hierarchy(write(tmp_path / "1abcA00", LINES), labels=cath).hierarchy.names[0, 0] == "1.10.490.10.3"
    astral = write(tmp_path / "d1.ent", ["REMARK  99 ASTRAL SCOPe-sccs: a.3.1.1", *LINES])
    sequences = write_fasta(tmp_path / "s.fa", [("d1 a.3.1.1", "MKWVTFISLL"), ("d2 a.3.1.2", "MKWVTFISLL")])
    library = api.read_hierarchy([sequences, astral])
    assert (list(library.hierarchy.names[:, 0]), list(library.structures.solved)) == (
        ["a.3.1.1", "a.3.1.2"],
        [True, False],
    )
    for labels, levels, cause in (
        (None, None, "label table"),
        (["1abc globin"], None, "no hierarchy"),
        (["1abc a.1"], "1,2", "depths"),
    ):
        with pytest.raises(api.InputError, match=cause):
            api.read_hierarchy(two, labels=labels and write(tmp_path / "t", labels), levels=levels)
    assert np.array_equal(library.hierarchy.groups[2], [0, 0])


def placed(lines, chain, segment="", first=1, moved=0):
    return [
        f"{line[:21]}{chain}{first + n:4}    {float(line[30:38]) + moved:8.3f}{line[38:54]}"
        f"  1.00 20.00      {segment:<4}"
        for n, line in enumerate(lines)
    ]


ONE, TWO = LINES[:50], LINES[50:90]
CHAINS = {
    "TER, no letters": ([*placed(ONE, " "), "TER", *placed(TWO, " ", moved=40)], ["x_1", "x_2"]),
    "TER, numbered on": ([*placed(ONE, " "), "TER", *placed(TWO, " ", first=51, moved=40)], ["x_1", "x_2"]),
    "TER, one letter": ([*placed(ONE, "A"), "TER", *placed(TWO, "A", moved=40)], ["x_A1", "x_A2"]),
    "segments": ([*placed(ONE, "P", "PROA"), *placed(TWO, "P", "PROB", moved=40)], ["x_PROA", "x_PROB"]),
    "segments, numbered on": ([*placed(ONE, " ", "A"), *placed(TWO, " ", "B", 51)], ["x_A", "x_B"]),
    "TER and a jump": ([*placed(ONE, " "), "TER", *placed(TWO, " ", first=83, moved=60)], ["x_1", "x_2"]),
    "numbers for segments": ([*placed(ONE, " ", "1"), *placed(TWO, " ", "2", 51)], ["x_1", "x_2"]),
    "joined files": ([*placed(ONE, "A"), "END", *placed(TWO, "B", moved=40), "END"], ["x_A", "x_B"]),
    "only numbered afresh": ([*placed(ONE, "A"), *placed(TWO, "A", moved=40)], ["x_A1", "x_A2"]),
}


@pytest.mark.parametrize("parted_by", CHAINS)
def test_chains_that_share_a_letter_get_a_row_each(tmp_path, clean, parted_by):
    lines, ids = CHAINS[parted_by]
    found, whole = api.read_structures(write(tmp_path / "x.pdb", lines)).proteins, clean.proteins.sequence(0)
    assert (list(found.ids), found.sequence(0), found.sequence(1)) == (ids, whole[:50], whole[50:90])


def test_a_ter_where_residues_are_missing_ends_no_chain(tmp_path):
    lines = [*placed(ONE, "A"), "TER", *placed(LINES[55:], "A", first=56)]
    assert list(api.read_structures(write(tmp_path / "x.pdb", lines)).proteins.lengths) == [len(LINES) - 5]


def with_a_tail(core, tail):
    """The domain, and then 30 residues that segment away from it. The arguments are their B-factors."""
    last = LINES[-1]
    far = [f"{last[:22]}{500 + n:4}    {float(last[30:38]) + 40 + 3.8 * n:8.3f}{last[38:54]}" for n in range(30)]
    return [*(f"{line}  1.00{core:6.2f}" for line in LINES), *(f"{line}  1.00{tail:6.2f}" for line in far)]


@pytest.mark.parametrize("name", ["ranked_0", "c_unrelaxed_rank_001_alphafold2_ptm_model_3_seed_000", "renamed"])
@pytest.mark.parametrize("scale", [1, 0.01])
def test_a_predicted_model_is_known_whatever_its_name(tmp_path, clean, name, scale):
    assert_same(api.read_structures(write(tmp_path / f"{name}.pdb", with_a_tail(90 * scale, 30 * scale))), clean)


@pytest.mark.parametrize("lines", [with_a_tail(20, 90), ["EXPDTA    X-RAY DIFFRACTION", *with_a_tail(90, 30)]])
def test_b_factors_are_not_taken_for_confidences(tmp_path, lines):
    assert list(api.read_structures(write(tmp_path / "x.pdb", lines)).proteins.lengths) == [len(LINES) + 30]


def test_a_model_in_two_formats_is_one_query(tmp_path):
    write(tmp_path / "a.pdb", LINES)
    write(tmp_path / "a.cif", [as_mmcif(LINES)])
    write(tmp_path / "b.pdb", LINES)
    write(tmp_path / "b.cif", [as_mmcif([shifted(line) for line in LINES])])
    write_fasta(tmp_path / "a.a3m", [("101", "MKWVTFISLL")])
    for given in (tmp_path, sorted(tmp_path.glob("*.[cp]*"))):
        found = api.read_structures(given).proteins
        assert list(found.names) == ["a", "b", "b#2"] and len(found.sources) == 4
        assert any("the same model as a.cif" in problem.cause for problem in found.problems)


@pytest.mark.parametrize("kind", ["tar", "gztar", "xztar", "zip"])
def test_an_archive_gives_what_its_folder_gives(tmp_path, kind):
    write(tmp_path / "in/1abcA00", LINES[:40])
    write(tmp_path / "in/README", ["Domains from CATH."])
    write(tmp_path / "in/bad.cif", [as_mmcif(LINES).replace("label_alt_id", "other")])
    (tmp_path / "in/c.pdb.gz").write_bytes(gzip.compress("\n".join(LINES).encode()))
    archive = Path(shutil.make_archive(tmp_path / "all", kind, tmp_path, "in"))
    for given in (tmp_path / "in", archive):
        found = api.read_structures(given).proteins
        assert list(zip(found.ids, found.lengths, strict=True)) == [("1abcA00", 40), ("bad", 0), ("c", len(LINES))]
        assert "lacks a column" in found.notes[1] and "README" in found.problems[0].file
        assert holds_structures([given])
    assert [source.path for source in found.sources] == [str(archive)]
    assert len(api.read_structures(sorted((tmp_path / "in").glob("*.*")))) == 2


@pytest.mark.parametrize("kept", [0.5, 1])
def test_a_tar_archive_that_is_cut_short_is_refused(tmp_path, kept):
    with tarfile.open(path := tmp_path / "all.tar", "w") as archive:
        archive.add(write(tmp_path / "a.pdb", LINES), "a.pdb")
        end = archive.offset
        archive.add(tmp_path / "a.pdb", "b.pdb")
    path.write_bytes(path.read_bytes()[: int(end * kept)])
    with pytest.raises(api.InputError, match="cut short"):
        api.read_structures(path)


ECOD = ["#uid\tecod_domain_id\tmanual_rep\tf_id", "000000261\ta\tAUTO\t1.1.1.3", "000000262\tb\tAUTO\t2004.1.2"]
TWO_HIERARCHIES = ["id old new", "a a.1.1.1 b.1.1.1", "b a.1.1.2 b.1.1.2"]


@pytest.mark.parametrize(
    ("rows", "how", "expected"),
    [
        (ECOD, {}, [["1.1.1.3", "1.1", "1"], ["", "2004.1", "2004"]]),
        (["a v4_3_0 1.10.490.10 1-20:A"], {}, [["", "1.10.490.10", "1.10.490"]]),
        (TWO_HIERARCHIES, {"field": "new"}, [["b.1.1.1", "b.1.1", "b.1"], ["b.1.1.2", "b.1.1", "b.1"]]),
        (["id,family,superfamily,fold", "a,NA,s,TIM", "b,f,s,tim"], {}, [["", "s", "TIM"], ["f", "s", "TIM"]]),
    ],
)
def test_the_column_with_the_hierarchy(tmp_path, rows, how, expected):
    files = [write(tmp_path / f"{name}.pdb", LINES) for name in "ab"]
    assert api.read_hierarchy(files, labels=write(tmp_path / "t.txt", rows), **how).hierarchy.names.tolist() == expected
    with pytest.raises(api.InputError, match='which column holds the hierarchy, of "old", "new"'):
        api.read_hierarchy(files, labels=write(tmp_path / "t.txt", TWO_HIERARCHIES))
