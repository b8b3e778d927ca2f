"""Results on disk."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from sclassify_gui import __version__
from sclassify_gui.analysis import Analysis, Evaluation, Search
from sclassify_gui.formats.tsv import Writer, write_files, write_table
from sclassify_gui.model.curves import Curves
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Proteins
from sclassify_gui.model.settings import Settings
from sclassify_gui.model.table import Table
from sclassify_gui.report import tables
from sclassify_gui.search.scoring import GAP_EXTEND, GAP_OPEN, MATRIX_NAME


def _run_record(settings: Settings, library: Proteins, curves: Iterable[Curves]) -> dict[str, Any]:
    scoring = {"search": "exact", "matrix": MATRIX_NAME, "gap_open": GAP_OPEN, "gap_extend": GAP_EXTEND}
    facts = ("method", "library_size", "tested", "tested_families", "singletons", "redundancy")
    return {
        "version": __version__,
        "inputs": {"library": [source._asdict() for source in library.sources]},
        "parameters": asdict(settings) | ({"search": "imported"} if settings.hits else scoring),
        "curves": [{fact: getattr(each, fact) for fact in facts} for each in curves],
    }


def _write(folder: Path, found: Iterable[Table], record: dict[str, Any]) -> None:
    writers: dict[Path, Writer] = {folder / f"{table.name}.tsv": partial(write_table, table) for table in found}
    _spare_inputs(writers, (source["path"] for sources in record["inputs"].values() for source in sources))
    text = json.dumps(record, indent=2, ensure_ascii=False, default=str)
    write_files({**writers, folder / "run.json": lambda file: file.write(text + "\n")})


def write_analysis(analysis: Analysis, folder: Path) -> None:
    job = analysis.job
    curves = [job.curves] if job.curves else []
    record = _run_record(job.settings, job.library.proteins, curves)
    record["inputs"]["queries"] = [source._asdict() for source in job.queries.sources]
    record["inputs"]["hits"] = [source._asdict() for source in job.evidence.sources]
    record["parameters"] |= {
        "cutoff": analysis.cutoff,
        "cutoff_is_auto": analysis.automatic,
        "cutoff_reason": analysis.reason,
    }
    record["doubt"] = analysis.doubt._asdict()
    found = [make(analysis) for make in (tables.assignments, tables.merges, tables.new_families)]
    # An empty table of curves replaces an earlier run's, which would not belong with these results.
    _write(folder, [*found, tables.curves(curves), tables.problems(job.problems)], record)


def write_evaluation(evaluation: Evaluation, folder: Path) -> None:
    curves = list(evaluation.curves.values())
    record = _run_record(evaluation.settings, evaluation.library.proteins, curves)
    record["inputs"]["hits"] = [source._asdict() for source in evaluation.sources]
    record["suggested"] = {method: choice._asdict() for method, choice in evaluation.suggestions.items()}
    _write(folder, [tables.curves(curves), tables.problems(evaluation.problems)], record)


def _spare_inputs(outputs: Iterable[Path], inputs: Iterable[str]) -> None:
    read = {Path(name).resolve() for name in inputs}
    for path in outputs:
        if path.resolve() in read:
            raise InputError.at(path, "It is one of the inputs. Choose another place for the results.")


def write_search(search: Search, path: Path) -> None:
    _spare_inputs([path], (source.path for source in (*search.library.sources, *search.queries.sources)))
    write_files({path: partial(write_table, tables.hits(search), header=False)})
