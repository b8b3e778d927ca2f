"""What the components and their consensus say about structures."""

from typing import NamedTuple

import numpy as np

from sclassify_gui.data.annotation import Steps
from sclassify_gui.data.arrays import Texts, first_true
from sclassify_gui.data.choices import Decider
from sclassify_gui.data.hierarchy import LEVELS

NOBODY = -1


class Component(NamedTuple):
    """One method of comparison that has a vote in the consensus."""

    name: str
    meaning: str
    needs_structure: bool


COMPONENTS = (
    Component("hmm", "Profile HMMs of the families, with HMMER: -log10 E", False),
    Component("profile", "Our iterated profile search, after PSI-BLAST: about -log10 E", False),
    Component("fragments", "Our chains of matching fragments, after CE: their length against their deviation", True),
    Component("distances", "Our agreement of distance matrices, after Dali: a Z-score", True),
    Component("elements", "Our match of helices and strands, after VAST: its weight", True),
    Component("3di", "Amino acids plus 3Di letters, after Foldseek: the alignment's score, scaled by length", True),
    Component("tm", "Our superposition, after TM-align: the mean of the two TM-scores", True),
)
IN_THE_PAPER = 5  # the first so many


class Votes(NamedTuple):
    """Each component's nearest neighbour of each query."""

    neighbours: np.ndarray  # (queries, COMPONENTS) members, or NOBODY
    scores: np.ndarray  # minus infinity for NOBODY


class Trees(NamedTuple):
    """Three nodes for each level. A node says "new" below its low, "existing" from its high, or else passes on."""

    components: np.ndarray  # bool (LEVELS, nodes, COMPONENTS)
    lows: np.ndarray  # (LEVELS, nodes)
    highs: np.ndarray


class Answers(NamedTuple):
    """One decider's answers, each (queries, LEVELS). A level's probabilities take the query to be new below it."""

    accepted: np.ndarray  # the climb stops at the first of these
    existing: np.ndarray  # the probability that the library has its category
    members: np.ndarray  # one with the likeliest label, or NOBODY
    right: np.ndarray  # the probability of that label

    @property
    def levels(self) -> np.ndarray:
        """The level at which each query was accepted, or NO_LEVEL."""
        return first_true(self.accepted)

    @property
    def posteriors(self) -> np.ndarray:
        """(queries, LEVELS + 1): the probability of each level with its label, and of a new fold."""
        new_below = np.cumprod(np.pad(1 - self.existing, ((0, 0), (1, 0)), constant_values=1), axis=1)
        return new_below * np.pad(self.right, ((0, 0), (0, 1)), constant_values=1)

    @property
    def best_members(self) -> np.ndarray:
        """(queries, LEVELS): a member with the likeliest label. From the accepted level up it is the same member."""
        return np.take_along_axis(self.members, np.minimum(np.arange(len(LEVELS)), self.levels[:, None]), axis=1)


class Readings(NamedTuple):
    """The published method's confidence in each vote, and each query's path through the trees."""

    existing: np.ndarray  # bool (queries, LEVELS, COMPONENTS): what each says alone
    confidences: np.ndarray  # from its bins; NaN with no vote
    path: np.ndarray  # (queries, LEVELS, nodes) mean confidences; NaN for a node that was not reached


class Decisions(NamedTuple):
    """What both deciders make of a batch."""

    votes: Votes
    readings: Readings
    tree: Answers
    blend: Answers
    by_sequence: np.ndarray  # bool per query: structure took no part

    @property
    def members_named(self) -> tuple[np.ndarray, ...]:
        """Every array of library members, each with a row for each query."""
        return self.votes.neighbours, self.tree.members, self.blend.members

    def answers(self, decider: Decider) -> Answers:
        """Return one decider's answers."""
        return self.blend if decider == "blend" else self.tree


class NewFamilies(NamedTuple):
    """The families that were built from the queries in no known family."""

    names: Texts  # per query, empty where it is in none
    steps: Steps  # among the queries


class ConsensusEvaluation(NamedTuple):
    """Library members as queries, judged by models that saw none of their superfamily.

    At each level the ones below are hidden. METHODS are the components and then the deciders.
    """

    members: np.ndarray
    tested: np.ndarray  # bool (members, LEVELS): it has a label there
    existing: np.ndarray  # another member in view has that label
    scores: np.ndarray  # (members, LEVELS, COMPONENTS)
    recognised: np.ndarray  # bool (members, LEVELS, METHODS): rightly called existing, or new
    labelled: np.ndarray  # its likeliest label is right
    placed: np.ndarray  # bool (members, METHODS): with only itself hidden, both the level and the label are right


class ConsensusDetails(NamedTuple):
    """How the consensus placed a batch, and how well it does on the library."""

    decisions: Decisions
    trees: tuple[Trees, Trees]  # with structure, and by sequence alone
    evaluation: ConsensusEvaluation | None  # a provisional result has none


CONSENSUSES = ("paper's five", "tree", "blend")
METHODS = (*(component.name for component in COMPONENTS), *CONSENSUSES)
