"""Lay the user's edits over an automatic classification."""

from dataclasses import replace

import numpy as np

from sclassify_gui.data.annotation import Annotation, Status, statuses
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.edits import Edits
from sclassify_gui.data.library import NO_FAMILY, family_sizes
from sclassify_gui.data.proteins import Proteins

FREE = -2  # in place of a family, for a query that no edit holds


def excluded(queries: Proteins, edits: Edits) -> np.ndarray:
    """Tell which queries the user has excluded. These take no part in the merging, so they bridge nothing."""
    out = np.zeros(len(queries), bool)
    for edit in edits:
        out[queries.find(edit.keys)] = edit.kind == "excluded"
    return out


def _family_leaders(automatic: Annotation, held: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """Return, for each automatic family, a segment whose edit the other members follow, or -1.

    `held` is the family that the edits give each segment, and `leads` marks those that were edited as a whole family. A
    new family follows them if at least half of it goes to one destination. An extra last item serves NO_FAMILY.
    """
    leader_of = np.full(len(automatic.families) + 1, -1)
    leaders = np.flatnonzero(leads & (automatic.segment_families >= automatic.known_families))
    moves = np.stack([automatic.segment_families[leaders], held[leaders]])
    (families, _), firsts, counts = np.unique(moves, axis=1, return_index=True, return_counts=True)
    enough = 2 * counts >= automatic.sizes[families]
    leader_of[families[enough]] = leaders[firsts[enough]]
    return leader_of


def _edited_families(
    automatic: Annotation, queries: Proteins, edits: Edits
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the names of the families after the edits, and each segment's family and kind of edit."""
    names = list(automatic.families)
    number_of = {name: number for number, name in enumerate(names[: automatic.known_families])}
    part_keys = automatic.parts.keys(queries)
    held = np.full(automatic.segment_count, FREE)
    leads = np.zeros(len(held), bool)
    edit_kinds = np.append(automatic.edited, automatic.parts.edited)
    renamed = []
    for edit in edits:
        if edit.was:
            if edit.was in number_of and edit.family not in number_of:
                number = number_of[edit.family] = number_of.pop(edit.was)
                names[number] = edit.family
                renamed.append(number)
            continue
        chosen = np.append(queries.find(edit.keys), len(queries) + np.flatnonzero(np.isin(part_keys, edit.keys)))
        if edit.family and edit.family not in number_of:
            number_of[edit.family] = len(names)
            names.append(edit.family)
        restored = edit.kind == "restored"
        held[chosen] = FREE if restored else number_of.get(edit.family, NO_FAMILY)
        leads[chosen] = edit.whole
        edit_kinds[chosen] = "" if restored else edit.kind

    # Segments that cluster with an edited family at this cutoff go with it.
    leaders = _family_leaders(automatic, held, leads)[automatic.segment_families]
    follow = (held == FREE) & (leaders >= 0)
    held[follow] = held[leaders[follow]]
    edit_kinds[follow] = edit_kinds[leaders[follow]]
    is_skipped = automatic.status[automatic.segment_queries] == Status.skipped
    family_of = np.where((held == FREE) | is_skipped, automatic.segment_families, held)
    edit_kinds[np.isin(family_of, renamed) & (edit_kinds == "")] = "renamed"

    # A query that goes to another family goes whole, so its parts are in none.
    has_left = family_of[: len(queries)] != automatic.family_of
    family_of[len(queries) :][has_left[automatic.parts.queries]] = NO_FAMILY
    return names, family_of, edit_kinds


def curated(automatic: Annotation, queries: Proteins, edits: Edits) -> Annotation:
    """Return the annotation with the edits applied in order."""
    if not edits:
        return automatic
    names, family_of, edit_kinds = _edited_families(automatic, queries, edits)

    # Number the new families afresh, largest first. An automatic one needs two members, and the user's needs one.
    known = automatic.known_families
    sizes = family_sizes(family_of, len(names))
    by_hand = np.arange(len(names)) >= len(automatic.families)
    new = known + np.flatnonzero((sizes >= np.where(by_hand, 1, 2))[known:])
    # The rule counts identical sequences once, so a family that it put after a smaller one stays there.
    automatic_sizes = automatic.sizes[known:]
    sizes[known : len(automatic.families)] -= automatic_sizes - np.minimum.accumulate(automatic_sizes)
    kept = np.concatenate([np.arange(known), new[np.argsort(-sizes[new], kind="stable")]])
    renumbered = np.full(len(names) + 1, NO_FAMILY)
    renumbered[kept] = np.arange(len(kept))
    family_of = renumbered[family_of]

    by_rule = ~((edit_kinds == "moved") | (edit_kinds == "split") | (family_of == NO_FAMILY))
    has_its_status = (family_of < known) == (automatic.segment_families < known)
    scores = np.where(by_rule, np.append(automatic.scores, automatic.parts.scores), np.nan)
    confidences = np.append(automatic.confidences, automatic.parts.confidences)
    confidences[~(by_rule & has_its_status)] = np.nan
    whole = np.s_[: len(queries)]
    parts = np.s_[len(queries) :]
    is_moved = edit_kinds[whole] == "moved"
    return replace(
        automatic,
        families=texts(names)[kept],
        family_of=family_of[whole],
        status=statuses(family_of[whole], known, automatic.status == Status.skipped),
        scores=scores[whole],
        confidences=confidences[whole],
        indirect=by_rule[whole] & automatic.indirect,
        regions=automatic.regions.where((family_of[whole] == automatic.family_of)[automatic.regions.queries]),
        parts=automatic.parts._replace(
            family_of=family_of[parts], scores=scores[parts], confidences=confidences[parts], edited=edit_kinds[parts]
        ),
        likeliest=np.where(is_moved, NO_FAMILY, automatic.likeliest),
        likeliest_confidences=np.where(is_moved, np.nan, automatic.likeliest_confidences),
        edited=edit_kinds[whole],
    )
