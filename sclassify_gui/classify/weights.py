"""The calibrated rule's coefficients. They are stored by the names of their features, and used as arrays."""

import json
from functools import cache
from typing import NamedTuple

import numpy as np

from sclassify_gui.classify import clustering, features, prior_shift, votes
from sclassify_gui.classify.criteria import needs_coverage
from sclassify_gui.data.choices import Method
from sclassify_gui.data.models import Coefficients
from sclassify_gui.runtime.problems import InputError
from sclassify_gui.runtime.resource import resource

WEIGHTS_FILE = "rule.json"


@cache
def feature_names() -> dict[str, list[str]]:
    """Return the features of each stage of the rule, in the order of its table's columns."""
    return {
        "direct": features.feature_names(),
        "pooled": votes.feature_names(),
        "novelty": prior_shift.feature_names(),
        "merging": clustering.feature_names(),
        "shares": list(prior_shift.QUERY_KINDS),
        "families": ["partial_links"],
    }


def has_our_features(coefficients: Coefficients) -> bool:
    """Tell whether stored coefficients are for exactly the features that this version of SClassify measures."""
    stored = {stage: set(values) for stage, values in coefficients.items()}
    return stored == {stage: set(names) for stage, names in feature_names().items()}


class Weights(NamedTuple):
    """The coefficients of each stage, in the order of `feature_names`."""

    direct: np.ndarray  # a segment against its candidate families
    pooled: np.ndarray  # with the votes of the batch
    novelty: np.ndarray  # that a wrong proposal is of a novel protein
    merging: np.ndarray  # that a merge joins members of one family
    shares: np.ndarray  # of each kind of query in training
    families: np.ndarray  # the `partial_share` of the links within the library's families

    @property
    def needs_coverage(self) -> bool:
        """Whether the members of a new family must share most of their length."""
        return needs_coverage(self.families[0])

    @classmethod
    def from_named(cls, coefficients: Coefficients) -> "Weights":
        """Return stored coefficients in the order of the features."""
        if not has_our_features(coefficients):
            raise InputError("These results come from another version of the calibrated rule. Classify again first.")
        stages = feature_names().items()
        return cls(**{stage: np.array([coefficients[stage][name] for name in names]) for stage, names in stages})

    def named(self) -> Coefficients:
        """Return the coefficients as they are stored."""
        stages = feature_names().items()
        return {stage: dict(zip(names, getattr(self, stage).tolist(), strict=True)) for stage, names in stages}


@cache
def shipped_weights(method: Method) -> Weights:
    """Return the general coefficients, which serve until a library's own have been fitted."""
    stored = json.loads(resource(WEIGHTS_FILE).read_text("utf-8"))
    return Weights.from_named({"direct": stored["direct"], **stored[method]})
