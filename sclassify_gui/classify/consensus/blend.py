"""The learnt blend: at each level, the probability of each label among the candidates, or of none of them."""

import numpy as np

from sclassify_gui.classify.consensus.cases import TrainingCases
from sclassify_gui.classify.features import asinh_scale
from sclassify_gui.classify.logistic import Cases, column_names, feature_table, fit, predict
from sclassify_gui.data.consensus import COMPONENTS, NOBODY, Answers
from sclassify_gui.data.hierarchy import LEVELS, NO_LABEL, labels_of
from sclassify_gui.data.models import Coefficients

OPTIONS = 6  # the labels that are considered for a query at each level
L2_PENALTY = 3.0
# The prior, near which a small library leaves the model.
USUAL_TM = (0.85, 0.72, 0.62)  # by level, the TM-score at even odds
TM_WEIGHT = 14.0
HIT_WEIGHT = 1.5
USUAL_HIT = (2.0, 1.2, 1.2)  # by level, the hit at even odds when there is no structure, on the scale of `asinh_scale`


def _log_scale(scores: np.ndarray) -> np.ndarray:
    """Return 3Di alignment scores on a log scale, on which 30 or less is zero."""
    return np.log(np.maximum(scores, 30) / 30) / 3


def _measures(candidate_features: np.ndarray) -> dict[str, np.ndarray]:
    """Return each candidate's measures by name; more is closer. Those of structure are 0 unless it was compared."""
    raw = {each.name: candidate_features["scores"][..., at] for at, each in enumerate(COMPONENTS)}
    comparison = candidate_features["facts"]
    our_length, their_length = np.moveaxis(np.maximum(candidate_features["lengths"], 1), -1, 0)
    close = comparison["close"] + 10
    states = _log_scale(raw["3di"])
    nearness = candidate_features["nearness"]
    measures = {
        "tm": raw["tm"],
        "lesser_tm": np.minimum(comparison["our_tm"], comparison["their_tm"]),
        "our_tm": comparison["our_tm"],
        "distances": asinh_scale(raw["distances"] / 2) / 2,
        "fragments": raw["fragments"] / 3,
        "elements": raw["elements"] / 3,
        "3di": states,
        "fit": asinh_scale(np.clip(comparison["fit"], -10, 60) / 3) / 3 + 0.5,
        "over crowd": 1 + states - _log_scale(nearness["crowd"]),
        "close": comparison["close"] / np.sqrt(our_length * their_length),
        "letters": asinh_scale(comparison["letter_score"] / np.sqrt(close) / 2) / 2 + 0.5,
        "identical": 2 * comparison["identical"] / close,
        "states": comparison["state_score"] / close / 4,
        "unbroken": comparison["close"] / (close + 10 * comparison["gaps"]),
    }
    for level, name in enumerate(LEVELS):
        kin = nearness["kin"][..., level]
        outsider = nearness["outsider"][..., level]
        measures[f"over {name} kin"] = 1 + (kin > 0) * (states - _log_scale(kin))
        measures[f"over {name} outsider"] = 1 + states - _log_scale(outsider)
    measures = {name: np.where(candidate_features["compared"], values, 0) for name, values in measures.items()}
    hits = {name: (asinh_scale(np.maximum(raw[name], -3)) + 1.2) / 3 for name in ("hmm", "profile")}
    return measures | hits | {"alike": np.minimum(our_length, their_length) / np.maximum(our_length, their_length)}


def _leading_candidates(measures: dict[str, np.ndarray], candidate_labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the best candidate of each of the likeliest labels, and whether there is one; both (queries, OPTIONS)."""
    closeness = measures["tm"] + measures["distances"] + measures["3di"] + measures["profile"]
    order = np.argsort(-np.where(candidate_labels != NO_LABEL, closeness, -9), axis=1, kind="stable")
    ranked = np.take_along_axis(candidate_labels, order, axis=1)
    is_repeat = np.tril(ranked[:, :, None] == ranked[:, None, :], -1).any(axis=2)
    leads = (ranked != NO_LABEL) & ~is_repeat
    first = np.argsort(~leads, axis=1, kind="stable")[:, :OPTIONS]
    return np.take_along_axis(order, first, axis=1), np.take_along_axis(leads, first, axis=1)


def _options(
    candidate_features: np.ndarray, labels: np.ndarray, level: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Return the features of the likeliest labels by name, and a member for each or NOBODY; all (queries, OPTIONS)."""
    measures = _measures(candidate_features)
    candidate_labels = [labels_of(candidate_features["member"], each) for each in labels]
    own = candidate_labels[level]
    is_candidate = candidate_features["member"] != NOBODY
    leaders, present = _leading_candidates(measures, own)

    def sharing(values: np.ndarray) -> np.ndarray:
        """Mark the candidates that have the same value as each option's leader: (queries, OPTIONS, candidates)."""
        of_leaders = np.take_along_axis(values, leaders, axis=1)
        return (of_leaders[:, :, None] == values[:, None, :]) & is_candidate[:, None, :]

    def best(name: str, among: np.ndarray) -> np.ndarray:
        return np.where(among, measures[name][:, None, :], 0).max(axis=2)

    leading = np.take_along_axis(candidate_features, leaders, axis=1)
    inside = sharing(own)
    outside = ~inside & is_candidate[:, None, :]
    others = inside & (np.arange(own.shape[1]) != leaders[:, :, None])
    # A sister has another label at this level, but the same one at the level above.
    sisters = outside & sharing(candidate_labels[level + 1]) if level + 1 < len(LEVELS) else None
    columns = {name: best(name, inside) for name in measures}
    for name in ("tm", "distances", "3di", "profile", "letters"):
        own_best = columns[name]
        rival = best(name, outside)
        columns[f"{name} squared"] = (own_best - 0.5) ** 2
        columns[f"{name} rival"] = rival
        columns[f"{name} behind"] = np.maximum(rival - own_best, 0)
        columns[f"{name} second"] = np.where(others.any(axis=2), best(name, others) - own_best, 0)
        if sisters is not None:
            columns[f"{name} sister"] = np.where(sisters.any(axis=2), best(name, sisters) - own_best, 0)
    sizes = np.log(np.maximum(leading["sizes"], 1))
    branches = np.log(np.maximum(leading["branches"], 1))
    length = np.log(np.maximum(leading["lengths"][..., 0], 1) / 130)
    columns |= {"length": length, "tm by length": length * columns["tm"], "seen": np.log1p(inside.sum(axis=2))}
    columns |= {"alone": ~others.any(axis=2), "compared": leading["compared"]}
    for above in range(level, len(LEVELS)):
        columns |= {f"size {above}": sizes[..., above] / 3, f"branches {above}": branches[..., above] / 3}
    if sisters is not None:
        columns["sisters"] = sisters.any(axis=2)
    return columns, np.where(present, leading["member"], NOBODY)


def _table(candidate_features: np.ndarray, labels: np.ndarray, level: int) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return one level's feature table (queries, OPTIONS, features), each option's member, and the features' names."""
    columns, members = _options(candidate_features, labels, level)
    return feature_table(columns) * (members != NOBODY)[..., None], members, column_names(columns)


def _prior(names: list[str], level: int, with_structure: bool) -> np.ndarray:
    """Return the coefficients that a fit starts from and is held near."""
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


def fit_level(training: TrainingCases, labels: np.ndarray, level: int, with_structure: bool) -> dict[str, float]:
    """Return the coefficient of each feature at one level."""
    table, members, names = _table(training.candidate_features, labels, level)
    right = labels_of(members, labels[level]) == training.truths[:, None]
    cases = Cases(table, right.astype(float), np.ones(len(table)))
    return dict(zip(names, fit(cases, _prior(names, level, with_structure), L2_PENALTY).tolist(), strict=True))


def decide(candidate_features: np.ndarray, labels: np.ndarray, coefficients: Coefficients) -> Answers:
    """Return the blend's answers. It accepts the level whose label is the likeliest outcome, if a new fold is not."""
    by_level = []
    for level, level_name in enumerate(LEVELS):
        table, members, names = _table(candidate_features, labels, level)
        weights = np.array([coefficients[level_name][name] for name in names])
        probabilities = predict(table, weights)
        best = np.argmax(table @ weights - 1e9 * (members == NOBODY), axis=1, keepdims=True)
        best_member = np.take_along_axis(members, best, axis=1)[:, 0]
        best_probability = np.take_along_axis(probabilities, best, axis=1)[:, 0]
        by_level.append((np.minimum(probabilities.sum(axis=1), 1), best_member, best_probability))
    existing, members, right = (np.stack(each, axis=1) for each in zip(*by_level, strict=True))
    answers = Answers(existing > 0, existing, members, right)
    likeliest_level = answers.posteriors.argmax(axis=1, keepdims=True)
    return answers._replace(accepted=likeliest_level == np.arange(len(LEVELS)))
