"""Several files of queries as one batch."""

from collections.abc import Sequence
from dataclasses import replace

from sclassify_gui.data.proteins import Proteins
from sclassify_gui.io.labels.ids import repeated_ids


def join_queries(parts: Sequence[Proteins]) -> Proteins:
    """Join the proteins of several files, with a note on each id that is used twice."""
    queries = Proteins.join(parts)
    notes = queries.notes.copy()
    problems = list(queries.problems)
    for index, note in repeated_ids(queries):
        if note not in notes[index]:  # a batch from a project has been joined before
            notes[index] = f"{notes[index]} {note}".lstrip()
            problems.append(queries.problem(index, note))
    return replace(queries, notes=notes, problems=tuple(problems))
