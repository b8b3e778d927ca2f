"""Decide which labels name one family, when they come from several rows, files and libraries."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from sclassify_gui.data.labels import is_placeholder, made_up_stem, spelling_key
from sclassify_gui.data.library import Library
from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.labels.labelling import map_labels
from sclassify_gui.io.names import distinct, one_line, one_word
from sclassify_gui.runtime.problems import Problem


def _relabelled(
    labels: np.ndarray, changes: dict[str, str], problem: Callable[[int, str], Problem], cause: str
) -> tuple[np.ndarray, list[Problem]]:
    """Apply the changes, and report each where it first occurs. `cause` is a template with {old} and {new}."""
    if not changes:
        return labels, []
    first_use: dict[str, int] = {}
    for index, label in enumerate(labels):
        if label in changes:
            first_use.setdefault(label, index)
    problems = [problem(index, cause.format(old=label, new=changes[label])) for label, index in first_use.items()]
    return map_labels(labels, lambda label: changes.get(label, label)), problems


def without_placeholders(
    labels: np.ndarray, problem: Callable[[int, str], Problem], meant: Container[str] = ()
) -> tuple[np.ndarray, list[Problem]]:
    """Return the labels with placeholders such as NA made empty, and the problems. Those in `meant` are real names."""
    changes = {label: "" for label in set(labels) if label and is_placeholder(label) and label not in meant}
    return _relabelled(labels, changes, problem, '"{old}" is read as no label, here and wherever it stands.')


def with_one_spelling(
    proteins: Proteins, labels: np.ndarray, earlier: Iterable[str] = (), ids: Container[str] = ()
) -> tuple[np.ndarray, list[Problem]]:
    """Give labels that differ only in case or spacing the `earlier` spelling, or else the commonest.

    A label that is one of the `ids` stays as it is: it names a cluster's representative, and 1abc_A is not 1abc_a.
    """
    uses = Counter(labels.tolist())
    chosen: dict[str, str] = {}
    for name in [*earlier, *sorted(uses, key=lambda label: (-uses[label], label))]:
        chosen.setdefault(spelling_key(name), name)
    changes = {label: name for label in uses if label not in ids and (name := chosen[spelling_key(label)]) != label}
    cause = '"{old}" is read as "{new}", since only case or spacing differs.'
    return _relabelled(labels, changes, proteins.problem, cause)


def _made_up_families(labels: np.ndarray, origins: Sequence[object] | np.ndarray) -> list[list[int]]:
    """Return the members of each family with a made-up name such as new_1, separately for each origin."""
    made_up = {label for label in set(labels) if made_up_stem(label)}
    members = defaultdict[tuple[object, str], list[int]](list)
    for index, label in enumerate(labels if made_up else ()):
        if label in made_up:
            members[origins[index], label].append(index)
    return list(members.values())


def _mostly_shared(one: set[bytes], other: set[bytes]) -> bool:
    return 2 * len(one & other) > min(len(one), len(other))


def with_runs_apart(
    proteins: Proteins, labels: np.ndarray, origins: np.ndarray, earlier: Sequence[Library] = ()
) -> tuple[np.ndarray, list[Problem]]:
    """Keep apart the families that different runs gave one made-up name, such as new_1, by renaming the later ones.

    Two such families are one only if they share most of their sequences, as when one run's library was the next one's.
    `origins` says where each label comes from, such as its file. Return the labels, and a problem for each change.
    """
    families = defaultdict[str | None, dict[str, set[bytes]]](dict)  # by stem, then by name
    for library in earlier:
        known = library.labels
        for members in _made_up_families(known, library.family_of):
            name = known[members[0]]
            families[made_up_stem(name)].setdefault(name, set()).update(map(library.proteins.letters, members))

    groups = _made_up_families(labels, origins)
    given = {(origins[members[0]], labels[members[0]]) for members in groups}
    settled: set[tuple[object, str]] = set()  # so that two families of one origin are never joined
    labels = labels.copy()
    problems = []
    for members in groups:
        origin = origins[members[0]]
        label = labels[members[0]]
        sequences = set(map(proteins.letters, members))
        stem = made_up_stem(label)
        same_stem = families[stem]
        overlapping = [name for name, others in same_stem.items() if _mostly_shared(sequences, others)]
        if name := next((name for name in overlapping if (origin, name) not in settled), ""):
            cause = f"Its family {label} is joined to {name}, which has most of the same members."
        elif label in same_stem:
            numbered = (f"{stem}#{number}" for number in count(2))
            name = next(name for name in numbered if name not in same_stem and (origin, name) not in given)
            cause = f"Another run has a different family called {label}, so this one is called {name}."
        if name and name != label:
            problems.append(proteins.problem(members[0], cause))
            labels[members] = label = name
        settled.add((origin, label))
        same_stem.setdefault(label, set()).update(sequences)
    return labels, problems


def with_names_reconciled(library: Library, earlier: Sequence[Library]) -> Library:
    """Return the library with its families named as if it had been read together with the earlier ones."""
    proteins = library.proteins
    names = [name for other in earlier for name in other.families]
    labels, respelt = with_one_spelling(proteins, library.labels, names, set(proteins.ids))
    labels, renamed = with_runs_apart(proteins, labels, np.zeros(len(labels)), earlier)
    if not (respelt or renamed):
        return library
    described = library.description_of
    descriptions = {new: described.get(old, "") for old, new in zip(library.labels, labels, strict=True)}
    return Library.of(replace(proteins, problems=(*proteins.problems, *respelt, *renamed)), labels, descriptions)


def readable_name(family: str) -> str:
    """Return a name that reads back as a family. One from a file such as NA.fasta would be taken for no label."""
    return f"{family} family" if is_placeholder(family) else family


def one_line_names(families: Iterable[str]) -> list[str]:
    """Return each family's name for a table, such that different families still differ when they are read back."""
    return distinct(families, lambda name: readable_name(one_line(name)), spelling_key)


def one_word_names(families: Iterable[str]) -> list[str]:
    """Return each family's name as one word, such that different families still differ when they are read back."""
    return distinct(families, lambda name: one_word(readable_name(name)).replace("family=", "family_"), spelling_key)
