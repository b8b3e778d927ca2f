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
    """Return, for each automatic family, a query whose edit the other members follow, or -1.

    `held` is the family that the edits give each query, and `leads` marks those that were edited as a whole family. A
    new family follows them if at least half of it goes to one destination. An extra last item serves NO_FAMILY.
    """
    leader_of = np.full(len(automatic.families) + 1, -1)
    leaders = np.flatnonzero(leads & (automatic.status == Status.new))
    moves = np.stack([automatic.family_of[leaders], held[leaders]])
    (families, _), firsts, counts = np.unique(moves, axis=1, return_index=True, return_counts=True)
    enough = 2 * counts >= automatic.sizes[families]
    leader_of[families[enough]] = leaders[firsts[enough]]
    return leader_of


def curated(automatic: Annotation, queries: Proteins, edits: Edits) -> Annotation:
    """Return the annotation with the edits applied in order."""
    if not edits:
        return automatic
    names = list(automatic.families)
    known = automatic.known_families
    number_of = {name: number for number, name in enumerate(names[:known])}
    held = np.full(len(queries), FREE)
    leads = np.zeros(len(queries), bool)
    edit_kinds = automatic.edited.copy()
    renamed = []
    for edit in edits:
        if edit.was:
            if edit.was in number_of and edit.family not in number_of:
                number = number_of[edit.family] = number_of.pop(edit.was)
                names[number] = edit.family
                renamed.append(number)
            continue
        chosen = queries.find(edit.keys)
        if edit.family and edit.family not in number_of:
            number_of[edit.family] = len(names)
            names.append(edit.family)
        restored = edit.kind == "restored"
        held[chosen] = FREE if restored else number_of.get(edit.family, NO_FAMILY)
        leads[chosen] = edit.whole
        edit_kinds[chosen] = "" if restored else edit.kind

    # Queries that cluster with an edited family at this cutoff go with it.
    leaders = _family_leaders(automatic, held, leads)[automatic.family_of]
    follow = (held == FREE) & (leaders >= 0)
    held[follow] = held[leaders[follow]]
    edit_kinds[follow] = edit_kinds[leaders[follow]]
    family_of = np.where((held == FREE) | (automatic.status == Status.skipped), automatic.family_of, held)
    edit_kinds[np.isin(family_of, renamed) & (edit_kinds == "")] = "renamed"

    # Number the new families afresh, largest first. An automatic one needs two members, and the user's needs one.
    sizes = family_sizes(family_of, len(names))
    by_hand = np.arange(len(names)) >= len(automatic.families)
    new = known + np.flatnonzero((sizes >= np.where(by_hand, 1, 2))[known:])
    kept = np.concatenate([np.arange(known), new[np.argsort(-sizes[new], kind="stable")]])
    renumbered = np.full(len(names) + 1, NO_FAMILY)
    renumbered[kept] = np.arange(len(kept))
    family_of = renumbered[family_of]

    status = statuses(family_of, known, automatic.status == Status.skipped)
    by_rule = ~((edit_kinds == "moved") | (edit_kinds == "split") | (family_of == NO_FAMILY))
    return replace(
        automatic,
        families=texts(names)[kept],
        family_of=family_of,
        status=status,
        scores=np.where(by_rule, automatic.scores, np.nan),
        confidences=np.where(by_rule & (status == automatic.status), automatic.confidences, np.nan),
        indirect=by_rule & automatic.indirect,
        regions=automatic.regions.where((family_of == automatic.family_of)[automatic.regions.queries]),
        likeliest=np.where(edit_kinds == "moved", NO_FAMILY, automatic.likeliest),
        likeliest_confidences=np.where(edit_kinds == "moved", np.nan, automatic.likeliest_confidences),
        edited=edit_kinds,
    )
