"""The probability that a segment belongs to each of its candidate families, from the library alone."""

import numpy as np

from sclassify_gui.classify.logistic import column_names, feature_table, on_grid, predict
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.matches import NO_HIT, FamilyProbabilities, Matches, Traits, support
from sclassify_gui.data.segments import Segments

CLEAR = 3.0  # around this significance the question turns from "related at all?" to "this family, or a sister?"
FRAGMENT = 0.7  # of the family's usual length
FRAGMENT_HIT, FRAGMENT_COVERAGE = 5.0, 0.75
NEAR_COPY = 0.85  # of the score and the length that a copy would have
ROWS_AT_ONCE = 4_096


def asinh_scale(values: np.ndarray) -> np.ndarray:
    """Linear near zero and logarithmic far out, as e-values need."""
    return np.arcsinh(values / 2)


def _best_other(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values, axis=1)
    return np.where(values == ordered[:, -1:], ordered[:, -2:-1], ordered[:, -1:])


def _family_traits(matches: Matches) -> Traits:
    profiles = matches.measures["profile"]
    return Traits(*(column[profiles] if column.ndim == 1 else column for column in matches.traits))


def _fragments(matches: Matches) -> np.ndarray:
    family, lengths = _family_traits(matches), matches.segments.lengths[:, None]
    return (lengths < FRAGMENT * np.exp(family.log_length)) & (lengths < family.shortest)


def _evidence(matches: Matches, present: np.ndarray) -> dict[str, np.ndarray]:
    found, family, length = matches.measures, _family_traits(matches), matches.segments.lengths[:, None]
    size, aligned, coverage = np.maximum(found["size"], 1), found["aligned"], (found["end"] - found["start"]) / length
    # A library has few fragments to learn from. One that matches clearly is not blamed for the part that it lacks.
    broken = _fragments(matches) & (support(found) >= FRAGMENT_HIT) & (coverage >= FRAGMENT_COVERAGE)
    full_length = np.where(broken, np.exp(family.log_length), length)
    before, after = (
        np.where(broken, np.minimum(found[side], reach), found[side])
        for side, reach in (("before", found["start"]), ("after", length - found["end"]))
    )
    best = np.where(present, found["best"], NO_HIT)
    strongest = np.where(present, np.maximum(support(found), NO_HIT), NO_HIT)
    rival, rival_pair, standing = _best_other(strongest), _best_other(best), asinh_scale(np.maximum(strongest, 0))
    member_length, likeness = np.maximum(found["member_length"], 1), np.sqrt(np.maximum(found["likeness"], 0))
    spread = np.sqrt(family.log_length_spread**2 + 0.01 + 0.03 / size)
    longer = (np.log(full_length) - family.log_length) / spread
    excess = np.log1p(np.maximum(found["bits"] * np.log(2) - 3.5 - np.log(length * member_length), 0) / 5)
    fit, member_fit = (
        np.clip(found[name], -20, 50) - np.log(matches.known_families) + 5 for name in ("fit", "member_fit")
    )
    ends = (found["start"] - before, length - found["end"] - after)
    return {
        "best_pair": asinh_scale(best) - 1,
        "weak_pair": np.minimum(best, 3) - 1,
        "second_pair": asinh_scale(found["second"]),
        "mean_pair": asinh_scale(found["total"] / np.maximum(found["pairs"], 1)) - 1,
        "share_hit": found["pairs"] / size - 0.5,
        "pairs": np.log1p(found["pairs"]) - 1,
        "likeness": likeness - 0.4,
        "member_fit": asinh_scale(member_fit / 3),
        "weak_member_fit": np.clip(member_fit, -7, 7) / 2,
        "profile": asinh_scale(found["significance"]) - 1,
        "weak_profile": np.clip(found["significance"], -3, 3),
        "fit": asinh_scale(fit / 3),
        "decoy": asinh_scale(np.maximum(found["decoy"] + 2, 0)),
        "bias": asinh_scale(found["bias"] / 3),
        "profile_score": np.sqrt(np.minimum(found["score"] * full_length / length, 1)) - 0.4,
        "rival": asinh_scale(rival),
        "weak_rival": np.minimum(rival, 4),
        "margin": asinh_scale(strongest - rival) - 1,
        "rival_pair": asinh_scale(rival_pair),
        "pair_margin": asinh_scale(best - rival_pair) - 1,
        "crowd": standing.sum(axis=1, keepdims=True) - standing,
        "length": np.log(full_length) - 5,
        "length_ratio": np.minimum(abs(np.log(full_length / member_length)), 1),
        "unusual_length": asinh_scale(np.minimum(abs(longer), 6)),
        "too_long": asinh_scale(np.clip(longer, 0, 6)),
        "coverage": coverage - 0.7,
        "profile_coverage": aligned / np.maximum(aligned + before + after, 1) - 0.7,
        "ragged_ends": sum(np.log(5 + np.minimum(abs(end), 100)) for end in ends) - 5,
        "gaps": 10 * found["gaps"] / (aligned + 20),
        "gap_length": found["gap_length"] / (aligned + 20),
        "favourites": found["favourites"] / (aligned + 10) - 0.3,
        "conserved_kept": (found["kept"] + 1) / (found["conserved"] + 3) - 0.5,
        "conserved_lost": np.log1p(found["conserved"] - found["kept"]) - 1,
        "alike": asinh_scale(20 * found["alike"]),
        "unlike": np.log(np.maximum(found["unlike"], 0) + 0.01) + 2.5,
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
    names = column_names(_evidence(nothing, np.zeros(nothing.measures.shape, bool)))
    return [*names, *(f"{name}_if_clear" for name in names)]


def features(matches: Matches, withheld: np.ndarray | None = None) -> np.ndarray:
    """(segments, candidates, features). Each comes twice, so that it can count differently for weak and clear hits."""
    present = matches.measures["family"] != NO_FAMILY
    if withheld is not None:
        present &= ~withheld[matches.measures["family"]]
    table = feature_table(_evidence(matches, present))
    clear = np.tanh(1.5 * (asinh_scale(np.maximum(support(matches.measures), NO_HIT)) - np.arcsinh(CLEAR / 2))) / 2
    return np.concatenate([table, table * clear[..., None].astype(np.float32)], axis=-1) * present[..., None]


def _knowing_copies(probabilities: np.ndarray, matches: Matches, present: np.ndarray) -> np.ndarray:
    """A copy of a member is that member. A library's own tests seldom show one, so the model cannot learn this."""
    ours, theirs = matches.segments.lengths[:, None], matches.measures["member_length"]
    sameness = (
        present * np.minimum(matches.measures["likeness"], 1) * np.minimum(ours, theirs) / np.maximum(ours, theirs)
    )
    bar = np.maximum(_best_other(sameness), NEAR_COPY)
    certainty = np.maximum(sameness - bar, 0) / np.maximum(1 - bar, 1e-6)
    return on_grid(probabilities * (1 - certainty.sum(axis=1, keepdims=True)) + certainty)


def predictions_from(matches: Matches, table: np.ndarray, coefficients: np.ndarray) -> FamilyProbabilities:
    families = np.where(table[..., 0] > 0, matches.measures["family"], NO_FAMILY)
    significances = np.where(families != NO_FAMILY, support(matches.measures), -np.inf).astype(np.float32)
    probabilities = _knowing_copies(predict(table, coefficients), matches, families != NO_FAMILY).astype(np.float32)
    return FamilyProbabilities(matches.segments, families, probabilities, significances, _fragments(matches))


def predictions(matches: Matches, coefficients: np.ndarray) -> FamilyProbabilities:
    parts = []
    for start in range(0, len(matches.measures) or 1, ROWS_AT_ONCE):
        some = matches.where(np.s_[start : start + ROWS_AT_ONCE])
        parts.append(predictions_from(some, features(some), coefficients)[1:])
    return FamilyProbabilities(matches.segments, *map(np.concatenate, zip(*parts, strict=True)))
