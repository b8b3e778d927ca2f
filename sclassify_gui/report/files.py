"""Results on disk."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TextIO

from sclassify_gui import __version__
from sclassify_gui.analysis import Search
from sclassify_gui.evidence.found import Searches
from sclassify_gui.formats.output import text_writer
from sclassify_gui.formats.overwriting import write_recorded_file
from sclassify_gui.formats.tsv import write_table
from sclassify_gui.job import Analysis
from sclassify_gui.model.curves import Curves
from sclassify_gui.model.proteins import Proteins, Source
from sclassify_gui.model.settings import Settings
from sclassify_gui.model.table import Table, problem_table
from sclassify_gui.report import tables
from sclassify_gui.report.evaluation import breakdown_tables
from sclassify_gui.report.result_files import ResultFiles, result_id, table_writers
from sclassify_gui.search.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME
from sclassify_gui.study import Evaluation


def input_facts(sources: Sequence[Source]) -> list[dict[str, str]]:
    """Describe input files for run.json."""
    return [source.facts for source in sources]


def _run_record(settings: Settings, search: str, library: Proteins, curves: Iterable[Curves]) -> dict[str, Any]:
    scoring = {"search": search, "matrix": MATRIX_NAME, "gap_open": GAP_OPEN, "gap_extend": GAP_EXTEND}
    given = {name: value for name, value in vars(settings).items() if name != "limits"}
    facts = ("method", "rule", "library_size", "tested", "tested_families", "singletons", "redundancy")
    return {
        "version": __version__,
        "inputs": {"library": input_facts(library.sources)},
        "parameters": given
        | settings.limits._asdict()
        | {"rule": settings.rule_in_use}
        | ({"search": "imported"} if settings.hits else scoring),
        "curves": [{fact: getattr(each, fact) for fact in facts} for each in curves],
    }


def analysis_tables(analysis: Analysis) -> list[Table]:
    """Return every table of a classification, the empty ones too."""
    job, makers = (
        analysis.job,
        (tables.assignments, tables.regions, tables.merges, tables.new_families, tables.families_by_file),
    )
    curves = tables.curves([analysis.curves] if analysis.curves else [])
    tradeoffs = tables.tradeoffs([(job.settings.method, each) for each in analysis.tradeoffs])
    return [*(make(analysis) for make in makers), curves, tradeoffs, problem_table(job.problems)]


def analysis_record(analysis: Analysis) -> dict[str, Any]:
    """Return the content of run.json."""
    job, calibrated = analysis.job, analysis.rule == "calibrated"
    record = _run_record(job.settings, job.evidence.search, job.library.proteins, analysis.all_curves.values())
    record["inputs"]["queries"] = input_facts(job.queries.sources)
    record["inputs"]["hits"] = input_facts(job.evidence.sources)
    record["parameters"] |= {
        "cutoff": analysis.cutoff,
        "cutoff_is_auto": analysis.limits.cutoff is None,
        "min_confidence": analysis.min_confidence,
        "min_confidence_is_auto": analysis.limits.min_confidence is None if calibrated else None,
        "min_merge_confidence": analysis.choice.merge_confidence if calibrated else None,
        "tolerated": analysis.limits.tolerated,
        "novel_share": analysis.novel_share,
        "auto_reason": analysis.reason,
    }
    record["provisional"] = analysis.is_provisional
    record["doubt"] = analysis.doubt._asdict()
    record["edits"] = [
        {"kind": e.kind, "family": e.family, "was": e.was, "proteins": len(e.keys)} for e in analysis.edits
    ]
    return record


def evaluation_files(evaluation: Evaluation) -> ResultFiles:
    """Return the tables and run.json of an evaluation."""
    curves = list(evaluation.curves.values())
    search = Searches.chosen(evaluation.settings.search, evaluation.library, evaluation.tested[:0]).words(True, False)
    record = _run_record(evaluation.settings, search, evaluation.library.proteins, curves)
    record["inputs"]["hits"] = input_facts(evaluation.sources)
    record["limits"] = [
        {
            "method": method,
            "rule": rule,
            "cutoff": each.cutoff,
            "min_confidence": each.confidence,
            "reason": each.reason,
        }
        for (method, rule), each in evaluation.choices.items()
    ]
    tradeoffs = tables.tradeoffs([(method, each) for (method, _), each in evaluation.tradeoffs.items()])
    found = [tables.curves(curves), tradeoffs, *breakdown_tables(evaluation), problem_table(evaluation.problems)]
    inputs = (*evaluation.library.proteins.sources, *evaluation.sources)
    return ResultFiles(table_writers(found, record), result_id(record), inputs)


def write_search(search: Search, path: Path, force: bool) -> None:
    """Write the hits as a table with no header."""

    def write(file: TextIO) -> None:
        for rows, _ in search.hits.blocks():
            write_table(tables.hits(search, rows), file, header=False)

    write_recorded_file(path, text_writer(write), (*search.library.sources, *search.queries.sources), force)
