"""What the window shows at one set of thresholds, and what is selected in it."""

from dataclasses import dataclass, field, replace

import numpy as np

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.segments import NO_SEGMENT
from sclassify_gui.data.settings import RequestedThresholds
from sclassify_gui.data.table import Column, Table, problem_table
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.pipeline.project import Project
from sclassify_gui.report import genomes, tables
from sclassify_gui.report.explain.tuning import changed
from sclassify_gui.report.series import Series, rate_series, tradeoff_series

WAS_COLUMN = 3  # where the family at the pinned thresholds goes among the assignments


def _pinned_annotation(analysis: Analysis, pinned: RequestedThresholds) -> Annotation:
    """Return the families at the pinned thresholds, with the present edits."""
    job = analysis.job
    requested = analysis.requested._replace(cutoff=pinned.cutoff or analysis.cutoff, min_confidence=None)
    thresholds = job.classifier.choose(requested)
    # A confidence that auto would choose is left to auto, since one that is asked for also holds merges to it.
    if thresholds.confidence != pinned.min_confidence:
        thresholds = job.classifier.choose(requested._replace(min_confidence=pinned.min_confidence))
    return job.annotation_at(thresholds, analysis.edits)


def _with_pinned_families(assignments: Table, pinned: Annotation, differs: np.ndarray) -> Table:
    """Return the table with a column that names the pinned family of each query that differs."""
    before = np.append(pinned.families, "unassigned")[pinned.family_of]
    was = Column("was", np.where(differs, before, ""), "Its family at the pinned thresholds, if it changed.")
    columns = assignments.columns
    return replace(assignments, columns=(*columns[:WAS_COLUMN], was, *columns[WAS_COLUMN:]))


def _with_names_first(new_families: Table) -> Table:
    """Return the table with its last column, the suggested name, where it is seen without scrolling."""
    family, size, *others, suggested_name = new_families.columns
    return replace(new_families, columns=(family, size, suggested_name, *others))


@dataclass(frozen=True, eq=False)
class Results:
    """An analysis of sequences with its plotted lines and its tables, ready to be shown."""

    analysis: Analysis
    rates: list[Series]
    tradeoffs: list[Series]
    assignments: Table
    merges: Table
    new_families: Table
    families_by_file: Table
    orthogroups: Table
    problems: Table
    pinned_at: RequestedThresholds | None
    pinned: Annotation | None
    orthogroup_of: np.ndarray  # each query's row of `orthogroups`, or -1
    changed: np.ndarray  # the queries that differ from the pinned result

    @classmethod
    def of(cls, project: Project, earlier: "Results | None") -> "Results":
        """Return the results of a project whose search is current, reusing what still holds of `earlier` ones.

        This can be slow, so it is for a worker.
        """
        analysis = project.analysis()
        assert analysis is not None
        job = analysis.job
        assignments = tables.assignments(analysis)
        job.queries.find(np.zeros(0, np.uint64))  # computes the content keys here, and not at the user's first edit
        if earlier and earlier.analysis.job is not job:
            earlier = None
        pinned = None
        differs = np.zeros(len(job.queries), bool)
        if project.pinned:
            if earlier and earlier.analysis.edits is analysis.edits and earlier.pinned_at == project.pinned:
                pinned = earlier.pinned
            pinned = pinned or _pinned_annotation(analysis, project.pinned)
            differs = changed(pinned, analysis.annotation)
            assignments = _with_pinned_families(assignments, pinned, differs)
        return cls(
            analysis=analysis,
            rates=rate_series(analysis),
            tradeoffs=tradeoff_series(analysis),
            assignments=assignments,
            merges=tables.merges(analysis),
            new_families=_with_names_first(tables.new_families(analysis)),
            families_by_file=genomes.families_by_file(analysis),
            orthogroups=genomes.orthogroups(analysis),
            problems=earlier.problems if earlier else problem_table(job.problems),
            pinned_at=project.pinned,
            pinned=pinned,
            orthogroup_of=genomes.Orthogroups.of(analysis).group_of,
            changed=np.flatnonzero(differs),
        )

    @property
    def key_without_cutoff(self) -> tuple[object, ...]:
        """A value that is equal for results that differ only in their cutoff."""
        analysis = self.analysis
        return analysis.job, analysis.edits, analysis.thresholds._replace(cutoff=0, reason="")


def _no_numbers() -> np.ndarray:
    return np.zeros(0, np.int64)


def _without_repeats(numbers: np.ndarray) -> np.ndarray:
    return numbers[np.sort(np.unique(numbers, return_index=True)[1])]


@dataclass(frozen=True, eq=False)
class Selection:
    """The selection that all views share. The first query and the first family are the ones inspected."""

    queries: np.ndarray = field(default_factory=_no_numbers)
    segments: np.ndarray = field(default_factory=_no_numbers)  # those queries, or parts of them
    families: np.ndarray = field(default_factory=_no_numbers)
    step: int | None = None  # a merge step
    whole_families: bool = False  # whether families were chosen, and not queries
    source: object = None  # the view that it was made in, which need not follow it

    @classmethod
    def of_segments(cls, annotation: Annotation, segments: np.ndarray, source: object = None) -> "Selection":
        """Return a selection of these queries or parts, with their families in the order in which they first appear."""
        families = _without_repeats(annotation.segment_families[segments])
        queries = _without_repeats(annotation.segment_queries[segments])
        return cls(queries, segments, families[families != NO_FAMILY], source=source)

    @classmethod
    def of_families(cls, annotation: Annotation, families: np.ndarray, source: object = None) -> "Selection":
        """Return a selection of these families, with all their segments and the queries that have a region in one."""
        is_member = np.isin(annotation.segment_families, families)
        is_member[annotation.regions.queries[np.isin(annotation.regions.families, families)]] = True
        members = cls.of_segments(annotation, np.flatnonzero(is_member), source)
        return replace(members, families=families, whole_families=True)

    @classmethod
    def of_step(cls, annotation: Annotation, step: int, source: object = None) -> "Selection":
        """Return a selection of a merge step and the cluster that it formed, starting with the segment that joined."""
        cluster = annotation.steps.formed(step, annotation.segment_count)
        joined = annotation.steps.joined[step]
        segments = np.append(joined, cluster[cluster != joined])
        return replace(cls.of_segments(annotation, segments, source), step=step)

    def carried_to(self, before: Annotation, after: Annotation) -> "Selection":
        """Return the matching selection in another annotation of the same queries.

        New families are renumbered as the cutoff moves, so they are followed through their members.
        """
        segments = after.counterparts(before)[self.segments]
        segments = segments[segments != NO_SEGMENT]
        if not self.whole_families:
            return self.of_segments(after, segments)
        if (self.families < after.known_families).all():
            return self.of_families(after, self.families)
        family_of = after.segment_families[segments]
        assigned = family_of[family_of != NO_FAMILY]
        count = min(len(self.families), len(set(assigned)))
        largest = np.argsort(-np.bincount(assigned))[:count]
        return self.of_families(after, largest) if len(largest) else self.of_segments(after, segments)
