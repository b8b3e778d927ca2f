"""What the window shows at one set of limits, made in a worker, and what is selected in it."""

from dataclasses import dataclass, field, replace

import numpy as np

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.settings import RequestedThresholds
from sclassify_gui.data.table import Column, Table, problem_table
from sclassify_gui.pipeline.job import Analysis
from sclassify_gui.pipeline.project import Project
from sclassify_gui.report import tables
from sclassify_gui.report.explain.tuning import changed
from sclassify_gui.report.series import Series, rate_series, tradeoff_series


@dataclass(frozen=True, eq=False)
class Results:
    analysis: Analysis
    rates: list[Series]
    tradeoffs: list[Series]
    assignments: Table
    merges: Table
    new_families: Table
    families_by_file: Table
    problems: Table
    pinned_at: RequestedThresholds | None
    pinned: Annotation | None
    changed: np.ndarray  # the queries that differ from the pinned result

    @classmethod
    def of(cls, project: Project, earlier: "Results | None") -> "Results":
        analysis = project.analysis()
        assert analysis is not None
        job, assignments = analysis.job, tables.assignments(analysis)
        job.queries.find(np.zeros(0, np.uint64))  # works out the keys here, not when the user first edits
        earlier = earlier if earlier and earlier.analysis.job is job else None
        pinned, differs = None, np.zeros(len(job.queries), bool)
        if project.pinned:
            cutoff, least = project.pinned.cutoff or analysis.cutoff, project.pinned.min_confidence
            then = job.classifier.choose(analysis.requested._replace(cutoff=cutoff, min_confidence=None))
            if then.confidence != least:  # else it was auto's, under which merges need no more than usual
                then = job.classifier.choose(analysis.requested._replace(cutoff=cutoff, min_confidence=least))
            same = earlier and earlier.analysis.edits is analysis.edits and earlier.pinned_at == project.pinned
            pinned = earlier.pinned if earlier and same and earlier.pinned else job.annotation_at(then, analysis.edits)
            differs = changed(pinned, analysis.annotation)
            before = np.append(pinned.families, "unassigned")[pinned.family_of]
            was = Column("was", np.where(differs, before, ""), "Its family at the pinned limits, if it changed.")
            assignments = replace(assignments, columns=(*assignments.columns[:3], was, *assignments.columns[3:]))
        merges, new, by_file = tables.merges(analysis), tables.new_families(analysis), tables.families_by_file(analysis)
        problems = earlier.problems if earlier else problem_table(job.problems)
        drawn = rate_series(analysis), tradeoff_series(analysis)
        shown = assignments, merges, new, by_file, problems
        return cls(analysis, *drawn, *shown, project.pinned, pinned, np.flatnonzero(differs))

    @property
    def apart_from_cutoff(self) -> tuple[object, ...]:
        analysis = self.analysis
        return analysis.job, analysis.edits, analysis.thresholds._replace(cutoff=0, reason="")


def _none() -> np.ndarray:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Selection:
    """One for the whole window. The first query and the first family are the ones inspected."""

    queries: np.ndarray = field(default_factory=_none)
    families: np.ndarray = field(default_factory=_none)
    step: int | None = None
    whole_families: bool = False
    source: object = None  # the view that it was made in, which need not follow it

    @classmethod
    def of_queries(cls, result: Annotation, queries: np.ndarray, source: object = None) -> "Selection":
        families, firsts = np.unique(result.family_of[queries], return_index=True)
        families = families[np.argsort(firsts)]
        return cls(queries, families[families != NO_FAMILY], source=source)

    @classmethod
    def of_families(cls, result: Annotation, families: np.ndarray, source: object = None) -> "Selection":
        return cls(np.flatnonzero(np.isin(result.family_of, families)), families, None, True, source)

    @classmethod
    def of_step(cls, result: Annotation, step: int, source: object = None) -> "Selection":
        others = result.steps.formed(step, len(result.family_of))
        joined = result.steps.joined[step]
        return replace(cls.of_queries(result, np.append(joined, others[others != joined]), source), step=step)

    def carried_to(self, result: Annotation) -> "Selection":
        """New families are renumbered as the cutoff moves, so they are followed through their members."""
        if not self.whole_families:
            return self.of_queries(result, self.queries)
        if (self.families < result.known_families).all():
            return self.of_families(result, self.families)
        cluster_labels = result.family_of[self.queries]
        largest = np.argsort(-np.bincount(cluster_labels[cluster_labels != NO_FAMILY]))[
            : min(len(self.families), len(set(cluster_labels) - {NO_FAMILY}))
        ]
        return self.of_families(result, largest) if len(largest) else self.of_queries(result, self.queries)
