"""Every scorer, in the order in which a job runs them."""

from sclassify_gui.scorers.base import Scorer
from sclassify_gui.scorers.imported import ImportedScorer
from sclassify_gui.scorers.pairwise import PairwiseScorer
from sclassify_gui.scorers.profile import ProfileScorer
from sclassify_gui.scorers.structure import StructureScorer

SCORERS: list[type[Scorer]] = [ImportedScorer, PairwiseScorer, ProfileScorer, StructureScorer]
