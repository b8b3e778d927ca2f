"""Read libraries and queries of sequences into the session, off the GUI thread."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.gui.session import Session
from sclassify_gui.gui.tasks import Publish, Request
from sclassify_gui.io.labels.labelling import Labelling
from sclassify_gui.io.library import AS_DETECTED, LibraryContents, label, read_contents, read_mixed
from sclassify_gui.io.library_files import open_library
from sclassify_gui.io.prepared import is_prepared_file
from sclassify_gui.io.protein_files import read_entries, read_pasted
from sclassify_gui.pipeline.inputs import Inputs, Item, OpenLibrary, OpenQueries, name_of
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.runtime.resource import resource


class Review(NamedTuple):
    """Files that were read, and whose families the user must confirm in the import dialog."""

    contents: LibraryContents
    how: Labelling


def as_queries(contents: LibraryContents) -> list[Item]:
    """Return one batch of queries for each file that was read."""
    return [OpenQueries((entries.path,), entries.proteins) for entries in contents.entries]


class Loader(QObject):
    """Queues changes to the inputs. Each builds on those before it, and is one step for undo."""

    needs_review = Signal(object, object)  # the fields of a Review
    opened = Signal(object)  # an Item

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session

    def _change(self, title: str, change: Callable[[Inputs, Monitor], Inputs | Review]) -> None:
        session = self._session

        def work(inputs: Inputs, monitor: Monitor, _: Publish) -> Inputs | Review:
            return change(inputs, monitor)

        def receive(inputs: Inputs | Review) -> None:
            if isinstance(inputs, Review):
                session.cancel_run()
                self.needs_review.emit(*inputs)
                return
            before = session.inputs
            session.change_inputs(title, inputs)
            for item in inputs.items:
                if item.enabled and item not in before.items:
                    self.opened.emit(item)

        # A run that waits for these files must not go ahead without them.
        request = Request(work, receive, title, on_failure=session.cancel_run, capture=lambda: session.inputs)
        session.runner.submit(request)

    def add(self, *items: Item) -> None:
        """Add libraries or queries that have been read already."""
        self._change(f"Opening {name_of(items[0].paths)}", lambda inputs, _: inputs.with_new(*items))

    def library(
        self, paths: Sequence[Path], labels: Path | None = None, how: Labelling = AS_DETECTED, review: bool = False
    ) -> None:
        """Open files as one library. The user reviews it first if `review` is set, or if its families are unclear."""

        def read(inputs: Inputs, monitor: Monitor) -> Inputs | Review:
            if any(map(is_prepared_file, paths)):  # its families were chosen when it was prepared
                return inputs.with_new(OpenLibrary(tuple(paths), open_library(paths, labels, how, True, monitor)))
            contents = read_contents(paths, labels, monitor)
            if review or not (contents.default or how.field or how.pattern):
                return Review(contents, how)
            return inputs.with_new(OpenLibrary(contents.paths, label(contents, how), True, contents, how))

        self._change(f"Opening {name_of(tuple(paths))}", read)

    def queries(self, path: Path) -> None:
        """Open a file as a batch of queries."""

        def read(inputs: Inputs, monitor: Monitor) -> Inputs:
            return inputs.with_items(OpenQueries((path,), read_entries(path, monitor).proteins))

        self._change(f"Opening {path.name}", read)

    def unknown(self, paths: Sequence[Path], as_library: bool) -> None:
        """Open files whose role is not known.

        Files with families, or with a label table among them, are offered as a library. Others are queries.
        """

        def read(inputs: Inputs, monitor: Monitor) -> Inputs | Review:
            contents = read_mixed(paths, monitor)
            if as_library or contents.table or any(entries.default for entries in contents.entries):
                return Review(contents, AS_DETECTED)
            return inputs.with_items(*as_queries(contents))

        self._change(f"Opening {name_of(tuple(paths))}", read)

    def pasted(self, text: str) -> None:
        """Add pasted text as a batch of queries."""

        def read(inputs: Inputs, monitor: Monitor) -> Inputs:
            name = inputs.fresh_name("Pasted text")
            return inputs.with_items(OpenQueries(name, read_pasted(text, str(name[0]), monitor)))

        self._change("Pasting", read)

    def example(self) -> None:
        """Open the example of sequences, and classify it."""
        self.library([resource("example/enzymes.fasta")])
        self.queries(resource("example/queries.fasta"))
        self._session.classify()

    def switch(self, item: Item, enabled: bool) -> None:
        """Switch a library or a batch of queries on or off."""
        self._change(
            f"Switching {name_of(item.paths)}", lambda inputs, _: inputs.with_items(replace(item, enabled=enabled))
        )

    def remove(self, item: Item) -> None:
        """Close a library or a batch of queries."""
        self._change(f"Removing {name_of(item.paths)}", lambda inputs, _: inputs.without(item))

    def grow(self, annotation: Annotation, families: np.ndarray) -> None:
        """Add these new families of the annotation to the library."""
        classified = self._session.inputs

        def grown(inputs: Inputs, _: Monitor) -> Inputs:
            if inputs is not classified:
                raise InputError("The inputs changed first, so nothing was added to the library.")
            return inputs.grown(annotation, families)

        self._session.holds_work = True
        self._change("Adding to the library", grown)
