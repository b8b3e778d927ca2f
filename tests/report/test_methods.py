"""The methods paragraph says what was done, and nothing else."""

from support import read_tsv, write_fasta

from sclassify_gui import api
from sclassify_gui.data.settings import Settings
from sclassify_gui.pipeline.run import run
from sclassify_gui.report.files import analysis_record
from sclassify_gui.report.methods import methods_paragraph


def test_a_finished_job_and_its_provisional_result(world, own_cache):
    provisional, final = run(
        api.read_library(world.library), api.read_proteins(world.queries), Settings(), api.Monitor()
    )
    said = methods_paragraph(final)
    assert "fitted by cross-validation on 64 library proteins" in said and "provisional" not in said
    said = methods_paragraph(provisional)
    assert said.startswith("These results are provisional") and "cross-validation" not in said
    assert [analysis_record(each)["provisional"] for each in (final, provisional)] == [False, True]


def test_with_no_library(world):
    for rule in ("calibrated", "average"):
        said = methods_paragraph(api.classify(None, world.queries, rule=rule))
        assert "with no library" in said and "merge" in said
        assert not any(claim in said for claim in ("cross-validation", "profiles", "known families", "provisional"))


def test_only_the_steps_and_choices_of_this_job(world):
    analysis = api.classify(world.library, world.queries, method="single", cutoff=1e-3)
    said = methods_paragraph(analysis)
    assert "merge" not in said and "cutoff was set by hand, and the confidence was chosen automatically" in said
    said = methods_paragraph(analysis.at(min_confidence=0.9))
    assert "cutoff was chosen automatically, and the confidence was set by hand" in said


def test_jobs_that_learn_or_build_nothing(world, tmp_path):
    assert "left unassigned" in methods_paragraph(api.classify(None, world.queries, method="single"))
    tiny = write_fasta(tmp_path / "tiny.fa", [(f"m{n} fam{n // 2}", world.asked[n][1]) for n in range(4)])
    assert "cross-validation" not in methods_paragraph(api.classify(tiny, world.queries))


def test_regions_tell_duplicate_ids_apart(world, tmp_path):
    queries = write_fasta(tmp_path / "twice.fa", [("x", world.asked[0][1]), ("x", world.asked[2][1])])
    api.write(api.classify(world.library, queries), tmp_path / "out")
    rows = read_tsv(tmp_path / "out/regions.tsv")
    assert [(row["query"], row["family"]) for row in rows] == [("x", "fam0"), ("x#2", "fam1")]
