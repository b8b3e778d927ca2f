"""Take only the merges that leave every member of a group with one homologous core, and measure them.

Each member has a core: the stretch that is known to be shared by its whole group, which at first is all of it. A link
counts as far as it lies in the cores at both of its ends.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sclassify_gui.classify.clusters import END, Clusters, unite
from sclassify_gui.classify.criteria import Criteria
from sclassify_gui.classify.graph import Joins, Tally, add, record, take
from sclassify_gui.classify.link_weights import strength
from sclassify_gui.data.hits import pair_count
from sclassify_gui.data.links import SPAN_STEPS, SegmentGraph, span_ends
from sclassify_gui.data.matches import NO_HIT
from sclassify_gui.data.ranking import keep
from sclassify_gui.runtime.jit import helper, kernel

MOST_CREDIT = 5.0  # one link is never worth more than this significance, since it may be in a small shared motif
SUPPORT_WEIGHT = 2.2  # the significance that ten times the support is worth
WEAK_LINK = 10.0  # a significance within the batch
WITHIN_PENALTY = 1.0  # the evidence that it costs to cover only one side
CORE_SHARED = 0.35  # the links must lie in both cores by this share, of their own length or of one side's core
WHOLE_LIKENESS = 0.2  # links that were not traced are taken to cover the shorter side if they are this strong
# A weak alignment often stops short. So a core shrinks only where a clear one leaves out a good part of it.
SHRINKING_HIT = 4.0
SHRINKING_SHARE = 0.75
SMALLEST_CORE = 0.02  # of what it was; less is no more than the noise in the spans
TRACED_WEIGHTS = (0.5, 20.0)  # a traced link counts by its significance above NO_HIT, within these bounds
RETRIES = 3  # the other groups that one may try, once its merge has been refused

# What is measured of each merge. The "other" group is the one that is joined.
_MERGE_FIELDS = (
    "links",  # those between the two groups that have any weight
    "best",  # their greatest significance
    "by_profile",  # the pairs of members that the hits to profiles stand for
    "pairs",  # the other links
    "best_pair",
    "total",  # the sum of their significances
    "pair_weight",  # of their weights
    "likeness",  # and of their bit scores, each over the lower self-score of the pair
    "reach",  # the members of the joining group that have a link
    "traced",  # the weight of the traced links, with which the next seven are averaged
    "in_cores",  # the share of an alignment that is in the cores at both of its ends
    "covered",  # the share of a member that is aligned
    "other_covered",
    "core_start",  # where the shared stretch lies in the group's core, from 0 to 1
    "core_end",
    "other_core_start",
    "other_core_end",
    "evidence",  # that the two groups are related at all
    "size",
    "other_size",
    "before",  # the score of the merge that made the group; for a lone segment, of this merge
    "other_before",
    "next",  # the score of the merged group's next merge, or 0
    "log_length",  # the mean over the group
    "other_log_length",
)
MERGE_MEASURES = np.dtype([(name, np.float64) for name in _MERGE_FIELDS], align=True)


class WeightedLinks(NamedTuple):
    """A graph's links and segments, as the kernel reads them."""

    starts: np.ndarray  # these five are as in Hits
    targets: np.ndarray
    significances: np.ndarray
    bits: np.ndarray
    counts: np.ndarray
    ends: np.ndarray  # (links, 4); see span_ends
    by_profile: np.ndarray
    weights: np.ndarray
    self_bits: np.ndarray  # per segment
    log_batch_share: float
    criteria: Criteria

    @classmethod
    def of(cls, graph: SegmentGraph, weights: np.ndarray, criteria: Criteria) -> "WeightedLinks":
        """Return the graph's links with these weights."""
        links = graph.links
        columns = (*links.columns, span_ends(links.spans), links.by_profile, weights)
        return cls(links.starts, *columns, graph.self_bits, graph.log_batch_share, criteria)


class Growth(NamedTuple):
    """The groups so far."""

    clusters: Clusters
    cores: np.ndarray  # (segments, 2): the start and the end, in SPAN_STEPS
    log_lengths: np.ndarray  # per group: the sum over its members
    last_step: np.ndarray  # per group: the merge that made it, or END

    @classmethod
    def apart(cls, log_lengths: np.ndarray) -> "Growth":
        """Return segments of these log lengths, each in a group of its own."""
        count = len(log_lengths)
        cores = np.tile([0.0, SPAN_STEPS], (count, 1))
        return cls(Clusters.apart(count), cores, log_lengths.copy(), np.full(count, END))


@helper
def _add_traced(ends: np.ndarray, core: np.ndarray, other_core: np.ndarray, weight: float, merge: Any) -> None:
    """Add one traced link to the weighted sums of a merge."""
    length = float(ends[1]) - ends[0]
    other_length = float(ends[3]) - ends[2]
    # The stretch of the alignment, from 0 to 1, that is in both cores.
    start = max(0.0, (core[0] - ends[0]) / length, (other_core[0] - ends[2]) / other_length)
    end = max(start, min(1.0, (core[1] - ends[0]) / length, (other_core[1] - ends[2]) / other_length))
    merge.traced += weight
    merge.in_cores += weight * (end - start)
    merge.covered += weight * length / SPAN_STEPS
    merge.other_covered += weight * other_length / SPAN_STEPS
    merge.core_start += weight * (ends[0] + start * length - core[0]) / (core[1] - core[0])
    merge.core_end += weight * (ends[0] + end * length - core[0]) / (core[1] - core[0])
    other_weight = weight / (other_core[1] - other_core[0])
    merge.other_core_start += other_weight * (ends[2] + start * other_length - other_core[0])
    merge.other_core_end += other_weight * (ends[2] + end * other_length - other_core[0])


@helper
def _measure_links(links: WeightedLinks, growth: Growth, joined: int, into: int, merge: Any) -> None:
    """Fill in the measures of a merge that come from the links between its two groups."""
    clusters = growth.clusters
    merge.best = merge.best_pair = -np.inf
    member = joined
    while member != END:
        links_before = merge.links
        for link in range(links.starts[member], links.starts[member + 1]):
            target = links.targets[link]
            if clusters.group_of[target] != into:
                continue
            significance = links.significances[link]
            count = pair_count(links.counts, link)
            if links.ends[link, 1]:
                # A link that covers too little has no weight in the tree, but here it speaks against the merge.
                weight = count * min(max(significance - NO_HIT, TRACED_WEIGHTS[0]), TRACED_WEIGHTS[1])
                _add_traced(links.ends[link], growth.cores[member], growth.cores[target], weight, merge)
            if links.weights[link] > 0:
                merge.links += 1
                merge.best = max(merge.best, significance)
                merge.by_profile += count * links.by_profile[link]
            if links.weights[link] > 0 and not links.by_profile[link]:
                merge.pairs += 1
                merge.best_pair = max(merge.best_pair, significance)
                merge.total += significance
                merge.pair_weight += links.weights[link]
                merge.likeness += links.bits[link] / min(links.self_bits[member], links.self_bits[target])
        merge.reach += merge.links > links_before
        member = clusters.next[member]


@helper
def _evidence(best: float, score: float, log_batch_share: float) -> float:
    """Return how far a merge is beyond chance, from its best link's significance and the mean weight of all its pairs.

    A link at the level of chance is enough if the other pairs support it. A strong one is not, if they do not.
    """
    in_batch = best - log_batch_share
    support = min(score / strength(best), 1.0) * strength(in_batch)  # a pair that fits a profile too is still one pair
    return min(in_batch, MOST_CREDIT) + SUPPORT_WEIGHT * math.log10(support)


@helper
def _judge(links: WeightedLinks, score: float, merge: Any) -> bool:
    """Tell whether two groups share a core, and fill in the evidence for that."""
    if not merge.traced and merge.likeness > WHOLE_LIKENESS * merge.pairs:
        merge.traced = merge.core_end = merge.other_core_end = 1.0
        merge.covered = min(math.exp(merge.other_log_length - merge.log_length), 1.0)
        merge.other_covered = min(math.exp(merge.log_length - merge.other_log_length), 1.0)
    if not (merge.links and merge.traced):
        return False
    criteria = links.criteria
    less = min(merge.covered, merge.other_covered) / merge.traced
    more = max(merge.covered, merge.other_covered) / merge.traced
    is_weak = merge.best_pair - links.log_batch_share < WEAK_LINK
    covers_both = less >= (criteria.weakly_covered if is_weak else criteria.both_covered)
    is_dense = merge.pairs >= criteria.within_density * merge.size * merge.other_size
    is_within = more >= criteria.one_covered and less >= criteria.other_covered and is_dense
    shared = max(merge.in_cores, merge.core_end - merge.core_start, merge.other_core_end - merge.other_core_start)
    merge.evidence = _evidence(merge.best, score, links.log_batch_share) - WITHIN_PENALTY * (not covers_both)
    tries = min(merge.size, merge.other_size)
    is_beyond_chance = merge.evidence >= criteria.least_evidence + criteria.per_tenfold_tries * math.log10(tries)
    return (covers_both or is_within) and shared >= CORE_SHARED * merge.traced and is_beyond_chance


@helper
def _shrink_cores(growth: Growth, group: int, start: float, end: float) -> None:
    """Cut the core of each member down to this stretch of it, unless little would go."""
    member = group if SMALLEST_CORE < end - start < SHRINKING_SHARE else END
    while member != END:
        length = growth.cores[member, 1] - growth.cores[member, 0]
        growth.cores[member, 1] = growth.cores[member, 0] + end * length
        growth.cores[member, 0] += start * length
        member = growth.clusters.next[member]


@helper
def _try_merge(
    links: WeightedLinks, growth: Growth, joined: int, partner: int, score: float, taken: Joins, measures: np.ndarray
) -> bool:
    """Merge group `joined` into the partner's group if they share a core, and record that as step `joined`."""
    clusters = growth.clusters
    into = clusters.group_of[partner]
    if clusters.group_of[joined] != joined or into == joined:
        return False  # the step was proposed for groups that have turned out otherwise
    merge = measures[joined]
    merge.size = clusters.sizes[joined]
    merge.other_size = clusters.sizes[into]
    merge.log_length = growth.log_lengths[joined] / merge.size
    merge.other_log_length = growth.log_lengths[into] / merge.other_size
    _measure_links(links, growth, joined, into, merge)
    if not _judge(links, score, merge):
        measures[joined] = measures[-1]  # which stays blank
        return False
    record(taken, joined, joined, partner, score, int(merge.links))
    merge.before = merge.other_before = score
    if growth.last_step[joined] != END:
        merge.before = taken.scores[growth.last_step[joined]]
        measures[growth.last_step[joined]].next = score
    if growth.last_step[into] != END:
        merge.other_before = taken.scores[growth.last_step[into]]
        measures[growth.last_step[into]].next = score
    if merge.best - links.log_batch_share >= SHRINKING_HIT:
        _shrink_cores(growth, joined, merge.core_start / merge.traced, merge.core_end / merge.traced)
        _shrink_cores(growth, into, merge.other_core_start / merge.traced, merge.other_core_end / merge.traced)
    unite(clusters, joined, into)
    growth.log_lengths[into] += growth.log_lengths[joined]
    growth.last_step[into] = joined
    return True


@kernel
def take_merges(links: WeightedLinks, growth: Growth, proposed: Joins, taken: Joins, measures: np.ndarray) -> None:
    """Try the proposed merges in order. A group joins another only once, so its name is the row of its merge.

    `taken` and `measures` have a row for each segment, and `measures` has one more.
    """
    for step, joined in enumerate(proposed.joined):
        _try_merge(links, growth, joined, proposed.into[step], proposed.scores[step], taken, measures)


@kernel
def retry_merges(
    links: WeightedLinks, growth: Growth, refused: np.ndarray, tally: Tally, taken: Joins, measures: np.ndarray
) -> None:
    """Let each refused group try the few groups with which it now has the heaviest links."""
    clusters = growth.clusters
    for group in refused:
        found = 0
        member = group
        while member != END:
            for link in range(links.starts[member], links.starts[member + 1]):
                other = clusters.group_of[links.targets[link]]
                if other != group and links.weights[link] > 0:
                    count = pair_count(links.counts, link)
                    found = add(tally, found, other, np.float64(links.weights[link]) * count, count)
            member = clusters.next[member]
        best = np.full(RETRIES, END)
        scores = np.zeros(RETRIES)
        for index in range(found):
            other, total, _ = take(tally, index)
            keep(best, scores, other, total / clusters.sizes[group] / clusters.sizes[other])
        for at, other in enumerate(best):
            if other != END and _try_merge(links, growth, group, other, scores[at], taken, measures):
                break
