"""What a merge must show before its probability counts. That depends on the kind of batch, not on a fitted model."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.classify.link_weights import WITHIN_WEIGHT, coverage_weights
from sclassify_gui.data.links import UNTRACED, SegmentGraph

CLEAR_LINK = 5.0  # a significance within the batch
PRIOR_SEGMENTS = 20  # a `partial_share` starts as if from this many with no partial link
WHOLE_PROTEINS = 0.04  # the `partial_share` from which a batch is not one of single domains
SHARED_DOMAIN_FAMILIES = 0.15  # and from which a library's families are held together by shared domains

LEAST_EVIDENCE = 0.0  # below this, nearly all merges are chance
SURE_EVIDENCE = 3.2  # and this is enough in any batch
# Of unrelated domains, about this share is in a merge with evidence from 0 to 1, and fewer for each further unit.
CHANCE_MERGES = 0.1
CHANCE_DECAY = 7.0
MOST_BY_CHANCE = 0.2  # of the merges that only just have enough evidence


class Criteria(NamedTuple):
    """The links between two groups must cover enough of both sides, or else most of one that lies within the other."""

    both_covered: float
    weakly_covered: float  # the same where the links are weak, since such alignments stop short
    one_covered: float = 0.0
    other_covered: float = 0.0  # these two are for the second case
    within_density: float = 0.0  # the share of the pairs of members that have a link
    least_evidence: float = LEAST_EVIDENCE  # if it is below SURE_EVIDENCE, `tightened` raises it to suit the batch
    per_tenfold_tries: float = 0.0  # the further evidence for ten times as many members in the smaller group


OF_DOMAINS = Criteria(both_covered=0.6, weakly_covered=0.3, one_covered=0.65)
# Whole proteins share accessory domains. Their membrane helices and motifs also make more weak hits than chance does.
OF_WHOLE_PROTEINS = Criteria(
    both_covered=0.6,
    weakly_covered=0.6,
    one_covered=0.8,
    other_covered=0.3,
    within_density=0.4,
    least_evidence=SURE_EVIDENCE,
    per_tenfold_tries=1.2,
)
# A library with such families has shown the fitted model all of that, so the model is left to judge.
OF_SHARED_DOMAINS = Criteria(both_covered=0.0, weakly_covered=0.0)


def partial_share(graph: SegmentGraph, families: np.ndarray | None = None) -> float:
    """Return the share of a typical segment's clear links that cover little of either end.

    It is near 0 among single domains. Given each segment's family, only the links within families are looked at.
    """
    links = graph.links
    is_partial = coverage_weights(graph) < WITHIN_WEIGHT / 2
    partial, clear = np.zeros((2, links.row_count))
    for pairs, some in links.in_blocks():
        is_clear = (pairs.significances > CLEAR_LINK + graph.log_batch_share) & (links.spans[some] != UNTRACED)
        if families is not None:
            is_clear &= families[pairs.rows] == families[pairs.targets]
        clear += np.bincount(pairs.rows, is_clear, links.row_count)
        partial += np.bincount(pairs.rows, is_clear & is_partial[some], links.row_count)
    return float((partial / np.maximum(clear, 1)).sum() / (np.count_nonzero(clear) + PRIOR_SEGMENTS))


def needs_coverage(partial_share_in_families: float) -> bool:
    """Tell whether a library's families are such that a shared domain is not enough to make one."""
    return bool(partial_share_in_families < SHARED_DOMAIN_FAMILIES)


def criteria_for(graph: SegmentGraph, with_coverage: bool) -> Criteria:
    """Return the criteria for a batch, given whether its library `needs_coverage`."""
    if not with_coverage:
        return OF_SHARED_DOMAINS
    return OF_DOMAINS if partial_share(graph) < WHOLE_PROTEINS else OF_WHOLE_PROTEINS


def tightened(criteria: Criteria, evidence: np.ndarray, segments: int) -> Criteria:
    """Return the criteria for a batch of so many distinct segments, in which they gave merges with this evidence.

    The evidence that is needed falls below SURE_EVIDENCE for as long as chance explains few of the merges let in.
    """
    groups = segments - np.count_nonzero(evidence >= SURE_EVIDENCE)
    levels = np.arange(SURE_EVIDENCE, criteria.least_evidence, -0.1)
    ordered = np.sort(evidence)
    others = np.searchsorted(ordered, levels + 1) - np.searchsorted(ordered, levels) - 1
    by_chance = groups * CHANCE_MERGES / CHANCE_DECAY**levels
    is_reached = np.logical_and.accumulate(by_chance <= MOST_BY_CHANCE * others)
    return criteria._replace(least_evidence=float(levels[is_reached].min(initial=SURE_EVIDENCE)))
