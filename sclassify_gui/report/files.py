"""Results on disk."""

import json
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from sclassify_gui import __version__
from sclassify_gui.analysis import Search
from sclassify_gui.evidence.found import Searches
from sclassify_gui.formats.output import Writer, text_writer, write_files
from sclassify_gui.formats.tsv import write_table
from sclassify_gui.job import Analysis
from sclassify_gui.model.curves import Curves
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Proteins, Source
from sclassify_gui.model.settings import Settings
from sclassify_gui.model.table import Table, problem_table
from sclassify_gui.report import tables
from sclassify_gui.report.evaluation import breakdown_tables
from sclassify_gui.search.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME
from sclassify_gui.study import Evaluation


def _run_record(settings: Settings, search: str, library: Proteins, curves: Iterable[Curves]) -> dict[str, Any]:
    scoring = {"search": search, "matrix": MATRIX_NAME, "gap_open": GAP_OPEN, "gap_extend": GAP_EXTEND}
    given = {name: value for name, value in vars(settings).items() if name != "limits"}
    facts = ("method", "rule", "library_size", "tested", "tested_families", "singletons", "redundancy")
    return {
        "version": __version__,
        "inputs": {"library": [source._asdict() for source in library.sources]},
        "parameters": given
        | settings.limits._asdict()
        | {"rule": settings.rule_in_use}
        | ({"search": "imported"} if settings.hits else scoring),
        "curves": [{fact: getattr(each, fact) for fact in facts} for each in curves],
    }


def as_files(found: Iterable[Table], record: dict[str, Any]) -> dict[str, Writer]:
    writers = {f"{table.name}.tsv": text_writer(partial(write_table, table)) for table in found}
    text = json.dumps(record, indent=2, ensure_ascii=False, default=str)
    return writers | {"run.json": text_writer(lambda file: file.write(text + "\n"))}


def analysis_tables(analysis: Analysis) -> list[Table]:
    """Empty ones too: they replace an earlier run's, which would not belong with these results."""
    job, makers = (
        analysis.job,
        (tables.assignments, tables.regions, tables.merges, tables.new_families, tables.families_by_file),
    )
    curves = tables.curves([analysis.curves] if analysis.curves else [])
    tradeoffs = tables.tradeoffs([(job.settings.method, each) for each in analysis.tradeoffs])
    return [*(make(analysis) for make in makers), curves, tradeoffs, problem_table(job.problems)]


def analysis_files(analysis: Analysis) -> dict[str, Writer]:
    job, calibrated = analysis.job, analysis.rule == "calibrated"
    record = _run_record(job.settings, job.evidence.search, job.library.proteins, analysis.all_curves.values())
    record["inputs"]["queries"] = [source._asdict() for source in job.queries.sources]
    record["inputs"]["hits"] = [source._asdict() for source in job.evidence.sources]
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
    record["doubt"] = analysis.doubt._asdict()
    record["edits"] = [
        {"kind": e.kind, "family": e.family, "was": e.was, "proteins": len(e.keys)} for e in analysis.edits
    ]
    return as_files(analysis_tables(analysis), record)


def write_analysis(analysis: Analysis, folder: Path) -> None:
    write_into(folder, analysis_files(analysis), analysis.job.sources)


def write_evaluation(evaluation: Evaluation, folder: Path) -> None:
    curves = list(evaluation.curves.values())
    search = Searches.chosen(evaluation.settings.search, evaluation.library, evaluation.tested[:0]).words(True, False)
    record = _run_record(evaluation.settings, search, evaluation.library.proteins, curves)
    record["inputs"]["hits"] = [source._asdict() for source in evaluation.sources]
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
    writers = as_files(found, record)
    write_into(folder, writers, (*evaluation.library.proteins.sources, *evaluation.sources))


def write_search(search: Search, path: Path) -> None:
    def write(file: TextIO) -> None:
        for rows, _ in search.hits.blocks():
            write_table(tables.hits(search, rows), file, header=False)

    write_into(path.parent, {path.name: text_writer(write)}, (*search.library.sources, *search.queries.sources))


def spare_inputs(outputs: Iterable[Path], inputs: Iterable[Source]) -> None:
    read = {Path(source.path).resolve() for source in inputs}
    for path in outputs:
        if path.resolve() in read:
            raise InputError.at(path, "It is one of the inputs. Choose another place for the results.")


def write_into(folder: Path, writers: Mapping[str, Writer], inputs: Iterable[Source]) -> None:
    placed = {folder / name: writer for name, writer in writers.items()}
    spare_inputs(placed, inputs)
    write_files(placed)
