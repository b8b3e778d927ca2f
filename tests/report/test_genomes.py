import numpy as np
import pytest
from support import protein, relative, write_fasta

from sclassify_gui import api


@pytest.fixture
def genomes(tmp_path):
    """Two ancient paralogues in all three, a recent duplicate in one, a single-copy gene, and one that two have."""
    rng = np.random.default_rng(0)
    ancient = protein(rng, 200)
    genes = {"one": relative(rng, ancient, 0.25), "two": relative(rng, ancient, 0.25), "core": protein(rng, 150)}
    genes |= {"same": protein(rng, 100), "some": protein(rng, 120)}
    paths = []
    for genome in "abc":
        records = {
            f"{gene}_{genome}": relative(rng, each, 0.01 if gene == "same" else 0.15) for gene, each in genes.items()
        }
        if genome == "c":
            del records["some_c"]
            records["two_c2"] = relative(rng, records["two_c"], 0.13)
        paths.append(write_fasta(tmp_path / f"{genome}.fa", records.items()))
    return paths


def summary(table):
    return sorted((row["a.fa"], row["b.fa"], row["c.fa"], row["presence"], row["single_copy"]) for row in table.rows())


@pytest.mark.parametrize("rule", ["calibrated", "average"])
def test_families_and_their_orthogroups_across_genomes(genomes, rule):
    analysis = api.classify(None, genomes, rule=rule)
    accessory, single = (1, 1, 0, "accessory", "no"), (1, 1, 1, "core", "yes")
    assert summary(api.genomes.families_by_file(analysis)) == [accessory, single, single, (2, 2, 3, "core", "no")]
    assert summary(api.genomes.orthogroups(analysis)) == [accessory, single, single, single, (1, 1, 2, "core", "no")]
    table = api.tables.assignments(analysis)
    groups = {(row["query"].split("_")[0], row["orthogroup"]) for row in table.rows()}
    assert len(groups) == len(dict(groups)) == 5 and {("two", "new_1.og1"), ("one", "new_1.og2")} < groups

    backwards = api.tables.assignments(api.classify(None, genomes[::-1], rule=rule))
    assert sorted(zip(*map(backwards.__getitem__, ("query", "orthogroup")), strict=True)) == sorted(
        zip(table["query"], table["orthogroup"], strict=True)
    )


def test_one_file_is_not_called_core(genomes):
    analysis = api.classify(None, genomes[0])
    assert list(api.genomes.families_by_file(analysis)["presence"]) == [""] and not len(
        api.genomes.orthogroups(analysis)
    )


def test_every_domain_of_a_fusion_counts_whichever_is_the_strongest(world, tmp_path):
    rng = np.random.default_rng(0)
    one, other = world.members[0][1], world.members[8][1]
    fusions = {"a": one + relative(rng, other, 0.45), "b": relative(rng, one, 0.45) + other}
    analysis = api.classify(
        world.library, [write_fasta(tmp_path / f"{name}.fa", [(name, fusions[name])]) for name in "ab"]
    )
    families = api.genomes.families_by_file(analysis)
    assert list(analysis.annotation.labels) == list(families["family"]) == ["fam0", "fam1"]
    assert list(families["single_copy"]) == ["yes"] * 2 and list(api.genomes.orthogroups(analysis)["queries"]) == [2]


def test_old_paralogues_that_only_one_genome_kept_are_no_orthogroup(tmp_path):
    rng = np.random.default_rng(0)
    kept = protein(rng, 200)
    first = [("a", kept), ("old1", relative(rng, kept, 0.35)), ("old2", relative(rng, kept, 0.35))]
    files = [write_fasta(tmp_path / "a.fa", first), write_fasta(tmp_path / "b.fa", [("b", relative(rng, kept, 0.15))])]
    assert list(api.tables.assignments(api.classify(None, files))["orthogroup"]) == ["new_1.og1", "", "", "new_1.og1"]
