"""Small files that unpack to a great deal are read or refused in little memory."""

import gzip
import tracemalloc

import pytest
from openpyxl import Workbook
from support import trace_lines

from sclassify_gui import api
from sclassify_gui.io import workbook
from sclassify_gui.io.structures import chains

SEQUENCE = "MKVLAAGIVEWHDSTMKVLAAGIV"
LAST_COLUMN = 16_384


@pytest.fixture
def peak_megabytes():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()


def wide_workbook(path, value):
    book = Workbook()
    book.active.append(["id", "family", "sequence"])
    for row in range(2, 502):
        book.active.append([f"p{row}", "globin", SEQUENCE])
        book.active.cell(row, LAST_COLUMN, value).number_format = "0.0"
    book.save(path)
    return path


@pytest.mark.parametrize("value", [None, " "])
def test_empty_cells_far_to_the_right_cost_nothing(tmp_path, monkeypatch, value):
    monkeypatch.setattr(workbook, "MAX_CELLS", 3 * 501)
    assert api.read_library(wide_workbook(tmp_path / "a.xlsx", value)).member_count == 500


@pytest.mark.parametrize(("limit", "message"), [("MAX_CELLS", "span over"), ("MAX_WORKBOOK_BYTES", "unpacks to over")])
def test_a_workbook_past_a_limit_is_refused(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(workbook, limit, 50_000)
    with pytest.raises(api.InputError, match=message):
        api.read_library(wide_workbook(tmp_path / "a.xlsx", "note"))


def gigabyte_of(line):
    return gzip.compress(line.encode() * ((1 << 20) // len(line))) * 1024


@pytest.mark.parametrize(
    "line", [trace_lines("d1crj__")[0] + "\n", "REMARK nothing of use\n"], ids=["atoms", "remarks"]
)
def test_a_huge_structure_is_refused_early(file, peak_megabytes, line):
    with pytest.raises(api.InputError, match="the limit for a structure"):
        api.read_structures(file(gigabyte_of(line), "x.pdb.gz"))
    assert peak_megabytes() < 200


def test_only_the_first_model_of_a_trajectory_is_read(file, monkeypatch):
    monkeypatch.setattr(chains, "MAX_ATOMS", 200)
    model = "\n".join(["MODEL        1", *trace_lines("d1crj__"), "ENDMDL\n"])
    assert list(api.read_structures(file(gigabyte_of(model), "x.pdb.gz")).solved) == [True]


def test_a_huge_file_of_other_text_is_refused_by_its_start(file, peak_megabytes):
    with pytest.raises(api.InputError, match="No protein sequences were found"):
        api.read_proteins(file(gigabyte_of("Nothing here,\tnor here\n")))
    assert peak_megabytes() < 100
