"""The probability that a segment belongs to each of its candidate families, from the library alone."""

import numpy as np

from sclassify_gui.classify.logistic import column_names, feature_table, on_grid, predict
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.matches import NO_HIT, FamilyProbabilities, Matches, Traits, support
from sclassify_gui.data.segments import Segments

CLEAR = 3.0  # around this significance the question turns from "related at all?" to "this family, or a sister?"
FRAGMENT = 0.7  # of the family's usual length
FRAGMENT_HIT = 5.0  # a fragment matches clearly if it has a hit of this significance
FRAGMENT_COVERAGE = 0.75  # and this share of it is aligned
NEAR_COPY = 0.85  # of the score and the length that a copy would have
ROWS_AT_ONCE = 4_096


def asinh_scale(values: np.ndarray) -> np.ndarray:
    """Return the values on a scale that is linear near zero and logarithmic far out, as significances need."""
    return np.arcsinh(values / 2)


def _best_other(values: np.ndarray) -> np.ndarray:
    """Return, for each value, the greatest of the others in its row."""
    ordered = np.sort(values, axis=1)
    return np.where(values == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def _family_traits(matches: Matches) -> Traits:
    """Return the traits of each candidate's family, as (segments, candidates) arrays."""
    profiles = matches.measures["profile"]
    return Traits(*(column[profiles] if column.ndim == 1 else column for column in matches.traits))


def _fragments(matches: Matches) -> np.ndarray:
    """Tell, for each candidate, whether the segment is far shorter than that family's members."""
    family = _family_traits(matches)
    lengths = matches.segments.lengths[:, None]
    return (lengths < FRAGMENT * np.exp(family.log_length)) & (lengths < family.shortest)


def _columns(matches: Matches, present: np.ndarray) -> dict[str, np.ndarray]:
    """Return the features of each candidate, by name. Only candidates that are `present` count as rivals."""
    measures = matches.measures
    family = _family_traits(matches)
    length = matches.segments.lengths[:, None]
    size = np.maximum(measures["size"], 1)
    aligned = measures["aligned"]
    coverage = (measures["end"] - measures["start"]) / length
    # A library has few fragments to learn from. One that matches clearly is not blamed for the part that it lacks.
    clear_fragment = _fragments(matches) & (support(measures) >= FRAGMENT_HIT) & (coverage >= FRAGMENT_COVERAGE)
    full_length = np.where(clear_fragment, np.exp(family.log_length), length)
    before = np.where(clear_fragment, np.minimum(measures["before"], measures["start"]), measures["before"])
    after = np.where(clear_fragment, np.minimum(measures["after"], length - measures["end"]), measures["after"])
    best = np.where(present, measures["best"], NO_HIT)
    strongest = np.where(present, np.maximum(support(measures), NO_HIT), NO_HIT)
    rival = _best_other(strongest)
    rival_pair = _best_other(best)
    scaled_support = asinh_scale(np.maximum(strongest, 0))
    member_length = np.maximum(measures["member_length"], 1)
    likeness = np.sqrt(np.maximum(measures["likeness"], 0))
    spread = np.sqrt(family.log_length_spread**2 + 0.01 + 0.03 / size)
    length_zscore = (np.log(full_length) - family.log_length) / spread
    excess = np.log1p(np.maximum(measures["bits"] * np.log(2) - 3.5 - np.log(length * member_length), 0) / 5)
    fit, member_fit = (
        np.clip(measures[name], -20, 50) - np.log(matches.known_families) + 5 for name in ("fit", "member_fit")
    )
    ends = (measures["start"] - before, length - measures["end"] - after)
    return {
        "best_pair": asinh_scale(best) - 1,
        "weak_pair": np.minimum(best, 3) - 1,
        "second_pair": asinh_scale(measures["second"]),
        "mean_pair": asinh_scale(measures["total"] / np.maximum(measures["pairs"], 1)) - 1,
        "share_hit": measures["pairs"] / size - 0.5,
        "pairs": np.log1p(measures["pairs"]) - 1,
        "likeness": likeness - 0.4,
        "member_fit": asinh_scale(member_fit / 3),
        "weak_member_fit": np.clip(member_fit, -7, 7) / 2,
        "profile": asinh_scale(measures["significance"]) - 1,
        "weak_profile": np.clip(measures["significance"], -3, 3),
        "fit": asinh_scale(fit / 3),
        "decoy": asinh_scale(np.maximum(measures["decoy"] + 2, 0)),
        "bias": asinh_scale(measures["bias"] / 3),
        "profile_score": np.sqrt(np.minimum(measures["score"] * full_length / length, 1)) - 0.4,
        "rival": asinh_scale(rival),
        "weak_rival": np.minimum(rival, 4),
        "margin": asinh_scale(strongest - rival) - 1,
        "rival_pair": asinh_scale(rival_pair),
        "pair_margin": asinh_scale(best - rival_pair) - 1,
        "crowd": scaled_support.sum(axis=1, keepdims=True) - scaled_support,
        "length": np.log(full_length) - 5,
        "length_ratio": np.minimum(abs(np.log(full_length / member_length)), 1),
        "unusual_length": asinh_scale(np.minimum(abs(length_zscore), 6)),
        "too_long": asinh_scale(np.clip(length_zscore, 0, 6)),
        "coverage": coverage - 0.7,
        "profile_coverage": aligned / np.maximum(aligned + before + after, 1) - 0.7,
        "ragged_ends": sum(np.log(5 + np.minimum(abs(end), 100)) for end in ends) - 5,
        "gaps": 10 * measures["gaps"] / (aligned + 20),
        "gap_length": measures["gap_length"] / (aligned + 20),
        "favourites": measures["favourites"] / (aligned + 10) - 0.3,
        "conserved_kept": (measures["kept"] + 1) / (measures["conserved"] + 3) - 0.5,
        "conserved_lost": np.log1p(measures["conserved"] - measures["kept"]) - 1,
        "alike": asinh_scale(20 * measures["alike"]),
        "unlike": np.log(np.maximum(measures["unlike"], 0) + 0.01) + 2.5,
        "size": np.log(np.minimum(size, 500)) - 1.5,
        "alone": size == 1,
        "diversity": np.log(family.diversity) - 0.5,
        "cohesion": np.sqrt(family.cohesion) - 0.5,
        "nearest": family.nearest - 1.5,
        "loneliest": family.loneliest - 1,
        "loners": np.log((family.loners * size + 0.5) / (size + 1)) + 1.5,
        "linked": family.linked - 0.7,
        "excess": family.excess - 1,
        "below_loneliest": np.maximum(family.loneliest - excess, 0),
        "below_usual": np.maximum(family.excess - excess, 0),
        "less_alike": np.maximum(np.sqrt(family.cohesion) - np.maximum(likeness, 0.17), 0),
    }


def feature_names() -> list[str]:
    """Return the names of the features, in the order of `features`."""
    nothing = Matches.none(Segments.whole(np.zeros(0, int), np.zeros(0, int)))
    names = column_names(_columns(nothing, np.zeros(nothing.measures.shape, bool)))
    return [*names, *(f"{name}_if_clear" for name in names)]


def features(matches: Matches, withheld: np.ndarray | None = None) -> np.ndarray:
    """Return the feature table, (segments, candidates, features), with zeros where there is no candidate.

    Each feature comes twice, so that it can count differently for weak and clear hits. `withheld` marks the families
    that are to be treated as absent from the library.
    """
    present = matches.measures["family"] != NO_FAMILY
    if withheld is not None:
        present &= ~withheld[matches.measures["family"]]
    table = feature_table(_columns(matches, present))
    scaled_support = asinh_scale(np.maximum(support(matches.measures), NO_HIT))
    clear = np.tanh(1.5 * (scaled_support - np.arcsinh(CLEAR / 2))) / 2  # from -0.5 for weak hits to 0.5 for clear ones
    return np.concatenate([table, table * clear[..., None].astype(np.float32)], axis=-1) * present[..., None]


def _favouring_copies(probabilities: np.ndarray, matches: Matches, present: np.ndarray) -> np.ndarray:
    """Return the probabilities, moved towards the family of a member that the segment is a near copy of.

    Cross-validation on a library seldom shows such a copy, so the model cannot learn this.
    """
    lengths = matches.segments.lengths[:, None]
    member_lengths = matches.measures["member_length"]
    likeness = np.minimum(matches.measures["likeness"], 1)
    sameness = present * likeness * np.minimum(lengths, member_lengths) / np.maximum(lengths, member_lengths)
    threshold = np.maximum(_best_other(sameness), NEAR_COPY)
    certainty = np.maximum(sameness - threshold, 0) / np.maximum(1 - threshold, 1e-6)
    return on_grid(probabilities * (1 - certainty.sum(axis=1, keepdims=True)) + certainty)


def predictions_from(matches: Matches, table: np.ndarray, coefficients: np.ndarray) -> FamilyProbabilities:
    """Return the probability of each candidate family, given the table from `features`."""
    families = np.where(table[..., 0] > 0, matches.measures["family"], NO_FAMILY)
    significances = np.where(families != NO_FAMILY, support(matches.measures), -np.inf).astype(np.float32)
    probabilities = _favouring_copies(predict(table, coefficients), matches, families != NO_FAMILY).astype(np.float32)
    return FamilyProbabilities(matches.segments, families, probabilities, significances, _fragments(matches))


def predictions(matches: Matches, coefficients: np.ndarray) -> FamilyProbabilities:
    """Return the probability of each candidate family. The features are made block by block, to bound memory."""
    parts = []
    for start in range(0, len(matches.measures) or 1, ROWS_AT_ONCE):
        block = matches.where(np.s_[start : start + ROWS_AT_ONCE])
        parts.append(predictions_from(block, features(block), coefficients)[1:])
    return FamilyProbabilities(matches.segments, *map(np.concatenate, zip(*parts, strict=True)))
