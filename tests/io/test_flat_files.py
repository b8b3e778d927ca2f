"""GenBank, GenPept, EMBL and UniProt text."""

import io

import pytest
from Bio import SeqIO
from support import contents, genbank_text, uniprot_text

from sclassify_gui import api

A, B = "MKVLAAGIVEWHDSTMKVLAAGIV", "MSTNPQRYWHDSTMKVLAAGIVEK"
MEMBERS = [("b0001", "UMP kinase", A), ("b0002", "globin", B)]
GENBANK = genbank_text(MEMBERS)
PROKKA = "LOCUS       NODE_1_length_283141_cov_27.622812 bp   DNA linear"
GENPEPT = f"""LOCUS       NP_000001                 24 aa            linear   BCT 01-JAN-2020
DEFINITION  UMP kinase [Escherichia coli].
ACCESSION   NP_000001
VERSION     NP_000001.1
SOURCE      Escherichia coli
  ORGANISM  Escherichia coli
            Bacteria.
FEATURES             Location/Qualifiers
     CDS             1..24
                     /locus_tag="b0001"
ORIGIN
        1 {A[:10].lower()} {A[10:20].lower()} {A[20:].lower()}
//
"""


def records(path):
    found = api.read_proteins(path)
    return [(id_, found.descriptions[n], found.sequence(n)) for n, id_ in enumerate(found.ids)]


@pytest.mark.parametrize(
    "text",
    [
        GENBANK,
        GENBANK.replace("\n", "\r\n"),
        genbank_text(MEMBERS, PROKKA),
        genbank_text(MEMBERS[:1]) + "\n" + genbank_text(MEMBERS[1:]),
        SeqIO.read(io.StringIO(GENBANK), "genbank").format("embl"),
    ],
    ids=["GenBank", "CRLF", "Prokka's LOCUS line", "two contigs", "EMBL"],
)
def test_a_genome_gives_a_protein_for_each_cds(file, text):
    path = file(text)
    assert records(path) == [
        (tag, f"{product} [locus_tag={tag}] [organism=Escherichia coli]", sequence)
        for tag, product, sequence in MEMBERS
    ]
    lines = text.splitlines()
    assert all(" CDS " in lines[number - 1] for number in api.read_proteins(path).lines)
    assert contents(api.read_library(path, field="product")) == MEMBERS
    with pytest.raises(api.InputError, match="No family labels were found"):
        api.read_library(path)


def test_accessions_pseudogenes_and_missing_translations(file):
    text = genbank_text([*MEMBERS, ("b0003", "broken", "MM")])
    text = text.replace('/product="UMP kinase"', '/protein_id="NP_1.1"').replace('/translation="MM"', "/pseudo")
    found = api.read_proteins(file(text.replace(f'/translation="{B}"', "/transl_table=11")))
    assert list(found.ids) == ["NP_1.1", "b0002", "b0003"]
    assert [found.sequence(n) for n in range(3)] == [A, "MKW", ""] and "pseudogene" in found.notes[2]


def test_genpept(file):
    assert records(file(GENPEPT)) == [("NP_000001.1", "UMP kinase [locus_tag=b0001] [organism=Escherichia coli]", A)]


def test_uniprot_text_gives_families_too(file):
    path = file(uniprot_text([("P1", "kinase superfamily. UMP kinase family", A), ("P2", "globin family", B)]))
    assert records(path)[0] == ("P1", "Some kinase [gene=pyrH] [locus_tag=b0171] [organism=Escherichia coli]", A)
    assert list(api.read_library(path).labels) == ["kinase superfamily, UMP kinase family", "globin family"]


def test_a_malformed_entry_is_a_skipped_record(file):
    text = uniprot_text([("P1", "a family", A), ("P2", "a family", B)]).replace("2000 MW", "heavy", 1)
    found = api.read_proteins(file(text))
    assert list(found.lengths) == [0, 24] and "entry is malformed" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [(GENBANK[:-3], "line 1: This entry is cut short"), (genbank_text([]), "DNA with no CDS features")],
    ids=range(2),
)
def test_refusals(file, text, message):
    with pytest.raises(api.InputError, match=message):
        api.read_proteins(file(text))


def test_a_gene_across_the_origin_of_a_circular_genome(file):
    text = GENBANK.replace("linear  ", "circular").replace("CDS             1..12", "CDS             10..3", 1)
    assert [sequence for _, _, sequence in records(file(text))] == [A, B]


def test_a_family_that_was_wrapped_at_a_hyphen(file):
    path = file(uniprot_text([("P1", "class-\nCC       I synthetase family", A)]))
    assert list(api.read_library(path).labels) == ["class-I synthetase family"]
