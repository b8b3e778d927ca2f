"""Find records by the ids that other programs give them."""

from collections.abc import Iterable, Iterator

from sclassify_gui.formats.tsv import as_text

CD_HIT_ID_LENGTH = 19
_ORTHOFINDER = str.maketrans(":,()", "____")


def _short_forms(id_: str) -> Iterator[str]:
    if "|" in id_:  # MMseqs2, BLAST and CATH keep one part of sp|P69905|HBA_HUMAN
        yield from id_.split("|")[1:]
    if "/" in id_:
        yield id_.rpartition("|")[2].partition("/")[0]
    yield from (id_[:CD_HIT_ID_LENGTH], id_.translate(_ORTHOFINDER), as_text(id_))


def spellings(ids: Iterable[str]) -> dict[str, str]:
    """Each id, and each short form that only one id has, mapped to that id."""
    exact = {id_: id_ for id_ in ids}
    short: dict[str, str] = {}
    for id_ in exact:
        for form in _short_forms(id_):
            if form and form not in exact and short.setdefault(form, id_) != id_:
                short[form] = ""
    return {form: id_ for form, id_ in short.items() if id_} | exact
