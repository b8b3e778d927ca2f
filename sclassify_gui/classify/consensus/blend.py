"""The learnt blend: at each level, the probability of each label in sight, or of none of them."""

import numpy as np

from sclassify_gui.classify.consensus.cases import TrainingCases
from sclassify_gui.classify.features import asinh_scale
from sclassify_gui.classify.logistic import Cases, column_names, feature_table, fit, predict
from sclassify_gui.data.consensus import COMPONENTS, NOBODY, Answers
from sclassify_gui.data.hierarchy import LEVELS, NO_LABEL, labels_of
from sclassify_gui.data.models import Coefficients

OPTIONS = 6
L2_PENALTY = 3.0
# Where a small library leaves the model: by level, the TM-score at even odds, and the weights of that and of a hit.
USUAL_TM, TM_WEIGHT, HIT_WEIGHT = (0.85, 0.72, 0.62), 14.0, 1.5
USUAL_HIT = (2.0, 1.2, 1.2)  # the same with no structure, on the scale of `asinh_scale`


def _on_a_scale(scores: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(scores, 30) / 30) / 3


def _measures(candidate_features: np.ndarray) -> dict[str, np.ndarray]:
    """Of each candidate; more is closer. They are zero where nothing was compared."""
    raw = {each.name: candidate_features["scores"][..., at] for at, each in enumerate(COMPONENTS)}
    facts, (ours, theirs) = (
        candidate_features["facts"],
        np.moveaxis(np.maximum(candidate_features["lengths"], 1), -1, 0),
    )
    close, states, nearness = facts["close"] + 10, _on_a_scale(raw["3di"]), candidate_features["nearness"]
    found = {
        "tm": raw["tm"],
        "lesser_tm": np.minimum(facts["our_tm"], facts["their_tm"]),
        "our_tm": facts["our_tm"],
        "distances": asinh_scale(raw["distances"] / 2) / 2,
        "fragments": raw["fragments"] / 3,
        "elements": raw["elements"] / 3,
        "3di": states,
        "fit": asinh_scale(np.clip(facts["fit"], -10, 60) / 3) / 3 + 0.5,
        "over crowd": 1 + states - _on_a_scale(nearness["crowd"]),
        "close": facts["close"] / np.sqrt(ours * theirs),
        "letters": asinh_scale(facts["letter_score"] / np.sqrt(close) / 2) / 2 + 0.5,
        "identical": 2 * facts["identical"] / close,
        "states": facts["state_score"] / close / 4,
        "unbroken": facts["close"] / (close + 10 * facts["gaps"]),
    }
    for level, name in enumerate(LEVELS):
        kin, outsider = nearness["kin"][..., level], nearness["outsider"][..., level]
        found[f"over {name} kin"] = 1 + (kin > 0) * (states - _on_a_scale(kin))
        found[f"over {name} outsider"] = 1 + states - _on_a_scale(outsider)
    found = {name: np.where(candidate_features["compared"], values, 0) for name, values in found.items()}
    hits = {name: (asinh_scale(np.maximum(raw[name], -3)) + 1.2) / 3 for name in ("hmm", "profile")}
    return found | hits | {"alike": np.minimum(ours, theirs) / np.maximum(ours, theirs)}


def _options(
    candidate_features: np.ndarray, labels: np.ndarray, level: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Features, and a member for each of the likeliest labels."""
    measures, named = _measures(candidate_features), [labels_of(candidate_features["member"], each) for each in labels]
    own, real = named[level], candidate_features["member"] != NOBODY
    merit = np.where(
        own != NO_LABEL, measures["tm"] + measures["distances"] + measures["3di"] + measures["profile"], -9
    )
    order = np.argsort(-merit, axis=1, kind="stable")
    ranked = np.take_along_axis(own, order, axis=1)
    leads = (ranked != NO_LABEL) & ~np.tril(ranked[:, :, None] == ranked[:, None, :], -1).any(axis=2)
    first = np.argsort(~leads, axis=1, kind="stable")[:, :OPTIONS]
    leaders, present = np.take_along_axis(order, first, axis=1), np.take_along_axis(leads, first, axis=1)

    def sharing(values: np.ndarray) -> np.ndarray:
        return (np.take_along_axis(values, leaders, axis=1)[:, :, None] == values[:, None, :]) & real[:, None, :]

    def best(name: str, among: np.ndarray) -> np.ndarray:
        return np.where(among, measures[name][:, None, :], 0).max(axis=2)

    inside, leading = sharing(own), np.take_along_axis(candidate_features, leaders, axis=1)
    outside, others = ~inside & real[:, None, :], inside & (np.arange(own.shape[1]) != leaders[:, :, None])
    columns = {name: best(name, inside) for name in measures}
    for name in ("tm", "distances", "3di", "profile", "letters"):
        own_best, rival = columns[name], best(name, outside)
        columns |= {
            f"{name} squared": (own_best - 0.5) ** 2,
            f"{name} rival": rival,
            f"{name} behind": np.maximum(rival - own_best, 0),
        }
        columns[f"{name} second"] = np.where(others.any(axis=2), best(name, others) - own_best, 0)
        if level + 1 < len(LEVELS):
            sisters = outside & sharing(named[level + 1])
            columns[f"{name} sister"] = np.where(sisters.any(axis=2), best(name, sisters) - own_best, 0)
    sizes, branches = np.log(np.maximum(leading["sizes"], 1)), np.log(np.maximum(leading["branches"], 1))
    length = np.log(np.maximum(leading["lengths"][..., 0], 1) / 130)
    columns |= {"length": length, "tm by length": length * columns["tm"], "seen": np.log1p(inside.sum(axis=2))}
    columns |= {"alone": ~others.any(axis=2), "compared": leading["compared"]}
    for above in range(level, len(LEVELS)):
        columns |= {f"size {above}": sizes[..., above] / 3, f"branches {above}": branches[..., above] / 3}
    if level + 1 < len(LEVELS):
        columns["sisters"] = (outside & sharing(named[level + 1])).any(axis=2)
    return columns, np.where(present, leading["member"], NOBODY)


def _table(candidate_features: np.ndarray, labels: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    columns, members = _options(candidate_features, labels, level)
    return feature_table(columns) * (members != NOBODY)[..., None], members, column_names(columns)


def _prior(names: list[str], level: int, with_structure: bool) -> np.ndarray:
    weights = {"profile": 3 * HIT_WEIGHT, "constant": -1.2 * HIT_WEIGHT}
    if with_structure:
        weights |= {"tm": TM_WEIGHT, "constant": weights["constant"] - TM_WEIGHT * USUAL_TM[level]}
    else:
        weights = {name: 2 * weight for name, weight in weights.items()}
        weights["constant"] -= 2 * HIT_WEIGHT * USUAL_HIT[level]
    return np.array([weights.get(name, 0.0) for name in names])


def feature_names(candidate_features: np.ndarray, labels: np.ndarray) -> dict[str, set[str]]:
    """Return the names of each level's features. The candidates only give the type of their array."""
    return {name: set(_table(candidate_features[:0], labels, level)[2]) for level, name in enumerate(LEVELS)}


def fit_level(examples: TrainingCases, labels: np.ndarray, level: int, with_structure: bool) -> dict[str, float]:
    """Return the coefficient of each feature at one level."""
    table, members, names = _table(examples.candidate_features, labels, level)
    right = labels_of(members, labels[level]) == examples.truths[:, None]
    cases = Cases(table, right.astype(float), np.ones(len(table)))
    return dict(zip(names, fit(cases, _prior(names, level, with_structure), L2_PENALTY).tolist(), strict=True))


def decide(candidate_features: np.ndarray, labels: np.ndarray, coefficients: Coefficients) -> Answers:
    """The climb stops at the level whose label is the likeliest outcome."""
    columns = []
    for level, level_name in enumerate(LEVELS):
        table, members, names = _table(candidate_features, labels, level)
        own = np.array([coefficients[level_name][name] for name in names])
        probabilities = predict(table, own)
        best = np.argmax(table @ own - 1e9 * (members == NOBODY), axis=1, keepdims=True)
        chosen = (np.take_along_axis(each, best, axis=1)[:, 0] for each in (members, probabilities))
        columns.append((np.minimum(probabilities.sum(axis=1), 1), *chosen))
    existing, members, right = (np.stack(each, axis=1) for each in zip(*columns, strict=True))
    answers = Answers(existing > 0, existing, members, right)
    return answers._replace(accepted=answers.posteriors.argmax(axis=1, keepdims=True) == np.arange(len(LEVELS)))
