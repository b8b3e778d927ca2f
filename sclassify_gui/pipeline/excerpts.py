"""A project refers to a large prepared library by its checksum, and keeps only an excerpt of it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath

import numpy as np

from sclassify_gui.data.consensus import NOBODY
from sclassify_gui.data.library import Library
from sclassify_gui.io.prepared import PreparedLibrary
from sclassify_gui.pipeline.job import Job
from sclassify_gui.runtime.problems import InputError

LARGEST_COPIED = 1_000_000  # residues


def is_referred_to(library: Library) -> bool:
    """Tell whether a project leaves this library in its own file."""
    has_file = isinstance(library, PreparedLibrary) and library.file is not None
    return library.is_excerpt or (has_file and len(library.proteins.residues) > LARGEST_COPIED)


def _members_in_results(job: Job) -> tuple[np.ndarray, np.ndarray]:
    """Return which members any result names, and which are some query's best match."""
    named = np.zeros(job.library.member_count + len(job.queries), bool)
    named[job.evidence.hits.targets] = True
    best_hits, _ = job.evidence.best_hits(job.library)
    best = np.zeros_like(named)
    best[best_hits.targets] = True
    if job.findings.consensus:
        for chosen in job.findings.consensus.decisions.members_named:
            best[chosen[chosen != NOBODY]] = True
    return named, best


def as_stored(library: Library, job: Job | None, first_member: int) -> Library:
    """Return the library as a project holds it. Its members are those of the job's library from `first_member` on."""
    if library.is_excerpt or not is_referred_to(library):
        return library
    if job is None:
        nobody = np.zeros(library.member_count, bool)
        return library.excerpt(nobody, nobody)
    own = slice(first_member, first_member + library.member_count)
    named, best = _members_in_results(job)
    return library.excerpt(named[own], best[own])


class LibraryFiles:
    """Finds the prepared libraries of one project, and reads each only once."""

    def __init__(self, project_folder: Path) -> None:
        self._folder = project_folder
        self._found: dict[str, PreparedLibrary] = {}  # by the library's checksum

    def in_full(self, library: Library) -> Library:
        """Return the whole library for an excerpt, if a file of it is where it was or beside the project.

        The checksum is that of the library, not of the file, so one that was prepared again serves as well.
        """
        if not library.is_excerpt:
            return library
        (source,) = library.proteins.sources
        for path in dict.fromkeys([Path(source.location), self._folder / PurePath(source.path).name]):
            if library.excerpt_of not in self._found and os.path.isfile(path):  # noqa: PTH113 - access may be denied
                with suppress(InputError):
                    found = PreparedLibrary.load(path)
                    if found.digest.hex() == library.excerpt_of:
                        file = source._replace(location=str(path.resolve()))
                        proteins = replace(found.proteins, sources=(file,))
                        self._found[library.excerpt_of] = replace(found, proteins=proteins, file=file)
        return self._found.get(library.excerpt_of, library)


def missing_notice(libraries: Iterable[Library]) -> list[str]:
    """Return a sentence for each library of which only an excerpt could be opened."""
    names = [PurePath(library.proteins.sources[0].path).name for library in libraries if library.is_excerpt]
    return [
        f"The prepared library {name} was not found, or has changed. The results are complete, but most members' "
        "sequences are missing. To classify again, put the file beside the project and open the project again."
        for name in names
    ]
