"""What is written for a classification, an evaluation or a search of sequences: the tables and run.json."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.align.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME
from sclassify_gui.data.curves import Curves
from sclassify_gui.data.evidence import Search, Searches
from sclassify_gui.data.proteins import Proteins, Source
from sclassify_gui.data.result import Result
from sclassify_gui.data.settings import Settings
from sclassify_gui.data.table import Table, problem_table
from sclassify_gui.io.output.files import text_writer
from sclassify_gui.io.output.overwriting import write_recorded_file
from sclassify_gui.io.tsv import write_table
from sclassify_gui.report import genomes, tables
from sclassify_gui.report.evaluation import breakdown_tables
from sclassify_gui.report.result_files import ResultFiles, result_id, table_writers
from sclassify_gui.validate.cross_validation import Evaluation


def input_records(sources: Sequence[Source]) -> list[dict[str, str]]:
    """Describe input files for run.json."""
    return [source.facts for source in sources]


def _run_record(settings: Settings, search: str, library: Proteins, curves: Iterable[Curves]) -> dict[str, Any]:
    """Return the part of run.json that a classification and an evaluation share."""
    scoring: dict[str, Any] = {"search": "imported"}
    if not settings.hits:
        scoring = {"search": search, "matrix": MATRIX_NAME, "gap_open": GAP_OPEN, "gap_extend": GAP_EXTEND}
    given = {name: value for name, value in vars(settings).items() if name != "requested"}
    requested = {name: value for name, value in settings.requested._asdict().items() if name != "decider"}
    curve_fields = ("method", "rule", "library_size", "tested", "tested_families", "singletons", "redundancy")
    return {
        "version": __version__,
        "inputs": {"library": input_records(library.sources)},
        "parameters": given | requested | {"rule": settings.rule_in_use} | scoring,
        "curves": [{name: getattr(each, name) for name in curve_fields} for each in curves],
    }


def analysis_tables(result: Result) -> list[Table]:
    """Return every table of a classification, the empty ones too."""
    makers = (
        tables.assignments,
        tables.regions,
        tables.merges,
        tables.new_families,
        genomes.families_by_file,
        genomes.orthogroups,
    )
    curves = tables.curves([result.curves] if result.curves else [])
    tradeoffs = tables.tradeoffs([(result.settings.method, each) for each in result.summary.tradeoffs])
    return [*(make(result) for make in makers), curves, tradeoffs, problem_table(result.problems)]


def analysis_record(result: Result) -> dict[str, Any]:
    """Return the content of a classification's run.json."""
    calibrated = result.rule == "calibrated"
    record = _run_record(result.settings, str(result.searches), result.library.proteins, result.summary.curves.values())
    record["inputs"]["queries"] = input_records(result.queries.sources)
    record["inputs"]["hits"] = input_records(result.hit_sources)
    record["parameters"] |= {
        "cutoff": result.cutoff,
        "cutoff_is_auto": result.requested.cutoff is None,
        "min_confidence": result.min_confidence,
        "min_confidence_is_auto": result.requested.min_confidence is None if calibrated else None,
        "min_merge_confidence": result.thresholds.merge_confidence if calibrated else None,
        "tolerated": result.requested.tolerated,
        "novel_share": result.novel_share,
        "auto_reason": result.reason,
    }
    record["provisional"] = result.is_provisional
    record["doubt"] = result.summary.doubt._asdict()
    record["edits"] = [
        {"kind": edit.kind, "family": edit.family, "was": edit.was, "proteins": len(edit.keys)} for edit in result.edits
    ]
    return record


def evaluation_files(evaluation: Evaluation) -> ResultFiles:
    """Return the tables and run.json of an evaluation."""
    curves = list(evaluation.curves.values())
    search = str(Searches.chosen(evaluation.settings.search, evaluation.library, np.zeros(0), in_batch=False))
    record = _run_record(evaluation.settings, search, evaluation.library.proteins, curves)
    record["inputs"]["hits"] = input_records(evaluation.sources)
    record["limits"] = [
        {
            "method": method,
            "rule": rule,
            "cutoff": thresholds.cutoff,
            "min_confidence": thresholds.confidence,
            "reason": thresholds.reason,
        }
        for (method, rule), thresholds in evaluation.choices.items()
    ]
    tradeoffs = tables.tradeoffs([(method, each) for (method, _), each in evaluation.tradeoffs.items()])
    all_tables = [tables.curves(curves), tradeoffs, *breakdown_tables(evaluation), problem_table(evaluation.problems)]
    inputs = (*evaluation.library.proteins.sources, *evaluation.sources)
    return ResultFiles(table_writers(all_tables, record), result_id(record), inputs)


def write_search(search: Search, path: Path, force: bool) -> None:
    """Write the hits as a table with no header."""

    def write(file: TextIO) -> None:
        for rows, _ in search.hits.blocks():
            write_table(tables.hits(search, rows), file, header=False)

    write_recorded_file(path, text_writer(write), (*search.library.sources, *search.queries.sources), force)
