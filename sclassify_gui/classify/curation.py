"""Lay the user's edits over an automatic classification."""

from dataclasses import replace

import numpy as np

from sclassify_gui.data.annotation import Annotation, Status, statuses
from sclassify_gui.data.arrays import texts
from sclassify_gui.data.edits import Edits
from sclassify_gui.data.library import NO_FAMILY
from sclassify_gui.data.proteins import Proteins

FREE = -2


def excluded(queries: Proteins, edits: Edits) -> np.ndarray:
    """These take no part in the merging, so they bridge nothing."""
    out = np.zeros(len(queries), bool)
    for edit in edits:
        out[queries.find(edit.keys)] = edit.kind == "excluded"
    return out


def _followers(automatic: Annotation, held: np.ndarray, leads: np.ndarray) -> np.ndarray:
    """Per automatic family, a leader to follow, if those with its destination are at least half of the family."""
    leader_of = np.full(len(automatic.families) + 1, -1)
    leaders = np.flatnonzero(leads & (automatic.status == Status.new))
    ends = np.stack([automatic.family_of[leaders], held[leaders]])
    (families, _), firsts, counts = np.unique(ends, axis=1, return_index=True, return_counts=True)
    enough = 2 * counts >= automatic.sizes[families]
    leader_of[families[enough]] = leaders[firsts[enough]]
    return leader_of


def curated(automatic: Annotation, queries: Proteins, edits: Edits) -> Annotation:
    if not edits:
        return automatic
    names, known = list(automatic.families), automatic.known_families
    number_of = {name: number for number, name in enumerate(names[:known])}
    held, leads = np.full(len(queries), FREE), np.zeros(len(queries), bool)
    marks, renamed = automatic.edited.copy(), []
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
        leads[chosen], marks[chosen] = edit.whole, "" if restored else edit.kind

    leaders = _followers(automatic, held, leads)[automatic.family_of]
    follow = (held == FREE) & (leaders >= 0)
    held[follow], marks[follow] = held[leaders[follow]], marks[leaders[follow]]
    family_of = np.where((held == FREE) | (automatic.status == Status.skipped), automatic.family_of, held)
    marks[np.isin(family_of, renamed) & (marks == "")] = "renamed"

    sizes = np.bincount(family_of[family_of != NO_FAMILY], minlength=len(names))
    by_hand = np.arange(len(names)) >= len(automatic.families)
    new = known + np.flatnonzero((sizes >= np.where(by_hand, 1, 2))[known:])
    kept = np.concatenate([np.arange(known), new[np.argsort(-sizes[new], kind="stable")]])
    renumbered = np.full(len(names) + 1, NO_FAMILY)
    renumbered[kept] = np.arange(len(kept))
    family_of = renumbered[family_of]

    status = statuses(family_of, known, automatic.status == Status.skipped)
    by_rule = ~((marks == "moved") | (marks == "split") | (family_of == NO_FAMILY))
    return replace(
        automatic,
        families=texts(names)[kept],
        family_of=family_of,
        status=status,
        scores=np.where(by_rule, automatic.scores, np.nan),
        confidences=np.where(by_rule & (status == automatic.status), automatic.confidences, np.nan),
        indirect=by_rule & automatic.indirect,
        regions=automatic.regions.where((family_of == automatic.family_of)[automatic.regions.queries]),
        likeliest=np.where(marks == "moved", NO_FAMILY, automatic.likeliest),
        likeliest_confidences=np.where(marks == "moved", np.nan, automatic.likeliest_confidences),
        edited=marks,
    )
