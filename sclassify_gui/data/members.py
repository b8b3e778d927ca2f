"""The queries and their pieces as members of families, which is how they are aligned and added to a library."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.annotation import Annotation
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.segments import Segments


class Members(NamedTuple):
    """An annotation's segments, and then the known regions of the queries that were cut.

    Such a query is in no family here, because its regions stand for it.
    """

    segments: Segments
    family_of: np.ndarray
    scores: np.ndarray
    confidences: np.ndarray
    edited: np.ndarray
    numbers: np.ndarray  # the annotation's segment that each one is, or is a region of

    @classmethod
    def of(cls, annotation: Annotation, queries: Proteins) -> "Members":
        """Return the members that an annotation of these queries gives."""
        parts = annotation.parts
        regions = annotation.regions
        regions = regions.where(regions.ends - regions.starts < queries.lengths[regions.queries])
        family_of = np.append(annotation.segment_families, regions.families)
        family_of[regions.queries] = NO_FAMILY
        return cls(
            segments=Segments.join([annotation.segments(queries), Segments(*regions[:3])]),
            family_of=family_of,
            scores=np.concatenate([annotation.scores, parts.scores, regions.scores]),
            confidences=np.concatenate([annotation.confidences, parts.confidences, regions.confidences]),
            edited=np.concatenate([annotation.edited, parts.edited, annotation.edited[regions.queries]]),
            numbers=np.append(np.arange(annotation.segment_count), regions.queries),
        )
