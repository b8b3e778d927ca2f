"""Values as records, for the project file and the cache."""

from collections.abc import Sequence
from typing import Any, TypeVar, get_type_hints

import numpy as np

from sclassify_gui.formats.archive import Record
from sclassify_gui.model.curves import CUTOFFS, Curves
from sclassify_gui.model.lessons import Calibration, Trials, Weights
from sclassify_gui.model.problems import Problem
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.structures import SHORTEST_STRUCTURE, STATES, Structures

Value = TypeVar("Value")
_RATES = ("accuracy", "misclassification", "accuracy_error", "misclassification_error")
_TEXTS = ("ids", "descriptions", "notes", "files")


def require(condition: object) -> None:
    """The kernels trust their indices."""
    if not condition:
        raise ValueError("inconsistent record")


def store_notes(problems: Sequence[Problem], sources: Sequence[Source]) -> Record:
    return {
        "problems": [[p.file, p.line, p.id, p.cause] for p in problems],
        "sources": [list(source.facts.values()) for source in sources],
        "locations": [source.location for source in sources],
    }


def load_notes(record: Record) -> tuple[tuple[Problem, ...], tuple[Source, ...]]:
    pairs = zip(record["sources"], record["locations"], strict=True)
    sources = (Source(*facts)._replace(location=location) for facts, location in pairs)
    return tuple(Problem(*each) for each in record["problems"]), tuple(sources)


def store_proteins(proteins: Proteins) -> Record:
    arrays = {name: getattr(proteins, name) for name in (*_TEXTS, "lines", "lengths", "residues")}
    return arrays | store_notes(proteins.problems, proteins.sources)


def load_proteins(record: Record) -> Proteins:
    ids, descriptions, notes, files = (record[name] for name in _TEXTS)
    lines, lengths, residues = (
        record["lines"],
        record["lengths"].astype(np.int64),
        record["residues"].astype(np.uint8, copy=False),
    )
    require(len({len(column) for column in (ids, descriptions, notes, files, lines, lengths)}) == 1)
    require((lengths >= 0).all() and lengths.sum() == len(residues))
    return Proteins(ids, descriptions, notes, files, lines, lengths, residues, *load_notes(record))


def store_library(library: Library) -> Record:
    return {"proteins": store_proteins(library.proteins), "families": library.families, "family_of": library.family_of}


def load_library(record: Record) -> Library:
    return Library(load_proteins(record["proteins"]), record["families"], record["family_of"])


def store_structures(structures: Structures) -> Record:
    return vars(structures) | {"proteins": store_proteins(structures.proteins)}


def load_structures(record: Record) -> Structures:
    proteins, kinds = load_proteins(record["proteins"]), {"coordinates": np.float32, "states": np.uint8, "solved": bool}
    found = Structures(proteins, *(np.ascontiguousarray(record[name], kind) for name, kind in kinds.items()))
    require(found.coordinates.shape == (len(found.states), 3) == (len(proteins.residues), 3))
    require(len(found.solved) == len(proteins) and (proteins.lengths[found.solved] >= SHORTEST_STRUCTURE).all())
    require(found.states.max(initial=0) < STATES and np.isfinite(found.coordinates).all())
    return found


def store_tuple(value: Any) -> Record:
    """Named tuples of arrays, or of more such tuples."""
    return {name: store_tuple(each) if isinstance(each, tuple) else each for name, each in value._asdict().items()}


def load_tuple(kind: type[Value], record: Record) -> Value:
    parts = get_type_hints(kind).items()
    return kind(**{name: record[name] if of is np.ndarray else load_tuple(of, record[name]) for name, of in parts})


def store_curves(curves: Curves) -> Record:
    return {"cutoffs": CUTOFFS, **vars(curves)}


def load_curves(record: Record) -> Curves:
    record = dict(record)
    strengths = -np.log10(record.pop("cutoffs"))

    def on_our_grid(values: np.ndarray) -> np.ndarray:
        return np.interp(-np.log10(CUTOFFS), strengths, values)

    record["rebuilt"] = {name: on_our_grid(values) for name, values in record["rebuilt"].items()}
    record.update({name: on_our_grid(record[name]) for name in _RATES})
    return Curves(**record)


def store_calibration(calibration: Calibration) -> Record:
    weights, trials, curves = calibration
    return {"weights": weights._asdict(), "trials": trials._asdict(), "curves": store_curves(curves)}


def load_calibration(record: Record) -> Calibration:
    return Calibration(Weights(**record["weights"]), Trials(**record["trials"]), load_curves(record["curves"]))
