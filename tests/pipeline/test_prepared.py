"""A prepared library is one file that gives the same answers anywhere, and at once."""

import json
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from support import STRUCTURES, World, read_tsv, write_fasta

from sclassify_gui import api
from sclassify_gui.classify.editing import Editor
from sclassify_gui.cli.main import main
from sclassify_gui.data.library import Library
from sclassify_gui.io import prepared as prepared_files
from sclassify_gui.io.output.files import write_file
from sclassify_gui.pipeline import excerpts
from sclassify_gui.pipeline.project_file import open_project, project_writer
from sclassify_gui.report.explain.family import explain_family
from sclassify_gui.report.explain.query import explain_query

FIXTURES = Path(__file__).parents[1] / "fixtures"
SLOW_STAGES = ("Building", "Testing the library", "Learning", "Comparing the library", "Cross-validating")


def sclassify(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    return result.exit_code, result.stderr


def without_preparing(job, *inputs, **how):
    """Run a job, and fail if it does any of the work that preparing should have done."""
    stages = set()
    found = job(*inputs, monitor=api.Monitor(lambda stage, _: stages.add(stage)), **how)
    assert not [stage for stage in stages if stage.startswith(SLOW_STAGES)]
    return found


def answers(analysis):
    annotation = analysis.annotation
    return list(annotation.labels), np.nan_to_num(annotation.confidences).tolist(), analysis.thresholds


def stored(project):
    with zipfile.ZipFile(project) as archive:
        return json.loads(archive.read("manifest.json"))["project"]


def with_manifest(path, target, change):
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(target, "w") as copy:
        manifest = json.loads(source.read("manifest.json"))
        change(manifest)
        for name in source.namelist():
            copy.writestr(name, json.dumps(manifest) if name == "manifest.json" else source.read(name))
    return target


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """The made-up world, and its library's prepared file."""
    world = World(tmp_path_factory.mktemp("private-folder"))
    path = tmp_path_factory.mktemp("prepared") / "families.sclib"
    assert sclassify("library", "prepare", world.library, "--out", path, "--no-cache")[0] == 0
    return world, path


@pytest.mark.parametrize("rule", ["calibrated", "average"])
@pytest.mark.parametrize("method", ["set", "single", "sequential"])
def test_it_gives_the_same_answers_with_no_sources_and_no_cache(prepared, own_cache, method, rule):
    world, path = prepared
    expected = api.classify(world.library, world.queries, method=method, rule=rule, cache=False)
    found = without_preparing(api.classify, api.read_library(path), world.queries, method=method, rule=rule)
    assert answers(found) == answers(expected) and not list(own_cache.iterdir())
    assert [source.path for source in found.library.proteins.sources] == [str(path)]


def test_it_names_its_features_and_no_folder_and_is_known_by_its_content(prepared, tmp_path):
    world, path = prepared
    with zipfile.ZipFile(path) as archive:
        assert not any(b"private-folder" in archive.read(name) for name in archive.namelist())
        parts = json.loads(archive.read("manifest.json"))["parts"]
    assert "best_pair" in parts["calibrated set seed=0 max_identity=None search=auto"]["coefficients"]["direct"]
    renamed = shutil.copy(path, tmp_path / "download")
    assert len(without_preparing(api.search, renamed, world.queries).hits) > 100


def test_the_cache_holds_the_same_file_until_the_format_changes(prepared, own_cache, monkeypatch):
    world, path = prepared
    api.prepare_library(world.library)
    [cached] = own_cache.iterdir()
    assert cached.read_bytes() == path.read_bytes()
    monkeypatch.setattr("sclassify_gui.io.cache.code_digest", lambda: b"another release")
    without_preparing(api.classify, world.library, world.queries)
    monkeypatch.setattr(
        prepared_files, "FORMAT", prepared_files.FORMAT._replace(version=prepared_files.FORMAT.version + 1)
    )
    with pytest.raises(AssertionError):
        without_preparing(api.classify, world.library, world.queries)


def test_the_format_version_still_means_the_same_parts(prepared):
    """If this fails, the same library now gives other parts. Raise the version, and prepare the fixture again."""
    world, path = prepared
    earlier = api.read_library(FIXTURES / "made-up.sclib")
    assert earlier.parts.keys() == api.read_library(path).parts.keys()
    np.testing.assert_equal(earlier.parts["profiles"]["scores"], api.read_library(path).parts["profiles"]["scores"])
    ours, theirs = (answers(without_preparing(api.classify, each, world.queries)) for each in (path, earlier))
    assert ours[0] == theirs[0] and ours[1] == pytest.approx(theirs[1], abs=2e-3)


def test_what_it_lacks_or_cannot_use_is_made_again(prepared, tmp_path):
    world, path = prepared

    def spoil(manifest):
        parts = manifest["parts"]
        parts["profiles"]["starts"] = parts["encoded"]["lengths"]
        direct = parts["calibrated set seed=0 max_identity=None search=auto"]["coefficients"]["direct"]
        direct["another_feature"] = direct.pop("best_pair")

    spoilt = with_manifest(path, tmp_path / "spoilt.sclib", spoil)
    assert answers(api.classify(spoilt, world.queries)) == answers(api.classify(path, world.queries))
    assert answers(api.classify(path, world.queries, seed=5)) == answers(
        api.classify(world.library, world.queries, seed=5, cache=False)
    )


def test_it_joins_other_libraries(prepared, tmp_path, monkeypatch):
    world, path = prepared
    more = write_fasta(tmp_path / "more.fa", [(f"{id_} fam8", sequence) for id_, sequence in world.asked[16:18]])
    monkeypatch.setattr(excerpts, "LARGEST_COPIED", 1_000)
    analysis = api.classify([path, more], world.queries, rule="average", cutoff=1e-5)
    labels = analysis.annotation.labels
    assert (labels[0], labels[18]) == ("fam0", "fam8")
    api.save_project(analysis, tmp_path / "p.sclassify")
    assert [bool(item["library"]["excerpt_of"]) for item in stored(tmp_path / "p.sclassify")["items"][:2]] == [
        True,
        False,
    ]
    assert answers(api.open_project(tmp_path / "p.sclassify")) == answers(analysis)
    assert len(api.search([path, world.queries], world.queries).library) == 64 + 27


def test_refusals(prepared, tmp_path):
    world, path = prepared
    (cut := tmp_path / "cut.sclib").write_bytes(path.read_bytes()[:-200])
    newer = with_manifest(path, tmp_path / "newer", lambda manifest: manifest.update(version=99))
    for call, message in (
        (lambda: api.read_library(cut), "cut short or damaged"),
        (lambda: api.read_library(newer), "A newer SClassify"),
        (lambda: api.read_library(path, level=1), "has its families already"),
        (lambda: api.read_hierarchy(path), "no hierarchy"),
        (lambda: api.read_proteins(path), "is a prepared library"),
        (lambda: api.prepare_library(path, rules=["other"]), "not a rule"),
    ):
        with pytest.raises(api.InputError, match=message):
            call()
    status, said = sclassify("library", "prepare", "--library", world.library, "--out", world.library, "--force")
    assert status == 2 and "one of the inputs" in said


def test_structures(tmp_path, monkeypatch):
    files = sorted((STRUCTURES / "library").glob("d1*"))
    queries = sorted((STRUCTURES / "queries").iterdir())[-3:]
    labels = STRUCTURES / "labels.tsv"
    path = tmp_path / "folds.sclib"
    assert sclassify("library", "prepare", *files, "--labels", labels, "--out", path, "--no-cache")[0] == 0
    placed = without_preparing(api.consensus, path, queries)
    assert answers(placed) == answers(api.consensus(files, queries, labels=labels, cache=False))
    with pytest.raises(api.InputError, match="prepared for structures"):
        api.read_library(path)

    monkeypatch.setattr(excerpts, "LARGEST_COPIED", 0)
    api.save_project(placed, tmp_path / "p.sclassify")
    path.unlink()
    opened = api.open_placement(tmp_path / "p.sclassify")
    assert opened.library.is_excerpt and opened.library.structures.solved[opened.answers.best_members[-1]].all()
    for table in (api.placements.assignments, api.placements.votes):
        np.testing.assert_equal(list(table(opened).rows()), list(table(placed).rows()))


@pytest.fixture
def referring(prepared, tmp_path, monkeypatch):
    """A result, and its project, which refers to a copy of the prepared file."""
    world, original = prepared
    monkeypatch.setattr(excerpts, "LARGEST_COPIED", 1_000)
    (tmp_path / "libraries").mkdir()
    path = Path(shutil.copy(original, tmp_path / "libraries"))
    analysis = api.classify(path, world.queries)
    api.save_project(analysis, tmp_path / "p.sclassify")
    return analysis, tmp_path / "p.sclassify", path


def test_a_project_finds_its_large_library_where_it_was_or_beside_it(referring):
    analysis, project, library = referring
    for place in (library, project.with_name(library.name)):
        library = library.rename(place)
        opened = api.open_project(project)
        assert not opened.notices and answers(opened) == answers(analysis)
        without_preparing(api.classify, opened.library, opened.queries)


@pytest.mark.parametrize("fate", ["deleted", "changed"])
def test_without_its_library_a_project_is_shown_edited_tuned_and_exported(referring, tmp_path, fate):
    analysis, project, library = referring
    api.export(analysis, tmp_path / "whole")
    if fate == "deleted":
        library.unlink()
    else:
        api.prepare_library(Library.of(analysis.library.proteins, "ab" * 32), rules=["average"]).save(
            tmp_path / "other"
        )
        (tmp_path / "other").replace(library)
    api.save_project(api.open_project(project), project)
    opened = api.open_project(project)
    assert "families.sclib was not found, or has changed" in open_project(project).notices[0]
    assert 0 < np.count_nonzero(opened.library.proteins.lengths) <= len(opened.queries)

    said = api.export(opened, tmp_path / "excerpt")
    assert any("library was not exported" in sentence for sentence in said)
    for name in ("assignments.tsv", "merges.tsv", "run.json", "network.graphml", "trees.nwk", "alignments.sto"):
        assert (tmp_path / "excerpt" / name).read_text() == (tmp_path / "whole" / name).read_text()
    assert answers(opened.at(1e-40)) == answers(analysis.at(1e-40))
    edits = Editor(opened.annotation, opened.queries, ()).move(np.array([0]), "fam3")
    api.write(opened.job.at(opened.requested, edits), tmp_path / "edited")
    assert read_tsv(tmp_path / "edited/assignments.tsv")[0]["family"] == "fam3"
    assert explain_query(opened, 0, api.Monitor()).alignments[0].score > 0
    assert "8 members and 2 queries" in explain_family(opened, 0).summary
    with pytest.raises(api.InputError, match="only an excerpt"):
        api.classify(opened.library, opened.queries)


def test_the_same_library_prepared_again_serves_a_project(referring, prepared):
    _, project, library = referring
    api.prepare_library(prepared[0].library, rules=["average"]).save(library, force=True)
    assert not api.open_project(project).library.is_excerpt


def test_a_search_is_kept_when_settings_or_inputs_have_changed_since(referring):
    analysis, path, _ = referring
    project = open_project(path)
    grown = project.inputs.grown(analysis.annotation, np.array([8]))
    for changes in ({"settings": replace(project.settings, method="single")}, {"inputs": grown}):
        write_file(path, project_writer(replace(project, **changes)))
        job = open_project(path).job
        assert answers(job.at(analysis.requested)) == answers(analysis) and not job.library.is_excerpt
        assert (stored(path)["job"]["items"] or stored(path)["items"])[0]["library"]["excerpt_of"]


def test_descriptions_stay_with_their_families_whatever_the_names(prepared, tmp_path):
    alignments = (
        f"# STOCKHOLM 1.0\n#=GF ID {name}\n#=GF DE About {name}\n{id_} {sequence}\n//\n"
        for name, (id_, sequence) in zip(("$array", "globin"), prepared[0].asked[::2], strict=False)
    )
    (tmp_path / "seeds.sto").write_text("".join(alignments))
    api.prepare_library(tmp_path / "seeds.sto", rules=["average"]).save(tmp_path / "seeds.sclib")
    table = api.tables.families(api.read_library(tmp_path / "seeds.sclib"))
    assert list(table["description"]) == ["About $array", "About globin"]
