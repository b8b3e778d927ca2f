import pytest
from support import World, write_fasta

from sclassify_gui import api
from sclassify_gui.report.naming import suggested_name


@pytest.mark.parametrize(
    ("descriptions", "name"),
    [
        (
            [
                "HTH-type transcriptional regulator GltC OS=Escherichia coli (strain K12) OX=83333 GN=gltC PE=1 SV=2",
                "Uncharacterized HTH-type transcriptional regulator YbhD OS=Escherichia coli (strain K12) OX=83333",
                "Hydrogen peroxide-inducible genes activator OS=Escherichia coli (strain K12) OX=83333",
            ],
            "HTH-type transcriptional regulator",
        ),
        (
            [
                "MULTISPECIES: 30S ribosomal protein S15 [Mycoplasma]",
                "30s ribosomal protein S15, partial [Mycoplasma agalactiae]",
                "conserved hypothetical protein [Mycoplasma genitalium G37]",
            ],
            "30S ribosomal protein S15",
        ),
        (
            ["[gene=adk] [protein=adenylate kinase] [location=1..645]", "Adenylate kinase (EC 2.7.4.3)"],
            "adenylate kinase",
        ),
        (["hypothetical protein MG_123 [Mycoplasma]", "Uncharacterized protein YbaB", "putative protein"], ""),
        (["hypothetical protein", "DUF1234 domain-containing protein"], "DUF1234 domain-containing protein"),
        (["# 3 # 200 # 1 # ID=1_1;partial=00", "# 300 # 900 # 1 # ID=1_2;partial=00"], ""),
        (["Enolase [Bacillus subtilis]", "Catalase [Bacillus subtilis]", "Urease [Bacillus subtilis]"], ""),
        (["family=new_1 run=0123abcd Enolase 1", "family=new_1 run=0123abcd Enolase 2"], "Enolase"),
        (["MAG TPA: hypothetical protein [[Clostridium] scindens]"] * 2, ""),
        (["PREDICTED: uncharacterized protein LOC101 isoform X1"] * 2, ""),
        (["pep chromosome:GRCh38:1:5:90:1 gene:ENSG01.1 gene_biotype:protein_coding"] * 2, ""),
        (["protein AED:0.12 eAED:0.12 QI:0|0|1", "ORF type:complete len:200 (+)"], ""),
        (
            ["mol:protein length:154 MYOGLOBIN", "a.1.1.2 (A:) Myoglobin {Horse (Equus caballus) [TaxId: 9796]}"],
            "MYOGLOBIN",
        ),
        (["UDP-glucose:glycoprotein glucosyltransferase"] * 2, "UDP-glucose:glycoprotein glucosyltransferase"),
        (["elongation factor Tu"] * 20 + ["transposase IS3", "transposase IS5"], "elongation factor Tu"),
        (
            ["transcriptional regulator"] * 2 + ["transcriptional repressor", "transcriptional activator"],
            "transcriptional regulator",
        ),
        (["", ""], ""),
    ],
)
def test_a_name_is_what_the_descriptions_agree_on(descriptions, name):
    assert suggested_name(tuple(descriptions)) == name


def test_the_table_has_each_familys_name(tmp_path):
    records = [(f"{id_} {id_[:4]} synthase {id_[-1]}", sequence) for id_, sequence in World(tmp_path).asked[16:]]
    table = api.tables.new_families(api.classify(None, write_fasta(tmp_path / "named.fa", records)))
    assert {(row["members"][:4], row["suggested_name"]) for row in table.rows()} == {
        ("fam8", "fam8 synthase"),
        ("fam9", "fam9 synthase"),
    }
