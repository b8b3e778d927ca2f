"""Fit resources/rule.json: the calibrated rule's coefficients before it has seen the user's library.

The families come from Swiss-Prot alone, so no benchmark's labels are among them. A family here is the
proteins that have the same GO functions and are linked by clear hits. Libraries of several kinds are drawn
from those: many or few families, large or small, with close relatives present or hidden.
"""

import json
import random
from collections import defaultdict

import numpy as np
import swissprot
from make_example import ACTIVITIES
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sclassify_gui.classify.weights import WEIGHTS_FILE, Weights
from sclassify_gui.data.choices import METHODS
from sclassify_gui.data.hits import Pairs
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.data.settings import Settings
from sclassify_gui.io.cache import Cache
from sclassify_gui.io.records import Records
from sclassify_gui.runtime.monitor import Monitor
from sclassify_gui.runtime.resource import resource
from sclassify_gui.scorers.pairwise import Searched
from sclassify_gui.validate.fitting import NO_PART, RuleFitter, fit_direct
from sclassify_gui.validate.held_out import HeldOutSets
from sclassify_gui.validate.redundancy import without_close_relatives
from sclassify_gui.validate.splits import Splitter

POOLED_FEATURES, NOVELTY_FEATURES = 9, 5
LONGEST = 450
CLEAR_HIT = 3.0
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


def examples_from(proteins: Proteins, function_of: np.ndarray, max_identity: float | None) -> HeldOutSets:
    monitor, everyone = Monitor(), proteins.content_order()

    def searched(library: Library) -> Searched:
        return Searched(library, Proteins.empty(), Settings(search="exact"), monitor, Cache(None))

    hits = searched(Library.unlabelled(proteins)).for_library(everyone, "set", np.zeros(len(proteins)))
    library = Library.of(proteins, families(proteins, function_of, hits.pairs()))
    shown = without_close_relatives(library, hits, max_identity, monitor) if max_identity else hits
    print(f"{library.member_count:,} proteins in {len(library.families):,} families", flush=True)
    return HeldOutSets(Splitter(library, shown, everyone), hits, searched(library).matcher, monitor)


def main() -> None:
    rng, by_function, names = random.Random(0), defaultdict(list), swissprot.term_names()
    in_example = {term for term, name in names.items() if name.removesuffix(" activity") in ACTIVITIES}
    for accession, terms, sequence in sorted(swissprot.entries(), key=lambda entry: entry[0]):
        if 30 <= len(sequence) <= LONGEST and not terms & in_example:
            by_function[frozenset(terms)].append((accession, sequence))
    functions = [members for members in by_function.values() if len(members) >= 12]
    libraries = [examples_from(*draw(functions, count, most, rng), identity) for count, most, identity in KINDS]

    held_out_sets = [held_out for each in libraries for held_out in each.for_fitting()]
    [direct] = fit_direct(held_out_sets, np.zeros(held_out_sets[0].table.shape[-1]), [NO_PART])
    stored = {"direct": direct.round(4).tolist()}
    for method in METHODS:
        held_out_sets = [held_out for each in libraries for held_out in each.for_curves(method)]
        as_it_is, merging = np.eye(POOLED_FEATURES)[1], np.zeros(held_out_sets[0].tree.features.shape[1])
        weights = RuleFitter(held_out_sets, method).fit(
            direct, Weights(direct, as_it_is, np.zeros(NOVELTY_FEATURES), merging, np.ones(3) / 3)
        )
        stored[method] = {
            name: values.round(4).tolist() for name, values in weights._asdict().items() if name != "direct"
        }
    resource(WEIGHTS_FILE).write_text(json.dumps(stored) + "\n", "utf-8")


if __name__ == "__main__":
    main()
