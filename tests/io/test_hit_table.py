import math

import numpy as np
import pytest
import support

from sclassify_gui import api
from sclassify_gui.data.library import Library
from sclassify_gui.io import text

HITS = [
    ("q1", "a1", "1e-50", "190"),
    ("q1", "b1", "2.5e-07", "45.5"),
    ("q2", "b1", "0.003", "31"),
    ("q2", "a1", "7", "18"),
]


def blast(hits, separator="\t"):
    return "".join(separator.join([q, t, "50.0", *["10"] * 7, e, bits]) + "\n" for q, t, e, bits in hits)


def short(hits, separator="\t"):
    return "".join(separator.join(hit) + "\n" for hit in hits)


@pytest.fixture
def run(tmp_path):
    def classify(text, members=("a1", "b1"), asked=("q1", "q2"), encoding="utf-8", **options):
        rng = np.random.default_rng(0)
        library = Library.of(support.proteins([(id_, support.protein(rng, 40)) for id_ in members]), "ab")
        queries = support.proteins([(id_, support.protein(rng, 40)) for id_ in asked])
        (tmp_path / "hits.txt").write_bytes(text.encode(encoding))
        return api.classify(
            library, queries, hits=tmp_path / "hits.txt", **{"method": "single", "cutoff": 0.1} | options
        )

    return classify


FORMS = {
    "BLAST": blast(HITS),
    "no final newline": blast(HITS).rstrip(),
    "CRLF and BOM": "\ufeff" + blast(HITS).replace("\n", "\r\n"),
    "comments": "# BLASTP 2.12\n# Query: q1\n" + blast(HITS[:2]) + "# 2 hits found\n" + blast(HITS[2:]),
    "DIAMOND's queries with no hit": "\t".join(["q3", "*", *["-1"] * 10]).join(["", f"\n{blast(HITS)}", "\n"]),
    "commas": blast(HITS, ","),
    "semicolons and decimal commas": blast(HITS, ";")
    .replace(".", ",")
    .upper()
    .replace("Q", "q")
    .replace("A1", "a1")
    .replace("B1", "b1"),
    "spaces": short(HITS, "   "),
    "quoted": "".join(",".join(f'"{cell}"' for cell in hit) + "\n" for hit in HITS),
    "padded": short(HITS, " , "),
    "title and empty rows": "My hits\t\t\t\n\n" + short(HITS[:1]) + "\t\t\t\n\n" + short(HITS[1:]),
    "three columns": short(hit[:3] for hit in HITS),
    "header in its own order": "bits,E-value,Target,Query\n" + short((hit[::-1] for hit in HITS), ","),
    "fields line": "# Fields: evalue, bit score, query id, subject id\n" + short((*h[2:], *h[:2]) for h in HITS),
    "joined files": ("query\ttarget\tevalue\tbits\n" + short(HITS)) * 2,
    "searched the other way round": short((t, q, e, bits) for q, t, e, bits in HITS),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_every_form_gives_the_same_result(run, form, encoding):
    result = run(FORMS[form], encoding=encoding).annotation
    assert list(result.labels) == ["a", "b"]
    assert list(result.scores) == pytest.approx([50, -math.log10(0.003)], abs=1e-5)


def test_blocks_join_up(run, monkeypatch):
    monkeypatch.setattr(text, "BLOCK", 12)
    assert list(run(blast(HITS)).annotation.labels) == ["a", "b"]
    with pytest.raises(api.InputError, match="line 5: The line is cut short"):
        run(blast(HITS) + "q1\ta1\t50")


def test_zero_evalues_follow_the_bit_score(run):
    hits = [
        ("q1", "a1", "0.0", "700"),
        ("q1", "b1", "0.0", "900"),
        ("q2", "a1", "0", "800"),
        ("q2", "b1", "1e-400", "5"),
    ]
    result = run(blast(hits)).annotation
    assert list(result.labels) == ["b", "a"] and np.isfinite(result.scores).all()


def test_the_best_line_counts_and_the_rest_is_reported(run):
    analysis = run(blast([("q1", "a1", "1e-3", "30"), *HITS, ("q1", "a1", "1e-9", "50"), ("q1", "zz", "1e-90", "300")]))
    assert (analysis.annotation.scores[0], analysis.annotation.steps.pairs[0]) == (50, 1)
    unknown, repeats = analysis.problems
    assert (unknown.id, unknown.line) == ("zz", 7) and "2 further lines" in repeats.cause


def test_a_cap_on_hits_is_reported(run):
    asked = [f"q{n}" for n in range(40)]
    analysis = run(short((q, t, "1e-9", "50") for q in asked for t in ["a1", *asked[:24]]), asked=asked, method="set")
    assert "exactly 25 hits" in analysis.problems[0].cause


def test_accessions_stand_for_uniprot_ids(run):
    assert list(run(blast(HITS), members=("sp|a1|A_HUMAN", "tr|b1|B_MOUSE")).annotation.labels) == ["a", "b"]


def test_set_takes_each_pairs_best_line_either_way_round(run):
    result = run(
        blast([*HITS[:1], ("q2", "q1", "1e-80", "280"), ("q1", "q2", "1e-70", "250")]), method="set"
    ).annotation
    assert (list(result.labels), list(result.steps.scores), list(result.steps.pairs)) == (["a", "a"], [80, 50], [1, 1])


def test_ids_that_both_sides_use(run):
    both = {"members": ("1", "2"), "asked": ("1", "2")}
    assert list(run("1\t2\t1e-9\n2\t1\t1e-9\n", **both).annotation.labels) == ["b", "a"]
    with pytest.raises(api.InputError, match="line 1: The id 1 belongs to different sequences"):
        run("1\t2\t1e-9\n", **both, method="set")


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (blast(HITS), {"method": "set"}, "no hits of queries against queries.*choose the single method"),
        (blast(HITS), {"curves": True}, "no hits of the library against itself"),
        (blast([("q1", "q2", "1e-9", "50")]), {}, "no hits of queries against the library"),
        (blast([*HITS, ("q1", "a1", "small", "9")]), {}, "line 5: The e-value.*'small'"),
        (blast([*HITS, ("q1", "a1", "-1", "9")]), {}, "line 5: The e-value"),
        (blast([*HITS, ("q1", "a1", "9" * 400, "9")]), {}, "line 5: The e-value"),
        (short((q, t, bits, e) for q, t, e, bits in HITS), {}, "Column 3 does not hold e-values"),
        (short(("x", "y", "1e-9") for _ in HITS), {}, "line 1: No line names"),
        ("q1\ta1\t50\t100\t1e-9\t40\n", {}, "line 1: This is not a hit table"),
        ("# 0 hits found\n", {}, "no hits"),
    ],
)
def test_refusals_name_the_cause(run, text, options, message):
    with pytest.raises(api.InputError, match=message):
        run(text, **options)


def test_curves_need_library_pairs_and_equal_those_of_the_search(world, tmp_path):
    api.write(api.search(world.library, world.queries), table := tmp_path / "hits.tsv")
    with pytest.raises(api.InputError, match=r"library against itself.*give a cutoff"):
        api.classify(world.library, world.queries, method="single", hits=table)
    api.write(api.search(world.library, world.library), table)
    searched, imported = (
        api.evaluate(world.library, rules=["average"], hits=hits).curves["set", "average"] for hits in (None, table)
    )
    np.testing.assert_array_equal(searched.accuracy, imported.accuracy)
    np.testing.assert_array_equal(searched.misclassification, imported.misclassification)


def test_a_thousands_separator_in_a_bit_score(run):
    hits = [("q1", "a1", "0.0", "950,5"), ("q1", "b1", "0.0", "1,200"), ("q2", "a1", "1e-5", "40")]
    assert list(run(blast(hits)).annotation.labels) == ["b", "a"]


def tblout(hits):
    return "".join(
        f"{t:<12} -   {q:<12} -  {e} {bits} 0.1 {e} 1.0 0.0 1.0 1 0 0 1 1 1 1 it's \"a, b\n" for q, t, e, bits in hits
    )


SSEARCH_FIELDS = "query id, query length, subject id, subject length, % identity, alignment length, mismatches, "
SSEARCH_FIELDS += "gap opens, q. start, q. end, s. start, s. end, evalue, bit score"
PROGRAMS = {
    "HMMER --tblout": "# target name accession query name accession E-value score bias\n" + tblout(HITS) + "# [ok]\n",
    "the same with no comments": tblout(HITS),
    "HMMER --domtblout": "".join(
        f"{t} - 40 {q} - 40 {e} {bits} 0.1 1 1 5 5 1.0 0.1 1 40 1 40 1 40 0.99 -\n" for q, t, e, bits in HITS
    ),
    "SSEARCH -m 8C": f"# Fields: {SSEARCH_FIELDS}\n" + blast(HITS),
    "BLAST with both lengths": f"# Fields: {SSEARCH_FIELDS}\n"
    + blast((f"{q}\t40", f"{t}\t40", *h) for q, t, *h in HITS),
    "DIAMOND --header verbose": "# Fields: Query ID, Subject ID, Expected value, Bit score\n" + short(HITS),
    "PSI-BLAST": blast(HITS[:2]) + "\nSearch has CONVERGED!\n" + blast(HITS[2:]) + "\nSearch has CONVERGED!\n",
}


@pytest.mark.parametrize("program", PROGRAMS)
def test_other_programs_tables(run, program):
    analysis = run(PROGRAMS[program])
    assert (list(analysis.annotation.labels), analysis.problems) == (["a", "b"], ())
    assert list(analysis.annotation.scores) == pytest.approx([50, -math.log10(0.003)], abs=1e-5)


def test_a_table_of_profiles_is_named(run):
    with pytest.raises(api.InputError, match="hmmsearch and hmmscan name profiles"):
        run(tblout([("Globin", "q1", "1e-9", "50")]))


@pytest.mark.parametrize(
    ("id_", "written"),
    [
        ("pdb|1abc|A", "1ABC_A"),
        ("gnl|db|x1", "db:x1"),
        ("wp_000001.1", "WP_000001.1"),
        ("gi|4504347|ref|NP_000549.1|", "NP_000549"),
        ("consensus_fam1", "fam1"),
        ("uc30-1808-1", "30-1808-1"),
        ("TRINITY_" * 10, ("TRINITY_" * 10)[:60]),
        ("g1dy9.1", "d1dy9.1"),
    ],
)
def test_ids_that_a_program_rewrote(run, id_, written):
    analysis = run(short([("q1", written, "1e-9", "50")]), members=(id_, "b1"))
    assert (analysis.annotation.labels[0], analysis.problems) == ("a", ())


def test_a_rewritten_id_that_fits_two_records_is_given_to_neither(run):
    analysis = run(short([("q1", "1ABC", "1e-9", "50"), ("q2", "1ABC_B", "1e-9", "50")]), ("pdb|1ABC|A", "pdb|1ABC|B"))
    assert list(analysis.annotation.labels) == ["", "b"] and "Several records fit" in analysis.problems[0].cause
