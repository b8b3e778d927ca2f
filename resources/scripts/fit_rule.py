"""Fit resources/rule.json: the calibrated rule's coefficients before it has seen the user's library.

The families come from Swiss-Prot alone, so no benchmark's labels are among them. A family here is the
proteins that have the same GO functions and are linked by clear hits. Libraries of several kinds are drawn
from those: many or few families, large or small, with close relatives present or hidden.

Merges are fitted to broader families, since with no library a new family should hold all that are clearly related.
Those are the families above, joined wherever members of about one length have a clear hit.
"""

import json
import random
from collections import defaultdict

import numpy as np
import swissprot
from make_example import ACTIVITIES
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sclassify_gui.classify.weights import WEIGHTS_FILE, Weights, feature_names
from sclassify_gui.data.choices import METHODS, Rule
from sclassify_gui.data.hits import Pairs
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import Settings
from sclassify_gui.io.records import Records
from sclassify_gui.pipeline.prepare import open_stages
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource
from sclassify_gui.scorers.base import MemberEvidence
from sclassify_gui.validate.fitting import NO_PART, RuleFitter, fit_direct
from sclassify_gui.validate.held_out import HeldOutSets
from sclassify_gui.validate.redundancy import without_close_relatives
from sclassify_gui.validate.splits import Splitter

LONGEST = 450
CLEAR_HIT = 3.0
LIKE_LENGTHS = 0.6
SAME_PROTEIN = 0.35  # bits per residue; proteins this alike differ in their annotation, not in their family
# Functions drawn, the most members of each, and the identity above which relatives are hidden.
KINDS = ((900, 6, 0.35), (500, 14, 0.3), (500, 12, None), (120, 50, 0.4), (60, 40, 0.3), (25, 30, None))


def draw(
    functions: list[list[tuple[str, str]]], count: int, most: int, rng: random.Random
) -> tuple[Proteins, np.ndarray]:
    records, function_of = Records("Swiss-Prot"), []
    for number, members in enumerate(rng.sample(functions, count)):
        for accession, sequence in rng.sample(members, min(len(members), rng.randint(2, most))):
            records.add(accession, "", sequence, 0)
            function_of.append(number)
    return records.finish(), np.array(function_of)


def families(proteins: Proteins, function_of: np.ndarray, pairs: Pairs) -> list[str]:
    longer = np.maximum(proteins.lengths[pairs.rows], proteins.lengths[pairs.targets])
    linked = (function_of[pairs.rows] == function_of[pairs.targets]) | (pairs.bits > SAME_PROTEIN * longer)
    pairs = pairs.where(linked & (pairs.significances > CLEAR_HIT))
    graph = coo_array((pairs.bits, (pairs.rows, pairs.targets)), (len(proteins), len(proteins)))
    return list(map(str, connected_components(graph)[1]))


def broad_families(library: Library, pairs: Pairs) -> np.ndarray:
    lengths = library.proteins.lengths[[pairs.rows, pairs.targets]]
    pairs = pairs.where((lengths.min(axis=0) > LIKE_LENGTHS * lengths.max(axis=0)) & (pairs.significances > CLEAR_HIT))
    ends = (library.family_of[pairs.rows], library.family_of[pairs.targets])
    return connected_components(coo_array((pairs.bits, ends), (len(library.families),) * 2))[1]


def examples_from(
    proteins: Proteins, function_of: np.ndarray, max_identity: float | None
) -> tuple[HeldOutSets, np.ndarray]:
    """Also the broad family of each family."""
    monitor = Monitor()
    everyone = proteins.content_order()

    def searched(library: Library, rule: Rule) -> MemberEvidence:
        with open_stages(library, Proteins.empty(), Settings(search="exact"), monitor, cache=False) as stages:
            return stages.search_members(stages.indexed(stages.start(), rule), rule, everyone)

    hits = searched(Library.unlabelled(proteins), "average").hits
    library = Library.of(proteins, families(proteins, function_of, hits.pairs()))
    shown = without_close_relatives(library, hits, max_identity, monitor) if max_identity else hits
    print(f"{library.member_count:,} proteins in {len(library.families):,} families", flush=True)
    sets = HeldOutSets(Splitter(library, shown, everyone), hits, searched(library, "calibrated").matcher, monitor)
    return sets, broad_families(library, hits.pairs())


def main() -> None:
    rng, by_function, names = random.Random(0), defaultdict(list), swissprot.term_names()
    in_example = {term for term, name in names.items() if name.removesuffix(" activity") in ACTIVITIES}
    for accession, terms, sequence in sorted(swissprot.entries(), key=lambda entry: entry[0]):
        if 30 <= len(sequence) <= LONGEST and not terms & in_example:
            by_function[frozenset(terms)].append((accession, sequence))
    functions = [members for members in by_function.values() if len(members) >= 12]
    libraries = [examples_from(*draw(functions, count, most, rng), identity) for count, most, identity in KINDS]

    held_out_sets = [held_out for each, _ in libraries for held_out in each.for_fitting()]
    features = feature_names()
    [direct] = fit_direct(held_out_sets, np.zeros(len(features["direct"])), [NO_PART])
    as_it_is = np.eye(len(features["pooled"]))[features["pooled"].index("own")]
    nothing = Weights(*(np.zeros(len(names)) for names in features.values()))
    prior = nothing._replace(direct=direct, pooled=as_it_is, shares=np.ones(3) / 3)
    stored = {}
    for method in METHODS:
        drawn = [(held_out, broad) for each, broad in libraries for held_out in each.for_curves(method)]
        weights = RuleFitter([held_out for held_out, _ in drawn], method).fit(direct, prior)
        broader = [held_out._replace(families=broad[held_out.families]) for held_out, broad in drawn]
        weights = weights._replace(merging=RuleFitter(broader, method).fit_merging(prior.merging, NO_PART))
        named = Weights(*(values.round(4) for values in weights)).named()
        stored["direct"] = named.pop("direct")  # it is the same for every method
        stored[method] = named
    resource(WEIGHTS_FILE).write_text(json.dumps(stored, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
