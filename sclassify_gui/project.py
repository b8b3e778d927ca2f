"""The project file: a zip of one JSON manifest and plain arrays. docs/projects.md describes it."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

import numpy as np

from sclassify_gui import __version__
from sclassify_gui.consensus.lesson import Decisions
from sclassify_gui.evidence.found import Evidence, Searches
from sclassify_gui.formats.archive import Record, archive_writer, read_archive
from sclassify_gui.formats.output import Writer
from sclassify_gui.formats.stored import (
    load_calibration,
    load_curves,
    load_notes,
    load_proteins,
    load_structures,
    load_tuple,
    require,
    store_calibration,
    store_curves,
    store_notes,
    store_proteins,
    store_structures,
    store_tuple,
)
from sclassify_gui.formats.text import reading
from sclassify_gui.inputs import Inputs, Item, OpenLibrary, OpenQueries
from sclassify_gui.job import Analysis, Prepared, prepare
from sclassify_gui.model.choices import DECIDERS, Decider
from sclassify_gui.model.classification import NO_FAMILY
from sclassify_gui.model.edits import Edit, Edits, Kind
from sclassify_gui.model.hits import Hits
from sclassify_gui.model.lessons import Lessons
from sclassify_gui.model.matches import Links, Stretches, Verdicts
from sclassify_gui.model.placement import NewFamilies, Trees, Trials
from sclassify_gui.model.problems import InputError
from sclassify_gui.model.proteins import Library, Proteins, Source
from sclassify_gui.model.settings import Limits, Settings
from sclassify_gui.model.structures import LEVELS, Atlas, Structures
from sclassify_gui.placing import Placement
from sclassify_gui.search.known import SelfSearch

SUFFIX = ".sclassify"
FORMAT = "sclassify-project"
VERSION = 3


@dataclass(frozen=True, eq=False)
class Placing:
    """A project's structures."""

    atlas: Atlas | None = None
    queries: Structures | None = None
    decider: Decider = DECIDERS[0]
    result: Placement | None = None  # of these very inputs

    @classmethod
    def of(cls, placed: Placement) -> "Placing":
        return cls(placed.atlas, placed.queries, placed.decider, placed)

    @cached_property
    def placed(self) -> Placement | None:
        return self.result and self.result.by(self.decider)


@dataclass(frozen=True, eq=False)
class Project:
    inputs: Inputs = field(default_factory=Inputs)
    settings: Settings = field(default_factory=Settings)
    edits: Edits = ()
    pinned: Limits | None = None  # a cutoff and a confidence to compare with
    job: Prepared | None = None  # the last search; it may be of other inputs, and then only spares work
    placing: Placing = field(default_factory=Placing)

    @classmethod
    def of(cls, analysis: Analysis) -> "Project":
        job, settings = analysis.job, replace(analysis.job.settings, limits=analysis.limits)
        return cls(Inputs.of(job.library, job.queries), settings, analysis.edits, job=job)

    @property
    def is_empty(self) -> bool:
        return not (self.inputs.items or self.placing.atlas or self.placing.queries)

    @property
    def is_current(self) -> bool:
        """Whether the search is of these inputs, with these settings."""
        job = self.job
        return bool(
            job
            and job.library is self.inputs.library
            and job.queries is self.inputs.queries
            and replace(job.settings, limits=self.settings.limits) == self.settings
        )

    @property
    def sources(self) -> list[Source]:
        """Every file that the project was made from, those that are switched off too."""
        batches = [
            item.library.proteins if isinstance(item, OpenLibrary) else item.proteins for item in self.inputs.items
        ]
        if self.placing.atlas:
            batches.append(self.placing.atlas.structures.proteins)
        if self.placing.queries:
            batches.append(self.placing.queries.proteins)
        sources = [source for batch in batches for source in batch.sources]
        if self.settings.hits:
            sources.append(Source(str(self.settings.hits), ""))
        return [*sources, *(self.job.sources if self.job else ())]

    def analysis(self) -> Analysis | None:
        return self.job.at(self.settings.limits, self.edits) if self.job and self.is_current else None


def _store_item(item: Item) -> Record:
    record = {"paths": list(map(str, item.paths)), "enabled": item.enabled}
    if isinstance(item, OpenQueries):
        return record | {"proteins": store_proteins(item.proteins)}
    return record | {"proteins": store_proteins(item.library.proteins), "labels": item.library.labels}


def _load_item(record: Record) -> Item:
    paths, proteins = tuple(map(Path, record["paths"])), load_proteins(record["proteins"])
    if "labels" not in record:
        return OpenQueries(paths, proteins, record["enabled"])
    require(len(record["labels"]) == len(proteins))
    return OpenLibrary(paths, Library.of(proteins, record["labels"]), record["enabled"])


def _load_hits(record: Record, rows: int, targets: int) -> Hits:
    kinds = {"starts": np.int64, "targets": np.int32, "strengths": np.float32, "bits": np.float32}
    hits = Hits(*(record[name].astype(kind, copy=False) for name, kind in kinds.items()))
    require(len(hits.starts) == rows + 1 and hits.starts[0] == 0 and (np.diff(hits.starts) >= 0).all())
    require(hits.starts[-1] == len(hits.targets) == len(hits.strengths) == len(hits.bits))
    require(hits.targets.min(initial=0) >= 0 and hits.targets.max(initial=-1) < targets)
    return hits


def _store_judging(verdicts: Verdicts, links: Links) -> Record:
    columns = verdicts._asdict() | {"stretches": verdicts.stretches._asdict()}
    return {"verdicts": columns, "links": vars(links.hits), "self_bits": links.self_bits}


def _load_judging(record: Record, library: Library, queries: Proteins) -> tuple[Verdicts, Links]:
    stored = record["verdicts"]
    stretches = Stretches(*(stored["stretches"][name].astype(np.int64) for name in Stretches._fields))
    kinds = {"families": np.int32, "probabilities": np.float32, "support": np.float32, "fragment": bool}
    verdicts = Verdicts(stretches, *(stored[name].astype(kind) for name, kind in kinds.items()))
    require({column.shape for column in verdicts[1:]} == {(len(stretches.lengths), verdicts.families.shape[1])})
    require(np.array_equal(np.unique(stretches.proteins), np.flatnonzero(queries.lengths)))
    require((np.diff(stretches.proteins) >= 0).all() and (stretches.lengths > 0).all())
    require(((verdicts.families >= NO_FAMILY) & (verdicts.families < len(library.families))).all())
    require(
        (verdicts.families[verdicts.probabilities > 0] != NO_FAMILY).all() and len(record["self_bits"]) == len(queries)
    )
    return verdicts, Links(
        _load_hits(record["links"], len(queries), len(queries)), queries.lengths, record["self_bits"]
    )


def _store_job(job: Prepared) -> Record:
    evidence, found, (curves, calibration) = job.evidence, job.self_search, job.lessons
    return {
        "hits": vars(evidence.hits),
        "has_query_pairs": evidence.has_query_pairs,
        "mostly_masked": evidence.mostly_masked,
        "fast": evidence.fast._asdict(),
        "given_cutoff": evidence.given_cutoff,
        "self_search": found and {"tested": found.tested, "hits": vars(found.hits)},
        "curves": curves and store_curves(curves),
        "calibration": calibration and store_calibration(calibration),
        "judging": job.verdicts and evidence.links and _store_judging(job.verdicts, evidence.links),
        **store_notes(evidence.problems, evidence.sources),
    }


def _load_job(record: Record, inputs: Inputs, settings: Settings) -> Prepared:
    library, queries, found = inputs.library, inputs.queries, record["self_search"]
    hits = _load_hits(record["hits"], len(queries), len(library) + len(queries))
    require(len(record["mostly_masked"]) == len(queries))
    calibrated = settings.rule_in_use == "calibrated"
    verdicts, links = _load_judging(record["judging"], library, queries) if calibrated else (None, None)
    evidence = Evidence(
        library, hits, record["has_query_pairs"], record["mostly_masked"], *load_notes(record), None, links
    )
    evidence = replace(evidence, fast=Searches(**record.get("fast", {})), given_cutoff=record.get("given_cutoff"))
    if found:
        require(((found["tested"] >= 0) & (found["tested"] < len(library))).all())
        found = SelfSearch(found["tested"], _load_hits(found["hits"], len(library), len(library)))
    curves, calibration = record["curves"], record.get("calibration")
    lessons = Lessons(curves and load_curves(curves), calibration and load_calibration(calibration))
    return replace(prepare(library, queries, settings, evidence), lessons=lessons, verdicts=verdicts, self_search=found)


def _store_inputs(inputs: Inputs, settings: Settings) -> Record:
    stored = vars(settings) | settings.limits._asdict() | {"hits": settings.hits and str(settings.hits)}
    del stored["limits"]
    return {"items": list(map(_store_item, inputs.items)), "settings": stored}


def _load_inputs(record: Record) -> tuple[Inputs, Settings]:
    stored = record["settings"]
    limits = Limits.parsed(*(stored.pop(name, None) for name in Limits._fields))
    settings = Settings(**stored | {"hits": stored["hits"] and Path(stored["hits"]), "limits": limits})
    return Inputs().with_items(*map(_load_item, record["items"])), settings


def _store_placing(placing: Placing) -> Record:
    atlas, queries, result = placing.atlas, placing.queries, placing.result
    return {
        "decider": placing.decider,
        "atlas": atlas and {"structures": store_structures(atlas.structures), "names": atlas.names.ravel()},
        "queries": queries and store_structures(queries),
        "result": result
        and {
            "decisions": store_tuple(result.decisions),
            "trees": list(map(store_tuple, result.trees)),
            "trials": store_tuple(result.trials),
            "families": {decider: store_tuple(found) for decider, found in result.families.items()},
        },
    }


def _load_placing(record: Record) -> Placing:
    atlas, queries, stored = record["atlas"], record["queries"] and load_structures(record["queries"]), record["result"]
    if atlas:
        structures = load_structures(atlas["structures"])
        atlas = Atlas(structures, atlas["names"].reshape(len(structures), len(LEVELS)))
    require(record["decider"] in DECIDERS)
    if stored:
        decisions, trials = load_tuple(Decisions, stored["decisions"]), load_tuple(Trials, stored["trials"])
        whole, bare = (load_tuple(Trees, each) for each in stored["trees"])
        families = {decider: load_tuple(NewFamilies, stored["families"][decider]) for decider in DECIDERS}
        stored = Placement(atlas, queries, decisions, (whole, bare), trials, families)
        require(all(len(stored.by(decider).best) == len(queries) for decider in DECIDERS))
    return Placing(atlas, queries, record["decider"], stored)


def project_writer(project: Project) -> Writer:
    """Return a function that writes the project to an open file."""
    record = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    record["pinned"], record["pinned_confidence"] = (project.pinned or Limits())[:2]
    record |= _store_inputs(project.inputs, project.settings) | {"edits": list(map(vars, project.edits))}
    record["placing"] = _store_placing(project.placing)
    if job := project.job:
        record["job"] = _store_job(job)
        if not project.is_current:  # a library that has grown keeps the hits for its next batch
            record["job_inputs"] = _store_inputs(Inputs.of(job.library, job.queries), job.settings)
    return archive_writer(record)


def _located(given: str, location: str, project: Path) -> str:
    """Return where an input is now. If it is not where it was, it may have moved along with the project."""
    places = (location, *(str(folder / given) for folder in project.parents[:2]))
    return next(filter(os.path.isfile, places), location)


def _find_moved_inputs(record: object, project: Path) -> None:
    if isinstance(record, dict) and "sources" in record:
        locations = record.get("locations") or [""] * len(record["sources"])
        pairs = zip(record["sources"], locations, strict=True)
        record["locations"] = [_located(source[0], location, project) for source, location in pairs]
    elif isinstance(record, dict | list):
        for part in record.values() if isinstance(record, dict) else record:
            _find_moved_inputs(part, project)


def open_project(path: Path) -> Project:
    """Read a project file, of this format version or an earlier one."""

    def check(manifest: Record) -> None:
        if manifest.get("format") != FORMAT:
            raise InputError.at(path, "This is not an SClassify project.")
        if manifest["version"] > VERSION:
            raise InputError.at(
                path, f"A newer SClassify ({manifest.get('written_by')}) saved this project. Upgrade to open it."
            )

    with reading(path):
        record = read_archive(path, check)
        _find_moved_inputs(record, path.absolute())
        inputs, settings = _load_inputs(record)
        edits = tuple(Edit(**edit) for edit in record["edits"])
        require(all(edit.kind in get_args(Kind) for edit in edits))
        searched = _load_inputs(record["job_inputs"]) if "job_inputs" in record else (inputs, settings)
        job = _load_job(record["job"], *searched) if "job" in record else None
        pinned = record["pinned"] and Limits.parsed(record["pinned"], record.get("pinned_confidence"))
        placing = _load_placing(record["placing"]) if "placing" in record else Placing()
        return Project(inputs, settings, edits, pinned, job, placing)
