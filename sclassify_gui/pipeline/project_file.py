"""Saving and opening a project. docs/projects.md describes the file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sclassify_gui.data.arrays import require, within
from sclassify_gui.data.choices import Decider
from sclassify_gui.data.consensus import NOBODY
from sclassify_gui.data.edits import Edits
from sclassify_gui.data.hits import Hits
from sclassify_gui.data.library import NO_FAMILY, Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.segments import Segments
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.data.structures import Structures
from sclassify_gui.io.archive import FileFormat, archive_writer, open_archive
from sclassify_gui.io.output.files import Writer
from sclassify_gui.io.serialise import from_record, to_record
from sclassify_gui.pipeline import migration
from sclassify_gui.pipeline.excerpts import LibraryFiles, as_stored, missing_notice
from sclassify_gui.pipeline.inputs import Inputs, Item, OpenLibrary, OpenQueries
from sclassify_gui.pipeline.job import Decision, Findings, Job
from sclassify_gui.pipeline.project import Project, StructureProject
from sclassify_gui.runtime.problems import InputError

SUFFIX = ".sclassify"
FORMAT = FileFormat("sclassify-project", 4, "project")
TOO_OLD = "A version of SClassify from before 1.0.0 saved this project. Open and save it with 1.0.0 first."


class StoredItem(NamedTuple):
    """A library or a batch of queries."""

    paths: tuple[Path, ...]
    enabled: bool
    library: Library | None = None
    queries: Proteins | None = None


class StoredJob(NamedTuple):
    """A search, and its results as they were shown."""

    findings: Findings
    shown: Decision | None = None
    items: tuple[StoredItem, ...] | None = None  # its own inputs, if the project's have changed since


class StoredStructures(NamedTuple):
    """A StructureProject."""

    library: Library | None
    queries: Structures | None
    decider: Decider
    job: StoredJob | None


class StoredProject(NamedTuple):
    """The record in a project file."""

    items: tuple[StoredItem, ...]
    settings: Settings
    edits: Edits
    pinned: RequestedThresholds | None
    job: StoredJob | None
    structures: StoredStructures


def _stored_items(inputs: Inputs, job: Job | None) -> tuple[StoredItem, ...]:
    """`job` is of these very inputs. It tells which members an excerpt of a library must keep."""
    items = []
    first_member = 0
    for item in inputs.items:
        if isinstance(item, OpenQueries):
            items.append(StoredItem(item.paths, item.enabled, queries=item.proteins))
            continue
        library = as_stored(item.library, job if item.enabled else None, first_member)
        items.append(StoredItem(item.paths, item.enabled, library))
        first_member += item.library.member_count * item.enabled
    return tuple(items)


def _stored_job(project: Project) -> StoredJob | None:
    job = project.job
    if job is None:
        return None
    if project.is_of_its_inputs:
        return StoredJob(job.findings, job.decide(project.settings.requested, project.edits))
    # A library that has grown keeps the hits for its next batch.
    return StoredJob(job.findings, items=_stored_items(Inputs.of(job.library, job.queries), job))


def _stored_structures(structures: StructureProject) -> StoredStructures:
    job = structures.job
    library = structures.library and as_stored(structures.library, job, 0)
    stored_job = (
        StoredJob(job.findings, job.decide(RequestedThresholds(decider=structures.decider), ())) if job else None
    )
    return StoredStructures(library, structures.queries, structures.decider, stored_job)


def project_writer(project: Project) -> Writer:
    """Return a function that writes the project to an open file."""
    stored = StoredProject(
        items=_stored_items(project.inputs, project.job if project.is_of_its_inputs else None),
        settings=project.settings,
        edits=project.edits,
        pinned=project.pinned,
        job=_stored_job(project),
        structures=_stored_structures(project.structures),
    )
    return archive_writer(FORMAT, {"project": to_record(stored)})


def _check_hits(hits: Hits, rows: int, targets: int) -> None:
    require(hits.row_count == rows and within(hits.targets, 0, targets))


def _check_parts(parts: Segments, queries: Proteins) -> None:
    require(((parts.starts >= 0) & (parts.lengths > 0) & (parts.ends <= queries.lengths[parts.proteins])).all())


def _check(stored: StoredJob, library: Library, queries: Proteins) -> None:
    """Refuse findings that are not of these inputs."""
    findings = stored.findings
    evidence = findings.evidence
    members = library.member_count
    _check_hits(evidence.hits, len(queries), members + len(queries))
    require(len(evidence.mostly_masked) == len(queries))
    require((findings.settings.rule == "consensus") == (findings.consensus is not None) == library.has_hierarchy)
    require((findings.settings.rule_in_use == "calibrated") == (findings.probabilities is not None))
    require(len(evidence.query_copies.originals) == len(queries))
    if graph := evidence.graph:
        require(
            graph.query_count == len(queries) and np.array_equal(graph.segments.ends[: len(queries)], queries.lengths)
        )
        _check_parts(graph.parts, queries)
    if probabilities := findings.probabilities:
        require(graph and np.array_equal(np.unique(probabilities.segments.proteins), np.flatnonzero(queries.lengths)))
        require(within(probabilities.families, NO_FAMILY, len(library.families)))
    if search := findings.self_search:
        _check_hits(search.hits, members, members)
        require(within(search.tested, 0, members))
    if findings.consensus:
        for named in findings.consensus.decisions.members_named:
            require(len(named) == len(queries) and within(named, NOBODY, members))
    if stored.shown:
        for annotation in filter(None, (stored.shown.automatic, stored.shown.curated)):
            require(len(annotation.status) == len(queries) and annotation.known_families == len(library.families))
            _check_parts(annotation.parts.segments, queries)


def _inputs(items: tuple[StoredItem, ...], files: LibraryFiles) -> Inputs:
    def opened(item: StoredItem) -> Item:
        if item.library:
            return OpenLibrary(item.paths, files.in_full(item.library), item.enabled)
        require(item.queries is not None)
        return OpenQueries(item.paths, item.queries or Proteins.empty(), item.enabled)

    return Inputs.of_items(tuple(map(opened, items)))


def _sequence_job(
    stored: StoredJob, inputs: Inputs, edits: Edits, notices: tuple[str, ...], files: LibraryFiles
) -> Job:
    if stored.items is not None:
        inputs = _inputs(stored.items, files)
    _check(stored, inputs.library, inputs.queries)
    shown = stored.shown and stored.shown._replace(edits=edits)  # edits are compared by identity
    return Job(inputs.library, inputs.queries, stored.findings, saved=shown, notices=notices)


def _structure_project(stored: StoredStructures, files: LibraryFiles) -> StructureProject:
    library = stored.library and files.in_full(stored.library)
    job = None
    if stored.job and library and stored.queries:
        _check(stored.job, library, stored.queries.proteins)
        notices = tuple(missing_notice([library]))
        job = Job(library, stored.queries.proteins, stored.job.findings, stored.queries, stored.job.shown, notices)
    return StructureProject(library, stored.queries, stored.decider, job)


def _find_moved_inputs(record: object, project: Path) -> None:
    """Note where each input is now. One that is not where it was may have moved along with the project."""
    if isinstance(record, dict) and record.keys() >= {"path", "sha256", "location"}:
        beside = [str(folder / record["path"]) for folder in project.parents[:2]]
        record["location"] = next(filter(os.path.isfile, [record["location"], *beside]), record["location"])
    elif isinstance(record, dict | list):
        for part in record.values() if isinstance(record, dict) else record:
            _find_moved_inputs(part, project)


def open_project(path: Path) -> Project:
    """Read a project file, of this format or of any that was released."""
    with open_archive(path, FORMAT) as archive:
        version = archive.manifest["version"]
        if version < migration.OLDEST_VERSION:
            raise InputError.at(path, TOO_OLD)
        record = migration.migrated(archive.loaded(archive.manifest))
        _find_moved_inputs(record, path.absolute())
        stored = from_record(StoredProject, record)
        files = LibraryFiles(path.absolute().parent)
        inputs = _inputs(stored.items, files)
        notices = missing_notice([item.library for item in inputs.items if isinstance(item, OpenLibrary)])
        job = stored.job
        if version < FORMAT.version and job and job.items is None and stored.settings.method != "single":
            notices.append(migration.REBUILT)
        structures = _structure_project(stored.structures, files)
        project = Project(inputs, stored.settings, stored.edits, stored.pinned, structures=structures)
        return replace(
            project,
            job=job and _sequence_job(job, inputs, stored.edits, tuple(notices), files),
            notices=(*notices, *missing_notice(filter(None, [structures.library]))),
        )
