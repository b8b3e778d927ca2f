"""Replace a set of results in a folder, whole or not at all.

New files are written as drafts. The earlier ones are then renamed to backups, which fails if one is locked, and only
then do the drafts take their places. So old and new never stand side by side, even if the process is killed.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sclassify_gui.data.proteins import Source
from sclassify_gui.io.output.files import (
    Writer,
    discard,
    draft_path,
    drafts_in,
    is_abandoned,
    is_stream,
    link_target,
    write_draft,
    write_file,
    writing,
)
from sclassify_gui.io.output.manifest import (
    MANIFEST_NAME,
    STANDS_ALONE,
    Change,
    Manifest,
    WrittenFile,
    read_manifest,
    write_manifest,
)
from sclassify_gui.io.output.overwriting import IS_INPUT, OverwriteGuard
from sclassify_gui.io.text import checksum
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError, some_of

LOCK_NAME = ".sclassify-files.lock"
POLL_SECONDS = 0.1


@dataclass(frozen=True)
class FolderPlan:
    """What a write will do to a folder."""

    results: Mapping[str, str]  # each file to write, with the result that it shows
    outdates: Callable[[str, str], bool]  # whether an earlier file, by its name and result, has to go
    unrecorded: Collection[str] = ()  # files that have to go although the manifest does not list them
    spared: Collection[str] = ()  # names that belong to no one result
    usual_files: Collection[str] = ()  # patterns for all that any result writes, such as families/*.fasta


def _outdated(folder: Path, plan: FolderPlan, manifest: Manifest, inputs: Sequence[Source], force: bool) -> list[str]:
    """Return the files to delete, after refusing any that must be neither replaced nor deleted."""
    checksums = defaultdict[str, list[str]](list)
    for name, written in manifest.files.items():
        checksums[name.casefold()].append(written.sha256)  # Windows and macOS ignore case
    guard = OverwriteGuard(inputs, force)
    for name in plan.results:
        if not guard.admit(folder / name, checksums[name.casefold()]):
            raise InputError.at(folder / name, IS_INPUT)
    earlier = [name for name, written in manifest.files.items() if plan.outdates(name, written.result)]
    outdated = [
        name
        for name in dict.fromkeys([*earlier, *plan.unrecorded])
        if name not in plan.results
        and (folder / name).is_file()
        and guard.admit(folder / name, checksums[name.casefold()])
    ]
    guard.refuse_conflicts()
    return outdated


def _target_of(folder: Path, name: str, change: Change) -> Path:
    """Return the path that the change acts on: a link's target if the file is written, or the link if it is deleted."""
    return link_target(folder / name) if name in change.added else folder / name


def _is_in_place(folder: Path, name: str, change: Change) -> bool:
    """Tell whether the change has put its new file under this name."""
    path = folder / name
    return name in change.added and path.is_file() and checksum(path) == change.added[name].sha256


def _undo(folder: Path, manifest: Manifest) -> Manifest:
    """Put back what an unfinished change displaced. A file that somebody has written since is left alone."""
    if not (change := manifest.pending):
        return manifest
    for name in reversed(dict.fromkeys([*change.added, *change.displaced])):
        target = _target_of(folder, name, change)
        backup = draft_path(target, change.token)
        with writing(folder / name):
            is_new = _is_in_place(folder, name, change)
            if os.path.lexists(backup) and (is_new or not os.path.lexists(target)):
                backup.replace(target)
            elif is_new and name not in change.displaced:
                target.unlink()
    write_manifest(folder, Manifest(manifest.files))
    return Manifest(manifest.files)


def _swap(folder: Path, manifest: Manifest, change: Change, drafts: Mapping[str, Path]) -> Manifest:
    """Put the drafts in place of the displaced files, or leave the folder as it was."""
    begun = Manifest(manifest.files, change)
    write_manifest(folder, begun)
    try:
        for name in reversed(change.displaced):
            target = _target_of(folder, name, change)
            # Where case is ignored, two names may have been one file.
            with writing(folder / name), suppress(FileNotFoundError):
                target.replace(draft_path(target, change.token))
        kept = {name: written for name, written in manifest.files.items() if (folder / name).is_file()}
        for name, draft in drafts.items():
            with writing(folder / name):
                draft.replace(_target_of(folder, name, change))
        done = Manifest(kept | change.added)
        write_manifest(folder, done)
    except BaseException:
        _undo(folder, begun)
        raise
    for name in change.displaced:
        discard(draft_path(_target_of(folder, name, change), change.token))
    return done


@contextmanager
def _locked(folder: Path, monitor: Monitor) -> Iterator[Manifest]:
    """Wait until no other job writes here, undo what a killed one left, and yield the manifest."""
    from filelock import FileLock, Timeout

    lock = FileLock(folder / LOCK_NAME, mode=0o666)  # colleagues may share the folder
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        while not lock.is_locked:
            try:
                lock.acquire(POLL_SECONDS)
            except Timeout:
                monitor.report("Waiting for another job that writes to the folder", 0)
    try:
        yield _undo(folder, read_manifest(folder))
    finally:
        lock.release()


def _clear_drafts(folder: Path, plan: FolderPlan) -> None:
    """Delete the drafts that earlier jobs left. The folder must be locked, so that no result's draft is in use.

    A search or a project is written with no lock, so its draft is deleted only once it is abandoned.
    """
    for subfolder in {Path(pattern).parent for pattern in plan.usual_files}:
        for draft, name in drafts_in(folder / subfolder).items():
            is_result = subfolder.name or name in (*plan.usual_files, MANIFEST_NAME)
            if is_result or is_abandoned(draft):
                discard(draft)


def check_folder(folder: Path, plan: FolderPlan, inputs: Sequence[Source], force: bool) -> None:
    """Refuse now what `write_folder` would refuse later. This changes nothing."""
    manifest = read_manifest(folder)
    if not manifest.pending:  # otherwise it is not yet known which files will be there
        _outdated(folder, plan, manifest, inputs, force)


def write_folder(
    folder: Path,
    plan: FolderPlan,
    writers: Mapping[str, Writer],
    inputs: Sequence[Source],
    force: bool,
    monitor: Monitor,
) -> list[str]:
    """Write the files and delete the outdated ones. Return sentences about the earlier results in the folder."""
    check_folder(folder, plan, inputs, force)
    drafts: dict[str, Path] = {}
    with _locked(folder, monitor) as manifest:
        _clear_drafts(folder, plan)
        try:
            for name, write in writers.items():
                monitor.check()
                path = folder / name
                with writing(path):
                    if is_stream(path):
                        write_file(path, write)
                    else:
                        drafts[name] = draft_path(link_target(path))
                        write_draft(drafts[name], path, write)
            outdated = _outdated(folder, plan, manifest, inputs, force)  # again: writing may have taken minutes
            added = {name: WrittenFile(checksum(draft), plan.results[name]) for name, draft in drafts.items()}
            displaced = [*outdated, *(name for name in drafts if (folder / name).exists())]
            manifest = _swap(folder, manifest, Change(os.urandom(8).hex(), added, displaced), drafts)
        finally:
            for draft in drafts.values():
                discard(draft)
    return _notes_on_earlier_results(folder, plan, manifest, writers, outdated)


def _notes_on_earlier_results(
    folder: Path, plan: FolderPlan, manifest: Manifest, just_written: Collection[str], outdated: list[str]
) -> list[str]:
    """Return sentences that name the files that were deleted, and those of other results that are still there."""
    current = {STANDS_ALONE, *plan.results.values()}
    others = [name for name, written in manifest.files.items() if written.result not in current]
    lookalikes = {path for pattern in plan.usual_files for path in folder.glob(pattern)}
    unrecorded = lookalikes - {folder / name for name in (*manifest.files, *just_written, *plan.spared)}
    others += sorted(path.relative_to(folder).as_posix() for path in unrecorded)
    sentences = []
    if outdated:
        sentences.append(f"Files of earlier results were removed from {folder}: {some_of(outdated)}.")
    if others and current != {STANDS_ALONE}:
        sentences.append(f"{folder} also holds files that are not of these results: {some_of(others)}.")
    return sentences
