"""A project: the open inputs, the settings, the edits and the last job, for sequences and for structures."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from sclassify_gui.data.choices import DECIDERS, Decider
from sclassify_gui.data.edits import Edits
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Source
from sclassify_gui.data.settings import RequestedThresholds, Settings
from sclassify_gui.data.structures import Structures
from sclassify_gui.pipeline.inputs import Inputs, OpenLibrary
from sclassify_gui.pipeline.job import Analysis, Job, Placement


@dataclass(frozen=True, eq=False)
class StructureProject:
    """The half of a project that holds its structures."""

    library: Library | None = None
    queries: Structures | None = None
    decider: Decider = DECIDERS[0]
    job: Job | None = None  # of these very inputs

    @classmethod
    def of(cls, placed: Placement) -> "StructureProject":
        """Return the inputs, the decider and the job behind a result."""
        return cls(placed.library, placed.query_structures, placed.decider, placed.job)

    @cached_property
    def placed(self) -> Placement | None:
        """The results, if the queries have been placed."""
        placed = self.job and self.job.at(RequestedThresholds(decider=self.decider))
        return placed if isinstance(placed, Placement) else None


@dataclass(frozen=True, eq=False)
class Project:
    """All that the window shows and saves. It is never changed, so undo is a list of earlier ones."""

    inputs: Inputs = field(default_factory=Inputs)
    settings: Settings = field(default_factory=Settings)
    edits: Edits = ()
    pinned: RequestedThresholds | None = None  # a cutoff and a confidence to compare with
    job: Job | None = None  # the last search; it may be of other inputs, and then only spares work
    structures: StructureProject = field(default_factory=StructureProject)
    notices: tuple[str, ...] = ()  # sentences about how it was opened

    @classmethod
    def of(cls, analysis: Analysis) -> "Project":
        """Return a project with this one result for sequences."""
        return cls(Inputs.of(analysis.library, analysis.queries), analysis.settings, analysis.edits, job=analysis.job)

    @property
    def is_empty(self) -> bool:
        """Whether nothing has been opened."""
        return not (self.inputs.items or self.structures.library or self.structures.queries)

    @property
    def is_of_its_inputs(self) -> bool:
        """Whether the search is of these very inputs."""
        return bool(self.job and self.job.library is self.inputs.library and self.job.queries is self.inputs.queries)

    @property
    def is_current(self) -> bool:
        """Whether the search is of these inputs, with these settings."""
        job = self.job
        return bool(
            job and self.is_of_its_inputs and replace(job.settings, requested=self.settings.requested) == self.settings
        )

    @property
    def sources(self) -> list[Source]:
        """Every file that the project was made from, those that are switched off too."""
        batches = [
            item.library.proteins if isinstance(item, OpenLibrary) else item.proteins for item in self.inputs.items
        ]
        batches += [each.proteins for each in (self.structures.library, self.structures.queries) if each]
        sources = [source for batch in batches for source in batch.sources]
        if self.settings.hits:
            sources.append(Source(str(self.settings.hits), ""))
        return [*sources, *(self.job.sources if self.job else ())]

    def analysis(self) -> Analysis | None:
        """Return the results for sequences, if the search is current."""
        return self.job.at(self.settings.requested, self.edits) if self.job and self.is_current else None
