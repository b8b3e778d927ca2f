import numpy as np
import pytest
import support

from sclassify_gui import api
from sclassify_gui.classify.editing import Editor
from sclassify_gui.data.evidence import Evidence
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.pipeline.job import Findings, Job
from sclassify_gui.report.explain.tuning import changed, sweep
from sclassify_gui.runtime.monitor import Monitor

# Members 0 and 1, then queries 2 to 9. At 1e-5: a = {2}, new_1 = {3, 4, 5}, new_2 = {6, 7}; 8 and 9 are alone.
PAIRS = [(2, 0, 30), (3, 4, 60), (4, 5, 20), (6, 7, 40), (8, 3, 4), (7, 1, 2)]
PLAIN = ["a", "new_1", "new_1", "new_1", "new_2", "new_2", "", ""]


class Desk:
    def __init__(self):
        library, queries = support.library(["a", "b"]), support.library("x" * 8, seed=1).proteins
        hits = support.hits([*PAIRS, *((b, a, s) for a, b, s in PAIRS)], 2, 8)
        self.job = Job(library, queries, Findings(Settings(rule="average"), Evidence(hits, np.zeros(8, bool))))
        self.edits = ()

    def at(self, cutoff=1e-5):
        return self.job.at(RequestedThresholds(cutoff), self.edits).annotation

    def do(self, command, *arguments):
        self.edits += getattr(Editor(self.at(), self.job.queries, self.edits), command)(*arguments)
        return list(self.at().labels)


@pytest.fixture
def desk():
    return Desk()


def test_a_name_survives_the_cutoff_and_takes_in_newcomers(desk):
    assert list(desk.at().labels) == PLAIN
    assert desk.do("rename", 2, " my  toxins") == ["a", *["my toxins"] * 3, "new_2", "new_2", "", ""]
    assert list(desk.at(1e-100).labels) == ["", *["my toxins"] * 3, "", "", "", ""]
    assert desk.at(1e-3).labels[6] == "my toxins"
    assert list(desk.at().edited) == ["", *["renamed"] * 3, "", "", "", ""]
    assert desk.do("rename", 2, "again")[1] == "again" and desk.do("rename", 0, "alpha")[0] == "alpha"
    assert desk.at().edited[0] == "renamed"
    assert desk.do("rename", 2, "my toxins")[1] == "my toxins"


@pytest.mark.parametrize("name", ["", "b", "new_2", "new_77"])
def test_a_name_must_be_free_and_lasting(desk, name):
    with pytest.raises(api.InputError):
        desk.do("rename", 2, name)


def test_merge(desk):
    assert desk.do("merge", [2, 3]) == ["a", *["curated_1"] * 5, "", ""]
    assert desk.do("merge", [2, 1]) == ["a", *["b"] * 5, "", ""]
    with pytest.raises(api.InputError, match="Two known families"):
        desk.do("merge", [0, 1])


def test_split(desk):
    assert desk.do("split", list(desk.at().steps.scores).index(20)) == ["a", "new_1", "new_1", "", *PLAIN[4:]]
    assert desk.at(1e-3).labels[3] == "" and desk.at().edited[3] == "split"
    steps = desk.at(0.1).steps
    edits = Editor(desk.at(0.1), desk.job.queries, ()).split(list(steps.scores).index(2))
    assert list(desk.job.at(RequestedThresholds(0.1), edits).annotation.labels[4:6]) == ["curated_1"] * 2


def test_move_and_restore(desk):
    assert desk.do("move", np.array([4]), "b") == [*PLAIN[:4], "b", "", "", ""]
    assert desk.do("move", np.array([7]), "new_1") == ["a", *["curated_1"] * 3, "b", "", "", "curated_1"]
    table = api.tables.new_families(desk.job.at(RequestedThresholds(1e-5), desk.edits))
    assert [table[name][0] for name in ("size", "weakest_step", "edited")] == [4, 20, 4]
    assert desk.do("restore", np.arange(8)) == PLAIN


def test_an_excluded_protein_bridges_nothing(desk):
    assert desk.do("exclude", np.array([2])) == ["a", "", "", "", "new_1", "new_1", "", ""]
    row = list(api.tables.assignments(desk.job.at(RequestedThresholds(1e-5), desk.edits)).rows())[2]
    assert (row["status"], row["edited"], row["note"]) == ("skipped", "excluded", "Excluded by hand.")


def test_the_range_over_which_a_family_stays_and_what_changes_outside_it(desk):
    analysis = desk.job.at(RequestedThresholds(1e-5))
    swept = sweep(analysis.annotation_at, analysis.thresholds, Monitor())
    assert swept.stable_range(desk.at(), 2, 1e-5) == (1e-4, 1e-15)
    assert swept.stable_range(desk.at(), 0, 1e-5) == (10, 1e-25)
    assert list(swept.counts[:, 0]) == [3, 4, 1] and list(swept.counts[:, -1]) == [0, 0, 8]
    assert list(np.flatnonzero(changed(desk.at(), desk.at(1e-3)))) == [1, 2, 3, 6]
